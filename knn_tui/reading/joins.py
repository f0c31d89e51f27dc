"""Which row of a table belongs to which sample, for labels, predictions and features alike.

Rows are matched by key: a shared column, the samples' ids, or their names. Position serves only
where there is no key to compare, and keys that do not match are an error.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, is_known, objects
from knn_tui.core.errors import Alternative, Ambiguous, DataError
from knn_tui.core.settings import ORDERS
from knn_tui.files.cells import is_number
from knn_tui.files.naming import decoded, heads_ids, label_rank, names_predictions
from knn_tui.files.sources import File
from knn_tui.files.table import Column, Kind, Table

NO_ROW, SEVERAL_ROWS = -1, -2
_ROW_NUMBERS = re.compile(r"|unnamed: 0.*|index|idx|row|#", re.I)
_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,3}$")


class Mismatch(DataError):
    """A table's rows are not for these samples at all."""


@dataclass(frozen=True, eq=False)
class Keys:
    """All that a set's samples can be known by, in the order of their indexes."""

    count: int
    ids: Array | None = None
    names: Sequence[str] | Array = ()
    files: Sequence[File] = ()  # if each sample has one
    columns: Sequence[Column] = ()  # of their own table, without the labels
    were_listed: bool = False  # whether the user gave the order of the files

    def name(self, sample: int) -> str:
        if self.ids is not None and self.ids[sample]:
            return f"the id {self.ids[sample]}"
        return self.names[sample] if len(self.names) else f"sample {sample + 1}"


class Join(NamedTuple):
    table: Table
    rows: Array  # each sample's, or NO_ROW or SEVERAL_ROWS
    columns: list[int]  # those that do more than say which sample a row is for
    by: str  # how the rows were matched, in words
    is_keyed: bool = True
    key: str = ""  # the heading of the column that they were matched by
    may_be_in_order: bool = False  # its index only counts, and so may have been made anew

    def rows_for(self, samples: Array, keys: Keys) -> Array:
        """The rows of some samples, each of which must have just one."""
        rows = self.rows[samples]
        for at in np.flatnonzero(rows < 0)[:1]:
            count = "no row" if rows[at] == NO_ROW else "several rows"
            raise DataError(f"{self.table.where}: has {count} for {keys.name(samples[at])}")
        return rows


def join(table: Table, keys: Keys, order: str | None, what: str = "rows") -> Join:
    """`order` is that of --order. `what` the table's rows are goes into messages."""
    table = _with_header(table, keys.count)
    if table.has_range_index and _shuffled_index(keys, len(table)):
        index = Column("", Kind.INDEX, objects(map(str, range(len(table)))))
        table = replace(table, columns=[*table.columns, index])
    if found := join_by_key(table, keys):
        return found
    declared = key_columns(table)
    rest = [column for column in range(table.width) if column not in declared]
    numbering = next((c for c in declared if _numbers_rows(table[c], keys)), None)
    for column in declared:
        if column != numbering and _should_match(table[column], keys):
            raise Mismatch(
                f"{table.where}: {table.place_of(0)} is for {table[column].cell(0)}, which is no "
                f"id or name of a sample; these start with {keys.name(0)}"
            )
    if len(table) != keys.count:
        first = min(len(table), keys.count) + 1
        odd = f"row {first} has no sample"
        if len(table) < keys.count:
            odd = f"sample {first} has no row"
        raise Mismatch(
            f"{table.where}: has {len(table):,} {what} for {keys.count:,} samples, so {odd}"
        )
    positions = _positions(table.where, keys, order)
    if numbering is None:
        return Join(table, positions, rest, "their order", is_keyed=False)
    rows = np.argsort(table[numbering].texts.astype(int))[positions]
    return Join(table, rows, rest, f"the row numbers in {table.title(numbering)}", is_keyed=False)


def join_by_key(table: Table, keys: Keys) -> Join | None:
    """By the first column that names most of the samples, if there is one."""
    declared = key_columns(table)
    shared = {column.heading.casefold(): column for column in keys.columns if column.heading}
    tried = [c for c in range(table.width) if c in declared or _might_be_key(table, c, shared)]
    tried.sort(key=lambda c: (table.headings[c].casefold() not in shared, not table.headings[c]))
    for column in tried:
        heading, counts = table.headings[column], _is_default_index(table[column])
        own = _shuffled_index(keys, len(table)) if counts else shared.get(heading.casefold())
        if counts and own is None:
            continue
        for rows in _lookups(table[column].texts, own, keys):
            if 2 * np.count_nonzero(rows >= 0) > min(len(table), keys.count):
                rest = [c for c in range(table.width) if c != column and c not in declared]
                by = "their index" if counts else f"the column {heading or column + 1}"
                return Join(table, rows, rest, by, key=heading, may_be_in_order=counts)
    return None


def key_columns(table: Table) -> list[int]:
    """Those that say which sample a row is for: an index, one headed like `id`, or first names."""

    def is_key(at: int) -> bool:
        column = table[at]
        if column.kind is Kind.INDEX:
            return True
        if at in table.vector or table.width == 1 or _holds_labels(column.heading):
            return False
        if heads_ids(column.heading):
            return column.kind is not Kind.NUMBER or column.is_whole
        is_index = not column.heading and table.has_header and column.is_whole
        return at == 0 and (is_index or column.kind is Kind.TEXT) and column.is_unique

    return list(filter(is_key, range(table.width)))


def _holds_labels(heading: str) -> bool:
    is_class = heading.lower().startswith(("class", "label", "category"))
    return is_class or label_rank(heading) is not None or names_predictions(heading)


def _might_be_key(table: Table, at: int, shared: dict[str, Column]) -> bool:
    column = table[at]
    if at in table.vector or table.width == 1 or _holds_labels(column.heading):
        return False
    if column.kind is Kind.NUMBER and at > 0 and column.heading.casefold() not in shared:
        return False
    return (column.kind is not Kind.NUMBER or column.is_whole) and not column.repeats


def _is_default_index(column: Column) -> bool:
    """A new data frame numbers its rows from 0, whatever samples they are for."""
    if column.heading and not column.heading.startswith("Unnamed: 0"):
        return False
    is_index = column.kind is Kind.INDEX or column.written is not None
    return is_index and column.texts.tolist() == list(map(str, range(len(column.texts))))


def _shuffled_index(keys: Keys, rows: int) -> Column | None:
    """The samples' own index, if it was shuffled or picked from one that counts up to `rows`."""
    declared = (column for column in keys.columns if column.kind is Kind.INDEX)
    index = next(declared, next(iter(keys.columns), None))
    if index is None or not _ROW_NUMBERS.fullmatch(index.heading) or _is_default_index(index):
        return None
    is_index = index.kind is Kind.INDEX or index.texts is keys.ids
    return index if is_index and set(index.texts) <= set(map(str, range(rows))) else None


def _lookups(texts: Array, shared: Column | None, keys: Keys) -> Iterator[Array]:
    """Each sample's row, under each kind of key that the samples have."""
    rows = _rows_by_key(enumerate(texts))
    for own in (None if shared is None else shared.texts, keys.ids):
        if own is not None and 2 * len(set(own)) > len(own):
            yield np.array([rows.get(key, NO_ROW) for key in own])
    if len(keys.names):
        yield _by_path(texts, keys)


def _rows_by_key(entries: Iterator[tuple[int, str | None]]) -> dict[str | None, int]:
    rows: dict[str | None, int] = {}
    for row, key in entries:
        if key is not None:
            rows[key] = row if rows.get(key, row) == row else SEVERAL_ROWS
    return rows


def _by_path(texts: Array, keys: Keys) -> Array:
    """A list may start its paths from anywhere, and may leave out or change their extensions."""
    listed = [(row, decoded(text).replace("\\", "/")) for row, text in enumerate(texts) if text]
    spellings: list[Callable[[str], str]] = [str, _bare]
    tables = [
        _rows_by_key((row, end) for row, path in listed for end in _endings(spell(path)))
        for spell in spellings
    ]

    def row_of(path: str) -> int:
        for ending in _endings(decoded(path)):
            for spell, rows in zip(spellings, tables, strict=True):
                if spell(ending) in rows:
                    return rows[spell(ending)]
        return NO_ROW

    paths = list(keys.names)
    for at, file in enumerate(keys.files):
        paths[at] = "/".join([Path(file.root).name, *file.folders, paths[at].rpartition("/")[2]])
    rows = np.array(list(map(row_of, paths)))
    # `1.png` names neither cat/1.png nor dog/1.png.
    is_shared = (rows >= 0) & (np.bincount(rows[rows >= 0], minlength=len(texts))[rows] > 1)
    return np.where(is_shared, NO_ROW, rows)


def _endings(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _bare(path: str) -> str:
    """`a/007.png` is `a/7`."""
    return re.sub(r"(^|/)0+(?=\d+$)", r"\1", _EXTENSION.sub("", path))


def _numbers_rows(column: Column, keys: Keys) -> bool:
    """Whether it counts the samples from 0 or 1, in any order, rather than holding their ids."""
    if not all(text and text.isdecimal() and len(text) < 10 for text in column.texts):
        return False
    numbers = np.sort(column.texts.astype(int))
    if not np.array_equal(numbers - min(numbers[0], 1), range(len(numbers))):
        return False
    has_numbered_ids = keys.ids is not None and all(map(is_number, keys.ids[is_known(keys.ids)]))
    return bool(_ROW_NUMBERS.fullmatch(column.heading)) or not has_numbered_ids


def _should_match(column: Column, keys: Keys) -> bool:
    """Whether the samples have keys to compare a column with. A bare index goes with its like."""
    if _is_default_index(column) or column.repeats:
        return False
    if _ROW_NUMBERS.fullmatch(column.heading) and all(map(is_number, column.texts)):
        return any(own.heading == column.heading and own.texts is keys.ids for own in keys.columns)
    return keys.ids is not None or len(keys.files) > 0


def _positions(where: str, keys: Keys, order: str | None) -> Array:
    """Each sample's place in the order that a table without keys has."""
    natural = np.arange(keys.count)
    if not len(keys.files) or keys.were_listed or order == "natural":
        return natural
    # Folder by folder, as torchvision does: `Banana/…` comes before `Banana Red/…`.
    paths = objects(name.split("/") for name in keys.names)
    plain = np.argsort(np.argsort(paths, kind="stable"))
    if order is None and not np.array_equal(plain, natural):
        raise ask_for_order(f"{where}: its rows name no files, and the files can be in two orders")
    return plain


def ask_for_order(question: str) -> Ambiguous:
    return Ambiguous(
        question,
        "pass --order sorted (10 before 2, as Python sorts) or --order natural (2 before 10)",
        [Alternative(choice.summary, {"order": name}) for name, choice in ORDERS.items()],
    )


def _with_header(table: Table, samples: int) -> Table:
    """A header is not seen as one above words, or if it just numbers the columns.

    It shows by being one row too many.
    """
    if table.has_header or table.lines is None or len(table) != samples + 1:
        return table
    first = [column.cell(0) for column in table.columns]
    named = list(filter(None, first))
    are_words = not any(is_number(c.cell(0)) or c.texts[0] in c.texts[1:] for c in table.columns)
    if are_words or named == list(map(str, range(len(named)))):
        return table.take(np.arange(1, len(table))).headed(first)
    return table

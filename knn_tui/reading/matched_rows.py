"""Which row of a table, such as a model's predictions, belongs to which sample."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.core.errors import DataError
from knn_tui.files.naming import ID_HEADS
from knn_tui.files.table import Table, is_number
from knn_tui.reading.labels import label_texts
from knn_tui.reading.record import ReadSet

BY_ORDER = "their order"
_UNNAMED = re.compile(r"|unnamed: 0.*", re.I)  # pandas' own index
_ROW_NUMBERS = re.compile(r"index|idx|row|#", re.I)


class Matched(NamedTuple):
    table: Table
    rows: Array  # each sample's
    columns: list[int]  # that do not just say which sample it is
    by: str


def matched(table: Table, read: ReadSet, set_name: str) -> Matched:
    """By ids or names if the table has them; by row numbers; or else by order."""
    table, data = _with_headings(table, read.rows), read.data
    keys = [column for column in range(table.width) if _is_key(table, column)]
    rest = [column for column in range(table.width) if column not in keys]
    telling = [column for column in keys if not _just_counts(table, column)]
    telling.sort(key=lambda column: (_is_unnamed(table, column), table.is_numeric(column)))

    def by(column: int, rows: Array) -> Matched:
        return Matched(table, rows, rest, f"the column {table.head(column) or column + 1}")

    for column in telling:
        if (rows := _by_key(table, column, data)) is not None:
            return by(column, rows)
    if len(table) != read.rows:
        first = min(len(table), read.rows) + 1
        odd = (
            f"sample {first} has no row" if len(table) < read.rows else f"row {first} has no sample"
        )
        raise DataError(
            f"{table.where}: has {len(table):,} rows, but the {set_name} set has {read.rows:,} "
            f"samples, so {odd}"
        )
    for column in telling:
        is_own = _is_unnamed(table, column) or _ROW_NUMBERS.fullmatch(table.head(column))
        if table.is_numeric(column):
            comparable = all(map(is_number, data.ids))
        else:
            comparable = bool(data.ids.all() or read.provenance.files)
        if comparable and not is_own:
            raise DataError(
                f"{table.where}: {table.place_of(0)} is for {table.cells(column)[0]}, "
                f"which is no id or name in the {set_name} set"
            )
        numbers = table.glimpse([column])[:, 0]
        if np.array_equal(np.sort(numbers) - min(numbers.min(), 1), range(len(table))):
            return by(column, np.argsort(numbers)[data.indexes])
    return Matched(table, data.indexes, rest, BY_ORDER)


def _with_headings(table: Table, samples: int) -> Table:
    """A line of headings is not seen as one above words, or if it just numbers the columns."""
    if table.heads or table.lines is None or len(table) != samples + 1:
        return table
    columns = [table.cells(column) for column in range(table.width)]
    heads = [label_texts(cells[:1])[0] or "" for cells in columns]
    named = [head for head in heads if head]
    are_words = not any(is_number(cells[0]) or cells[0] in cells[1:] for cells in columns)
    if are_words or named == list(map(str, range(len(named)))):
        return table.take(np.arange(1, len(table))).headed(heads)
    return table


def _is_unnamed(table: Table, column: int) -> bool:
    return column == 0 and table.is_numeric(0) and bool(_UNNAMED.fullmatch(table.head(0)))


def _just_counts(table: Table, column: int) -> bool:
    """As a new data frame's index does, whatever samples its rows are for."""
    return _is_unnamed(table, column) and np.array_equal(
        table.glimpse([0])[:, 0], range(len(table))
    )


def _is_key(table: Table, column: int) -> bool:
    head, cells = table.head(column), table.cells(column)
    if table.width == 1:
        return False
    if ID_HEADS.fullmatch(head):
        return not re.match("class|label|pred", head, re.I)
    if table.is_numeric(column) and not (
        _is_unnamed(table, column) and not (table.glimpse([0]) % 1).any()
    ):
        return False
    return len(set(cells.tolist())) == len(cells) and not re.match("label|pred", head, re.I)


def _by_key(table: Table, column: int, data: Dataset) -> Array | None:
    """Each sample's row, if the column holds the samples' ids or names."""
    texts = [text or "" for text in label_texts(table.cells(column))]
    for theirs, ours in _spellings(texts, data):
        counts = Counter(theirs)
        if 2 * sum(each in counts for each in ours) <= min(len(ours), len(theirs)):
            continue
        if len(set(ours)) < len(ours):
            continue
        for name in ours:
            if counts[name] != 1:
                said = f"has {counts[name] or 'no'} rows for {name}".replace("no rows", "no row")
                raise DataError(f"{table.where}: {said}")
        rows = {name: row for row, name in enumerate(theirs)}
        return np.array([rows[name] for name in ours])
    return None


def _spellings(texts: list[str], data: Dataset) -> Iterator[tuple[list[str], Array]]:
    """Ids; then names, with as many of their folders as ours have, and without their extensions."""
    if data.ids.all():
        yield texts, label_texts(data.ids)
    depth = max(name.count("/") for name in data.names) + 1
    for parts in dict.fromkeys((depth, 1)):

        def ending(name: str, parts: int = parts) -> str:
            return re.sub(r"\.[A-Za-z]\w{1,3}$", "", "/".join(re.split(r"[/\\]", name)[-parts:]))

        yield list(map(ending, texts)), objects(map(ending, data.names))

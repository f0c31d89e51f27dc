"""Which row of a table, such as a model's predictions, belongs to which sample."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from knn_tui.dataset import Array, Dataset, objects
from knn_tui.errors import DataError
from knn_tui.formats.naming import ID_HEADS
from knn_tui.formats.table import Table
from knn_tui.layout.labels import label_texts
from knn_tui.layout.record import ReadSet


def in_order_of(table: Table, read: ReadSet, set_name: str) -> tuple[Table, Array, list[int]]:
    """The table, each sample's row in it, and the columns that do not just say which it is."""
    if len(table) == read.rows + 1 and not table.heads and _starts_with_headings(table):
        heads = [
            str(label_texts(table.cells(column)[:1])[0] or "") for column in range(table.width)
        ]
        table = table.take(np.arange(1, len(table))).headed(heads)
    keys = [column for column in range(min(table.width, 64)) if _may_be_key(table, column)]
    rest = [column for column in range(table.width) if column not in keys]
    for column in keys:
        if (rows := _by_key(table, column, read.data)) is not None:
            return table, rows, rest
    if len(table) != read.rows:
        first = min(len(table), read.rows) + 1
        odd = (
            f"sample {first} has no row" if len(table) < read.rows else f"row {first} has no sample"
        )
        raise DataError(
            f"{table.where}: has {len(table):,} rows, but the {set_name} set has {read.rows:,} "
            f"samples, so {odd}"
        )
    for column in keys:  # rows that are numbered, from 0 or from 1, may be in any order
        numbers = table.glimpse([column])[:, 0]
        if np.array_equal(np.sort(numbers) - min(numbers.min(), 1), range(len(table))):
            return table, np.argsort(numbers)[read.data.indexes], rest
        if not table.is_numeric(column) and read.data.files.any():
            raise DataError(
                f"{table.where}: {table.place_of(0)} is for {table.cells(column)[0]}, "
                f"which is not in the {set_name} set"
            )
    return table, read.data.indexes, rest


def _starts_with_headings(table: Table) -> bool:
    """A heading is not seen as one above words, or if it is a number itself."""
    columns = [table.cells(column) for column in range(min(table.width, 64))]
    return all(cells[0] not in cells[1:] for cells in columns) or all(
        str(cells[0]).removesuffix(".0") == str(at) for at, cells in enumerate(columns)
    )


def _may_be_key(table: Table, column: int) -> bool:
    head, cells = table.head(column), table.cells(column)
    if table.width == 1:
        return False
    if head:
        is_named = ID_HEADS.fullmatch(head) and not re.match("class|label|pred", head, re.I)
        return bool(is_named) or (column == 0 and not table.is_numeric(0) and _all_differ(cells))
    is_whole = not table.is_numeric(column) or not (table.glimpse([column]) % 1).any()
    return column == 0 and is_whole and _all_differ(cells)


def _all_differ(cells: Array) -> bool:
    return len(set(cells.tolist())) == len(cells)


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

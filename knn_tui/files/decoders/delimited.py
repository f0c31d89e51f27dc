"""CSV and its relatives. Arrow parses them, once titles and blank rows are out of the way."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.errors import DataError
from knn_tui.core.progress import in_parallel
from knn_tui.files.cells import is_number, looks_numeric
from knn_tui.files.decoders.dialects import (
    SPACES,
    Dialect,
    cells_in,
    dialect_of,
    records_in,
    separator_in,
)
from knn_tui.files.limits import MAX_BYTES, MAX_TEXT_BYTES, check_size
from knn_tui.files.sources import File
from knn_tui.files.table import Column, Kind, Table, narrowed

OUTER = 32  # columns at either end that keep their text, since labels and ids lie there
SHORTEST_VECTOR = 16  # values in one cell, with spaces between them


def recognises(file: File, lines: list[str]) -> bool:
    """Unless its name says so, a table must hold numbers, words or names of files, not prose."""
    if file.suffix in ("csv", "tsv", "tab"):
        return True
    if not lines:
        return False
    separator = separator_in(lines[-16:])
    cells = cells_in(lines[-1], separator)
    if 2 * sum(map(looks_numeric, cells)) > len(cells):
        return True
    is_regular = len({len(cells_in(line, separator)) for line in lines[-8:]}) == 1
    return len(lines) > 2 and is_regular and " " not in cells[0]


def read(file: File) -> Table:
    from knn_tui.files.decoders.untyped import parsed_column  # imports Arrow

    dialect = dialect_of(file)
    if parsed := _parsed_as_it_is(file, dialect):
        lines = dialect.first_line + np.arange(len(parsed[0]))
    else:
        content, lines = joined_records(_tidy_records(file, dialect))
    check_size(str(file), len(lines), max(len(dialect.headings) - 3, 1))
    parsed = parsed or _parsed(file, content, dialect)

    def column(at: int) -> Column:
        heading, cells, parsed[at] = dialect.headings[at], parsed[at].combine_chunks(), None
        if cells.type == "string":
            return parsed_column(heading, cells, dialect.decimal_mark)
        return Column.of(np.from_dlpack(cells), heading)

    parts = in_parallel(
        "", len(parsed), 16, lambda part: list(map(column, range(part.start, part.stop)))
    )
    columns = [each for part in parts for each in part]
    while len(columns) > 1 and is_unused(columns[-1]):
        columns.pop()
    return _with_vector_unpacked(Table(str(file), columns, lines, separator=dialect.separator))


def is_unused(column: Column) -> bool:
    return not column.heading and column.stray is None and bool(column.gaps.all())


def joined_records(records: Iterable[tuple[int, str]]) -> tuple[memoryview, Array]:
    """As one UTF-8 text, and the line of each."""
    content, lines = io.BytesIO(), []
    for number, record in records:
        content.write(f"{record}\n".encode())
        lines.append(number)
    return content.getbuffer(), np.array(lines)


def arrow_columns(
    content: Any, separator: str, types: list[str], skipped: int | None = None, **conversion: Any
) -> Any:
    """Parse records without a header or, after `skipped` lines, a record on each line.

    `conversion` has more of Arrow's ConvertOptions.
    """
    import pyarrow as pa
    from pyarrow import csv

    names, are_records = list(map(str, range(len(types)))), skipped is None
    return csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(column_names=names, block_size=8 * MAX_TEXT_BYTES, skip_rows=skipped),
        csv.ParseOptions(
            delimiter=separator, newlines_in_values=are_records, ignore_empty_lines=are_records
        ),
        csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), **conversion),
    ).columns


def _tidy_records(file: File, dialect: Dialect) -> Iterator[tuple[int, str]]:
    separator = dialect.separator
    for number, record in records_in(file):
        if number < dialect.first_line:
            continue
        if separator == SPACES and ("  " in record or "\t" in record):
            record = " ".join(record.split())
        elif f'{separator} "' in record:  # Arrow sees a quote only at the very start of a cell
            quoted = (cell.replace('"', '""') for cell in cells_in(record, separator))
            record = separator.join(f'"{cell}"' for cell in quoted)
        yield number, record


def _column_types(width: int, inner: str) -> list[str]:
    return [inner if OUTER <= at < width - OUTER else "string" for at in range(width)]


def _parsed_as_it_is(file: File, dialect: Dialect) -> list[Any]:
    """A wide table with numbers on every line needs no tidying, which takes as long as parsing.

    Any other gives an empty list.
    """
    width = len(dialect.headings)
    if width <= 2 * OUTER or file.encoding != "utf-8":
        return []
    if b'"' in (content := file.read(MAX_BYTES)):
        return []
    options: dict[str, Any] = {"null_values": [], "decimal_point": dialect.decimal_mark}
    for inner in ("uint8", "double"):
        with suppress(ValueError):
            types = _column_types(width, inner)
            return arrow_columns(
                content, dialect.separator, types, dialect.first_line - 1, **options
            )
    return []


def _parsed(file: File, content: memoryview, dialect: Dialect) -> Any:
    """The inner columns of a wide table get the narrowest type that holds them all."""
    width = len(dialect.headings)
    options: dict[str, Any] = {"null_values": [], "decimal_point": dialect.decimal_mark}
    for inner in ("uint8", "double", "string"):
        with suppress(ValueError):
            return arrow_columns(content, dialect.separator, _column_types(width, inner), **options)
    for number, record in _tidy_records(file, dialect):
        if (count := len(cells_in(record, dialect.separator))) != width:
            raise DataError(f"{file}: line {number} has {count} values, expected {width}")
    raise DataError(f"{file}: its quotes do not pair up")


def _with_vector_unpacked(table: Table) -> Table:
    """A cell may hold all of a sample's values, with spaces between them."""
    for at, column in enumerate(table.columns):
        first = column.cell(0).split() if column.kind is Kind.TEXT else []
        if len(first) < SHORTEST_VECTOR or not all(map(is_number, first)):
            continue
        try:
            cells = [cell or "?" for cell in column.values]
            matrix = narrowed(np.loadtxt(cells, ndmin=2, comments=None))
        except ValueError as error:
            raise DataError(f"{table.where}: column {at + 1}: {error}") from None
        unpacked = [
            Column.of(values, column.heading and f"{column.heading}{number}")
            for number, values in enumerate(matrix.T)
        ]
        columns = [*table.columns[:at], *unpacked, *table.columns[at + 1 :]]
        return replace(table, columns=columns, vector=range(at, at + len(first)), matrix=matrix)
    return table

"""Tables as text. NumPy parses them; this finds the line and the cell of whatever it refuses."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.errors import DataError
from knn_tui.files.decoders.dialects import Dialect, dialect_of, separator_in
from knn_tui.files.limits import check_size
from knn_tui.files.naming import is_heading
from knn_tui.files.sources import File
from knn_tui.files.table import Table, is_number, narrowed

Lines = list[tuple[int, str]]
_BATCH_CELLS = 400_000
_RESTARTS = 3


def recognises(file: File, lines: list[str]) -> bool:
    """Unless its name says so, a table must hold numbers or names of files, as prose does not."""
    if file.suffix in ("csv", "tsv", "tab") or not lines:
        return file.suffix in ("csv", "tsv", "tab")
    cells = lines[-1].split(separator_in(lines[-16:]))
    listed = len(lines) > 2 and len(cells) <= 2 and " " not in cells[0]
    return listed or 2 * sum(is_number(cell.replace(",", ".")) for cell in cells) > len(cells)


def read(file: File) -> Table:
    return _with_list_unpacked(parse(file, dialect_of(file)))


def _with_list_unpacked(table: Table) -> Table:
    """A cell may hold all of a sample's values, with spaces between them."""
    column = 0
    for at, block in enumerate(table.blocks):
        values = str(block[0, 0]).split() if block.dtype == object else []
        if len(values) >= 16 and all(map(is_number, values)):
            try:
                unpacked = narrowed(np.loadtxt(block[:, 0].tolist(), ndmin=2, comments=None))
            except ValueError as error:
                raise DataError(f"{table.where}: column {column + 1}: {error}") from None
            heads = [f"{table.head(column)}{number}" for number in range(len(values))]
            if len(unpacked) == len(table):
                return replace(
                    table,
                    blocks=[*table.blocks[:at], unpacked, *table.blocks[at + 1 :]],
                    heads=table.heads
                    and [*table.heads[:column], *heads, *table.heads[column + 1 :]],
                    vector_columns=range(column, column + len(values)),
                )
        column += block.shape[1]
    return table


def parse(file: File, dialect: Dialect) -> Table:
    """Columns that may be labels or ids keep their text, so that `007` and `4E00` survive."""
    texts = {0, dialect.columns - 1} | {c for c, h in enumerate(dialect.heads) if is_heading(h)}
    for number, line in islice(_lines(file, dialect), 8):
        cells = _cells(file, dialect, number, line)
        texts |= {c for c, cell in enumerate(cells) if not is_number(cell) or _is_code(cell)}
    for _ in range(_RESTARTS):
        try:
            return _parsed(file, dialect, texts)
        except _MoreText as found:
            texts |= found.columns
            first = found.first
    raise DataError(f"{file}: {first}, not a number")


class _MoreText(Exception):
    """Columns that began with numbers hold other things further down."""

    def __init__(self, columns: set[int], first: str) -> None:
        self.columns, self.first = columns, first


def _is_code(cell: str) -> bool:
    return bool(re.fullmatch(r"0\d+|\d{16,}", cell))


def _lines(file: File, dialect: Dialect) -> Iterator[tuple[int, str]]:
    ending = (dialect.separator or "") * dialect.trailing
    for number, line in file.lines():
        if number >= dialect.first_line and line.lstrip(',;\t "') and line[0] != dialect.comment:
            yield number, line.removesuffix(ending)


def _cells(file: File, dialect: Dialect, number: int, line: str) -> list[str]:
    if len(cells := dialect.cells(line)) != dialect.columns:
        found = f"{len(cells)} values, expected {dialect.columns}"
        raise DataError(f"{file}: line {number} has {found}")
    return cells


def _parsed(file: File, dialect: Dialect, texts: set[int]) -> Table:
    # Each column of text by itself, and each run of other columns as one.
    kinds = groupby(range(dialect.columns), lambda column: column if column in texts else None)
    runs = [(text is not None, len(list(columns))) for text, columns in kinds]
    pieces: list[list[Array]] = [[] for _ in runs]
    numbers: list[int] = []
    lines, types = _lines(file, dialect), ["u1", "f8"]
    while batch := list(islice(lines, _BATCH_CELLS // dialect.columns + 1)):
        numbers += [number for number, _ in batch]
        check_size(str(file), len(numbers), dialect.columns - len(texts))
        while (records := _records(batch, dialect, runs, types[0])) is None:
            if len(types) == 1:
                raise _fault_in(batch, file, dialect, texts)
            del types[0]
        for piece, name in zip(pieces, records.dtype.names or (), strict=True):
            piece.append(records[name].copy())
    if not numbers:
        raise DataError(f"{file}: holds no rows")
    return Table(str(file), list(map(_stacked, pieces)), dialect.heads, np.array(numbers))


def _records(
    batch: Lines, dialect: Dialect, runs: list[tuple[bool, int]], number: str
) -> Array | None:
    lines, separator = [dialect.with_points(line) for _, line in batch], dialect.separator
    if separator:  # NumPy sees a quote only at the very start of a cell
        spaced, tight = f"{separator} {dialect.quote}", separator + dialect.quote
        lines = [line.replace(spaced, tight) if dialect.quote in line else line for line in lines]
    fields = [("", object if is_text else number, (width,)) for is_text, width in runs]
    try:
        records = np.loadtxt(
            lines, fields, comments=None, delimiter=separator, quotechar=dialect.quote, ndmin=1
        )
    except ValueError:
        return None
    return records if len(records) == len(lines) else None


def _fault_in(batch: Lines, file: File, dialect: Dialect, texts: set[int]) -> Exception:
    odd = [
        (number, column, cell)
        for number, line in batch
        for column, cell in enumerate(_cells(file, dialect, number, line))
        if column not in texts and not is_number(cell)
    ]
    if not odd:
        return DataError(f"{file}: a quote is not closed, on line {batch[0][0]} or after it")
    number, column, cell = odd[0]
    first = f"line {number}, column {column + 1} holds {cell[:20]!r}"
    return _MoreText({column for _, column, _ in odd}, first)


def _stacked(pieces: list[Array]) -> Array:
    """Each piece is let go as it is copied, so that the table is never held twice."""
    shape = sum(map(len, pieces)), pieces[0].shape[1]
    whole = np.empty(shape, pieces[-1].dtype)
    end = len(whole)
    while pieces:
        piece = pieces.pop()
        whole[end - len(piece) : end], end = piece, end - len(piece)
    return whole

"""Finding a table's header among its first rows, below any titles."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from knn_tui.core.errors import DataError
from knn_tui.files.cells import is_gap, is_number, looks_numeric, number_in
from knn_tui.files.naming import is_heading

FIRST_ROWS = 50  # that are looked at
ENOUGH_ROWS = 10  # to show what the values of a column are like

Row = list[str]


class Header(NamedTuple):
    headings: list[str]  # one for each column; all empty if the table has no header
    start: int  # the first row of data


def header_of(where: str, rows: list[Row]) -> Header:
    """`rows` are the table's first that are not blank, with their cells stripped of spaces."""
    filled = max(sum(map(bool, row)) for row in rows)
    top = next((at for at, row in enumerate(rows) if not _is_title(row, filled)), 0)
    width = Counter(len(row) for row in reversed(rows[top:])).most_common(1)[0][0]
    body = [row for row in rows[top:] if len(row) == width]
    numeric = _numeric_columns(body[1:] or body)

    start = top
    while start < len(rows) and not _is_data(rows[start], rows[start + 1 :], width, numeric):
        start += 1
        if not numeric and len(rows[start - 1]) == width:
            break  # below a header, words are data
    if start == len(rows) or (len(rows) == 1 and not numeric and width > 2):
        raise DataError(f"{where}: holds no rows of data")
    while start > top + 1 and _is_damaged(rows[start - 1], rows[start - 2], numeric):
        start -= 1
    if start == top < len(rows) - 1 and (
        _numbers_the_columns(rows[top], rows[top + 1]) or _is_an_axis(rows[top], body[1:], numeric)
    ):
        start += 1
    return Header(_fitted(rows[start - 1] if start > top else [], body), start)


def _is_title(row: Row, filled: int) -> bool:
    """A title or a comment fills a cell or two. But `,name` heads a series with its index."""
    cells = [cell for cell in row if cell]
    heads_a_series = len(row) == filled == 2 and not row[0]
    return 2 * len(cells) <= min(filled, 6) and not (looks_numeric(cells[0]) or heads_a_series)


def _numeric_columns(body: list[Row]) -> list[int]:
    """Those that mostly hold numbers. Of a wide table, only some are tried."""
    width, numeric = len(body[0]), []
    for column in range(0, width, width // 64 + 1):
        cells = [row[column] for row in body if not is_gap(row[column], among_numbers=True)]
        if 2 * sum(map(looks_numeric, cells)) > len(cells):
            numeric.append(column)
    return numeric


def _is_data(row: Row, below: list[Row], width: int, numeric: list[int]) -> bool:
    cells = [row[column] for column in numeric if column < len(row)]
    if len(row) != width:  # a damaged row, or else a title
        return len(cells) > 2 and 2 * len(row) > width and all(map(looks_numeric, row[1:-1]))
    below = [other for other in below if len(other) == width]

    def recurs(column: int) -> bool:
        return any(other[column] == row[column] for other in below)

    if any(is_heading(cell) and not recurs(column) for column, cell in enumerate(row)):
        return False
    if numeric:
        words = [cell for cell in cells if not (looks_numeric(cell) or is_gap(cell, True))]
        return 2 * len(words) < len(cells) or (len(cells) > 1 and not words)
    # Among words alone, a header has none of the values that its columns go on to repeat.
    repeating = [c for c in range(width) if len({other[c] for other in below}) < len(below)]
    return len(repeating) < 2 or any(map(recurs, repeating))


def _is_damaged(row: Row, above: Row, numeric: list[int]) -> bool:
    """A row with some of its numbers, below a full row of words, is data and no second header."""
    if len(row) != len(above) or not all(above[1:]) or any(map(looks_numeric, above)):
        return False
    return any(looks_numeric(row[column]) for column in numeric if column < len(row))


def _numbers_the_columns(row: Row, below: Row) -> bool:
    """pandas heads columns 0, 1, 2… if they have no name, and 0, 0.1, 0.2… if they share one."""
    numbers = [cell for cell in row if looks_numeric(cell)]
    inner = numbers[1:-1] if len(numbers) > 4 else row[1:-1]
    if inner and re.fullmatch("[012]", inner[0]):
        counts = inner == [str(int(inner[0]) + step) for step in range(len(inner))]
        if counts and (len(inner) >= 5 or (len(inner) > 1 and "." in "".join(below))):
            return True
    cells = set(row)
    stems = [cell.removesuffix(".10") for cell in row if cell.endswith(".10")]
    return len(cells) == len(row) and any({stem, f"{stem}.1"} <= cells for stem in stems)


def _is_an_axis(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Years or wavelengths as headings: they rise or fall, and lie outside their columns' values.

    A word beside them heads a column too, and so is not among its values.
    """
    if len(numeric) < 3 or len(below) < ENOUGH_ROWS or len(row) != len(below[0]):
        return False
    heads = [number_in(row[column]) for column in numeric if looks_numeric(row[column])]
    is_ordered = all(a < b for a, b in pairwise(heads)) or all(a > b for a, b in pairwise(heads))

    def stands_apart(column: int) -> bool:
        cells = [other[column] for other in below]
        if not looks_numeric(row[column]):
            return row[column] not in cells
        values = [number_in(cell) for cell in cells if is_number(cell)] or [0]
        return not min(values) <= number_in(row[column]) <= max(values)

    words = [column for column, cell in enumerate(row) if cell and not looks_numeric(cell)]
    has_classes = any(2 * len({other[c] for other in below}) <= len(below) for c in words)
    return is_ordered and has_classes and all(map(stands_apart, {*numeric, *words}))


def _fitted(headings: Row, body: list[Row]) -> Row:
    """One for each column. Rows may end in empty cells, and R heads no column of row names."""
    width = len(body[0])
    used = max(at for row in body for at, cell in enumerate(row, 1) if cell)
    if len(headings) == used - 1 > 1:
        headings = ["", *headings]
    if len(headings) < used:
        return [""] * width
    return (headings + [""] * width)[:width]

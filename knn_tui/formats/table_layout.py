"""Working out how a table's text is laid out: its separator, header and first row."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from knn_tui.errors import DataError
from knn_tui.formats.files import File


@dataclass(frozen=True)
class Shape:
    """How a table's text is laid out."""

    separator: str | None  # None is any run of spaces
    columns: int
    header: list[str] | None
    first_line: int
    trailing: int  # the empty columns that every row ends in


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    quoted = next(csv.reader([line.replace("\0", "?")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in quoted]


def is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text.replace(",", "."))) and text.isascii() and "_" not in text
    except ValueError:
        return False


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) >= len(cells)


def shape_of(file: File) -> Shape:
    lines = [(n, line) for n, line in islice(file.lines(), 24) if line.strip(',;\t "')]
    if not lines:
        raise DataError(f"{file}: the file is empty")
    longest = max((line for _, line in lines), key=len)
    separator = next((mark for mark in ";\t," if longest.count(mark) >= 3), None)
    try:
        # numpy.savetxt writes its header as a comment.
        rows = [(n, _split(re.sub(r"^# *(?=\w)", "", line), separator)) for n, line in lines]
    except csv.Error as error:
        raise DataError(f"{file}: not a table ({error})") from None
    # Titles and comments above the table fill only a cell or two.
    rows = [(n, row) for n, row in rows if sum(map(bool, row)) > 3]
    numeric = [(n, row) for n, row in rows if _mostly_numbers(row[2:-1][:64])]
    if not numeric:
        raise DataError(f"{file}: no rows of numbers; a table needs one for every pixel")
    columns = Counter(len(row) for _, row in numeric).most_common(1)[0][0]
    first_line, first = numeric[0]
    above = [row for number, row in rows if number < first_line and len(row) >= columns - 1]
    header = above[-1] if above else None
    if header is None and len(numeric) > 1 and counts_up(first[2:-1], least=5):
        header, first_line = first, numeric[1][0]  # pandas numbers the columns that have no name
    if header and len(header) == columns - 1:
        header = ["", *header]  # R leaves out the heading of its row names
    filled = max(at for _, row in rows for at, cell in enumerate(row, 1) if cell)
    trailing = max(columns - filled, 0)
    return Shape(separator, columns - trailing, header, first_line, trailing)


def counts_up(cells: list[str], least: int) -> bool:
    if len(cells) < least or not all(cell.strip().isdecimal() for cell in cells):
        return False
    return all(int(cell) == number for number, cell in enumerate(cells, int(cells[0])))

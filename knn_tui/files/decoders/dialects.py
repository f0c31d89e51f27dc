"""How a table's text is laid out: its separator, its header and its first row."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from knn_tui.core.errors import DataError
from knn_tui.files.naming import is_heading
from knn_tui.files.sources import File
from knn_tui.files.table import number_in

_SEPARATORS = (";", "\t", "|", ",", None)  # a comma may be a decimal point, so it comes late


@dataclass(frozen=True)
class Dialect:
    separator: str | None  # None is any run of spaces
    columns: int
    heads: list[str]
    first_line: int
    trailing: int = 0  # the empty columns that every row ends in
    quote: str = '"'
    comment: str = ""  # the character that starts a line to pass over
    decimal_comma: re.Pattern[str] | None = None

    def cells(self, line: str) -> list[str]:
        return _split(self.with_points(line), self.separator, self.quote)

    def with_points(self, line: str) -> str:
        return self.decimal_comma.sub(r"\1.", line) if self.decimal_comma and "," in line else line


def _is_number(cell: str) -> bool:
    return not math.isnan(number_in(cell.replace(",", ".")))


def _decimal_comma(cells: list[str], separator: str | None) -> re.Pattern[str] | None:
    """Not beside decimal points. And 1,065 may be a thousand, unless other cells say otherwise."""
    if any("." in cell and _is_number(cell) for cell in cells):
        return None
    surely = separator == ";" or any(
        re.fullmatch(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))", c) for c in cells
    )
    after = r"(?=\d)" if surely else r"(?=\d)(?!\d{3}\b)"
    if separator != ",":
        return re.compile(rf"(\d),{after}")
    return re.compile(rf'("-?\d+),(?=\d+"){after}') if any("," in c for c in cells) else None


def _split(line: str, separator: str | None, quote: str = '"') -> list[str]:
    if quote not in line:
        return [cell.strip() for cell in line.split(separator)]
    line = line.replace("\0", "?") if separator else " ".join(line.split())
    reader = csv.reader([line], delimiter=separator or " ", quotechar=quote, skipinitialspace=True)
    try:
        return [cell.strip() for cell in next(reader)]
    except csv.Error:
        return [line]


def separator_in(lines: list[str]) -> str | None:
    """The first that cuts most lines into the same number of cells. One column has none."""
    for separator in _SEPARATORS:
        rows = [_split(line, separator) for line in lines]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        numbers = separator or any(map(_is_number, rows[-1]))  # a label may hold spaces
        if width > 1 and numbers and len(rows[-1]) > 1:
            # Columns may be lined up with as many tabs as they need.
            lined_up = separator == "\t" and len({len(line.split()) for line in lines}) == 1
            return None if lined_up and len(set(map(len, rows))) > 1 else separator
    return "\t"


def dialect_of(file: File) -> Dialect:
    lines = [(n, line) for n, line in islice(file.lines(), 32) if line.strip(',;\t "')]
    if not lines:
        raise DataError(f"{file}: the file is empty")
    longest = max(len(line) for _, line in lines)
    # Titles and comments are short, or fill only a cell or two.
    separator = separator_in([line for _, line in lines if 20 * len(line) >= longest][-28:])
    # numpy.savetxt writes its header as a comment.
    rows = [(n, _split(re.sub(r"^# *(?=\w)", "", line), separator)) for n, line in lines]
    filled = max(at for _, row in rows for at, cell in enumerate(row, 1) if cell)
    rows = [(n, row) for n, row in rows if 2 * sum(map(bool, row)) > min(filled, 6)] or rows
    columns = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]

    body = [row for _, row in rows if len(row) == columns]
    probes = range(0, columns, columns // 64 + 1)
    below = body[1:] or body
    numeric = [c for c in probes if 2 * sum(_is_number(row[c]) for row in below) > len(below)]

    def is_data(row: list[str]) -> bool:
        cells = [row[column] for column in numeric if column < len(row)]
        if len(row) != columns:  # a damaged row, or else a title
            return len(cells) > 2 and 2 * len(row) > columns and all(map(_is_number, row[1:-1]))
        if sum(map(is_heading, row)) and not (cells and all(map(_is_number, cells))):
            return False
        return 2 * sum(map(_is_number, cells)) > len(cells) or not numeric

    start = next((at for at, (_, row) in enumerate(rows) if is_data(row)), None)
    if start is None or (len(rows) == 1 and not numeric and columns > 2):
        raise DataError(f"{file}: holds no rows of numbers")
    while start > 1 and _is_damaged(rows[start - 1][1], rows[start - 2][1], numeric):
        start -= 1
    if start == 0 and len(rows) > 1 and _numbers_the_columns(rows[0][1], rows[1][1]):
        start = 1
    heads = rows[start - 1][1] if start else []
    if len(heads) == columns - 1 > 1:
        heads = ["", *heads]  # R leaves out the heading of its row names
    trailing = max(columns - filled, 0)
    heads = heads[: columns - trailing] if len(heads) >= columns - trailing else []
    comma = _decimal_comma([cell for _, row in rows[start:] for cell in row[:200]], separator)
    return Dialect(
        separator, columns - trailing, heads, rows[start][0], trailing, decimal_comma=comma
    )


def _is_damaged(row: list[str], above: list[str], numeric: list[int]) -> bool:
    """A row with some of its numbers, below a line of words as wide, is no second header."""
    if len(row) != len(above) or not all(above[1:]) or any(map(_is_number, above)):
        return False
    return any(_is_number(row[column]) for column in numeric if column < len(row))


def _numbers_the_columns(row: list[str], below: list[str]) -> bool:
    """pandas heads columns 0, 1, 2… if they have no name, and 0, 0.1, 0.2… if they share one."""
    numbers = [cell for cell in row if _is_number(cell)]
    inner = numbers[1:-1] if len(numbers) > 4 else row[1:-1]
    if inner and inner[0] in ("0", "1", "2"):
        counts = inner == [str(n) for n in range(int(inner[0]), int(inner[0]) + len(inner))]
        if counts and (len(inner) >= 5 or (len(inner) > 1 and "." in "".join(below))):
            return True
    cells = set(row)
    tenths = [cell.removesuffix(".10") for cell in row if cell.endswith(".10")]
    return len(cells) == len(row) and any({stem, f"{stem}.1"} <= cells for stem in tenths)

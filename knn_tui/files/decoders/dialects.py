"""How a table's text is laid out: its records, its separator, its header and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from knn_tui.core.errors import DataError
from knn_tui.files.cells import looks_numeric
from knn_tui.files.decoders.headers import FIRST_ROWS, header_of
from knn_tui.files.limits import MAX_TEXT_BYTES
from knn_tui.files.sources import File

SPACES = " "  # as a separator: any run of spaces and tabs
_SEPARATORS = (";", "\t", "|", ",", SPACES)  # a comma may be a decimal mark, so it comes late
_OPEN_QUOTE = re.compile(r'(^|[,;\t|]) *"[^"]*(""[^"]*)*\Z')


class Dialect(NamedTuple):
    separator: str
    headings: list[str]
    first_line: int  # of data
    decimal_mark: str


def records_in(file: File) -> Iterator[tuple[int, str]]:
    """The rows that are not blank, each with its first line. A quoted cell may span lines."""
    lines = file.every_line()
    for number, record in lines:
        if record.count('"') % 2 and _OPEN_QUOTE.search(record):
            closed = False
            while not closed:
                more = next(lines, None)
                if more is None or len(record) > MAX_TEXT_BYTES:
                    raise DataError(f"{file}: a quote that opens on line {number} is not closed")
                record += more[1]
                closed = more[1].count('"') % 2 == 1 and record.count('"') % 2 == 0
        record = record.strip(" \n\ufeff")
        is_fence = record.startswith("```")  # as around a table that was copied from Markdown
        if record.lstrip(',;\t "') and not record.isspace() and not is_fence:
            yield number, record


def cells_in(record: str, separator: str) -> list[str]:
    if separator == SPACES:
        record = " ".join(record.split())
    try:
        cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a new line in a cell that this separator leaves unquoted
        return [record]
    return [cell.strip() for cell in cells]


def separator_in(records: list[str]) -> str:
    """The first that cuts most records, and the last, into several cells."""
    for separator in _SEPARATORS:
        rows = [cells_in(record, separator) for record in records]
        widths = Counter(map(len, rows))
        if widths.most_common(1)[0][0] == 1 or len(rows[-1]) == 1:
            continue
        if separator == SPACES and not any(map(looks_numeric, rows[-1])):
            continue  # a label may hold spaces
        if separator == "\t" and len(widths) > 1 and len({len(r.split()) for r in records}) == 1:
            return SPACES  # the columns are lined up, with as many tabs as that takes
        return separator
    return "\t"


def dialect_of(file: File) -> Dialect:
    first = list(islice(records_in(file), FIRST_ROWS))
    if not first:
        raise DataError(f"{file}: the file is empty")
    longest = max(len(record) for _, record in first)
    separator = separator_in([record for _, record in first if 20 * len(record) >= longest][-28:])
    # numpy.savetxt writes its header as a comment.
    rows = [cells_in(re.sub(r"^# *(?=\w)", "", record), separator) for _, record in first]
    header = header_of(str(file), [row if any(row) else ["?"] for row in rows])
    cells = [cell for row in rows[header.start :] for cell in row[:400]]
    return Dialect(separator, header.headings, first[header.start][0], _mark(cells, separator))


def _mark(cells: list[str], separator: str) -> str:
    """The decimal mark. `1,065` and `1.065` could have either, but `0,065` and `1.5` could not."""
    for mark in ".,":
        sure = re.compile(rf"\D*(0\{mark}\d+|[\d.,]+\{mark}(\d\d?|\d{{4,}}))\D*")
        if any(sure.fullmatch(cell) and looks_numeric(cell) for cell in cells):
            return mark
    has_commas = any("," in cell and looks_numeric(cell) for cell in cells)
    return "," if separator == ";" and has_commas else "."

"""Working out a table's layout: its separator, its header, and which column holds the labels."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from knn_tui.errors import DataError
from knn_tui.formats.files import File
from knn_tui.formats.reading import Reading, label_texts

_LABEL_HEADS = re.compile(r"(true.?|class.?)?(labels?|class|digit|target|y|category|标签)", re.I)
_INDEX_HEADS = re.compile(r"|#|(image|row|sample)?.?(id|index|idx|no)|unnamed: 0|(file)?name", re.I)


@dataclass(frozen=True)
class Shape:
    """How a table's text is laid out."""

    separator: str | None  # None is any run of spaces
    columns: int
    header: list[str] | None
    first_line: int
    trailing: bool  # whether rows end in a separator


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    quoted = next(csv.reader([line.replace("\0", "?")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in quoted]


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text.replace(",", "."))) and text.isascii() and "_" not in text
    except ValueError:
        return False


def shape_of(file: File) -> Shape:
    lines = [(n, line) for n, line in islice(file.lines(), 24) if line.strip(',;\t "')]
    if not lines:
        raise DataError(f"{file}: the file is empty")
    longest = max((line for _, line in lines), key=len)
    separator = next((mark for mark in ";\t," if longest.count(mark) >= 3), None)
    try:
        rows = [(number, _split(line, separator)) for number, line in lines]
    except csv.Error as error:
        raise DataError(f"{file}: not a table ({error})") from None
    # Titles and comments above the table fill only a cell or two.
    rows = [(n, row) for n, row in rows if sum(map(bool, row)) > 3]
    numeric = [(n, row) for n, row in rows if 2 * sum(map(_is_number, row[2:-1])) >= len(row[2:-1])]
    if not numeric:
        raise DataError(f"{file}: no rows of numbers; not a table, grid, picture or IDX file")
    columns = Counter(len(row) for _, row in numeric).most_common(1)[0][0]
    first_line, first = numeric[0]
    above = [row for number, row in rows if number < first_line and len(row) >= columns - 1]
    header = above[-1] if above else None
    if header is None and len(numeric) > 1 and _counts_up(first[2:-1], least=5):
        header, first_line = first, numeric[1][0]  # pandas numbers the columns that have no name
    if header and len(header) == columns - 1:
        header = ["", *header]  # R leaves out the heading of its row names
    trailing = not any(row[-1] for _, row in rows)
    return Shape(separator, columns - trailing, header, first_line, trailing)


def _counts_up(cells: list[str], least: int) -> bool:
    if len(cells) < least or not all(cell.strip().isdecimal() for cell in cells):
        return False
    return all(int(cell) == number for number, cell in enumerate(cells, int(cells[0])))


def label_column(
    file: File, shape: Shape, edges: dict[int, list[str]], spare: int, reading: Reading
) -> tuple[int | None, set[int]]:
    """The column of labels, if any, and all the columns that are not pixels."""
    asked, last = reading.source.labels, shape.columns - 1
    if not spare:
        if asked in ("first", "last") and reading.train is None:
            raise DataError(f"{file}: its {shape.columns} columns leave no room for a label")
        return None, set()
    index = {0} if spare == 2 else set()
    first = len(index)
    heads = shape.header or [""] * shape.columns
    named = [column for column in (first, last) if _LABEL_HEADS.fullmatch(heads[column])]
    if spare == 2 and _LABEL_HEADS.fullmatch(heads[0]):  # the index follows the label
        return 0, {0, 1 if _INDEX_HEADS.fullmatch(heads[1]) else last}
    if asked in ("first", "last"):
        column = first if asked == "first" else last
    elif named:
        column = named[0]
    elif spare == 1 and (
        _INDEX_HEADS.fullmatch(heads[0]) if shape.header else _counts_up(edges[0], least=11)
    ):
        reading.notes.append(f"{file.name}: the first column is an index, and there are no labels")
        return None, {0}
    else:
        column = _likelier_label(file, edges, first, last)
        place = "first" if column == first else "last"
        reading.notes.append(f"{file.name}: labels are in the {place} column (--labels overrides)")
    return None if asked == "none" else column, index | {column}


def _likelier_label(file: File, edges: dict[int, list[str]], first: int, last: int) -> int:
    """The other candidate is a corner pixel, which is a number and is mostly blank."""

    def blankness(column: int) -> float:
        counts = Counter(label_texts([cell.replace(",", ".") for cell in edges[column]]))
        if not all(_is_number(cell or "") for cell in counts):
            return -1
        paper = max(counts["0"], counts["-1"], counts["255"])
        return paper / len(edges[column])

    scores = {column: blankness(column) for column in (first, last)}
    if abs(scores[first] - scores[last]) < 0.15:
        raise DataError(
            f"{file}: cannot tell whether the labels are in the first column or the last; "
            "pass --labels first or --labels last"
        )
    return min(scores, key=lambda column: scores[column])

"""Tables: one square image in each row, with or without a header, an index and a label."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NoReturn

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.errors import DataError
from knn_tui.formats.files import File
from knn_tui.formats.limits import check_size
from knn_tui.formats.reading import Reading, label_texts, on_a_scale

_LABEL_HEADS = re.compile(r"(true.?|class.?)?(labels?|class|digit|target|y|category|标签)", re.I)
_INDEX_HEADS = re.compile(r"|#|(image|row|sample)?.?(id|index|idx|no)|unnamed: 0|(file)?name", re.I)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


@dataclass(frozen=True)
class Shape:
    """How a table's text is laid out."""

    separator: str | None  # None is any run of spaces
    columns: int
    header: list[str] | None
    first_line: int
    trailing: bool  # whether rows end in a separator

    def split(self, line: str) -> list[str]:
        return _split(line, self.separator)


def read(file: File, reading: Reading) -> Dataset:
    shape = _shape(file)
    side = math.isqrt(shape.columns)
    spare = shape.columns - side * side
    if spare > 2 or side < 2:
        raise DataError(
            f"{file}: line {shape.first_line} has {shape.columns} values, which is not a square "
            "image with at most an index and a label"
        )
    # Only these columns can hold something other than pixels, so they are kept as text.
    edges: dict[int, list[str]] = {c: [] for c in (0, 1, shape.columns - 1) if spare}
    values = _numbers(file, shape, edges, side)
    label, others = _label_column(file, shape, edges, spare, reading)
    for column in edges.keys() - others:
        try:
            numbers = np.array(edges[column], np.float32)
        except ValueError:
            _blame(file, shape, others)
        values = (
            values if np.array_equal(numbers, np.clip(np.rint(numbers), 0, 255)) else _wide(values)
        )
        values[:, column] = numbers
    start = sum(column in others for column in (0, 1))
    pixels, depth = on_a_scale(values[:, start : start + side * side], str(file))
    labels = None if label is None else label_texts(edges[label])
    return Dataset.of(pixels.reshape(-1, side, side), depth, labels)


def _wide(values: Array) -> Array:
    return values.astype(np.float32, copy=False)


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


def _shape(file: File) -> Shape:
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


def _rows(file: File, shape: Shape) -> Iterator[tuple[int, str]]:
    for number, line in file.lines():
        if number >= shape.first_line and line.lstrip(',;\t "'):
            if shape.separator in (";", "\t") and "," in line:
                line = _DECIMAL_COMMA.sub(".", line)
            yield number, line.removesuffix(shape.separator or "") if shape.trailing else line


def _numbers(file: File, shape: Shape, edges: dict[int, list[str]], side: int) -> Array:
    """Parse the table, a batch at a time, and collect the text of its edge columns."""

    def keep(cells: list[str], cell: str) -> int:
        cells.append(cell)
        return 0

    keepers: dict[Any, Callable[[str], int]] = {c: partial(keep, edges[c]) for c in edges}
    parse = partial(np.loadtxt, delimiter=shape.separator, comments=None, quotechar='"', ndmin=2)
    rows, dtypes, count = _rows(file, shape), [np.uint8, np.float32], 0
    parts = []
    while batch := [line for _, line in islice(rows, 1024)]:
        check_size(str(file), count + len(batch), side, side)
        while True:
            try:
                parts.append(parse(batch, dtypes[0], converters=keepers))
                break
            except ValueError:  # bytes parse fastest, so fractions are the second try
                for cells in edges.values():
                    del cells[count:]
                if not (dtypes := dtypes[1:]):
                    _blame(file, shape, set(edges))
        if parts[-1].shape != (len(batch), shape.columns):
            _blame(file, shape, set(edges))
        count += len(batch)
    return np.concatenate(parts)


def _blame(file: File, shape: Shape, texts: set[int]) -> NoReturn:
    """Find the first line that is at fault, and say why."""
    for number, line in _rows(file, shape):
        cells = shape.split(line)
        if len(cells) != shape.columns:
            raise DataError(
                f"{file}: line {number} has {len(cells)} values, expected {shape.columns}"
            )
        for column, cell in enumerate(cells):
            if column not in texts and ("," in cell or not _is_number(cell)):
                raise DataError(
                    f"{file}: line {number}, column {column + 1} holds {cell[:20]!r}, not a number"
                )
    raise DataError(f"{file}: a quotation mark is out of place")


def _label_column(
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
        counts = Counter(label_texts(edges[column]))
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

"""Tables: one square image in each row, with or without a header, an index and a label."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.errors import DataError
from knn_tui.formats.files import File
from knn_tui.formats.limits import check_size
from knn_tui.formats.reading import Reading, label_texts, narrowed, on_a_scale
from knn_tui.formats.table_columns import MAX_SPARE, columns_of, pixel_order
from knn_tui.formats.table_layout import Shape, shape_of


def read(file: File, reading: Reading) -> Dataset:
    shape = shape_of(file)
    side = math.isqrt(shape.columns)
    spare = shape.columns - side * side
    if spare > min(MAX_SPARE, side) or side < 2:
        raise DataError(
            f"{file}: line {shape.first_line} has {shape.columns} values, which is not a square "
            f"image with at most {MAX_SPARE} other columns"
        )
    cells = _Cells(file, shape, side, spare)
    start, label = columns_of(file, shape, cells.edges, spare, reading)
    order = pixel_order(file, (shape.header or [])[start : start + side * side])
    pixels, depth = on_a_scale(cells.pixels(range(start, start + side * side))[:, order], str(file))
    labels = None if label is None else label_texts(cells.edges[label])
    return Dataset.of(pixels.reshape(-1, side, side), depth, labels)


class _Cells:
    """A table's numbers, and the text of the columns at its edges, which may not be pixels."""

    def __init__(self, file: File, shape: Shape, side: int, spare: int) -> None:
        from knn_tui.formats.numbers import parse  # imports Numba

        self._file, self._spare = file, spare
        outer = [*range(spare), *range(shape.columns - spare, shape.columns)]
        self.edges: dict[int, list[str]] = {column: [] for column in outer}
        self._lines: list[int] = []
        self._batches: list[tuple[Array, Array]] = []
        rows = _rows(file, shape)
        while batch := list(islice(rows, 256)):
            check_size(file.name, len(self._lines) + len(batch), side, side)
            parsed = parse([line for _, line in batch], shape.separator, shape.columns)
            for row in np.flatnonzero(parsed.counts != shape.columns):
                found = f"{parsed.counts[row]} values, expected {shape.columns}"
                raise DataError(f"{file}: line {batch[row][0]} has {found}")
            middle = parsed.values[:, spare : shape.columns - spare]
            if np.isnan(middle.min()):
                row, column = np.argwhere(np.isnan(middle))[0] + (0, spare)
                self._blame(batch[row][0], column, parsed.cell(row, column))
            self._lines += [number for number, _ in batch]
            for column, texts in self.edges.items():
                texts += parsed.column(column)
            self._batches.append((narrowed(middle), parsed.values[:, outer]))

    def pixels(self, columns: range) -> Array:
        middles, outers = zip(*self._batches, strict=True)
        self._batches.clear()
        middle, outer = np.concatenate(middles), np.concatenate(outers)
        del middles
        before: list[Array] = []
        after: list[Array] = []
        for column, values in zip(self.edges, outer.T, strict=True):
            if column in columns:
                for row in np.flatnonzero(np.isnan(values)):
                    self._blame(self._lines[row], column, self.edges[column][row])
                (before if column < self._spare else after).append(narrowed(values[:, None]))
        return np.hstack([*before, middle, *after])

    def _blame(self, line: int, column: int, cell: str) -> NoReturn:
        raise DataError(
            f"{self._file}: line {line}, column {column + 1} holds {cell[:20]!r}, not a number"
        )


def _rows(file: File, shape: Shape) -> Iterator[tuple[int, str]]:
    for number, line in file.lines():
        if number >= shape.first_line and line.lstrip(',;\t "'):
            yield number, line.removesuffix((shape.separator or "") * shape.trailing)

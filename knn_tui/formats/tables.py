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
from knn_tui.formats.reading import Reading, label_texts, on_a_scale
from knn_tui.formats.table_layout import Shape, label_column, shape_of


def read(file: File, reading: Reading) -> Dataset:
    shape = shape_of(file)
    side = math.isqrt(shape.columns)
    spare = shape.columns - side * side
    if spare > 2 or side < 2:
        raise DataError(
            f"{file}: line {shape.first_line} has {shape.columns} values, which is not a square "
            "image with at most an index and a label"
        )
    cells = _Cells(file, shape, side)
    label, others = label_column(file, shape, cells.edges, spare, reading)
    start = sum(column in others for column in (0, 1))
    pixels, depth = on_a_scale(cells.pixels(range(start, start + side * side)), str(file))
    labels = None if label is None else label_texts(cells.edges[label])
    return Dataset.of(pixels.reshape(-1, side, side), depth, labels)


class _Cells:
    """A table's numbers, and the text of the columns at its edges, which may not be pixels."""

    def __init__(self, file: File, shape: Shape, side: int) -> None:
        from knn_tui.formats.numbers import parse  # imports Numba

        self._file, self._outer = file, [0, 1, shape.columns - 1]
        self.edges: dict[int, list[str]] = {column: [] for column in self._outer}
        self._lines: list[int] = []
        self._batches: list[tuple[Array, Array]] = []
        rows = _rows(file, shape)
        while batch := list(islice(rows, 256)):
            check_size(file.name, len(self._lines) + len(batch), side, side)
            parsed = parse([line for _, line in batch], shape.separator, shape.columns)
            for row in np.flatnonzero(parsed.counts != shape.columns):
                found = f"{parsed.counts[row]} values, expected {shape.columns}"
                raise DataError(f"{file}: line {batch[row][0]} has {found}")
            middle = parsed.values[:, 2:-1]
            if np.isnan(middle.min()):
                row, column = np.argwhere(np.isnan(middle))[0]
                self._blame(batch[row][0], column + 2, parsed.cell(row, column + 2))
            self._lines += [number for number, _ in batch]
            for column, texts in self.edges.items():
                texts += parsed.column(column)
            self._batches.append((_narrowed(middle), parsed.values[:, self._outer]))

    def pixels(self, columns: range) -> Array:
        middles, outers = zip(*self._batches, strict=True)
        self._batches.clear()
        middle, outer = np.concatenate(middles), np.concatenate(outers)
        del middles
        before: list[Array] = []
        after: list[Array] = []
        for column, values in zip(self._outer, outer.T, strict=True):
            if column in columns:
                for row in np.flatnonzero(np.isnan(values)):
                    self._blame(self._lines[row], column, self.edges[column][row])
                (before if column < 2 else after).append(_narrowed(values[:, None]))
        return np.hstack([*before, middle, *after])

    def _blame(self, line: int, column: int, cell: str) -> NoReturn:
        raise DataError(
            f"{self._file}: line {line}, column {column + 1} holds {cell[:20]!r}, not a number"
        )


def _narrowed(values: Array) -> Array:
    """As bytes, if that loses nothing."""
    narrow = values.clip(0, 255).astype(np.uint8)
    return narrow if np.array_equal(narrow, values) else values


def _rows(file: File, shape: Shape) -> Iterator[tuple[int, str]]:
    for number, line in file.lines():
        if number >= shape.first_line and line.lstrip(',;\t "'):
            yield number, line.removesuffix(shape.separator or "") if shape.trailing else line

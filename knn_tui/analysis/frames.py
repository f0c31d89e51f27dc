"""A rectangle of a plane, cut into cells."""

from typing import Any, NamedTuple

import numpy as np

from knn_tui.core.dataset import Array

Point = tuple[float, float]  # across and up


class Frame(NamedTuple):
    centre: Point
    extent: Point
    columns: int
    rows: int

    @classmethod
    def around(
        cls, points: Array, columns: int, rows: int, aspect: float, units: Point | None = None
    ) -> Frame:
        """With a margin. `aspect` is its width over its height as it is shown.

        One of `units` is as long across as up, so that circles are round, unless that wastes most
        of the room.
        """
        low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
        extent = np.where(high > low, 1.12 * (high - low), 1)
        if units:
            true = np.max(extent / units / (aspect, 1)) * np.multiply(units, (aspect, 1))
            extent = true if (true / extent).max() < 2.5 else extent
        return cls(tuple((low + high) / 2), tuple(extent), columns, rows)

    @property
    def cell(self) -> Array:
        return np.divide(self.extent, (self.columns, self.rows))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top."""
        (x, y), (width, height) = self.centre, self.extent
        return x - width / 2, x + width / 2, y - height / 2, y + height / 2

    def point_at(self, column: Any, row: Any) -> tuple[Any, Any]:
        left, _, _, top = self.bounds
        return left + (column + 0.5) * self.cell[0], top - (row + 0.5) * self.cell[1]

    def centres(self) -> Array:
        """Of the cells, row by row from the top."""
        rows, columns = np.indices((self.rows, self.columns)).reshape(2, -1)
        return np.column_stack(self.point_at(columns, rows))

    def cells_of(self, points: Array) -> Array:
        """Each point's place among `centres`, or -1 if it is outside."""
        left, _, _, top = self.bounds
        columns, rows = np.floor((points - (left, top)) / self.cell * (1, -1)).T
        inside = (columns >= 0) & (columns < self.columns) & (rows >= 0) & (rows < self.rows)
        return np.where(inside, rows * self.columns + columns, -1).astype(int)

    def finer(self, across: int, down: int) -> Frame:
        return self._replace(columns=self.columns * across, rows=self.rows * down)

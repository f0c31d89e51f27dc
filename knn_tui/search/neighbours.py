"""What a search finds."""

from dataclasses import dataclass

import numpy as np

from knn_tui.core.dataset import Array


@dataclass(frozen=True)
class Neighbours:
    """For each query, its nearest training rows, nearest first, equal ones in training order."""

    rows: Array
    distances: Array
    reach: Array  # the search key that a new training sample must beat to change a query's list

    @classmethod
    def room_for(cls, queries: int, k: int) -> Neighbours:
        return cls(np.empty((queries, k), np.int32), np.empty((queries, k)), np.empty(queries))

    @property
    def count(self) -> int:
        return self.rows.shape[1]

    def first(self, count: int) -> Neighbours:
        return Neighbours(self.rows[:, :count], self.distances[:, :count], self.reach)

    def __getitem__(self, which: Array | slice) -> Neighbours:
        return Neighbours(self.rows[which], self.distances[which], self.reach[which])

    def __setitem__(self, which: Array | slice, other: Neighbours) -> None:
        self.rows[which], self.distances[which] = other.rows, other.distances
        self.reach[which] = other.reach

"""Metrics that must look at each pair of values. On 0/1 data both count differing bits.

On bytes each is size(a) + size(b) − 2·shared(a, b), like the squared Euclidean distance.
"""

from dataclasses import replace

import numpy as np

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.neighbours import overlaps, reals
from knn_tui.neighbours.metric import Rows
from knn_tui.neighbours.products import Euclidean, Form, Reals, figure


class Levels(Form):
    """Size is the sum of the pixels, and two pixels share the lesser of their values."""

    def encode(self, samples: Dataset) -> Rows:
        return Rows.of(samples.features, samples.features.sum(axis=1, dtype=np.int32))

    def products(self, vectors: Array, packed: Array) -> Array:
        return overlaps.sums(overlaps.LESSER, vectors, packed)


class Matches(Form):
    """In halves: an inked pixel has size 2, and two of them share 1, or 2 if they are equal."""

    def encode(self, samples: Dataset) -> Rows:
        inked = np.count_nonzero(samples.features, axis=1)
        return Rows.of(samples.features, 2 * inked.astype(np.int32))

    def products(self, vectors: Array, packed: Array) -> Array:
        return overlaps.sums(overlaps.MATCH, vectors, packed)

    def differences(self, queries: Rows, block: Rows, packed: Array) -> Array:
        halves = super().differences(queries, block, packed)
        halves >>= 1
        return halves


class Manhattan(Euclidean):
    """Σ|a − b|."""

    def for_bytes(self) -> Form:
        return Levels()

    def for_reals(self) -> Form:
        return Reals(reals.ABSOLUTE)

    def distances(self, keys: Array) -> Array:
        return keys.astype(np.float64)

    def terms(self, first: Array, second: Array) -> Array:
        return np.abs(first - second)

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        differing = np.count_nonzero(query.features != neighbour.features)
        said = f"{differing:,} {'pixels' if query.searches_pixels else 'values'} differ"
        return said if differing == distance else f"{said}, by {figure(distance)} in all"


class Hamming(Manhattan):
    """The number of values that differ at all. A mean of whole-numbered pixels is rounded first."""

    def __init__(self, train: Dataset, levels: int | None) -> None:
        super().__init__(train, train.levels)

    def for_bytes(self) -> Form:
        return Matches()

    def for_reals(self) -> Form:
        return Reals(reals.UNEQUAL)

    def terms(self, first: Array, second: Array) -> Array:
        return (first != second) / 1

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        return f"{distance:,.0f} {'pixels' if query.searches_pixels else 'values'} differ"

    def encode(self, samples: Dataset) -> Rows:
        if self.levels and not samples.levels:
            rounded = requantised(samples.needed_pictures(), self.levels, self.levels)
            samples = replace(samples, pictures=rounded)
        return super().encode(samples)

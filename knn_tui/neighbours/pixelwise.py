"""Metrics that must look at pairs of grey pixels. On 0/1 data both count differing bits.

Each is size(a) + size(b) − 2·shared(a, b), like the squared Euclidean distance.
"""

import numpy as np

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.neighbours import inked
from knn_tui.neighbours.products import Euclidean, Form, Fractions, flattened
from knn_tui.neighbours.space import Rows


class Levels(Form):
    """Size is the sum of the pixels, and two pixels share the lesser of their values."""

    how = inked.LESSER

    def encode(self, images: Array) -> Rows:
        flat = flattened(images)
        return Rows.of(flat, flat.sum(axis=1, dtype=np.result_type(flat, np.int32)))

    def products(self, vectors: Array, packed: Array) -> Array:
        return inked.sums(self.how, vectors, packed)


class FractionalLevels(Levels):
    def encode(self, images: Array) -> Rows:
        return super().encode(Fractions().encode(images).vectors)


class Matches(Levels):
    """In halves: an inked pixel has size 2, and two of them share 1, or 2 if they are equal."""

    how = inked.MATCH

    def encode(self, images: Array) -> Rows:
        flat = flattened(images)
        return Rows.of(flat, 2 * np.count_nonzero(flat, axis=1).astype(np.int32))


class Manhattan(Euclidean):
    """Σ|a − b|."""

    def __init__(self, train: Dataset, fractional: bool = False) -> None:
        super().__init__(train, fractional)
        if fractional or train.depth > 1:
            self.form = FractionalLevels() if fractional else Levels()

    def distances(self, keys: Array) -> Array:
        return keys.astype(np.float64)


class Hamming(Euclidean):
    """The number of pixels that differ at all. A mean image is rounded first."""

    def __init__(self, train: Dataset, fractional: bool = False) -> None:
        super().__init__(train)
        if train.depth > 1:
            self.form = Matches()

    def encode(self, pixels: Array) -> Rows:
        return super().encode(requantised(pixels, self.depth, self.depth))

    def distances(self, keys: Array) -> Array:
        return keys / (2 if self.depth > 1 else 1)

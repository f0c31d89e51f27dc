"""Metrics that must look at pairs of grey pixels. On 0/1 data both count differing bits.

Each is size(a) + size(b) − 2·shared(a, b), like the squared Euclidean distance, and nothing is
shared on a blank pixel. The kernel therefore visits only the query's ink, a fifth of the image.
"""

import numpy as np

from knn_tui.compiled import aligned, kernel, use_widest_vectors
from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.neighbours.products import Euclidean, Form, Fractions
from knn_tui.neighbours.space import Rows


class Levels(Form):
    """Size is the sum of the pixels, and two pixels share the lesser of their values."""

    counting = False

    def encode(self, flat: Array) -> Rows:
        return Rows.of(flat, flat.sum(axis=1, dtype=np.result_type(flat, np.int32)))

    def products(self, vectors: Array, packed: Array) -> Array:
        shared = aligned((len(vectors), packed.shape[1]), np.result_type(vectors, np.int32), 0)
        partial = aligned(packed.shape[1:], np.result_type(vectors, np.uint16), 0)
        _shared(vectors, packed, self.counting, np.empty(len(packed), np.uint32), partial, shared)
        return shared


class FractionalLevels(Levels):
    def encode(self, flat: Array) -> Rows:
        return super().encode(Fractions().encode(flat).vectors)


class Matches(Levels):
    """In halves: an inked pixel has size 2, and two of them share 1, or 2 if they are equal."""

    counting = True

    def encode(self, flat: Array) -> Rows:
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


@kernel
def _shared(
    queries: Array, columns: Array, counting: bool, inked: Array, partial: Array, out: Array
) -> None:
    use_widest_vectors()
    for q in range(len(queries)):
        used = 0
        for pixel in range(len(columns)):
            inked[used] = pixel
            used += queries[q, pixel] != 0
        for at in range(used):
            value, column = queries[q, inked[at]], columns[inked[at]]
            if counting:
                for j in range(len(partial)):
                    partial[j] += (column[j] != 0) + (column[j] == value)
            else:
                for j in range(len(partial)):
                    partial[j] += min(column[j], value)
            # Narrow sums vectorise best, so they are emptied just before they could overflow.
            if at % 256 == 255 or at == used - 1:
                for j in range(len(partial)):
                    out[q, j] += partial[j]
                    partial[j] = 0

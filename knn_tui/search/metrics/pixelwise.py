"""Metrics that must look at each pair of values. On 0/1 data both count differing bits.

On bytes, Manhattan is size(a) + size(b) − 2·shared(a, b), like the squared Euclidean distance.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.search.kernels import overlaps, reals, tiles
from knn_tui.search.kernels.measures import ABSOLUTES
from knn_tui.search.metrics.metric import Bound, Rows
from knn_tui.search.metrics.products import Bits, Euclidean, Form, Mixed, Reals, figure


class Levels(Form):
    """Size is the sum of the pixels, and two pixels share the lesser of their values."""

    def encode(self, samples: Dataset) -> Rows:
        return Rows.of(samples.features, samples.features.sum(axis=1, dtype=np.int32))

    def products(self, vectors: Array, packed: Array) -> Array:
        return overlaps.sums(overlaps.LESSER, vectors, packed)


class Matches(Form):
    """The pixels that are inked in either sample differ, unless they are equal."""

    def encode(self, samples: Dataset) -> Rows:
        inked = tiles.as_bits(samples.features)
        return Rows(samples.features, np.bitwise_count(inked).sum(axis=1, dtype=np.int32), inked)

    def pack(self, block: Rows) -> Any:
        return overlaps.in_columns(block.vectors), tiles.as_panel(block.extra)

    def products(self, vectors: Array, packed: Any) -> Array:
        return overlaps.equal_inks(vectors, packed[0])

    def differences(self, queries: Rows, block: Rows, packed: Any) -> Array:
        shared = self.products(queries.vectors, packed)
        shared += tiles.products(queries.extra, packed[1], len(block))
        np.subtract(block.norms, shared, out=shared)
        shared += queries.norms[:, None]
        return shared


class Manhattan(Euclidean):
    """Σ|a − b|."""

    def __init__(self, train: Dataset, levels: int | None) -> None:
        super().__init__(train, levels)
        if not isinstance(self.form, Bits):  # no difference is over the greatest level
            self.bound = (
                Bound(ABSOLUTES, float(levels or 0)) if isinstance(self.form, Levels) else None
            )

    def for_bytes(self) -> Form:
        return Levels()

    def for_reals(self) -> Form:
        return Reals(reals.ABSOLUTE)

    def for_categories(self) -> Form:
        return Mixed(self.is_category, squared=False)

    def distances(self, keys: Array) -> Array:
        return keys.astype(np.float64)

    def terms(self, first: Array, second: Array) -> Array:
        return np.where(self.is_category, first != second, np.abs(first - second))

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

    def for_categories(self) -> Form:
        return self.for_reals()

    def terms(self, first: Array, second: Array) -> Array:
        return (first != second) / 1

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        return f"{distance:,.0f} {'pixels' if query.searches_pixels else 'values'} differ"

    def encode(self, samples: Dataset) -> Rows:
        if self.levels and not samples.levels:
            rounded = requantised(samples.needed_pictures(), self.levels, self.levels)
            samples = replace(samples, pictures=rounded)
        return super().encode(samples)

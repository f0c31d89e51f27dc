"""Metrics that must look at each pair of values. On 0/1 data both count differing bits."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, requantised, some_rows
from knn_tui.search.kernels import absolutes, overlaps, reals, tiles
from knn_tui.search.kernels.measures import ABSOLUTES
from knn_tui.search.metrics.metric import Bound, Rows
from knn_tui.search.metrics.products import Bits, Euclidean, Form, Mixed, Reals, figure

STARK = 0.7  # of the greatest level: a usual difference, from which squares bound the sum well


class Levels(Form):
    """Bytes, whose absolute differences are summed."""

    def encode(self, samples: Dataset) -> Rows:
        return Rows.of(samples.features, np.zeros(len(samples), np.int32))

    def pack(self, block: Rows) -> Any:
        return absolutes.padded(block.vectors)

    def differences(self, queries: Rows, block: Rows, packed: Array) -> Array:
        return absolutes.sums(queries.vectors, packed, len(block))


class _Rounded(NamedTuple):
    """A block of real values, and the same in whole steps from each column's lowest."""

    columns: Array
    lowest: Array
    step: float
    levels: Array


class Amounts(Reals):
    """Real values, whose absolute differences are summed. Copies in bytes rule most pairs out."""

    def __init__(self) -> None:
        super().__init__(reals.ABSOLUTE)

    def pack(self, block: Rows) -> Any:
        lowest = block.vectors.min(axis=0).astype(np.float64)
        step = float((block.vectors.max(axis=0) - lowest).max()) / 255 or 1
        levels = absolutes.padded(_in_steps(block.vectors, lowest, step))
        return _Rounded(super().pack(block), lowest, step, levels)

    def differences(self, queries: Rows, block: Rows, packed: Any) -> Array:
        return super().differences(queries, block, packed.columns)

    def near_differences(self, queries: Rows, block: Rows, packed: Any, best: Array) -> Array:
        length, limits = len(packed.columns), best[:, :1]
        if length >= reals.SHORTEST_SCREENED and np.isfinite(limits).all():
            mine = _in_steps(queries.vectors, packed.lowest, packed.step)
            # Rounding moves two values at most one step apart.
            most = np.minimum(limits / packed.step * 1.000001 + length + 1, 2**30).astype(np.int32)
            are_near = absolutes.sums(mine, packed.levels, len(block)) <= most
            if 16 * np.count_nonzero(are_near) < are_near.size:
                return reals.some_sums(reals.ABSOLUTE, queries.vectors, block.vectors, are_near)
        return self.differences(queries, block, packed)


def _in_steps(vectors: Array, lowest: Array, step: float) -> Array:
    with np.errstate(over="ignore"):
        return np.rint((vectors - lowest) / step).clip(0, 255).astype(np.uint8)


def _differ_starkly(train: Dataset, levels: int) -> bool:
    """Whether pixels that differ at all mostly do so by much, as ink and paper do."""
    apart = np.abs(np.diff(train.features[some_rows(len(train), 100)].astype(int), axis=0))
    return bool(np.square(apart).sum() > STARK * levels * apart.sum())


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
        if levels and isinstance(self.form, Levels) and _differ_starkly(train, levels):
            self.bound = Bound(ABSOLUTES, levels)  # as no difference is over the greatest level
        elif not isinstance(self.form, Bits):
            self.bound = None

    def for_bytes(self) -> Form:
        return Levels()

    def for_reals(self) -> Form:
        return Amounts()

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

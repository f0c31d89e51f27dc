"""Metrics that follow from dot products: a·a, b·b and a·b.

On 0/1 data these are the ink of each image and their overlap, counted on packed bits. On grey data
they are exact integer products. Real values have kernels of their own.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.search.kernels import mixed, overlaps, reals, tiles
from knn_tui.search.kernels.compiling import kernel, read_only, use_widest_vectors
from knn_tui.search.kernels.measures import COSINE, SQUARES, TANIMOTO, ratios, square_distances
from knn_tui.search.metrics.metric import Bound, Metric, Rows

RATIO_ERROR = 4e-6  # about the root of what a ratio of long sums can be off by
LONGEST_BYTES = 16_384  # in longer rows of bytes, sums could overflow 32 bits


class Form(ABC):
    """A way to store samples and multiply them."""

    @abstractmethod
    def encode(self, samples: Dataset) -> Rows: ...

    def pack(self, block: Rows) -> Any:
        return overlaps.in_columns(block.vectors)

    def products(self, vectors: Array, packed: Any) -> Array:
        raise NotImplementedError("this form only has differences")

    def differences(self, queries: Rows, block: Rows, packed: Any) -> Array:
        """The sum of the squared differences, or whatever takes its place in this form."""
        products = self.products(queries.vectors, packed)
        square_distances(products, queries.norms, block.norms)
        return products

    def near_differences(self, queries: Rows, block: Rows, packed: Any, best: Array) -> Array:
        return self.differences(queries, block, packed)


class Tiled(Form):
    def pack(self, block: Rows) -> Any:
        return tiles.as_panel(block.vectors), len(block)

    def products(self, vectors: Array, packed: Any) -> Array:
        return tiles.products(vectors, *packed)


class Bits(Tiled):
    def encode(self, samples: Dataset) -> Rows:
        words = tiles.as_bits(samples.features)
        return Rows.of(words, np.bitwise_count(words).sum(axis=1, dtype=np.int32))


class Bytes(Tiled):
    def encode(self, samples: Dataset) -> Rows:
        return self.rows(samples.features)

    def rows(self, flat: Array) -> Rows:
        norms = np.empty(len(flat), np.int32)
        _square(read_only(flat), norms)
        return Rows.of(flat, norms)


@kernel
def _square(vectors: Array, norms: Array) -> None:
    use_widest_vectors()
    for i in range(len(vectors)):
        total = np.int32(0)
        for at in range(vectors.shape[1]):
            total = np.int32(total + np.int32(vectors[i, at]) * np.int32(vectors[i, at]))
        norms[i] = total


class Reals(Form):
    def __init__(self, how: int = reals.SQUARED) -> None:
        self.how = how

    def encode(self, samples: Dataset) -> Rows:
        features = samples.features
        return reals.encoded(features.astype(np.result_type(features, np.float32), copy=False))

    def products(self, vectors: Array, packed: Array) -> Array:
        return reals.sums(reals.PRODUCT, vectors, packed)

    def differences(self, queries: Rows, block: Rows, packed: Array) -> Array:
        return reals.sums(self.how, queries.vectors, packed)

    def near_differences(self, queries: Rows, block: Rows, packed: Array, best: Array) -> Array:
        if self.how == reals.SQUARED:
            return reals.near_squares(queries, block, packed, best)
        return self.differences(queries, block, packed)


class Mixed(Form):
    """Rows of numbers and categories.

    A category counts as if it had a column for each of its values, holding 1/√2 or 0. Those
    columns are never made, so thousands of values cost no more than two.
    """

    def __init__(self, is_category: Array, squared: bool = True) -> None:
        self.is_category, self.squared = is_category, squared

    def encode(self, samples: Dataset) -> Rows:
        return self.rows(samples.features)

    def rows(self, features: Array) -> Rows:
        numbers, codes = self._parted(features)
        return Rows.of(features.view(), np.square(numbers).sum(axis=1) + codes.shape[1] / 2)

    def pack(self, block: Rows) -> Any:
        return mixed.packed(*self._parted(block.vectors))

    def products(self, vectors: Array, packed: Any) -> Array:
        (numbers, codes), limits = self._parted(vectors), np.full(len(vectors), np.inf)
        just_codes = (numbers[:, :0].copy(), codes), (packed[0][:0], *packed[1:])
        matches = codes.shape[1] - mixed.sums(True, *just_codes, limits)
        return reals.sums(reals.PRODUCT, numbers, packed[0]) + matches / 2

    def differences(self, queries: Rows, block: Rows, packed: Any) -> Array:
        return self.near_differences(queries, block, packed, np.full((len(queries), 1), np.inf))

    def near_differences(self, queries: Rows, block: Rows, packed: Any, best: Array) -> Array:
        return mixed.sums(self.squared, self._parted(queries.vectors), packed, best[:, 0].copy())

    def _parted(self, features: Array) -> tuple[Array, Array]:
        numbers, codes = features[:, ~self.is_category], features[:, self.is_category]
        return np.ascontiguousarray(numbers, np.float64), np.ascontiguousarray(codes, np.int32)


class Products(Metric):
    """Keeps the samples in the fastest form that is exact for them."""

    def __init__(self, train: Dataset, levels: int | None) -> None:
        super().__init__(train, levels)
        self.is_category = train.is_category
        if self.is_category.any():
            self.form: Form = self.for_categories()
            self.bound = None
        elif levels == 1:
            self.form = Bits()
        elif levels and train.features.shape[1] <= LONGEST_BYTES:
            self.form = self.for_bytes()
        else:
            self.form = self.for_reals()
            reals.check_magnitude(train.features[some_rows(len(train))])

    def for_bytes(self) -> Form:
        return Bytes()

    def for_reals(self) -> Form:
        return Reals()

    def for_categories(self) -> Form:
        return Mixed(self.is_category)

    def terms(self, first: Array, second: Array) -> Array:
        return np.where(self.is_category, first != second, (first - second) ** 2)

    def _products(self, first: Dataset, second: Dataset) -> tuple[float, float, float]:
        """a·b, a·a and b·b, for one sample of each set."""
        a, b = first.features[0].astype(float), second.features[0].astype(float)
        return self._product(a, b), self._product(a, a), self._product(b, b)

    def _product(self, a: Array, b: Array) -> float:
        return float(np.where(self.is_category, (a == b) / 2, a * b).sum())

    def encode(self, samples: Dataset) -> Rows:
        return self.form.encode(samples)

    def pack(self, block: Rows) -> Any:
        return self.form.pack(block)


class Euclidean(Products):
    """√Σ(a − b)². The key is its square."""

    bound: Bound | None = Bound(SQUARES)

    def __init__(self, train: Dataset, levels: int | None) -> None:
        super().__init__(train, levels)
        if isinstance(self.form, Reals):
            self.power = {reals.SQUARED: 2, reals.ABSOLUTE: 1}.get(self.form.how)

    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        return self.form.differences(queries, block, packed)

    def contenders(self, queries: Rows, block: Rows, packed: Any, best: Array) -> Array:
        return self.form.near_differences(queries, block, packed, best)

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        square = figure(distance**2)
        if self.levels == 1:
            return f"{square} pixels differ, √{square} = {distance:.2f}"
        return f"squared differences add up to {square}, whose root is {figure(distance)}"


class Ratio(Products):
    """A key that follows from the angle between two samples, or is limited by it."""

    measure: int

    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        products = self.form.products(queries.vectors, packed)
        return ratios(self.measure, products, queries.norms, block.norms)

    def points(self, rows: Rows) -> Array:
        kind = np.result_type(rows.vectors, np.float32)
        return (
            rows.vectors * (np.where(rows.norms > 0, rows.norms, 1) ** -0.5).astype(kind)[:, None]
        )


class Tanimoto(Ratio):
    """1 − a·b / (a·a + b·b − a·b). Two rows of zeros are at distance 0."""

    measure, bound = TANIMOTO, Bound(TANIMOTO, error=RATIO_ERROR)

    def distances(self, keys: Array) -> Array:
        return np.maximum(keys, 0)

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        shared, own, other = self._products(query, neighbour)
        either = own + other - shared
        return f"1 − {figure(shared)} shared / {figure(either)} in either = {distance:.3f}"


class Cosine(Ratio):
    """1 − a·b / (|a| |b|). A row of zeros is at distance 1 from all. The key is −cos·|cos|."""

    measure, bound = COSINE, Bound(COSINE, error=RATIO_ERROR)

    def distances(self, keys: Array) -> Array:
        return np.maximum(1 + np.sign(keys) * np.sqrt(np.abs(keys)), 0)

    def terms(self, first: Array, second: Array) -> Array:
        own, other = (self._product(each, each) ** 0.5 or 1 for each in (first, second))
        of_categories = (1 / own**2 + 1 / other**2) / 2 - (first == second) / (own * other)
        return np.where(self.is_category, of_categories, (first / own - second / other) ** 2)

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        shared, own, other = map(figure, self._products(query, neighbour))
        return f"1 − {shared} shared / √({own} × {other}) = {distance:.3f}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"

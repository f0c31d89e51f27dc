"""Metrics that follow from dot products: a·a, b·b and a·b.

On 0/1 data these are the ink of each image and their overlap, counted on packed bits. On grey data
they are exact integer products. Real values have kernels of their own.
"""

from abc import ABC, abstractmethod
from typing import Any

import numkong
import numpy as np

from knn_tui.compiled import aligned, kernel, use_widest_vectors
from knn_tui.dataset import Array, Dataset, flattened
from knn_tui.neighbours import overlaps, reals
from knn_tui.neighbours.metric import Metric, Rows

SPARSE = 0.3  # with less ink than this, skipping the blanks beats a matrix product
LONGEST_BYTES = 16_384  # in longer rows of bytes, sums could overflow 32 bits


class Form(ABC):
    """A way to store samples and multiply them."""

    @abstractmethod
    def encode(self, samples: Dataset) -> Rows: ...

    def pack(self, vectors: Array) -> Any:
        return overlaps.in_columns(vectors)

    @abstractmethod
    def products(self, vectors: Array, packed: Any) -> Array: ...

    def differences(self, queries: Rows, block: Rows, packed: Any) -> Array:
        """The sum of the squared differences, or whatever takes its place in this form."""
        products = self.products(queries.vectors, packed)
        square_distances(products, queries.norms, block.norms)
        return products

    def near_differences(self, queries: Rows, block: Rows, packed: Any, best: Array) -> Array:
        return self.differences(queries, block, packed)


class Bits(Form):
    def encode(self, samples: Dataset) -> Rows:
        """A word is 4 rows of 8 pixels: such patches are blank more often than whole rows."""
        count, height = len(samples), samples.shape[0]
        width = samples.features.shape[1] // height
        padded = np.zeros((count, height + -height % 4, width + -width % 8), np.uint8)
        padded[:, :height, :width] = samples.features.reshape(count, height, width)
        rows = np.packbits(padded).reshape(count, -(-height // 4), 4, -(-width // 8))
        words = flattened(np.stack([rows[:, :, n] for n in range(4)], axis=3).view(np.uint32))
        return Rows.of(words, np.bitwise_count(words).sum(axis=1, dtype=np.int32))

    def products(self, vectors: Array, packed: Array) -> Array:
        return overlaps.sums(overlaps.COMMON_BITS, vectors, packed)


class Bytes(Form):
    def encode(self, samples: Dataset) -> Rows:
        return self.rows(samples.features)

    def rows(self, flat: Array) -> Rows:
        return Rows.of(flat, np.einsum("ij,ij->i", flat, flat, dtype=np.int32))

    def pack(self, vectors: Array) -> Any:
        sparse = np.count_nonzero(vectors) < SPARSE * vectors.size
        return super().pack(vectors) if sparse else numkong.dots_pack(vectors, dtype="uint8")

    def products(self, vectors: Array, packed: Any) -> Array:
        if isinstance(packed, np.ndarray):
            return overlaps.sums(overlaps.PRODUCT, vectors, packed)
        return np.asarray(numkong.dots_packed(vectors, packed)).view(np.int32)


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


class Products(Metric):
    """Keeps the samples in the fastest form that is exact for them."""

    def __init__(self, train: Dataset, levels: int | None) -> None:
        super().__init__(train, levels)
        if levels == 1:
            self.form: Form = Bits()
        elif levels and train.features.shape[1] <= LONGEST_BYTES:
            self.form = self.for_bytes()
        else:
            self.form = self.for_reals()

    def for_bytes(self) -> Form:
        return Bytes()

    def for_reals(self) -> Form:
        return Reals()

    def encode(self, samples: Dataset) -> Rows:
        return self.form.encode(samples)

    def pack(self, block: Rows) -> Any:
        return self.form.pack(block.vectors)


class Euclidean(Products):
    """√Σ(a − b)². The key is its square."""

    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        return self.form.differences(queries, block, packed)

    def contenders(self, queries: Rows, block: Rows, packed: Any, best: Array) -> Array:
        return self.form.near_differences(queries, block, packed, best)

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        square = figure(distance**2)
        if self.levels == 1:
            return f"{square} pixels differ, √{square} = {distance:.2f}"
        return f"squared differences add up to {square}, whose root is {figure(distance)}"


class Tanimoto(Products):
    """1 − a·b / (a·a + b·b − a·b). Two rows of zeros are at distance 0."""

    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        keys = aligned((len(queries), len(block)), np.float64)
        _tanimoto(self.form.products(queries.vectors, packed), queries.norms, block.norms, keys)
        return keys

    def distances(self, keys: Array) -> Array:
        return np.maximum(keys, 0)

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        shared, own, other = _products(query, neighbour)
        either = own + other - shared
        return f"1 − {figure(shared)} shared / {figure(either)} in either = {distance:.3f}"


class Cosine(Products):
    """1 − a·b / (|a| |b|). A row of zeros is at distance 1 from all. The key is −cos·|cos|."""

    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        keys = aligned((len(queries), len(block)), np.float64)
        _cosine(self.form.products(queries.vectors, packed), queries.norms, block.norms, keys)
        return keys

    def distances(self, keys: Array) -> Array:
        return np.maximum(1 + np.sign(keys) * np.sqrt(np.abs(keys)), 0)

    def terms(self, first: Array, second: Array) -> Array:
        return (first / (np.linalg.norm(first) or 1) - second / (np.linalg.norm(second) or 1)) ** 2

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        shared, own, other = map(figure, _products(query, neighbour))
        return f"1 − {shared} shared / √({own} × {other}) = {distance:.3f}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def _products(first: Dataset, second: Dataset) -> tuple[float, float, float]:
    a, b = first.features[0].astype(float), second.features[0].astype(float)
    return a @ b, a @ a, b @ b


@kernel
def square_distances(products: Array, first: Array, second: Array) -> None:
    use_widest_vectors()
    for q in range(len(first)):
        own = first[q]
        for j in range(len(second)):
            products[q, j] = own + second[j] - 2 * products[q, j]


@kernel
def _tanimoto(products: Array, first: Array, second: Array, out: Array) -> None:
    use_widest_vectors()
    for q in range(len(first)):
        own = float(first[q])
        for j in range(len(second)):
            union = own + second[j] - products[q, j]
            out[q, j] = (union - products[q, j]) / max(union, 1e-300)


@kernel
def _cosine(products: Array, first: Array, second: Array, out: Array) -> None:
    use_widest_vectors()
    for q in range(len(first)):
        own = float(first[q])
        for j in range(len(second)):
            product = float(products[q, j])
            out[q, j] = -product * abs(product) / max(own * second[j], 1e-300)

"""Metrics that follow from dot products: a·a, b·b and a·b.

On 0/1 data these are the ink of each image and their overlap, counted on packed bits. On grey data
they are exact integer products. Only mean images need floating point.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numkong
import numpy as np

from knn_tui.compiled import aligned, kernel, use_widest_vectors
from knn_tui.dataset import Array, Dataset
from knn_tui.neighbours import inked
from knn_tui.neighbours.space import Rows, Space

SPARSE = 0.3  # with less ink than this, skipping the blanks beats a matrix product


class Form(ABC):
    """A way to store images and multiply them."""

    @abstractmethod
    def encode(self, images: Array) -> Rows: ...

    def pack(self, vectors: Array) -> Any:
        return inked.in_columns(vectors)

    @abstractmethod
    def products(self, vectors: Array, packed: Any) -> Array: ...


class Bits(Form):
    def encode(self, images: Array) -> Rows:
        """A word is 4 rows of 8 pixels: such patches are blank more often than whole rows."""
        count, height, width = images.shape
        padded = np.zeros((count, height + -height % 4, width + -width % 8), np.uint8)
        padded[:, :height, :width] = images
        rows = np.packbits(padded).reshape(count, -(-height // 4), 4, -(-width // 8))
        words = flattened(np.stack([rows[:, :, n] for n in range(4)], axis=3).view(np.uint32))
        return Rows.of(words, np.bitwise_count(words).sum(axis=1, dtype=np.int32))

    def products(self, vectors: Array, packed: Array) -> Array:
        return inked.sums(inked.COMMON_BITS, vectors, packed)


class Bytes(Form):
    def encode(self, images: Array) -> Rows:
        flat = flattened(images)
        return Rows.of(flat, np.einsum("ij,ij->i", flat, flat, dtype=np.int32))

    def pack(self, vectors: Array) -> Any:
        sparse = np.count_nonzero(vectors) < SPARSE * vectors.size
        return super().pack(vectors) if sparse else numkong.dots_pack(vectors, dtype="uint8")

    def products(self, vectors: Array, packed: Any) -> Array:
        if isinstance(packed, np.ndarray):
            return inked.sums(inked.PRODUCT, vectors, packed)
        return np.asarray(numkong.dots_packed(vectors, packed)).view(np.int32)


class Fractions(Form):
    def encode(self, images: Array) -> Rows:
        # On a binary grid the sums are exact, whatever order a BLAS adds them in.
        flat = np.rint(flattened(images) * 4096.0) / 4096
        return Rows.of(flat, np.einsum("ij,ij->i", flat, flat))

    def products(self, vectors: Array, packed: Array) -> Array:
        return vectors @ packed


class Euclidean(Space):
    """√Σ(a − b)². The key is its square."""

    def __init__(self, train: Dataset, fractional: bool = False) -> None:
        super().__init__(train, fractional)
        self.form: Form = Fractions() if fractional else Bits() if train.depth == 1 else Bytes()

    def encode(self, pixels: Array) -> Rows:
        return self.form.encode(pixels)

    def pack(self, block: Rows) -> Any:
        return self.form.pack(block.vectors)

    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        products = self.form.products(queries.vectors, packed)
        return self.formula(products, queries.norms, block.norms)

    def formula(self, products: Array, first: Array, second: Array) -> Array:
        square_distances(products, first, second)
        return products


class Tanimoto(Euclidean):
    """1 − a·b / (a·a + b·b − a·b). Two blank images are at distance 0."""

    def formula(self, products: Array, first: Array, second: Array) -> Array:
        keys = aligned(products.shape, np.float64)
        _tanimoto(products, first, second, keys)
        return keys

    def distances(self, keys: Array) -> Array:
        return keys


class Cosine(Euclidean):
    """1 − a·b / (|a| |b|). A blank image is at distance 1 from all. The key is −cos²."""

    def formula(self, products: Array, first: Array, second: Array) -> Array:
        keys = aligned(products.shape, np.float64)
        _cosine(products, first, second, keys)
        return keys

    def distances(self, keys: Array) -> Array:
        return np.maximum(1 - np.sqrt(-keys), 0)


def flattened(pixels: Array) -> Array:
    return pixels.reshape(len(pixels), math.prod(pixels.shape[1:]))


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
            out[q, j] = (union - products[q, j]) / max(union, 1e-30)


@kernel
def _cosine(products: Array, first: Array, second: Array, out: Array) -> None:
    use_widest_vectors()
    for q in range(len(first)):
        own = float(first[q])
        for j in range(len(second)):
            product = float(products[q, j])
            out[q, j] = -product * product / max(own * second[j], 1e-30)

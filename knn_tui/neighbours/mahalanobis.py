"""The Mahalanobis distance, regularised so that constant pixels do no harm."""

from typing import Any

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.neighbours.products import flattened, square_distances
from knn_tui.neighbours.space import Rows, Space
from knn_tui.progress import chunks, report


class Mahalanobis(Space):
    """√((a − b)ᵀ (C + λI)⁻¹ (a − b)), with C the training covariance and λ = trace(C) / 32.

    The inverse is rounded to whole numbers of a tiny unit. Every sum then stays a whole number
    below 2⁵³, so it is exact in whatever order it is added.
    """

    def __init__(self, train: Dataset, fractional: bool = False) -> None:
        super().__init__(train, fractional)
        covariance = _covariance(flattened(train.pixels))
        size = len(covariance)
        ridge = np.trace(covariance) / 32 or 1.0
        self.scale = ridge * 2.0**50 / (size * train.depth**2)
        inverse = np.linalg.inv(covariance + ridge * np.eye(size))
        self.inverse = np.rint((inverse + inverse.T) / 2 * self.scale)

    def encode(self, pixels: Array) -> Rows:
        flat = flattened(pixels)
        return Rows.of(flat, np.einsum("ij,ij->i", flat @ self.inverse, flat))

    def as_queries(self, rows: Rows) -> Rows:
        return Rows.of(rows.vectors @ self.inverse, rows.norms)

    def pack(self, block: Rows) -> Any:
        inked = np.flatnonzero(block.vectors.any(axis=0))
        return inked, block.vectors[:, inked]

    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        inked, vectors = packed
        products = queries.vectors[:, inked] @ vectors.astype(np.float64).T
        square_distances(products, queries.norms, block.norms)
        return products

    def distances(self, keys: Array) -> Array:
        return np.sqrt(np.maximum(keys, 0) / self.scale)


def _covariance(flat: Array) -> Array:
    mean = flat.mean(axis=0)
    sums = np.zeros((len(mean), len(mean)))
    for part in chunks(len(flat), 4096):
        report("measuring covariance", part.start, len(flat))
        values = flat[part].astype(np.float64)
        sums += values.T @ values
    return sums / len(flat) - np.outer(mean, mean)

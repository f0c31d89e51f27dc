"""The Mahalanobis distance, regularised so that constant pixels do no harm."""

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.neighbours import inked
from knn_tui.neighbours.products import flattened, square_distances
from knn_tui.neighbours.space import Rows, Space
from knn_tui.progress import chunks, in_parallel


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
        """One in each column, since it is the training samples that have blanks to skip."""
        return Rows.of(inked.in_columns(rows.vectors @ self.inverse), rows.norms)

    def keys(self, queries: Rows, block: Rows, packed: Array) -> Array:
        products = inked.sums(inked.PRODUCT, packed, queries.vectors).T.copy()
        square_distances(products, queries.norms, block.norms)
        return products

    def distances(self, keys: Array) -> Array:
        return np.sqrt(np.maximum(keys, 0) / self.scale)


def _covariance(flat: Array) -> Array:
    def work(part: slice) -> Array:
        rows = flat[part]
        blocks = (rows[block].astype(np.float64) for block in chunks(len(rows), 4096))
        return sum((values.T @ values for values in blocks), np.zeros(()))

    mean = flat.mean(axis=0)
    sums = in_parallel("measuring covariance", len(flat), max(len(flat) // 16, 32768), work)
    return sum(sums) / len(flat) - np.outer(mean, mean)

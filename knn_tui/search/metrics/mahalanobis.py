"""The Mahalanobis distance, regularised so that constant pixels do no harm."""

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import chunks, in_parallel
from knn_tui.search.kernels import overlaps, reals
from knn_tui.search.kernels.measures import SQUARES, square_distances
from knn_tui.search.metrics.metric import Bound, Metric, Rows
from knn_tui.search.metrics.products import LONGEST_BYTES, Euclidean, Mixed, figure


def mahalanobis(train: Dataset, levels: int | None) -> Metric:
    """√((a − b)ᵀ (C + λI)⁻¹ (a − b)), with C the training covariance and λ = trace(C) / 32."""
    numbers = train.features[:, ~train.is_category] if train.categories else train.features
    size = numbers.shape[1]
    if size > LONGEST_BYTES:
        raise UsageError(f"mahalanobis takes at most {LONGEST_BYTES:,} values in a sample")
    # Real values may lie far from the origin, where their squares would drown their spread.
    origin = np.zeros(size) if train.levels else numbers.mean(axis=0, dtype=np.float64)
    covariance = _covariance(numbers, origin)
    ridge = np.trace(covariance) / 32 or 1.0
    inverse = np.linalg.inv(covariance + ridge * np.eye(size))
    inverse = (inverse + inverse.T) / 2
    if levels:
        return _OnPixels(train, inverse, ridge * 2.0**50 / (size * levels**2))
    return _Whitened(train, origin, np.linalg.cholesky(inverse))


class _OnPixels(Metric):
    """The inverse is rounded to whole numbers of a tiny unit. Every sum then stays a whole number
    below 2⁵³, so it is exact in whatever order it is added.
    """

    def __init__(self, train: Dataset, inverse: Array, scale: float) -> None:
        super().__init__(train, train.levels)
        self.inverse, self.scale = np.rint(inverse * scale), scale
        self._whitening = np.linalg.cholesky(inverse).astype(np.float32)
        longest = train.full * float(np.linalg.norm(np.abs(self._whitening).sum(axis=0)))
        self.bound = Bound(SQUARES, 1.001 / scale, 1e-6 * longest)

    def points(self, rows: Rows) -> Array:
        return rows.vectors.astype(np.float32) @ self._whitening

    def multipliers(self, queries: Rows) -> Array:
        return queries.vectors @ self.inverse

    def encode(self, samples: Dataset) -> Rows:
        flat = samples.features
        return Rows.of(flat, np.einsum("ij,ij->i", flat @ self.inverse, flat))

    def as_queries(self, rows: Rows) -> Rows:
        """One in each column, since it is the training samples that have blanks to skip."""
        return Rows.of(overlaps.in_columns(self.multipliers(rows)), rows.norms)

    def keys(self, queries: Rows, block: Rows, packed: Array) -> Array:
        products = overlaps.products(packed, queries.vectors).T.copy()
        square_distances(products, queries.norms, block.norms)
        return products

    def distances(self, keys: Array) -> Array:
        return np.sqrt(np.maximum(keys, 0) / self.scale)

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        return _weighted(distance)


class _Whitened(Euclidean):
    """The Euclidean distance, after the map that makes the numbers' covariance the identity."""

    def __init__(self, train: Dataset, origin: Array, whitening: Array) -> None:
        super().__init__(train, None)
        self.origin, self.whitening = origin, whitening

    def encode(self, samples: Dataset) -> Rows:
        features, is_number = samples.features.astype(np.float64), ~self.is_category
        centred = np.ascontiguousarray(features[:, is_number] - self.origin)
        features[:, is_number] = reals.sums(reals.PRODUCT, centred, self.whitening)
        return self.form.rows(features) if isinstance(self.form, Mixed) else reals.encoded(features)

    def terms(self, first: Array, second: Array) -> Array:
        """Columns that vary together make up for each other, so a term can be negative."""
        terms, apart = super().terms(first, second), (first - second)[~self.is_category]
        terms[~self.is_category] = apart * (self.whitening @ (apart @ self.whitening))
        return terms

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        return _weighted(distance)


def _weighted(distance: float) -> str:
    square = figure(distance**2)
    return f"weighted squares add up to {square}, √{square} = {figure(distance)}"


def _covariance(flat: Array, origin: Array) -> Array:
    def work(part: slice) -> Array:
        rows = flat[part]
        blocks = (rows[block] - origin for block in chunks(len(rows), 4096))
        return sum((values.T @ values for values in blocks), np.zeros(()))

    mean = flat.mean(axis=0, dtype=np.float64) - origin
    sums = in_parallel("measuring covariance", len(flat), max(len(flat) // 16, 32768), work)
    return sum(sums) / len(flat) - np.outer(mean, mean)

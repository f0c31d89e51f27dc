"""A map of any set, on which neighbours stay near each other. It never sees a label.

t-SNE lays out some landmarks, and every other sample goes among its nearest landmarks.
"""

from dataclasses import dataclass

import numpy as np

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.progress import report, silenced
from knn_tui.search.cached_search import CachedSearch

LANDMARKS, ROUGH_LANDMARKS = 2000, 200
GUIDES = 5  # landmarks that place a sample
PERPLEXITY, ITERATIONS = 15, 350


@dataclass(frozen=True, eq=False)
class Atlas:
    metric: str
    landmarks: Dataset
    points: Array

    def place(self, samples: Dataset, search: CachedSearch, own: bool) -> Array:
        """(count, 2). `own` says that they are the training set, whose search is kept apart."""
        count = min(GUIDES, len(self.landmarks))
        purpose = "map", len(self.landmarks), own
        found = search.neighbours(self.metric, self.landmarks, samples, count, False, purpose)
        guides, distances = self.points[found.rows[:, :count]], found.distances[:, :count]
        # Near the median, which one stray guide cannot pull into the gap between two clusters.
        apart = ((guides - np.median(guides, axis=1, keepdims=True)) ** 2).sum(axis=2)
        weights = 1 / (apart + np.median(apart, axis=1, keepdims=True) + 1e-9) ** 2
        weights *= ((distances[:, :1] + 1e-9) / (distances + 1e-9)) ** 4
        return np.einsum("ij,ijx->ix", weights / weights.sum(axis=1, keepdims=True), guides)


def rough_atlas(train: Dataset, metric: str, search: CachedSearch) -> Atlas:
    """The two directions in which a few samples lie farthest apart: classical scaling."""
    landmarks = train.take(some_rows(len(train), ROUGH_LANDMARKS))
    count = len(landmarks)
    with silenced():
        found = search.ask(metric, landmarks, landmarks, count, False)
    squares = np.empty((count, count))
    np.put_along_axis(squares, found.rows, found.distances**2, axis=1)
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(np.pad(-centring @ squares @ centring / 2, (0, 2)))
    points = (vectors * np.sqrt(np.maximum(values, 0)))[:count, :-3:-1]
    # An axis may point either way, so its farthest point is put on the positive side.
    points *= np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)
    return Atlas(metric, landmarks, np.round(points / (points.std() or 1), 4))


def atlas(train: Dataset, rough: Atlas, search: CachedSearch) -> Atlas:
    """It grows from the rough map, so that the one turns into the other."""
    landmarks = train.take(some_rows(len(train), LANDMARKS))
    if (count := len(landmarks)) < 10:
        return rough
    perplexity = min(PERPLEXITY, (count - 3) // 3)
    with silenced():
        start = rough.place(landmarks, search, own=False)
        found = search.ask(rough.metric, landmarks, landmarks, 3 * perplexity + 2, False)
    report("laying out the map")
    from scipy import sparse
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    distances = found.distances / (np.median(found.distances) or 1)
    starts = np.arange(count + 1, dtype=np.int32) * found.count
    graph = sparse.csr_matrix((distances.ravel(), found.rows.ravel(), starts), (count, count))
    start = 1e-4 * (start + np.random.RandomState(0).normal(0, 0.01, start.shape))
    layout = TSNE(
        perplexity=perplexity, max_iter=ITERATIONS, metric="precomputed", init=start, angle=0.8
    )
    with threadpool_limits(1, "openmp"):  # threads would add up in any order
        return Atlas(rough.metric, landmarks, layout.fit_transform(graph).astype(np.float64))

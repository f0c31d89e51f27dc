"""The geometry of the classes: how spread out each is, and how far apart they lie."""

from dataclasses import dataclass

import numpy as np

from knn_tui.analysis.prototypes import centroids, means_of
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import in_parallel, report, silenced
from knn_tui.core.settings import METRICS, Settings
from knn_tui.search.cached_search import CachedSearch
from knn_tui.search.index import QUERIES_PER_TILE, Index

MAX_CLASSES = 500
LINKAGES = {
    "shortest": "the closest pair",
    "longest": "the farthest pair",
    "centroid": "between the classes' means",
    "average": "the mean over all pairs",
}


@dataclass(frozen=True)
class Geometry:
    metric: str
    train: Dataset
    centres: Dataset
    within: Array  # the mean squared distance over the pairs of each class
    between: dict[str, Array]  # a matrix for each of LINKAGES; on the diagonal, within the class
    pairs: dict[str, Array]  # the two rows behind each shortest and longest distance, or -1

    @property
    def spread(self) -> Array:
        """The root of `within`, which is in the same unit as every other distance."""
        return np.sqrt(self.within)

    def pair(self, linkage: str, first: int, second: int) -> tuple[Dataset, list[int]]:
        """The two images behind a cell: samples where there are any, or else the means."""
        if linkage in self.pairs and self.pairs[linkage][first, second, 0] >= 0:
            return self.train, self.pairs[linkage][first, second].tolist()
        return self.centres, [first, second]


def pairwise_metric(metric: str) -> str:
    """A metric that re-ranks has distances only for its shortlist."""
    return METRICS[metric].reranks or metric


def measure(train: Dataset, metric: str, search: CachedSearch) -> Geometry:
    count = len(train.classes)
    if count > MAX_CLASSES:
        raise UsageError(f"{count:,} classes are too many to compare; the limit is {MAX_CLASSES}")
    whole = search.index(metric, train)
    least, most, mean = np.zeros((3, count, count))
    within, ends = np.zeros(count), np.full((2, count, count, 2), -1)
    sizes, done = np.array([len(rows) for rows in train.members]), 0
    for b, targets in enumerate(train.members):
        index = Index(whole.metric, whole.rows[targets])
        for a, sources in enumerate(train.members[: b + 1]):
            report("comparing classes", done, (len(train) ** 2 + int(sizes @ sizes)) // 2)
            done += len(sources) * len(targets)
            if not (pairs := len(sources) * (len(targets) - (a == b))):
                continue
            with silenced():
                seen = _from_each(whole, sources, index, a == b)
            for side, (matrix, at) in enumerate(
                [(least, seen[:, 0].argmin()), (most, seen[:, 2].argmax())]
            ):
                matrix[a, b] = matrix[b, a] = seen[at, 2 * side]
                ends[side, a, b] = sources[at], targets[int(seen[at, 2 * side + 1])]
                ends[side, b, a] = ends[side, a, b, ::-1].copy()
            mean[a, b] = mean[b, a] = seen[:, 4].sum() / pairs
            if a == b:
                within[a] = seen[:, 5].sum() / pairs

    centres = centroids(train, Settings(), search)
    among = search.index(metric, centres)
    apart = np.array([_distances(among, centres.take([row])) for row in range(count)])
    np.fill_diagonal(apart, 0)
    between = dict(zip(LINKAGES, (least, most, apart, mean), strict=True))
    return Geometry(
        metric, train, centres, within, between, {"shortest": ends[0], "longest": ends[1]}
    )


def _distances(index: Index, sample: Dataset) -> Array:
    return index.metric.distances(index.keys_from(sample))


def from_query(
    geometry: Geometry, search: CachedSearch, sample: Dataset, own: int
) -> tuple[Array, Array]:
    """A sample's distance to each class: the mean over its members, and to its centre.

    `own` is the sample's row if it is a training sample itself, or -1. It then has no part in its
    own class, which is at a distance of NaN if it has no other member.
    """
    train, metric, centres = geometry.train, geometry.metric, geometry.centres
    others = np.arange(len(train)) != own
    sizes = np.bincount(train.codes, others)
    totals = np.bincount(train.codes, _distances(search.index(metric, train), sample) * others)
    to_centres = _distances(search.index(metric, centres), sample)
    if own >= 0 and sizes[code := train.codes[own]]:
        centre = means_of(train, [np.setdiff1d(train.members[code], own)])
        averaging = search.metric(metric, means=True)
        to_centres[code] = _distances(Index(averaging, averaging.encode(centre)), sample)[0]
    return totals / np.where(sizes, sizes, np.nan), np.where(sizes, to_centres, np.nan)


def _from_each(whole: Index, sources: Array, targets: Index, same: bool) -> Array:
    """For each source: least distance and where, greatest and where, sum, and sum of squares."""
    from knn_tui.search.kernels.summaries import summarise  # imports Numba

    def work(part: slice) -> Array:
        seen = np.tile([np.inf, 0, -1, 0, 0, 0], (part.stop - part.start, 1))
        for start, keys in targets.tiles(whole.rows[sources[part]]):
            own = part.start if same else -len(seen)
            summarise(whole.metric.distances(keys), start, own, seen)
        return seen

    return np.concatenate(in_parallel("", len(sources), QUERIES_PER_TILE, work))

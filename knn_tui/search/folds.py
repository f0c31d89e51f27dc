"""Cross-validation: a training sample meets only those of the other folds."""

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import report, silenced
from knn_tui.search.cached_search import CachedSearch
from knn_tui.search.neighbours import Neighbours


def fold_of(data: Dataset, folds: Array) -> Array:
    """`folds` is by index. Added samples and centres are in none, which is -1."""
    return np.where(data.indexes >= 0, folds[np.maximum(data.indexes, 0)], -1)


def outside_fold(train: Dataset, fold: int, folds: Array) -> Array:
    return (fold_of(train, folds) != fold) | (fold < 0)


def by_folds(
    search: CachedSearch, metric: str, train: Dataset, queries: Dataset, k: int, folds: Array
) -> Neighbours:
    ours = fold_of(queries, folds)
    parts: list[tuple[Array, Neighbours]] = []
    for fold in np.unique(ours):
        report("searching each fold", sum(len(asked) for asked, _ in parts), len(queries))
        asked, others = (
            np.flatnonzero(ours == fold),
            np.flatnonzero(outside_fold(train, fold, folds)),
        )
        if len(others) < k:
            raise UsageError(f"k is {k}, but only {len(others):,} samples are in the other folds")
        with silenced():
            found = search.ask(metric, train.take(others), queries.take(asked), k, own=True)
        found.rows[:] = others[found.rows]
        parts.append((asked, found))
    result = Neighbours.room_for(len(queries), min(found.count for _, found in parts))
    for asked, found in parts:
        result[asked] = found.first(result.count)
    return result

"""Smaller sets to stand in for the training set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knn_tui.core.dataset import NO_INDEX, Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import in_parallel, report, silenced
from knn_tui.core.settings import METRICS, Settings
from knn_tui.search.cached_search import CachedSearch
from knn_tui.search.index import Index
from knn_tui.vote.rules import majority

WILSON_K = 3
LLOYD_ROUNDS = 20


def everything(train: Dataset, settings: Settings, search: CachedSearch) -> Dataset:
    return train


def centroids(train: Dataset, settings: Settings, search: CachedSearch) -> Dataset:
    """Each class's mean, or its `centres` k-means centres."""

    def of_class(part: slice) -> Dataset:
        label, rows = train.classes[part.start], train.members[part.start]
        with silenced():
            means = _k_means(train.take(rows), settings.centres)
        numbers = range(1, len(means) + 1) if len(means) > 1 else [""]
        return means.labelled([label] * len(means), [f"{label}_mean{n}" for n in numbers])

    first, *rest = in_parallel("finding centres", len(train.classes), 1, of_class)
    return first.extended(*rest)


def means_of(data: Dataset, groups: Sequence[Array]) -> Dataset:
    """The mean sample of each group of rows. For a category, that is its commonest value."""

    def averaged(values: Array) -> Array:
        return np.array([values[rows].mean(axis=0, dtype=np.float64) for rows in groups])

    measurements = None
    if data.measurements is not None:
        measurements = averaged(data.filled)
        for column in data.categories:
            codes = data.measurements[:, column].astype(int)
            measurements[:, column] = [np.bincount(codes[rows]).argmax() for rows in groups]
    nothing = np.full(len(groups), None)
    return replace(
        data.take([rows[0] for rows in groups]),
        pictures=None if data.pictures is None else averaged(data.pictures),
        measurements=measurements,
        indexes=np.full(len(groups), NO_INDEX),
        ids=nothing,
        files=nothing,
        originals=nothing,
    )


def edited(train: Dataset, settings: Settings, search: CachedSearch) -> Dataset:
    """Wilson's rule: keep the samples that their three nearest others classify rightly."""
    rule = Settings(max(1, min(WILSON_K, len(train) - 1)), settings.metric)
    found = search.neighbours(rule.metric, train, train, rule.k, own=True)
    kept = majority(found, train, rule).winners == train.codes
    if not kept.any():
        raise UsageError("editing leaves no samples: each one's neighbours outvote it")
    return train.take(kept)


def condensed(train: Dataset, settings: Settings, search: CachedSearch) -> Dataset:
    """Hart's rule: add what the kept samples get wrong at k = 1, until a pass adds nothing.

    Samples are tried in batches that grow with the number seen, so that early ones, which are
    mostly wrong, are added almost one by one.
    """
    whole = search.index(settings.metric, train)
    order = _interleaved(train)
    kept = np.arange(len(train)) == order[0]
    store, seen, passes, grew = None, 0, 0, True
    while grew:
        passes, grew, pending = passes + 1, False, order[~kept[order]]
        while len(pending):
            report(f"condensing, pass {passes}", len(train) - len(pending), len(train))
            batch, pending = np.split(pending, [min(seen // 16 + 1, 2048)])
            seen += len(batch)
            store = store or Index(whole.metric, whole.rows[kept])
            with silenced():
                nearest = store.search(whole.rows[batch], 1).rows[:, 0]
            if (wrong := train.codes[kept][nearest] != train.codes[batch]).any():
                kept[batch[wrong]], grew, store = True, True, None
    return train.take(kept)


def memory(prototypes: Dataset) -> int:
    """Bytes to store them: a bit for a 0/1 pixel, a byte for a grey one, four for a real value."""
    bits = {None: 32, 1: 1}.get(prototypes.levels, 8)
    return prototypes.features.size * bits // 8


def _interleaved(train: Dataset) -> Array:
    """The rows with the classes taking turns, since folders list them class by class."""
    turn = np.empty(len(train))
    for rows in train.members:
        turn[rows] = np.arange(len(rows)) / len(rows)
    return np.argsort(turn, kind="stable")


def _k_means(members: Dataset, count: int) -> Dataset:
    """Lloyd's algorithm, from evenly spaced members. Empty clusters are dropped."""
    if count == 1:
        return means_of(members, [np.arange(len(members))])
    metric = METRICS["euclidean"].load()(members, None)
    points = Index(metric, metric.encode_all(members))
    means = members.take(np.linspace(0, len(members) - 1, min(count, len(members))).astype(int))
    for _ in range(LLOYD_ROUNDS):
        # The few means are the queries, since sums are vectorised across the other side.
        tiles = points.tiles(metric.encode(means))
        cluster = np.concatenate([keys.argmin(axis=0) for _, keys in tiles])
        before = means
        means = means_of(members, [np.flatnonzero(cluster == c) for c in np.unique(cluster)])
        if np.array_equal(means.features, before.features):
            break
    return means

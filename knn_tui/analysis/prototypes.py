"""Smaller sets to stand in for the training set."""

from dataclasses import replace

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.errors import UsageError
from knn_tui.neighbours.products import Euclidean
from knn_tui.neighbours.search import Index
from knn_tui.neighbours.searcher import Searcher
from knn_tui.neighbours.voting import tally
from knn_tui.progress import report, silenced
from knn_tui.settings import Settings

WILSON_K = 3
LLOYD_ROUNDS = 20


def everything(train: Dataset, settings: Settings, searcher: Searcher) -> Dataset:
    return train


def centroids(train: Dataset, settings: Settings, searcher: Searcher) -> Dataset:
    """Each class's mean image, or its `centres` k-means centres."""
    pixels, labels, names = [], [], []
    for done, (label, rows) in enumerate(zip(train.classes, train.members, strict=True)):
        report("finding centres", done, len(train.classes))
        with silenced():
            means = _k_means(train.take(rows), settings.centres)
        pixels.append(means)
        labels += [label] * len(means)
        names += [f"{label}_mean{n + 1 if len(means) > 1 else ''}" for n in range(len(means))]
    centres = Dataset.of(np.concatenate(pixels), train.depth, labels, names)
    return replace(centres, ids=np.full(len(centres), -1))


def edited(train: Dataset, settings: Settings, searcher: Searcher) -> Dataset:
    """Wilson's rule: keep the samples that their three nearest others classify rightly."""
    rule = Settings(max(1, min(WILSON_K, len(train) - 1)), settings.metric)
    found = searcher.neighbours(rule.metric, train, train, rule.k, own=True)
    kept = tally(found, train, rule).winners[:, 0] == train.codes
    if not kept.any():
        raise UsageError("editing leaves no samples: each one's neighbours outvote it")
    return train.take(kept)


def condensed(train: Dataset, settings: Settings, searcher: Searcher) -> Dataset:
    """Hart's rule: add what the kept samples get wrong at k = 1, until a pass adds nothing.

    Samples are tried in batches that grow with the number seen, so that early ones, which are
    mostly wrong, are added almost one by one.
    """
    whole = searcher.index(settings.metric, train)
    order = _interleaved(train)
    kept = np.arange(len(train)) == order[0]
    store, seen, passes, grew = None, 0, 0, True
    while grew:
        passes, grew, pending = passes + 1, False, order[~kept[order]]
        while len(pending):
            report(f"condensing, pass {passes}", len(train) - len(pending), len(train))
            batch, pending = np.split(pending, [min(seen // 16 + 1, 2048)])
            seen += len(batch)
            store = store or Index(whole.space, whole.rows[kept])
            with silenced():
                nearest = store.search(whole.rows[batch], 1).rows[:, 0]
            if (wrong := train.codes[kept][nearest] != train.codes[batch]).any():
                kept[batch[wrong]], grew, store = True, True, None
    return train.take(kept)


def memory(prototypes: Dataset) -> int:
    """Bytes to store them: a bit for a 0/1 pixel, a byte for a grey one, four for a mean."""
    bits = 32 if prototypes.pixels.dtype != np.uint8 else 1 if prototypes.depth == 1 else 8
    return prototypes.pixels.size * bits // 8


def _interleaved(train: Dataset) -> Array:
    """The rows with the classes taking turns, since folders list them class by class."""
    turn = np.empty(len(train))
    for rows in train.members:
        turn[rows] = np.arange(len(rows)) / len(rows)
    return np.argsort(turn, kind="stable")


def _k_means(members: Dataset, count: int) -> Array:
    """Lloyd's algorithm on the pixels, from evenly spaced members. Empty clusters are dropped."""
    if count == 1:
        return members.pixels.mean(axis=0, keepdims=True)
    space = Euclidean(members, fractional=True)
    points = space.encode_all(members.pixels)
    starts = np.linspace(0, len(members) - 1, min(count, len(members))).astype(int)
    means = members.pixels[starts].astype(np.float64)
    for _ in range(LLOYD_ROUNDS):
        cluster = Index(space, space.encode(means)).search(points, 1).rows[:, 0]
        before = means
        means = np.array([members.pixels[cluster == c].mean(axis=0) for c in np.unique(cluster)])
        if np.array_equal(means, before):
            break
    return means

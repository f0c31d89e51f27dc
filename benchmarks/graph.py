"""Each of 60,000 samples' ten nearest others, beside PyNNDescent, which is approximate.

It is compiled beforehand, and its quickest setting that finds 99 % of the neighbours counts.
"""

from functools import partial

import numpy as np
from pynndescent import NNDescent

from benchmarks.common import both_sets, compare, flat, race
from knn_tui import KNNClassifier
from knn_tui.core.dataset import Dataset
from knn_tui.core.progress import thread_count

# The neighbours that it keeps, its trees and its rounds; None is its default.
TRIED = [
    (count, trees, rounds)
    for count in (11, 15, 20)
    for trees in (4, 8, None)
    for rounds in (3, None)
]


def measure(name: str, train: Dataset) -> None:
    values, found = flat(train), {}

    def ours() -> None:
        model = KNNClassifier(10, metric="euclidean").fit(flat(train, np.uint8), train.codes)
        found["ours"] = model.kneighbors(return_distance=False)

    def theirs(count: int, trees: int | None, rounds: int | None) -> None:
        graph = NNDescent(
            values,
            n_neighbors=count,
            n_trees=trees,
            n_iters=rounds,
            n_jobs=thread_count(),
            random_state=0,
        )
        found["theirs"] = graph.neighbor_graph[0][:, :11]

    def recall() -> float:
        return (found["ours"][:, :, None] == found["theirs"][:, None]).any(axis=2).mean()

    ours()
    times = {each: (*race(partial(theirs, *each), rounds=1), recall()) for each in TRIED}
    best = min((each for each in TRIED if times[each][1] >= 0.99), key=times.get)
    mine, peer = race(ours, partial(theirs, *best))
    compare(f"{name}, exact", mine, f"PyNNDescent{best}, {recall():.1%}", peer)


def main() -> None:
    NNDescent(np.random.default_rng(0).random((5000, 784), np.float32))
    for name, (train, _) in both_sets().items():
        measure(name, train)

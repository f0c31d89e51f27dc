"""MNIST, 60,000 × 10,000, k = 3. Every time includes building the index, on the same threads."""

import faiss
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import (
    KNN_TUI,
    compare,
    flat,
    fresh,
    metered,
    mnist,
    race,
    real,
    saved,
    thresholded,
)
from knn_tui.progress import thread_count
from knn_tui.settings import Settings

EUCLIDEAN = Settings(3, "euclidean")


def main() -> None:
    faiss.omp_set_num_threads(thread_count())
    grey = mnist()
    bits = thresholded(grey[0]), thresholded(grey[1])
    floats = [flat(data) for data in grey]
    packed = [np.packbits(flat(data, np.uint8), axis=1) for data in bits]
    squares = {}

    def ours(sets, settings=EUCLIDEAN):
        squares["ours"] = np.rint(fresh(*sets).evaluate(settings).found.distances ** 2)

    def by_faiss(index, arrays):
        index.add(arrays[0])
        squares["faiss"] = index.search(arrays[1], 3)[0]

    def by_scikit_learn():
        KNeighborsClassifier(3).fit(floats[0], grey[0].codes).predict(floats[1])

    mine, theirs = race(
        lambda: ours(bits), lambda: by_faiss(faiss.IndexBinaryFlat(784), packed), rounds=5
    )
    np.testing.assert_array_equal(*squares.values())
    compare("euclidean, 0/1", mine, "faiss.IndexBinaryFlat", theirs)

    elastic, mine, theirs, plain = race(
        lambda: ours(grey, Settings()),
        lambda: ours(grey),
        lambda: by_faiss(faiss.IndexFlatL2(784), floats),
        by_scikit_learn,
        rounds=2,
    )
    np.testing.assert_allclose(*squares.values(), atol=16)  # FAISS rounds in float32
    compare("euclidean, grey", mine, "faiss.IndexFlatL2", theirs)
    compare("euclidean, grey", mine, "KNeighborsClassifier(3)", plain)
    compare("elastic, grey", elastic, "KNeighborsClassifier(3)", plain)

    for path, metric in (
        (saved("bits", *bits), "euclidean"),
        (real("mnist"), "euclidean"),
        (real("mnist"), "elastic"),
    ):
        seconds, peak = metered(KNN_TUI, "evaluate", path, "--metric", metric)
        print(f"knn-tui evaluate {path.stem} --metric {metric}: {seconds:.1f} s, {peak:.0f} MB")

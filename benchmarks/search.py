"""60,000 × 10,000 at k = 3. Every time includes building the index, on the same threads."""

import warnings

import faiss
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from benchmarks.common import both_sets, compare, flat, fresh, race, thresholded
from knn_tui.core.dataset import Dataset
from knn_tui.core.progress import thread_count
from knn_tui.core.settings import Settings
from knn_tui.search import index


def squares(sets: tuple[Dataset, Dataset], metric: str = "euclidean") -> np.ndarray:
    return fresh(*sets).evaluate(Settings(3, metric)).found.distances[:, :3] ** 2


def against_faiss(job: str, sets: tuple[Dataset, Dataset], kind: type, rounds: int) -> None:
    """FAISS is handed its own type of array. It rounds in single precision, so it is only close."""
    arrays = [data.features.astype(np.float32) for data in sets]
    if kind is faiss.IndexBinaryFlat:
        arrays = [np.packbits(data.features, axis=1) for data in sets]
    found = {}

    def by_faiss() -> None:
        (peer := kind(sets[0].features.shape[1])).add(arrays[0])
        found["faiss"] = peer.search(arrays[1], 3)[0]

    ours, theirs = race(lambda: found.update(ours=squares(sets)), by_faiss, rounds=rounds)
    np.testing.assert_allclose(*found.values(), atol=1e-3 * found["ours"].mean())
    compare(job, ours, f"faiss.{kind.__name__}", theirs)


def network_features(sets: tuple[Dataset, Dataset], width: int) -> tuple[Dataset, ...]:
    """The hidden layer of a small network."""
    with warnings.catch_warnings(action="ignore"):
        network = MLPClassifier((width,), max_iter=3, random_state=0).fit(
            flat(sets[0]) / 255, sets[0].codes
        )
    hidden = (flat(data) / 255 @ network.coefs_[0] + network.intercepts_[0] for data in sets)
    return tuple(
        Dataset.of_features(np.maximum(h, 0), d.labels) for h, d in zip(hidden, sets, strict=True)
    )


def on_noise() -> None:
    values = np.random.default_rng(0).integers(256, size=(25_000, 28, 28), dtype=np.uint8)
    sets = tuple(
        Dataset.of_pictures(part, 255, ["a"] * len(part)) for part in np.split(values, [20_000])
    )
    usual = index.LEAST_QUERIES

    def with_least(queries: float) -> None:
        index.LEAST_QUERIES = queries
        squares(sets)

    ours, plain = race(lambda: with_least(usual), lambda: with_least(np.inf), rounds=5)
    compare("noise, which cannot be pruned", ours, "our brute force", plain)


def main() -> None:
    faiss.omp_set_num_threads(thread_count())
    for name, sets in both_sets().items():
        against_faiss(f"{name}, 0/1", tuple(map(thresholded, sets)), faiss.IndexBinaryFlat, 5)
        against_faiss(f"{name}, grey", sets, faiss.IndexFlatL2, 2)
        for width in (64, 512):
            against_faiss(
                f"{name}, {width} features", network_features(sets, width), faiss.IndexFlatL2, 2
            )
    sets = both_sets()["MNIST"]
    floats, peer = [flat(data) for data in sets], KNeighborsClassifier(3)
    ours, theirs = race(
        lambda: squares(sets, "elastic"),
        lambda: peer.fit(floats[0], sets[0].codes).predict(floats[1]),
        rounds=2,
    )
    compare("MNIST by elastic", ours, "KNeighborsClassifier(3)", theirs)
    on_noise()

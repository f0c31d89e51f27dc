"""Leave-one-out for k = 1..25 on 10,000 MNIST samples, by Euclidean distance."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.common import compare, flat, fresh, mnist, race
from knn_tui.core.settings import Settings


def main() -> None:
    data, errors = mnist()[0].take(slice(10000)), {}
    values = flat(data)

    def ours() -> None:
        curve = fresh(data).sweep(Settings(ties="label"), "euclidean", 25).training
        errors["ours"] = [curve.errors(k) for k in range(1, 26)]

    def theirs() -> None:
        rows = NearestNeighbors(n_neighbors=25).fit(values).kneighbors(return_distance=False)
        votes = np.eye(10, dtype=np.int8)[data.codes[rows]].cumsum(axis=1)
        errors["theirs"] = (votes.argmax(axis=2) != data.codes[:, None]).sum(axis=0)

    mine, peer = race(ours, theirs)
    np.testing.assert_allclose(*errors.values(), atol=2)
    compare("sweep", mine, "one scikit-learn search", peer)

"""The map of MNIST's 60,000, beside UMAP on the same features, compiled and on all threads."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from umap import UMAP

from benchmarks.common import compare, fresh, mnist, race
from knn_tui.core.settings import Settings
from knn_tui.output.spaces import mapped


def main() -> None:
    train, maps = mnist()[0], {}
    features = fresh(train).search.index("gradient", train).rows.vectors.astype(np.float32)

    def by_umap(legacy: bool) -> None:
        maps[f"UMAP, {'old' if legacy else 'new'} layout"] = UMAP(
            compatibility_layout=legacy
        ).fit_transform(features)

    ours, *theirs = race(
        lambda: maps.update({"knn-tui": mapped(fresh(train), Settings()).points}),
        lambda: by_umap(True),
        lambda: by_umap(False),
        rounds=2,  # the first compiles
    )
    compare("map by gradient, with its features", ours, "UMAP, given them", min(theirs))
    for name, points in maps.items():
        verdicts = KNeighborsClassifier(10).fit(points, train.codes).predict(None)
        print(f"{name}: {np.mean(verdicts == train.codes):.2%} right by 10-NN in the plane")

"""Finding 5 % of the book's training labels after they were flipped, beside cleanlab."""

import time
from dataclasses import replace

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import KNN_TUI, flat, fresh, metered, real
from knn_tui.dataset import Dataset
from knn_tui.layout import load
from knn_tui.settings import Settings, Source

SEEDS = range(10)


def ours(data: Dataset) -> list[int]:
    return [finding.row for finding in fresh(data).audit(Settings())["suspects"]]


def cleanlab(model):
    def ranked(data: Dataset) -> np.ndarray:
        chances = cross_val_predict(model, flat(data), data.codes, method="predict_proba")
        return np.argsort(get_label_quality_scores(data.codes, chances))

    return ranked


def main() -> None:
    train = load(Source(str(real("book/digits.zip")))).train
    ours(train)  # loads the kernels
    rankers = {
        "knn-tui audit": ours,
        "cleanlab, logistic regression": cleanlab(LogisticRegression(max_iter=1000)),
        "cleanlab, 10-NN": cleanlab(KNeighborsClassifier(10)),
    }
    for name, rank in rankers.items():
        shares, start = [], time.perf_counter()
        for random in map(np.random.default_rng, SEEDS):
            flipped = random.choice(len(train), round(0.05 * len(train)), replace=False)
            codes = train.codes.copy()
            codes[flipped] = (codes[flipped] + random.integers(1, 10, len(flipped))) % 10
            ranked = rank(replace(train, labels=codes.astype(str).astype(object)))
            shares.append(np.isin(ranked[: len(flipped)], flipped).sum() / len(flipped))
        seconds = (time.perf_counter() - start) / len(SEEDS)
        print(f"{name:<30} mean {np.mean(shares):.1%}, worst {min(shares):.1%}, {seconds:.2f} s")
    print(
        "knn-tui audit mnist: {:.0f} s, {:.0f} MB".format(*metered(KNN_TUI, "audit", real("mnist")))
    )

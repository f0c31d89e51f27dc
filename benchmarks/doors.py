"""What users call, each beside a peer or a floor, on inputs that nothing was tuned on."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from pyarrow import csv
from sklearn.neighbors import KNeighborsClassifier

import knn_tui
from benchmarks.common import (
    KNN_TUI,
    both_sets,
    compare,
    flat,
    metered,
    mnist,
    race,
    scratch,
)
from knn_tui import KNNClassifier

PILLOW = """
import pathlib, sys
from PIL import Image
for path in pathlib.Path(sys.argv[1]).rglob("*.png"):
    Image.open(path).convert("L").resize((32, 32))
"""


def points() -> None:
    chance = np.random.default_rng(0)
    for count, asked, length in (
        (1_000_000, 200_000, 3),
        (100_000, 100_000, 2),
        (100_000, 100_000, 4),
        (100_000, 20_000, 8),
        (100_000, 20_000, 12),
        (1000, 1000, 4),
    ):
        x, queries = (chance.normal(size=(each, length)) for each in (count, asked))
        y = (x[:, 0] * x[:, 1] > 0).astype(int)
        models = KNNClassifier(5), KNeighborsClassifier(5, n_jobs=-1)
        ours, theirs = race(*(partial(fit_and_predict, each, x, y, queries) for each in models))
        compare(f"{count:,} × {asked:,} in {length} dimensions", ours, "scikit-learn", theirs)


def fit_and_predict(model, x, y, queries) -> None:
    model.fit(x, y).predict(queries)


def graph() -> None:
    """PyNNDescent is compiled beforehand, and has its defaults, with 20 neighbours."""
    from pynndescent import NNDescent

    NNDescent(np.random.default_rng(0).random((5000, 784), np.float32))
    train = both_sets()["Fashion"][0]
    fractions = flat(train) / np.float32(255)

    def ours(x) -> None:
        KNNClassifier(10, metric="euclidean").fit(x, train.codes).kneighbors()

    *own, theirs = race(
        partial(ours, flat(train, np.uint8)),
        partial(ours, fractions),
        lambda: NNDescent(fractions, n_neighbors=20, n_jobs=-1).neighbor_graph,
        rounds=2,
    )
    for kind, seconds in zip(("bytes", "float32"), own, strict=True):
        compare(f"Fashion-MNIST's graph, {kind}", seconds, "PyNNDescent", theirs)


def write_scans(folder: Path, count: int) -> None:
    """Generated: enlarged digits of about 100×100, blurred, on grainy paper."""
    chance, digits = np.random.default_rng(0), mnist()[0]
    for at in range(count):
        ink = Image.fromarray(digits.ink[at]).resize(chance.integers(85, 115, 2).tolist())
        ink = np.asarray(ink.filter(ImageFilter.GaussianBlur(0.7))) / 255
        shade = chance.uniform(215, 245) * (1 - 0.8 * ink) + chance.normal(0, 2.5, ink.shape)
        (folder / digits.labels[at]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(shade.clip(0, 255).astype(np.uint8)).save(
            folder / digits.labels[at] / f"scan{at}.png"
        )


def scans() -> None:
    write_scans(folder := scratch() / "scans", 5000)
    floor = min(metered(sys.executable, "-c", PILLOW, folder)[0] for _ in range(2))
    for command in ("evaluate", "describe", "classify"):
        seconds = min(metered(KNN_TUI, command, folder)[0] for _ in range(2))
        compare(f"{command}, 5,000 scans", seconds, "Pillow, decoding them", floor)


def fractions() -> None:
    train, path = mnist()[0], scratch() / "fractions.csv"
    np.savetxt(path, np.c_[train.codes, flat(train) / 255], "%.4f", ",")
    options = csv.ReadOptions(autogenerate_column_names=True, block_size=2**24)
    ours, theirs = race(partial(knn_tui.load, path), partial(csv.read_csv, path, options))
    compare("load, 60,000 rows of fractions", ours, "pyarrow.csv", theirs)


def main() -> None:
    points()
    graph()
    scans()
    fractions()

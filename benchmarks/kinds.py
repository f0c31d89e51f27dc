"""Every command, view and function on small and large data of each kind.

Each time is given as a multiple of a floor: a whole scikit-learn script that reads the same file
and classifies its test set once. Pages are timed in `pages`, and scans in `doors`.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import knn_tui
from benchmarks.app import Timed
from benchmarks.common import KNN_TUI, flat, jittered, metered, mnist, race, scratch
from benchmarks.tables import table

SIZES = (1000, 20_000)  # training samples, with a quarter as many to test
FLOOR = """
import pathlib, sys, numpy as np
from sklearn.neighbors import KNeighborsClassifier
path = pathlib.Path(sys.argv[1])
if path.is_dir():
    import pandas as pd
    frames = [pd.read_csv(path / name) for name in ("train.csv", "test.csv")]
    y, (x, queries) = frames[0].label, (pd.get_dummies(f.drop(columns="label")) for f in frames)
    x, queries = x.fillna(0), queries.fillna(0)
else:
    data = np.load(path)
    y, (x, queries) = data["y_train"], (data[key].astype("f4") for key in ("x_train", "x_test"))
    x, queries = (each.reshape(len(each), -1) for each in (x, queries))
KNeighborsClassifier(3, n_jobs=-1).fit(x, y).predict(queries)
"""
COMMANDS = ("describe", "evaluate", "sweep", "classes", "audit", "map", "report", "convert")
# The key that opens each view, and what it shows with its first result.
VIEWS = {"Errors": ("3", b"most confused"), "Tune": ("4", b"* best"), "Classes": ("5", b"within")}


def inputs(count: int) -> Iterator[tuple[str, Path]]:
    chance, digits = np.random.default_rng(0), jittered(mnist()[0], count + count // 4 + 50)
    ink, labels = digits.pictures, digits.codes
    tinted = ink[..., None] * chance.uniform(0.3, 0.8, (len(ink), 1, 1, 3))
    embedded = np.tanh(flat(digits) @ chance.normal(0, 3e-4, (784, 128))).astype(np.float32)
    for kind, values in {
        "bits": (ink > 100).astype(np.uint8),
        "greys": ink,
        "colour": (tinted + chance.uniform(0, 50, (len(ink), 1, 1, 3))).astype(np.uint8),
        "embeddings": embedded,
        "narrow": chance.normal(size=(len(ink), 4)) + labels[:, None] % [2, 3, 4, 5],
    }.items():
        path = scratch() / f"{kind}{count}.npz"
        sets = {"x_train": values[:count], "x_test": values[count:]}
        np.savez(path, y_train=labels[:count], y_test=labels[count:], **sets)
        yield kind, path
    (folder := scratch() / f"mixed{count}").mkdir()
    rows = table()[: len(ink)]
    rows[:count].to_csv(folder / "train.csv", index=False)
    rows[count:].to_csv(folder / "test.csv", index=False)
    yield "mixed", folder


def times(path: Path) -> Iterator[float]:
    outputs = {"report": [f"{path}.html"], "convert": [f"{path}.copy.npz"]}
    for command in COMMANDS:
        yield metered(KNN_TUI, command, path, *outputs.get(command, ()))[0]
    with Timed(KNN_TUI, path) as terminal:
        yield terminal.until(b"predicted")
        for key, marker in VIEWS.values():
            terminal.rest()
            terminal.started = time.perf_counter()
            terminal.send(key)
            yield terminal.until(marker)
    yield from race(lambda: knn_tui.load(path), lambda: knn_tui.evaluate(path), rounds=1)


def main() -> None:
    heads = ["floor, s", *COMMANDS, "Step", *VIEWS, "load()", "evaluate()"]
    print(f"{'':<18}", *(f"{head:>9}" for head in heads))
    for count in SIZES:
        for kind, path in inputs(count):
            floor = metered(sys.executable, "-c", FLOOR, path)[0]
            cells = (f"{seconds / floor:9.1f}" for seconds in times(path))
            print(f"{f'{kind}, {count:,}':<18} {floor:9.1f}", *cells, flush=True)

"""From what the user named to a training set, and a test set that matches it."""

from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from knn_tui.dataset import Dataset, natural_order
from knn_tui.errors import DataError
from knn_tui.formats import Found, find_sets
from knn_tui.formats.reading import Reading, conformed
from knn_tui.places import fetch
from knn_tui.settings import Source


@dataclass(frozen=True)
class Loaded:
    train: Dataset
    test: Dataset | None  # None: the training set is judged by leave-one-out
    notes: list[str]


def load(source: Source, need_labels: bool = True) -> Loaded:
    reading = Reading(source)
    if source.edits and not source.no_edits and not Path(source.edits).expanduser().exists():
        reading.notes.append(f"{source.edits}: there is no such file yet, so no edits apply")
    both = _find(source.data, reading) if source.data else {}
    trains = _find(source.train, reading) if source.train else both
    # A training set needs its labels, so `--labels none` is meant for the test set.
    keeping = replace(source, labels=None) if need_labels and source.labels == "none" else source
    first_reading = replace(reading, source=keeping)
    train = _pick(trains, "train").read(first_reading) if trains else bundled("train")
    if need_labels:
        train = _labelled(train, source.train or source.data, reading)

    reading.train = train
    if source.test:
        tests = [_pick(_find(name, reading), "test").read(reading) for name in source.test]
    elif "test" in both or (both and source.train):
        tests = [_pick(both, "test").read(reading)]
    else:
        tests = [] if trains else [bundled("test")]
    if not tests:
        return Loaded(train, None, reading.notes)

    # The finer scale serves both, except that a 0/1 training set stays 0/1.
    depth = max((test.depth for test in tests if test.shape == train.shape), default=0)
    if 1 < train.depth < depth:
        train = conformed(train, replace(train, depth=depth))
    for test in tests:
        if test.shape != train.shape:
            reading.notes.append(f"test samples are redrawn at the training set's {train.size}")
    first, *rest = (conformed(test, train) for test in tests)
    test = first.extended(*rest)
    if need_labels and (unknown := natural_order(set(test.classes) - set(train.classes))):
        reading.notes.append(
            f"the training set has no class {', '.join(unknown[:3])}{' …' * (len(unknown) > 3)}, "
            "so test samples with such a label cannot come out right"
        )
    return Loaded(
        train, replace(test, ids=np.arange(len(test))), list(dict.fromkeys(reading.notes))
    )


def bundled(role: str) -> Dataset:
    with files("knn_tui.data").joinpath("digits.npz").open("rb") as stream, np.load(stream) as sets:
        pixels = np.unpackbits(sets[f"{role}_bits"], axis=2)
        data = Dataset.of(pixels, 1, sets[f"{role}_labels"].astype(str).tolist())
    return replace(data, origin=f"bundled {role}")


def _find(name: str, reading: Reading) -> dict[str, Found]:
    return find_sets(fetch(name), reading.notes)


def _pick(sets: dict[str, Found], role: str) -> Found:
    return sets.get(role) or sets[""]


def _labelled(train: Dataset, name: str | None, reading: Reading) -> Dataset:
    rows = np.flatnonzero(train.codes >= 0)
    if not len(rows):
        raise DataError(
            f"{name}: has no labels to learn from, in a column, a folder for each class or names "
            "like 7_1.png (see --labels); to classify it, pass it as --test"
        )
    if len(train.classes) == 1:
        reading.notes.append(f"{name}: every training sample is labelled {train.classes[0]}")
    if len(rows) < len(train):
        first = train.names[np.argmin(train.codes)]
        reading.notes.append(
            f"{len(train) - len(rows):,} training samples have no label and are left out, "
            f"the first being {first}"
        )
        return replace(train.take(rows), ids=np.arange(len(rows)))
    return train

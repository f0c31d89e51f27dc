"""Names for numbered classes, and the parting of one set into a test set or into folds."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import DataError, UsageError
from knn_tui.core.settings import InMemory, Source
from knn_tui.files.sources import file_at, is_file
from knn_tui.reading.record import Loaded, Presentation


def presentation_for(loaded: Loaded, source: Source) -> Presentation:
    labels = {label for read in loaded.sets.values() for label in read.data.classes}
    numbering = _class_names(labels, source.classes, source.encoding) if source.classes else {}
    named = Presentation(numbering if labels <= numbering.keys() else {}, numbering=numbering)
    if not source.is_parted:
        return replace(named, held_out=None if loaded.test else loaded.sets["train"].marked_test)
    option, train = "--folds" if source.split is None else "--split", loaded.train
    if source.split is not None and source.folds is not None:
        raise UsageError("--split and --folds cannot both be given")
    if loaded.test:
        raise UsageError(f"{option} parts one set, but there is a test set; name one with --train")
    if source.split is None:
        return replace(named, folds=_folds(train, source.folds or 0))
    if not 0 < source.split < 1:
        raise UsageError(f"--split is the test set's share, between 0 and 1, not {source.split:g}")
    count = int(np.clip(round(source.split * len(train)), 1, len(train) - 1))
    held = _dealt(train)[((np.arange(count) + 0.5) * len(train) / count).astype(int)]
    return replace(named, held_out=np.sort(train.indexes[held]))


def _dealt(train: Dataset) -> Array:
    """The rows, class by class and shuffled in each, so that even steps through them stratify.

    Unlike scikit-learn's splitters, this also takes classes of one sample, and so any real target.
    """
    order = np.random.RandomState(0).permutation(len(train))  # its stream never changes
    return order[np.argsort(train.codes[order], kind="stable")]


def _folds(train: Dataset, count: int) -> Array:
    if not 2 <= count <= len(train):
        raise UsageError(f"--folds must be from 2 to {len(train):,}, not {count}")
    folds = np.full(train.indexes.max() + 1, -1)
    folds[train.indexes[_dealt(train)]] = np.arange(len(train)) % count
    return folds


def _class_names(labels: set[str], given: str | InMemory, encoding: str) -> dict[str, str]:
    """Each class's name, by its number as the labels spell it."""
    names = _numbered(labels, _entries(given, encoding))
    if len(set(names.values()) - {""}) < len(names):
        raise DataError("--classes: each class needs a name of its own")
    if labels <= set(names.values()) and not labels <= names.keys():
        return names  # the data has the names already, and a model may have the numbers
    padded = {label.lstrip("0") or "0": label for label in labels if label.isdecimal()}
    names = {padded.get(number, number): name for number, name in names.items()}
    if unnamed := sorted(labels - names.keys()):
        raise DataError(f"--classes: none of its {len(names)} names is for the label {unnamed[0]}")
    return names


def _entries(given: str | InMemory, encoding: str) -> list[str] | dict[str, str]:
    """The names in their order, or by their numbers if each line of a file starts with one."""
    if isinstance(given, InMemory):
        return given.content
    if not is_file(given):
        if "," not in given:
            raise DataError(f"--classes {given}: no such file, and not a list like cat,dog")
        entries = [name.strip() for name in next(csv.reader([given], skipinitialspace=True))]
        pattern = r"(\d+)\s*[:=]\s*(\S.*)"
    else:
        entries = [line.strip() for _, line in file_at(Path(given).expanduser(), encoding).lines()]
        pattern = r"(\d+)\s*[,:;=\t ]\s*(\S.*)"
    numbered = {found[1]: found[2] for entry in entries if (found := re.fullmatch(pattern, entry))}
    # In `1 star`, `2 stars`, `3 stars` the numbers are part of the names.
    return numbered if len(set(numbered.values())) == len(entries) else entries


def _numbered(labels: set[str], entries: list[str] | dict[str, str]) -> dict[str, str]:
    """Names in a list count from 0, or from 1 if the labels do."""
    if isinstance(entries, dict):
        return entries
    from_one = "0" not in labels and str(len(entries)) in labels - set(entries)
    return {str(number): name for number, name in enumerate(entries, int(from_one))}

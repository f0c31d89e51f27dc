"""The labels of a set that is stored in rows: in its own table, or in a file or array beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import DataError
from knn_tui.files.naming import names_predictions, words_in
from knn_tui.files.sources import File
from knn_tui.files.table import Kind, Table
from knn_tui.reading.joins import Join, Keys, join
from knn_tui.reading.label_columns import LabelColumns, possible
from knn_tui.reading.label_files import (
    asked_labels,
    label_table,
    labels_in,
    names_labels,
    names_samples,
    only,
    subject_of,
)
from knn_tui.reading.labels import Labels, ask_which, distinct, holds_classes, repeats
from knn_tui.reading.record import Request
from knn_tui.reading.schema import Role, Schema
from knn_tui.reading.stored_arrays import StoredRows, title_of


class TableRows(NamedTuple):
    """A table on its way to becoming a set."""

    stored: StoredRows
    schema: Schema  # in which no column is the label yet
    keys: Keys
    apart: Labels | None  # any labels that were declared to be elsewhere
    request: Request


def declared_apart(stored: StoredRows, keys: Keys, request: Request) -> Labels | None:
    """Those that a Python caller gave, or that --labels names as a file or an array."""
    if not request.wants_labels:
        return None
    if (given := stored.given_labels) is not None:
        columns = [at for at in range(given.width) if given[at].kind is not Kind.INDEX]
        in_order = Join(given, np.arange(keys.count), columns, "their order")
        found = only(stored.where, labels_in(in_order, keys, request))
        return found and found.because("they were given")
    for file in stored.label_files:
        if request.source.labels in (file.stem, file.name):
            found = only(stored.where, _labels_in_file(file, keys, request))
            return found and found.as_asked()
    return asked_labels(keys, request)


def labels_beside(
    stored: StoredRows, keys: Keys, request: Request, samples: Dataset | None = None
) -> Labels | None:
    """From the files and arrays beside samples that have no labels of their own."""
    files = [file for file in stored.label_files if not names_predictions(title_of(file))]
    rivals: list[Labels] = []
    for file in [file for file in files if names_labels(title_of(file))] or files:
        try:
            found = _labels_in_file(file, keys, request)
        except DataError:
            if is_partner(file, stored):
                raise
        else:
            rivals += found
    rivals = [each for each in rivals if repeats(each.values)] or rivals
    return only(stored.where, distinct(rivals, request.known_classes), samples)


def own_or_beside(
    own: Sequence[Labels], are_classes: bool, stored: StoredRows, keys: Keys, request: Request
) -> Labels | None:
    """For a table that heads no column as its labels, and has `own` ones only by convention.

    A file beside it supplies them if the table is named like `X.csv`, or if it is named after the
    table and the table has no classes. A stray `labels.csv` does not replace a table's classes.
    """
    has_partner = any(is_partner(file, stored) for file in stored.label_files)
    if are_classes and not has_partner:
        return only(stored.where, list(own))
    if not (beside := labels_beside(stored, keys, request)):
        return only(stored.where, list(own))
    stem = stored.file.stem if stored.file else ""
    is_just_samples = names_samples(stem) and "data" not in words_in(stem)
    if own and not is_just_samples and (are_classes or not has_partner):
        ask_which(stored.where, [*own, beside])
    return beside


def labels_beside_pictures(
    rows: TableRows, pixels: Sequence[int], own: LabelColumns | None, samples: Dataset
) -> tuple[Schema, Labels | None]:
    """For a table of pictures: its `own` declared labels, or else the one column of classes."""
    stored, schema, keys, labels, request = rows
    table = schema.table
    others = sorted({*possible(schema), *schema.features} - set(pixels))
    schema = schema.assigned(others, Role.IGNORED, "it is no part of the picture")
    offered = [own] if own else []
    if not own:
        classes = [column for column in others if holds_classes(table[column])]
        reason = "it is the only column beside the pictures that could hold them"
        offered = [LabelColumns([column], reason) for column in classes or others[-1:]]
    if labels is None and request.wants_labels:
        rivals = distinct([each.labels(table) for each in offered], request.known_classes)
        labels = only(stored.where, rivals, samples) or labels_beside(
            stored, keys, request, samples
        )
    for each in offered:
        if labels and each.labels(table).place == labels.place:
            schema = schema.assigned(each.columns, Role.LABEL, each.reason)
    return schema, labels


def is_partner(file: File, stored: StoredRows) -> bool:
    """Whether its name says that it labels just these samples, as `y.npy` does for `X.npy`."""
    if stored.file is None or not names_labels(title_of(file)):
        return False
    if "classes" in words_in(file.stem):  # which may as well list the classes
        return False
    return bool(file.content) or subject_of(file) == subject_of(stored.file)


def _labels_in_file(file: File, keys: Keys, request: Request) -> list[Labels]:
    table = label_table(file)
    if len(table) != keys.count and table.width == keys.count and table.matrix is not None:
        table = Table.of(table.where, table.matrix.T)  # MATLAB keeps a sample in each column
    found = labels_in(join(table, keys, request.source.order, "labels"), keys, request)
    reason = "it is named so" if names_labels(title_of(file)) else "it has one for each sample"
    found = [
        each.because(each.reason or reason)._replace(had_rivals=table.width > 1) for each in found
    ]
    if len(found) > 1:
        return found
    return [each._replace(option=file.stem if file.folders else file.name) for each in found]

"""Tables whose rows are features: numbers and categories, with gaps."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, natural_order
from knn_tui.core.errors import DataError
from knn_tui.core.scaling import EMBEDDING
from knn_tui.files.table import Column, Kind, Table
from knn_tui.reading.label_columns import (
    LabelColumns,
    declared_label,
    lacked_by_test,
    usual_labels,
    without_other_labels,
)
from knn_tui.reading.labels import Labels, holds_classes
from knn_tui.reading.record import Request
from knn_tui.reading.row_labels import TableRows, labels_beside, own_or_beside
from knn_tui.reading.schema import Role, Schema, matched_schema, plain_heading


class FeatureRows(NamedTuple):
    data: Dataset
    schema: Schema
    labels: Labels | None
    notes: tuple[str, ...] = ()


def training_rows(rows: TableRows) -> FeatureRows:
    schema, labels = _with_labels(rows)
    schema, notes = schema.just_the_vector(), list[str]()
    if labels:
        schema, notes = without_other_labels(_with_key_as_id(schema, labels.key), labels)
    if not schema.features:
        raise DataError(f"{schema.table.where}: has no columns of numbers or categories to compare")
    data = _measured(schema, schema.features)
    return FeatureRows(data, schema, labels if rows.request.wants_labels else None, tuple(notes))


def test_rows(rows: TableRows) -> FeatureRows:
    """Its columns have the roles that they have in the training table."""
    stored, schema, keys, apart, request = rows
    assert request.train and request.train.schema
    table, train = schema.table, request.train.schema
    schema, features = matched_schema(schema, train)
    own = _test_label(schema, features, train, request)
    if own:
        schema = schema.assigned(own.columns, Role.LABEL, own.reason)
    labels = None
    if request.wants_labels:
        labels = apart or (own.labels(table) if own else labels_beside(stored, keys, request))
    return FeatureRows(_measured(schema, features), schema, labels)


def _with_labels(rows: TableRows) -> tuple[Schema, Labels | None]:
    stored, schema, keys, apart, request = rows
    table = schema.table
    own = declared_label(schema, request.source.labels)
    if apart:
        if own and stored.given_labels is None and table.matrix is None:
            schema = schema.assigned(own.columns, Role.IGNORED, "it holds other labels")
        return schema, apart
    is_bare_array = table.matrix is not None and table.width == len(table.vector)
    if is_bare_array and not (own and own.were_asked_for):
        own, beside = None, labels_beside(stored, keys, request)
        if beside:
            return schema, beside
    own = own or lacked_by_test(schema, request.test_headings)
    if own is None and request.wants_labels:
        usual = [each for each in usual_labels(schema) if _is_plausible(each, schema)]
        offered = [each.labels(table) for each in usual]
        are_classes = any(_are_classes(each, table) for each in usual)
        labels = own_or_beside(offered, are_classes, stored, keys, request)
        if not offered or labels is not offered[0]:
            return schema, labels
        own = usual[0]
    if own is None:
        return schema, None
    return schema.assigned(own.columns, Role.LABEL, own.reason), own.labels(table)


def _with_key_as_id(schema: Schema, heading: str) -> Schema:
    """A column by which the labels were matched to the rows is no feature."""
    if not heading:
        return schema
    headings = list(map(plain_heading, schema.table.headings))
    keys = [c for c in schema.features if headings[c] == plain_heading(heading)]
    role = Role.ID if schema.id is None else Role.IGNORED
    return schema.assigned(set(keys) - schema.asked, role, "the labels are matched by it")


def _are_classes(label: LabelColumns, table: Table) -> bool:
    column = table[label.columns[0]]
    return len(label.columns) > 1 or column.kind is not Kind.NUMBER or holds_classes(column)


def _is_plausible(label: LabelColumns, schema: Schema) -> bool:
    """The last of an array's values, or of an embedding's, is no amount to estimate."""
    table = schema.table
    stems = {heading.rstrip("0123456789") for heading in table.headings[1:]}
    is_embedding = table.width >= EMBEDDING and len(stems) == 1
    is_array = label.columns[0] in table.vector
    return _are_classes(label, table) or not (is_array or is_embedding)


def _test_label(
    schema: Schema, features: list[int], train: Schema, request: Request
) -> LabelColumns | None:
    """The training table's label column, or else a spare one that is declared or comes last."""
    table = schema.table
    if columns := schema.columns(Role.LABEL):
        were_asked_for = bool(request.train and request.train.labels_were_asked_for)
        return LabelColumns(columns, "so it is in the training set", were_asked_for)
    declared = declared_label(schema, request.source.labels)
    if declared and declared.columns[0] not in features:
        heading = table.headings[declared.columns[0]]
        if declared.were_asked_for or not heading or heading not in train.table.headings:
            return declared
    last = table.width - 1
    is_spare = schema.roles[last] is Role.IGNORED and not table.has_header
    if is_spare and set(table[last].texts) & request.known_classes:
        return LabelColumns([last], "it comes last")
    return None


def _measured(schema: Schema, features: list[int]) -> Dataset:
    """A gap in a number stays NaN, to be filled later. A category becomes its code."""
    table = schema.table
    categories = {
        at: _categories(table[column].texts)
        for at, column in enumerate(features)
        if schema.roles[column] is Role.CATEGORY
    }
    numbers = [at for at in range(len(features)) if at not in categories]
    if categories:
        values = np.empty((len(table), len(features)))
        if numbers:
            values[:, numbers] = _numbers(table, [features[at] for at in numbers])
        for at, names in categories.items():
            code = {name: number for number, name in enumerate(names)}
            values[:, at] = list(map(code.get, table[features[at]].texts))
    else:
        values = _numbers(table, features)
    is_headed = any(table.headings[column] for column in features)
    titles = [table.title(column) for column in features] if is_headed else []
    return replace(Dataset.of_features(values, columns=titles), categories=categories)


def _numbers(table: Table, columns: list[int]) -> Array:
    typed = {c: _as_numbers(table[c]) for c in columns if table[c].kind is not Kind.NUMBER}
    return table.with_columns(typed).numbers(columns, gaps=True)


def _as_numbers(column: Column) -> Column:
    """In a test table, a column that is empty throughout has no type. A frame's may be text."""
    if column.gaps.all():
        return Column.of(np.full(len(column.values), np.nan), column.heading)

    from knn_tui.files.decoders.untyped import as_if_untyped  # imports Arrow

    return as_if_untyped(column)


def _categories(texts: Array) -> tuple[str | None, ...]:
    found = set(texts)
    names = natural_order(found - {None})
    return (*names, None) if None in found else tuple(names)

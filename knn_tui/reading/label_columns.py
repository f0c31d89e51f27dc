"""Which column of a table holds its labels: the one that is declared, or else the usual one."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import some_rows
from knn_tui.files.naming import heads_ids, label_rank, names_predictions, words_in
from knn_tui.files.table import Kind, Table
from knn_tui.reading.labels import ASKED, Labels, groups_alike, holds_classes, labels_in_columns
from knn_tui.reading.schema import MANY_ROWS, Role, Schema, column_named, plain_heading

MOST_ONE_HOT = 1000  # columns
MOST_COMPARED = 200  # features that are each compared with the labels


class LabelColumns(NamedTuple):
    """One column, or a one-hot run of several."""

    columns: Sequence[int]
    reason: str
    were_asked_for: bool = False

    def labels(self, table: Table) -> Labels:
        found = labels_in_columns(table, self.columns)
        return found._replace(reason=self.reason, were_asked_for=self.were_asked_for)


def declared_label(schema: Schema, asked: str | None) -> LabelColumns | None:
    """By --labels, by a heading such as `class`, or by the format."""
    table = schema.table
    if asked and (column := _asked_column(schema, asked)) is not None:
        return LabelColumns([column], ASKED, were_asked_for=True)
    has_x = "x" in map(plain_heading, table.headings)  # beside which a y is a coordinate
    headed = [
        (rank, -column)
        for column, heading in enumerate(table.headings)
        if (rank := label_rank(heading)) is not None and column not in schema.asked
        if not (has_x and plain_heading(heading) == "y")
    ]
    if headed:
        return LabelColumns([-min(headed)[1]], "it is headed so")
    if table.label is not None:
        return LabelColumns([table.label], "the format says so")
    return None


def _asked_column(schema: Schema, asked: str) -> int | None:
    table = schema.table
    if asked in table.headings or asked not in ("first", "last", "name", "end", "folder", "none"):
        return column_named(table, asked)
    if asked in ("first", "last") and table.label is None and (columns := possible(schema)):
        return columns[0 if asked == "first" else -1]
    return None


def possible(schema: Schema) -> list[int]:
    """The columns that could hold labels though nothing says so."""
    table = schema.table

    def could(at: int) -> bool:
        if schema.roles[at] in (Role.NUMBER, Role.CATEGORY):
            return True
        if at in schema.asked or table[at].kind not in (Kind.TEXT, Kind.NUMBER):
            return False
        if heads_ids(table.headings[at]):  # as in copies of iris that end in `Name`
            return at == table.width - 1 and holds_classes(table[at])
        # In a short table, each row may be of another class.
        return table[at].kind is Kind.TEXT and len(table) <= MANY_ROWS and table[at].is_unique

    columns = list(filter(could, range(table.width)))
    outside = [column for column in columns if column not in table.vector]
    return outside or columns


def lacked_by_test(schema: Schema, test_headings: Sequence[str]) -> LabelColumns | None:
    """The one column that the test table does not have, unless it may just have another heading."""
    headings = list(map(plain_heading, schema.table.headings))
    theirs = set(map(plain_heading, test_headings))
    lacked = [column for column in possible(schema) if headings[column] not in theirs]
    new = [each for each in theirs - {"", *headings} if not heads_ids(each)]
    if len(lacked) == 1 and any(theirs) and all(map(names_predictions, new)):
        return LabelColumns(lacked, "the test set lacks it")
    return None


def usual_labels(schema: Schema) -> list[LabelColumns]:
    """The last column, or the first if only that holds classes. Two mean that either could be."""
    table, columns = schema.table, possible(schema)
    run = one_hot_run(table, schema.columns(Role.NUMBER)[::-1])
    if run and run[-1] == columns[-1] and len(run) < len(columns):
        return [LabelColumns(run, "they come last")]
    if len(columns) < 2 and not (columns and table.vector):
        return []
    first, last = table[columns[0]], table[columns[-1]]
    in_first = LabelColumns(columns[:1], "it holds classes, and the last column does not")
    in_last = LabelColumns(columns[-1:], "it comes last")
    if not holds_classes(first) or last.kind is not Kind.NUMBER:
        return [in_last]
    if not holds_classes(last):
        return [in_first]
    if first.kind is not Kind.NUMBER and not groups_alike(first.texts, last.texts):
        return [in_first, in_last]
    return [in_last]


def one_hot_run(table: Table, columns: Sequence[int]) -> list[int]:
    """The first few of some `columns` of numbers, if every row has a single 1 in them."""
    rows = some_rows(len(table), 2000)
    totals, used = np.zeros(len(rows)), 0
    for count, column in enumerate(columns[:MOST_ONE_HOT], 1):
        values = table[column].values[rows]
        totals += values
        if not np.isin(values, (0, 1)).all() or totals.max() > 1:
            break
        used += bool(values.any())
        if totals.min() == 1 and used > 1 and len(rows) > 3:
            # Classes that no row has are still columns, if that leaves a square picture or nothing.
            for rest in (0, math.isqrt(len(columns) - count) ** 2):
                empty = columns[count : len(columns) - rest]
                if len(empty) < 10 and not any(table[each].values.any() for each in empty):
                    return sorted(columns[: len(columns) - rest])
            return sorted(columns[:count])
    return []


def without_other_labels(schema: Schema, labels: Labels) -> tuple[Schema, list[str]]:
    """Ignore the columns that would give the answer away. Also returns notes on doubtful ones.

    They are predictions, other columns headed like `fine_label`, and copies of the labels under
    other names. Two classes may well differ in one yes-or-no feature, so such a copy stays.
    """
    table, notes = schema.table, list[str]()
    features = [column for column in schema.features if column not in schema.asked]
    for column in features:
        heading = table.headings[column]
        if label_rank(heading) in (0, 1) or re.search(r"predict(ed|ion)", heading, re.I):
            schema = schema.assigned([column], Role.IGNORED, "it holds other labels")
    classes = len(set(labels.values))
    if len(table) < 10 * classes or not 1 < len(features) <= MOST_COMPARED:
        return schema, notes
    for column in features:
        if table[column].variety != classes or not groups_alike(table[column].texts, labels.values):
            continue
        if classes > 2 or set(words_in(table.headings[column])) & set(words_in(labels.option)):
            schema = schema.assigned([column], Role.IGNORED, "it says just what the labels say")
        else:
            said = f"{table.title(column)} says just what the labels say, and is searched too"
            notes.append(f"{table.where}: {said}")
    return schema, notes

"""A set's labels with the place that they came from, and asking where several places could be."""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects, some_rows
from knn_tui.core.errors import Alternative, Ambiguous
from knn_tui.files.cells import is_number
from knn_tui.files.table import Column, Kind, Table

FEW_CLASSES = 20  # more different whole numbers are amounts, unless they count from 0 or 1
ASKED = "--labels says so"


class Labels(NamedTuple):
    values: Array  # text or None, for each sample
    option: str  # the value of --labels that chooses them
    place: str  # where they are, in words
    reason: str = ""  # why they were chosen
    were_asked_for: bool = False
    had_rivals: bool = False  # whether a convention or the samples chose among several places
    classes: tuple[str, ...] = ()  # in their order, if the format declares one
    cells: Array | None = None  # as they are written, if they were parsed: `3.10` and not `3.1`
    key: str = ""  # the heading of the column by which they were matched to the samples

    @property
    def as_written(self) -> Array:
        return self.values if self.cells is None else self.cells

    def because(self, reason: str) -> Labels:
        return self._replace(reason=reason)

    def as_asked(self) -> Labels:
        return self._replace(reason=ASKED, were_asked_for=True)

    def at(self, rows: Array) -> Labels:
        """Those of some rows, where -1 has none."""
        values, cells = (np.append(each, [None])[rows] for each in (self.values, self.as_written))
        return self._replace(values=values, cells=cells)


def labels_in_columns(table: Table, columns: Sequence[int]) -> Labels:
    """From one column, or from a one-hot run of several."""
    if len(columns) > 1:
        names = _class_names([table.headings[column] for column in columns])
        values = names[table.numbers(columns).argmax(axis=1)]
        return Labels(values, "one-hot", f"{len(columns)} one-hot columns")
    at = columns[0]
    heading, end = table.headings[at], {0: "first", table.width - 1: "last"}.get(at)
    if heading and not is_number(heading):
        option, place = heading, f"the column {heading}"
    elif end:
        option, place = end, f"the {end} column"
    else:
        option, place = f"column{at + 1}", f"column {at + 1}"
    return Labels(
        table[at].texts, option, place, classes=table[at].classes, cells=table[at].as_written
    )


def _class_names(headings: list[str]) -> Array:
    """`label_cat` and `label_dog` head the classes cat and dog. Otherwise they count from 0."""
    if not all(headings) or all(re.search(r"\d$", heading) for heading in headings):
        return objects(map(str, range(len(headings))))
    if len({heading.rpartition("_")[0] for heading in headings}) == 1:
        return objects(heading.rpartition("_")[2] for heading in headings)
    return objects(headings)


def holds_classes(column: Column) -> bool:
    """Whether it has words or a few whole numbers that repeat, unlike names and amounts."""
    if column.kind is Kind.CATEGORY:
        return True
    if column.kind is Kind.TEXT:
        return column.variety > 1 and not column.is_unique
    if not (column.is_whole and column.repeats and column.variety > 1):
        return False
    low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
    return column.variety <= FEW_CLASSES or (low in (0, 1) and high - low < column.variety)


def repeats(labels: Array) -> bool:
    """Whether there are several classes, with a few samples to each, as serial numbers never do."""
    return 1 < len(set(labels) - {None}) <= len(labels) / 2


def groups_alike(first: Array, second: Array) -> bool:
    """Whether two labellings make the same groups, under whatever names."""
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def as_in_training(labels: Iterable[str | None], known: set[str]) -> Array:
    """`07` is the training set's `7`, and the other way round."""
    numbers = {label.lstrip("0"): label for label in sorted(known) if label.isdecimal()}
    if not numbers:
        return objects(labels)
    return objects(
        numbers.get(label.lstrip("0"), label) if label and label not in known else label
        for label in labels
    )


def distinct(rivals: Iterable[Labels], known: set[str]) -> list[Labels]:
    """Those most like the `known` classes of the training set; of any that agree, the first."""
    rivals = [each._replace(values=as_in_training(each.values, known)) for each in rivals]
    shares = [np.mean([label in known for label in each.values]) for each in rivals]
    agree = np.array_equal if known else groups_alike
    kept: list[Labels] = []
    for each, share in zip(rivals, shares, strict=True):
        if share >= max(shares) / 2 and not any(agree(each.values, k.values) for k in kept):
            kept.append(each)
    return kept


def ask_which(where: str, rivals: Sequence[Labels], samples: Dataset | None = None) -> NoReturn:
    """Stop, naming the option for each. The app shows some `samples` under each one's labels."""

    def alternative(each: Labels) -> Alternative:
        shown = samples and examples(samples.labelled(each.values[samples.indexes]))
        return Alternative(each.place, {"labels": each.option}, shown)

    options = " or ".join(f"--labels {shlex.quote(each.option)}" for each in rivals[:4])
    raise Ambiguous(
        f"{where}: cannot tell whether the labels are in {rivals[0].place} or in {rivals[1].place}",
        f"pass {options}",
        list(map(alternative, rivals)),
    )


def examples(data: Dataset, count: int = 10) -> Dataset:
    """A few samples to look at: one of each of several classes, and then any. Not blanks."""
    if data.blank.any() and not data.blank.all():
        data = data.take(~data.blank)
    firsts = [rows[len(rows) // 2] for rows in data.members]
    firsts = [firsts[at] for at in some_rows(len(firsts), count)]
    return data.take(list(dict.fromkeys([*firsts, *some_rows(len(data), count)]))[:count])

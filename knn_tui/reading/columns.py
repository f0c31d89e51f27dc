"""Telling a table's columns apart: the features, the ids, and those that might hold the labels."""

import re
from dataclasses import dataclass, field

import numpy as np

from knn_tui.core.dataset import Array, natural_order, some_rows
from knn_tui.core.errors import DataError
from knn_tui.files.naming import ID_HEADS, LABEL_HEADS
from knn_tui.files.table import Table, is_number
from knn_tui.reading.labels import Candidate, as_in_training, label_texts, repeats
from knn_tui.reading.reading import Reading
from knn_tui.reading.record import Decision
from knn_tui.reading.shapes import Shape, shape_of_rows

MANY_ROWS = 50  # with fewer, a column in which no two rows agree may still hold labels


@dataclass
class Columns:
    """Each column is in one of these lists, as far as it has been understood."""

    table: Table
    reading: Reading
    only_features: bool = False  # as in an array whose labels are in another
    numbers: list[int] = field(init=False)
    ids: list[int] = field(default_factory=list)
    remarks: list[int] = field(default_factory=list)  # neither features nor ids; maybe labels
    one_hot: list[int] = field(default_factory=list)
    declared: list[int] = field(default_factory=list)  # as labels, the likeliest first
    why_declared: str = ""

    def __post_init__(self) -> None:
        """Take what the options, the format and the headings declare."""
        table = self.table
        self.numbers = [c for c in range(table.width) if c != table.picture_column]
        if self.only_features:
            return
        self.ids = self._taken([c for c in self.numbers if self._is_id(c)])
        self.declared, self.why_declared = self._declared()
        self._taken(self.declared)
        self.ids = [column for column in self.ids if column not in self.declared]
        vector = table.vector_columns or range(table.width)
        self.remarks = self._taken(
            [c for c in self.numbers if c not in vector or self._is_remark(c)]
        )
        if not self.declared:
            self.one_hot = self._taken(self._one_hot())

    def _taken(self, columns: list[int]) -> list[int]:
        gone = set(columns)
        self.numbers = [column for column in self.numbers if column not in gone]
        return columns

    def _is_remark(self, column: int) -> bool:
        """Text, or numbers that stand for something, as a `writer_id` does."""
        table = self.table
        if not table.is_numeric(column):
            return True
        return (
            bool(ID_HEADS.fullmatch(table.head(column))) and not (table.glimpse([column]) % 1).any()
        )

    def _is_id(self, column: int) -> bool:
        table, head = self.table, self.table.head(column)
        if table.width == 1:
            return False
        cells = table.cells(column)
        if ID_HEADS.fullmatch(head) or (table.heads and not head and column == 0):
            cells = cells[np.not_equal(label_texts(cells), np.array(None))]  # some may have none
            if table.is_numeric(column):
                return not (table.glimpse([column]) % 1).any() and not repeats(cells)
            return not repeats(cells)  # names may name the classes, as in some copies of iris
        is_label = column == table.label_column or any(each.fullmatch(head) for each in LABEL_HEADS)
        if (
            is_label
            or column not in (0, 1, table.width - 1)
            or len(set(cells[:300].tolist())) < 0.9 * len(cells[:300])
        ):
            return False
        if not table.is_numeric(column):
            return len(cells) > MANY_ROWS
        # An index counts up, or has been shuffled and split.
        values = table.glimpse([column])[:, 0].astype(float)
        if len(values) <= 10 or (values % 1).any() or len(np.unique(values)) < len(values):
            return False
        counts_up = values[0] in (0, 1) and (np.diff(values) == 1).all()
        dense = (
            len(values) > MANY_ROWS
            and not head
            and 0 <= values.min() <= values.max() < 6 * len(values)
        )
        return bool(counts_up or dense)

    def _declared(self) -> tuple[list[int], str]:
        table, asked = self.table, self.reading.source.labels
        places = {f"column{column + 1}": column for column in range(table.width)}
        places |= {head: column for column, head in enumerate(table.heads)}
        if self.numbers and table.label_column is None:
            places |= {"first": self.numbers[0], "last": self.numbers[-1]}
        if asked in places and not self._has_no_room():
            self.reading.labels_option_used = True
            return [places[asked]], "--labels says so"
        # Beside an x, a y is a coordinate.
        patterns = LABEL_HEADS[:-1] if {"x", "X"} & set(table.heads) else LABEL_HEADS
        headed = [
            c for pattern in patterns for c in self.numbers if pattern.fullmatch(table.head(c))
        ]
        if table.label_column is not None and not headed:
            return [table.label_column], "the format says so"
        return headed, "it is headed so"

    def _has_no_room(self) -> bool:
        """A test table may hold nothing but the features."""
        train = self.reading.train
        return bool(train and len(self.numbers) == train.features.shape[1])

    def _one_hot(self) -> list[int]:
        """A run of columns at either end, in which every row has a single 1."""
        rows = some_rows(len(self.table), 2000)
        for outer in (self.numbers[::-1], self.numbers):
            totals, used = np.zeros(len(rows)), 0
            for count, column in enumerate(outer[:1000], 1):
                values = self.table.glimpse([column], rows)[:, 0]
                totals += values
                if not np.isin(values, (0, 1)).all() or totals.max() > 1:
                    break
                used += bool(values.any())
                if totals.min() == 1 and used > 1 and len(rows) > 3:
                    return sorted(self._with_empty_ends(outer, count))
        return []

    def _with_empty_ends(self, outer: list[int], count: int) -> list[int]:
        """Classes that no row has are still columns. What is left says how many there are."""
        train = self.reading.train
        lengths = [train.features.shape[1]] if train else []
        for length in (*lengths, 0, int((len(outer) - count) ** 0.5) ** 2):
            more = outer[count : len(outer) - length]
            if len(more) < 10 and not (more and self.table.glimpse(more).any()):
                return outer[: count + len(more)]
        return outer[:count]

    def find_shape(self) -> tuple[Shape | None, Decision]:
        """For pictures, the outer columns that are no pixels become remarks."""
        table = self.table
        if not self.numbers:
            raise DataError(f"{table.where}: holds no columns of numbers to compare")
        self.numbers = _in_numbered_order(table, self.numbers)
        rows = table.glimpse(self.numbers, some_rows(len(table)))
        heads = [table.head(column) for column in self.numbers]
        shape, decision = shape_of_rows(table.where, rows, heads, self.reading)
        if shape and self.only_features and shape.length < len(self.numbers):
            return None, Decision(
                "rows of features", "its columns make no whole picture", "--shape"
            )
        if shape and (spare := len(self.numbers) - shape.length):
            start = _first_pixel(rows, heads, spare)
            outer = [*self.numbers[:start], *self.numbers[start + shape.length :]]
            self.remarks = sorted([*self.remarks, *self._taken(outer)])
            self.numbers = _in_numbered_order(table, self.numbers)
        return shape, decision

    def outer_numbers(self) -> list[int]:
        """Among features, the first or the last column may hold classes as whole numbers."""
        train, columns = self.reading.train, []
        if len(self.numbers) < 2 or (train and len(self.numbers) <= train.features.shape[1]):
            return []
        for column in (self.numbers[-1], self.numbers[0]):
            labels = label_texts(self.table.cells(column))
            whole = all(re.fullmatch(r"-?\d+", label) for label in set(labels) - {None})
            if whole and (train or repeats(labels)):
                columns.append(column)
        return columns

    def option_for(self, column: int) -> str:
        """The value of --labels that names a column."""
        head, ends = self.table.head(column), {self.table.width - 1: "last", 0: "first"}
        return head if head and not is_number(head) else ends.get(column, f"column{column + 1}")

    def candidates(self, columns: list[int], within: str = "") -> list[Candidate]:
        """A candidate for each of the columns, and for the one-hot run if there is one."""
        table, known = self.table, self.reading.known_classes
        found = []
        for column in columns:
            head = "" if is_number(table.head(column)) else table.head(column)
            option = self.option_for(column)
            place = (
                f"the {option} column" if option in ("first", "last") else f"column {column + 1}"
            )
            wording = f"the column {head}" if head else place
            wording = (
                within if within and table.width == 1 else wording + f" of {within}" * bool(within)
            )
            labels = as_in_training(label_texts(table.cells(column)), known)
            found.append(
                Candidate(option, wording, labels, self.why_declared * bool(self.declared))
            )
        if self.one_hot:
            names = _class_names([table.head(column) for column in self.one_hot])
            labels = as_in_training(names[table.glimpse(self.one_hot).argmax(axis=1)], known)
            wording = f"{len(self.one_hot)} one-hot columns" + f" of {within}" * bool(within)
            found.append(Candidate("one-hot", wording, labels))
        return found

    def id_texts(self) -> tuple[Array | None, Decision | None]:
        """Of several, the last: pandas writes its own index before the table's."""
        if not self.ids:
            return None, None
        column = self.ids[-1]
        head, cells = self.table.head(column), self.table.cells(column)
        texts = (
            label_texts(cells)
            if cells.dtype != object
            else np.array([str("" if c is None else c).strip() or None for c in cells], object)
        )
        place = f"the column {head}" if head else f"column {column + 1}"
        if ID_HEADS.fullmatch(head):
            return texts, Decision(place, "it is headed so")
        return texts, Decision(
            place, "hardly any two rows agree in it", notable=not self.table.heads
        )


def _class_names(heads: list[str]) -> Array:
    """`label_cat` and `label_dog` head the classes cat and dog. Otherwise they count from 0."""
    if not all(heads) or all(re.search(r"\d$", head) for head in heads):
        return np.array([str(number) for number in range(len(heads))], object)
    prefixes = {head.rpartition("_")[0] for head in heads}
    return np.array(
        [head.rpartition("_")[2] if len(prefixes) == 1 else head for head in heads], object
    )


def _in_numbered_order(table: Table, columns: list[int]) -> list[int]:
    """Numbered columns may come in any order, such as pixel1, pixel10, pixel100."""
    by_head = {table.head(column): column for column in columns}
    numbered = len({re.sub(r"\d+$", "", head) for head in by_head}) == 1
    if not numbered or len(by_head) < len(columns):
        return columns
    return [by_head[head] for head in natural_order(by_head)]


def _first_pixel(rows: Array, heads: list[str], spare: int) -> int:
    """How many of the spare columns come before the pixels: those least like a corner pixel."""
    paper = np.median(rows[:, spare:-spare]) if rows.shape[1] > 2 * spare else 0
    numbered = np.array([bool(re.search(r"\d", head)) for head in heads])

    def likeness(column: int, inner: int) -> float:
        """A corner is mostly paper, or in a photo goes with the pixel beside it."""
        if numbered.mean() > 0.5 and not numbered[column]:
            return -1
        own, beside = rows[:, column].astype(float), rows[:, inner].astype(float)
        together = np.corrcoef(own, beside)[0, 1] if own.std() and beside.std() else 0
        return max(np.mean(own == paper), np.mean(own == beside), together)

    front = [likeness(column, column + 1) for column in range(spare)]
    back = [likeness(column, column - 1) for column in range(-spare, 0)]
    costs = [sum(front[:start]) + sum(back[start:]) for start in range(spare + 1)]
    return spare - int(np.argmin(costs[::-1]))

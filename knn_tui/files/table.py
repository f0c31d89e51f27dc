"""A table of typed columns, as every decoder of tables returns it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from knn_tui.core.dataset import Array, flattened, is_known, objects
from knn_tui.core.errors import DataError
from knn_tui.core.progress import in_parallel
from knn_tui.files.cells import is_gap, is_number, label_text, number_in, number_text

LARGEST_VALUE = 1e100  # squares of sums of these still fit a float


class Kind(Enum):
    """What a column holds. What it is used for is decided later, by `reading.schema`."""

    NUMBER = auto()
    TEXT = auto()
    CATEGORY = auto()  # declared as one: booleans, a pandas categorical, ARFF's nominal values
    INDEX = auto()  # a data frame's
    DATE = auto()
    PICTURE = auto()  # the bytes of a picture file, or its path
    OTHER = auto()  # such as lists of different lengths, or a mixture of numbers and codes


@dataclass(frozen=True, eq=False)
class Column:
    """`values` has numbers with NaN for a gap, or else objects with None for a gap."""

    heading: str
    kind: Kind
    values: Array
    classes: tuple[str, ...] = ()  # of a category, in their declared order
    written: Any = None  # if it was parsed from text: the cells, as an Arrow array of strings
    stray: int | None = None  # the first row that has a word among the numbers

    @classmethod
    def of(cls, values: Array, heading: str = "") -> Column:
        """From a NumPy array, whose type is taken at its word."""
        if values.dtype.kind in "iuf":
            return cls(heading, Kind.NUMBER, values)
        if values.dtype.kind == "b":
            return cls(heading, Kind.NUMBER, values.view(np.uint8))
        if values.dtype.kind == "S":
            values = np.char.decode(values, "utf-8", "replace")
        return cls(heading, Kind.TEXT, objects(str(each) or None for each in values.tolist()))

    @cached_property
    def texts(self) -> Array:
        """Each cell as a label, a category or an id; None for a gap. `7.0` is `7`; `007` stays."""
        if self.kind is not Kind.NUMBER:
            return self.values
        if self.written is not None:
            distinct, places = distinct_cells(self.written)
            values = np.empty(len(distinct))
            values[places] = self.values
            return objects(map(_number_as_text, distinct, values, strict=True))[places]
        numbers, places = np.unique(self.values, return_inverse=True)
        return objects(map(number_text, numbers))[places]

    @cached_property
    def as_written(self) -> Array:
        """Like `texts`, but no number is respelled."""
        if self.written is None:
            return self.texts
        distinct, places = distinct_cells(self.written)
        return objects(None if is_gap(cell.strip()) else cell.strip() for cell in distinct)[places]

    @cached_property
    def gaps(self) -> Array:
        if self.values.dtype.kind in "iu":
            return np.zeros(len(self.values), bool)
        return np.isnan(self.values) if self.kind is Kind.NUMBER else ~is_known(self.values)

    @cached_property
    def variety(self) -> int:
        """How many different values it has, not counting gaps."""
        known = self.values[~self.gaps]
        return len(np.unique(known) if self.kind is Kind.NUMBER else set(known))

    @property
    def repeats(self) -> bool:
        """Whether a value occurs twice on average, as classes do and names do not."""
        return 2 * self.variety <= int((~self.gaps).sum())

    @property
    def is_unique(self) -> bool:
        return self.variety == int((~self.gaps).sum()) > 0

    @property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers."""
        if self.kind is not Kind.NUMBER:
            return False
        known = self.values[~self.gaps]
        return are_usable(known) and not (known % 1).any()

    def cell(self, row: int) -> str:
        """As the file has it."""
        if self.written is not None:
            return self.written[row].as_py().strip()
        value = self.values[row]
        return "" if value is None else str(value)

    def take(self, rows: Array) -> Column:
        strays = np.flatnonzero(rows == self.stray)
        return replace(
            self,
            values=self.values[rows],
            written=None if self.written is None else self.written.take(rows),
            stray=int(strays[0]) if len(strays) else None,
        )


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are known by their positions, from 0."""

    where: str
    columns: Sequence[Column]
    lines: Array | None = None  # each row's line in its file
    label: int | None = None  # the column that the format itself says holds the labels
    vector: range = range(0)  # the columns that the format keeps together, as one list or array
    matrix: Array | None = None  # their values side by side, which need not be copied together
    sample_shape: tuple[int, ...] = ()  # of that list, if it is nested
    is_sparse: bool = False  # columns of zeros at either end may not have been written
    arrow: Any = None  # the Arrow table that it came from, if its types were declared
    has_range_index: bool = False  # pandas stores an index 0, 1, 2… in Parquet as a remark only
    separator: str = ""  # between its cells, if it is text; `;` goes with decimal commas
    notes: tuple[str, ...] = ()  # on what the decoder passed over

    @classmethod
    def of(cls, where: str, values: Array, labels: Column | None = None) -> Table:
        """From an array with a row for each sample. Any `labels` become its first column."""
        if fields := values.dtype.names:
            return cls(where, [Column.of(values[name], name) for name in fields])
        rows = flattened(values)
        columns = [Column.of(column) for column in rows.T]
        if rows.dtype.kind not in "iuf":
            return cls(where, columns)
        if labels is None:
            return cls(where, columns, vector=range(len(columns)), matrix=rows)
        vector = range(1, len(columns) + 1)
        return cls(where, [labels, *columns], label=0, vector=vector, matrix=rows)

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def __getitem__(self, column: int) -> Column:
        return self.columns[column]

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached_property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def has_header(self) -> bool:
        return any(self.headings)

    @property
    def is_mostly_vector(self) -> bool:
        return 2 * len(self.vector) > self.width

    def title(self, column: int) -> str:
        """What messages and options call a column."""
        return self.headings[column] or f"column {column + 1}"

    def place_of(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"row {row + 1}, line {self.lines[row]}"

    def numbers(self, columns: Sequence[int], gaps: bool = False) -> Array:
        """Those columns side by side. A cell that is no number is refused, unless it is one of
        the `gaps` that are allowed. Those become NaN.
        """
        for column in columns:
            if self[column].stray is not None:
                self.refuse(self[column].stray or 0, column)
            if self[column].kind is not Kind.NUMBER:
                self.refuse(_first_word(self[column]), column)
        values = self.side_by_side(columns)
        if not are_usable(values):
            sizes = np.abs(values, dtype=np.float64)
            unusable = sizes >= LARGEST_VALUE if gaps else ~(sizes < LARGEST_VALUE)
            for row, at in np.argwhere(unusable)[:1].tolist():
                self.refuse(row, columns[at])
        return values

    def side_by_side(self, columns: Sequence[int], rows: Array | slice = slice(None)) -> Array:
        """Some rows of some columns of numbers, unchecked."""
        first, last, vector = columns[0], columns[-1], self.vector
        in_a_run = list(columns) == list(range(first, last + 1))
        if self.matrix is not None and in_a_run and first in vector and last in vector:
            return self.matrix[rows, first - vector.start : last + 1 - vector.start]
        values = [self[column].values[rows] for column in columns]
        stack = np.empty(
            (len(values), len(values[0])), np.result_type(*{each.dtype for each in values})
        )
        in_parallel(
            "",
            len(values),
            1 + 2**22 // (stack.shape[1] + 1),
            lambda part: np.stack(values[part], out=stack[part]),
        )
        return stack.T

    def refuse(self, row: int, column: int) -> NoReturn:
        """Stop at a cell that should hold a number."""
        heading = self.headings[column]
        headed = f" (it is headed {heading})" if heading else ""
        raise DataError(
            f"{self.where}: {self.place_of(row)}, column {column + 1} holds "
            f"{self[column].cell(row)[:20]!r}, not a number{headed}"
        )

    def take(self, rows: Array) -> Table:
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            lines=None if self.lines is None else self.lines[rows],
            matrix=None if self.matrix is None else self.matrix[rows],
            arrow=None if self.arrow is None else self.arrow.take(rows),
        )

    def with_columns(self, changed: dict[int, Column]) -> Table:
        return replace(
            self, columns=[changed.get(at, each) for at, each in enumerate(self.columns)]
        )

    def headed(self, headings: Sequence[str]) -> Table:
        pairs = zip(self.columns, headings, strict=True)
        return replace(self, columns=[replace(column, heading=text) for column, text in pairs])


def _first_word(column: Column) -> int:
    words = (row for row, text in enumerate(column.values) if text and not is_number(text))
    return next(words, 0)


def distinct_cells(cells: Any) -> tuple[list[Any], Array]:
    """The different values of an Arrow array, and each cell's place among them."""
    encoded = cells.dictionary_encode(null_encoding="encode")
    return encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices)


def are_usable(values: Array) -> bool:
    """Whether they are free of NaN and of infinite or absurd values."""
    if values.dtype.kind != "f" or not values.size:
        return True
    return float(values.min()) > -LARGEST_VALUE and float(values.max()) < LARGEST_VALUE


def narrowed(values: Array) -> Array:
    """As bytes, if that loses nothing."""
    narrow = np.nan_to_num(values).clip(0, 255).astype(np.uint8)
    return narrow if np.array_equal(narrow, values) else values


def _number_as_text(cell: str, value: float) -> str | None:
    """As it is written, unless it is formatted, like `$5` or `1.250,00`."""
    return label_text(cell) if np.isnan(value) or number_in(cell) == value else number_text(value)

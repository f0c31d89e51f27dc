"""Columns of numbers, text or picture files, as the decoders of tables return them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import NoReturn

import numpy as np

from knn_tui.core.dataset import Array, flattened
from knn_tui.core.errors import DataError

LARGEST_VALUE = 1e100  # squares of sums of these still fit a float


@dataclass(frozen=True, eq=False)
class Table:
    where: str
    blocks: list[Array]  # side by side: (rows, columns) of numbers, or (rows, 1) of objects
    heads: list[str] = field(default_factory=list)  # one for each column, or none
    lines: Array | None = None  # each row's line in its file
    label_column: int | None = None  # if the format itself says which it is
    picture_column: int | None = None  # holds the bytes of a picture file
    sample_shape: tuple[int, ...] = ()  # if the format declares one
    vector_columns: range | None = None  # if the format keeps a sample's values in one list
    sparse: bool = False  # columns of zeros at either end may not be as they were written

    @classmethod
    def of(cls, where: str, values: Array) -> "Table":
        rows = flattened(values)
        if rows.dtype.kind in "biuf":
            return cls(where, [rows])
        return cls(where, [column[:, None].astype(object) for column in rows.T])

    def __len__(self) -> int:
        return len(self.blocks[0])

    @cached_property
    def _places(self) -> list[tuple[int, int]]:
        """Each column's block, and its place in it."""
        return [(at, n) for at, block in enumerate(self.blocks) for n in range(block.shape[1])]

    @property
    def width(self) -> int:
        return len(self._places)

    def head(self, column: int) -> str:
        return self.heads[column] if self.heads else ""

    def cells(self, column: int) -> Array:
        block, at = self._places[column]
        return self.blocks[block][:, at]

    def is_numeric(self, column: int) -> bool:
        """A few cells that are no numbers are damage, which must not change what a column is."""
        cells = self.cells(column)
        if cells.dtype != object:
            return True
        some = [cell for cell in cells[:: len(cells) // 200 + 1] if cell not in ("", "?", None)]
        return 2 * sum(is_number(str(cell).replace(",", "")) for cell in some) > len(some)

    def numbers(self, columns: Sequence[int], rows: Array | slice = slice(None)) -> Array:
        """Those columns as one array. Any cell among them that is no number is refused."""
        values = self._numbers(columns, rows)
        if not are_usable(values):
            row, at = np.argwhere(~(np.abs(values, dtype=np.float64) < LARGEST_VALUE))[0]
            self.blame(np.arange(len(self))[rows][row], columns[at])
        return values

    def glimpse(self, columns: Sequence[int], rows: Array | slice = slice(None)) -> Array:
        """The same with 0 for such cells, for columns that may yet turn out to hold labels."""
        values = self._numbers(columns, rows)
        return (
            values
            if are_usable(values)
            else np.where(np.abs(values, dtype=np.float64) < LARGEST_VALUE, values, 0)
        )

    def _numbers(self, columns: Sequence[int], rows: Array | slice) -> Array:
        parts = []
        for block, places in groupby((self._places[c] for c in columns), lambda place: place[0]):
            values, at = self.blocks[block][rows], [n for _, n in places]
            if values.dtype == object:
                parts.append(narrowed(_as_numbers(values[:, 0].tolist()))[:, None])
            else:
                in_a_run = at == list(range(at[0], at[-1] + 1))
                parts.append(values[:, at[0] : at[-1] + 1] if in_a_run else values[:, at])
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def place_of(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"row {row + 1}, line {self.lines[row]}"

    def headed(self, heads: list[str]) -> "Table":
        return replace(self, heads=heads)

    def blame(self, row: int, column: int) -> NoReturn:
        head = f" (it is headed {self.heads[column]})" if self.head(column) else ""
        cell = str(self.cells(column)[row])[:20]
        place = f"{self.place_of(row)}, column {column + 1}"
        raise DataError(f"{self.where}: {place} holds {cell!r}, not a number{head}")

    def take(self, rows: Array) -> "Table":
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, blocks=[block[rows] for block in self.blocks], lines=lines)

    def followed_by(self, others: Sequence["Table"]) -> "Table":
        """With the rows of other parts of the same table."""
        for other in others:
            if (other.heads, other._places) != (self.heads, self._places):
                raise DataError(f"{other.where}: its columns are not those of {self.where}")
        parts = zip(*(part.blocks for part in (self, *others)), strict=True)
        return replace(self, blocks=list(map(np.concatenate, parts)), lines=None)


def are_usable(values: Array) -> bool:
    """Whether they are free of NaN and of infinite or absurd values."""
    if values.dtype.kind != "f" or not values.size:
        return True
    return float(values.min()) > -LARGEST_VALUE and float(values.max()) < LARGEST_VALUE


def number_in(cell: object) -> float:
    """NaN unless it is a finite number."""
    text = "" if isinstance(cell, bytes) else str(cell)
    try:
        value = float(text)
    except ValueError:
        return math.nan
    return value if math.isfinite(value) and text.isascii() and "_" not in text else math.nan


def is_number(cell: object) -> bool:
    return not math.isnan(number_in(cell))


def _as_numbers(cells: list[object]) -> Array:
    values = {cell: number_in(cell) for cell in set(cells)}
    return np.fromiter(map(values.get, cells), float, len(cells))


def narrowed(values: Array) -> Array:
    """As bytes, if that loses nothing."""
    narrow = np.nan_to_num(values).clip(0, 255).astype(np.uint8)
    return narrow if np.array_equal(narrow, values) else values

"""Giving a type to a column of text, as from a CSV file or a workbook."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
from pyarrow import compute

from knn_tui.core.dataset import Array, objects
from knn_tui.files.cells import formatted_number_in, is_date, is_gap, label_text, looks_numeric
from knn_tui.files.table import Column, Kind, distinct_cells, narrowed

FEW = 10  # different values, such as the answers to a question
RARE = 0.02  # the share of a column's cells that may be typing errors


def parsed_column(heading: str, cells: pa.Array, decimal_mark: str = ".") -> Column:
    """Numbers, dates or text. `decimal_mark` says whether `1,065` is about one or a thousand."""
    if decimal_mark == "." and (plain := _plain_numbers(cells)) is not None:
        return Column(heading, Kind.NUMBER, plain, written=cells)

    distinct, places = distinct_cells(cells)
    distinct = [cell.strip() for cell in distinct]
    known = [cell for cell in distinct if not is_gap(cell)]
    kind = Kind.DATE if known and all(map(is_date, known)) else Kind.TEXT
    if not known or any(map(looks_numeric, known[:1000])):
        numbers = _numbers_in(distinct, decimal_mark)
        is_word = np.isnan(numbers) & [not is_gap(cell, among_numbers=True) for cell in distinct]
        kind = _kind_of_mixture(~np.isnan(numbers), is_word, np.bincount(places))
        if kind is Kind.NUMBER:
            stray = int(is_word[places].argmax()) if is_word.any() else None
            return Column(heading, kind, numbers[places], written=cells, stray=stray)
    return Column(heading, kind, objects(map(label_text, distinct))[places], written=cells)


def as_if_untyped(column: Column) -> Column:
    """A column of declared text, as it would be read from a CSV file. Any other stays as it is."""
    if column.kind is not Kind.TEXT or column.written is not None:
        return column
    return parsed_column(column.heading, pa.array(column.values, pa.string()).fill_null(""))


def _plain_numbers(cells: pa.Array) -> Array | None:
    """The quick way, for a column that holds nothing but numbers such as `-1.5` and gaps."""
    with suppress(pa.ArrowInvalid):
        cells[:1000].cast(pa.float64())  # Arrow is slow to fail on a long column
        return narrowed(np.from_dlpack(cells.cast(pa.float64())))
    is_number = compute.match_substring_regex(cells, r"^-?\d+(\.\d*)?([eE][-+]?\d\d?)?$")
    others = cells.filter(compute.invert(is_number)).unique().to_pylist()
    if not all(map(is_gap, others)):
        return None
    return np.from_dlpack(compute.if_else(is_number, cells, "nan").cast(pa.float64()))


def _numbers_in(cells: list[str], decimal_mark: str) -> Array:
    """With the table's decimal mark, unless the other one makes numbers of more cells."""
    usual = np.array([formatted_number_in(cell, decimal_mark) for cell in cells])
    if decimal_mark == "," or not np.isnan(usual).any():
        return usual
    other = np.array([formatted_number_in(cell, ",") for cell in cells])
    return other if np.isnan(other).sum() < np.isnan(usual).sum() else usual


def _kind_of_mixture(is_number: Array, is_word: Array, counts: Array) -> Kind:
    """Of a column whose different values occur `counts` times each.

    `2, 3, 4, more` is text. A word among many different numbers, or a rare one, is a stray in a
    column of numbers. Many words among many numbers are codes, such as those of tickets.
    """
    numbers, words = counts[is_number].sum(), counts[is_word].sum()
    if words > numbers:
        return Kind.TEXT
    if words <= max(1, RARE * numbers):
        return Kind.NUMBER
    if is_number.sum() <= FEW:
        return Kind.TEXT
    return Kind.NUMBER if is_word.sum() <= FEW else Kind.OTHER

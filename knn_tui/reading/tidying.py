"""What is put right in a table before its columns get their roles."""

import re
from dataclasses import replace

import numpy as np

from knn_tui.core.settings import Source
from knn_tui.files.cells import is_number
from knn_tui.files.naming import label_rank
from knn_tui.files.table import Column, Kind, Table
from knn_tui.reading.schema import FEW_VALUES, column_named

TOTALS = r"(grand )?(totals?|sum|average|mean):?"


def tidied(table: Table, source: Source) -> Table:
    return _with_numbers_mended(_without_totals(table), source)


def _without_totals(table: Table) -> Table:
    """A spreadsheet may end in a row that is headed `Total`, and adds up the others."""
    last = len(table) - 1

    def heads_totals(column: Column) -> bool:
        """Unless it is a category, as in good, average and poor."""
        is_word = re.fullmatch(TOTALS, column.cell(last), re.I)
        return bool(is_word) and np.count_nonzero(column.texts == column.texts[last]) == 1

    if table.lines is None or last < 2 or not any(map(heads_totals, (table[0], table[-1]))):
        return table
    note = f"{table.where}: left out: line {table.lines[last]}, which holds the totals"
    return _without_totals(replace(table.take(np.arange(last)), notes=(*table.notes, note)))


def _with_numbers_mended(table: Table, source: Source) -> Table:
    """One `?` among many different numbers makes pandas keep them all as text. They are parsed."""
    label = column_named(table, source.labels) if source.labels else None

    def is_spoilt(column: Column) -> bool:
        if column.kind is not Kind.TEXT or column.written is not None:
            return False
        if not any(map(is_number, column.values[:100])):
            return False
        texts = set(column.values) - {None}
        numbers = sum(map(is_number, texts))
        return (
            0 < len(texts) - numbers <= FEW_VALUES < numbers and label_rank(column.heading) is None
        )

    if not (spoilt := [c for c in range(table.width) if c != label and is_spoilt(table[c])]):
        return table

    from knn_tui.files.decoders.untyped import as_if_untyped  # imports Arrow

    return table.with_columns({c: as_if_untyped(table[c]) for c in spoilt})

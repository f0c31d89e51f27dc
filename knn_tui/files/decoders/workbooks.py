"""Excel and OpenDocument workbooks, each as a list of its sheets."""

import io
import zipfile
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from knn_tui.files.cells import number_text
from knn_tui.files.decoders.delimited import is_unused
from knn_tui.files.decoders.headers import FIRST_ROWS, header_of
from knn_tui.files.limits import MAX_BYTES, MAX_WORKBOOK_CELLS, refuse_over
from knn_tui.files.sources import File, decoded_as
from knn_tui.files.table import Column, Kind, Table

FEW_CODES = 20  # more different numbers are amounts, some of which were typed as text
Rows = list[tuple[int, list[str]]]  # each with its number in the sheet


def sheets_in(file: File) -> list[File]:
    """The visible sheets that hold a table. A cover page or a chart does not."""
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    content, sheets = file.read(MAX_BYTES), {}
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        refuse_over(MAX_BYTES, unpacked, "unpacked bytes", str(file))
    with decoded_as("workbook", file):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                try:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                    merged = sheet.merged_cell_ranges or []
                except MergedCellsNotSupported:  # as in OpenDocument
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                    merged = []
                sheets[about.name] = _rows(sheet, merged, file)
    tables = {name: rows for name, rows in sheets.items() if len(rows) > 1}
    wide = {name: rows for name, rows in tables.items() if len(rows[0][1]) > 1}
    return [
        file.member([name], partial(_table, f"{file}/{name}", rows))
        for name, rows in (wide or tables).items()
    ]


def _rows(sheet: Any, merged: list[Any], file: File) -> Rows:
    """A cell that is merged down several rows holds for each of them."""
    refuse_over(MAX_WORKBOOK_CELLS, sheet.height * sheet.width, "cells", str(file))
    top, left = sheet.start or (0, 0)
    rows = [[_text(cell) for cell in row] for row in sheet.to_python()]
    for (first, column), (last, _) in merged:
        if first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return [(number, row) for number, row in enumerate(rows, top + 1) if any(row)]


def _text(cell: object) -> str:
    return number_text(cell) or "" if isinstance(cell, float) else str(cell).strip()


def _table(where: str, rows: Rows) -> Table:
    """People type numbers as text and gaps as `?` here too, so the cells are parsed like CSV's."""
    import pyarrow as pa

    from knn_tui.files.decoders.untyped import parsed_column

    headings, start = header_of(where, [row for _, row in rows[:FIRST_ROWS]])
    end = _start_of_footnotes(rows, start)
    lines, cells = zip(*rows[start:end], strict=True)
    columns = [
        _unmerged(parsed_column(heading, pa.array(column, pa.string())))
        for heading, column in zip(headings, zip(*cells, strict=True), strict=True)
    ]
    used = [column for column in columns if not is_unused(column)]
    notes = [f"{where}: left out: the notes from line {line} on" for line, _ in rows[end:][:1]]
    return Table(where, used or columns, np.array(lines), notes=tuple(notes))


def _start_of_footnotes(rows: Rows, start: int) -> int:
    """Below a blank row at the end, lines that fill just one of several columns."""
    end = len(rows)
    for at in range(len(rows) - 1, start, -1):
        line, cells = rows[at]
        if len(cells) < 3 or sum(map(bool, cells)) > 1:
            break
        if line > rows[at - 1][0] + 1:
            end = at
    return end


def _unmerged(column: Column) -> Column:
    """A number has one spelling here, so `3.1` beside `3.10` is text, as versions are."""
    if column.kind is not Kind.NUMBER or column.stray is not None or column.variety > FEW_CODES:
        return column
    if len(set(column.as_written[~column.gaps])) == len(set(column.texts[~column.gaps])):
        return column
    return Column(column.heading, Kind.TEXT, column.as_written, written=column.written)

"""A table of cells with a cursor that its view moves. Its headings never scroll away."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from textual.message import Message
from textual.widgets import DataTable

from knn_tui.output.text import Line, abridged, fitted, say, width_of
from knn_tui.tui.styling import content

MOST = 40  # rows and columns at a time; of a larger table, the part round the cursor


@dataclass(frozen=True)
class Cells:
    key: Hashable  # the table is filled anew only when this changes
    rows: Sequence[str]
    columns: Sequence[str]
    cell: Callable[[int, int], Line]
    corner: str = ""
    fact_heads: Sequence[str] = ()  # more columns, which the cursor does not enter
    facts: Callable[[int], list[Line]] = lambda _: []


class Matrix(DataTable[Any], can_focus=False):
    @dataclass
    class Picked(Message):
        row: int
        column: int

    def __init__(self, **more: Any) -> None:
        super().__init__(fixed_columns=1, cell_padding=0, **more)
        self._cells: Cells | None = None
        self._filled: Hashable = None
        self._cursor = self._origin = 0, 0

    def show(self, cells: Cells, cursor: tuple[int, int]) -> None:
        self._cells, self._cursor = cells, cursor
        self._refill()

    def on_resize(self) -> None:
        self._refill()

    def _refill(self) -> None:
        if (cells := self._cells) is None:
            return
        rows, columns = (
            _window(len(heads), at, start)
            for heads, at, start in zip(
                (cells.rows, cells.columns), self._cursor, self._origin, strict=True
            )
        )
        self._origin = rows.start, columns.start
        if self._filled != (key := (cells.key, self._origin, self.size.width)):
            self._filled = key
            self._fill(cells, rows, columns)
        self.move_cursor(
            row=self._cursor[0] - rows.start, column=self._cursor[1] - columns.start + 1
        )

    def _fill(self, cells: Cells, rows: range, columns: range) -> None:
        each = self.size.width // (1 + len(columns) + len(cells.fact_heads))
        names = [abridged(cells.columns[x], min(max(each + 1, 7), 20)) for x in columns]
        lines = [[say(head, "strong") for head in (cells.corner, *names)]]
        lines[0] += [say(head, "dim") for head in cells.fact_heads]
        for y in rows:
            name = say(abridged(cells.rows[y], 20), "strong")
            lines.append([name, *(cells.cell(y, x) for x in columns), *cells.facts(y)])
        widths = [max(map(width_of, column)) for column in zip(*lines, strict=True)]
        if (even := max(widths[1 : len(columns) + 1])) <= 4:  # so that the diagonal is straight
            widths[1 : len(columns) + 1] = [even] * len(columns)
        space = min(3, max(1, (self.size.width - 2 - sum(widths)) // len(widths)))
        widths = [widths[0] + 1, *(width + space for width in widths[1:])]
        room = self.size.width - self.styles.scrollbar_size_vertical * (
            len(rows) >= self.size.height
        )
        whole = sum(end <= room for end in accumulate(widths))
        if 1 < whole < len(widths):  # half a column would show k=13 as k=1
            widths[0] += room - sum(widths[:whole])
            lines[0][0] = say("more →", "dim")
        head, *body = (
            [
                content(fitted(cell, width, "right" if at else "left"))
                for at, (cell, width) in enumerate(zip(line, widths, strict=True))
            ]
            for line in lines
        )
        self.clear(columns=True)
        for label, width in zip(head, widths, strict=True):
            self.add_column(label, width=width)  # type: ignore[arg-type]
        self.add_rows(body)

    def on_data_table_cell_highlighted(self, event: DataTable.CellHighlighted) -> None:
        event.stop()

    def on_click(self, event: Any) -> None:
        row, column = (event.style.meta.get(name, -1) for name in ("row", "column"))
        event.prevent_default()
        if self._cells and row >= 0 and 0 < column <= min(len(self._cells.columns), MOST):
            self.post_message(self.Picked(self._origin[0] + row, self._origin[1] + column - 1))


def _window(count: int, cursor: int, start: int) -> range:
    if not start <= cursor < start + MOST:
        start = cursor - MOST // 2
    start = max(0, min(start, count - MOST))
    return range(start, min(start + MOST, count))

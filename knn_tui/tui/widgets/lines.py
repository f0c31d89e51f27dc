"""Lines of styled text, in a stock widget."""

from typing import Any

from textual.widgets import Static

from knn_tui.output.text import Block, Line
from knn_tui.tui.styling import content


class Lines(Static):
    ALLOW_SELECT = False

    def __init__(self, lines: Block | None = None, **more: Any) -> None:
        self._lines = lines or []
        super().__init__(content(*self._lines), **more)
        self.auto_links = False  # what can be clicked keeps its own colour

    def show(self, *lines: Line, layout: bool = False) -> None:
        """Ask for a new `layout` only if the widget's size follows from its text."""
        if list(lines) != self._lines:
            self._lines = list(lines)
            self.update(content(*lines), layout=layout)

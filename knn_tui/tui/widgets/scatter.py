"""A plane or a map, on which the mouse can point."""

from dataclasses import dataclass

from textual import events
from textual.message import Message

from knn_tui.output import scatter
from knn_tui.output.text import Block
from knn_tui.tui.widgets.painted import Painted


class ScatterPlot(Painted):
    @dataclass
    class Pointed(Message):
        column: int
        row: int

    class Resized(Message):
        pass

    def paint(self, subject: scatter.Scene, width: int, height: int) -> Block:
        return scatter.drawn(subject)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        if (at := event.get_content_offset(self)) is not None:
            self.post_message(self.Pointed(*at))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.on_mouse_down(event)

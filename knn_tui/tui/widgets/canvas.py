"""The Draw view's canvas: a picture with a pen on it, which the mouse can move."""

from dataclasses import dataclass
from typing import Any

from textual import events
from textual.message import Message

from knn_tui.core.dataset import Array
from knn_tui.output import pictures
from knn_tui.output.pictures import Image, Look, Size
from knn_tui.output.text import Block, marked
from knn_tui.tui.sketch import SIDE, Point
from knn_tui.tui.widgets.painted import Painted


@dataclass(frozen=True, eq=False)
class Drawing:
    ink: Array
    look: Look
    pen: Point
    down: bool


class DrawingCanvas(Painted):
    @dataclass
    class Dragged(Message):
        point: Point
        starting: bool
        erasing: bool

    def __init__(self, **more: Any) -> None:
        super().__init__(**more)
        self._button: int | None = None

    def paint(self, subject: Drawing, width: int, height: int) -> Block:
        look = subject.look._replace(style="auto") if subject.look.style == "grid" else subject.look
        filling = pictures.scaled(subject.ink, 2 * height, width)
        lines = pictures.drawn(Image(filling), look, Size(width, height))
        y, x = subject.pen[0] * height // SIDE, subject.pen[1] * width // subject.ink.shape[1]
        lines[y] = marked(lines[y], x, "●" if subject.down else "+", "cursor")
        return lines

    def _point(self, event: events.MouseEvent) -> Point:
        x, y = event.screen_offset - self.content_region.offset
        across = self.subject.ink.shape[1] if self.subject else SIDE
        return y * SIDE // self.size.height, x * across // self.size.width

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.get_content_offset(self) is not None:
            self._button = event.button
            self.capture_mouse()
            self.post_message(self.Dragged(self._point(event), True, event.button == 3))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._button is not None and self.size:
            self.post_message(self.Dragged(self._point(event), False, self._button == 3))

    def on_mouse_up(self) -> None:
        self._button = None
        self.release_mouse()

    def on_hide(self) -> None:
        self.on_mouse_up()

"""A picture of writing with its boxes, and a list of such pictures beside their readings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from textual import events
from textual.message import Message

from knn_tui.output.pictures import Size
from knn_tui.output.sheets import Frame, Scene, scene_lines
from knn_tui.output.text import Block, fitted, gap, padded, say
from knn_tui.tui.widgets.painted import Painted


class ScenePainter(Painted):
    def scene_lines(self, scene: Scene, x: int, y: int, room: Size) -> Block:
        """Exactly as large as the room, with the scene in its middle."""
        if not (look := self.usable(scene.look)).cell:
            return scene_lines(scene, room)
        self.inset(scene.pixels(scene.viewport(room)), look, x, y, room)
        return [gap(room.columns)] * room.rows


class SheetView(ScenePainter):
    """Shows a Scene."""

    @dataclass
    class Pointed(Message):
        """A click, which is a frame without any size, or a drag."""

        frame: Frame

    _pressed: tuple[int, int] | None = None

    def paint(self, subject: Scene, width: int, height: int) -> Block:
        return self.scene_lines(subject, 0, 0, Size(width, height))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._pressed = event.get_content_offset(self)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        first, last, self._pressed = self._pressed, event.get_content_offset(self), None
        if not (self.subject and first is not None and last is not None):
            return
        viewport, grain = self.subject.viewport(Size(*self.size)), self.subject.grain
        margin = (np.array(self.size) - np.ceil(np.divide(viewport.size, grain))) // 2
        cells = np.sort([first, last], axis=0) + (0.5 if first == last else [[0], [1]])
        (left, top), (right, bottom) = viewport.corner + (cells - margin) * grain / viewport.scale
        self.post_message(self.Pointed(Frame(top, left, bottom, right)))


class Entry(NamedTuple):
    scene: Scene | None  # None if the picture can no longer be read
    beside: Block


@dataclass(frozen=True, eq=False)
class Entries:
    count: int
    entry: Callable[[int], Entry]
    cursor: int


class SheetList(ScenePainter):
    """Shows Entries, a screenful at a time, so that a picture stays put as the cursor moves."""

    @dataclass
    class Picked(Message):
        place: int

    @property
    def _rows(self) -> int:
        """Of each entry, of which the last is blank."""
        return 4 if self.size.height < 28 else 5

    @property
    def per_screen(self) -> int:
        return max((self.size.height + 1) // self._rows, 1)

    @property
    def room(self) -> Size:
        """For each picture."""
        return Size(max(self.size.width // 2 - 1, 1), self._rows - 1)

    def _shown(self, entries: Entries) -> range:
        first = entries.cursor - entries.cursor % self.per_screen
        return range(first, min(first + self.per_screen, entries.count))

    def paint(self, subject: Entries, width: int, height: int) -> Block:
        lines: Block = []
        room = self.room
        for at in self._shown(subject):
            scene, beside = subject.entry(at)
            drawn = (
                self.scene_lines(scene, 1, len(lines), room)
                if scene
                else [gap(room.columns)] * room.rows
            )
            mark = say("▌" if at == subject.cursor else " ", "query")
            for left, right in zip(drawn, padded(beside, room.rows), strict=True):
                lines.append(fitted(mark + left + gap(1) + right, width))
            lines.append([])
        return lines

    def on_click(self, event: events.Click) -> None:
        if self.subject and (at := event.get_content_offset(self)) is not None:
            shown = self._shown(self.subject)
            self.post_message(self.Picked(min(shown.start + at.y // self._rows, shown[-1])))

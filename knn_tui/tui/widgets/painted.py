"""What we paint ourselves: mostly pictures. Painting only draws what it has been given."""

import sys
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.reactive import reactive
from textual.strip import Strip
from textual.widget import Widget

from knn_tui.core.dataset import Array
from knn_tui.output import charts, pictures
from knn_tui.output.pages import page_lines
from knn_tui.output.pictures import Image, Look, Size
from knn_tui.output.text import Block, Line, fitted, rich_style
from knn_tui.tui import graphics
from knn_tui.tui.styling import STYLES

if TYPE_CHECKING:
    from knn_tui.writing.pages import Place  # which would import SciPy


class Painted(Widget):
    ALLOW_SELECT = False
    subject: reactive[Any] = reactive(None)

    def __init__(self, **more: Any) -> None:
        super().__init__(**more)
        self._painted: tuple[Any, Any, list[Strip]] = None, None, []
        self._insets: list[graphics.Inset] = []
        self._kitty_pictures: list[Any] = []
        self._is_covered = False

    @property
    def _terminal(self) -> Any:
        return vars(self.app)["terminal"]

    def usable(self, look: Look) -> Look:
        """A real picture would be drawn over a dialog, so behind one it gives way to characters."""
        return look._replace(cell=None) if self._is_covered else look

    def inset(self, pixels: Array, look: Look, x: int, y: int, room: Size) -> None:
        """While painting, put a real picture in the middle of some room that is left blank."""
        assert look.cell
        columns, rows = -(-pixels.shape[1] // look.cell[0]), -(-pixels.shape[0] // look.cell[1])
        x, y = x + (room.columns - columns) // 2, y + (room.rows - rows) // 2
        self._insets.append(graphics.Inset(pixels, x, y))

    def render_lines(self, crop: Region) -> list[Strip]:
        terminal = self._terminal
        if terminal.cell and self._is_covered == self.screen.is_active:
            self._is_covered, self._painted = not self._is_covered, (None, None, [])
            self.refresh()
        strips = super().render_lines(crop)
        if self._insets and strips and not terminal.is_kitty:
            # Last of all, since any character that is written there rubs a Sixel picture out.
            sixels = [graphics.sixel(each, *self.content_region.offset) for each in self._insets]
            strips = [*strips[:-1], Strip([*strips[-1], *sixels], strips[-1].cell_length)]
        return strips

    def paint(self, subject: Any, width: int, height: int) -> Block:
        """Shorter lines are centred."""
        raise NotImplementedError

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted = None, None, []

    def render_line(self, y: int) -> Strip:
        subject, size, strips = self._painted
        if subject is not self.subject or (y == 0 and size != self.size) or not strips:
            strips = self._strips(self.subject, *self.size)
            self._painted = self.subject, self.size, strips
        return strips[min(y, len(strips) - 1)]

    def _strips(self, subject: Any, width: int, height: int) -> list[Strip]:
        """One for each line, and a blank one to spare."""
        base = self.visual_style.rich_style
        styles = {"": base}

        def style(role: str) -> Style:
            if role[:1] == "#":
                return _cell_style(role)
            if role not in styles:
                styles[role] = base + self.app.stylesheet.parse_style(STYLES[role]).rich_style
            return styles[role]

        def strip(line: Line) -> Strip:
            # Each change of style costs bytes on the wire, so spans of one role are joined.
            runs = groupby(fitted(line, width, "centre"), attrgetter("role"))
            segments = [
                Segment("".join([span.text for span in run]), style(role)) for role, run in runs
            ]
            return Strip(segments, width)

        self._insets = []
        block = self.paint(subject, width, height) if subject is not None and width else []
        strips = [*map(strip, block[:height]), Strip.blank(width, base)]
        return self._with_kitty_pictures(strips, height)

    def _with_kitty_pictures(self, strips: list[Strip], height: int) -> list[Strip]:
        while self._kitty_pictures:
            self._kitty_pictures.pop().cleanup()
        terminal = self._terminal
        for inset in self._insets if terminal.is_kitty else ():
            self._kitty_pictures.append(picture := graphics.kitty_picture(inset, terminal.cell))
            strips = strips + strips[-1:] * (height + 1 - len(strips))
            for y, segments in enumerate(
                self.app.console.render_lines(picture, pad=False), inset.y
            ):
                own = Strip(segments)
                after = strips[y].crop(inset.x + own.cell_length)
                strips[y] = Strip.join([strips[y].crop(0, inset.x), own, after])
        return strips


@lru_cache(maxsize=8192)
def _cell_style(role: str) -> Style:
    return Style.parse(rich_style(role))


@dataclass(frozen=True, eq=False)
class Figure:
    """A picture with its captions."""

    image: Image
    look: Look
    above: Block = field(default_factory=list)
    below: Block = field(default_factory=list)
    widest: int = sys.maxsize


class OnPage(NamedTuple):
    place: Place
    look: Look


class PageMap(Painted):
    """The writing round one glyph, which has a box."""

    def paint(self, subject: OnPage, width: int, height: int) -> Block:
        return page_lines(
            subject.place.page, subject.look, Size(width, height), subject.place.number
        )


class Picture(Painted):
    """Shows a Figure, as large as there is room for."""

    def paint(self, subject: Figure, width: int, height: int) -> Block:
        rows = max(height - len(subject.above) - len(subject.below), 1)
        width = min(width, subject.widest)
        # An odd width leaves a gap between one picture and the next.
        room, look = Size(width - width % 2, rows), self.usable(subject.look)
        pixels = pictures.real_pixels(subject.image, look, room) if room.columns else None
        if pixels is None or not look.cell:
            drawn = pictures.drawn(subject.image, look, room)
        else:
            drawn = [[]] * -(-len(pixels) // look.cell[1])
        lines = [*subject.above, *drawn, *subject.below]
        # Values start at the top, so that they are level with those beside them.
        above: Block = [] if subject.image.values else [[]] * ((height - len(lines)) // 2)
        if pixels is not None:
            self.inset(
                pixels, look, 0, len(above + subject.above), Size(self.size.width, len(drawn))
            )
        return above + lines


@dataclass(frozen=True, eq=False)
class Run:
    wrong: Array
    rejected: Array
    position: int


class RunStrip(Painted):
    """The whole test set in a line, with its errors marked."""

    @dataclass
    class Picked(Message):
        position: int

    def paint(self, subject: Run, width: int, height: int) -> Block:
        return [
            fitted(
                charts.run_strip(subject.wrong, subject.rejected, subject.position, width), width
            )
        ]

    def on_click(self, event: events.Click) -> None:
        if self.subject and (at := event.get_content_offset(self)):
            count = len(self.subject.wrong)
            self.post_message(self.Picked(at.x * count // min(self.size.width, count)))

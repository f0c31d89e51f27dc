"""What we paint ourselves: pictures and charts. Painting only draws what it has been given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.reactive import reactive
from textual.strip import Strip
from textual.widget import Widget

from knn_tui.dataset import Array
from knn_tui.render import charts, pictures
from knn_tui.render.pictures import Image, Look, Size
from knn_tui.render.text import Block, fitted, padded, rich_style
from knn_tui.tui.styling import STYLES


class Painted(Widget):
    ALLOW_SELECT = False
    subject: reactive[Any] = reactive(None)

    def __init__(self, **more: Any) -> None:
        super().__init__(**more)
        self._painted: tuple[Any, Any, list[Strip]] = None, None, []

    def paint(self, subject: Any, width: int, height: int) -> Block:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        subject, setting, strips = self._painted
        if y == 0 or subject is not self.subject:
            now = self.size, self.app.theme, self.rich_style
            if subject is not self.subject or setting != now:
                strips = self._strips(self.subject, *self.size)
                self._painted = self.subject, now, strips
        return strips[y] if y < len(strips) else Strip.blank(self.size.width, self.rich_style)

    def _strips(self, subject: Any, width: int, height: int) -> list[Strip]:
        base, styles = self.rich_style, dict[str, Style]()

        def style(role: str) -> Style:
            if role[:1] == "#":
                return _cell_style(role)
            if role not in styles:
                styles[role] = base + self.app.stylesheet.parse_style(STYLES[role]).rich_style
            return styles[role]

        block = self.paint(subject, width, height) if subject is not None and width else []
        return [
            Strip([Segment(text, style(role)) for text, role, _ in line])
            .adjust_cell_length(width, base)
            .simplify()
            for line in block[:height]
        ]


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


class Picture(Painted):
    """Shows a Figure, as large as there is room for."""

    def paint(self, subject: Figure, width: int, height: int) -> Block:
        rows = max(height - len(subject.above) - len(subject.below), 1)
        drawn = pictures.drawn(subject.image, subject.look, Size(width, rows))
        if subject.above or subject.below:
            lines = padded([*subject.above, *drawn, *subject.below], height)
        else:
            lines = [*([[]] * ((height - len(drawn)) // 2)), *drawn]
        return [fitted(line, width, "centre") for line in lines]


@dataclass(frozen=True, eq=False)
class Plot:
    series: Sequence[charts.Series]
    ticks: Sequence[tuple[float, str]]
    unit: str = "%"


class Chart(Painted):
    def paint(self, subject: Plot, width: int, height: int) -> Block:
        return charts.chart(subject.series, subject.ticks, width, height, subject.unit)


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
        return [charts.run_strip(subject.wrong, subject.rejected, subject.position, width)]

    def on_click(self, event: events.Click) -> None:
        if self.subject and (at := event.get_content_offset(self)):
            count = len(self.subject.wrong)
            self.post_message(self.Picked(at.x * count // min(self.size.width, count)))

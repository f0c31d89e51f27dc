"""A widget that is drawn in one go from a block of text, and only when it is next shown."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from knn_tui.render.text import Block, Line

if TYPE_CHECKING:
    from knn_tui.tui.app import KnnApp


class Painted(Widget):
    ALLOW_SELECT = False
    app: "KnnApp"

    _block: Block | None = None
    _painted_size = (0, 0)

    def paint(self, width: int, height: int) -> Block:
        raise NotImplementedError

    def redraw(self) -> None:
        """Any number of calls between two frames cost one painting."""
        self._block = None
        self.refresh()

    def line(self, y: int) -> Line:
        if self._block is None or self._painted_size != self.size:
            self._block, self._painted_size = self.paint(*self.size), self.size
        return self._block[y] if 0 <= y < len(self._block) else []

    def render_line(self, y: int) -> Strip:
        # Each change of style costs bytes on the wire, so blanks join the run before them.
        texts: list[str] = []
        roles: list[str] = []
        for text, role, _ in self.line(y):
            if roles and (
                role == roles[-1] or (text.isspace() and _seamless(role) and _seamless(roles[-1]))
            ):
                texts[-1] += text
            else:
                texts.append(text)
                roles.append(role)
        palette = self.app.palette
        strip = Strip(
            [Segment(text, palette[role]) for text, role in zip(texts, roles, strict=True)]
        )
        return strip.adjust_cell_length(self.size.width, palette[""])

    async def on_click(self, event: events.Click) -> None:
        x = event.x
        for span in self.line(event.y):
            if (x := x - cell_len(span.text)) < 0:
                if span.action:
                    await self.app.run_action(span.action, self.app.view or self)
                return


def _seamless(role: str) -> bool:
    """Whether a blank in this role looks like any other."""
    return role != "cursor" and not role.startswith("grey")

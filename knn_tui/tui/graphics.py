"""Real pictures, where the terminal draws Sixel or kitty graphics.

The terminal is asked while the app starts, and its answers are taken out of the keys whenever they
come. So nothing waits for it, and a silent one just gets characters.
"""

import os
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.segment import ControlType, Segment
from rich.style import Style

if TYPE_CHECKING:
    from knn_tui.core.dataset import Array

QUESTIONS = "\x1b[16t\x1b[c"  # the size of a character, and then what the terminal can do
_ANSWER = re.compile(r"\x1b\[(?:6;(\d{1,4});(\d{1,4})t|\?([\d;]*)c)")
_UNFINISHED = re.compile(r"\x1b\[(?:6;|\?)[\d;]{0,80}\Z")
_SIXEL = "4"


class Terminal:
    """What its answers have told so far."""

    def __init__(self) -> None:
        name = os.environ.get("TERM", "")
        self.is_kitty = name in ("xterm-kitty", "xterm-ghostty")
        # A multiplexer claims Sixel even if the terminal that it runs in has none.
        self.is_worth_asking = not name.startswith(("tmux", "screen", "linux"))
        self._size: tuple[int, int] | None = None
        self._has_sixel, self._held = False, ""

    @property
    def cell(self) -> tuple[int, int] | None:
        """A character's width and height in pixels, if pictures can be drawn."""
        return self._size if self.is_kitty or self._has_sixel else None

    def without_answers(self, typed: str) -> str:
        """The start of an answer is held back until its end arrives."""
        typed, self._held = self._held + typed, ""
        for height, width, features in _ANSWER.findall(typed):
            if height and int(height) and int(width):
                self._size = int(width), int(height)
            self._has_sixel |= _SIXEL in features.split(";")[1:]
        typed = _ANSWER.sub("", typed)
        if unfinished := _UNFINISHED.search(typed):
            typed, self._held = typed[: unfinished.start()], unfinished[0]
        return typed


class Inset(NamedTuple):
    """A real picture, at a column and a row of a widget's content."""

    pixels: Array  # bytes
    x: int
    y: int


def sixel(inset: Inset, x: int, y: int) -> Segment:
    """Draws it at a place on the screen, and puts the cursor back."""
    picture = _encoded(inset.pixels.tobytes(), inset.pixels.shape)
    text = f"\x1b7\x1b[{y + inset.y + 1};{x + inset.x + 1}H{picture}\x1b8"
    return Segment(text, Style(), [(ControlType.CURSOR_FORWARD, 0)])


@lru_cache(maxsize=64)
def _encoded(content: bytes, shape: tuple[int, ...]) -> str:
    from PIL import Image
    from textual_image._sixel import SixelOptions, image_to_sixels

    picture = Image.frombytes("RGB" if len(shape) > 2 else "L", (shape[1], shape[0]), content)
    return image_to_sixels(picture.convert("RGB"), SixelOptions(colors=96, quantize="maxcoverage"))


def kitty_picture(inset: Inset, cell: tuple[int, int]) -> Any:
    """A Rich renderable of characters that stand for its pixels. `cleanup` frees those."""
    from PIL import Image
    from textual_image._terminal import CellSize, TerminalCapabilities, probe_terminal

    # Told the answers, the library does not ask again, which it could not do under Textual.
    vars(probe_terminal)["_result"] = TerminalCapabilities(CellSize(*cell), sixel=False, tgp=True)
    from textual_image.renderable.tgp import Image as KittyImage

    height, width = inset.pixels.shape[:2]
    columns, rows = (
        min(max(round(side / each), 1), 290)
        for side, each in zip((width, height), cell, strict=True)
    )
    return KittyImage(Image.fromarray(inset.pixels), columns, rows)

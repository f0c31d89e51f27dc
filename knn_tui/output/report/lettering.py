"""Names in any script, in figures: by a font that has their characters, or else by a number."""

import textwrap
from collections.abc import Sequence
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from knn_tui.output.text import abridged, inert

USUAL = "DejaVu Sans"


def legible(figure: Figure, names: Sequence[str], cells: int = 18) -> list[str]:
    """A name that no font can draw becomes like `#1`.

    The key goes into the figure's label, which a report prints, and under the figure as escapes.
    """
    shown = []
    for name in map(inert, names):
        if all(map(_family_with, name)):
            shown.append(abridged(name, cells))
        else:
            shown.append(f"#{len(shown) + 1}")
            figure.set_label(f"{figure.get_label()}{shown[-1]} is {name}. ")
    if key := str(figure.get_label()):
        escaped = key.encode("ascii", "backslashreplace").decode()
        figure.supxlabel(textwrap.fill(escaped, 130, max_lines=4), size=9)
    return shown


def choose_fonts(figure: Figure) -> None:
    for text in figure.findobj(Text):
        families = filter(None, map(_family_with, text.get_text()))
        text.set_fontfamily(list(dict.fromkeys([USUAL, *families, "sans-serif"])))


@cache
def _family_with(character: str) -> str | None:
    return next((name for name in _families() if ord(character) in _characters_of(name)), None)


@cache
def _families() -> list[str]:
    """Last Resort has every character, but only as a box."""
    names = {font.name for font in font_manager.fontManager.ttflist if font.weight == 400}
    return [USUAL, *sorted(name for name in names if not name.startswith("Last Resort"))]


@cache
def _characters_of(family: str) -> set[int]:
    try:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        return set(font_manager.get_font(path).get_charmap())
    except OSError, RuntimeError:  # the font has been removed, or is damaged
        return set()

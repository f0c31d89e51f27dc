"""From roles to the colours of a theme, and from Unicode to ASCII where the terminal needs it."""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

from knn_tui.render.text import GREYS, ROLES, to_ascii

_THEME_COLOURS = {
    "cyan": "text-primary",
    "green": "text-success",
    "red": "text-error",
    "yellow": "text-warning",
    "magenta": "text-accent",
}


class Palette(dict[str, Style]):
    def __init__(self, base: Style, variables: dict[str, str] | None) -> None:
        """Without a theme's variables, roles take the terminal's own colours."""
        self._base, self._variables = base, variables

    def __missing__(self, role: str) -> Style:
        if role.startswith("grey"):
            upper, lower = (_grey(int(shade)) for shade in role.split()[1:])
            style = Style.parse(f"{upper} on {lower}")
        else:
            style = Style.parse(" ".join(map(self._themed, ROLES[role].split())))
        self[role] = self._base + style
        return self[role]

    def _themed(self, word: str) -> str:
        if self._variables is None or word not in _THEME_COLOURS:
            return word
        return Color.parse(self._variables[_THEME_COLOURS[word]].split()[0]).hex6


def _grey(shade: int) -> str:
    """From the 256-colour ramp, which needs fewer bytes than true colour."""
    return f"color({232 + round(shade * 23 / (GREYS - 1))})"


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(_ascii(text), style, control) for text, style, control in segments]


_ascii = lru_cache(maxsize=4096)(to_ascii)

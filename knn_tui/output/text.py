"""Lines of styled text, and the few ways of arranging them.

A span names a role, not a colour, and is never parsed as markup, so any name is safe to show.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from knn_tui.output.terminal import is_unicode, output_encoding


class Span(NamedTuple):
    text: str
    role: str = ""  # one of ROLES
    action: str = ""  # what a click on it does


Line = list[Span]
Block = list[Line]

# The 16 basic colours reach every terminal, and cost the fewest bytes to send.
ROLES = {
    "": "none",
    "dim": "dim",
    "strong": "bold",
    "accent": "cyan",
    "title": "bold cyan",
    "good": "bold green",
    "bad": "bold red",
    "warn": "yellow",
    "doubt": "bold underline yellow",
    "query": "magenta",
    "other": "cyan",
    "cursor": "bold reverse",
}


def rich_style(role: str) -> str:
    """A role like `#f00888` is a cell of a picture: red above, and grey below."""
    if not role.startswith("#"):
        return ROLES[role]
    upper, lower = role[1:4], role[4:]
    return f"on {_colour(lower)}" if upper == lower else f"{_colour(upper)} on {_colour(lower)}"


def _colour(digits: str) -> str:
    """Greys come from the 256-colour ramp, which needs fewer bytes than true colour."""
    if len(set(digits)) > 1:
        return "#" + "".join(2 * digit for digit in digits)
    shade = int(digits[0], 16)
    return (
        f"color({16 if shade == 0 else 231 if shade == 15 else 232 + round((17 * shade - 8) / 10)})"
    )


# Control codes, lone surrogates and the marks that reverse the direction of text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_PLAIN = dict(
    zip(
        "█▆▀▄▓▒░─│╭╮╰╯┤└┃━▌·•●○▲✓✗←→↑↓×≥≤…±−√∞▶⏎Σ¹",
        '##".%:.-|++++++|=|..*o^vx<>^vx><~+-V8>>S1',
        strict=True,
    )
)


def inert(text: str) -> str:
    """Show control characters as escapes, so that a terminal cannot obey them."""
    return text if text.isprintable() else _UNSAFE.sub(lambda c: ascii(c[0])[1:-1], text)


def to_ascii(text: str) -> str:
    """The same width in plain ASCII, for terminals that show nothing else."""
    if text.isascii():
        return text
    return "".join(c if c.isascii() else _PLAIN.get(c) or _stand_in(c) for c in text)


def encodable(text: str) -> str:
    """For a command's output. Our symbols become ASCII; a label stays whatever the encoding can
    hold, and is otherwise escaped, so that no two labels come to look alike.
    """
    if text.isascii() or is_unicode():
        return text
    plain = "".join(_PLAIN.get(c) or ("+" if "\u2500" <= c <= "\u259f" else c) for c in text)
    return plain.encode(output_encoding(), "backslashreplace").decode(output_encoding())


def _stand_in(character: str) -> str:
    return ("+" if "\u2500" <= character <= "\u259f" else "?") * cell_len(character)


def say(text: object, role: str = "", action: str = "") -> Line:
    return [Span(inert(str(text)), role, action)]


def gap(cells: int) -> Line:
    return [_blank(cells)] if cells > 0 else []


@lru_cache(512)
def _blank(cells: int) -> Span:
    return Span(" " * cells)


def width_of(line: Line) -> int:
    text = line[0].text if len(line) == 1 else "".join([span.text for span in line])
    return len(text) if text.isascii() else cell_len(text)


def block_width(block: Block) -> int:
    return max(map(width_of, block), default=0)


def fitted(line: Line, width: int, align: str = "left") -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    spare = width - width_of(line)
    if spare >= 0:
        left = {"left": 0, "centre": spare // 2, "right": spare}[align]
        return gap(left) + line + gap(spare - left)
    cut: Line = []
    room = width - 1
    for span in line:
        if room < cell_len(span.text):
            return (
                [*cut, span._replace(text=set_cell_size(span.text, room) + "…")]
                if width > 0
                else []
            )
        cut.append(span)
        room -= cell_len(span.text)
    return cut


def spread(left: Line, right: Line, width: int) -> Line:
    """One part at each end. The left one gives way."""
    return fitted(left, width - width_of(right) - 1) + gap(1) + right


def first_fitting(width: int, *lines: Line) -> Line:
    """The first wording that fits, or else the last."""
    return next((line for line in lines if width_of(line) <= width), lines[-1])


def wrapped(text: str, width: int, role: str = "") -> Block:
    return [say(line, role) for line in textwrap.wrap(inert(text), max(width, 1))]


def beside(*blocks: Block, space: int = 1) -> Block:
    blocks = tuple(block for block in blocks if block)
    rows: Block = [[] for _ in range(max(map(len, blocks), default=0))]
    for position, block in enumerate(blocks):
        width, lead = block_width(block), gap(space if position else 0)
        for y, row in enumerate(rows):
            row += lead + (fitted(block[y], width) if y < len(block) else gap(width))
    return rows


def padded(block: Block, height: int) -> Block:
    return (block + [[] for _ in range(height - len(block))])[: max(height, 0)]


def clickable(line: Line, action: str) -> Line:
    return [Span(span.text, span.role, action) for span in line]


def highlighted(line: Line) -> Line:
    return [span._replace(role="cursor") for span in line]


def marked(line: Line, x: int, mark: str, role: str) -> Line:
    """Replace one cell of a line whose characters are all one cell wide."""
    result: Line = []
    for span in line:
        text = span.text
        inside = [span._replace(text=text[:x]), Span(mark, role), span._replace(text=text[x + 1 :])]
        result += inside if 0 <= x < len(text) else [span]
        x -= len(text)
    return result


def table(rows: Sequence[Sequence[Line]], align: str, space: int = 2, widest: int = 40) -> Block:
    """Columns as wide as their cells. `align` has `<` or `>` for each; its last one repeats."""
    sizes = [list(map(width_of, row)) for row in rows]
    widths = [min(widest, max(column)) for column in zip(*sizes, strict=True)]
    marks, between, lines = align.ljust(len(widths), align[-1]), gap(space), []
    for row, own in zip(rows, sizes, strict=True):
        line: Line = []
        for cell, size, width, mark in zip(row, own, widths, marks, strict=False):
            if size > width:
                cell = fitted(cell, width)
            line += (
                cell + gap(width - size) if mark == "<" else gap(width - size) + cell
            ) + between
        lines.append(line[: len(line) - len(between)])
    return lines


def headings(*titles: object) -> list[Line]:
    return [say(title, "dim") for title in titles]


def joined(lines: Iterable[Line], separator: Line) -> Line:
    return [span for at, line in enumerate(lines) for span in (separator if at else []) + line]


def number(value: float | None) -> str:
    """About three figures, and never an exponent."""
    if value is None or math.isnan(value):
        return "-"
    if value == round(value):
        return f"{value:.0f}"
    decimals = 2 - math.floor(math.log10(abs(value)))
    return f"{value:.{max(0, decimals - (decimals > 3))}f}"


def abridged(text: str, cells: int) -> str:
    """Cut near the start, since long names and labels mostly differ at their ends."""
    if cell_len(text) <= cells:
        return text
    head = max(cells - 1, 0) // 3
    return (
        f"{set_cell_size(text, head)}…{set_cell_size(text[::-1], max(cells - 1 - head, 0))[::-1]}"
    )


def ordinal(place: int) -> str:
    endings = {1: "st", 2: "nd", 3: "rd"}
    return f"{place}{'th' if 10 < place % 100 < 14 else endings.get(place % 10, 'th')}"


def percent(share: float | None, digits: int = 2) -> str:
    return "-" if share is None else f"{100 * share:.{digits}f} %"


def short_name(name: str) -> str:
    """Without the extension, which is the same for a whole set."""
    return re.sub(r"\.[A-Za-z]{3,4}$", "", name) if "." in name else name

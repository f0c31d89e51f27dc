"""Samples as lines of text: in their own greys and colours where the terminal has them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.core.errors import DataError
from knn_tui.files.sources import File
from knn_tui.output.text import Block, Line, Span, abridged, fitted, say, spread

MOST_VALUES = 99  # of a sample: more than any screen has lines for
FAINT = 0.35  # of its brightness
SHADES = 15  # the greatest value of a colour's red, green or blue on the screen


class Size(NamedTuple):
    columns: int
    rows: int


DOUBLE, FULL, MEDIUM, SMALL = Size(64, 32), Size(32, 16), Size(24, 12), Size(16, 8)


class Look(NamedTuple):
    """How pictures are drawn."""

    style: str = "auto"
    colours: bool = False  # whether the terminal has 256 or more
    light: bool = False  # whether its background is
    cell: tuple[int, int] | None = None  # a character's size in pixels, if it draws real pictures

    @property
    def tints(self) -> bool:
        return self.colours and self.style in ("auto", "blocks")


class Tint(NamedTuple):
    amount: Array  # from 0 to 1, for each pixel
    colour: tuple[float, float, float]
    signs: tuple[tuple[float, str], ...]  # without colours: a character for amounts over a limit


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels from 0 to 1, as (height, width) or (height, width, 3); or else named values."""

    pixels: Array | None = None
    photo: bool = False  # its values are brightness, not ink, and are never inverted
    tints: tuple[Tint, ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    original: File | None = None  # that it was shrunk from
    is_faint: bool = False

    @classmethod
    def of(cls, data: Dataset, row: int, among: Dataset | None = None) -> Image:
        """`among` is the set that says whether such pictures are photos."""
        if original := data.originals[row]:
            return cls(_thumbnail(original) / 255, photo=True, original=original)
        if data.pictures is None:
            return cls(values=_named(data, value_texts(data, row)))
        is_photo = among is not None and (among.pictures is None or not among.has_paper)
        return cls(data.picture(row), is_photo)


_MAGENTA, _CYAN, _RED = (1, 0.25, 0.8), (0, 0.75, 0.9), (1, 0.2, 0.1)
# Five levels of ink, then ink in the upper half alone and in the lower half alone.
_GLYPHS = {"blocks": " ░▒▓█▀▄", "ascii": ' .:%#".'}
_ROLES = {"+": "query", "-": "other", "0": "dim", "x": "warn", "X": "bad"}
_RUNS = re.compile(r"\+[+ ]*|-[- ]*|0+|x[x ]*|X[X ]*|[^-+0xX]+")


@lru_cache(maxsize=256)
def _thumbnail(file: File, side: int = 2 * DOUBLE.columns) -> Array:
    """A grey square stands in for a picture that cannot be read, so that no screen fails on it."""
    from knn_tui.files.decoders.pictures import thumbnail  # imports Pillow

    try:
        return thumbnail(file, side)
    except DataError:
        return np.full((8, 8), 128)


def value_texts(data: Dataset, row: int) -> list[str]:
    """A sample's first values in their own units. A gap shows what fills it, after a `~`."""
    sample = data.take([row])
    assert sample.measurements is not None
    values, filled = sample.measurements[0, :MOST_VALUES], sample.filled[0]

    def text(column: int) -> str:
        if column in data.categories:
            return abridged(data.categories[column][int(values[column])] or "(none)", 14)
        figure = f"{filled[column]:.4g}" if abs(filled[column]) < 1e4 else f"{filled[column]:.7g}"
        if np.isnan(values[column]):
            return "?" if np.isnan(filled[column]) else f"~{figure}"
        return figure

    return list(map(text, range(len(values))))


def _changes(first: Dataset, second: Dataset) -> list[str]:
    """From one sample to another: a number's difference, or the other's category."""
    apart, names = second.filled[0] - first.filled[0], value_texts(second, 0)
    return [
        (name if apart[column] else "same")
        if column in first.categories
        else f"{apart[column]:+.3g}"
        for column, name in enumerate(names)
    ]


def _named(data: Dataset, texts: list[str]) -> tuple[tuple[str, str], ...]:
    return tuple(zip(data.column_names, texts, strict=False))


def shares(data: Dataset, terms: Array, ranked: bool) -> Image:
    """What each column adds to a distance. `ranked` puts the largest first, with bars."""
    parts = terms / (terms.sum() or 1)
    order = (np.argsort(-parts, kind="stable") if ranked else np.arange(len(parts)))[:MOST_VALUES]
    bars = ["▆" * round(8 * min(parts[at], 1)) + " " if ranked else "" for at in order]
    texts = (f"{bar}{100 * parts[at]:3.0f} %" for bar, at in zip(bars, order, strict=True))
    return Image(values=tuple(zip((data.column_names[at] for at in order), texts, strict=True)))


def difference(first: Dataset, second: Dataset, costs: Array | None = None) -> Image:
    """What two samples have in common, tinted where they differ or where `costs` lie."""
    if first.pictures is None:
        return Image(values=_named(first, _changes(first, second)))
    own, other = first.ink[0] / first.full, second.ink[0] / second.full
    if costs is not None:
        amount = np.minimum(1.3 * costs, 1) * (0.4 + 0.6 * own)
        return Image(own, tints=(Tint(amount, _RED, ((0.25, "x"), (0.6, "X"))),))
    only_own = Tint(np.maximum(own - other, 0), _MAGENTA, ((0.45, "+"),))
    only_other = Tint(np.maximum(other - own, 0), _CYAN, ((0.45, "-"),))
    return Image(np.minimum(own, other), tints=(only_own, only_other))


def difference_legend(look: Look, first: str, second: str) -> Line:
    def sign(character: str, colour: tuple[float, ...], role: str) -> Line:
        return _swatch(colour) if look.tints else say(character, role)

    return [
        *sign("+", _MAGENTA, "query"),
        *say(f" only {first} "),
        *sign("-", _CYAN, "other"),
        *say(f" only {second}"),
    ]


def cost_legend(look: Look) -> Line:
    sign = _swatch(_RED) if look.tints else say("x", "warn") + say("X", "bad")
    return sign + say(" strokes that find no match")


def _swatch(colour: tuple[float, ...]) -> Line:
    code = int(_codes(np.array(colour)))
    return [Span(" ", f"#{code:03x}{code:03x}")]


def drawn(image: Image, look: Look, room: Size) -> Block:
    """As large as fits, with square pixels."""
    if image.pixels is None:
        lines = _listed(image.values, room)
        return (
            [[Span(span.text, "dim") for span in line] for line in lines]
            if image.is_faint
            else lines
        )
    pixels = image.pixels
    if look.style == "grid" and (grid := _as_grid(image, room)):
        return grid
    height, width = _fitting(pixels.shape, room)
    crisp = pixels.ndim == 2 and not image.photo and not ((pixels > 0) & (pixels < 1)).any()
    shown = scaled(np.clip(pixels, 0, 1), height, width).clip(0, 1)  # as it would be saved
    if crisp and not (image.tints and look.tints):
        # A 0/1 image stays sharp, and small.
        return _as_characters(image, (shown > 0.4) * (FAINT if image.is_faint else 1.0), look)
    shown = FAINT * shown if image.is_faint else shown
    return _as_colours(image, shown, look) if look.tints else _as_characters(image, shown, look)


def real_pixels(image: Image, look: Look, room: Size) -> Array | None:
    """A photo as bytes, as large as fits, for a terminal that draws pictures. Grids get None."""
    if not (look.cell and image.photo) or image.pixels is None:
        return None
    if image.pixels.ndim == 2 and max(image.pixels.shape) <= FULL.columns and not image.original:
        return None
    width, height = max(room.columns - 1, 1) * look.cell[0], room.rows * look.cell[1]
    pixels = image.pixels.clip(0, 1)
    if image.original:
        pixels = _thumbnail(image.original, min(max(width, height), 512)) / 255
    zoom = min(height / pixels.shape[0], width / pixels.shape[1])
    shape = (max(1, int(side * zoom)) for side in pixels.shape[:2])
    return requantised(scaled(pixels, *shape) * (FAINT if image.is_faint else 1), 1, 255)


def grid_size(shape: tuple[int, ...], rows: int) -> Size:
    """The room that a grid needs. If it is too tall, its halves stand side by side."""
    height, width = shape[:2]
    return Size(width, height) if height <= rows else Size(2 * width + 2, -(-height // 2))


def _as_grid(image: Image, room: Size) -> Block | None:
    """A character for each pixel, or nothing: a grid with rows missing would mislead."""
    assert image.pixels is not None
    needed = grid_size(image.pixels.shape, room.rows)
    if needed.columns > room.columns or needed.rows > room.rows:
        return None
    glyphs = np.where(np.atleast_3d(image.pixels).mean(axis=2) >= 0.5, "1", "0")
    lines = _lines(_signed(glyphs, image))
    halves = zip(lines[: needed.rows], [*lines[needed.rows :], []], strict=False)
    if needed.rows == len(lines):
        return lines
    return [fitted(left + say("  ") + right, needed.columns) for left, right in halves]


def _listed(values: tuple[tuple[str, str], ...], room: Size) -> Block:
    if room.columns < SMALL.columns:  # the names would be stumps, and stand beside a larger sample
        values = tuple(("", value) for _, value in values)
        room = Size(min(room.columns, 9), room.rows)
    shown = values if len(values) <= room.rows else values[: room.rows - 1]
    needed = max((len(name) + len(value) for name, value in shown), default=0) + 4
    room = Size(min(room.columns, max(needed, SMALL.columns)), room.rows)  # values stay by names
    lines = [
        spread(
            say(abridged(name, room.columns - len(value) - 2), "dim"), say(value), room.columns - 1
        )
        for name, value in shown
    ]
    return lines + [say("…", "dim")] * (len(shown) < len(values))


def _fitting(shape: tuple[int, ...], room: Size) -> tuple[int, int]:
    """A whole zoom keeps all pixels of one size, and is taken unless it wastes much room."""
    zoom = min(2 * room.rows / shape[0], room.columns / shape[1])
    zoom = int(zoom) if int(zoom) > 0.7 * zoom else zoom
    return max(1, round(shape[0] * zoom)), max(1, round(shape[1] * zoom))


def _halves(values: Array) -> tuple[Array, Array]:
    """The upper and the lower half of each cell."""
    if len(values) % 2:
        values = np.concatenate([values, values[-1:]])
    return values[::2], values[1::2]


def _as_characters(image: Image, shown: Array, look: Look) -> Block:
    upper, lower = _halves(shown if shown.ndim == 2 else shown.mean(axis=2))
    levels = ((upper + lower) * 2 + 0.5).astype(int)
    levels[upper - lower > 0.5], levels[lower - upper > 0.5] = 5, 6
    glyphs = np.array(list(_GLYPHS.get(look.style, _GLYPHS["blocks"])))[levels]
    return _lines(_signed(glyphs, image))


def _signed(glyphs: Array, image: Image) -> Array:
    for tint in image.tints:
        amounts = scaled(tint.amount, *glyphs.shape)
        for limit, sign in tint.signs:
            glyphs[amounts > limit] = sign
    return glyphs


def _lines(glyphs: Array) -> Block:
    lines = np.ascontiguousarray(glyphs).view(f"U{glyphs.shape[1]}").ravel().tolist()
    return [[Span(run, _ROLES.get(run[0], "")) for run in _RUNS.findall(line)] for line in lines]


def _as_colours(image: Image, shown: Array, look: Look) -> Block:
    if shown.ndim == 2:
        shown = (1 - shown if look.light and not image.photo else shown)[..., None]
    for tint in image.tints:
        amount = np.clip(scaled(tint.amount, *shown.shape[:2]), 0, 1)[..., None]
        shown = shown + amount * (np.array(tint.colour) - shown)
    upper, lower = _halves(_codes(shown))
    lines = []
    for cells in (upper << 12 | lower).tolist():
        line, start = [], 0
        for end, cell in enumerate([*cells[1:], -1], 1):
            if cell != cells[start]:
                line.append(_run(cells[start], end - start))
                start = end
        lines.append(line)
    return lines


def _codes(colours: Array) -> Array:
    """Red, green and blue as three hex digits."""
    return (colours * SHADES + 0.5).astype(int) @ (
        [0x111] if colours.shape[-1] == 1 else [256, 16, 1]
    )


@lru_cache(maxsize=8192)
def _run(cell: int, length: int) -> Span:
    """A blank needs only one colour, and so fewer bytes."""
    return Span((" " if cell >> 12 == cell & 0xFFF else "▀") * length, f"#{cell:06x}")


def scaled(pixels: Array, height: int, width: int) -> Array:
    if pixels.shape[:2] == (height, width):
        return pixels
    if pixels.ndim == 3:
        return np.dstack([scaled(pixels[..., colour], height, width) for colour in range(3)])
    return _overlaps(height, pixels.shape[0]) @ pixels @ _overlaps(width, pixels.shape[1]).T


@lru_cache(maxsize=64)
def _overlaps(new: int, old: int) -> Array:
    """The share of each new pixel that each old one covers; the nearest one, when enlarging."""
    if new >= old:
        return np.eye(old)[((np.arange(new) + 0.5) * old / new).astype(int)]
    edges = np.arange(new + 1) * old / new
    return np.diff(np.clip(edges[:, None] - np.arange(old), 0, 1), axis=0) * new / old

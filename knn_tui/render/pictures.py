"""Images as characters. A picture is an array from 0 (paper) to 1 (ink), of any size."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.render.text import GREYS, Block, Span, fitted, padded, say, spread
from knn_tui.terminal import has_colour


class Size(NamedTuple):
    columns: int
    rows: int


GRID = Size(32, 32)  # a character for each pixel
FULL = Size(32, 16)
MEDIUM = Size(24, 12)
SMALL = Size(16, 8)
DOUBLE = Size(64, 32)

# Five levels of ink, then ink in the upper half alone and in the lower half alone.
_GLYPHS = {"blocks": " ░▒▓█▀▄", "ascii": ' .:%#".', "grid": "0011111"}
_ROLES = {"+": "query", "-": "other", "0": "dim", "x": "warn", "X": "bad"}
_RUNS = re.compile(r"\+[+ ]*|-[- ]*|0+|x[x ]*|X[X ]*|[^-+0xX]+")

DIFFERENCE_KEY = [Span("+ query only", "query"), Span("  "), Span("- neighbour only", "other")]
COST_KEY = [Span("x some cost left", "warn"), Span("  "), Span("X much", "bad")]


def of_sample(data: Dataset, row: int, style: str, size: Size) -> Block:
    """A picture, or the first values of a row of features."""
    if data.pictures is not None:
        return drawn(data.take([row]).ink[0] / data.full, style, size)
    values = data.features[row, : size.rows].tolist()
    names = data.columns or range(1, len(values) + 1)
    lines = [
        spread(say(n, "dim"), say(f"{v:.4g}"), size.columns)
        for n, v in zip(names, values, strict=False)
    ]
    return [fitted(line, size.columns) for line in padded(lines, size.rows)]


def drawn(picture: Array, style: str, size: Size) -> Block:
    return _block(_glyphs(picture, style, size))


def in_grey(picture: Array, style: str, size: Size) -> Block:
    """With a shade of grey for each half of a cell, where the style and the terminal allow."""
    if style in ("grid", "ascii") or not has_colour():
        return drawn(picture, style, size)
    halves = np.clip(scaled(picture, 2 * size.rows, size.columns) * GREYS, 0, GREYS - 1).astype(int)
    return [
        [Span("▀", f"grey {upper} {lower}") for upper, lower in zip(*pair, strict=True)]
        for pair in halves.reshape(size.rows, 2, -1).tolist()
    ]


def difference(query: Array, other: Array, style: str, size: Size) -> Block:
    """Shared ink as usual, `+` where only the query has ink, and `-` where only the other has."""
    glyphs = _glyphs(np.minimum(query, other), style, size)
    excess = scaled(query - other, size.rows, size.columns)
    glyphs[excess > 0.45], glyphs[excess < -0.45] = "+", "-"
    return _block(glyphs)


def costs(picture: Array, cost: Array, style: str, size: Size) -> Block:
    """A picture, with `x` and `X` where a cost from 0 to 1 lies."""
    glyphs = _glyphs(picture, style, size)
    cells = scaled(cost, size.rows, size.columns)
    glyphs[cells > 0.3], glyphs[cells > 0.6] = "x", "X"
    return _block(glyphs)


def squared(picture: Array) -> Array:
    """Pad a picture to a square, so that drawing it does not stretch it."""
    spare = max(picture.shape) - np.array(picture.shape)
    return np.pad(picture, np.array([spare // 2, spare - spare // 2]).T)


def _glyphs(picture: Array, style: str, size: Size) -> Array:
    halves = np.clip(scaled(picture, 2 * size.rows, size.columns), 0, 1)
    if style != "grid" and not ((picture > 0) & (picture < 1)).any():
        halves = (halves > 0.4).astype(float)  # a 0/1 image stays crisp at any size
    upper, lower = halves[::2], halves[1::2]
    levels = ((upper + lower) * 2 + 0.5).astype(int)
    levels[upper - lower > 0.5], levels[lower - upper > 0.5] = 5, 6
    return np.array(list(_GLYPHS.get(style, _GLYPHS["blocks"])))[levels]


def scaled(picture: Array, rows: int, columns: int) -> Array:
    if picture.shape[0] != picture.shape[1]:
        picture = squared(picture)
    return _overlaps(rows, len(picture)) @ picture @ _overlaps(columns, len(picture)).T


@lru_cache(maxsize=64)
def _overlaps(new: int, old: int) -> Array:
    """The share of each new pixel that each old one covers; the nearest one, when enlarging."""
    if new >= old:
        return np.eye(old)[((np.arange(new) + 0.5) * old / new).astype(int)]
    edges = np.arange(new + 1) * old / new
    return np.diff(np.clip(edges[:, None] - np.arange(old), 0, 1), axis=0) * new / old


def _block(glyphs: Array) -> Block:
    lines = np.ascontiguousarray(glyphs).view(f"U{glyphs.shape[1]}").ravel().tolist()
    return [[Span(run, _ROLES.get(run[0], "")) for run in _RUNS.findall(line)] for line in lines]

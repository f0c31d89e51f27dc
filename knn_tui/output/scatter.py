"""Points in a plane, over tinted regions. Each group has a symbol as well as a colour."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knn_tui.analysis.frames import Frame
from knn_tui.core.dataset import Array
from knn_tui.output.pictures import Look
from knn_tui.output.text import Block, Line, Span, say

COLOURS = [
    0x5AF,
    0xF93,
    0x5D6,
    0xF6A,
    0xB8F,
    0xED4,
    0x4DD,
    0xF55,
    0xCA8,
    0xCCC,
]  # three hex digits each
PLAIN, ALARM = 0x888, 0xF55
REJECTED = "/"  # hatches a region that gets no verdict
DOTS = (2, 4)  # in a cell, across and down, for an outline
_BRAILLE = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])


class Group(NamedTuple):
    name: str
    symbol: str
    colour: int
    weight: float = 1  # of each point, where several groups share a cell


def class_groups(classes: Sequence[str]) -> list[Group]:
    """A class's symbol is its first character, if no other starts with that."""
    symbols = [name[0] for name in classes]
    if len(set(symbols)) < len(symbols) or not all(s.isascii() and s.isalnum() for s in symbols):
        symbols = [string.ascii_letters[at % 52] for at in range(len(classes))]
    return [
        Group(name, symbol, COLOURS[at % len(COLOURS)])
        for at, (name, symbol) in enumerate(zip(classes, symbols, strict=True))
    ]


def groups_in_cells(frame: Frame, points: Array, codes: Array, groups: Sequence[Group]) -> Array:
    """The weightiest group in each cell, or -1."""
    cells = frame.cells_of(points)
    pairs, counts = np.unique((cells * len(groups) + codes)[cells >= 0], return_counts=True)
    cells, codes = np.divmod(pairs, len(groups))
    order = np.argsort(counts * np.array([group.weight for group in groups])[codes], kind="stable")
    shown = np.full(frame.rows * frame.columns, -1)
    shown[cells[order]] = codes[order]
    return shown


@dataclass(frozen=True, eq=False)
class Scene:
    """Each array has a value for each cell, and -1 stands for none."""

    frame: Frame
    look: Look
    groups: Sequence[Group]
    samples: Array  # their groups
    regions: Array | None = None  # likewise
    marked: Sequence[tuple[int, int]] = ()  # the cells and groups of neighbours
    cursor: int = -1
    inside: Array | None = None  # for each of the finer DOTS: whether the outline goes round it


def drawn(scene: Scene) -> Block:
    frame, look = scene.frame, scene.look
    symbols = np.array([*(group.symbol for group in scene.groups), " "])
    colours = np.array([*(group.colour for group in scene.groups), PLAIN])
    regions = np.full(len(scene.samples), -1) if scene.regions is None else scene.regions
    paper, pen = (0xFFF, 0) if look.light else (0, 0xFFF)
    inks = _mixed(colours, pen, 0.35) if look.light else colours
    glyphs, fore = symbols[scene.samples], inks[scene.samples]
    back = np.append(_mixed(colours[:-1], paper, 0.75), paper)[regions]
    empty = scene.samples < 0
    if scene.regions is not None:
        is_hatched = np.indices((frame.rows, frame.columns)).sum(axis=0).ravel() % 3 == 0
        glyphs[empty & is_hatched & (regions < 0)] = REJECTED
    if not look.tints:
        glyphs[empty & _borders(regions.reshape(frame.rows, -1)).ravel()] = ":"
    if scene.inside is not None:
        dots = _outline(scene.inside)
        ring = empty & (dots > 0)
        glyphs[ring] = (
            "." if look.style == "ascii" else (0x2800 + dots[ring]).astype("u4").view("U1")
        )
        fore[ring] = pen
    lit = np.zeros(len(glyphs), bool)
    for cell, group in scene.marked:
        if cell >= 0:
            glyphs[cell], fore[cell], back[cell], lit[cell] = (
                symbols[group],
                paper,
                inks[group],
                True,
            )
    if scene.cursor >= 0:
        at = scene.cursor
        glyphs[at], fore[at], back[at], lit[at] = "+", paper, pen, True
    styles = np.where(glyphs == " ", back, fore) << 12 | back if look.tints else lit.astype(int)
    return _lines(glyphs.reshape(frame.rows, -1), styles.reshape(frame.rows, -1), look)


def symbol_of(group: Group, look: Look) -> Line:
    return say(group.symbol, f"#000{group.colour:03x}" if look.tints else "strong")


def _mixed(colours: Array, other: int, share: float) -> Array:
    shifts = np.array([8, 4, 0])
    parts = (colours[:, None] >> shifts & 15) * (1 - share) + (other >> shifts & 15) * share
    return (np.rint(parts).astype(int) << shifts).sum(axis=1)


def _borders(regions: Array) -> Array:
    return (
        np.diff(regions, axis=0, prepend=regions[:1]) | np.diff(regions, prepend=regions[:, :1])
    ) != 0


def _outline(inside: Array) -> Array:
    """For each cell, the Braille dots on the rim."""
    padded = np.pad(inside, 1, "edge")
    rim = inside & ~(padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2])
    (across, down), (ys, xs) = DOTS, np.nonzero(rim)
    cells = ys // down * (inside.shape[1] // across) + xs // across
    return np.bincount(
        cells, _BRAILLE[ys % down, xs % across], inside.size // (across * down)
    ).astype(int)


def _lines(glyphs: Array, styles: Array, look: Look) -> Block:
    lines = []
    for text, row in zip(glyphs.view(f"U{glyphs.shape[1]}").ravel().tolist(), styles, strict=True):
        ends = [0, *(np.flatnonzero(np.diff(row)) + 1).tolist(), len(row)]
        codes = row[ends[:-1]].tolist()
        if look.tints:
            roles = [f"#{code:06x}" for code in codes]
        else:
            roles = ["cursor" if code else "" for code in codes]
        lines.append(
            [Span(text[a:b], role) for (a, b), role in zip(pairwise(ends), roles, strict=True)]
        )
    return lines

"""The printed frames of a form: a box round a number, a box for each digit, or a table's grid."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.lines import Mark, all_marks
from knn_tui.writing.masks import bounds, greatest_around

SMALLEST = 28  # pixels, on each side
RUN = 0.85  # of a frame's width or height, along which a line has ink
MOST_TILT = 0.1


class _Frame(NamedTuple):
    mark: Mark
    lines: Array  # within its box, without the places where writing crosses them
    holds_writing: bool


def frames_in(ink: Array) -> Array:
    """True for their lines. An empty box counts only beside one with writing, as it may be a 0."""
    marks = (mark for mark in all_marks(ink) if min(mark.mask.shape) >= SMALLEST)
    frames = list(filter(None, (_as_frame(mark, ink[mark.box]) for mark in marks)))
    heights = [each.mark.height for each in frames if each.holds_writing]
    lines = np.zeros(ink.shape, bool)
    for mark, own, _ in frames:
        if heights and mark.height > 0.8 * min(heights):
            lines[mark.box] |= own
    return lines


def _as_frame(mark: Mark, ink: Array) -> _Frame | None:
    """If it has a straight line along each of its four sides. `ink` is all that its box holds."""
    if mark.mask.mean() > 0.35 or not _has_corners(mark.mask):
        return None
    level, upright = _straight(mark.mask), _straight(mark.mask.T).T
    if not (_lie_at_both_ends(level) and _lie_at_both_ends(upright.T)):
        return None
    joints = greatest_around(level, 5) & greatest_around(upright, 5)
    lines = _uncrossed(level, mark.mask) | _uncrossed(upright.T, mark.mask.T).T | joints & mark.mask
    inside = bounds(ink & ~greatest_around(lines, 5) & ndimage.binary_fill_holes(mark.mask))
    return _Frame(mark, lines, bool(inside and len(ink[inside]) > SMALLEST / 2))


def _has_corners(mask: Array) -> bool:
    """A quick test, which spares most glyphs the search for lines."""
    side = max(mask.shape) // 12 + 1
    ends = slice(side), slice(-side, None)
    return all(mask[rows, columns].any() for rows in ends for columns in ends)


def _straight(mask: Array) -> Array:
    """The pixels of lines that run from left to right, at the tilt that finds the most."""
    height, width = mask.shape
    probes, reach = np.linspace(0, width - 1, 40).astype(int), int(MOST_TILT * width)
    seen = np.pad(ndimage.maximum_filter1d(mask[:, probes], 3, axis=0), ((reach, reach), (0, 0)))
    rows = np.arange(reach, reach + height)[:, None]

    def rises(drop: int, columns: Array) -> Array:
        return np.rint(drop * (columns / width - 0.5)).astype(int)

    def lines_at(drop: int) -> Array:
        return seen[rows + rises(drop, probes), np.arange(len(probes))].mean(axis=1) > RUN

    drop = max(sorted(range(-reach, reach + 1), key=abs), key=lambda each: lines_at(each).sum())
    places = np.flatnonzero(lines_at(drop))[:, None] + rises(drop, np.arange(width))
    found = np.zeros(mask.shape, bool)
    found[places.clip(0, height - 1), np.arange(width)] = True
    return ndimage.maximum_filter1d(found, 3, axis=0)


def _lie_at_both_ends(lines: Array) -> bool:
    rows = np.flatnonzero(lines[:, lines.shape[1] // 2])
    return len(rows) > 1 and int(np.ptp(rows)) > 0.75 * len(lines)


def _uncrossed(lines: Array, mask: Array) -> Array:
    """Their ink, but not where a stroke goes on at both sides of a line."""
    runs, _ = ndimage.label(lines, [[0, 1, 0]] * 3)
    above, below = lines & np.roll(mask & ~lines, 1, 0), lines & np.roll(mask & ~lines, -1, 0)
    return lines & mask & ~np.isin(runs, np.intersect1d(runs[above], runs[below]))

"""A user's corrections to how a page is cut."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from knn_tui.writing.cutting import Scorer, cuts_in, split
from knn_tui.writing.lines import Mark
from knn_tui.writing.masks import EIGHT_WAYS
from knn_tui.writing.pages import Page


class Recut(NamedTuple):
    """The ink in a box is one glyph, or two. It says what is, so applying it twice does no harm."""

    top: int
    left: int
    bottom: int
    right: int
    glyphs: int

    @classmethod
    def of(cls, marks: list[Mark], glyphs: int) -> Recut:
        whole = Mark.joined(marks)
        return cls(whole.top, whole.left, whole.bottom, whole.right, glyphs)

    def covers(self, mark: Mark) -> bool:
        down = min(self.bottom, mark.bottom) - max(self.top, mark.top)
        across = min(self.right, mark.right) - max(self.left, mark.left)
        return down > 0.8 * mark.height and across > 0.8 * mark.width


def recut(page: Page, correction: Recut, judge: Scorer) -> Page:
    """The same page, if there is nothing to change."""
    inside = list(filter(correction.covers, page.glyphs))
    if not inside or (len(inside) > 1) == (correction.glyphs > 1):
        return page
    whole = Mark.joined(inside)
    new = [whole] if correction.glyphs == 1 else _best_halves(whole, judge)

    def replaced(mark: Mark) -> list[Mark]:
        if mark is inside[0]:
            return new
        return [] if mark in inside else [mark]

    lines = (tuple(each for mark in line for each in replaced(mark)) for line in page.lines)
    return Page(tuple(filter(None, lines)))


def _best_halves(mark: Mark, judge: Scorer) -> list[Mark]:
    ways = [way for way in _halves(mark) if len(way) == 2]
    if not ways:
        return [mark]
    relative_distance = judge([half.mask for way in ways for half in way]).reshape(-1, 2)
    # A sliver passes for a 1, so halves of like height are preferred.
    uneven = [1 - min(a.height, b.height) / mark.height for a, b in ways]
    return ways[int(np.argmin((relative_distance**2).sum(axis=1) + uneven))]


def _halves(mark: Mark) -> Iterator[list[Mark]]:
    """Between its separate parts, where its strokes are thin, and through its middle."""
    patches, count = ndimage.label(mark.mask, EIGHT_WAYS)
    centres = ndimage.center_of_mass(mark.mask, patches, range(1, count + 1))
    order = np.argsort([across for _, across in centres]) + 1
    for first in range(1, min(count, 8)):
        sides = (np.isin(patches, numbers) for numbers in np.split(order, [first]))
        yield [half for side in sides if (half := Mark.at(side, mark.top, mark.left))]
    for column in [*cuts_in(mark, mark.height), mark.width // 2]:
        yield split(mark, [column])

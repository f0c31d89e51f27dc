"""Corrections to how a page is cut: a user's, and a second look at glyphs that may be two."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.judging import Judge
from knn_tui.writing.lines import Mark
from knn_tui.writing.masks import EIGHT_WAYS
from knn_tui.writing.pages import Page

BOXED = -1  # one glyph of just the ink in the box, whichever glyphs had it before
WIDE = 0.8  # for its height
STRANGE, CLEARER = 0.95, 0.15  # relative distances: of such a mark, and what both halves must gain
SLIVER = 0.12  # of a glyph's ink; if a box leaves less of it, that goes too


class Recut(NamedTuple):
    """The glyphs in a box are none, one or two, or its ink is BOXED.

    It says what is, so applying it twice does no harm.
    """

    top: int
    left: int
    bottom: int
    right: int
    glyphs: int

    @classmethod
    def of(cls, page: Page, marks: list[Mark], glyphs: int) -> Recut:
        return cls._make((*page.box(Mark.joined(marks)), glyphs))

    def covered(self, page: Page) -> list[Mark]:
        """The glyphs that lie mostly within the box."""

        def covers(top: int, left: int, bottom: int, right: int) -> bool:
            down = min(self.bottom, bottom) - max(self.top, top)
            across = min(self.right, right) - max(self.left, left)
            return down > 0.8 * (bottom - top) and across > 0.8 * (right - left)

        return [mark for mark in page.glyphs if covers(*page.box(mark))]


def recut(page: Page, correction: Recut, judge: Judge, ink: Callable[[], Array]) -> Page:
    """The same page, if there is nothing to change. `ink` gives all of it, also what was missed."""
    if correction.glyphs == BOXED:
        return _with_box(page, correction, ink)
    inside = correction.covered(page)
    if not inside or min(len(inside), 2) == correction.glyphs:
        return page
    whole = Mark.joined(inside)
    new = _best_halves(whole, judge) if correction.glyphs == 2 else [whole][: correction.glyphs]

    def replaced(mark: Mark) -> list[Mark]:
        if mark is inside[0]:
            return new
        return [] if mark in inside else [mark]

    lines = (tuple(each for mark in line for each in replaced(mark)) for line in page.lines)
    guesses = dict(page.guesses)
    if new and inside[0] in guesses:  # a point in front of them stays
        guesses[new[0]] = guesses[inside[0]]
    return replace(page, lines=tuple(filter(None, lines)), guesses=guesses)


def _with_box(page: Page, box: Recut, ink: Callable[[], Array]) -> Page:
    top, left, bottom, right = (max(round(side / page.scale), 0) for side in box[:4])
    found = [] if page.is_turned else [Mark.at(ink()[top:bottom, left:right], top, left)]
    lines, guesses = [list(line) for line in page.lines], dict(page.guesses)
    for line in lines:
        for mark in list(line):
            rows, columns = np.indices(mark.mask.shape)
            is_inside = (top <= rows + mark.top) & (rows + mark.top < bottom)
            is_inside = is_inside & (left <= columns + mark.left) & (columns + mark.left < right)
            if part := Mark.at(mark.mask & is_inside, mark.top, mark.left):
                found.append(part)
                line.remove(mark)
                rest = Mark.at(mark.mask & ~is_inside, mark.top, mark.left)
                if rest and rest.area > SLIVER * mark.area:
                    line.append(rest)
    if not any(found):
        return page
    new = Mark.joined(filter(None, found))
    level = [mark for mark in page.glyphs if mark.top <= new.centre[0] <= mark.bottom]
    if nearest := min(level, key=lambda mark: abs(mark.centre[1] - new.centre[1]), default=None):
        lines[next(at for at, line in enumerate(page.lines) if nearest in line)].append(new)
        if nearest in guesses and not any(nearest in line for line in lines):
            guesses[new] = guesses[nearest]  # a point in front of it stays
    else:
        lines.insert(sum(line[0].top < new.top for line in page.lines), [new])
    ordered = (tuple(sorted(line, key=lambda mark: mark.centre[1])) for line in lines if line)
    return replace(page, lines=tuple(ordered), guesses=guesses)


def _best_halves(mark: Mark, judge: Judge) -> list[Mark]:
    ways = [way for way in _halves(mark) if len(way) == 2]
    if not ways:
        return [mark]
    relative_distance = judge([half.mask for way in ways for half in way]).reshape(-1, 2)
    # A sliver passes for a 1, so halves of like height are preferred.
    uneven = [1 - min(a.height, b.height) / mark.height for a, b in ways]
    return ways[int(np.argmin((relative_distance**2).sum(axis=1) + uneven))]


def with_pairs_parted(page: Page, doubtful: list[Mark], judge: Judge) -> Page:
    """The reader is slow to cut. A wide mark that is like no glyph may be two that touch."""
    lowest = WIDE * np.median([mark.height for mark in page.glyphs])  # a crease is wide, but low
    wide = [mark for mark in doubtful if mark.width > WIDE * mark.height and mark.height > lowest]
    distances = judge([mark.mask for mark in wide])
    pairs, guesses = {}, dict(page.guesses)
    for mark, distance in compress(zip(wide, distances, strict=True), distances > STRANGE):
        halves = _best_halves(mark, judge)
        if judge([half.mask for half in halves]).max() < min(distance - CLEARER, 1):
            pairs[mark] = halves
            unsure = guesses[mark]._replace(character="", log_odds=-1, per_agreement=1)
            guesses |= {halves[0]: unsure, halves[1]: unsure._replace(before="")}
    lines = (
        tuple(half for mark in line for half in pairs.get(mark, [mark])) for line in page.lines
    )
    return replace(page, lines=tuple(lines), guesses=guesses)


def _halves(mark: Mark) -> Iterator[list[Mark]]:
    """Between its separate parts, and along upright and slanted lines through it."""
    patches, count = ndimage.label(mark.mask, EIGHT_WAYS)
    centres = ndimage.center_of_mass(mark.mask, patches, range(1, count + 1))
    order = np.argsort([across for _, across in centres]) + 1
    for first in range(1, min(count, 8)):
        sides = (np.isin(patches, numbers) for numbers in np.split(order, [first]))
        yield [half for side in sides if (half := Mark.at(side, mark.top, mark.left))]
    rows, columns = np.indices(mark.mask.shape)
    for slant, share in product((0, 0.3), np.linspace(0.25, 0.75, 7)):
        is_left = columns + slant * (rows - mark.height / 2) < share * mark.width
        sides = (mark.mask & side for side in (is_left, ~is_left))
        yield [half for side in sides if (half := Mark.at(side, mark.top, mark.left))]

"""Cut lines into glyphs. Of all the ways to cut and join their marks, a judge finds the best."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.lines import Mark, usual_height

# For each mask: how unlike every known glyph it is. Over 1, it would be rejected.
Scorer = Callable[[list[Array]], Array]

# A glyph costs its share of the line, in heights, times its squared relative_distance. And also:
GLYPH = 0.06  # for being one more
CUT = 0.4  # for cutting through a stroke
STACK = 0.4  # for parting two marks of which one stands above the other
JOIN = 0.6  # for each height of gap between the parts that it joins
SHORT = 3.0  # for each height by which it is lower than LOW
WIDE = 0.6  # for each height by which it is wider than BROAD
LOW, BROAD = 0.55, 1.2
PASS = 8.0  # a small mark that is passed over costs its share times this, times its squared size
MOST_PIECES = 7  # of one glyph
SLANTS = (0, 0.15, 0.3, 0.45, -0.15)  # along which marks are cut


class Glyph(NamedTuple):
    mark: Mark
    relative_distance: float


class _Piece(NamedTuple):
    mark: Mark
    whole: Mark  # that it was cut from


def glyphs_in(lines: list[list[Mark]], judge: Scorer) -> list[list[Glyph]]:
    """The judge is asked twice for a whole page: about each mark, and about the ways to recut."""
    known: dict[Mark, float] = {}

    def learn(marks: list[Mark]) -> None:
        new = [mark for mark in marks if mark not in known]
        known.update(zip(new, judge([mark.mask for mark in new]).tolist(), strict=True))

    learn([mark for line in lines for mark in line])
    cut = [_Line(line, known) for line in lines]
    learn([mark for line in cut for mark in line.runs.values()])
    return [glyphs for line in cut if (glyphs := line.best())]


class _Line:
    """Its pieces from the left, and each run of them that could be one glyph."""

    def __init__(self, marks: list[Mark], relative_distance: dict[Mark, float]) -> None:
        self.height, self.relative_distance = (
            usual_height(_with_stacks_joined(marks)),
            relative_distance,
        )
        pieces = [_Piece(part, mark) for mark in marks for part in self._parts_of(mark)]
        self.pieces = sorted(pieces, key=lambda piece: piece.mark.centre[1])
        self.runs = {
            (start, stop): _joined(self.pieces[start:stop])
            for start in range(len(pieces))
            for stop in range(start + 1, min(start + MOST_PIECES, len(pieces)) + 1)
            if stop == start + 1 or self._could_be_one(self.pieces[start:stop])
        }

    def _parts_of(self, mark: Mark) -> list[Mark]:
        """A mark that is wide, or is not much like a glyph, may be several."""
        widest = (0.75 if self.relative_distance[mark] > 0.85 else 1.05) * self.height
        if mark.width <= widest or mark.height < LOW * self.height:
            return [mark]
        return split(mark, cuts_in(mark, self.height))

    def _could_be_one(self, run: list[_Piece]) -> bool:
        width = max(each.mark.right for each in run) - min(each.mark.left for each in run)
        is_one_mark = len({each.whole for each in run}) == 1
        return width <= (1.6 + is_one_mark) * self.height and _gap(run) <= 0.3 * self.height

    def _is_cut(self, at: int) -> bool:
        before = {piece.whole for piece in self.pieces[max(at - 3, 0) : at]}
        return any(piece.whole in before for piece in self.pieces[at : at + 3])

    def _ways(self, start: int, stop: int) -> list[tuple[float, Mark | None]]:
        """What it costs to take a run for a glyph and, if it is small, to pass over it."""
        mark, run = self.runs[start, stop], self.pieces[start:stop]
        height, width = mark.height / self.height, mark.width / self.height
        share = sum(map(_length, run)) / self.height
        cost = GLYPH + share * self.relative_distance[mark] ** 2
        cost += CUT * self._is_cut(stop) + JOIN * _gap(run) / self.height
        if stop < len(self.pieces):
            cost += STACK * _are_stacked(mark, self.pieces[stop].mark)
        cost += SHORT * max(LOW - height, 0) + WIDE * max(width - BROAD, 0)
        if height < LOW and mark is run[0].whole:
            return [(cost, mark), (share * PASS * max(height, width) ** 2, None)]
        return [(cost, mark)]

    def best(self) -> list[Glyph]:
        """The cheapest way through the pieces."""
        costs = [0.0] + [np.inf] * len(self.pieces)
        steps: dict[int, tuple[int, Mark | None]] = {}
        for start, stop in self.runs:
            for cost, taken in self._ways(start, stop):
                if costs[start] + cost < costs[stop]:
                    costs[stop], steps[stop] = costs[start] + cost, (start, taken)
        glyphs, at = [], len(self.pieces)
        while at:
            at, taken = steps[at]
            glyphs += [Glyph(taken, self.relative_distance[taken])] if taken else []
        return glyphs[::-1]


def _are_stacked(first: Mark, second: Mark) -> bool:
    """As a 5 and its loose bar are. Two marks of one height are more likely on two lines."""
    across = min(first.right, second.right) - max(first.left, second.left)
    down = min(first.bottom, second.bottom) - max(first.top, second.top)
    lower, taller = sorted((first.height, second.height))
    above = down < 0.3 * lower and across > 0.5 * min(first.width, second.width)
    return above and lower < 0.7 * taller


def _with_stacks_joined(marks: list[Mark]) -> list[Mark]:
    joined = marks[:1]
    for mark in marks[1:]:
        stacked = _are_stacked(joined[-1], mark)
        joined.append(Mark.joined([joined.pop(), mark]) if stacked else mark)
    return joined


def _joined(run: list[_Piece]) -> Mark:
    whole = run[0].whole
    if all(each.whole is whole for each in run) and sum(e.mark.area for e in run) == whole.area:
        return whole  # which has been judged already
    return Mark.joined(each.mark for each in run)


def _length(piece: _Piece) -> float:
    """Its share of the line, which adds up to the same however the line is cut."""
    return piece.mark.area / piece.whole.area * max(piece.whole.width, 0.5 * piece.whole.height)


def _gap(run: list[_Piece]) -> int:
    """The widest stretch of columns without ink."""
    marks, gap = sorted((piece.mark for piece in run), key=lambda mark: mark.left), 0
    reached = marks[0].right
    for mark in marks[1:]:
        gap, reached = max(gap, mark.left - reached), max(reached, mark.right)
    return gap


def _sheared(mark: Mark) -> Array:
    """Each pixel's column, along the slant at which the strokes are most upright."""
    rows, columns = np.indices(mark.mask.shape)
    ways = [np.rint(columns + slant * (rows - mark.height / 2)).astype(int) for slant in SLANTS]
    ways = [way - way[mark.mask].min() for way in ways]
    return max(ways, key=lambda way: float(np.sum(np.bincount(way[mark.mask]) ** 2.0)))


def cuts_in(mark: Mark, height: float) -> list[int]:
    """The slanted columns at which there is least to cut through, the thinnest first."""
    ink = np.bincount(_sheared(mark)[mark.mask]) / 1
    ink = ndimage.uniform_filter1d(ink, max(1, round(height / 25)))
    cuts: list[int] = []
    for column in np.argsort(ink, kind="stable").tolist():
        if ink[column] > 0.7 * height:
            break
        if all(abs(column - other) > 0.14 * height for other in (0, len(ink), *cuts)):
            cuts.append(column)
    return cuts


def split(mark: Mark, cuts: list[int]) -> list[Mark]:
    columns = _sheared(mark)
    spans = pairwise([0, *sorted(cuts), np.inf])
    masks = (mark.mask & (columns >= start) & (columns < stop) for start, stop in spans)
    return [part for mask in masks if (part := Mark.at(mask, mark.top, mark.left))]

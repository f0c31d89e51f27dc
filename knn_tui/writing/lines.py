"""From a page's ink to its marks, and from marks to lines in reading order."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.masks import EIGHT_WAYS, bounds, stroke_width, weighted_quantile

MOST_MARKS = 20_000  # a page with more is a texture
MOST_CIRCLED = 200  # marks on a page that is searched for rings


@dataclass(frozen=True, eq=False)
class Mark:
    """Some ink, cropped to its bounds, and where that is on the page."""

    mask: Array
    top: int
    left: int

    @classmethod
    def at(cls, mask: Array, top: int, left: int) -> Mark | None:
        box = bounds(mask)
        return box and cls(mask[box], top + int(box[0].start), left + int(box[1].start))

    @classmethod
    def joined(cls, marks: Iterable[Mark]) -> Mark:
        first, *rest = marks = list(marks)
        if not rest:
            return first
        top, left = min(mark.top for mark in marks), min(mark.left for mark in marks)
        bottom, right = max(mark.bottom for mark in marks), max(mark.right for mark in marks)
        mask = np.zeros((bottom - top, right - left), bool)
        for mark in marks:
            mask[mark.top - top : mark.bottom - top, mark.left - left : mark.right - left] |= (
                mark.mask
            )
        return cls(mask, top, left)

    @property
    def height(self) -> int:
        return self.mask.shape[0]

    @property
    def width(self) -> int:
        return self.mask.shape[1]

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def box(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def centre(self) -> tuple[float, float]:
        """Of its ink: down, then across."""
        rows, columns = np.nonzero(self.mask)
        return self.top + float(rows.mean()), self.left + float(columns.mean())


def all_marks(ink: Array) -> list[Mark]:
    """Each patch of connected ink."""
    patches, count = ndimage.label(ink, EIGHT_WAYS)
    return [
        Mark(patches[box] == number, box[0].start, box[1].start)
        for number, box in enumerate(
            ndimage.find_objects(patches) if count <= MOST_MARKS else [], 1
        )
    ]


def marks_in(ink: Array) -> list[Mark]:
    """Connected ink, without specks, and without the edges of the sheet or what surrounds it."""
    if not (marks := all_marks(ink)):
        return []
    inner = [mark for mark in marks if not _is_edge(mark, ink.shape)] or marks
    inner = [mark for mark in inner if not _encircles(mark, inner)]
    usual = usual_height(inner)
    pens = {mark: stroke_width(mark.mask) for mark in inner if mark.height > usual / 2}
    pen = median(pens.values())

    def is_writing(mark: Mark) -> bool:
        longer = max(mark.height, mark.width)
        outsized = mark.height > 2.5 * usual and touches_rim(mark, ink.shape)
        is_blot = pens.get(mark, 0) > max(2 * pen, longer / 4)
        underlines = mark.width > 2 * usual and mark.height < 0.3 * usual
        return (
            longer > 0.1 * usual
            and not (outsized or is_blot or underlines)
            and mark.width < 8 * max(usual, mark.height)
        )

    return list(filter(is_writing, inner))


def _encircles(mark: Mark, marks: list[Mark]) -> bool:
    """Whether it is a ring round several glyphs."""
    if len(marks) > MOST_CIRCLED or mark.mask.mean() > 0.2:
        return False
    tall = (each for each in marks if mark.height / 5 < each.height < mark.height)
    places = [(int(each.centre[0]) - mark.top, int(each.centre[1]) - mark.left) for each in tall]
    inside = [(y, x) for y, x in places if 0 <= y < mark.height and 0 <= x < mark.width]
    if len(inside) < 2:
        return False
    filled = ndimage.binary_fill_holes(mark.mask)
    return sum(filled[place] for place in inside) > 1


def edges_in(ink: Array) -> Array:
    """True for the marks that lie along the picture's rim or frame it."""
    edges = np.zeros(ink.shape, bool)
    for mark in all_marks(ink):
        if _is_edge(mark, ink.shape):
            edges[mark.box] |= mark.mask
    return edges


def touches_rim(mark: Mark, shape: tuple[int, ...]) -> bool:
    return not (mark.top and mark.left and mark.bottom < shape[0] and mark.right < shape[1])


def _is_edge(mark: Mark, shape: tuple[int, ...]) -> bool:
    """It lies along the rim of the picture and stays close to it, frames it, or is a finger."""
    height, width = shape
    depth, near = min(shape) // 7, min(shape) // 50
    from_ends, from_sides = min(mark.top, height - mark.bottom), min(mark.left, width - mark.right)
    inner = mark.mask[
        max(depth - mark.top, 0) : max(height - depth - mark.top, 0),
        max(depth - mark.left, 0) : max(width - depth - mark.left, 0),
    ]
    along_end = from_ends <= near and mark.width > 4 * mark.height
    along_side = from_sides <= near and mark.height > 6 * mark.width
    frames = mark.height > 0.85 * height and mark.width > 0.85 * width and mark.mask.mean() < 0.12
    length = depth if min(shape) > 400 else 2 * depth  # in a small picture, glyphs are as long
    hugs = min(from_ends, from_sides) <= near and not inner.any() and max(mark.mask.shape) > length
    is_solid = mark.mask.mean() > 0.7 and 2 * min(mark.mask.shape) > depth
    is_finger = (
        min(shape) > 400 and touches_rim(mark, shape) and is_solid and mark.height < height / 2
    )
    return bool(along_end or along_side or frames or hugs or is_finger)


def usual_height(marks: list[Mark]) -> float:
    """Long marks count for more than specks, but no one of them for much."""
    heights = np.array([mark.height for mark in marks])
    return float(weighted_quantile(heights, heights**1.2, 0.5))


def tilt_of(marks: list[Mark]) -> float:
    """The usual direction from a mark to its nearest on the right, in degrees below level."""
    lowest = 0.5 * usual_height(marks)
    centres = np.array([mark.centre for mark in marks if mark.height >= lowest][:300])
    down, across = (centres - centres[:, None]).transpose(2, 0, 1)
    apart = np.where(across > 0.6 * np.abs(down), np.hypot(down, across), np.inf)
    pairs = np.arange(len(centres)), apart.argmin(axis=1)
    angles = np.degrees(np.arctan2(down, across))[pairs][np.isfinite(apart[pairs])]
    return float(np.median(angles)) if len(centres) > 2 and len(angles) > 1 else 0


def in_lines(marks: list[Mark]) -> list[list[Mark]]:
    """From the top down, each from the left. A line may slant, as it follows mark after mark."""
    if not marks:
        return []
    usual = usual_height(marks)
    tall = sorted((m for m in marks if m.height >= 0.42 * usual), key=lambda mark: mark.left)
    lines: list[list[Mark]] = []
    for mark in tall:
        fits = [_fit(line, mark, usual) for line in lines]
        if fits and max(fits) > 0:
            lines[int(np.argmax(fits))].append(mark)
        else:
            lines.append([mark])

    boxes = np.array([(m.top, m.left, m.bottom, m.right) for line in lines for m in line])
    owners = [line for line in lines for _ in line]
    for mark in (each for each in marks if each.height < 0.42 * usual):
        gaps = np.maximum(
            boxes[:, :2] - (mark.bottom, mark.right), (mark.top, mark.left) - boxes[:, 2:]
        )
        apart = np.maximum(gaps, 0) @ [1.5, 1]
        if apart.min() < 0.7 * usual:
            owners[int(apart.argmin())].append(mark)
    slope = median([_slope(line) for line in lines if len(line) > 2 and len(lines) > 1] or [0])
    lines.sort(key=lambda line: median(m.centre[0] - slope * m.centre[1] for m in line))
    return [sorted(line, key=lambda mark: mark.centre[1]) for line in lines]


def _fit(line: list[Mark], mark: Mark, usual: float) -> float:
    """Above 0 if the mark is level with the end of the line."""

    def level_with(other: Mark) -> float:
        shared = min(mark.bottom, other.bottom) - max(mark.top, other.top)
        return shared / min(mark.height, other.height)

    last = line[-1]
    # The halves of a broken stroke, or the parts of one character, stand one above the other.
    stacked = (
        mark.left < last.right
        and max(mark.bottom, last.bottom) - min(mark.top, last.top) < 1.45 * usual
    )
    return max(
        *(level_with(other) - 0.15 - 0.05 * n for n, other in enumerate(line[:-4:-1])),
        0.01 * stacked,
    )


def _slope(line: list[Mark]) -> float:
    down, across = np.array([mark.centre for mark in line]).T
    return float(np.cov(across, down)[0, 1] / (across.var(ddof=1) + 1))


def with_stacks_joined(line: list[Mark]) -> list[Mark]:
    """A low mark above or below another is part of it, like the dot of an i or the bar of a 5."""
    joined = line[:1]
    for mark in line[1:]:
        last = joined[-1]
        across = min(last.right, mark.right) - max(last.left, mark.left)
        if across > 0.5 * min(last.width, mark.width):
            joined[-1] = Mark.joined([last, mark])
        else:
            joined.append(mark)
    return joined

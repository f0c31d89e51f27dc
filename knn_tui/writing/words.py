"""From a line's marks to the strips that are read, and from their windows back to marks."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.lines import Mark, usual_height
from knn_tui.writing.masks import stroke_width
from knn_tui.writing.strips import Strip

APART = 0.9  # heights between two marks, from which they are read apart
CLOSE = 0.4  # heights between a hyphen and the glyphs that it joins
TALL = 0.5  # of the usual height; a lower mark is a sign or part of a glyph


def words_in(line: list[Mark]) -> list[list[Mark]]:
    """Runs of marks that are near one another and about level, so that one strip suits them."""
    height = usual_height(line)
    tall = [mark for mark in line if mark.height >= TALL * height]
    words = [[tall[0]]]
    for before, mark in pairwise(tall):
        reached = max(each.right for each in words[-1][-3:])
        if _are_apart(before, mark, reached, height) and not _is_bridged(reached, mark, line):
            words.append([])
        words[-1].append(mark)
    spans = np.array([(word[0].left, max(mark.right for mark in word)) for word in words])
    for mark in line:
        if mark.height < TALL * height:
            gaps = np.maximum(spans[:, 0] - mark.right, mark.left - spans[:, 1])
            words[int(gaps.argmin())].append(mark)
    return words


def _are_apart(before: Mark, mark: Mark, reached: int, height: float) -> bool:
    gap = (mark.left - reached) / height
    common = min(before.bottom, mark.bottom) - max(before.top, mark.top)
    return gap > APART or (gap > 0.1 and common < 0.45 * max(before.height, mark.height))


def _is_bridged(reached: int, mark: Mark, line: list[Mark]) -> bool:
    """By a hyphen, from the column that the word has `reached`."""
    close = CLOSE * mark.height
    return any(
        abs(dash.left - reached) < close and abs(mark.left - dash.right) < close
        for dash in line
        if dash.width > 2 * dash.height and mark.top < dash.top < mark.bottom
    )


def strip_of(marks: list[Mark], contrast: Array) -> Strip:
    """With the faint ink beside and between the marks, which may be a point or a thin stroke."""
    whole, height = Mark.joined(marks), usual_height(marks)
    margin = int(height / 8) + 2
    top, left = max(whole.top - margin, 0), max(whole.left - margin, 0)
    part = contrast[top : whole.bottom + margin, left : whole.right + margin]
    own = np.zeros(part.shape, bool)
    own[whole.top - top :, whole.left - left :][: whole.height, : whole.width] = whole.mask
    near = ndimage.maximum_filter(own, (2 * margin + 1, int(height)))
    return Strip.of(part * near, top, left, _slope(marks, height))


def _slope(marks: list[Mark], height: float) -> float:
    middles = [(m.left + m.right, m.top + m.bottom) for m in marks if m.height > 0.7 * height]
    if len(middles) < 3:
        return 0
    across, down = np.transpose(middles) - np.mean(middles, axis=0)[:, None]
    return float(across @ down / (across @ across + (4 * height) ** 2))


def glyphs_in(
    marks: list[Mark], strip: Strip, windows: Array
) -> tuple[list[Mark | None], list[Mark]]:
    """The ink of each window, and the marks that lie in none.

    A mark is cut only where a window would otherwise lack its glyph.
    """
    if not len(windows):
        return [], marks
    starts, stops = windows[:, 0] - 1, windows.sum(axis=1) + 1
    borders, inks = (stops[:-1] + starts[1:]) / 2, np.zeros(len(windows))
    covered, left_over = [], []
    for mark in marks:
        rows, columns = np.nonzero(mark.mask)
        places = strip.columns_of(rows + mark.top, columns + mark.left)
        owners = np.searchsorted(borders, places)
        if np.mean((places >= starts[owners]) & (places <= stops[owners])) > 0.5:
            covered.append((mark, owners))
            np.add.at(inks, owners, 1)
        else:
            left_over.append(mark)
    parts: list[list[Mark]] = [[] for _ in windows]
    for mark, owners in covered:
        found, counts = np.unique(owners, return_counts=True)
        is_needed = (counts > 0.4 * inks[found]) | (counts == counts.max())
        owners[~np.isin(owners, found[is_needed])] = found[counts.argmax()]
        for owner in found[is_needed]:
            mask = mark.mask.copy()
            mask[mark.mask] = owners == owner
            parts[owner] += filter(None, [Mark.at(mask, mark.top, mark.left)])
    return [Mark.joined(each) if each else None for each in parts], left_over


def sign_of(mark: Mark, after: Mark, is_first: bool) -> str:
    """What a small mark that no window covers is by its shape, given the glyph `after` it.

    It may be a dash or, before the first glyph, a point. Later points have a vote of their own.
    """
    pen, height = stroke_width(after.mask), after.height
    level, gap = (mark.centre[0] - after.top) / height, (after.left - mark.right) / height
    if not -0.1 < gap < 0.7 or mark.height > 0.3 * height or mark.height < 0.6 * pen:
        return ""
    if mark.width > 2 * mark.height and 0.25 * height < mark.width and 0.3 < level < 0.75:
        return "-"
    is_dot = (
        mark.mask.mean() > 0.6 and 0.7 < mark.width / mark.height < 1.4 and mark.height > 0.8 * pen
    )
    return "." if is_first and is_dot and gap < 0.4 and 0.8 < level < 1.05 else ""

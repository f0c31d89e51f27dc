"""Whether a picture is one glyph, a page of several, or no writing at all."""

import numpy as np
from PIL import Image

from knn_tui.writing.clutter import are_specks, is_grainy, is_two_toned, tangle, unevenness
from knn_tui.writing.cutting import Glyph, glyphs_in
from knn_tui.writing.judging import Judge
from knn_tui.writing.lines import Mark, in_lines, marks_in, tilt_of
from knn_tui.writing.page_ink import page_ink
from knn_tui.writing.pages import Page

FAMILIAR = 0.88  # marks that are no stranger than this together may well be one glyph
# Paper less even than the first makes marks suspect, and than the second makes a photo of many.
ROUGH, BUSY = 0.13, 0.3
SUSPECT = 0.95  # the most that relative_distance and unevenness may add up to, on rough paper
FEW = 8  # marks
STEEP = 10  # degrees


def page_in(picture: Image.Image, judge: Judge) -> Page | None:
    """None for one glyph, and a page without glyphs for what is not writing."""
    ink, shade = page_ink(picture)
    if not (marks := marks_in(ink)):
        return Page(()) if is_grainy(shade) else None
    no_writing, uneven = Page(()), unevenness(shade, ink, marks)
    if uneven > BUSY and len(marks) < FEW and is_two_toned(picture):
        return None  # a tightly cropped glyph, whose strokes were too broad to be taken for ink
    if uneven > BUSY:  # a sheet on a dark desk may have been taken for the ink
        ink, shade = page_ink(picture, inverted=True)
        if (others := marks_in(ink)) and (other := unevenness(shade, ink, others)) < ROUGH / 2:
            marks, uneven = others, other
    largest = max(marks, key=lambda mark: mark.area)
    if len(marks) >= FEW and (uneven > BUSY or (len(marks) > 5 * FEW and are_specks(marks))):
        return no_writing
    if len(marks) < FEW and tangle(largest.mask) > judge.most_tangled:
        return no_writing
    if len(marks) == 1 and largest.width < largest.height and uneven <= ROUGH:
        return None
    lines = _read_level(marks, judge)
    page, relative_distance = _page(lines), [g.relative_distance for line in lines for g in line]
    usual = np.mean(relative_distance or [0])
    if (uneven > ROUGH and usual + uneven > SUSPECT) or (
        usual > SUSPECT and len(relative_distance) > 3
    ):
        return no_writing
    if len(page.glyphs) < 2 or _is_one_among_strays(page):
        return None
    heights = [glyph.height for glyph in page.glyphs]
    if len(marks) == 1 and len(heights) == 2 and min(heights) < 0.6 * max(heights):
        return None  # a glyph and its own tail
    together = judge([Mark.joined(page.glyphs).mask])[0] if len(page.glyphs) < 4 else 1
    return None if together < min(usual + 0.06, FAMILIAR) else page


def written_page(picture: Image.Image, judge: Judge | None) -> Page:
    """Of a picture that is known to be writing. Without a judge, sizes and gaps alone decide."""
    ink, _ = page_ink(picture)
    if judge and (marks := marks_in(ink)):
        return _page(_read_level(marks, judge))
    return _page(glyphs_in(in_lines(marks_in(ink)), lambda masks: np.full(len(masks), 0.7)))


def _read_level(marks: list[Mark], judge: Judge) -> list[list[Glyph]]:
    """A steep line may be of upright glyphs, or the whole sheet may be turned: the judge knows."""
    ways = [marks]
    if abs(tilt := tilt_of(marks)) > STEEP:
        ink = Image.fromarray(np.pad(Mark.joined(marks).mask, 4) * np.uint8(255))
        ways.append(marks_in(np.asarray(ink.rotate(tilt, Image.Resampling.BILINEAR, True)) > 127))
    return min(
        (glyphs_in(in_lines(way), judge) for way in ways),
        key=lambda lines: np.mean(
            [glyph.relative_distance for line in lines for glyph in line] or [9]
        ),
    )


def _page(lines: list[list[Glyph]]) -> Page:
    return Page(tuple(tuple(glyph.mark for glyph in line) for line in lines))


def _is_one_among_strays(page: Page) -> bool:
    """One mark towers over the rest; or they are neither side by side nor of one size."""
    heights = sorted(mark.height for mark in page.glyphs)
    lowest, second, tallest = heights[0], heights[-2], heights[-1]
    scattered = 2 * len(page.lines) > len(heights) and tallest > 1.5 * lowest
    in_a_row = len(page.lines) == 1 and len(heights) > 2
    return len(heights) < FEW and not in_a_row and (tallest > 2.2 * second or scattered)

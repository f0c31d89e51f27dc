"""What a picture holds, before anything is read: one glyph, lines of words, or no writing."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from PIL import Image

from knn_tui.core.dataset import Array
from knn_tui.writing.clutter import are_specks, is_two_toned, tangle, unevenness
from knn_tui.writing.lines import Mark, in_lines, marks_in, tilt_of, touches_rim, usual_height
from knn_tui.writing.page_ink import LARGEST_CELL, SHORTEST, PageInk, page_ink
from knn_tui.writing.strips import Strip
from knn_tui.writing.words import strip_of, words_in

# Paper less even than the first makes marks suspect, and than the second makes a photo of many.
ROUGH, BUSY = 0.13, 0.3
# In a picture that is not this many glyphs high, what cannot be read is a bit of another cell.
CRAMPED = 3.5
FEW = 8  # marks
STEEP = 10  # degrees


class Whole(Enum):
    """Why a picture is not cut."""

    ONE_GLYPH = auto()
    NOT_WRITING = auto()


class Run(NamedTuple):
    """Marks that are read together."""

    marks: list[Mark]
    strip: Strip
    least_glyph: float  # a mark this tall is a glyph even if it cannot be read


class Layout(NamedTuple):
    # The runs of each line. A steep line may be of upright glyphs or of a sheet that is turned, so
    # there may be two ways to see it.
    ways: list[list[list[Run]]]
    marks: int
    unevenness: float
    scale: float
    is_photo: bool = False  # and so might show anything, unlike a drawing or a form's cell
    is_cut_off: bool = False  # whether its largest mark runs off the picture


def layout_of(picture: Image.Image, most_tangled: float) -> Layout | Whole:
    """Strokes that are longer for their size than `most_tangled` are a scribble."""
    is_photo = min(picture.size) > 2 * SHORTEST and not is_two_toned(picture)
    ink = page_ink(picture)
    if not (marks := marks_in(ink.mask)):
        return Whole.NOT_WRITING if is_photo else Whole.ONE_GLYPH
    uneven = unevenness(ink.shade, ink.mask, marks)
    if uneven > BUSY and len(marks) < FEW and is_two_toned(picture):
        return Whole.ONE_GLYPH  # cropped tightly, with strokes too broad to be taken for ink
    if uneven > BUSY:  # a sheet on a dark desk may have been taken for the ink
        other = page_ink(picture, inverted=True)
        others = marks_in(other.mask)
        if others and (rest := unevenness(other.shade, other.mask, others)) < ROUGH / 2:
            ink, marks, uneven = other, others, rest
    largest = max(marks, key=lambda mark: mark.area)
    if (len(marks) >= FEW and uneven > BUSY) or (len(marks) > 5 * FEW and are_specks(marks)):
        return Whole.NOT_WRITING
    if len(marks) < FEW and tangle(largest.mask) > most_tangled * max(
        1, largest.width / largest.height / 1.5
    ):
        return Whole.NOT_WRITING
    if len(marks) == 1 and largest.width < largest.height and not is_photo:
        return Whole.ONE_GLYPH
    return written_layout(ink, marks, uneven)._replace(
        is_photo=is_photo, is_cut_off=touches_rim(largest, ink.mask.shape)
    )


def written_layout(
    ink: PageInk, marks: list[Mark], uneven: float = 0, in_words: bool = True
) -> Layout:
    """Of a picture that is known to be writing."""
    ways = [_runs(marks, ink.contrast, in_words)]
    if marks and min(ink.mask.shape) > 100 and abs(tilt := tilt_of(marks)) > STEEP:
        level = _turned(np.pad(Mark.joined(marks).mask, 4), tilt)
        ways.append(_runs(marks_in(level > 0.5), level, in_words))
    return Layout(ways, len(marks), uneven, ink.scale)


def _runs(marks: list[Mark], contrast: Array, in_words: bool) -> list[list[Run]]:
    if not marks:
        return []
    lines, height = in_lines(marks), usual_height(marks)
    least = 0.45 * height if in_words else np.inf
    if len(contrast) < min(CRAMPED * height, LARGEST_CELL):
        inks, least = [sum(mark.area for mark in line) for line in lines], np.inf
        lines = [line for line, ink in zip(lines, inks, strict=True) if 3 * ink > max(inks)]
    words = (words_in(line) if in_words else [line] for line in lines)
    return [[Run(word, strip_of(word, contrast), least) for word in line] for line in words]


def _turned(mask: Array, degrees: float) -> Array:
    picture = Image.fromarray(mask.astype(np.float32))
    return np.asarray(picture.rotate(degrees, Image.Resampling.BILINEAR, expand=True))


def layout_of_writing(picture: Image.Image, in_words: bool) -> Layout:
    """Of a picture that is known to be writing."""
    ink = page_ink(picture)
    return written_layout(ink, marks_in(ink.mask), in_words=in_words)


def inked_strips(picture: Image.Image) -> list[tuple[int, Strip]]:
    """For each line, the area of its ink and its strip."""
    ink = page_ink(picture)
    lines = in_lines(marks_in(ink.mask))
    return [(sum(mark.area for mark in line), strip_of(line, ink.contrast)) for line in lines]

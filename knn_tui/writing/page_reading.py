"""Cut pictures into glyphs, by reading them. Many are read at once, since that is far quicker."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, count, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from PIL import Image

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.progress import in_parallel
from knn_tui.core.workers import InWorkers
from knn_tui.writing.conforming import conformed
from knn_tui.writing.judging import Judge, judge_for
from knn_tui.writing.layouts import (
    FEW,
    ROUGH,
    Layout,
    Run,
    Whole,
    inked_strips,
    layout_of,
    layout_of_writing,
)
from knn_tui.writing.lines import Mark, in_lines, marks_in, with_stacks_joined
from knn_tui.writing.normalising import Normaliser
from knn_tui.writing.page_ink import page_ink
from knn_tui.writing.pages import Guess, Page
from knn_tui.writing.reader import Reader, Word
from knn_tui.writing.readers import reader_for
from knn_tui.writing.recutting import with_pairs_parted
from knn_tui.writing.strips import Strip
from knn_tui.writing.words import glyphs_in, sign_of

PLAINLY = 0.75  # a lone mark that is no farther than this is one glyph, without being read
FAMILIAR = 0.88  # marks that are no farther than this together may well be one glyph
SUSPECT = 0.95  # the most that relative distance and unevenness may add up to, on rough paper
# Glyphs that are nearer than the first to the reader's examples need no second opinion. Shapes in a
# photo that are farther than the second are no writing.
SURE, UNREADABLE = 0.21, 0.27

UNREAD = 0.5  # the distance of a mark that the reader passed over

Decoder = Callable[[], Image.Image]


class Cut(NamedTuple):
    page: Page
    pictures: list[Array]  # of each glyph's window, in greys
    distances: list[float]  # of each glyph from the reader's examples

    @property
    def distance(self) -> float:
        """Of a usual glyph."""
        return median(self.distances or [UNREAD])


class _Glyph(NamedTuple):
    mark: Mark
    guess: Guess
    picture: Array
    distance: float


def pages_in(decoders: Sequence[Decoder], train: Dataset) -> list[Page | Whole]:
    """For a training set of single glyphs, which also judges what is writing at all."""
    judge = judge_for(train)
    layouts = _each(decoders, partial(layout_of, most_tangled=judge.most_tangled))
    found = [each for each in layouts if isinstance(each, Layout)]
    cuts = iter(_read(found, reader_for(train), signs_are_glyphs=False) if found else [])
    return [
        _judged(next(cuts), each, judge) if isinstance(each, Layout) else each for each in layouts
    ]


def page_in(picture: Image.Image, train: Dataset) -> Page | Whole:
    return pages_in([lambda: picture], train)[0]


def plain_glyphs(decoders: Sequence[Decoder], judge: Judge) -> dict[int, Array]:
    """By their places, the bitmaps of pictures with just one mark that is much like a sample."""
    normaliser = Normaliser(judge.train)
    found = enumerate(_each(decoders, normaliser.pixels_if_lone))
    lone = {at: pixels for at, pixels in found if pixels is not None}
    if not lone:
        return {}
    samples = Dataset.of_pictures(np.array(list(lone.values())), normaliser.style.full)
    distances = judge.relative_distance(conformed(samples, judge.train))
    return dict(compress(lone.items(), distances < PLAINLY))


def written_pages(decoders: Sequence[Decoder], reader: Reader, is_taught: bool) -> list[Cut]:
    """Of pictures that are known to be writing.

    A reader that was taught from texts takes whole lines, as it did then, and its signs are glyphs.
    """
    layouts = _each(decoders, partial(layout_of_writing, in_words=not is_taught))
    return _read(layouts, reader, signs_are_glyphs=is_taught)


def lines_in(decoders: Sequence[Decoder], counts: Sequence[int]) -> list[list[Strip]]:
    """A strip for each line of each picture. Lines beyond its count are the least inked ones."""

    def most_inked(lines: list[tuple[int, Strip]], count: int) -> list[Strip]:
        kept = np.argsort([-area for area, _ in lines])[:count]
        return [lines[at][1] for at in sorted(kept)]

    return list(map(most_inked, _each(decoders, inked_strips), counts, strict=True))


def page_of_marks(picture: Image.Image) -> Page:
    """Where nothing is known of the alphabet, each mark that is not tiny is a glyph."""
    ink, lines = page_ink(picture), []
    for line in map(with_stacks_joined, in_lines(marks_in(ink.mask))):
        least = 0.4 * np.median([max(mark.mask.shape) for mark in line])
        lines.append(tuple(mark for mark in line if max(mark.mask.shape) > least))
    return Page(tuple(lines), ink.scale)


def _each[T](decoders: Sequence[Decoder], work: Callable[[Image.Image], T]) -> list[T]:
    def some(part: slice) -> list[T]:
        return [in_workers(decode()) for decode in decoders[part]]

    with InWorkers(work, len(decoders)) as in_workers:
        parts = in_parallel("finding the ink", len(decoders), 1 + len(decoders) // 100, some)
    return [each for part in parts for each in part]


def _read(layouts: list[Layout], reader: Reader, signs_are_glyphs: bool) -> list[Cut]:
    """Of the ways to see a picture, the one whose glyphs are most like any."""
    strips = [run.strip for each in layouts for way in each.ways for line in way for run in line]
    words, numbers = iter(reader.read(strips)), count()

    def glyphs_of(line: list[Run]) -> list[_Glyph]:
        read = (_glyphs(run, next(words), next(numbers), reader, signs_are_glyphs) for run in line)
        return [glyph for each in read for glyph in each]

    def cut(way: list[list[Run]], scale: float, is_turned: bool) -> Cut:
        lines = list(filter(None, map(glyphs_of, way)))
        glyphs = [glyph for line in lines for glyph in line]
        marks = tuple(tuple(glyph.mark for glyph in line) for line in lines)
        page = Page(marks, scale, {glyph.mark: glyph.guess for glyph in glyphs}, is_turned)
        return Cut(page, [each.picture for each in glyphs], [each.distance for each in glyphs])

    ways = ([cut(way, each.scale, at > 0) for at, way in enumerate(each.ways)] for each in layouts)
    return [min(cuts, key=lambda each: each.distance) for cuts in ways]


def _glyphs(
    run: Run, word: Word, number: int, reader: Reader, signs_are_glyphs: bool
) -> list[_Glyph]:
    """From the left. Where signs are no glyphs, each stands before the next glyph like a point."""
    marks, left_over = glyphs_in(run.marks, run.strip, word.windows)
    odds, per_agreement = float(reader.calibration[:-1] @ word.doubts), reader.calibration[-1]
    glyphs, before, pictures = [], "", run.strip.pictures(word.windows)
    for at, (mark, character) in enumerate(zip(marks, word.characters, strict=True)):
        before += word.points[at]
        is_tall = mark and mark.height >= run.least_glyph
        if not (signs_are_glyphs or character.isalnum() or is_tall):
            before += character
        elif mark:
            guess = Guess(character, before, number, odds, per_agreement)
            glyphs.append(_Glyph(mark, guess, pictures[at], word.distances[at]))
            before = ""
    for mark in sorted(left_over, key=lambda each: -each.left):
        place = sum(glyph.mark.left < mark.left for glyph in glyphs)
        if mark.height >= run.least_glyph:
            glyphs.insert(place, _Glyph(mark, Guess("", "", number, -1, 1), np.zeros(0), UNREAD))
        elif place < len(glyphs) and not signs_are_glyphs:
            glyphs[place] = _with_sign(glyphs[place], sign_of(mark, glyphs[place].mark, not place))
    return glyphs


def _with_sign(glyph: _Glyph, sign: str) -> _Glyph:
    if sign in glyph.guess.before:
        return glyph
    return glyph._replace(guess=glyph.guess._replace(before=sign + glyph.guess.before))


def _judged(cut: Cut, layout: Layout, judge: Judge) -> Page | Whole:
    """The reader finds glyphs in anything, so the training set is asked whether they are any."""
    page, glyphs = cut.page, cut.page.glyphs
    if not glyphs:
        return Whole.NOT_WRITING if layout.is_photo else Whole.ONE_GLYPH
    if layout.is_photo and cut.distance > (SURE if layout.is_cut_off else UNREADABLE):
        return Whole.NOT_WRITING
    whole, is_rough = Mark.joined(glyphs), layout.unevenness > ROUGH
    is_doubtful = cut.distance > SURE or is_rough
    widest_gap = max((after.left - mark.right for mark, after in pairwise(glyphs)), default=0)
    is_compact = whole.width < 1.3 * whole.height and widest_gap < 0.2 * whole.height
    is_compact &= is_doubtful or len(glyphs) < 4
    may_be_one = len(glyphs) > 1 and (is_compact or layout.marks == 1)
    usual = 0.0
    if may_be_one or is_rough or (is_doubtful and len(glyphs) > 3):
        usual = float(judge([glyphs[at].mask for at in some_rows(len(glyphs), 12)]).mean())
    if is_rough and usual + layout.unevenness > SUSPECT:
        return Whole.NOT_WRITING
    familiar = min(usual + 0.06, max(FAMILIAR, usual - 0.1))
    if may_be_one and judge([whole.mask])[0] < familiar:
        return Whole.ONE_GLYPH
    if cut.distance > 2 * UNREADABLE:
        return Whole.ONE_GLYPH
    if usual > SUSPECT and len(glyphs) > 3:
        return Whole.NOT_WRITING
    if len(glyphs) == 1:
        return page if page.separators[0] else Whole.ONE_GLYPH
    heights = sorted(mark.height for mark in glyphs)
    has_a_tail = layout.marks == 1 and len(glyphs) == 2 and heights[0] < 0.6 * heights[1]
    if has_a_tail or _is_one_among_strays(page):
        return Whole.ONE_GLYPH
    doubtful = [
        mark for mark, distance in zip(glyphs, cut.distances, strict=True) if distance > SURE
    ]
    return with_pairs_parted(page, doubtful, judge)


def _is_one_among_strays(page: Page) -> bool:
    """One mark towers over the rest; or they are neither side by side nor of one size."""
    heights = sorted(mark.height for mark in page.glyphs)
    lowest, second, tallest = heights[0], heights[-2], heights[-1]
    scattered = 2 * len(page.lines) > len(heights) and tallest > 1.5 * lowest
    in_a_row = len(page.lines) == 1 and len(heights) > 2
    return len(heights) < FEW and not in_a_row and (tallest > 2.2 * second or scattered)

"""A picture of several glyphs becomes a sample for each of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.core.progress import in_parallel
from knn_tui.core.workers import InWorkers
from knn_tui.files.decoders import pictures
from knn_tui.files.sources import File
from knn_tui.reading.joins import Keys
from knn_tui.reading.labels import Labels
from knn_tui.reading.record import Decision, ReadSet
from knn_tui.reading.transcripts import BY_NAME, Transcript, labels_from
from knn_tui.writing import plain
from knn_tui.writing.conforming import conformed
from knn_tui.writing.fitting import GlyphStyle
from knn_tui.writing.judging import fitted, judge_for
from knn_tui.writing.layouts import Whole
from knn_tui.writing.normalising import Normaliser
from knn_tui.writing.page_ink import LONGEST
from knn_tui.writing.page_reading import (
    Decoder,
    page_in,
    page_of_marks,
    pages_in,
    plain_glyphs,
    written_pages,
)
from knn_tui.writing.pages import Page, Place
from knn_tui.writing.readers import digit_reader

ICON = 48  # pixels: a picture that is no larger, and not wide, has room for just one glyph

_cut_before, _normalised_before = Cache(100_000), Cache(100_000)


class Glyphs(NamedTuple):
    data: Dataset
    pictures: Array  # for each sample, the row of the picture that it came from
    notes: dict[str, list[str]]  # by the picture's name


def with_pages_cut(read: ReadSet, texts: list[Transcript | None], train: Dataset | None) -> ReadSet:
    """With a sample for each glyph of a picture that has several, labelled by any text."""
    whole, layout, labels = read.data, read.layouts[0], read.labels
    pages = _pages(whole, texts, train)
    if _are_serial_numbers(texts, pages):
        is_named = [bool(text and text.source == BY_NAME) for text in texts]
        texts = [None if named else text for named, text in zip(is_named, texts, strict=True)]
        whole, labels = replace(whole, labels=np.full(len(whole), None)), None
        pages = _pages(whole, texts, train)
        layout = replace(
            layout, labels=Decision("none", "few names fit their pictures", "--labels")
        )
    data, sources, notes = _glyphs(whole, texts, pages, train)
    cut = set(sources[[data.on_a_page(row) for row in range(len(data))]].tolist())
    if cut:
        glyphs = len(data) - len(whole) + len(cut)
        value = f"{layout.shape.value}; {len(cut):,} cut into {glyphs:,} glyphs"
        layout = replace(layout, shape=layout.shape._replace(value=value))
    if used := [text for row, text in enumerate(texts) if text and (text.declared or row in cut)]:
        reason = f"{used[0].source} gives it"
        labels = Labels(
            data.labels, "text", "each picture's text", reason, read.labels_were_asked_for
        )
        layout = replace(layout, labels=Decision.on(labels))
    elif labels and not data.classes:  # a name that could label one glyph says nothing of several
        labels, layout = None, replace(layout, labels=Decision.on(None))
    known = {name: text for name, text in zip(whole.names, texts, strict=True) if text}
    for row in cut if known else ():  # a 7 that was cut in two is a misread text too
        if label := whole.labels[row]:
            known.setdefault(whole.names[row], Transcript(label, "its label", declared=False))
    provenance = replace(
        read.provenance,
        files={index: read.provenance.files[row] for index, row in enumerate(sources.tolist())},
        texts=known,
    )
    return replace(
        read,
        data=data,
        unfitted=data if cut else replace(read.unfitted, labels=data.labels),
        layouts=(layout,),
        provenance=provenance,
        labels=labels,
        keys=Keys(len(data), names=data.names) if cut else read.keys,
        page_notes=notes,
    )


def _are_serial_numbers(texts: Sequence[Transcript | None], pages: dict[int, Page]) -> bool:
    """Whether most pictures are named by numbers, and most of those have other counts of glyphs."""
    counts = {row: len(page.glyphs) for row, page in pages.items()}
    fits = [
        len(text.content) == (counts.get(row) or 1)
        for row, text in enumerate(texts)
        if text and text.source == BY_NAME
    ]
    return bool(pages) and len(fits) > max(4, len(texts) / 2) and 2 * sum(fits) < len(fits)


def _pages(
    data: Dataset, texts: Sequence[Transcript | None], train: Dataset | None
) -> dict[int, Page]:
    """By their rows, those of the whole pictures in `data` that are not just one glyph.

    Without a training set, as for that set itself, only a picture with a text is cut.
    """
    rows = [row for row, file in enumerate(data.files) if file and (train or texts[row])]
    if train:
        found = pages_of(list(data.files[rows]), train)
    else:
        found = [_training_page(data.files[row], texts[row]) for row in rows]
    return {row: page for row, page in zip(rows, found, strict=True) if page}


def _glyphs(
    data: Dataset, texts: Sequence[Transcript | None], pages: dict[int, Page], train: Dataset | None
) -> Glyphs:
    """The samples of `data`, with each page's glyphs in its place."""
    parts, labels, notes = [], data.labels.copy(), {}
    for row, (name, text) in enumerate(zip(data.names, texts, strict=True)):
        if row in pages:
            part = glyph_samples(pages[row], data.take([row]), _style(data, train))
            if text and pages[row].glyphs:
                counts = [len(line) for line in pages[row].lines]
                written, notes[name] = labels_from(text, counts, name, train is None)
                part = part.labelled(written, part.names)
            parts.append(part)
        elif text and text.declared:
            (labels[row],), notes[name] = labels_from(text, [1], name, train is None)
    singles = replace(data, labels=labels).take(np.setdiff1d(range(len(data)), list(pages)))
    joined = singles.extended(*parts)
    joined = joined.take(np.argsort(joined.indexes, kind="stable"))
    return Glyphs(replace(joined, indexes=np.arange(len(joined))), joined.indexes, notes)


def _style(data: Dataset, train: Dataset | None) -> GlyphStyle:
    return GlyphStyle() if train is None and all(data.files) else GlyphStyle.of(train or data)


def decoder_for(file: File) -> Decoder:
    return partial(pictures.decode, file, LONGEST // 2)


def _has_room(file: File) -> bool:
    width, height = file.size
    return max(width, height) > ICON or width > 1.25 * height


def pages_of(files: list[File], train: Dataset) -> list[Page | None]:
    """None for one glyph. Pages are remembered, so that only a file that changes costs time."""
    judge = judge_for(train)
    new = [file for file in files if _has_room(file) and (file.digest, judge) not in _cut_before]
    small = [file for file in new if max(file.size) <= plain.LARGEST]
    found: dict[File, Page | Whole] = {}
    for at, pixels in plain_glyphs(list(map(decoder_for, small)), judge).items():
        found[small[at]] = Whole.ONE_GLYPH
        _normalised_before.put((small[at].digest, GlyphStyle.of(train)), pixels)
    rest = [file for file in new if file not in found]
    found |= zip(rest, pages_in(list(map(decoder_for, rest)), train), strict=True)

    def page_of(file: File) -> Page | None:
        if not _has_room(file):
            return None
        page = _cut_before.get(
            (file.digest, judge), lambda: found.get(file) or page_in(decoder_for(file)(), train)
        )
        if page is Whole.ONE_GLYPH:
            return None
        return page if isinstance(page, Page) else Page(())

    return list(map(page_of, files))


def normalised(files: list[File], like: Dataset | None, will_be_cut: bool) -> Dataset:
    """A picture of several glyphs only holds their place, so its own pixels are left blank."""
    normaliser = Normaliser(like)
    pages = pages_of(files, like) if like and will_be_cut else [None] * len(files)
    cut = {file for file, page in zip(files, pages, strict=True) if page and page.glyphs}

    def one(file: File) -> Array:
        """Remembered, so that when one file of a set changes, only that one costs time."""
        if file in cut:
            return np.zeros(normaliser.style.shape, np.uint8)
        opened = None if file.digest else pictures.opened(file)
        return _normalised_before.get(
            (file.digest, normaliser.style),
            lambda: pixels_of(pictures.decode(file, pictures.DETAIL, opened)),
        )

    def work(part: slice) -> list[Array]:
        return [one(file) for file in files[part]]

    with InWorkers(normaliser.pixels, len(files) - len(cut)) as pixels_of:
        parts = in_parallel("normalising", len(files), 4 + len(files) // 200, work)
    data = Dataset.of_pictures(np.concatenate(parts), normaliser.style.full)
    return replace(data, files=objects(files))


def _training_page(file: File, text: Transcript | None) -> Page | None:
    """None for one glyph. There is no training set yet, so only digits can be told apart."""
    if text is None or not _has_room(file):
        return None
    if text.is_digits:
        page = written_pages([decoder_for(file)], digit_reader(), is_taught=False)[0].page
    else:
        page = page_of_marks(decoder_for(file)())
    count = len(page.glyphs)
    return page if count > 1 and (text.declared or count == len(text.content)) else None


def glyph_samples(page: Page, whole: Dataset, style: GlyphStyle) -> Dataset:
    """A sample without a label for each glyph that was cut from the `whole` picture.

    A picture that is not writing stays one sample, which its empty page marks.
    """
    count, name = len(page.glyphs), whole.names[0]
    if not count:
        return replace(whole, places=objects([Place(page, 0)]))
    return replace(
        whole.take([0] * count),
        pictures=conformed(fitted([glyph.mask for glyph in page.glyphs], style), whole).pictures,
        labels=np.full(count, None),
        names=objects(f"{name}#{number + 1}" for number in range(count)),
        places=objects(Place(page, number) for number in range(count)),
    )

"""A picture of several glyphs becomes a sample for each of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.core.progress import in_parallel
from knn_tui.files.decoders import pictures
from knn_tui.files.sources import File
from knn_tui.reading.bundled import bundled
from knn_tui.reading.transcripts import Transcript, labels_from
from knn_tui.writing.conforming import conformed
from knn_tui.writing.fitting import GlyphStyle
from knn_tui.writing.judging import fitted, judge_for
from knn_tui.writing.page_ink import LONGEST
from knn_tui.writing.page_judging import page_in, written_page
from knn_tui.writing.pages import Page, Place

ICON = 48  # pixels: a square picture that is no larger has room for just one glyph

_cut_before = Cache(5000)


class Glyphs(NamedTuple):
    data: Dataset
    pictures: Array  # for each sample, the row of the picture that it came from
    notes: dict[str, list[str]]  # by the picture's name


def with_pages_cut(
    data: Dataset, texts: Sequence[Transcript | None], train: Dataset | None
) -> Glyphs:
    """Cut those of the whole pictures in `data` that hold several glyphs.

    Without a training set, as for that set itself, only a picture with a text is cut.
    """
    rows = [row for row, file in enumerate(data.files) if file and (train or texts[row])]

    def work(part: slice) -> list[Page | None]:
        return [_page(data.files[row], texts[row], train) for row in rows[part]]

    found = (page for part in in_parallel("cutting", len(rows), 2, work) for page in part)
    pages = {row: page for row, page in zip(rows, found, strict=True) if page}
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


def _page(file: File, text: Transcript | None, train: Dataset | None) -> Page | None:
    """None for one glyph. Without a training set yet, the bundled digits judge between digits."""

    def picture() -> Image.Image:
        return pictures.decode(file, LONGEST // 2)

    if max(file.size) <= min(ICON, 1.25 * min(file.size)):
        return None
    if train is not None:
        judge = judge_for(train)
        # In a list, since the cache takes None for a miss.
        return _cut_before.get((file.digest, judge), lambda: [page_in(picture(), judge)])[0]
    assert text is not None
    page = written_page(picture(), judge_for(bundled("train")) if text.is_digits else None)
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

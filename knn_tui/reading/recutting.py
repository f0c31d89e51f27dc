"""Sets as they are once a user has split or joined some of their glyphs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.files.decoders import pictures
from knn_tui.files.sources import File
from knn_tui.reading.pages import glyph_samples
from knn_tui.reading.record import Loaded, ReadSet
from knn_tui.reading.transcripts import labels_from
from knn_tui.writing.fitting import GlyphStyle
from knn_tui.writing.judging import judge_for
from knn_tui.writing.lines import Mark
from knn_tui.writing.page_ink import LONGEST, page_ink
from knn_tui.writing.page_reading import page_of_marks
from knn_tui.writing.pages import Page
from knn_tui.writing.recutting import BOXED, Recut, recut

Recuts = Mapping[str, Sequence[Sequence[int]]]  # by the digest of a picture's file


def correction_for(data: Dataset, row: int, glyphs: int) -> Recut:
    """The cut that makes no `glyphs` of a sample, or two, or one of it and the next."""
    if data.files[row] is None:
        raise UsageError("only what was cut from a picture can be split or joined")
    page, number = _page_of(data, row), data.places[row].number if data.on_a_page(row) else 0
    marks = page.glyphs[number : number + (2 if glyphs == 1 else 1)]
    if not marks:
        raise UsageError("there is no ink here")
    if glyphs == 1 and len(marks) < 2:
        raise UsageError("no glyph follows this one in its picture")
    return Recut.of(page, marks, glyphs)


def boxing(data: Dataset, row: int, box: Sequence[float]) -> Recut:
    """The cut that makes a glyph of the ink in a box, whose sides are in the page's own pixels."""
    page = _page_of(data, row)
    if not page.is_turned:
        top, left, bottom, right = (max(round(side), 0) for side in box)
        if not _ink_of(data.files[row])[top:bottom, left:right].any():
            raise UsageError("there is no ink in this box")
    return Recut._make((*(round(page.scale * side) for side in box), BOXED))


def with_recuts(loaded: Loaded, recuts: Recuts) -> Loaded:
    sets = {name: _recut(read, name, recuts, loaded.train) for name, read in loaded.sets.items()}
    return replace(loaded, sets=sets)


def _recut(read: ReadSet, set_name: str, recuts: Recuts, train: Dataset) -> ReadSet:
    data, pictures_rows = read.data, dict[str, list[int]]()
    for row, file in enumerate(data.files):
        if file and file.digest in recuts:
            pictures_rows.setdefault(data.picture_name(row), []).append(row)
    if not pictures_rows:
        return read
    parts, notes, lost = [], dict(read.page_notes), set()
    for name, rows in pictures_rows.items():
        digest, page = data.files[rows[0]].digest, _page_of(data, rows[0])
        ink = cache(partial(_ink_of, data.files[rows[0]]))
        for correction in map(Recut._make, recuts[digest]):
            if correction.glyphs > 0 and not correction.covered(page):
                lost.add(digest)
            page = recut(page, correction, judge_for(train), ink)
        part, notes[name] = _glyphs(read, rows, page, train)
        parts.append(part)
    data = data.take(np.setdiff1d(range(len(data)), np.concatenate(list(pictures_rows.values()))))
    data = data.extended(*parts)
    data = data.take(np.argsort(data.indexes, kind="stable"))
    if set_name == "train":
        data = data.take(data.codes >= 0)
    old = read.provenance
    files = {new: old.files[at] for new, at in enumerate(data.indexes.tolist()) if at in old.files}
    starts = tuple(
        (int(np.searchsorted(data.indexes, first)), stored) for first, stored in old.rows
    )
    data = replace(data, indexes=np.arange(len(data)))
    provenance = replace(old, files=files, rows=starts)
    return replace(
        read,
        data=data,
        unfitted=data,
        provenance=provenance,
        page_notes=notes,
        lost_cuts=frozenset(lost),
    )


def _glyphs(
    read: ReadSet, rows: list[int], page: Page, train: Dataset
) -> tuple[Dataset, list[str]]:
    """One picture's new samples and notes. Where its text labels no glyph, the old label stays."""
    data, first = read.data, rows[0]
    name = data.picture_name(first)
    if len(page.glyphs) < 2 and not data.places[first]:
        return data.take(rows), read.page_notes.get(name, [])
    whole, text = data.take([first]).labelled(None, [name]), read.provenance.texts.get(name)
    samples = glyph_samples(page, whole, GlyphStyle.of(train))
    written, notes = list(samples.labels), list[str]()
    if not page.glyphs:
        return samples, notes
    if text:
        written, notes = labels_from(text, list(map(len, page.lines)), name, must_fit=False)
    before = {data.places[row].mark: data.labels[row] for row in rows if data.on_a_page(row)}
    labels = [new or before.get(mark) for new, mark in zip(written, page.glyphs, strict=True)]
    return samples.labelled(labels, samples.names), notes


def _page_of(data: Dataset, row: int) -> Page:
    """A picture that was taken whole is a page of one glyph."""
    if data.on_a_page(row):
        return data.places[row].page
    page = page_of_marks(pictures.decode(data.files[row], LONGEST // 2))
    if data.places[row]:  # it was rejected as no writing
        return Page((), page.scale)
    return Page(((Mark.joined(page.glyphs),),) if page.glyphs else (), page.scale)


def _ink_of(file: File) -> Array:
    return page_ink(pictures.decode(file, LONGEST // 2)).mask

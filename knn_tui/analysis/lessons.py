"""A training set that has learnt from the readings that a user has checked."""

from dataclasses import replace

import numpy as np

from knn_tui.analysis.proofs import Piece, Proof
from knn_tui.core.dataset import Array, Dataset, counted, objects
from knn_tui.core.errors import UsageError
from knn_tui.reading.joins import Keys
from knn_tui.reading.pages import decoder_for, glyph_samples
from knn_tui.reading.record import Decision, ReadSet, SetLayout, Storage
from knn_tui.reading.texts import GENERATED_LINES, taught_from
from knn_tui.reading.transcripts import Transcript
from knn_tui.writing.conforming import conformed
from knn_tui.writing.fitting import GlyphStyle
from knn_tui.writing.generating import lessons_from
from knn_tui.writing.page_reading import page_of_marks
from knn_tui.writing.pages import Page

MANY_CELLS = 10  # from which their lines teach more than their glyphs do


def is_new_alphabet(train: Dataset, proofs: list[Proof]) -> bool:
    """Whether most of the checked characters are no classes of the training set."""
    text = "".join(piece.text for proof in proofs for piece in proof.pieces if piece.is_checked)
    known = [each in train.classes for each in text if each.isalnum()]
    return 2 * sum(known) < len(known)


def learnt(base: ReadSet, test: Dataset, proofs: list[Proof], alone: bool) -> ReadSet:
    """The checked glyphs, `alone` or after the base's samples.

    Many pictures of one number each also teach how to cut them, as `--texts` does.
    """
    cells = [each for each in proofs if each.is_checked and len(each.lines) == 1 and each.text]
    is_digits = set(base.data.classes) <= set("0123456789")
    storage = Storage(was_normalised=True, reader=base.storage.reader)
    if len(cells) >= MANY_CELLS and is_digits and not storage.reader:
        known = [] if alone else lessons_from(base.data, GENERATED_LINES, with_signs=True)
        files = [test.files[each.reading.rows[0]] for each in cells]
        names = [each.reading.name for each in cells]
        texts = [Transcript(each.text, "your check") for each in cells]
        glyphs, reader = taught_from("the checked pictures", files, names, texts, known)
        data, storage = glyphs.data, Storage(reader=reader)
        source = counted(len(cells), "checked picture")
    else:
        data = conformed(_checked_glyphs(base.data, test, proofs), base.data)
        source = counted(len(data), "checked glyph")
        if not alone:
            first = int(base.data.indexes.max()) + 1
            data = base.data.extended(replace(data, indexes=data.indexes + first))
    if len(data.classes) < 2:
        raise UsageError("check at least two different characters first")
    data, reason = replace(data, origin=base.data.origin), "they were learnt in Page"
    layout = SetLayout(
        source if alone else f"{base.layouts[0].place} and {source}",
        Decision(source, reason),
        Decision("your own", reason),
        Decision(f"pictures of {data.size}", reason),
    )
    keys = Keys(len(data), names=data.names)
    return ReadSet(data, data, (layout,), storage=storage, keys=keys, before_learning=base)


def _checked_glyphs(train: Dataset, test: Dataset, proofs: list[Proof]) -> Dataset:
    pictures, labels, names = [], [], []
    for proof in proofs:
        checked = (piece for piece in proof.pieces if piece.is_checked and piece.rows)
        found = [each for piece in checked for each in _glyphs_of(piece, train, test)]
        for number, (picture, label) in enumerate(found, 1):
            if picture.any():
                pictures.append(picture)
                labels.append(label)
                names.append(f"{proof.reading.name}#{number}")
    if not pictures:
        raise UsageError(
            "there is nothing to learn yet: check a line that has a box for each character"
        )
    return Dataset.of_pictures(np.array(pictures), test.full, labels, objects(names))


def _glyphs_of(piece: Piece, train: Dataset, test: Dataset) -> list[tuple[Array, str]]:
    """Digits are a poor guide to where letters part, so a text that does not fit its glyphs is
    tried on the separate marks in its box."""
    row = piece.rows[0]
    characters = [each for each in piece.text if each not in " .,"]
    if len(piece.rows) == len(characters) == 1:
        return [(test.needed_pictures()[row], characters[0])]
    page, (top, left, bottom, right) = page_of_marks(decoder_for(test.files[row])()), piece.box

    def is_inside(centre: tuple[float, float]) -> bool:
        return top <= page.scale * centre[0] <= bottom and left <= page.scale * centre[1] <= right

    lines = [tuple(mark for mark in line if is_inside(mark.centre)) for line in page.lines]
    if sum(map(len, lines)) != len(characters):
        lines = [max(lines, key=len, default=())]
    if not characters or sum(map(len, lines)) != len(characters):
        return []
    glyphs = glyph_samples(Page(tuple(filter(None, lines))), test.take([row]), GlyphStyle.of(train))
    return list(zip(glyphs.needed_pictures(), characters, strict=True))

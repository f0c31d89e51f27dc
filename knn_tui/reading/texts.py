"""Pictures that are labelled with whole texts: a reader is taught from them, and cuts others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from knn_tui.core.dataset import Dataset, counted, objects
from knn_tui.core.errors import DataError
from knn_tui.files.sources import File
from knn_tui.reading.bundled import bundled
from knn_tui.reading.joins import Keys
from knn_tui.reading.labels import Labels
from knn_tui.reading.pages import Glyphs, decoder_for
from knn_tui.reading.record import Decision, Provenance, ReadSet, Request, SetLayout, Storage
from knn_tui.reading.transcripts import Transcript
from knn_tui.writing.generating import lessons_from
from knn_tui.writing.page_reading import lines_in, written_pages
from knn_tui.writing.pages import Place
from knn_tui.writing.reader import POINTS, Reader
from knn_tui.writing.strips import Strip
from knn_tui.writing.teaching import Lesson, aligned, calibration_for, reader_from, samples_of

OWN_WEIGHT = 3  # of a real line, against a generated one
FEW_CHARACTERS, GENERATED_LINES = 150, 600


class Taught(NamedTuple):
    glyphs: Glyphs  # the characters, each in greys
    reader: Reader


class _Line(NamedTuple):
    picture: int  # its place among the files
    strip: Strip
    text: str


def as_texts(
    place: str,
    how_stored: Decision,
    files: list[File],
    names: list[str],
    texts: Sequence[Transcript | None],
    request: Request,
) -> ReadSet:
    """A training set teaches a reader, and a test set is cut by that."""
    if reader := request.storage.reader:
        data, sources, notes = _read_by(reader, files, names, texts)
    else:
        (data, sources, notes), reader = taught_from(place, files, names, texts)
    labels = None
    if given := next(filter(None, texts), None):
        labels = Labels(
            data.labels, "text", "each picture's text", f"{given.source} gives it", True
        )
    shape = Decision(f"{len(files):,} pictures, cut into characters", "the labels are --texts")
    provenance = Provenance(
        files={index: files[at] for index, at in enumerate(sources.tolist())},
        texts={name: text for name, text in zip(names, texts, strict=True) if text},
    )
    layout = SetLayout(place, how_stored, Decision.on(labels), shape)
    keys, storage = Keys(len(data), names=data.names), Storage(reader=reader)
    return ReadSet(data, data, (layout,), provenance, storage, labels, keys, page_notes=notes)


def taught_from(
    place: str,
    files: list[File],
    names: list[str],
    texts: Sequence[Transcript | None],
    generated: Sequence[Lesson] = (),
) -> Taught:
    """Lines that do not fit their texts are left out, with a note.

    Where the lines are few, `generated` ones make up for what they lack.
    """
    wanted = [(at, _lines_of(text)) for at, text in enumerate(texts) if _lines_of(text)]
    found = lines_in(
        [decoder_for(files[at]) for at, _ in wanted], [len(each) for _, each in wanted]
    )
    lines = [
        _Line(at, strip, text)
        for (at, written), strips in zip(wanted, found, strict=True)
        if len(strips) == len(written)
        for strip, text in zip(strips, written, strict=True)
    ]
    strips, spelled = [line.strip for line in lines], [line.text for line in lines]
    helpers = generated or _helpers_for(spelled)
    if not (lessons := aligned(strips, spelled, helpers) if lines else {}):
        raise DataError(
            f"{place}: --texts needs pictures with as many lines as their texts have, in a list "
            "such as labels.csv, in NAME.gt.txt or in their names"
        )
    if helpers:
        reader = reader_from([*helpers, *(OWN_WEIGHT * list(lessons.values()))])
    else:
        reader = reader_from(list(lessons.values()))
        reader = replace(reader, calibration=calibration_for(lessons, strips, spelled))

    sources = np.array(
        [lines[at].picture for at in lessons for each in lines[at].text if each not in POINTS]
    )
    numbers = np.arange(len(sources)) - np.searchsorted(sources, sources) + 1
    named = objects(f"{names[at]}#{number}" for at, number in zip(sources, numbers, strict=True))
    notes = []
    if missed := sum(len(each) for _, each in wanted) - len(lessons):
        notes.append(f"{place}: left out, as they fit their texts least: {counted(missed, 'line')}")
    data = replace(samples_of(list(lessons.values())), names=named)
    if generated:
        made = samples_of(generated)
        names_made = objects(f"{name}_generated" for name in made.names)
        data = data.extended(replace(made, names=names_made, indexes=made.indexes + len(data)))
    return Taught(Glyphs(data, sources, {place: notes}), reader)


def _helpers_for(texts: list[str]) -> list[Lesson]:
    """One page of numbers is too little to learn where characters part, and what a sign is."""
    written = "".join(texts)
    if len(written) > FEW_CHARACTERS or not Transcript(written, "").is_digits:
        return []
    return lessons_from(bundled("train"), GENERATED_LINES, with_signs=True)


def _lines_of(text: Transcript | None) -> list[str]:
    content = normalize("NFC", text.content if text else "")
    lines = ("".join(line.split()) for line in content.splitlines())
    return [line for line in lines if line.strip(POINTS)]


def _read_by(
    reader: Reader, files: list[File], names: list[str], texts: Sequence[Transcript | None]
) -> Glyphs:
    """A sample for each character that is read. A picture without any is one blank sample."""
    cuts = written_pages(list(map(decoder_for, files)), reader, is_taught=True)
    pictures, named, sources = [], [], []
    labels: list[str | None] = []
    places: list[Place | None] = []
    for at, ((page, greys, _), name, text) in enumerate(zip(cuts, names, texts, strict=True)):
        count = len(page.glyphs)
        pictures += greys or [np.zeros((32, 32), np.uint8)]
        named += [f"{name}#{number + 1}" for number in range(count)] or [name]
        places += [Place(page, number) for number in range(count)] if count else [None]
        sources += [at] * max(count, 1)
        spelled = [each for line in _lines_of(text) for each in line if each not in POINTS]
        labels += spelled if len(spelled) == count > 0 else [None] * max(count, 1)
    data = Dataset.of_pictures(np.array(pictures), 255, labels, named)
    data = replace(data, files=objects(files[at] for at in sources), places=objects(places))
    return Glyphs(data, np.array(sources), {})

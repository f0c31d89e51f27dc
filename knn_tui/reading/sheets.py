"""A regular sheet, which --cells cuts into samples."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import DataError
from knn_tui.core.settings import parse_size
from knn_tui.files.decoders import pictures
from knn_tui.files.limits import MAX_SAMPLES, refuse_over
from knn_tui.files.sources import File
from knn_tui.reading.joins import Keys
from knn_tui.reading.label_files import asked_file
from knn_tui.reading.labels import Labels
from knn_tui.reading.picture_files import PREPARED_SIDE, on_coarsest_scale
from knn_tui.reading.record import Decision, Provenance, ReadSet, Request, SetLayout, Storage
from knn_tui.reading.sets import SetFiles
from knn_tui.reading.tones import each_with_high_ink
from knn_tui.reading.transcripts import Transcript, transcripts_for
from knn_tui.writing.conforming import conformed


def are_sheets(files: list[File], request: Request) -> bool:
    """Beside a training sheet, a test picture is one too only if it is as wide or as tall."""
    if not request.source.cells:
        return False
    like = request.storage.sheet_size
    sizes = (pictures.opened(file).size for file in files)
    return like is None or all(width == like[0] or height == like[1] for width, height in sizes)


def read_sheets(found: SetFiles, names: list[str], files: list[File], request: Request) -> ReadSet:
    """Each sheet is labelled by its NAME.gt.txt, or all of them by the file that --labels names."""
    texts = transcripts_for(files, found.texts if request.wants_labels else [])
    asked = asked_file(request.source) if request.wants_labels else None
    if asked:
        texts = [Transcript.read(asked)] * len(files)
    first, *rest = (_cells_of(*each, request) for each in zip(files, names, texts, strict=True))
    data = first.extended(*(conformed(each, first) for each in rest))
    origin = Path(found.place).resolve()
    data = replace(data, indexes=np.arange(len(data)), origin=str(origin))
    labels = None
    if data.classes:
        labels = Labels(data.labels, "text", "each sheet's text", "a file gives it", bool(asked))
    shape = Decision(f"cells of {request.source.cells}", "--cells says so")
    return ReadSet(
        data,
        data,
        (SetLayout(found.place, found.decision, Decision.on(labels), shape),),
        Provenance((str(found.named.resolve()),)),
        Storage(sheet_size=files[0].size, from_bitmaps=True),
        labels,
        Keys(len(data), names=data.names),
    )


def _cells_of(file: File, name: str, text: Transcript | None, request: Request) -> Dataset:
    """Cut a sheet row by row. Cells are kept as they are, unless they are too large for samples."""
    width, height = parse_size(request.source.cells or "", "--cells")
    sheet = np.asarray(pictures.on_paper(pictures.decode(file)).convert("L"))
    (rows, below), (columns, right) = divmod(len(sheet), height), divmod(sheet.shape[1], width)
    if below or right:
        size = f"{sheet.shape[1]}×{len(sheet)}"
        raise DataError(f"{file}: {size} is no whole number of cells of {width}×{height}")
    refuse_over(MAX_SAMPLES, rows * columns, "cells", str(file))
    cells = sheet.reshape(rows, height, columns, width).swapaxes(1, 2).reshape(-1, height, width)
    data, train = Dataset.of_pictures(cells, 255), request.like
    if max(width, height) > PREPARED_SIDE:
        from knn_tui.writing.normalising import Normaliser

        data = Normaliser(train).samples(data)
    else:
        data = on_coarsest_scale(each_with_high_ink(data, train)[0])
    labels = text and _labels(text, rows, columns, file)
    names = [f"{name}#{number + 1}" for number in range(len(data))]
    return (conformed(data, train) if train else data).labelled(labels, names)


def _labels(text: Transcript, rows: int, columns: int, file: File) -> list[str]:
    """One for each cell, each row, or each equal band of rows."""
    words = text.content.replace(",", " ").split()
    characters = list("".join(words))
    cells = rows * columns
    fitting = [way for way in (words, characters) if len(way) == cells]
    fitting += [
        way for way in (words, characters) if len(way) > (rows > 1) and rows % len(way) == 0
    ]
    if not fitting:
        raise DataError(
            f"{file}: has {rows} rows of {columns} cells, but {text.source} has {len(words)} "
            "labels; give one for each cell, each row, or each equal band of rows"
        )
    return [label for label in fitting[0] for _ in range(cells // len(fitting[0]))]

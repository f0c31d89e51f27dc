"""A regular sheet, which --cells cuts into samples."""

import re
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import DataError, UsageError
from knn_tui.files.decoders import pictures
from knn_tui.files.limits import MAX_SAMPLES, refuse_over
from knn_tui.files.sources import File, file_at
from knn_tui.reading.picture_files import PREPARED_SIDE, on_coarsest_scale
from knn_tui.reading.reading import Reading
from knn_tui.reading.tones import each_with_high_ink
from knn_tui.reading.transcripts import Transcript
from knn_tui.writing.conforming import conformed


def are_sheets(files: list[File], reading: Reading) -> bool:
    """Beside a training sheet, a test picture is one too only if it is as wide or as tall."""
    if not reading.source.cells:
        return False
    like = reading.train_sheet
    sizes = (pictures.opened(file).size for file in files)
    return like is None or all(width == like[0] or height == like[1] for width, height in sizes)


def cells_of(file: File, name: str, text: Transcript | None, reading: Reading) -> Dataset:
    """Row by row. Cells are kept as they are, unless they are too large for samples."""
    if not (asked := re.fullmatch(r"([1-9]\d{0,4})[x×]([1-9]\d{0,4})", reading.source.cells or "")):
        raise UsageError(f"--cells is written like 20x20, not {reading.source.cells}")
    width, height = map(int, asked.groups())
    sheet = np.asarray(pictures.on_paper(pictures.decode(file)).convert("L"))
    (rows, below), (columns, right) = divmod(len(sheet), height), divmod(sheet.shape[1], width)
    if below or right:
        size = f"{sheet.shape[1]}×{len(sheet)}"
        raise DataError(f"{file}: {size} is no whole number of cells of {width}×{height}")
    refuse_over(MAX_SAMPLES, rows * columns, "cells", str(file))
    cells = sheet.reshape(rows, height, columns, width).swapaxes(1, 2).reshape(-1, height, width)
    data, train = Dataset.of_pictures(cells, 255), reading.train
    if max(width, height) > PREPARED_SIDE:
        from knn_tui.writing.normalising import Normaliser

        data = Normaliser(train).samples(data)
    else:
        data = on_coarsest_scale(each_with_high_ink(data, train)[0])
    if train is None:
        reading.train_sheet = sheet.shape[1], len(sheet)
    text = None if reading.ignoring_labels else _asked_text(reading) or text
    labels = text and _labels(text, rows, columns, file)
    names = [f"{name}#{number + 1}" for number in range(len(data))]
    return (conformed(data, train) if train else data).labelled(labels, names)


def _asked_text(reading: Reading) -> Transcript | None:
    path = Path(reading.source.labels or "").expanduser()
    if not path.is_file():
        return None
    reading.labels_option_used = True
    lines = file_at(path, reading.source.encoding).lines()
    return Transcript("\n".join(line for _, line in lines), path.name)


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

"""UCI's `optdigits-orig` layout: a header, then 32 rows and a label line for each digit."""

import re
from dataclasses import replace

import numpy as np

from knn_tui.core.dataset import Array, objects
from knn_tui.core.errors import DataError
from knn_tui.files.cells import label_text
from knn_tui.files.decoders import grids
from knn_tui.files.limits import check_size
from knn_tui.files.sources import File
from knn_tui.files.table import Column, Kind, Table

SIDE = 32
_ROW = re.compile(r"[01]{16,}")


def recognises(file: File, lines: list[str]) -> bool:
    """By the header or, without one, by a label after the first run of rows."""
    bare = len(lines) > SIDE and _ROW.fullmatch(lines[0]) and len(lines[SIDE]) < 4
    return bool(bare) or any(line.startswith("entwidth") for line in lines)


def read(file: File) -> Table:
    declared, labels = None, []
    images: list[Array] = []
    rows: list[tuple[int, str]] = []
    for number, line in file.lines():
        line = line.strip()
        if not images and not rows and not _ROW.match("".join(grids.cells(line))):
            if count := re.fullmatch(r"ntot\s*=\s*(\d{1,18})", line):
                check_size(str(file), declared := int(count[1]), SIDE, SIDE)
        elif len(rows) < SIDE:
            if len(line) < SIDE:
                raise DataError(f"{file}: line {number} has {len(line)} pixels, expected {SIDE}")
            rows.append((number, line))
        elif len(line) >= SIDE:
            raise DataError(f"{file}: line {number} should hold the label of the digit above it")
        else:
            image = grids.bit_rows([row.encode() for _, row in rows])
            images.append(grids.parse_rows(rows, file) if image is None else image)
            if images[-1].shape != (SIDE, SIDE) or images[-1].max() > 1:
                raise DataError(f"{file}: the digit above line {number} is not 32×32 bits")
            labels.append(line)
            check_size(file.name, len(images), SIDE, SIDE)
            rows = []
    if rows:
        raise DataError(f"{file}: cut short in the digit that starts on line {rows[0][0]}")
    if not images or declared not in (None, len(images)):
        raise DataError(f"{file}: holds {len(images):,} digits, but its header says {declared}")
    column = Column("", Kind.TEXT, objects(map(label_text, labels)))
    return replace(Table.of(str(file), np.array(images), column), sample_shape=(SIDE, SIDE))

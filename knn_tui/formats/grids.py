"""Text grids: one image in each file, a row on each line."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np

from knn_tui.dataset import Array
from knn_tui.errors import DataError
from knn_tui.formats.files import File, blamed_on
from knn_tui.formats.limits import MAX_TEXT_BYTES, check_size
from knn_tui.formats.reading import narrowed, on_a_scale
from knn_tui.progress import report

_SEPARATORS = re.compile(r"[\s,;]+")
_BITS = {"0": 0.0, "1": 1.0}


def cells(line: str) -> list[str]:
    """A row's pixels, which may run together when each is one digit."""
    parts = [part for part in _SEPARATORS.split(line) if part]
    return list(parts[0]) if len(parts) == 1 else parts


def read(files: list[File]) -> tuple[Array, int]:
    grids: list[Array] = []
    for file in files:
        if len(grids) % 256 == 0:
            report("reading grids", len(grids), len(files))
        grids.append(_grid(file))
        if len(grids) == 1:
            check_size(str(file), len(files), *grids[0].shape)
    shapes = Counter(grid.shape for grid in grids)
    height, width = max(shapes, key=lambda shape: (shapes[shape], shape[0] == shape[1]))
    if len(files) == 1:  # nothing to compare with, so a lost row shows only as a lack of squareness
        height = width
    for file, grid in zip(files, grids, strict=True):
        if grid.shape != (height, width):
            raise DataError(
                f"{file}: {len(grid)} rows of {grid.shape[1]}, expected {height} rows of {width}"
            )
    pixels = np.array(grids)
    tops = pixels.max(axis=(1, 2))
    if np.mean(tops == 1) > 0.5 and tops.max() > 1:
        odd = int(tops.argmax())
        row = int(pixels[odd].max(axis=1).argmax())
        raise DataError(f"{files[odd]}: row {row + 1} holds {tops[odd]:g}, where 0 or 1 should be")
    return on_a_scale(pixels, files[0].root)


def write(pixels: Array, depth: int, path: Path) -> None:
    gap = "" if depth == 1 else " "
    with path.open("x", encoding="ascii", newline="\n") as stream:
        stream.writelines(gap.join(map(str, row)) + "\n" for row in pixels.tolist())


def bit_rows(rows: list[bytes]) -> Array | None:
    """The usual grid, quickly; None if the rows are anything but equal runs of 0 and 1."""
    flat = b"".join(rows)
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2 or flat.translate(None, b"01"):
        return None
    return (np.frombuffer(flat, np.uint8) - ord("0")).reshape(len(rows), -1)


def _grid(file: File) -> Array:
    content = file.read(MAX_TEXT_BYTES)
    if b" " not in content and (grid := bit_rows(content.split())) is not None:
        return grid
    with blamed_on(file):
        lines = content.decode("utf-8-sig").splitlines()
    return parse_rows([(number, line) for number, line in enumerate(lines, 1)], file)


def parse_rows(lines: list[tuple[int, str]], file: File) -> Array:
    rows = [(number, line, row) for number, line in lines if (row := cells(line))]
    if not rows:
        raise DataError(f"{file}: the file is empty")
    width = Counter(len(row) for _, _, row in rows).most_common(1)[0][0]
    values = []
    for number, line, row in rows:
        if len(row) != width:
            raise DataError(f"{file}: line {number} has {len(row)} pixels, expected {width}")
        separated = _SEPARATORS.search(line.strip())
        values.append(list(map(_level if separated else _BITS.get, row)))
        if None in values[-1]:
            wanted = "a number from 0 to 255" if separated else "0 or 1"
            column = values[-1].index(None)
            raise DataError(
                f"{file}: line {number}, column {column + 1} holds {row[column][:20]!r}, "
                f"not {wanted}"
            )
    return narrowed(np.array(values, np.float32))


@lru_cache(4096)
def _level(cell: str) -> float | None:
    try:
        return level if -1 <= (level := float(cell)) <= 255 else None
    except ValueError:
        return None

"""Text grids: one image in each file, a row on each line."""

import math
import re
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.errors import DataError
from knn_tui.files.cells import is_number, number_in
from knn_tui.files.limits import MAX_SIDE, MAX_TEXT_BYTES
from knn_tui.files.naming import is_heading, is_numbered, names_a_sample
from knn_tui.files.sources import File, blamed_on
from knn_tui.files.table import narrowed

_SEPARATORS = re.compile(r"[\s,;]+")
_BITS = {"0": 0.0, "1": 1.0}


def cells(line: str) -> list[str]:
    """A row's pixels, which may run together when each is one digit."""
    parts = [part for part in _SEPARATORS.split(line) if part]
    return list(parts[0]) if len(parts) == 1 else parts


def recognises(file: File, lines: list[str]) -> bool:
    """Rows of bits that run together, or about as many rows of numbers as there are columns."""
    tabular = file.suffix in ("csv", "tsv", "tab")
    if not lines or len(lines) > MAX_SIDE or any(map(is_heading, cells(lines[0] + " ?"))):
        return not lines and file.suffix == "txt" and names_a_sample(file.stem)
    if not tabular and 2 * sum(bool(re.fullmatch(r"[01]{2,}\s*", x)) for x in lines) > len(lines):
        return True
    rows = [_SEPARATORS.split(line.strip()) for line in lines]
    width = max(map(len, rows))
    if width < 2 or 2 * sum(map(is_number, rows[0])) <= len(rows[0]):
        return False
    if names_a_sample(file.stem) and (width >= 8 or is_numbered(file.stem)):
        return abs(len(lines) - width) < 3 or (
            is_numbered(file.stem) and len(lines) / 3 < width <= MAX_SIDE and not tabular
        )
    # 65 rows of 65 are 8×8 images with a label each, rather than one image.
    spare = width - math.isqrt(width) ** 2
    usual = Counter(cell for row in rows for cell in row).most_common(1)[0][1]
    has_paper = usual > 0.2 * len(lines) * width
    return has_paper and len(lines) == width >= 8 and spare not in ((0, 1) if tabular else (1,))


def decode(file: File) -> Array:
    content = file.read(MAX_TEXT_BYTES)
    if b" " not in content and (grid := bit_rows(content.split())) is not None:
        return grid
    with blamed_on(file):
        lines = content.decode(file.encoding).removeprefix("\ufeff").splitlines()
    return parse_rows(list(enumerate(lines, 1)), file)


def write(pixels: Array, full: int, path: Path) -> None:
    gap = "" if full == 1 else " "
    with path.open("x", encoding="ascii", newline="\n") as stream:
        stream.writelines(gap.join(map(str, row)) + "\n" for row in pixels.tolist())


def bit_rows(rows: list[bytes]) -> Array | None:
    """The usual grid, quickly; None if the rows are anything but equal runs of 0 and 1."""
    flat = b"".join(rows)
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2 or flat.translate(None, b"01"):
        return None
    return (np.frombuffer(flat, np.uint8) - ord("0")).reshape(len(rows), -1)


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
            column = values[-1].index(None)
            raise DataError(
                f"{file}: line {number}, column {column + 1} holds {row[column][:20]!r}, "
                f"not {'a number' if separated else '0 or 1'}"
            )
    return narrowed(np.array(values, np.float32))


@lru_cache(4096)
def _level(cell: str) -> float | None:
    return level if abs(level := number_in(cell)) < 1e30 else None

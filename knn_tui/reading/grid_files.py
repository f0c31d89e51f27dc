"""Text grids. Each file has a scale and a paper of its own."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.core.errors import DataError
from knn_tui.core.progress import report
from knn_tui.files.decoders import grids
from knn_tui.files.limits import check_size
from knn_tui.files.sources import File
from knn_tui.reading.picture_files import Prepared, on_coarsest_scale
from knn_tui.reading.record import Decision, Request
from knn_tui.reading.scales import scale_of
from knn_tui.reading.tones import each_with_high_ink


def prepare(files: list[File], request: Request) -> Prepared:
    """Read grid files, as a part for each size. The usual size comes first."""
    values: list[Array] = []
    for file in files:
        if len(values) % 256 == 0:
            report("reading grids", len(values), len(files))
        values.append(grids.decode(file))
        if len(values) == 1 or values[-1].shape != values[0].shape:
            check_size(str(file), len(files), *values[-1].shape)

    parts: list[Dataset] = []
    ink, notes = None, []
    for rows in _by_size(files, values, request.like):
        part, strays = _on_one_scale(
            [files[row] for row in rows], [values[row] for row in rows], request
        )
        notes += strays
        if not request.source.raw:
            part, decided = each_with_high_ink(part, request.like or (parts[0] if parts else None))
            ink = decided if decided.notable or ink is None else ink
        parts.append(replace(on_coarsest_scale(part), indexes=np.array(rows)))
    shape = Decision(f"pictures of {parts[0].size}", "that is the grids' size")
    return Prepared(parts, shape, ink, notes=tuple(notes))


def _by_size(files: list[File], values: list[Array], train: Dataset | None) -> list[list[int]]:
    """A grid of another size than the rest has lost rows, unless it is square."""
    rows = defaultdict(list)
    for row, grid in enumerate(values):
        rows[grid.shape].append(row)
    sizes = sorted(rows, key=lambda size: (-len(rows[size]), size[0] != size[1], size))
    usual = sizes[0] if len(rows[sizes[0]]) > 1 else (sizes[0][1],) * 2
    expected = {usual, train.shape if train and train.pictures is not None else usual}
    for height, width in sizes:
        if height != width and (height, width) not in expected:
            raise DataError(
                f"{files[rows[height, width][0]]}: {height} rows of {width}, "
                f"expected {usual[0]} rows of {usual[1]}"
            )
    return [rows[size] for size in sizes]


def _on_one_scale(
    files: list[File], values: list[Array], request: Request
) -> tuple[Dataset, list[str]]:
    """Grids of one size as pictures, with a note on each value that is off its scale."""
    stack = np.array(values)
    if stack.dtype == np.uint8 and stack.max() <= 1:
        return Dataset.of_pictures(stack, 1), []
    scales = [scale_of(grid[None]) for grid in values]
    usual = Counter(scale.high for scale in scales).most_common(1)[0][0]
    pictures, notes = [], []
    for file, grid, scale in zip(files, values, scales, strict=True):
        if (scale.high, usual) == (16, 255) and request.like is None:
            scale = scale._replace(high=255, full=255)  # a faint sample among bold ones
        elif not (scale.usual or scale.whole) and grid.max() > 16:
            scale = scale._replace(high=255)
        elif scale.high == 255:  # a set may use only a few of its levels, but not by one file's say
            scale = scale._replace(full=255)
        if scale.strays and grid.max() > scale.high:
            row = int(grid.max(axis=1).argmax())
            notes.append(
                f"{file}: row {row + 1} holds {grid.max():g}, which is read as {scale.high:g}"
            )
        pixels = scale.applied(grid[None])[0]
        pictures.append(
            requantised(pixels, scale.full, 255) if scale.whole else pixels * (255 / scale.full)
        )
    if all(scale.high == 16 and scale.whole for scale in scales):
        return Dataset.of_pictures(requantised(np.array(pictures), 255, 16), 16), notes
    return Dataset.of_pictures(np.array(pictures), 255), notes

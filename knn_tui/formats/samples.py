"""Sets that keep each sample in a file of its own: text grids, pictures, or both."""

from dataclasses import replace

import numpy as np

from knn_tui.dataset import Array, Dataset, natural_order, objects
from knn_tui.formats import grids
from knn_tui.formats.files import File, shared_folders
from knn_tui.formats.labelling import labels_of
from knn_tui.formats.reading import Reading, conformed, with_high_ink

PICTURES = {"png", "jpg", "jpeg", "jfif", "bmp", "gif", "tif", "tiff", "webp", "pgm", "pbm", "ppm"}


def read(files: list[File], reading: Reading) -> Dataset:
    shared = len(shared_folders(files))
    by_name = {"/".join((*file.folders[shared:], file.name)): file for file in files}
    names = natural_order(by_name)
    files = [by_name[name] for name in names]
    labels = labels_of(files, [file.folders[shared:] for file in files], reading)

    def samples(rows: list[int], pixels: Array, depth: int) -> Dataset:
        return Dataset.of(pixels, depth, [labels[r] for r in rows], [names[r] for r in rows])

    is_picture = [file.suffix in PICTURES for file in files]
    texts = [row for row, picture in enumerate(is_picture) if not picture]
    drawn = [row for row, picture in enumerate(is_picture) if picture]
    parts = []
    if texts:
        part = samples(texts, *grids.read([files[row] for row in texts]))
        parts.append(with_high_ink(part, files[0].root, reading))
    if drawn:
        from knn_tui.formats import pictures

        originals = [files[row] for row in drawn]
        # Pictures among grids follow the grids.
        like = replace(reading, train=parts[0]) if parts and reading.train is None else reading
        pixels, depth, normalised = pictures.read(originals, like)
        part = samples(drawn, pixels, depth)
        parts.append(
            replace(part, files=objects(originals))
            if normalised
            else replace(part, from_bitmaps=True)
        )
    if len(parts) == 1:
        return parts[0]
    first, second = (conformed(part, reading.train or parts[0]) for part in parts)
    return replace(
        first.extended(second).take(np.argsort(texts + drawn)), ids=np.arange(len(files))
    )

"""Digests of a sample's content, by which an edit knows it."""

import math
from collections.abc import Iterator
from hashlib import sha256
from itertools import product

import numpy as np

from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.core.errors import DataError
from knn_tui.files.limits import MAX_SIDE
from knn_tui.files.sources import File
from knn_tui.reading.record import Provenance
from knn_tui.writing.conforming import conformed

PLAY = 4  # pixels


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


def digest_of_values(values: Array) -> str:
    return digest(values.astype("<f8").tobytes())


def digest_of_sample(data: Dataset, row: int = 0) -> str:
    """Of its pixels as bytes from 0 to 255, or of its features in double precision.

    A picture that was normalised or shrunk changes with the training set, so its file is taken
    instead and, for one glyph of several, its box.
    """
    if file := data.files[row] or data.originals[row]:
        from knn_tui.files.decoders.pictures import digest_of  # imports Pillow

        if not data.on_a_page(row):
            return digest_of(file)
        return _digest_of_box(file, data.places[row].page.box(data.places[row].mark))
    if data.pictures is None:
        return digest_of_values(np.asarray(data.measurements)[row])
    return digest(requantised(data.pictures[row], data.full, 255).tobytes())


def _digest_of_box(file: File, box: tuple[int, ...]) -> str:
    return digest(" ".join(map(str, (file.digest, *box))).encode())


def other_digests(data: Dataset, row: int, provenance: Provenance, train: Dataset) -> Iterator[str]:
    """What a sample's digest would be at any other size, scale, polarity or orientation."""
    if data.on_a_page(row):  # another version may have found the edges of its ink a little off
        box = data.places[row].page.box(data.places[row].mark)
        for near in product(*(range(side - PLAY, side + PLAY + 1) for side in box)):
            yield _digest_of_box(data.files[row], near)
        return
    index = int(data.indexes[row])
    if file := provenance.files.get(index):
        yield file.digest
    stored = _in_file(file, provenance, train) if file else _in_rows(index, provenance)
    for values in stored:
        if values.ndim == 3:
            yield digest(values.tobytes())
            continue
        for pixels, full in _on_each_scale(values):
            for each in (pixels, full - pixels, pixels.T, full - pixels.T):
                yield from _as_fitted(Dataset.of_pictures(each[None], full), data, train)


def _in_file(file: File, provenance: Provenance, train: Dataset) -> Iterator[Array]:
    """A grid's values, or a picture's in grey and in colour at each size that it may have had."""
    from knn_tui.files import formats
    from knn_tui.files.decoders.pictures import on_paper

    try:
        content = formats.decode(file)
    except DataError:  # it has changed or gone since it was read
        return
    if isinstance(content, np.ndarray):
        yield content
        return
    sizes = [content.size, next(iter(provenance.files.values())).size]
    if train.pictures is not None:
        sizes.append(train.shape[::-1])
    for size in dict.fromkeys(sizes):
        if 0 < math.prod(size) <= 3 * MAX_SIDE**2:
            for mode in ("L", "RGB"):
                yield np.asarray(on_paper(content).convert(mode).resize(size))


def _in_rows(index: int, provenance: Provenance) -> Iterator[Array]:
    for first, stored in provenance.rows:
        if 0 <= index - first < len(stored()):
            values = np.nan_to_num(stored()[index - first].squeeze())
            side = math.isqrt(values.size)
            is_square = values.ndim == 1 and side**2 == values.size
            yield values.reshape(side, side) if is_square else np.atleast_2d(values)


def _on_each_scale(values: Array) -> Iterator[tuple[Array, int]]:
    rounded = requantised(values / 1, 255, 255)
    yield from ((rounded, full) for full in (1, 16, 255) if rounded.max() <= full)
    if values.max() <= 1.001:
        fractions = values.astype(np.result_type(values, np.float32))
        for shares in (fractions, (fractions + 1) / 2):
            yield requantised(shares, 1, 255), 255
            yield requantised(shares.astype(np.float32), 1, 255), 255


def _as_fitted(sample: Dataset, data: Dataset, train: Dataset) -> Iterator[str]:
    """As it is and, if `data` is a test set, as it would be once fitted to the training set."""
    yield digest_of_sample(sample)
    if train.pictures is None or data is train:
        return
    if sample.shape == train.shape:
        yield digest_of_sample(Dataset.of_pictures(requantised(sample.ink, sample.full, 1), 1))
    else:
        yield digest_of_sample(conformed(sample, train))

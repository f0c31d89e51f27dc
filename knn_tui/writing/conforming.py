"""Bringing samples to the training set's size, colours, scale and categories."""

from dataclasses import replace

import numpy as np

from knn_tui.core.dataset import Array, Dataset, requantised, rims, some_rows
from knn_tui.core.errors import DataError
from knn_tui.core.progress import in_parallel


def conformed(data: Dataset, train: Dataset, where: str = "the samples") -> Dataset:
    """Each sample by itself, so that none has a say in how another is read."""
    if data.pictures is None or train.pictures is None:
        if data.size != train.size:
            raise DataError(
                f"{where}: samples of {data.size} cannot be compared with the training set's "
                f"{train.size} (see knn-tui describe, and --shape)"
            )
        return _recoded(data, train)
    if data.shape != train.shape:
        data = _redrawn(data, train) if train.has_paper else _resized(data, train)
    if data.coloured and not train.coloured:
        grey = data.ink if train.has_paper else data.needed_pictures().mean(axis=3)
        data = replace(data, pictures=grey)
    if train.coloured and not data.coloured:
        data = replace(data, pictures=_painted(data, train), full=train.full)
    return replace(data, pictures=_rescaled(data, train), full=train.full)


def _recoded(data: Dataset, train: Dataset) -> Dataset:
    """With the training set's codes for its categories. A value that it lacks gets a new one."""
    if not data.categories or data.categories == train.categories:
        return data
    values, categories = np.array(data.measurements), {}
    for column, written in data.categories.items():
        known = train.categories[column]
        spellings = {_plainly(name): name for name in known} | {name: name for name in known}
        own = [spellings.get(name) or spellings.get(_plainly(name), name) for name in written]
        categories[column] = tuple(dict.fromkeys([*known, *own]))
        code = {name: at for at, name in enumerate(categories[column])}
        values[:, column] = np.array([code[name] for name in own])[values[:, column].astype(int)]
    return replace(data, measurements=values, categories=categories)


def _plainly(category: str | None) -> str | None:
    """Programs write the same value as `True`, `TRUE` or `1`."""
    return category and {"1": "true", "0": "false"}.get(category, category.casefold())


def as_bits(data: Dataset) -> Dataset:
    """Ink is what is over half of the scale or, in a faint sample, of its own strongest ink."""
    ink = data.ink
    if data.levels == 1:
        return replace(data, pictures=ink)
    tops = ink.max(axis=(1, 2), keepdims=True).astype(np.float32)
    faint = (tops < 0.6 * data.full) & (tops > 0.08 * data.full)
    bits = ink >= np.where(faint, tops, data.full) / 2
    return replace(data, pictures=bits.view(np.uint8), full=1)


def _rescaled(data: Dataset, train: Dataset) -> Array:
    pictures = data.needed_pictures()
    if train.levels == 1 and not train.coloured:
        return as_bits(data).ink
    if train.levels:
        return requantised(pictures, data.full, train.full)
    return pictures.astype(np.float32) * np.float32(train.full / data.full)


def _redrawn(data: Dataset, train: Dataset) -> Dataset:
    from knn_tui.writing.fitting import GlyphStyle, refit  # imports SciPy

    style = GlyphStyle.of(train)

    def work(part: slice) -> list[Array]:
        return [refit(ink, style) for ink in data.take(part).ink]

    pictures = np.concatenate(in_parallel("fitting", len(data), 64, work))
    return replace(data, pictures=pictures, full=style.full)


def _resized(data: Dataset, train: Dataset) -> Dataset:
    from knn_tui.writing.fitting import resized

    def one(picture: Array) -> Array:
        if picture.ndim == 2:
            return resized(picture, train.shape)
        return np.dstack([one(picture[..., colour]) for colour in range(3)])

    return replace(data, pictures=np.array([one(picture) for picture in data.needed_pictures()]))


def _painted(data: Dataset, train: Dataset) -> Array:
    """Grey ink, in the usual colours of the training set's paper and pens."""
    shares = data.ink[..., None] / np.float32(data.full)
    if not train.has_paper:
        return shares.repeat(3, axis=3) * train.full
    some = train.take(some_rows(len(train)))
    pictures, ink = some.needed_pictures(), some.ink
    paper = np.median(rims(pictures), axis=(0, 1))
    pen = pictures[ink >= 0.8 * ink.max(axis=(1, 2), keepdims=True)].mean(axis=0)
    return (paper + shares * (pen - paper)).astype(np.float32)

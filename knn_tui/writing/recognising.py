"""Whether pictures show writing, as thin strokes on plain ground do, or things and scenes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from knn_tui.core.dataset import Array, Dataset, rims, some_rows

SIDE = 128  # pixels that are enough to tell
PLAIN = 0.58  # the share that is paper: 0.7 to 0.9 for digits, and 0.2 to 0.55 for most photos
THIN = 0.26  # a stroke's width for the size of its glyph: up to 0.2 for digits, 0.33 for clothes
COARSE = 20  # in pictures with fewer pixels to a side, every stroke is thick
SLACK = np.array([0.012, 0.012, 0.08])  # of a picture's side, for each measure of a framing


def are_writing(pictures: Sequence[Array]) -> bool:
    """Whether the typical one of some pictures is writing. Blank ones have no say."""
    inked = [picture for picture in pictures if np.ptp(picture)]
    if not inked:
        return True
    ground, width = np.median(list(map(_ground_and_width, inked)), axis=0)
    return bool(ground >= PLAIN and (width <= THIN or max(inked[0].shape[:2]) < COARSE))


@lru_cache(maxsize=4)
def holds_writing(data: Dataset) -> bool:
    """The same for a set of samples, such as an array of digits or of clothes."""
    if not data.has_paper:
        return False
    if data.levels == 1 or max(data.shape) < COARSE:
        return True
    return are_writing(list(data.needed_pictures()[some_rows(len(data), 25)]))


def _ground_and_width(picture: Array) -> tuple[float, float]:
    """The share of a picture that is plain paper, and its strokes' width for their size."""
    contrast = _against_paper(np.atleast_3d(picture).astype(np.float32))
    strongest = np.quantile(contrast, 0.999) or contrast.max()
    ink = contrast >= 0.25 * strongest
    size = max(np.ptp(np.argwhere(ink), axis=0)) + 1
    return float(np.mean(contrast < 0.15 * strongest)), _stroke_width(ink) / size


def _against_paper(picture: Array) -> Array:
    """Each pixel's distance from the paper: a slope of light that fits most of the rim."""
    height, width, _ = picture.shape
    down, across = np.indices((height, width)) / max(height, width)
    terms = np.dstack([np.ones_like(down), down, across])
    rim, on_rim = rims(picture[None])[0], rims(terms[None])[0]
    misfit = np.abs(rim - np.median(rim, axis=0)).max(axis=1)
    for _ in range(3):
        is_paper = misfit <= np.quantile(misfit, 0.6)
        slope = np.linalg.lstsq(on_rim[is_paper], rim[is_paper])[0]
        misfit = np.abs(rim - on_rim @ slope).max(axis=1)
    return np.abs(picture - terms @ slope).max(axis=2)


def _grown(mask: Array) -> Array:
    wide = np.pad(mask, 1)
    return mask | wide[:-2, 1:-1] | wide[2:, 1:-1] | wide[1:-1, :-2] | wide[1:-1, 2:]


def _stroke_width(ink: Array) -> float:
    """By how many layers can be peeled off the ink until a tenth of it is left."""
    left, layers = np.pad(ink, 1), 0
    while left.sum() > 0.1 * ink.sum():
        left, layers = ~_grown(~left), layers + 1
    return 2 * layers - 1


def is_framed_like(picture: Array, train: Dataset) -> bool:
    """Whether the glyph in a picture is about as large and as central as the training set's."""
    grey = np.atleast_3d(picture).mean(axis=2)
    low, high = _framings(train)
    framing = _framing(np.abs(grey - np.median(rims(grey[None]))))
    return bool(((low - SLACK <= framing) & (framing <= high + SLACK)).all())


@lru_cache(maxsize=4)
def _framings(train: Dataset) -> tuple[Array, Array]:
    framings = [_framing(ink) for ink in train.take(some_rows(len(train))).ink]
    low, high = np.quantile(framings, [0.01, 0.99], axis=0)
    return low, high


def _framing(ink: Array) -> Array:
    """Where the ink's centre of mass is, and how long its longer side, as shares of the picture."""
    places = np.argwhere(ink >= ink.max() / 4) / ink.shape
    centre = np.average(places, axis=0, weights=ink[ink >= ink.max() / 4] + 1e-9)
    return np.append(centre, np.ptp(places, axis=0).max())

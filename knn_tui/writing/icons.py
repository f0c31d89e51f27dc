"""A tiny drawing on plain paper has no room for shadows, rulings or a desk, so it is quick."""

import numpy as np
from PIL import Image

from knn_tui.core.dataset import Array, rims
from knn_tui.writing.fitting import CANVAS, resized
from knn_tui.writing.masks import bounds

LARGEST, SMALLEST_INK, LARGEST_INK = 160, 12, 32  # pixels, on the longer side
GRAIN, CLEAR = 24, 100  # of 255: less contrast is paper, and the ink must have more


def icon_contrast(picture: Image.Image) -> Array | None:
    """Of just the ink, enlarged, from 0 to 1; or None for any other picture. It is L or RGB."""
    if max(picture.size) > LARGEST or min(picture.size) < 8 or picture.mode == "RGBA":
        return None
    colours = np.atleast_3d(np.asarray(picture, np.int16))
    contrast = np.abs(colours - colours[0, 0]).max(axis=2)
    marks = contrast >= GRAIN
    if contrast.max() < CLEAR or rims(marks[None]).mean() > 0.08 or not (box := bounds(marks)):
        return None
    inner = marks[box]
    is_framed = rims(inner[None]).mean() > 0.7 and min(inner.shape) > max(inner.shape) / 2
    if not SMALLEST_INK <= max(inner.shape) <= LARGEST_INK or is_framed:
        return None
    padded = np.zeros(np.add(inner.shape, 4), np.float32)
    padded[2:-2, 2:-2] = contrast[box] / contrast.max()
    return resized(padded, tuple(np.multiply(padded.shape, CANVAS / max(inner.shape))))

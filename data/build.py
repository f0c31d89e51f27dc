"""Build the bundled digits from MNIST: `python data/build.py MNIST_FOLDER`.

It keeps the choice of training digits, as users know them by their places in it.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.settings import Source
from knn_tui.reading.loading import load
from knn_tui.writing.fitting import resized
from knn_tui.writing.masks import bounds

SIDE = 32
TEST_SIZE = 1000
STORED = Path(__file__).with_name("digits.npz")


def bitmap(grey: Array) -> Array:
    """Enlarge a digit until it fills the grid's height (or width, if it is wider than tall)."""
    smooth = resized(grey, np.multiply(grey.shape, 6)) > 127.5
    cropped = smooth[bounds(smooth)]
    ink = resized(cropped, np.multiply(cropped.shape, SIDE / max(cropped.shape)), box=True) >= 0.4
    height, width = ink.shape
    middle = np.nonzero(ink)[1].mean()  # centring by mass suits the pixel metrics best
    top, left = (SIDE - height) // 2, min(max(round((SIDE - 1) / 2 - middle), 0), SIDE - width)
    grid = np.zeros((SIDE, SIDE), np.uint8)
    grid[top : top + height, left : left + width] = ink
    return grid


def bitmaps(data: Dataset) -> Dataset:
    return replace(data, pictures=np.array([bitmap(grey) for grey in data.pictures]), full=1)


def build(mnist: str) -> dict[str, Array]:
    loaded = load(Source(mnist))
    assert loaded.test
    with np.load(STORED) as stored:
        arrays = {"train_rows": stored["train_rows"]}
    sets = {
        "train": loaded.train.take(arrays["train_rows"]),
        "test": loaded.test.take(slice(TEST_SIZE)),
    }
    for role, data in sets.items():
        arrays[f"{role}_bits"] = np.packbits(bitmaps(data).pictures, axis=2)
        arrays[f"{role}_labels"] = data.labels.astype(np.uint8)
    return arrays


if __name__ == "__main__":
    np.savez_compressed(STORED, allow_pickle=False, **build(sys.argv[1]))

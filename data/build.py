"""Build the bundled digits from MNIST: `python data/build.py MNIST_FOLDER`.

The same files always give the same digits.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.imaging.fitting import resized
from knn_tui.imaging.masks import bounds
from knn_tui.layout import load
from knn_tui.neighbours.cached_search import CachedSearch
from knn_tui.settings import Source

SIDE = 32
TRAIN_PER_CLASS, TEST_SIZE = 1000, 1000
RARITY_POWER = 6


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


def varied(train: Dataset) -> Array:
    """Draw each class's share at random, favouring rare ways of writing over common ones.

    A digit with none of its own class among its ten neighbours is left out as likely mislabelled.
    """
    found = CachedSearch(train).neighbours("elastic", train, train, 10, own=True)
    credible = (train.codes[found.rows[:, :10]] == train.codes[:, None]).any(axis=1)
    rarity = found.distances[:, :5].mean(axis=1) ** RARITY_POWER
    lots = -np.log(np.random.default_rng(0).random(len(train))) / rarity
    lots[~credible] = np.inf
    chosen = [
        rows[np.argsort(lots[rows], kind="stable")[:TRAIN_PER_CLASS]] for rows in train.members
    ]
    return np.sort(np.concatenate(chosen))


def build(mnist: str) -> dict[str, Array]:
    loaded = load(Source(mnist))
    assert loaded.test
    train = bitmaps(loaded.train)
    sets = {"train": train.take(varied(train)), "test": bitmaps(loaded.test.take(slice(TEST_SIZE)))}
    arrays = {}
    for role, data in sets.items():
        arrays[f"{role}_bits"] = np.packbits(data.pictures, axis=2)
        arrays[f"{role}_labels"] = data.labels.astype(np.uint8)
    return arrays


if __name__ == "__main__":
    np.savez_compressed(
        Path(__file__).with_name("digits.npz"), allow_pickle=False, **build(sys.argv[1])
    )

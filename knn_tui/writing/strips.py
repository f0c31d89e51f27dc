"""A word of writing as a strip: upright, level, and scaled so that its digits are one height."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from knn_tui.core.dataset import Array
from knn_tui.writing.masks import weighted_quantile

BAND, MARGIN = 20, 5  # pixels: the height of a usual digit, and the room above and below it
HEIGHT = BAND + 2 * MARGIN
SLANTS = np.arange(-0.3, 0.85, 0.1)
CORE = 0.35  # contrast that is surely part of a stroke


@dataclass(frozen=True, eq=False)
class Strip:
    """`greys` is (HEIGHT, width), from 0 for paper to about 1 for ink.

    The other fields say where it lies on the page.
    """

    greys: Array
    start: float  # the page's column at the strip's left end, at the height `middle`
    middle: float  # the page's row at the middle of the strip's left end
    unit: float  # of the page's pixels, for one of the strip's
    slant: float  # how far strokes lean to the right for each pixel up
    slope: float  # how far the word drops for each pixel to the right

    @classmethod
    def of(cls, contrast: Array, top: int = 0, left: int = 0, slope: float = 0) -> Strip:
        """From the part of a page whose corner is at `top` and `left`."""
        rows, columns = np.nonzero(contrast >= min(CORE, contrast.max()))
        weights = contrast[rows, columns] + 1e-6
        levels = rows + 0.5 - slope * columns
        upper, lower = weighted_quantile(levels, weights, [0.04, 0.96])
        middle, unit = (upper + lower) / 2, max(lower - upper + 0.5, 5) * 1.1 / BAND
        slant = _slant(levels - middle, columns, weights, unit)
        upright = columns + 0.5 + slant * (levels - middle)
        start = upright.min() - 4 * unit
        width = int((upright.max() - start) / unit + 5)

        # Sampled finely and then averaged, so that a hairline keeps its share of each pixel.
        fine = int(np.clip(np.ceil(unit), 2, 8))
        step, down = unit / fine, -HEIGHT / 2 * unit
        across = step, -slant * step, start - slant * down
        along = slope * step, (1 - slope * slant) * step, middle + down + slope * across[2]
        picture = Image.fromarray(contrast.astype(np.float32)).transform(
            (width * fine, HEIGHT * fine),
            Image.Transform.AFFINE,
            (*across, *along),
            Image.Resampling.BILINEAR,
        )
        greys = np.asarray(picture.reduce(fine))
        inked = np.sort(greys[greys >= greys.max() / 3])
        greys = greys / max(inked[int(0.9 * len(inked))], 1e-6)
        return cls(greys, left + start, top + middle + slope * start, unit, slant, slope)

    @property
    def width(self) -> int:
        return self.greys.shape[1]

    @cached_property
    def ink(self) -> Array:
        """How much ink lies to the left of each column. A digit has about 1."""
        columns = np.where(self.greys > 0.2, self.greys, 0).sum(axis=0)
        return np.append(0, np.cumsum(columns, dtype=float)) / (2 * BAND)

    def severed(self, windows: Array) -> Array:
        """For each window: how many of its two ends cut through a stroke, from 0 to 2."""
        padded = np.pad(self.greys, ((0, 0), (2, 4)))
        crossing = np.minimum(padded[:, :-1], padded[:, 1:]).max(axis=0).clip(0, 1)
        easiest = np.minimum(crossing[:-2], np.minimum(crossing[1:-1], crossing[2:]))
        return easiest[windows[:, 0]] + easiest[windows.sum(axis=1)]

    def columns_of(self, rows: Array, columns: Array) -> Array:
        """Where some of the page's pixels lie along the strip."""
        level = rows + 0.5 - self.middle - self.slope * (columns - self.start)
        return (columns + 0.5 + self.slant * level - self.start) / self.unit

    def pictures(self, windows: Sequence[Sequence[int]] | Array) -> Array:
        """Each window, as its start and width, in the middle of a 32×32 picture of bytes."""
        pictures = np.zeros((len(windows), 32, 32), np.uint8)
        levels = np.clip(255 * self.greys, 0, 255)
        for picture, (start, width) in zip(pictures, windows, strict=True):
            part = levels[:, max(start, 0) : start + min(width, 32)]
            picture[1 : 1 + HEIGHT, (32 - part.shape[1]) // 2 :][:, : part.shape[1]] = part
        return pictures


def _slant(levels: Array, columns: Array, weights: Array, unit: float) -> float:
    """The one under which the ink gathers in the fewest columns."""
    places = (columns + SLANTS[:, None] * levels) / max(unit, 1)
    places = (places - places.min()).astype(int)
    size = places.max() + 2
    places += size * np.arange(len(SLANTS))[:, None]
    sums = np.bincount(places.ravel(), np.tile(weights, len(SLANTS)), size * len(SLANTS))
    smooth = (sums + np.roll(sums, 1)).reshape(len(SLANTS), size)
    return float(SLANTS[np.square(smooth).sum(axis=1).argmax()])

"""Measuring pictures of true and false."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from knn_tui.core.dataset import Array

EIGHT_WAYS = np.ones((3, 3), bool)


def bounds(mask: Array) -> tuple[slice, slice] | None:
    (rows,), (columns,) = mask.any(axis=1).nonzero(), mask.any(axis=0).nonzero()
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if len(rows) else None


def framed(mask: Array, margin: int) -> Array:
    """Like `np.pad`, which takes longer than all else that is done to a small glyph."""
    larger = np.zeros(np.add(mask.shape, 2 * margin), bool)
    larger[margin:-margin, margin:-margin] = mask
    return larger


def over_squares(extreme: np.ufunc, values: Array, side: int) -> Array:
    """The `np.maximum` or `np.minimum` of each square, so the result is `side` - 1 smaller.

    Each pass doubles the run that a value covers, which is several times as fast as SciPy's filter.
    """
    covered = 1
    while covered < side:
        step = min(covered, side - covered)
        values = extreme(values[:-step], values[step:])
        values = extreme(values[:, :-step], values[:, step:])
        covered += step
    return values


def greatest_around(values: Array, side: int) -> Array:
    """In a square round each pixel."""
    return over_squares(np.maximum, np.pad(values, (side // 2, (side - 1) // 2), "edge"), side)


def thickness(mask: Array) -> float:
    """The width of the thickest part."""
    box = bounds(mask)
    return 2 * float(ndimage.distance_transform_edt(np.pad(mask[box], 1)).max()) if box else 0


def squared_distances(mask: Array, reach: int) -> Array:
    """From each pixel to the nearest true one, but at most `reach` squared.

    For a short reach, this is ten times as fast as a whole distance transform.
    """
    least = (~mask).astype(np.int16) * np.int16(min(reach, 120) ** 2)
    for _ in ("down", "across"):
        given = least.copy()
        for step in range(1, min(reach, 120)):
            farther = given + np.int16(step**2)
            np.minimum(least[step:], farther[:-step], out=least[step:])
            np.minimum(least[:-step], farther[step:], out=least[:-step])
        least = least.T.copy()
    return least


def stroke_width(mask: Array) -> float:
    """Twice the area over the length of the outline."""
    area = np.count_nonzero(mask)
    joins = np.count_nonzero(mask[1:] & mask[:-1]) + np.count_nonzero(mask[:, 1:] & mask[:, :-1])
    steps = 4 * area - 2 * joins
    return float(2 * area / (steps * np.pi / 4))  # stairs are 4/π of a curve


def weighted_quantile(values: Array, weights: Array, shares: ArrayLike) -> Array:
    """NumPy's own takes ten times as long on the few values that a line has."""
    order = values.argsort()
    totals = weights[order].cumsum()
    return values[order[totals.searchsorted(np.multiply(shares, totals[-1]))]]

"""Measuring pictures of true and false."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from knn_tui.core.dataset import Array

EIGHT_WAYS = np.ones((3, 3), bool)


def bounds(mask: Array) -> tuple[slice, slice] | None:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if len(rows) else None


def thickness(mask: Array) -> float:
    """The width of the thickest part."""
    box = bounds(mask)
    return 2 * float(ndimage.distance_transform_edt(np.pad(mask[box], 1)).max()) if box else 0


def stroke_width(mask: Array) -> float:
    """Twice the area over the length of the outline."""
    padded = np.pad(mask, 1)
    steps = np.count_nonzero(np.diff(padded, axis=0)) + np.count_nonzero(np.diff(padded, axis=1))
    return float(2 * np.count_nonzero(mask) / (steps * np.pi / 4))  # stairs are 4/π of a curve


def weighted_quantile(values: Array, weights: Array, shares: ArrayLike) -> Array:
    """NumPy's own takes ten times as long on the few values that a line has."""
    order = values.argsort()
    totals = weights[order].cumsum()
    return values[order[totals.searchsorted(np.multiply(shares, totals[-1]))]]

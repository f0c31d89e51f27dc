"""Take the lines out of ruled and squared paper, and mend the strokes that cross them."""

import numpy as np
from scipy import ndimage

from knn_tui.core.dataset import Array

PROBES, GAPS = 32, 2  # the places at which a line is looked for, and how many of them it may miss
TILT = 0.14  # the steepest line, about 8°
THICKEST = 9  # pixels


def without_ruling(contrast: Array) -> Array:
    for _ in ("across", "down"):
        contrast = _without_lines(contrast).T
    return contrast


def _without_lines(contrast: Array) -> Array:
    """Lines that run from the left edge to the right."""
    height, width = contrast.shape
    probes = np.linspace(0, width - 1, PROBES).astype(int)
    low, usual = np.quantile(contrast[:, probes], [0.25, 0.5])
    boldest = contrast.max() - usual
    faintest = max(0.12 * boldest, 4 * (usual - low), 4)
    seen = ndimage.maximum_filter1d(contrast[:, probes] - usual, 3, axis=0)
    if np.sort(seen.max(axis=0))[GAPS] <= faintest:
        return contrast

    reach = int(TILT * width / 2)
    drops = np.rint(np.outer(np.arange(-reach, reach + 1), np.linspace(-1, 1, width))).astype(int)
    # For each tilt and each row: where such a line would meet the probes.
    along = np.clip(np.arange(height)[:, None] + drops[:, None, probes], 0, height - 1)
    tilts, rows = np.nonzero(np.sort(seen[along, np.arange(PROBES)])[..., GAPS] > faintest)
    thin = seen - ndimage.grey_opening(seen, (THICKEST + 2, 1))
    strengths = np.median(thin[along[tilts, rows], np.arange(PROBES)], axis=1)
    tilts, rows, strengths = (each[strengths > faintest] for each in (tilts, rows, strengths))

    # The bar of a tightly cropped 7 spans its picture too, but is near the rim and as dark as ink.
    inner = np.unique(rows[(rows > 0.1 * height) & (rows < 0.9 * height)])
    several = (np.diff(inner) > THICKEST).any()
    if not (several or (len(inner) and strengths.max() < 0.6 * boldest)):
        return contrast

    lines = np.zeros_like(contrast)
    paths = np.clip(rows[:, None] + drops[tilts], 0, height - 1), np.arange(width)
    np.maximum.at(lines, paths, strengths[:, None])
    lines = ndimage.maximum_filter1d(lines, 3, axis=0)
    rest = np.maximum(contrast - 1.15 * lines, 0)
    crossings = ndimage.grey_closing(rest, (THICKEST + 4, 3))
    return np.where(lines > 0, np.minimum(contrast, np.maximum(crossings, usual)), contrast)

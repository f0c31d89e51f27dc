"""What tells writing from a photo or a scribble, whatever the glyphs are."""

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.fitting import resized
from knn_tui.writing.lines import Mark, usual_height
from knn_tui.writing.masks import stroke_width

MOST_SEEN = 24  # marks


def unevenness(shade: Array, ink: Array, marks: list[Mark]) -> float:
    """How much the paper varies round a usual mark, as a share of how far the ink stands out."""
    shares = []
    for mark in _some_tall(marks):
        margin = max(mark.height // 3, 4)
        rows = slice(max(mark.top - margin, 0), mark.bottom + margin)
        columns = slice(max(mark.left - margin, 0), mark.right + margin)
        halo = ndimage.maximum_filter(ink[rows, columns], 3 + 2 * (mark.height // 40))
        if not len(paper := shade[rows, columns][~halo][:: 1 + halo.size // 4000]):
            continue
        tone = np.median(paper)
        pen = np.median(shade[mark.top : mark.bottom, mark.left : mark.right][mark.mask])
        shares.append(np.quantile(np.abs(paper - tone), 0.75) / max(tone - pen, 1))
    return float(np.median(shares or [0]))


def are_specks(marks: list[Mark]) -> bool:
    """Whether the usual mark is hardly longer than it is thick."""
    lengths = [max(mark.mask.shape) / stroke_width(mark.mask) for mark in _some_tall(marks)]
    return bool(np.median(lengths) < 4)


def is_two_toned(picture: Image.Image) -> bool:
    step = 1 + min(picture.size) // 300
    grey = np.asarray(picture.convert("L"))[::step, ::step]
    shares = (grey - grey.min()) / max(np.ptp(grey), 1)
    return bool(np.mean((shares > 0.2) & (shares < 0.8)) < 0.2)


def _some_tall(marks: list[Mark]) -> list[Mark]:
    lowest = 0.5 * usual_height(marks)
    tall = [mark for mark in marks if mark.height >= lowest]
    return tall[:: len(tall) // MOST_SEEN + 1]


def tangle(mask: Array) -> float:
    """The length of a mark's strokes over its longer side. An 8 has about 3.

    It is measured on a small copy, in which the hatching of a filled stroke runs together.
    """
    zoom = min(1, 80 / max(mask.shape))
    small = resized(mask, np.multiply(mask.shape, zoom).tolist())
    mask = small > 0.3 * small.max()
    return float(np.count_nonzero(mask) / stroke_width(mask) / max(mask.shape))

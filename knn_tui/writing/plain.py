"""A picture that is plainly just ink on even paper, as most scans of single glyphs are.

Its ink is found at its own size by one threshold, which takes a twentieth of the time.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.core.dataset import Array, rims
from knn_tui.writing.masks import EIGHT_WAYS, bounds

LARGEST, LARGEST_INK = 320, 220  # pixels, on the longer side
BOLD = 80  # levels between the paper and the ink
INK, FAINT = 0.48, 0.2  # of that contrast: where a stroke ends, and what blank paper stays under
SLAB = 0.6  # ink that fills more of its box may be a sheet on a desk
TOUCHED = 0.04  # of the rim, at most, by the ends of strokes
MOST_MARKS = 3


class PlainInk(NamedTuple):
    grey: Array  # from 0 to 255
    contrast: Array  # from 0 to 1
    mask: Array
    marks: int


def plain_ink(picture: Image.Image) -> PlainInk | None:
    """None unless the rim is nearly blank, and all that stands out is a few bold strokes."""
    if picture.mode == "RGBA" or max(picture.size) > LARGEST:
        return None
    grey = np.asarray(picture.convert("L")).astype(np.float32)
    rim = np.sort(rims(grey[None])[0])
    apart, touched = np.abs(grey - rim[len(rim) // 2]), int(TOUCHED * len(rim))
    if (top := float(apart.max())) < BOLD or rim[-1 - touched] - rim[touched] > FAINT * top:
        return None
    mask = apart > INK * top
    box = bounds(mask)
    assert box
    inked, (height, width) = np.count_nonzero(mask), mask[box].shape
    if max(height, width) > LARGEST_INK or np.count_nonzero(apart > FAINT * top) > 2 * inked:
        return None
    corners = mask[box][[0, 0, -1, -1], [0, -1, 0, -1]]
    if 2 * width > height and (inked > SLAB * height * width or corners.sum() > 2):  # or a box
        return None
    marks = ndimage.label(mask[box], EIGHT_WAYS)[1]
    # Faint ink between them is a thin stroke, which one threshold would break.
    are_apart = marks == 1 or ndimage.label(apart[box] > FAINT * top, EIGHT_WAYS)[1] >= marks
    return PlainInk(grey, apart / top, mask, marks) if are_apart and marks <= MOST_MARKS else None

"""Redraw ink in the style of a training set: its size, stroke width, position and scale."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.writing.masks import bounds, framed, greatest_around, squared_distances, stroke_width

CANVAS = 96  # the longer side of a digit while its strokes are worked on
LEAN = 0.9  # strokes are drawn a little thinner than the set's, which keeps small loops open


@dataclass(frozen=True)
class GlyphStyle:
    """How a set's digits are drawn. The defaults suit a set made from pictures alone."""

    shape: tuple[int, int] = (32, 32)
    full: int = 1
    extent: float = 32  # the longer side of a digit, in pixels
    widths: tuple[float, float] = (0, 1)  # the usual range of a digit's width over its height
    stroke: float = 0.12  # as a share of `extent`
    centre: tuple[float, float] = (16, 16)
    # Down and across: whether `centre` holds the centre of mass, or the middle of the bounds.
    by_mass: tuple[bool, bool] = (False, False)

    @classmethod
    @lru_cache(maxsize=1)
    def of(cls, train: Dataset) -> GlyphStyle:
        inked = np.flatnonzero(~train.blank)
        rows = inked[np.linspace(0, len(inked) - 1, min(len(inked), 200)).astype(int)]
        inks = [ink for ink in np.maximum(train.take(rows).ink, 0) if ink.any()]
        if not inks:
            return cls(train.shape, train.full)
        masks = [enlarged(ink / train.full) for ink in inks]
        zoom = masks[0].shape[0] / train.shape[0]
        boxes = np.array([[(s.start, s.stop) for s in bounds(mask) or ()] for mask in masks]) / zoom
        sides = boxes[..., 1] - boxes[..., 0]
        extent = np.median(sides.max(axis=1))
        middles = boxes.mean(axis=2)
        masses = np.array([ndimage.center_of_mass(ink / 1) for ink in inks]) + 0.5
        by_mass = masses.std(axis=0) < middles.std(axis=0)
        return cls(
            train.shape,
            train.full,
            float(extent),
            tuple(np.quantile(sides[:, 1] / sides[:, 0], [0.05, 0.9])),
            float(LEAN * np.median([stroke_width(mask) for mask in masks]) / zoom / extent),
            tuple(np.median(np.where(by_mass, masses, middles), axis=0)),
            tuple(by_mass),
        )


@dataclass(frozen=True)
class Fitted:
    cropped: Array
    evened: Array
    pixels: Array  # in the style's shape and scale


def fit(mask: Array, style: GlyphStyle) -> Fitted:
    box = bounds(mask)
    if box is None:
        blank = np.zeros(style.shape, np.uint8)
        return Fitted(blank, blank, blank)
    evened = _evened(mask[box], style)
    return Fitted(mask[box], evened, _placed(evened, style))


def refit(picture: Array, style: GlyphStyle) -> Array:
    """Fit an image whose ink is already known: a sample of another size, or a sketch."""
    return fit(enlarged(picture), style).pixels


def resized(picture: Array, shape: tuple[float, ...], box: bool = False) -> Array:
    height, width = (max(1, round(side)) for side in shape)
    if (height, width) == picture.shape:
        return picture.astype(np.float32)
    method = Image.Resampling.BOX if box else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(picture.astype(np.float32)).resize((width, height), method))


def enlarged(picture: Array) -> Array:
    """The ink of a small image, with smooth outlines."""
    zoom = -(-CANVAS // max(picture.shape))
    return resized(picture, np.multiply(picture.shape, zoom)) > 0.42 * picture.max()


def _evened(cropped: Array, style: GlyphStyle) -> Array:
    height, width = np.multiply(cropped.shape, CANVAS / max(cropped.shape))
    scaled = resized(cropped, (height, min(width, style.widths[1] * CANVAS)))
    mask = scaled > 0.3 * scaled.max()
    have = stroke_width(mask)
    # Growing the strokes grows the digit too, and the width is a share of the grown digit.
    growth = (style.stroke * CANVAS - have) / (1 - style.stroke) / 2
    mask = framed(mask, min(max(int(growth), 0), CANVAS // 6) + 1)
    if growth > 0:
        mask = squared_distances(mask, int(growth) + 1) <= growth**2
    else:
        inside = squared_distances(~mask, int(-2 * growth) + 1)
        # Thin parts lose only a share of their own width, so that none of them breaks.
        deepest = greatest_around(inside, max(3, round(have)))
        mask = inside > np.minimum(growth**2, deepest / 4)
    mask = mask[bounds(mask)]
    # A set that stretches every digit to one width has fat ones, so this comes after the strokes.
    if mask.shape[1] < style.widths[0] * len(mask):
        return resized(mask, (len(mask), style.widths[0] * len(mask))) > 0.5
    return mask


def _placed(mask: Array, style: GlyphStyle) -> Array:
    room = np.array(style.shape)
    zoom = max(max(mask.shape) / style.extent, *(mask.shape / room))
    sums = (mask.view(np.uint8).sum(axis, np.int32) for axis in (1, 0))
    mass = [each @ np.arange(0.5, len(each)) / each.sum() for each in sums]
    centre = np.where(style.by_mass, mass, np.divide(mask.shape, 2))
    sheet = np.zeros(np.maximum(np.rint(room * zoom).astype(int), mask.shape), bool)
    corner = np.rint(np.multiply(style.centre, zoom) - centre).astype(int)
    top, left = np.clip(corner, 0, np.subtract(sheet.shape, mask.shape))
    sheet[top : top + mask.shape[0], left : left + mask.shape[1]] = mask
    coverage = resized(sheet, style.shape, box=True)
    return requantised(coverage, float(coverage.max()), style.full)

"""The ink of a picture of one glyph, without the margin, the box and the specks round it."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.fitting import CANVAS, resized
from knn_tui.writing.margins import with_standard_margin
from knn_tui.writing.masks import EIGHT_WAYS, bounds, thickness
from knn_tui.writing.page_ink import glyph_ink
from knn_tui.writing.paper import LARGEST, to_working_size, within_outline, without_transparency
from knn_tui.writing.plain import INK, PlainInk, plain_ink
from knn_tui.writing.specks import without_specks


@dataclass(frozen=True)
class Ink:
    original: Array  # the picture's brightness, 0 to 1
    contrast: Array  # how far each pixel stands out from the paper, 0 to 1
    separated: Array  # ink or not
    cleaned: Array  # without specks and stray lines


def find_ink(picture: Image.Image) -> Ink:
    """`picture` is L, RGB or RGBA."""
    if plain := plain_ink(picture):
        return ink_of_plain(plain)
    given = without_transparency(picture)
    picture = with_standard_margin(given)
    if plain := plain_ink(picture):  # so that a tight crop gives just the same
        return ink_of_plain(plain)
    ink = _find(picture)
    if not ink.cleaned.any():  # what was taken for a sheet may be a glyph with a filled loop
        picture, ink = given, _find(given)
    original = np.asarray(to_working_size(given).convert("L")) / 255
    sheet, inner = _on_sheet(picture, ink)
    if inner is not ink:  # there may be a box on the sheet
        picture, ink = _on_sheet(sheet, inner)

    box = bounds(ink.cleaned)
    shrunk = max(picture.size) / LARGEST
    if box and shrunk > 1 and max(ink.cleaned[box].shape) < LARGEST / 4:
        # A small digit on a large sheet lost detail in shrinking: look again, closer.
        rows, columns = box
        margin = max(ink.cleaned[box].shape) / 2 + 2
        corners = np.array([columns.start, rows.start, columns.stop, rows.stop])
        corners = (corners + margin * np.array([-1, -1, 1, 1])) * shrunk
        ink = _find(picture.crop(tuple(np.clip(corners, 0, picture.size * 2).tolist())))
    return replace(ink, original=original)


def ink_of_plain(plain: PlainInk) -> Ink:
    cleaned = without_specks(plain.mask) if plain.marks > 1 else plain.mask
    return Ink(plain.grey / 255, plain.contrast, plain.mask, _smoothed(cleaned, plain.contrast))


def _smoothed(mask: Array, contrast: Array) -> Array:
    """A small glyph's greys tell where its outline runs between the pixels."""
    box = bounds(mask)
    if box is None or (zoom := CANVAS / max(mask[box].shape)) <= 1:
        return mask
    own = np.zeros(np.add(mask.shape, 2), np.float32)
    np.copyto(own[1:-1, 1:-1], contrast, where=mask | (contrast <= INK))
    own = own[tuple(slice(side.start, side.stop + 2) for side in box)]
    return resized(own, np.multiply(own.shape, zoom)) > INK


def _on_sheet(picture: Image.Image, ink: Ink) -> tuple[Image.Image, Ink]:
    """Look inside, if what stands out is a form's box, a plot's axes or a sheet on a desk."""
    if sheet := within_outline(picture, ink.cleaned):
        inner = _find(sheet)
        empty = not inner.cleaned.any() and sheet.width > 0.85 * sheet.height  # a 0 is narrower
        if empty or _is_writing(inner.cleaned, 1 / 12, 2):
            return sheet, inner
    if _is_slab(ink.cleaned):  # a sheet that the picture cuts off
        other = _find(picture, inverted=True)
        if _is_writing(other.cleaned, 1 / 5, 3.5) and _lies_on(other, ink.cleaned):
            return picture, other
    return picture, ink


def _find(picture: Image.Image, inverted: bool = False) -> Ink:
    small = to_working_size(picture)
    mask, contrast = glyph_ink(small, inverted)
    return Ink(
        np.asarray(small.convert("L")) / 255, contrast.clip(0, 1), mask, without_specks(mask)
    )


def _is_slab(mask: Array) -> bool:
    box = bounds(mask)
    return bool(box and mask[box].mean() > 0.45 and thickness(mask) > max(mask.shape) / 7)


def _is_writing(mask: Array, height: float, slenderness: float) -> bool:
    """Whether it is clear of the sides, takes this share of the height, and is slender.

    The gaps of a very bold digit, and the inside of a square one, are not.
    """
    if not mask.any() or mask[:, [0, -1]].any():
        return False
    patches, _ = ndimage.label(mask, EIGHT_WAYS)
    tallest = max(rows.stop - rows.start for rows, _ in ndimage.find_objects(patches))
    return tallest > max(height * len(mask), slenderness * thickness(mask))


def _lies_on(ink: Ink, slab: Array) -> bool:
    """Whether the ink is much thinner than the slab, and has the slab's tone all round it."""
    apart = ndimage.distance_transform_edt(~ink.cleaned)
    ring, tone = ink.original[(apart > 2) & (apart <= 4)], np.median(ink.original[ink.cleaned])
    open_to_paper = np.mean(np.abs(ring - tone) < np.abs(ring - np.median(ring))) > 0.08
    return not open_to_paper and thickness(ink.cleaned) < thickness(slab) / 2

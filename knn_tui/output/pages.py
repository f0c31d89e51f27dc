"""A page's ink with a box round each glyph, drawn for the room that there is."""

from typing import TYPE_CHECKING

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.output.pictures import Image, Look, Size, Tint, drawn, scaled
from knn_tui.output.text import Block

if TYPE_CHECKING:
    from knn_tui.writing.lines import Mark
    from knn_tui.writing.pages import Page

LEGIBLE = 9  # the fewest pixels for a glyph's height, when one is chosen
_BOX, _CHOSEN = (0, 0.6, 0.8), (1, 0.25, 0.8)


def page_lines(page: Page, look: Look, room: Size, chosen: int | None = None) -> Block:
    """All the writing; or, with a chosen glyph, as much around that as stays legible."""
    image = _image(page, room, chosen)
    assert image.pixels is not None
    height, width = image.pixels.shape
    look = look._replace(style="auto") if look.style == "grid" else look
    return drawn(image, look, Size(width, -(-height // 2)))


def _image(page: Page, room: Size, chosen: int | None) -> Image:
    boxes = np.array([(mark.top, mark.left, mark.bottom, mark.right) for mark in page.glyphs])
    corner, extent = boxes[:, :2].min(axis=0), np.ptp(boxes.reshape(-1, 2), axis=0)
    space = np.array([2 * room.rows, room.columns])
    zoom = float((np.maximum(space - 4, 1) / extent).min())
    if chosen is not None:
        zoom = max(zoom, min(LEGIBLE, space[0] - 2) / np.median(boxes[:, 2] - boxes[:, 0]))
    boxes = np.rint((boxes - np.tile(corner, 2)) * zoom).astype(int) + 2
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + 1)
    shape = boxes[:, 2:].max(axis=0) + 2
    middle = boxes[chosen or 0].reshape(2, 2).mean(axis=0).astype(int)
    start = np.clip(middle - space // 2, 0, np.maximum(shape - space, 0))
    seen = ((boxes[:, 2:] >= start) & (boxes[:, :2] <= start + space)).all(axis=1)

    ink, frames = np.zeros(shape), np.zeros(shape)
    for at in np.flatnonzero(seen):
        top, left, bottom, right = boxes[at]
        within = ink[top:bottom, left:right]
        np.maximum(within, _shrunk(page.glyphs[at], *within.shape), out=within)
        if chosen in (None, at):
            frames[[top - 1, bottom], left - 1 : right + 1] = 1
            frames[top:bottom, [left - 1, right]] = 1
    window = np.s_[start[0] : start[0] + space[0], start[1] : start[1] + space[1]]
    frames = frames * (ink < 0.5)
    colour = _BOX if chosen is None else _CHOSEN
    return Image(ink[window], tints=(Tint(frames[window], colour, ((0.4, "+"),)),))


def _shrunk(mark: Mark, height: int, width: int) -> Array:
    """A hairline must not vanish."""
    small = scaled(mark.mask / 1, height, width)
    return np.minimum(small / max(0.7 * small.max(), 1e-9), 1)

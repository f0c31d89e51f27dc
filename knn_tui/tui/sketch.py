"""What is on the Draw view's canvas."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects, requantised
from knn_tui.output.pictures import scaled
from knn_tui.writing.conforming import conformed

if TYPE_CHECKING:
    from knn_tui.writing.fitting import GlyphStyle  # which would import SciPy

SIDE, WIDE = 32, 128  # the height of the canvas, and its width for a number
MARGIN, ZOOM = 4, 4  # with which it is cut as a page is
Point = tuple[int, int]  # row, column


@dataclass(frozen=True, eq=False)
class Sketch:
    ink: Array = field(default_factory=lambda: np.zeros((SIDE, SIDE)))
    base: Dataset | None = None  # the sample that it was started from
    set_name: str | None = None  # of that sample

    @classmethod
    def of(cls, sample: Dataset, set_name: str) -> Sketch:
        return cls(_on_canvas(sample), sample, set_name)

    def stroked(self, start: Point, end: Point, brush: int, value: float) -> Sketch:
        """With a round brush dragged along a line."""
        # An even brush is centred on a pixel's corner.
        offsets = np.indices(self.ink.shape).transpose(1, 2, 0) - start - (brush % 2 == 0) / 2
        line = np.subtract(end, start)
        along = np.clip(offsets @ line / max(line @ line, 1), 0, 1)
        touched = np.linalg.norm(offsets - along[..., None] * line, axis=2) <= brush / 2
        return Sketch(np.where(touched, value, self.ink), self.base, self.set_name)

    @property
    def is_wide(self) -> bool:
        return self.ink.shape[1] > SIDE

    def with_other_width(self) -> Sketch:
        if self.is_wide:
            return Sketch(self.ink[:, :SIDE])
        return Sketch(np.pad(self.ink, ((0, 0), (0, WIDE - SIDE))))

    def glyphs(self, train: Dataset, style: GlyphStyle) -> Dataset:
        """Normalised: a sample for each glyph of a number, or else the whole drawing."""
        from PIL import Image

        from knn_tui.writing.fitting import resized
        from knn_tui.writing.judging import fitted
        from knn_tui.writing.page_reading import page_in, page_of_marks
        from knn_tui.writing.pages import Page, Place

        enlarged = resized(
            np.pad(self.ink, MARGIN), tuple(ZOOM * np.add(self.ink.shape, 2 * MARGIN))
        )
        picture = Image.fromarray(requantised(1 - enlarged, 1, 255))
        if len(train.classes) > 1:
            page = page_in(picture, train)
        elif self.is_wide:
            page = page_of_marks(picture)
        else:
            return self.sample(train, style)
        if not isinstance(page, Page) or len(page.glyphs) < 2:
            return self.sample(train, style)
        drawn = conformed(fitted([glyph.mask for glyph in page.glyphs], style), train)
        return replace(drawn, places=objects(Place(page, n) for n in range(len(drawn))))

    def sample(self, train: Dataset, style: GlyphStyle | None) -> Dataset:
        """In the training set's form. Without a `style` to normalise it to, what was not drawn
        over stays exactly as it was.
        """
        before = _on_canvas(self.base) if self.base else np.zeros(self.ink.shape)
        if style:
            from knn_tui.writing.fitting import refit

            pixels = refit(self.ink, style)
        elif self.base and np.array_equal(before, self.ink):
            return self.base
        else:
            side, (height, width) = max(train.shape), train.shape
            top, left = (side - height) // 2, (side - width) // 2
            change = scaled(self.ink - before, side, side)[top : top + height, left : left + width]
            ink = self.base.ink[0] / self.base.full if self.base else 0
            pixels = requantised(ink + change, 1, train.full)
        drawn = conformed(Dataset.of_pictures(pixels[None], train.full), train)
        return replace(self.base, pictures=drawn.pictures) if self.base else drawn


def glyph_at(glyphs: Dataset, pen: Point) -> int:
    """The one that is nearest to the pen."""
    if len(glyphs) == 1:
        return 0
    centres = np.array([place.mark.centre for place in glyphs.places]) / ZOOM - MARGIN
    return int(np.linalg.norm(centres - pen, axis=1).argmin())


def _on_canvas(sample: Dataset) -> Array:
    ink = sample.ink[0] / sample.full
    spare = max(ink.shape) - np.array(ink.shape)
    return scaled(np.pad(ink, np.array([spare // 2, spare - spare // 2]).T), SIDE, SIDE)

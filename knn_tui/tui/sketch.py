"""What is on the Draw view's canvas."""

from dataclasses import dataclass, field, replace

import numpy as np

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.layout.conforming import conformed
from knn_tui.render.pictures import scaled

SIDE = 32
Point = tuple[int, int]  # row, column


@dataclass(frozen=True, eq=False)
class Sketch:
    ink: Array = field(default_factory=lambda: np.zeros((SIDE, SIDE)))
    base: Dataset | None = None  # the sample that it was started from
    set_name: str | None = None  # of that sample

    @classmethod
    def of(cls, sample: Dataset, set_name: str) -> "Sketch":
        return cls(_on_canvas(sample), sample, set_name)

    def stroked(self, start: Point, end: Point, brush: int, value: float) -> "Sketch":
        """With a round brush dragged along a line."""
        # An even brush is centred on a pixel's corner.
        offsets = np.indices((SIDE, SIDE)).transpose(1, 2, 0) - start - (brush % 2 == 0) / 2
        line = np.subtract(end, start)
        along = np.clip(offsets @ line / max(line @ line, 1), 0, 1)
        touched = np.linalg.norm(offsets - along[..., None] * line, axis=2) <= brush / 2
        return Sketch(np.where(touched, value, self.ink), self.base, self.set_name)

    def sample(self, train: Dataset, fit: bool) -> Dataset:
        """In the training set's form. What was not drawn over stays exactly as it was."""
        before = _on_canvas(self.base) if self.base else np.zeros((SIDE, SIDE))
        if fit:
            from knn_tui.imaging.fitting import Manner, refit

            pixels = refit(self.ink, Manner.of(train))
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


def _on_canvas(sample: Dataset) -> Array:
    ink = sample.ink[0] / sample.full
    spare = max(ink.shape) - np.array(ink.shape)
    return scaled(np.pad(ink, np.array([spare // 2, spare - spare // 2]).T), SIDE, SIDE)

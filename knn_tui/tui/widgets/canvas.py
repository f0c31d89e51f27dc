"""The Draw view's 32×32 canvas: strokes, a brush, and a history."""

from dataclasses import dataclass, field

import numpy as np

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.render.pictures import scaled

SIDE = 32
Point = tuple[int, int]  # row, column


@dataclass(frozen=True, eq=False)
class Sketch:
    ink: Array = field(default_factory=lambda: np.zeros((SIDE, SIDE)))
    base: Dataset | None = None  # the sample that it was started from
    role: str | None = None  # that sample's set

    @classmethod
    def of(cls, sample: Dataset, role: str) -> "Sketch":
        return cls(scaled(sample.picture(0), SIDE, SIDE), sample, role)

    def stroked(self, start: Point, end: Point, brush: int, value: float) -> "Sketch":
        """With a round brush dragged along a line."""
        # An even brush is centred on a pixel's corner.
        offsets = np.indices((SIDE, SIDE)).transpose(1, 2, 0) - start - (brush % 2 == 0) / 2
        line = np.subtract(end, start)
        along = np.clip(offsets @ line / max(line @ line, 1), 0, 1)
        touched = np.linalg.norm(offsets - along[..., None] * line, axis=2) <= brush / 2
        return Sketch(np.where(touched, value, self.ink), self.base, self.role)

    def pixels(self, train: Dataset, fit: bool) -> Array:
        """In the training set's size and depth. What was not drawn over stays exactly as it was."""
        if fit:
            from knn_tui.imaging.fitting import Manner, refit

            return refit(self.ink, Manner.of(train))
        side, (height, width) = max(train.shape), train.shape
        top, left = (side - height) // 2, (side - width) // 2
        before = self.base.picture(0) if self.base else np.zeros(train.shape)
        change = scaled(self.ink - scaled(before, SIDE, SIDE), side, side)
        return requantised(before + change[top : top + height, left : left + width], 1, train.full)

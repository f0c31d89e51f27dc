"""A picture's whole way to a bitmap that suits a training set."""

from dataclasses import replace

import numpy as np
from PIL import Image

from knn_tui.core.dataset import Array, Dataset
from knn_tui.writing.fitting import Fitted, GlyphStyle, fit
from knn_tui.writing.ink import Ink, find_ink, ink_of_plain
from knn_tui.writing.plain import plain_ink


class Normaliser:
    def __init__(self, train: Dataset | None) -> None:
        self.style = GlyphStyle() if train is None else GlyphStyle.of(train)

    def __call__(self, picture: Image.Image) -> tuple[Ink, Fitted]:
        ink = find_ink(picture)
        return ink, fit(ink.cleaned, self.style)

    def pixels(self, picture: Image.Image) -> Array:
        return self(picture)[1].pixels

    def pixels_if_lone(self, picture: Image.Image) -> Array | None:
        """The same, but only for a picture that plainly has one mark and nothing else."""
        plain = plain_ink(picture)
        if not plain or plain.marks > 1:
            return None
        return fit(ink_of_plain(plain).cleaned, self.style).pixels

    def stages(self, picture: Image.Image) -> dict[str, Array]:
        """Each named stage, from 0 to 1."""
        ink = find_ink(picture)
        return {
            "original": ink.original,
            "paper removed": ink.contrast,
            "ink separated": ink.separated,
            "specks dropped": ink.cleaned,
        } | self.stages_of_mark(ink.cleaned)

    def stages_of_mark(self, mask: Array) -> dict[str, Array]:
        fitted = fit(mask, self.style)
        return {
            "cropped": fitted.cropped,
            "strokes evened": fitted.evened,
            "scaled, centred": fitted.pixels / self.style.full,
        }

    def samples(self, greys: Dataset) -> Dataset:
        """Normalise grey pictures that are already in memory."""
        pixels = np.array([self.pixels(Image.fromarray(grey)) for grey in greys.ink])
        return replace(greys, pictures=pixels, full=self.style.full)

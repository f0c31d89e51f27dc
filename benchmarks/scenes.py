"""Generated numbers made of MNIST's training digits, on which the costs of cutting are chosen."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from knn_tui.core.dataset import Array, Dataset
from knn_tui.writing.masks import bounds

HEIGHT = 200


def scenes(digits: Dataset, count: int) -> Iterator[tuple[Image.Image, str]]:
    """Digits of uneven size, of which one in five touches the one before, with a few points."""
    chance = np.random.default_rng(0)
    for _ in range(count):
        rows = chance.integers(len(digits), size=chance.integers(2, 7))
        sheet, left = np.zeros((HEIGHT, 900), bool), 20
        for row in rows:
            ink = _ink(digits.ink[row], chance)
            top = (HEIGHT - len(ink)) // 2 + chance.integers(-8, 9)
            lines, touching = slice(top, top + len(ink)), chance.random() < 0.2
            left += chance.integers(2, 30)
            while (
                touching and left > 20 and not (sheet[lines, left:][:, : ink.shape[1]] & ink).any()
            ):
                left -= 1
            sheet[lines, left : left + ink.shape[1]] |= ink
            left += ink.shape[1]
            if chance.random() < 0.06:
                sheet[135:144, left + 6 : left + 15], left = True, left + 20
        yield Image.fromarray(~sheet[:, : left + 20]).convert("L"), "".join(digits.labels[rows])


def _ink(digit: Array, chance: np.random.Generator) -> Array:
    side = chance.integers(90, 130)
    size = round(side * chance.uniform(0.9, 1.3)), side
    ink = np.asarray(Image.fromarray(digit).resize(size, Image.Resampling.BICUBIC))
    inked = ink > ink.max() * chance.uniform(0.5, 0.8)
    return inked[bounds(inked)]

"""Generated numbers made of MNIST's training digits, and generated photos of them."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from knn_tui.core.dataset import Array, Dataset
from knn_tui.writing.masks import bounds

HEIGHT = 200
TROUBLES = ("none", "hairline", "hatching", "two pens", "shadow", "crease", "squares", "desk")


def numbers(digits: Dataset, count: int) -> Iterator[tuple[Array, str]]:
    """Masks of digits of uneven size, of which one in five touches the one before."""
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
        yield sheet[:, : left + 20], "".join(digits.labels[rows])


def _ink(digit: Array, chance: np.random.Generator) -> Array:
    side = chance.integers(90, 130)
    size = round(side * chance.uniform(0.9, 1.3)), side
    ink = np.asarray(Image.fromarray(digit).resize(size, Image.Resampling.BICUBIC))
    inked = ink > ink.max() * chance.uniform(0.5, 0.8)
    return inked[bounds(inked)]


def photo(mask: Array, trouble: str, chance: np.random.Generator) -> Image.Image:
    """A number somewhere on a sheet, in uneven light, with one of the TROUBLES."""
    top, left = chance.integers(120, 500), chance.integers(80, 300)
    mask = np.pad(mask, ((top, 900 - top - len(mask)), (left, 1200 - left - mask.shape[1])))
    rows, columns = np.indices(mask.shape)
    slanted = columns - chance.uniform(300, 900) + chance.uniform(-0.6, 0.6) * (rows - 450)
    ink = mask * chance.uniform(0.3, 0.8)
    paper = chance.uniform(170, 240) * (1 - chance.uniform(0, 0.3) * columns / 1200)
    match trouble:
        case "hairline":
            depth = ndimage.distance_transform_edt(mask)
            ink *= ndimage.laplace(ndimage.gaussian_filter(depth, 1)) < -0.3
        case "hatching":
            ink *= (rows + columns) % 5 < 3
        case "two pens":
            ink[:, : left + 150] *= 0.55
        case "shadow":
            paper *= 1 - 0.4 * ndimage.gaussian_filter(1.0 * (slanted > 0), chance.uniform(2, 20))
        case "crease":
            paper *= 1 - 0.12 * np.exp(-np.abs(slanted) / 6) - 0.05 * (slanted > 0)
        case "squares":
            ink = np.maximum(ink, 0.2 * (((rows + columns // 40) % 60 < 2) | (columns % 60 < 2)))
    shade = ndimage.gaussian_filter(paper * (1 - ink), 0.8) + chance.normal(0, 2, mask.shape)
    picture = Image.fromarray(shade.clip(0, 255).astype(np.uint8))
    if trouble == "desk":
        near, far = chance.integers(15, 110, 2).tolist()
        ImageDraw.Draw(picture).polygon([(0, 0), (1200, 0), (1200, near), (0, far)], 40)
    return picture

"""Generated lines of writing, so that a set of single glyphs can teach a reader."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from knn_tui.core.dataset import Array, Dataset
from knn_tui.writing.fitting import resized
from knn_tui.writing.masks import bounds
from knn_tui.writing.strips import Strip
from knn_tui.writing.teaching import Lesson
from knn_tui.writing.windows import WIDTHS

SIZE = 40  # pixels: the height of a usual glyph
MOST_GLYPHS = 5  # in a line


def lessons_from(glyphs: Dataset, count: int, with_signs: bool) -> list[Lesson]:
    """Lines with uneven sizes, pens, spacing and focus. Each class's character is its own code."""
    chance = np.random.default_rng(0)
    classes = [rows[~glyphs.blank[rows]] for rows in glyphs.members]
    filled = [code for code, rows in enumerate(classes) if len(rows)]
    lessons = []
    for _ in range(count):
        pen, stretch = chance.uniform(0.15, 0.8), chance.uniform(0.7, 1.35)
        marks = []
        for code in chance.choice(filled, chance.integers(1, MOST_GLYPHS + 1)):
            ink = glyphs.take([chance.choice(classes[code])]).ink[0]
            marks.append((character_for(glyphs.classes, code), *_glyph(ink, pen, stretch, chance)))
        if with_signs and chance.random() < 0.35:
            sign = "." if chance.random() < 2 / 3 else ","
            marks.insert(chance.integers(1, len(marks) + 1), (sign, *_sign(sign, chance)))
        if with_signs and chance.random() < 0.1:
            marks.insert(0, ("-", *_sign("-", chance)))
        lessons.append(_line(marks, chance))
    return lessons


def character_for(classes: list[str], code: int) -> str:
    """A label that is no single letter or digit gets a Chinese character to stand for it."""
    label = classes[code]
    return label if len(label) == 1 and label.isalnum() else chr(0x20000 + code)


def _glyph(
    ink: Array, pen: float, stretch: float, chance: np.random.Generator
) -> tuple[Array, int]:
    """Its mask and its top. The higher the `pen`, the less is left of each stroke's width."""
    ink = ink[bounds(ink > 0.4 * ink.max())] / ink.max()
    zoom = SIZE * np.clip(chance.normal(0.97, 0.1), 0.65, 1.2) / max(ink.shape)
    shape = len(ink) * zoom, ink.shape[1] * zoom * stretch * chance.uniform(0.85, 1.15)
    soft = ndimage.gaussian_filter(np.pad(resized(ink, shape), 3), 1.5)
    mask = soft >= np.maximum(ndimage.maximum_filter(soft, 5) * (0.5 + pen / 2), 0.3 * soft.max())
    mask = mask[bounds(mask)]
    return mask, round(SIZE - len(mask) / 2 + chance.normal(0, 0.06 * SIZE))


def _sign(sign: str, chance: np.random.Generator) -> tuple[Array, int]:
    """A short stroke, and its top."""
    reach, middle = {
        ".": (chance.uniform(-1.5, 1.5, 2), float(chance.choice([1.42, 1.38, 1.3, 1.05]))),
        ",": (chance.uniform((-4, 3), (0, 8)), chance.uniform(1.35, 1.55)),
        "-": (chance.uniform((5, -1.5), (12, 1.5)), chance.uniform(0.9, 1.2)),
    }[sign]
    pen, picture = chance.uniform(1.5, 3.5 if sign == "." else 2.5), Image.new("1", (40, 40))
    for along in np.linspace(-1, 1, 20):
        ImageDraw.Draw(picture).circle(tuple((20 + along * reach).tolist()), pen, 1)
    mask = np.asarray(picture)[bounds(np.asarray(picture))]
    return mask, round(middle * SIZE - len(mask) / 2)


def _line(marks: list[tuple[str, Array, int]], chance: np.random.Generator) -> Lesson:
    sheet = np.zeros((2 * SIZE, (len(marks) + 2) * 3 * SIZE), np.float32)
    spacing, left, pixels = chance.choice([-0.03, 0.08, 0.2, 0.3, 0.5]), SIZE // 2, []
    for _, mask, top in marks:
        rows, columns = np.nonzero(mask)
        rows, columns = (rows + top).clip(0, len(sheet) - 1), columns + left
        sheet[rows, columns] = chance.uniform(0.7, 1)
        pixels.append((rows, columns))
        left = max(left + 3, left + mask.shape[1] + round(SIZE * chance.normal(spacing, 0.08)))
    sheet = ndimage.gaussian_filter(sheet[:, : left + 2 * SIZE], chance.uniform(0.5, 2.2))
    strip = Strip.of((sheet / sheet.max() - 0.08).clip(0))
    spans = np.array([np.quantile(strip.columns_of(*each), [0.01, 0.99]) for each in pixels])
    widths = np.rint(spans[:, 1] - spans[:, 0] + 2).clip(WIDTHS[0], WIDTHS[-1])
    windows = np.column_stack([np.rint(spans.mean(axis=1) - widths / 2), widths]).astype(int)
    return Lesson(strip, "".join(mark[0] for mark in marks), windows)

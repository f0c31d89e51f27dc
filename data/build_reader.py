"""Build the generated digits and the bundled reader: `python data/build_reader.py`."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.interpolate import make_interp_spline

from knn_tui.core.dataset import Array, Dataset
from knn_tui.reading.bundled import bundled
from knn_tui.writing.fitting import GlyphStyle, fit
from knn_tui.writing.generating import lessons_from
from knn_tui.writing.readers import GENERATED_PRICES
from knn_tui.writing.teaching import reader_from

FOLDER = Path(__file__).parent
LINES = 3000
FONTS = (
    "DejaVuSans DejaVuSans-Bold DejaVuSansMono DejaVuSerif DejaVuSerif-Italic "
    "STIXGeneral STIXGeneralBol STIXGeneralItalic"
)
PER_FONT = 3
# Ways of writing that MNIST lacks: a digit, how many to make, and its strokes. Each stroke is a
# smooth curve through some points, in a box that is 100 high.
WAYS = [
    ("1", 150, [[(0, 60), (22, 35), (40, 0)], [(40, 0), (38, 50), (38, 100)]]),
    ("1", 150, [[(0, 95), (26, 50), (45, 0)], [(45, 0), (45, 50), (50, 100)]]),
    ("1", 80, [[(10, 32), (30, 0)], [(30, 0), (30, 100)]]),
    ("1", 30, [[(18, 14), (30, 0)], [(30, 0), (26, 100)]]),
    ("1", 120, [[(5, 32), (32, 0)], [(32, 0), (31, 98)], [(2, 100), (62, 98)]]),
    ("7", 200, [[(0, 6), (28, 5), (55, 0)], [(55, 0), (44, 50), (30, 100)], [(12, 55), (72, 50)]]),
    ("7", 120, [[(0, 8), (20, 4), (42, 0)], [(42, 0), (38, 50), (28, 100)]]),
    ("7", 60, [[(0, 22), (3, 3)], [(3, 3), (55, 0)], [(55, 0), (32, 100)], [(18, 55), (70, 52)]]),
    ("4", 80, [[(32, 0), (14, 35), (2, 65)], [(2, 65), (70, 62)], [(48, 38), (46, 100)]]),
    ("4", 60, [[(48, 0), (0, 68)], [(0, 68), (70, 66)], [(48, 0), (48, 100)]]),
    (
        "9",
        140,
        [[(52, 8), (28, 0), (3, 22), (22, 44), (54, 14)], [(54, 10), (54, 60), (36, 98), (0, 88)]],
    ),
    (
        "2",
        60,
        [[(22, 32), (8, 18), (32, 0), (52, 26), (26, 80), (4, 98), (6, 80), (40, 96), (66, 90)]],
    ),
    ("5", 60, [[(66, 0), (14, 4)], [(14, 4), (8, 42), (42, 50), (52, 78), (28, 100), (0, 92)]]),
]


def written(strokes: list[list[tuple[int, int]]], chance: np.random.Generator) -> Array:
    """Points that two strokes share move together."""
    moved = {point: point + chance.normal(0, 4, 2) for stroke in strokes for point in stroke}
    shape = [[chance.uniform(0.75, 1.4), 0], [chance.normal(-0.1, 0.15), 1]]
    picture = Image.new("1", (260, 180))
    for stroke in strokes:
        points = np.array([moved[point] for point in stroke]) @ shape + (80, 40)
        spline = make_interp_spline(range(len(points)), points, k=min(len(points) - 1, 2))
        for point in spline(np.linspace(0, len(points) - 1, 150)):
            ImageDraw.Draw(picture).circle(tuple(point.tolist()), 4, 1)
    return np.asarray(picture)


def printed(digit: str, font: str, chance: np.random.Generator) -> Array:
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf")
    picture = Image.new("L", (200, 200))
    ImageDraw.Draw(picture).text((50, 20), digit, 255, ImageFont.truetype(path, 140))
    size = round(200 * chance.uniform(0.75, 1.1)), 200
    return np.asarray(picture.resize(size).rotate(chance.normal(0, 3))) > 127


def generated_digits() -> Dataset:
    chance, style = np.random.default_rng(0), GlyphStyle.of(bundled("train"))
    made = [(digit, written(way, chance)) for digit, count, way in WAYS for _ in range(count)]
    for font in FONTS.split() * PER_FONT:
        made += [(digit, printed(digit, font, chance)) for digit in "0123456789"]
    pictures = np.array([fit(mask, style).pixels for _, mask in made])
    return Dataset.of_pictures(pictures, 1, [digit for digit, _ in made])


if __name__ == "__main__":
    made = generated_digits()
    bits, labels = np.packbits(made.pictures, axis=2), made.labels.astype(np.uint8)
    np.savez_compressed(FOLDER / "generated.npz", generated_bits=bits, generated_labels=labels)
    lessons = lessons_from(bundled("train").extended(made, made), LINES, with_signs=True)
    np.savez_compressed(FOLDER / "reader.npz", **reader_from(lessons, GENERATED_PRICES).as_arrays())

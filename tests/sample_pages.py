"""Pictures of numbers and pages, generated from the bundled test digits."""

from pathlib import Path

import numpy as np
from PIL import Image

from knn_tui.reading.bundled import bundled

IMAGES = Path(__file__).parents[1] / "images"


def digit(label, number):
    test = bundled("test")
    return test.ink[np.flatnonzero(test.labels == label)[number]] * np.uint8(255)


def written(text, path, slant=0, ruled=False, shadow=False, ink=20, paper=235):
    lines = text.split("\n")
    sheet = np.zeros((110 * len(lines) + 100, 70 * max(map(len, lines)) + 80))
    for y, line in enumerate(lines):
        for x, label in enumerate(line):
            if label != " ":
                glyph = Image.fromarray(digit(label, y + 1)).resize((64, 64), Image.BICUBIC)
                place = sheet[50 + 110 * y + round(70 * x * slant) :, 30 + 70 * x :][:64, :64]
                np.maximum(place, np.asarray(glyph) / 255, out=place)
    if ruled:
        sheet[20::55] = sheet[21::55] = np.maximum(sheet[20::55], 0.6)
    light = np.linspace(0.45 if shadow else 1, 1, sheet.shape[1])
    Image.fromarray(((paper + (ink - paper) * sheet) * light).astype(np.uint8)).save(path)
    return path


def texts(knn, *arguments):
    return [
        each["text"] for each in knn("classify", *arguments, "--format", "json").json["readings"]
    ]

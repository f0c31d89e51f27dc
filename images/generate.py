"""Generate the examples: `0.png` to `9.png` in varied pens and places, a number, and a page."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.interpolate import make_interp_spline

# Points that each stroke passes through, as x and y from 0 to 9.
STROKES = [
    ["50 21 14 17 49 77 83 60 41"],
    ["32 50", "50 55 49"],
    ["12 40 72 55 19", "19 48 89"],
    ["11 40 72 44", "44 76 68 39 18"],
    ["30 23 06", "06 46 86", "61 65 69"],
    ["20 22 14", "14 43 76 59 18", "20 50 80"],
    ["70 32 16 39 78 75 45 17"],
    ["10 40 80", "80 54 39", "35 75"],
    ["71 40 12 44 77 49 17 44 71"],
    ["71 40 12 34 71", "71 75 69"],
]
# Sheet width and height, the digit's left, top and height, pen width, ink and paper.
PENS = [
    (200, 200, 50, 30, 140, 12, "black", "white"),
    (320, 200, 200, 20, 120, 5, "navy", "white"),
    (128, 128, 24, 16, 96, 12, "white", "black"),
    (400, 300, 30, 120, 150, 3, "black", "white"),
    (240, 240, 50, 40, 160, 14, "firebrick", "lightyellow"),
    (64, 64, 14, 8, 48, 4, "black", "white"),
    (300, 300, 90, 50, 200, 16, "darkgreen", (0, 0, 0, 0)),
    (500, 400, 330, 240, 110, 6, "dimgray", "gainsboro"),
    (180, 260, 30, 40, 180, 10, "gold", "midnightblue"),
    (256, 256, 70, 60, 130, 8, "purple", "white"),
]
FINE = 3  # drawn this much larger, then reduced, for smooth edges


def write(sheet: Image.Image, digit: int, box: tuple[float, ...], nib: int, ink: str) -> None:
    """`box` is the left, the top, the height, and how far the digit leans."""
    left, top, size, lean = box
    for stroke in STROKES[digit]:
        points = np.array([[int(x), int(y)] for x, y in stroke.split()]) * [0.75, 1] * size / 9
        points[:, 0] += lean * (size / 2 - points[:, 1])
        curve = make_interp_spline(np.linspace(0, 1, len(points)), points, min(3, len(points) - 1))
        for x, y in (curve(np.linspace(0, 1, 600)) + np.array([left, top])) * FINE:
            ImageDraw.Draw(sheet).circle((x, y), nib * FINE / 2, ink)


def page(lines: list[str]) -> Image.Image:
    """On ruled paper, by a slightly unsteady hand."""
    chance = np.random.default_rng(0)
    width, height = 52 * len(lines[0]) + 60, 70 * len(lines) + 40
    sheet = Image.new("RGB", (width * FINE, height * FINE), "ivory")
    for row, line in enumerate(lines):
        rule = (70 * row + 84) * FINE
        ImageDraw.Draw(sheet).line((0, rule, width * FINE, rule), "lightblue", FINE)
        for column, digit in enumerate(line):
            box = chance.normal((34 + 52 * column, 28 + 70 * row, 44, 0.08), (2, 2, 2.5, 0.08))
            write(sheet, int(digit), tuple(box), 4, "navy")
    return sheet.reduce(FINE)


def main() -> None:
    here = Path(__file__).parent
    for digit, (width, height, left, top, size, nib, ink, paper) in enumerate(PENS):
        sheet = Image.new("RGBA", (width * FINE, height * FINE), paper)
        write(sheet, digit, (left, top, size, 0), nib, ink)
        sheet.reduce(FINE).save(here / f"{digit}.png", optimize=True)
    rows = [str(digit) * 8 for digit in range(10)]
    page(["2027"]).save(here / "2027.png", optimize=True)
    page(rows).save(here / "page.png", optimize=True)
    (here / "page.gt.txt").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()

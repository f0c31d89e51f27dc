from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from sample_data import bench_of, digits

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Settings, Source
from knn_tui.reading.bundled import bundled
from knn_tui.reading.loading import load
from knn_tui.writing.fitting import GlyphStyle, enlarged
from knn_tui.writing.ink import find_ink
from knn_tui.writing.masks import bounds, stroke_width
from knn_tui.writing.normalising import Normaliser

IMAGES = Path(__file__).parents[2] / "images"


def coverage(digit):
    """An example drawing as how much ink there is at each pixel."""
    picture = np.asarray(Image.open(IMAGES / f"{digit}.png"), float)
    offsets = np.abs(picture - picture[0, 0]).sum(axis=2)
    ink = Image.fromarray((255 * offsets / offsets.max()).astype(np.uint8))
    return ImageOps.expand(ink.crop(ink.getbbox()), 8)


def coloured(ink, pen, paper):
    return Image.composite(Image.new("RGB", ink.size, pen), Image.new("RGB", ink.size, paper), ink)


@pytest.fixture(scope="module")
def verdict():
    bench = bench_of(bundled("train"))
    normalise = Normaliser(bench.train)

    def of(picture):
        sample = Dataset.of_pictures(normalise(picture)[1].pixels[None], 1)
        return bench.classify(Settings(), sample).predicted[0]

    return of


def test_the_examples_are_recognised(knn):
    report = knn("classify", *sorted(IMAGES.glob("?.png")), "--format", "json").json
    assert [(r["label"], r["predicted"]) for r in report["results"]] == [
        (d, d) for d in "0123456789"
    ]


colours = st.tuples(*[st.integers(0, 255)] * 3)


@given(
    st.integers(0, 9),
    colours,
    colours,
    st.floats(0.6, 6),
    st.tuples(*[st.integers(0, 300)] * 4),
    st.booleans(),
)
def test_recolouring_enlarging_shifting_and_inverting_keep_the_verdict(
    verdict, digit, pen, paper, zoom, margins, invert
):
    if np.abs(np.subtract(pen, paper)).max() < 60:
        pen = tuple((value + 128) % 256 for value in paper)
    picture = coloured(ImageOps.expand(ImageOps.scale(coverage(digit), zoom), margins), pen, paper)
    assert verdict(ImageOps.invert(picture) if invert else picture) == str(digit)


@pytest.mark.parametrize("digit", range(10))
def test_shaded_grainy_paper_with_specks(verdict, digit):
    ink = ImageOps.expand(ImageOps.contain(coverage(digit), (150, 150)), 90)
    for x, y in [(12, 20), (ink.width - 20, 40), (30, ink.height - 25)]:
        ImageDraw.Draw(ink).circle((x, y), 2, 255)
    light = np.linspace(110, 240, ink.width) + np.random.default_rng(0).normal(0, 4, ink.size[::-1])
    photo = np.clip(light * (1 - 0.6 * np.asarray(ink) / 255), 0, 255).astype(np.uint8)
    assert verdict(Image.fromarray(photo)) == str(digit)


def page(digit, pen=(30, 30, 60), paper=(235, 232, 225)):
    ink = ImageOps.contain(coverage(digit), (220, 220))
    return coloured(ImageOps.pad(ImageOps.expand(ink, 70), (440, 400)), pen, paper)


def ruled(digit, colour=(130, 160, 210), squared=False, tilt=0):
    lines = Image.new("RGB", (440, 400), "white")
    for at in range(-50, 500, 53):
        ImageDraw.Draw(lines).line([(0, at), (440, at + tilt)], colour, 2)
        if squared:
            ImageDraw.Draw(lines).line([(at, 0), (at - tilt, 400)], colour, 2)
    return ImageChops.multiply(page(digit), lines)


def on_a_desk(digit, angle=0):
    desk = (90, 60, 40)
    return ImageOps.expand(page(digit).rotate(angle, expand=True, fillcolor=desk), 110, desk)


def boxed(digit):
    return ImageOps.expand(ImageOps.expand(page(digit), 4, "black"), 90, (235, 232, 225))


def guided(digit, draw):
    draw(ImageDraw.Draw(picture := page(digit)))
    return picture


def plotted(digit):
    plot = ImageOps.expand(page(digit, (253, 231, 36), (68, 1, 84)), (130, 50, 110, 45), "white")
    for at in range(60, 450, 70):
        ImageDraw.Draw(plot).line([(124, at), (130, at)], "black")
        ImageDraw.Draw(plot).text((105, at - 5), str(at), "black")
    return plot


def shadowed(digit, outline):
    light = Image.new("RGB", (440, 400), "white")
    ImageDraw.Draw(light).polygon(outline, (135, 135, 145))
    return ImageChops.multiply(page(digit), light.filter(ImageFilter.GaussianBlur(2)))


SCENES = {
    "ruled": ruled,
    "ruled in black": partial(ruled, colour="black"),
    "squared": partial(ruled, squared=True),
    "squared and tilted": partial(ruled, squared=True, tilt=31),
    "on a desk": on_a_desk,
    "turned on a desk": partial(on_a_desk, angle=14),
    "cut off on a desk": lambda digit: on_a_desk(digit, 8).crop((170, 0, 700, 500)),
    "between black bars": lambda digit: ImageOps.expand(page(digit), (120, 0), "black"),
    "in a box": boxed,
    "in a box on a desk": lambda digit: ImageOps.expand(boxed(digit), 300, (90, 60, 40)),
    "in a rounded box": partial(
        guided, draw=lambda pen: pen.rounded_rectangle((50, 35, 390, 365), 50, None, "black", 4)
    ),
    "circled": partial(guided, draw=lambda pen: pen.circle((220, 200), 185, None, "black", 4)),
    "on a line": partial(guided, draw=lambda pen: pen.line((50, 335, 390, 335), "black", 4)),
    "plotted with axes": plotted,
    "half in shadow": partial(shadowed, outline=[(0, 0), (280, 0), (160, 400), (0, 400)]),
    "a corner in shadow": partial(shadowed, outline=[(440, 100), (440, 400), (140, 400)]),
}


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_what_surrounds_a_digit_is_not_ink(verdict, scene):
    assert "".join(str(verdict(scene(digit))) for digit in range(10)) == "0123456789"


def share_misread(drawn):
    """Within the bounds of the ink."""
    found = find_ink(ImageOps.invert(drawn)).cleaned
    found, drawn = found[bounds(found)], drawn.crop(drawn.point(lambda v: v > 127).getbbox())
    return np.mean(found != (np.asarray(drawn.resize(found.shape[::-1])) > 127))


@pytest.mark.parametrize("margin", [0, 3, 40])
@pytest.mark.parametrize("pen", [3, 14, 26])
@pytest.mark.parametrize("corners", ["01540", "0154023", "013245", "015"])
def test_digits_of_straight_lines_are_no_sheets_or_ruling(corners, pen, margin):
    points = [(x, y) for y in (0, 80, 160) for x in (0, 100)]
    drawn = Image.new("L", (200, 260))
    path = [tuple(np.add(points[int(corner)], 40).tolist()) for corner in corners]
    for ends in pairwise(path):
        (left, top), (right, bottom) = np.min(ends, axis=0), np.max(ends, axis=0)
        ImageDraw.Draw(drawn).rectangle((left, top, right + pen, bottom + pen), 255)
    drawn = ImageOps.expand(drawn.crop(drawn.getbbox()), margin)
    assert share_misread(drawn) < 0.04


@pytest.mark.parametrize("digit", range(10))
def test_a_bold_digit_cropped_tightly_is_all_ink(digit):
    drawn = Image.fromarray(255 * digits("train", 1).pictures[digit]).resize((256, 256))
    drawn = ImageOps.expand(drawn, 9).filter(ImageFilter.MaxFilter(17))
    drawn = drawn.crop(drawn.point(lambda level: level > 127).getbbox())
    assert share_misread(drawn) < 0.06


def test_a_hairline_digit_on_a_huge_sheet(verdict):
    sheet = Image.new("L", (4000, 3000), 255)
    ImageDraw.Draw(sheet).line([(900, 700), (1020, 700), (940, 900)], 0, 1)
    assert verdict(sheet) == "7"


@pytest.mark.parametrize(
    "picture",
    [
        Image.new("RGB", (200, 100), "white"),
        Image.new("L", (1, 1)),
        Image.new("RGBA", (50, 50)),
        Image.linear_gradient("L"),
        Image.fromarray(np.random.default_rng(0).normal(180, 6, (300, 300)).astype(np.uint8)),
        ImageOps.expand(ImageOps.expand(Image.new("L", (150, 150), 255), 3), 40, 255),
        ImageOps.expand(Image.new("L", (120, 90), 240), 130, 60),
    ],
    ids=[
        "white",
        "one pixel",
        "transparent",
        "shaded",
        "grainy",
        "empty box",
        "sheet on a desk",
    ],
)
def test_a_picture_with_no_ink_gets_no_digit(picture, tmp_path, knn):
    picture.save(tmp_path / "3.png")
    result = knn("classify", tmp_path / "3.png", "--format", "json").json["results"][0]
    assert (result["predicted"], result["reason"]) == (None, "no ink")


def transparent(pen):
    def make(page):
        picture = Image.new("RGBA", page.size, pen)
        picture.putalpha(ImageOps.invert(page))
        return picture

    return make


def turned(page):
    picture = page.transpose(Image.Transpose.ROTATE_90)
    exif = picture.getexif()
    exif[0x0112] = 6
    picture.info["exif"] = exif.tobytes()
    return picture


MODES = {
    "1.bmp": lambda page: page.convert("1"),
    "P.gif": lambda page: page.convert("P"),
    "RGB.jpg": lambda page: page.convert("RGB"),
    "CMYK.jpg": lambda page: page.convert("CMYK"),
    "16-bit.png": lambda page: Image.fromarray(np.asarray(page, np.uint16) * 240 + 2000),
    "16-bit.pgm": lambda page: Image.fromarray(np.asarray(page, np.uint16) * 240 + 2000),
    "float.tif": lambda page: Image.fromarray(np.asarray(page, np.float32) / 255),
    "dark on nothing.png": transparent("black"),
    "light on nothing.png": transparent("white"),
    "LA.png": lambda page: transparent("white")(page).convert("LA"),
    "palette on nothing.gif": transparent("white"),
    "turned.jpg": turned,
}


@pytest.mark.parametrize("name", MODES)
def test_every_mode_reads_right(name, tmp_path):
    pixels = digits("train", 1).pictures[4]
    picture = MODES[name](Image.fromarray(255 - 255 * pixels))
    picture.save(tmp_path / name, quality=100, exif=picture.info.get("exif", b""))
    Image.fromarray(255 - 255 * pixels).save(tmp_path / "plain.png")
    paths = str(tmp_path / name), str(tmp_path / "plain.png")
    if "light" not in name and "LA" not in name and "palette" not in name:
        np.testing.assert_array_equal(load(Source(test=paths, raw=True)).test.pictures[0], pixels)
    odd, plain = load(Source(test=paths)).test.pictures
    assert (odd != plain).mean() < 0.02


def test_raw_applies_the_classic_rule(tmp_path):
    picture = Image.new("RGB", (32, 32), "white")
    picture.putpixel((0, 0), (170, 0, 0)), picture.putpixel((1, 0), (57, 57, 57))
    picture.save(tmp_path / "1.png")
    pixels = load(Source(test=(str(tmp_path / "1.png"),), raw=True)).test.pictures[0]
    assert pixels[0, 0] == pixels.sum() == 1


def test_the_manner_is_measured_from_the_training_set():
    bars = np.zeros((5, 40, 40), np.uint8)
    bars[:, 5:25, 10:13] = bars[:, 5:8, 10:25] = 200
    train = Dataset.of_pictures(bars, 255, ["a"] * 5)
    manner = GlyphStyle.of(train)
    assert (manner.shape, manner.full, manner.extent) == ((40, 40), 255, pytest.approx(20, abs=1))
    fitted = Normaliser(train)(Image.open(IMAGES / "3.png"))[1].pixels
    assert (fitted > 127).any(axis=1).sum() == pytest.approx(20, abs=1)
    assert stroke_width(enlarged(fitted)) == pytest.approx(stroke_width(enlarged(bars[0])), rel=0.2)


@given(
    st.integers(0, 9),
    st.sampled_from([("black", "white"), ("white", "black"), ("navy", "ivory")]),
    st.sampled_from([0.15, 0.4, 1]),
    st.tuples(*[st.sampled_from([0, 0, 1, 2, 9, 200])] * 4),
)
def test_a_margin_does_not_change_the_bitmap(digit, colours, zoom, margins):
    ink = ImageOps.scale(coverage(digit), zoom)
    ink, normalise = ink.crop(ink.getbbox()), Normaliser(None)
    tight, roomy = (coloured(ImageOps.expand(ink, each), *colours) for each in (margins, 30))
    np.testing.assert_array_equal(normalise(tight)[1].pixels, normalise(roomy)[1].pixels)


@pytest.mark.parametrize("size", [(1, 10), (5, 40)])
def test_a_1_that_is_cropped_to_nothing_else(verdict, size):
    assert verdict(Image.new("L", size)) == "1"


@pytest.mark.parametrize("sides", ["t", "lt", "tb", "lrb", "ltrb"])
def test_the_lines_of_a_cell_are_not_ink(verdict, sides):
    lines = {"t": (2, 2, 57, 4), "b": (2, 55, 57, 57), "l": (2, 2, 4, 57), "r": (55, 2, 57, 57)}
    for digit in range(10):
        cell = ImageOps.expand(ImageOps.pad(coverage(digit), (40, 40)), 10)
        for side in sides:
            ImageDraw.Draw(cell).rectangle(lines[side], 255)
        assert verdict(cell) == str(digit)

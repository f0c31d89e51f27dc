"""Numbers in printed frames, in several pens, and with signs where the reader expects none."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sample_pages import digit

import knn_tui


def sheet_with(*numbers, pitch=70):
    """Each number is its text, its left and top, and its ink's grey."""
    sheet = Image.new("L", (900, 600), 235)
    for text, left, top, ink in numbers:
        for at, label in enumerate(text):
            x, draw = left + pitch * at, ImageDraw.Draw(sheet)
            if label == "-":
                draw.line((x + 12, top + 32, x + 50, top + 32), ink, 7)
            elif label == ".":
                draw.circle((x + 56, top + 58), 6, ink)
            else:
                mask = Image.fromarray(digit(label, 1)).resize((64, 64), Image.BICUBIC)
                sheet.paste(ink, (x, top), mask)
    return sheet


def read(sheet, **options):
    return knn_tui.classify(sheet, **options)["readings"][0]["text"].replace(" ", "")


@pytest.mark.parametrize("degrees", [0, 2])
@pytest.mark.parametrize("pen", [2, 4])
def test_a_table(degrees, pen):
    sheet = sheet_with(
        ("25", 100, 110, 20), ("40", 400, 110, 20), ("36", 100, 260, 20), ("78", 400, 260, 20)
    )
    for left, top in [(60, 70), (360, 70), (60, 220), (360, 220)]:
        ImageDraw.Draw(sheet).rectangle(
            (left, top, left + 300 + pen, top + 150 + pen), None, 10, pen
        )
    assert read(sheet.rotate(degrees, Image.BICUBIC, fillcolor=235)) == "2540\n3678"


@pytest.mark.parametrize("width", [100, 120], ids=["apart", "adjoining"])
def test_a_box_for_each_digit_and_one_to_spare(width):
    sheet = sheet_with(("20486", 78, 230, 20), pitch=120)
    for left in range(60, 780, 120):
        ImageDraw.Draw(sheet).rectangle((left, 210, left + width + 2, 315), None, 10, 3)
    assert read(sheet) == "20486"


@pytest.mark.parametrize(
    "decorate",
    [
        lambda draw: draw.rectangle((250, 210, 700, 320), None, 10, 3),
        lambda draw: draw.ellipse((240, 170, 640, 360), None, 10, 4),
        lambda draw: draw.line((280, 312, 600, 312), 10, 5),
    ],
    ids=["field", "ring", "underlined"],
)
def test_lines_round_a_number(decorate):
    sheet = sheet_with(("4085", 300, 230, 20))
    decorate(ImageDraw.Draw(sheet))
    assert read(sheet) == "4085"


def test_pencil_among_pens():
    lines = [("250", 100, 60, 20), ("4085", 100, 200, 150), ("36", 100, 340, 20)]
    assert read(sheet_with(*lines)) == "250\n4085\n36"


@pytest.mark.parametrize("text", [".25", "40-26"])
def test_a_point_in_front_and_a_hyphen(text):
    assert read(sheet_with((text, 200, 230, 20))) == text


def test_a_letter_among_the_digits_leaves_the_signs():
    x, y, _, _ = knn_tui.load()
    cross = np.maximum(np.eye(32, dtype=np.uint8), np.eye(32, dtype=np.uint8)[::-1])
    train = np.concatenate([x[::20], [cross]]), [*map(str, y[::20]), "X"]
    assert read(sheet_with(("-27", 200, 230, 20)), train=train) == "-27"


def test_touching_digits_of_mixed_sizes_are_parted():
    pairs = ["06", "23", "30", "56", "68", "82", "50", "28"]
    sheets = []
    for first, second in pairs:
        sheets.append(sheet := sheet_with(("4" + first, 200, 230, 20)))
        sheet.paste(
            20, (308, 234), Image.fromarray(digit(second, 2)).resize((56, 56), Image.BICUBIC)
        )
    texts = [each["text"].replace(" ", "") for each in knn_tui.classify(sheets)["readings"]]
    assert sum(len(text) == 3 for text in texts) >= 7

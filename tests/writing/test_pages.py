"""Numbers, pages and sheets. The pictures are generated from the bundled test digits."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sample_pages import IMAGES, digit, texts, written
from scipy import ndimage
from scipy.interpolate import make_interp_spline
from skimage import data as photos

from knn_tui.core.cache import Cache
from knn_tui.core.settings import Source
from knn_tui.reading.loading import load
from knn_tui.workbench import Workbench
from knn_tui.writing.ink import find_ink


@pytest.mark.parametrize(
    "manner",
    [
        {},
        {"slant": 0.08},
        {"ruled": True},
        {"shadow": True},
        {"ink": 190},
        {"ink": 240, "paper": 9},
    ],
    ids=str,
)
def test_a_page_is_read_in_order(knn, tmp_path, manner):
    text = "2027 40\n1865"
    assert texts(knn, written(text, tmp_path / "page.png", **manner)) == [text]


def test_each_glyph_is_a_result_and_one_glyph_keeps_its_name(knn, tmp_path):
    page = written("407", tmp_path / "407.png")
    report = knn("classify", page, IMAGES / "7.png", "--format", "json").json
    assert [
        (each["name"].split("/")[-1], each["label"], each["predicted"])
        for each in report["results"]
    ] == [
        ("407.png#1", "4", "4"),
        ("407.png#2", "0", "0"),
        ("407.png#3", "7", "7"),
        ("7.png", "7", "7"),
    ]
    assert [each["index"] for each in report["results"]] == [0, 1, 2, 3]
    shown = knn("classify", page, "--show").out
    assert "407.png  407" in shown and "+++" in shown


def test_the_examples_say_what_their_texts_do(knn):
    page = IMAGES / "page.png"
    assert texts(knn, IMAGES / "2027.png") == ["2027"]
    report = knn("classify", page, "--format", "json").json
    assert report["labelled"] == 80 and report["errors"] <= 2
    assert texts(knn, IMAGES / "2027.png", "--train", page) == ["2027"]


def test_photos_noise_and_scribbles_get_no_digit(knn, tmp_path):
    chance = np.random.default_rng(1)
    Image.fromarray(photos.astronaut()).save(tmp_path / "astronaut.jpg")
    Image.fromarray(chance.integers(256, size=(300, 300), dtype=np.uint8)).save(
        tmp_path / "noise.png"
    )
    scribble = Image.new("L", (300, 300), 255)
    curve = make_interp_spline(range(20), chance.uniform(40, 260, (20, 2)))(np.linspace(0, 19, 900))
    ImageDraw.Draw(scribble).line(list(map(tuple, curve)), 0, 4)
    scribble.save(tmp_path / "scribble.png")
    results = knn("classify", tmp_path, "--format", "json").json["results"]
    unlike = "unlike every training sample"
    assert [each["reason"] for each in results] == [unlike, "no ink", unlike]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_one_photo_and_its_text_are_a_training_set(tmp_path, ending):
    rows = [label * 4 for label in "0123456789"]
    page = written("\n".join(rows), tmp_path / "mine.jpg")
    (tmp_path / "mine.gt.txt").write_bytes(ending.join(rows).encode("utf-8-sig"))
    for place in (page, tmp_path):
        assert "".join(load(Source(train=str(place))).train.labels) == "".join(rows)


def test_letters_are_learnt_without_the_digits_as_judges(knn, tmp_path):
    page = written("000\n111\n777", tmp_path / "letters.png")
    (tmp_path / "letters.gt.txt").write_text("ooo\nlll\nééé", encoding="utf-8")
    assert texts(knn, written("170", tmp_path / "word.png"), "--train", page) == ["léo"]


def test_a_line_that_differs_from_its_text_is_named_and_left_unlabelled(tmp_path):
    page = written("012\n345\n678", tmp_path / "page.png")
    (tmp_path / "page.gt.txt").write_text("012\n3455\n678")
    loaded = load(Source(test=(str(page),)))
    assert list(loaded.test.labels) == [*"012", None, None, None, *"678"]
    assert any("line 2 has 3 glyphs, but page.gt.txt gives it 4: 3455" in n for n in loaded.notes)


def test_a_list_of_labels_gives_texts(tmp_path):
    for name, text in {"a.png": "407", "b.png": "86"}.items():
        written(text, tmp_path / name)
    (tmp_path / "labels.csv").write_text("file,label\na.png,407\nb.png,86\n")
    assert "".join(load(Source(test=(str(tmp_path),))).test.labels) == "40786"


def test_classes_of_several_glyphs_stay_whole(knn, tmp_path):
    for label in ("10", "47"):
        (tmp_path / "train" / label).mkdir(parents=True)
        for number in range(3):
            written(label, tmp_path / "train" / label / f"{number + 20}.png", slant=number / 20)
    assert texts(knn, written("47", tmp_path / "a.png"), "--train", tmp_path / "train") == ["47"]


def test_an_edit_stays_with_its_glyph(tmp_path):
    source = Source(test=(str(written("407", tmp_path / "407.png")),))
    Workbench.open(source).editor.relabel("test", 1, "6")
    assert "".join(Workbench.open(source).test.labels) == "467"


@pytest.mark.parametrize("text", ["3 7", "3\n3\n7\n7", "333\n333\n777\n777", "3,3,7,7"])
def test_a_sheet_is_cut_into_cells_with_labels_by_band_row_or_cell(tmp_path, text):
    cells = [[digit(label, 3 * y + x) for x in range(3)] for y, label in enumerate("3377")]
    Image.fromarray(255 - np.block(cells)).save(tmp_path / "sheet.png")
    (tmp_path / "rows.txt").write_text(text)
    source = Source(str(tmp_path / "sheet.png"), labels=str(tmp_path / "rows.txt"), cells="32x32")
    train = load(source).train
    assert "".join(train.labels) == "333333777777"
    assert np.array_equal(train.pictures, np.reshape(cells, (12, 32, 32)) // 255)


def test_cells_that_do_not_fit_are_refused(knn, tmp_path):
    Image.new("L", (50, 40)).save(tmp_path / "sheet.png")
    assert (
        "no whole number of cells"
        in knn("describe", tmp_path / "sheet.png", "--cells", "20x20").err
    )
    assert knn("describe", "points", "--cells", "20x20").refused("there is none", code=2)
    assert "WIDTHxHEIGHT" in knn("describe", tmp_path / "sheet.png", "--cells", "0").err


@pytest.mark.parametrize("zoom", [1, 4])
def test_a_bold_glyph_cropped_to_its_ink_is_not_rejected(knn, tmp_path, zoom):
    five = np.ones((10, 6), np.uint8)
    five[2:4, 2:] = five[6:8, :4] = 0
    Image.fromarray(255 - 255 * five.repeat(zoom, 0).repeat(zoom, 1)).save(tmp_path / "a.png")
    assert texts(knn, tmp_path / "a.png") == ["5"]
    ink = find_ink(Image.open(tmp_path / "a.png")).cleaned
    assert ndimage.label(ink)[1] == 1  # the strokes, not the two gaps between them


def test_pictures_are_read_alike_in_helper_processes(knn, monkeypatch):
    alone = knn("classify", IMAGES, "--format", "json").out
    for name in ("_cut_before", "_normalised_before"):
        monkeypatch.setattr(f"knn_tui.reading.pages.{name}", Cache(1000))
    monkeypatch.setenv("KNN_TUI_THREADS", "2")
    for name in ("LEAST_CALLS", "FIRST_CALLS"):
        monkeypatch.setattr(f"knn_tui.core.workers.{name}", 0)
    assert knn("classify", IMAGES, "--format", "json").out == alone != ""

"""Points and signs, touching digits, real scenes, and learning from texts. All are generated."""

import csv
import io
import json
from itertools import product
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from sample_pages import digit, texts, written
from scipy import ndimage

import knn_tui
from knn_tui.core.settings import Source
from knn_tui.workbench import Workbench
from knn_tui.writing.strips import Strip
from knn_tui.writing.windows import cheapest_path


def cell(text, number=0, gap=4, mirrored=False):
    """Dark ink on grey paper, about 60 pixels high."""
    ink, left = np.zeros((64, 40 * len(text) + 40)), 14
    for at, character in enumerate(text):
        if character.isdecimal():
            glyph = digit(character, (number + 7 * at) % 60) / 255
            glyph, top = glyph[:, glyph.any(axis=0)][:, :: -1 if mirrored else 1], 14
        else:
            shape, top = {".": ((5, 5), 42), ",": ((15, 4), 41), "-": ((4, 16), 30)}[character]
            glyph = np.ones(shape)
        place = ink[top : top + len(glyph), left : left + glyph.shape[1]]
        np.maximum(place, glyph, out=place)
        left += glyph.shape[1] + gap
    return Image.fromarray(
        (200 - 150 * ndimage.gaussian_filter(ink[:, : left + 14], 0.8)).astype("u1")
    )


def read(*pictures, **options):
    return [each["text"] for each in knn_tui.classify(list(pictures), **options)["readings"]]


def cells(folder, count, seed, **manner):
    chance = np.random.default_rng(seed)
    values = [f"{chance.integers(10, 999) / chance.choice([1, 10]):g}" for _ in range(count)]
    values[:3] = ["3.10"] * 3
    folder.mkdir()
    for at, value in enumerate(values):
        cell(value, seed + at, **manner).save(folder / f"cell{at}.png")
    rows = (f"cell{at}.png;{value}\n" for at, value in enumerate(values))
    (folder / "values.txt").write_text("".join(["filename;value\n", *rows]))
    return values


@pytest.mark.parametrize("text", ["3.10", "-27", "12,5", "-0.46", "407", "-7"])
def test_points_and_signs_stay(text):
    assert read(cell(text, gap=7)) == [text]


def test_most_digits_that_touch_are_read():
    pairs = [f"{a}{b}" for a, b in product("2370", "4680")]
    found = read(*(cell(text, at, gap=-1) for at, text in enumerate(pairs)))
    assert np.mean(np.equal(found, pairs)) >= 0.75


def test_faint_ink_is_read_beside_a_dark_desk_a_shadow_and_a_finger(knn, tmp_path):
    page = Image.open(written("2027\n1865", tmp_path / "a.png", ink=180)).resize((1080, 960))
    scene = np.pad(np.asarray(page, float), 200, "edge") * np.linspace(0.6, 1, 1480)
    scene[:, -40:] = 20
    photo = Image.fromarray(
        (scene + np.random.default_rng(0).normal(0, 1.5, scene.shape)).astype("u1")
    )
    ImageDraw.Draw(photo).ellipse((-100, 1100, 160, 1250), 60)
    photo.save(tmp_path / "a.jpg")
    assert texts(knn, tmp_path / "a.jpg") == ["2027\n1865"]


def test_a_cells_lines_are_no_ones():
    ImageDraw.Draw(picture := cell("40", gap=9)).line(
        [(0, 60), (picture.width - 4, 60), (picture.width - 4, 0)], 40
    )
    assert read(picture) == ["40"]


def test_a_long_strip_keeps_its_detail():
    strip = np.tile(np.asarray(cell("7036", gap=7))[:, 10:-10], 150)
    assert read(Image.fromarray(strip))[0].replace(" ", "") == "7036" * 150


def test_phone_photos_and_scans_open(knn, tmp_path):
    pages = [Image.open(written(text, tmp_path / "a.png")).convert("RGB") for text in ("407", "86")]
    pillow_heif.from_pillow(pages[0]).save(tmp_path / "IMG_1.HEIC")
    (tmp_path / "scans").mkdir()
    pages[0].save(
        tmp_path / "scans" / "a.pdf", save_all=True, append_images=pages[1:], resolution=150
    )
    assert texts(knn, tmp_path / "IMG_1.HEIC") == ["407"]
    assert (
        texts(knn, tmp_path / "scans") == texts(knn, tmp_path / "scans" / "a.pdf") == ["407", "86"]
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its people write in mirror image, which the bundled digits cannot read."""
    folder = tmp_path_factory.mktemp("site")
    cells(folder / "train", 160, 0, mirrored=True)
    return folder, cells(folder / "test", 50, 1000, mirrored=True)


def test_texts_teach_a_sites_own_writing(site):
    taught = knn_tui.evaluate(site[0], texts=True)
    untaught = knn_tui.evaluate(test=site[0] / "test")
    exact = [each["text"] == value for each, value in zip(taught["readings"], site[1], strict=True)]
    assert taught["texts"]["exact"] == sum(exact) >= 40 > 10 > untaught["texts"]["exact"]
    assert "3.10" in [each["text"] for each in taught["readings"][:3]]
    assert taught["results"][0]["neighbours"]
    confidences = np.array([each["confidence"] for each in taught["readings"]])
    assert confidences.mean() == pytest.approx(np.mean(exact), abs=0.15)


def test_what_was_learnt_is_saved_with_its_options(knn, site, tmp_path):
    train, test, saved = site[0] / "train", site[0] / "test", tmp_path / "site.npz"
    assert knn("convert", "--train", train, "--texts", "-k", 1, saved).code == 0
    first = knn_tui.classify(test, train, texts=True, k=1)
    again = knn_tui.classify(test, saved)
    assert (again["k"], again["readings"]) == (1, first["readings"])
    rows = csv.DictReader(
        io.StringIO(knn("classify", test, "--train", saved, "--readings", "--format", "csv").out)
    )
    assert list(rows) == [
        {key: str(value) for key, value in each.items()} for each in again["readings"]
    ]
    assert knn_tui.classify(test, saved, k=5)["k"] == 5
    assert knn("convert", "--train", train, "--texts", tmp_path / "a.csv").refused(".npz", code=2)


def test_many_different_numbers_as_labels_lead_to_a_question(knn, site):
    assert knn("evaluate", site[0]).refused("different numbers", "--texts")


def test_one_page_and_pictures_in_memory_are_texts_too(tmp_path):
    lines = ["0123", "4567", "8901", "2345", "6789", "1357", "2468", "9753"]
    page = written("\n".join(lines), tmp_path / "page.png")
    (tmp_path / "page.gt.txt").write_text("\n".join(lines))
    asked = Image.open(written("2345", tmp_path / "a.png"))
    assert read(asked, train=page, texts=True) == ["2345"]
    some = [cell(line, at) for at, line in enumerate(lines * 3)]
    assert read(some[1], train=(some, lines * 3), texts=True) == ["4567"]


def test_cuts_and_relabels_that_version_0_2_stored_still_apply(tmp_path):
    fixtures = Path(__file__).parents[1] / "fixtures"
    edits = tmp_path / "edits.json"
    stored = (fixtures / "glyph-edits-of-0.2.0.json").read_text()
    edits.write_text(stored.replace('"fixtures"', json.dumps(str(fixtures.resolve()))))
    bench = Workbench.open(Source(test=(str(fixtures / "glyphs.png"),), edits=str(edits)))
    assert (bench.editor.applied, bench.editor.unmatched) == (2, 0)
    assert bench.test.labels.tolist() == [None, None, "x"]


@given(st.integers(0, 9999), st.booleans())
def test_the_path_is_the_cheapest(seed, is_spelled):
    chance = np.random.default_rng(seed)
    strip = Strip(chance.random((30, 12)), 0, 0, 1, 0, 0)
    windows = np.array(sorted((start, chance.integers(2, 5)) for start in chance.integers(0, 9, 7)))
    costs = chance.normal(0.2, 0.3, (7, 2))

    def cost(path):
        if (windows[path[:-1]].sum(axis=1) > windows[path[1:], 0]).any():
            return np.inf
        covered = sum(strip.ink[start + width] - strip.ink[start] for start, width in windows[path])
        own = costs[path, range(2) if is_spelled else 0].sum()
        return own + 0.3 * (strip.ink[-1] - covered)

    paths = [np.flatnonzero(chosen) for chosen in product((0, 1), repeat=7)]
    least = min(cost(path) for path in paths if len(path) == 2 or not is_spelled)
    assert cheapest_path(strip, windows, costs if is_spelled else costs[:, 0], 0.3)[
        1
    ] == pytest.approx(least)

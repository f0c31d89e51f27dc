"""Splitting and joining glyphs, numbers on the canvas, and alphabets that start empty."""

import json

import numpy as np
import pytest
from driving import app_on, running, scenario
from sample_data import digits
from sample_pages import IMAGES, texts, written

from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Settings, Source
from knn_tui.workbench import Workbench

ONE = ["space", *["down"] * 16, "space", *["up"] * 8]
SEVEN = ["space", *["right"] * 6, *["down", "down", "down", "end"] * 4, "space", *["up"] * 8]
BAR = ["space", *["right"] * 12, "space", *["left"] * 12]


def test_a_join_and_a_split_are_kept_and_undone(tmp_path):
    source = Source(test=(str(written("4071", tmp_path / "a.png")),), edits=str(tmp_path / "e"))
    editor = Workbench.open(source).editor
    editor.relabel("test", 3, "9")
    assert json.loads((tmp_path / "e").read_text())["version"] == 1
    editor.recut("test", 0, 1)
    assert json.loads((tmp_path / "e").read_text())["version"] == 2
    assert list(Workbench.open(source).test.labels) == [None, None, "9"]
    editor.recut("test", 0, 2)
    again = Workbench.open(source)
    assert "".join(again.evaluate(Settings()).predicted) == "4071" and not again.editor.unmatched
    editor.undo()
    editor.undo()
    assert len(editor.sets["test"].kept) == 4 and editor.applied == 1
    with pytest.raises(UsageError, match="no glyph follows"):
        editor.recut("test", 3, 1)


def test_a_line_gets_its_text_once_it_is_cut_as_that_says(tmp_path):
    page = written("012\n345\n678", tmp_path / "page.png")
    (tmp_path / "page.gt.txt").write_text("012\nx5\n678")
    source = Source(train=str(page), test=(str(page),))
    before = Workbench.open(source)
    assert len(before.train) == 6 and any("line 2" in note for note in before.notes)
    before.editor.recut("test", 3, 1)
    for bench in (before.revised(), Workbench.open(source), Workbench.open(Source(str(page)))):
        assert "".join(bench.train.labels) == "012x5678"
        assert not any("line 2" in note for note in bench.notes)


def test_a_page_is_recut_beside_rows_of_samples(tmp_path):
    np.savez(tmp_path / "more.npz", x=digits("test", 1).pictures, y=range(10))
    source = Source(test=(str(written("407", tmp_path / "a.png")), str(tmp_path / "more.npz")))
    Workbench.open(source).editor.recut("test", 0, 1)
    assert len(Workbench.open(source).test) == 12


def test_a_picture_that_was_taken_whole_can_be_split():
    bench = Workbench.open(Source(test=(str(IMAGES / "7.png"),)))
    bench.editor.recut("test", 0, 2)
    assert list(bench.revised().test.names) == ["7.png#1", "7.png#2"]


def test_a_turned_sheet_is_read_level(knn, tmp_path):
    from PIL import Image

    level = Image.open(written("407186", tmp_path / "a.png"))
    level.rotate(-35, Image.BICUBIC, True, fillcolor=235).save(tmp_path / "a.png")
    assert texts(knn, tmp_path / "a.png") == ["407186"]


@scenario
async def test_step_joins_and_splits_by_key(tmp_path):
    source = Source(test=(str(written("407", tmp_path / "a.png")),))
    async with running(app_on(source=source)) as driver:
        assert "1 of 2" in await driver.press("1", "J")
        assert "1 of 3" in await driver.press("S")
        assert "1 of 2" in await driver.press("u")


@scenario
async def test_the_canvas_reads_a_number_and_adds_its_glyphs():
    async with running(app_on()) as driver:
        await driver.press("6", "W")
        await driver.pilot.press(*ONE, *["right"] * 8, *SEVEN)
        assert "read as 17" in await driver.press("up")
        await driver.press("a")
        await driver.answer("17")
        assert list(driver.app.session.bench.train.labels[-2:]) == ["1", "7"]


@scenario
async def test_an_alphabet_starts_in_an_empty_folder(knn, tmp_path):
    folder = tmp_path / "runes"
    folder.mkdir()
    async with running(app_on(folder)) as driver:
        assert "new alphabet" in driver.text
        assert "first draw" in await driver.press("+", "m", "i", "w", "1")
        for strokes, label in ((ONE, "i"), (BAR, "dash")):
            await driver.pilot.press(*strokes)
            await driver.press("a")
            assert "new class" in await driver.answer(label)
            await driver.press("enter")
        assert "dash (1)  i (1)" in driver.text
        await driver.pilot.press(*BAR)
        assert "predicted dash" in await driver.press("down") and "k 1" in driver.text
        assert "dash (2)" in await driver.press("S", "enter")
        assert "dash (1)" in await driver.press("u")
        assert "dash (2)" in await driver.press("U")
        assert " of 3 " in await driver.press("1")
    assert sorted(p.name for p in folder.glob("*.png")) == ["dash_1.png", "dash_2.png", "i_1.png"]
    report = knn("classify", IMAGES / "1.png", "--train", folder, "--format", "json").json
    assert (report["k"], report["results"][0]["predicted"]) == (1, "i")

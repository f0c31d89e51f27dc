"""Checking, correcting and teaching in the Page view. The pictures are generated."""

import csv
import shutil

import pytest
from driving import app_on, monkey, running, scenario
from PIL import Image, ImageDraw, ImageFont
from sample_pages import IMAGES, written
from terminal import INSTALLED, Terminal

import knn_tui
from knn_tui.core.settings import Source
from knn_tui.tui import graphics


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def on(path):
    return app_on(source=Source(test=(str(path),), labels="none"))


def text(driver):
    return driver.app.view.proof.text


def letters(lines, path, turn=0):
    picture = Image.new("L", (120 * len(lines[0]) + 80, 150 * len(lines) + 80), 230)
    for y, line in enumerate(lines):
        for x, letter in enumerate(line):
            place = 60 + 120 * x, 40 + 150 * y
            ImageDraw.Draw(picture).text(place, letter, 30, ImageFont.load_default(100 + turn))
    picture.rotate(turn, Image.Resampling.BILINEAR, fillcolor=230).save(path)
    return path


@scenario
async def test_typing_corrects_and_moves_on_and_is_kept(tmp_path):
    page = written("407\n186\n23", tmp_path / "a.png")
    async with running(on(page)) as driver:
        assert "0 of 3 lines checked" in driver.text and text(driver) == "407\n186\n23"
        await driver.press("L", *"-4.07", "enter", *"=1+1", "enter", "escape")
        assert text(driver) == "-4.07\n=1+1\n23"
        await driver.press("r", "9", "escape", "u", "u")
        assert text(driver) == "-4.07\n186\n23"
        await driver.press("U", "U")
    async with running(on(page)) as driver:
        await driver.pick("W", "texts")
        assert "saved texts.csv" in await driver.press("enter")
        await driver.press("g", "down", "L", "backspace", "enter", "escape")
        await driver.pick("W", "plain text")
        await driver.press("enter")
    rows = list(csv.DictReader((tmp_path / "texts.csv").read_text().splitlines()))
    assert (tmp_path / "texts.txt").read_text() == "-4.07\n93\n"
    assert [(row["text"], row["checked"]) for row in rows] == [
        ("-4.07", "yes"),
        ("'=1+1", "yes"),
        ("93", "no"),
    ]


@scenario
async def test_boxes_are_joined_split_dropped_and_added_and_all_can_be_undone(tmp_path):
    async with running(on(written("407", tmp_path / "a.png"))) as driver:
        await driver.press("J")
        assert len(text(driver).replace(" ", "")) == 2
        await driver.press("S", "enter")
        assert text(driver) == "407"
        await driver.press("right", "right", "x")
        assert text(driver) == "40"
        assert "no ink in this box" in await driver.press("a", *["down"] * 8, "enter")
        await driver.press("escape", "a", *["shift+right"] * 3, "enter")
        assert text(driver) == "407" and driver.app.session.bench.editor.applied == 4
        await driver.press(*"uuuu")
        assert text(driver) == "407" and driver.app.session.bench.editor.applied == 0


@scenario
async def test_the_mouse_chooses_a_character(tmp_path):
    async with running(on(written("407", tmp_path / "a.png"))) as driver:
        await driver.pilot.click("SheetView", (38, 10))
        assert "votes for 7" in await driver.press("z", "Z")
        assert "votes for 4" in await driver.click("407")


@scenario
async def test_one_photo_of_letters_becomes_a_classifier_for_a_second(tmp_path):
    first = letters(["AEHKM", "RWXAE", "HKMRW"], tmp_path / "a.png")
    second = letters(["WHAM", "MAKE"], tmp_path / "b.png", turn=2)
    async with running(on(first)) as driver:
        await driver.press("L", *"AEHKM", "enter", *"RWXAE", "enter", "escape")
        assert "1 other line changed" in await driver.press("t")
        assert text(driver).replace(" ", "").split("\n")[2] == "HKMRW"
        await driver.pick("W", "training set")
        await driver.answer("mine")
        await driver.pick("W", "larger set")
        await driver.answer("both")
    assert (
        knn_tui.classify(second, "mine.npz")["readings"][0]["text"].replace(" ", "") == "WHAM\nMAKE"
    )
    assert knn_tui.classify(IMAGES / "2027.png", "both.npz")["readings"][0]["text"] == "2027"
    assert set("7AW") <= set(knn_tui.load("both.npz")[1])


def cells(folder, count):
    folder.mkdir()
    for at in range(count):
        written(str(1009 + 613 * at), folder / f"cell{at}x.png")
    return folder


@scenario
async def test_cells_come_least_sure_first_and_teach_the_rest(tmp_path):
    folder = cells(tmp_path / "cells", 14)
    async with running(on(folder)) as driver:
        view = driver.app.view
        confidences = [view.proofs.readings[at].confidence for at in view.order]
        assert confidences == sorted(confidences) and "picture 1 of 14" in driver.text
        await driver.press("L")
        for at in view.order[:12]:
            await driver.answer(str(1009 + 613 * at))
        assert "12 checked" in await driver.press("escape")
        assert "learnt from your checks" in await driver.press("t")
        assert driver.app.session.bench.as_read["train"].storage.reader
        assert [view.proofs.is_checked(at) for at in view.order] == [False] * 2 + [True] * 12
        assert [view.proofs[at].text for at in range(14)] == [
            str(1009 + 613 * at) for at in range(14)
        ]


@scenario
async def test_a_set_that_is_saved_from_cells_opens_again(tmp_path):
    folder = cells(tmp_path / "cells", 11)
    async with running(on(folder)) as driver:
        await driver.press("L")
        for at in driver.app.view.order:
            await driver.answer(str(1009 + 613 * at))
        await driver.press("escape")
        await driver.pick("W", "larger set")
        await driver.answer(str(tmp_path / "mine.npz"))
    readings = knn_tui.classify(folder / "cell0x.png", tmp_path / "mine.npz")["readings"]
    assert readings[0]["text"].replace(" ", "") == "1009"


@scenario
async def test_a_relabel_in_step_shows_in_page_and_concerns_no_other_picture(tmp_path):
    first, second = (written(text, tmp_path / f"p{text}x.png") for text in ("4085", "23"))
    async with running(on(first)) as driver:
        await driver.press("g", "1", "r")
        await driver.answer("8")
        await driver.press("9")
        assert text(driver).replace(" ", "") == "8085"
    assert knn_tui.evaluate(test=second, labels="none")["edits"]["unmatched"] == 0


@scenario
async def test_the_tab_is_there_only_for_pages():
    async with running(app_on()) as driver:
        assert "9 Page" not in driver.text
        assert "Page needs a picture" in await driver.press("9")


@scenario
async def test_random_keys_on_pages(tmp_path):
    shutil.copytree(IMAGES, tmp_path / "images")
    async with running(on(tmp_path / "images")) as driver:
        for seed in range(4):
            await driver.press("escape", "escape", "9")
            await monkey(driver, 25, seed, "hjklrLSJxadzZuU7.")
        assert driver.app.is_running


def test_answers_are_taken_out_of_the_keys_wherever_a_read_ends():
    sent = "a\x1b[6;20;10tb\x1b[?62;4;22c\x1b[6;5~"
    for cut in (0, *range(5, 12), *range(15, len(sent))):
        terminal = graphics.Terminal()
        keys = terminal.without_answers(sent[:cut]) + terminal.without_answers(sent[cut:])
        assert (keys, terminal.cell) == ("ab\x1b[6;5~", (10, 20))


@pytest.mark.parametrize(
    ("name", "features", "options", "expected"),
    [
        ("xterm-256color", "62;4", [], [True, False]),
        ("xterm-kitty", "62", [], [False, True]),
        ("xterm-256color", "62", [], [False, False]),
        ("xterm-256color", "62;4", ["--style", "blocks"], [False, False]),
    ],
)
def test_pictures_reach_a_terminal_that_draws_them(name, features, options, expected):
    with Terminal(INSTALLED, "--test", IMAGES / "2027.png", *options, TERM=name) as terminal:
        terminal.sees("its text")  # so nothing waited for the answers
        terminal.send(f"\x1b[6;20;10t\x1b[?{features}c")
        terminal.drain(1.5)
        assert [start in terminal.received for start in (b"\x1bP0;", b"\x1b_G")] == expected
        terminal.send("q")
        assert terminal.exit_code() == 0


@scenario
async def test_a_bare_photo_opens_and_what_it_teaches_stays_for_the_next(tmp_path):
    first = letters(["AEHKM", "RWXAE"], tmp_path / "letters.png")
    second = letters(["WHAM"], tmp_path / "next.png")
    async with running(app_on(first)) as driver:
        await driver.press("L", *"AEHKM", "enter", *"RWXAE", "enter", "t")
        await driver.pick("o", "test set")
        await driver.answer(str(second))
        assert text(driver) == "WHAM"
    source = Source(train=str(IMAGES / "page.png"), test=(str(first),))
    async with running(app_on(source=source)) as driver:
        assert text(driver) == "AEHKM\nRWXAE"


def test_serial_numbers_in_names_are_no_texts(tmp_path):
    for at in range(8):
        written(str(17 + 9 * at), tmp_path / f"{1000 + at}.png")
    result = knn_tui.classify(tmp_path)
    assert result["labelled"] == 0 and "texts" not in result

import asyncio
import os
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from driving import app_on, monkey, running, scenario, settled
from sample_data import digits, read, write_grids, write_pair
from scipy import ndimage

from knn_tui.core import progress
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.tui.app import KnnApp
from knn_tui.tui.dialogs.pages import key_reference
from knn_tui.tui.tabs import VIEWS
from knn_tui.workbench import Workbench

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_pair(tmp_path_factory.mktemp("pair"))


@pytest.fixture
def report(knn, pair):
    def evaluated(*options):
        found = knn("evaluate", pair, "--metric", "euclidean", *options, "--format", "json").json
        found["wrong"] = [
            n for n, r in enumerate(found["results"]) if r["predicted"] not in (None, r["label"])
        ]
        return found

    return evaluated


@scenario
async def test_the_essentials_fit_80_by_24():
    async with running(app_on()) as app:
        for essential in (
            "query",
            "1st: label 7",
            "3rd: label 7",
            "distance 1.59",
            "7 gets every vote",
            *(f"{number} {name.title()}" for number, name in enumerate(VIEWS, 1) if name != "page"),
            "o open  + - k  m metric",
            "✓ predicted 7",
            "errors 0 / 1",
            "? help",
        ):
            assert essential in app.text


@scenario
async def test_the_running_count_stays_true(pair, report):
    wrong = report()["wrong"]
    async with running(app_on(pair, metric="euclidean")) as app:
        assert f"errors 2 / {wrong[1] + 1}" in await app.press("e", "e")
        assert f"errors 1 / {wrong[1]}" in await app.press("left")
        assert f"errors {len(wrong)} / 30" in await app.press("G", "right")
        assert "✗ predicted" in await app.press("E")
        assert " / 1 " in await app.press("g")
        await app.press("/")
        assert "no sample is named no such" in await app.answer("no such")
        assert f"errors {sum(n <= 22 for n in wrong)} / 23" in await app.answer("7_1")


@scenario
async def test_settings_apply_at_once_and_keep_the_place(pair, report):
    async with running(app_on(pair, metric="euclidean")) as app:
        text = await app.press("G", "+", "+")
        assert "k 5" in text and f"errors {report('-k', 5)['errors']} / 30" in text
        text = await app.pick("m", "cosine")
        assert (
            "30 of 30" in text
            and f"errors {report('-k', 5, '--metric', 'cosine')['errors']} / 30" in text
        )
        await app.pick("comma", "k")
        assert "k 120" in await app.answer("9999")
        assert "k 64 · elastic" in await app.pick("m", "elastic")


@scenario
async def test_ties_weights_and_rejections_are_explained(pair, report):
    tie = next(r["name"] for r in report()["results"] if r.get("tie"))
    async with running(app_on(pair, metric="euclidean")) as app:
        await app.press("/")
        assert "tie: the nearest neighbour decided" in await app.answer(tie)
        assert "weight 0.0" in await app.pick("v", "distance")
        text = await app.pick("v", "veto")
        assert "? rejected" in text and "the neighbours disagree" in text


@scenario
async def test_playing_and_pausing(pair):
    async with running(app_on(pair)) as app:
        await app.press("space")
        async with asyncio.timeout(30):
            while app.app.session.row < 2:
                await app.pilot.pause(0.05)
        await app.press("space")
        row = app.app.session.row
        await app.pilot.pause(0.6)
        assert app.app.session.row == row


@scenario
async def test_browsing_filters(pair, report):
    async with running(app_on(pair, metric="euclidean"), (120, 40)) as app:
        assert (pair / "testDigits" / "0_0.txt").read_text().split()[9] in await app.press("2")
        assert f"1 of {report()['errors']} " in await app.pick("f", "errors")
        assert "1 of 120" in await app.press("escape", "t")
        await app.press("c")
        assert "1 of 12 " in await app.answer("4")
        await app.press("/")
        assert "1 of 3 " in await app.answer("_1")
        text = await app.press("right", "enter")
        assert "4_10.txt · 2 of 3" in text and "sample 4_10 " not in text
        assert "2 of 3 " in await app.press("escape") and app.app.tab == "browse"


@scenario
async def test_a_cell_of_errors_is_stepped_through(pair, report):
    before, after = report(), report("-k", 2)
    worst = before["confusions"][0]
    async with running(app_on(pair, metric="euclidean")) as app:
        text = await app.press("3", "enter", "G")
        assert f"{worst['count']} of {worst['count']}" in text
        assert f"✗ predicted {worst['predicted']}, labelled {worst['label']}" in text
        text = await app.press("escape", "-")
        assert f"fixed {len(set(before['wrong']) - set(after['wrong']))} " in text
        assert f"broke {len(set(after['wrong']) - set(before['wrong']))} " in text


@scenario
async def test_47_classes_stay_usable(tmp_path):
    data = digits("train", 15)
    labels = [str(row % 47) for row in range(len(data))]
    async with running(
        app_on(write_grids(tmp_path, Dataset.of_pictures(data.pictures, 1, labels)))
    ) as app:
        await app.press("3")
        await app.pilot.press(*["down", "right"] * 46)
        await settled(app.pilot)
        assert "labelled 46, predicted 46" in app.text and "│ 46" in app.text
        await app.press("5")
        await app.pilot.press(*["down", "right"] * 46)
        await settled(app.pilot)
        assert "│ 46" in app.text


@scenario
async def test_tune_adopts_the_recommendation(pair, knn):
    best = knn("sweep", pair, "--format", "json").json["recommended"]
    async with running(app_on(pair, metric="hamming", k=9)) as app:
        assert f"k {best['k']} · {best['metric']}" in await app.press("4", "b", "enter")


@scenario
async def test_classes_shows_the_pair_behind_a_cell(pair, knn):
    names = knn("classes", pair, "--format", "json").json["pairs"][0]["shortest"]
    async with running(app_on(pair)) as app:
        text = await app.press("5", "enter")
        assert all(name.removesuffix(".txt") in text for name in names)
        assert f"{names[0]} · 1 of 2" in await app.press("enter")


@scenario
async def test_fixing_a_wrong_label_by_keyboard(tmp_path, knn):
    folder = write_grids(tmp_path, digits("train", 20))
    (folder / "0_3.txt").rename(folder / "7_99.txt")
    async with running(app_on(folder)) as app:
        await app.press("2")
        text = await app.pick("f", "wrong labels")
        assert "7_99.txt" in text and "its nearest neighbours" in text
        text = await app.press("r", "enter")
        assert "saved: relabel 7_99.txt as 0" in text and "1 edit ·" in text
        assert "1 edit applied" in knn("evaluate", folder).err
        assert "1 edit" not in await app.press("u")
        assert "2 edits" in await app.press("U", "1", "down", "x")
        assert " / 199" in await app.press("G")


@scenario
async def test_an_edit_that_cannot_be_saved_is_not_acknowledged(pair, tmp_path):
    async with running(
        app_on(source=Source(str(pair), edits=str(tmp_path / "a" / "b.json")))
    ) as app:
        (tmp_path / "a").write_text("in the way")
        text = await app.press("x")
        assert "not saved" in text and "saved: exclude" not in text and "1 edit" not in text


@scenario
async def test_drawing_by_mouse_leaves_no_gaps_and_is_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(app_on()) as app:
        await app.press("6", "[", "[")
        await app.pilot.mouse_down(offset=(7, 5))
        for point in ((25, 5), (13, 17)):
            await app.pilot.hover(offset=point)
        await app.pilot.mouse_up(offset=(13, 17))
        await settled(app.pilot)
        assert "→ predicted 7" in app.text
        assert ndimage.label(app.app.view.sketch.ink, np.ones((3, 3)))[1] == 1
        await app.press("S", "7", "enter", "S", "enter", "T", "enter")
        assert sorted(path.name for path in Path("drawings").iterdir()) == [
            "7_1.png",
            "7_1.txt",
            "7_2.png",
        ]
        np.testing.assert_array_equal(*(read(f"drawings/7_1.{s}").pictures for s in ("png", "txt")))
        text = await app.press("a", "enter")
        assert "add drawn_1 as 7" in text and "Drag the mouse" in text
        assert "undone" in await app.press("u")
        assert "→ predicted 7" in await app.press("u")
        assert "Drag the mouse" in await app.press("u")


@scenario
async def test_a_sample_on_the_canvas_starts_with_its_own_verdict(tmp_path):
    grey = digits("train", 5)
    pixels = grey.pictures[:, 2:30, 2:30] * np.random.default_rng(0).integers(
        1, 256, (28, 28), np.uint8
    )
    np.savez(tmp_path / "grey.npz", images=pixels, labels=grey.labels.astype(int))
    async with running(app_on(tmp_path / "grey.npz")) as app:

        def neighbours(text):
            return [line[34:] for line in text.splitlines()[2:14]]

        before = neighbours(app.text)
        assert neighbours(await app.press("w")) == before
        assert neighbours(await app.press("space", "down", "down")) != before


@scenario
async def test_undo_in_draw_leaves_other_edits_alone(pair):
    async with running(app_on(pair)) as app:
        await app.press("w", "a", "0", "enter", "1", "x")
        assert "2 edits" in await app.press("6", "u")


@scenario
async def test_tune_adopts_everything_that_its_figure_rests_on(pair):
    async with running(app_on(pair, vote="veto", prototypes="centroids")) as app:
        assert "swept by majority" in await app.press("4")
        assert (await app.press("enter")).splitlines()[-2].endswith("k 3 · elastic · majority ")


@scenario
async def test_a_lab_stage_opens_in_step(pair):
    async with running(app_on(pair)) as app:
        assert "0.03" in await app.press("7", "]")
        assert "another stage" in await app.press("enter")
        assert "after gaussian, variance 0.03" in await app.press("enter")
        assert "missed by variance" in await app.press("escape", "escape", "c")


@scenario
async def test_opening_other_data(pair, tmp_path):
    async with running(app_on(pair)) as app:
        (tmp_path / "letter.docx").touch()
        await app.pick("o", "data")
        text = await app.answer(str(tmp_path))
        assert "1 of 30" in text and "holds no" in " ".join(text.split())
        await app.pick("o", "test")
        assert "0.png · 1 of 94" in await app.answer(str(ROOT / "images"))
        assert "4 specks dropped" in await app.press("n")


@scenario
async def test_slow_work_shows_progress_leaves_the_keys_free_and_can_be_cancelled(
    pair, monkeypatch
):
    evaluate, release, stopped = Workbench.evaluate, threading.Event(), threading.Event()

    def slow(*arguments):
        try:
            while not release.wait(0.01):
                progress.report("searching", 1, 4)
        finally:
            stopped.set()
        return evaluate(*arguments)

    async def sees(text):
        async with asyncio.timeout(30):
            while text not in app.text:
                await app.pilot.pause(0.02)

    async with running(app_on(pair)) as app:
        monkeypatch.setattr(Workbench, "evaluate", slow)
        await app.pilot.press("+", "right")
        await sees("25% searching…")
        await sees("2 of 30  ✓ predicted 0")
        assert "cancelled" in await app.press("escape") and stopped.wait(10)
        release.set()
        assert "errors 0 / 2" in await app.press("escape")


@scenario
async def test_the_mouse_the_palette_and_themes(pair):
    async with running(app_on(pair)) as app:
        assert "most confused" in await app.click("Errors")
        assert "k, now 3" in await app.click("k 3 ·")
        await app.press("escape")
        await app.press(":")
        assert "choose the metric" in app.text and "next or previous sample" not in app.text
        await app.pilot.press(*"lab view")
        assert "wiener" in await app.press("enter")
        for theme in app.app.available_themes:
            app.app.theme = theme
            assert "wiener" in await app.press("right")


@scenario
async def test_hostile_names_stay_text(tmp_path):
    data = digits("train", 1)
    labels = ["a[/x]", "[bold", "\x1b[31m", "七" * 30, "it's"] * 2
    np.savez(
        tmp_path / "[b]x.npz",
        images=data.pictures,
        labels=labels,
        names=[f"{x}[/]" for x in labels],
    )
    async with running(app_on(tmp_path / "[b]x.npz")) as app:
        assert "a[/x][/]" in app.text
        for keys in ("r", "?", "2c", "3", "4", "5", "6w", "7"):
            assert "\x1b" not in await app.press(*keys, "escape")


@pytest.mark.parametrize("view", range(1, len(VIEWS) + 1))
@scenario
async def test_any_size_of_window(view, pair):
    async with running(app_on(pair)) as app:
        await app.press(str(view))
        for size in ((20, 5), (59, 30), (60, 20), (76, 22), (110, 19), (120, 34), (300, 98)):
            await app.pilot.resize_terminal(*size)
            await settled(app.pilot)
            assert ("too small" in " ".join(app.text.split())) == (size[0] < 60 or size[1] < 20)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KNN_TUI_MONKEY_SEEDS", "1"))))
@scenario
async def test_random_keys_clicks_and_resizes(seed, pair, tmp_path, monkeypatch, knn):
    monkeypatch.chdir(tmp_path)
    async with running(app_on(pair)) as app:
        await monkey(app, int(os.environ.get("KNN_TUI_MONKEY_STEPS", "250")), seed)
        await app.pilot.resize_terminal(200, 50)
        await app.pilot.press("escape", "escape", "2", "1", "escape")
        session = app.app.session
        session.change(vote="majority", k=min(session.settings.k, 5))
        settings = replace(session.settings, priors=())
        options = [
            f"--{name.replace('_', '-')}={value}"
            for name, value in vars(settings).items()
            if name not in ("k", "priors", "centres", "fit_k", "scale")
        ]
        options += [f"--centres={settings.centres}"] * (settings.prototypes == "centroids")
        report = knn("evaluate", pair, "-k", settings.k, *options, "--format", "json").json
        count = f"errors {report['errors']} / {report['total']}"
        assert (count if report["error_rate"] is not None else "no score") in await app.press("G")


def test_the_key_reference_is_current():
    assert (ROOT / "docs" / "keys.md").read_text("utf-8") == key_reference(KnnApp), "run make docs"

"""The app over time: keys typed ahead, files that change, and coming back to the same data."""

import asyncio
import re
import shutil
import threading
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from driving import app_on, running, scenario, settled
from mixed_tables import patients
from PIL import Image
from sample_data import digits, greys, table_text, write_grids, write_npz, write_pair, written
from sklearn.datasets import load_iris, load_sample_image
from textual import events

import knn_tui
from knn_tui.core import progress
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.edits import store
from knn_tui.workbench import Workbench

IMAGES = Path(__file__).parents[2] / "images"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_pair(tmp_path_factory.mktemp("pair"))


def type_ahead(app, *keys):
    for key in keys:
        app.app.post_message(events.Key(key, key if len(key) == 1 else None))


async def sees(app, text):
    async with asyncio.timeout(30):
        while text not in app.text:
            await app.pilot.pause(0.05)
    return True


@scenario
async def test_keys_wait_for_the_list_that_they_are_meant_for(tmp_path, monkeypatch):
    folder = write_grids(tmp_path / "data", digits("train", 20))
    for label in "026":
        (folder / f"{label}_3.txt").rename(folder / f"7_9{label}.txt")
    audit = Workbench.suspects
    monkeypatch.setattr(Workbench, "suspects", lambda *given: time.sleep(0.3) or audit(*given))
    async with running(app_on(source=Source(str(folder), edits=str(tmp_path / "e.json")))) as app:
        type_ahead(app, "2", "f", *["down"] * 2, "enter", *["r", "enter"] * 3)
        await sees(app, "3 edits")
    edits = store.read(tmp_path / "e.json")
    assert [edit.relabel for edit in edits if edit.name == "7_90.txt"] == ["0"]
    assert len(edits) == 3 and all(edit.relabel in "0123456789" for edit in edits)


@scenario
async def test_escape_cancels_the_work_and_the_keys_that_wait_for_it(pair, monkeypatch):
    def endless(*_):
        while not threading.Event().wait(0.01):
            progress.report("searching", 1, 2)

    monkeypatch.setattr(Workbench, "suspects", endless)
    async with running(app_on(pair)) as app:
        type_ahead(app, "2", "f", *["down"] * 2, "enter", "x", "x")
        await sees(app, "2 waiting keys")
        text = await app.press("escape")
        assert "so were the keys" in text and "edit" not in await app.press("escape")


@scenario
async def test_the_keypad(pair):
    async with running(app_on(pair)) as app:
        assert "k 4" in await app.press("add", "add", "subtract")
        assert "Go to" in await app.press("divide")


@scenario
async def test_reopening_returns_to_the_same_place_unless_options_say_otherwise(pair, knn):
    async with running(app_on(pair)) as app:
        await app.pick("m", "cosine")
        await app.press("+", "right", "right", "7")
    async with running(app_on(pair)) as app:
        assert app.app.tab == "lab" and "3 of 30" in app.text and "k 4 · cosine" in app.text
    async with running(app_on(pair, k=2)) as app:
        assert "k 2 · cosine" in app.text
    async with running(app_on(pair / "trainingDigits")) as app:
        assert "k 3 · elastic" in app.text
    assert knn("evaluate", pair, "--format", "json").json["metric"] == "elastic"


@pytest.mark.parametrize(
    "junk", ['"settings": {"metric": "gone", "k": "x"}', '"view": [1], "sample": 4']
)
@scenario
async def test_a_damaged_memory_is_a_fresh_start(junk, pair, private_home):
    async with running(app_on(pair)):
        pass
    path = private_home / "cache" / "knn-tui" / "remembered.json"
    path.write_text(path.read_text().replace('"theme": "ansi-dark"', junk))
    async with running(app_on(pair)) as app:
        assert "k 3 · elastic" in app.text and "1 of 30" in app.text


@scenario
async def test_changed_and_new_test_files_are_picked_up(tmp_path):
    shutil.copy(IMAGES / "3.png", tmp_path / "mine.png")
    async with running(app_on(source=Source(test=(str(tmp_path),)))) as app:
        assert "predicted 3" in app.text
        shutil.copy(IMAGES / "8.png", tmp_path / "mine.png")
        text = await app.press("n")
        assert "has changed since it was read" in " ".join(text.split()) or "predicted 8" in text
        await app.press("escape")
        await sees(app, "predicted 8")
        (tmp_path / "a.png").write_bytes(b"half")
        await sees(app, "not a readable picture")
        shutil.copy(IMAGES / "5.png", tmp_path / "a.png")
        await sees(app, "mine.png · 2 of 2")
        assert "predicted 5" in await app.press("left")


@scenario
async def test_paths_are_completed_and_recent_ones_offered(pair):
    async with running(app_on(pair)):
        pass
    async with running(app_on()) as app:
        assert "recent" in await app.pick("o", "data")
        assert "1 of 30" in await app.press("down", "enter")
        await app.pick("o", "test")
        await app.pilot.press(*f"{pair}/tr")
        assert "1 of 120" in await app.press("tab", "enter")


@scenario
async def test_ambiguous_data_is_asked_about_and_the_answer_is_described(tmp_path):
    data = greys("train", 9)
    others = np.where(np.arange(90) % 9, data.codes, 0)
    path = write_npz(tmp_path / "a.npz", x=data.pictures, anna=data.codes, bert=others)
    async with running(app_on(path)) as app:
        assert "cannot tell" in app.text and "bert" in app.text
        await app.press("enter")
        assert app.app.session.bench.train.labels.tolist() == data.labels.tolist()
        assert re.search("labels +anna.*--labels says so", await app.press("i"))


@scenario
async def test_step_shows_the_arithmetic_a_tie_for_the_last_vote_and_every_verdict(book):
    async with running(app_on(book, metric="euclidean")) as app:
        await app.press("/")
        assert "139 pixels differ, √139 = 11.79" in await app.answer("8_11")
        row = next(line for line in (await app.press("a")).splitlines() if "║ euclidean" in line)
        assert row.split()[2:5] == ["✗6"] * 3
        assert "k 4 · manhattan" in await app.press("down", "right", "enter")
        await app.press("-", "/")
        assert "tie for 3rd place" in await app.answer("9_68")


@scenario
async def test_more_voters_than_fit_and_a_grid_with_all_its_rows(pair):
    async with running(app_on(pair, "grid", k=9)) as app:
        rows = (pair / "testDigits" / "0_0.txt").read_text().split()
        assert all(
            f"{top}  {bottom}" in app.text for top, bottom in zip(rows, rows[16:], strict=False)
        )
        assert "6 more that vote" in await app.press("s")
        assert "9th: label" in await app.press(*["down"] * 9)


@scenario
async def test_more_settings_shows_the_values_and_a_key_saves_the_screen(
    pair, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    async with running(app_on(pair, min_share=0.6)) as app:
        assert "min share     0.6" in await app.press("comma")
        assert "saved knn-tui-step-2.svg" in await app.press("escape", "C", "C")
    picture = (tmp_path / "knn-tui-step-1.svg").read_text("utf-8")
    assert (
        "predicted" in "".join(ElementTree.fromstring(picture).itertext())
        and 'url("http' not in picture
    )


@scenario
async def test_tune_lists_metrics_that_rank_alike_once(pair):
    async with running(app_on(pair)) as app:
        text = await app.press("4")
        assert "│ euclidean" in text and "│ hamming" not in text and "manhattan and hamming" in text
        assert "│ hamming" in await app.pick("v", "distance")


@scenario
async def test_a_neighbour_in_draw_opens_in_step(pair):
    async with running(app_on(pair)) as app:
        await app.press("w")
        assert "the drawing's neighbours" in await app.click("2nd: label")
        assert "2 of " in app.text and "from 0_0.txt" in await app.press("escape")


@scenario
async def test_the_lab_takes_a_photo_at_its_own_size_and_gives_no_verdict(pair, tmp_path):
    Image.fromarray(load_sample_image("flower.jpg")[::4, ::4]).save(tmp_path / "flower.png")
    async with running(app_on(pair)) as app:
        assert "✓ 0" in await app.press("7") and "inverse" in app.text and "wiener" in app.text
        await app.press("P")
        assert "✓" not in await app.answer(str(tmp_path / "flower.png"))
        assert app.app.view.stages().value[0].first.shape == (107, 160)
        assert "RMSE by" in await app.press("c")


@pytest.mark.parametrize("kind", ["features", "colour", "oblong"])
@scenario
async def test_every_view_takes_every_kind_of_sample(kind, tmp_path):
    iris, data = load_iris(), greys("train", 6, 20, 30)
    if kind == "features":
        path = written(
            tmp_path / "a.csv",
            table_text(
                Dataset.of_features(iris.data, iris.target.astype(str)), header=True
            ).replace("pixel", "size"),
        )
    else:
        pixels = (
            data.pictures[..., None] // np.array([1, 2, 3], "u1")
            if kind == "colour"
            else data.pictures
        )
        path = write_npz(tmp_path / "a.npz", x=pixels, y=data.codes)
    async with running(app_on(path)) as app:
        assert "predicted" in app.text and ("size0" in app.text) == (kind == "features")
        for keys in (
            ["d", "down", "a"],
            ["2", "x"],
            "3",
            "4",
            ["5", "enter"],
            ["1", "w", "space"],
            "7",
            "i",
        ):
            await app.press(*keys, "escape")
        await settled(app.pilot)
        assert app.app.is_running


@scenario
async def test_step_reads_a_number_so_far_and_a_line_is_labelled_by_typing_it(tmp_path):
    shutil.copy(IMAGES / "2027.png", tmp_path / "year.png")
    source = Source(test=(str(tmp_path / "year.png"),), edits=str(tmp_path / "e.json"))
    async with running(app_on(source=source)) as app:
        type_ahead(app, "1", "right", "right")
        assert await sees(app, "read: 202")
        type_ahead(app, "L", *"202", "enter")
        assert await sees(app, "the line has 4 glyphs")
        type_ahead(app, *"2021", "enter")
        await sees(app, "saved")
        assert "".join(app.app.session.bench.test.labels) == "2021"
        type_ahead(app, "u")
        await sees(app, "undone")
    assert store.read(tmp_path / "e.json") == []


@scenario
async def test_a_doubled_key_makes_no_class_and_esc_with_a_key_is_two_keys(pair, tmp_path):
    async with running(app_on(source=Source(str(pair), edits=str(tmp_path / "e.json")))) as app:
        type_ahead(app, "r", "r", "enter")
        assert await sees(app, "r would be a new class")
        app.app.post_message(events.Key("alt+3", "3"))
        assert await sees(app, "most confused")
    assert store.read(tmp_path / "e.json") == []


@scenario
async def test_a_key_changes_a_columns_role_and_the_verdicts_follow(tmp_path):
    patients(80).to_csv(path := tmp_path / "a.csv", index=False)
    async with running(app_on(path)) as app:
        assert "no options" in await app.press("i")
        assert "--ignore colour" in await app.press("right", "x")
        expected = knn_tui.evaluate(path, ignore="colour")["errors"]
        assert f"errors {expected} / 80" in app.text
        assert "--labels smokes" in await app.press("right", "right", "L")
        assert app.app.session.bench.train.classes == ["False", "True"]


@scenario
async def test_errors_steps_through_what_a_new_model_fixed_and_broke(tmp_path):
    frame = patients(60)
    frame.to_csv(tmp_path / "a.csv", index=False)
    for name, wrong in (("old", [1, 2, 3]), ("new", [3, 7])):
        np.save(
            tmp_path / name,
            np.where((frame.outcome == "well") ^ frame.index.isin(wrong), "well", "ill"),
        )
    old, new = (str(tmp_path / f"{name}.npy") for name in ("old", "new"))
    source = Source(str(tmp_path / "a.csv"), predictions=new, baseline=old)
    async with running(app_on(source=source)) as app:
        assert "fixed 2 and broke 1" in await app.press("3")
        shown = await app.press("b")
        assert "well_3" in shown and "model ✗" in shown and "old model ✓" in shown

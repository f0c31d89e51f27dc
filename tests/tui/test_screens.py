"""What the screens say and offer, and the report of what was pinned on them."""

import re
from pathlib import Path

import numpy as np
import pytest
from driving import app_on, running, scenario
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from PIL import Image
from sample_data import write_pair
from sample_pages import IMAGES

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Settings, Source
from knn_tui.output import pictures, votes
from knn_tui.output.report import documents, lettering
from knn_tui.tui.app import KnnApp
from knn_tui.tui.widgets.chart import round_ticks
from knn_tui.workbench import Workbench


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_pair(tmp_path_factory.mktemp("pair"))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(st.lists(st.integers(0, 99), min_size=12, max_size=12), st.integers(1, 7))
def test_each_voter_has_a_dot_left_of_the_boundary(places, k):
    train = Dataset.of_features(np.array(places)[:, None], list("abc" * 4))
    result = Workbench.of(train, Dataset.of_features([[0]]), 5).evaluate(Settings(k=k))
    _, *lines = ("".join(span.text for span in line) for line in votes.vote_chart(result, 0, 44, 3))
    nearest = np.array(list("abc" * 4))[np.argsort(places, kind="stable")[:k]].tolist()
    for line in lines:
        left, right = line.split("│")
        assert left.count("●") == nearest.count(line[0]) and "○" not in left and "●" not in right
    assert len({line.index("│") for line in lines}) == 1


@given(st.integers(0, 10_000), st.integers(0, 10_000), st.integers(2, 6))
def test_ticks_are_round_and_take_in_the_values(low, span, most):
    low, high = low / 100, (low + span) / 100
    ticks = round_ticks(low, high, most)
    assert ticks[0] <= low <= high <= ticks[-1] and 2 <= len(ticks) <= most + 1
    assert f"{ticks[1] - ticks[0]:.3e}"[:5] in ("1.000", "2.000", "5.000")


@scenario
async def test_only_what_applies_is_offered():
    async with running(app_on("points"), (120, 40)) as app:
        assert "Draw" not in app.text and "Lab" not in app.text
        assert "Draw needs" in await app.press("6")
        assert "manhattan" in (text := await app.press("m")) and "hamming" not in text
        assert "veto" in (text := await app.press("escape", "v")) and "regression" not in text
        text = await app.press("escape", "1", "?")
        assert "To start" in text and "disagree" not in text and "split a glyph" not in text


@scenario
async def test_step_says_what_the_textbook_metric_gives(pair, knn):
    errors = knn("evaluate", pair, "--metric", "euclidean", "--format", "json").json["errors"]
    async with running(app_on(pair), (120, 41)) as app:
        assert "textbook metric gives ✓ 0" in app.text and f"{errors} errors in all" in app.text


@scenario
async def test_browse_and_map_follow_step(pair):
    async with running(app_on(pair)) as app:
        assert "3 of 30" in await app.press("right", "right", "2")
        assert "1_0.txt · 4 of 30" in await app.press("right", "1")
        assert "1_0.txt" in await app.press("8")


@scenario
async def test_the_theme_is_the_users_whatever_the_data(pair):
    async with running(KnnApp(Source(str(pair)), theme="nord")) as app:
        await app.press("6")
        await app.pick("o", "points")
        assert app.app.tab == "step"
    async with running(app_on()) as app:
        assert app.app.theme == "nord"


@scenario
async def test_a_report_holds_the_pins_in_order(pair):
    async with running(app_on(pair)) as app:
        for view in "14785327":
            await app.press(view, "*")
            await app.answer(f"<b>{view}")
        await app.pick("o", "points")
        await app.press("8", "*", "enter", "X")
    page = Path("knn-tui-report-1.html").read_text()
    assert re.findall(r"&lt;b&gt;(\d)", page) == list("14785327")
    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings[:2] == ["Figure 1: the vote on 0_0.txt", "Figure 2: choosing k"]
    assert "Figure 9: the plane" in headings and headings[-1] == "How the data was read"


def test_a_photos_report_has_the_photo_and_its_text_and_no_paths(knn, tmp_path):
    options = "--test", IMAGES / "2027.png", "--edits", tmp_path / "none.json"
    assert knn("report", *options, "a.html").code == 0
    page = Path("a.html").read_text()
    assert "image/jpeg" in page and "<td>2027</td>" in page and "--test 2027.png" in page
    assert str(IMAGES) not in page and str(tmp_path) not in page and "no such file" not in page


@given(st.text("1. )-+=>#a@b:/w*", min_size=1, max_size=12))
def test_no_name_is_markdown(name):
    rendered = MarkdownIt().render(documents._plain(name))
    assert set(re.findall(r"<(\w+)", rendered)) <= {"p", "span"}
    assert not re.search(r"\w@\w", rendered)


def test_a_name_that_no_font_draws_gets_a_number_and_a_key():
    names = lettering.legible(figure := Figure(), ["жук", "\U00031350"])
    assert names == ["жук", "#2"] and figure.get_label() == "#2 is \U00031350. "


def test_noise_is_previewed_as_it_is_saved():
    wild = np.random.default_rng(0).normal(0.5, 30, (64, 64))
    look, room = pictures.Look(colours=True), pictures.Size(16, 8)
    shown = (
        pictures.drawn(pictures.Image(each, True), look, room) for each in (wild, wild.clip(0, 1))
    )
    assert next(shown) == next(shown)


@scenario
async def test_the_lab_saves_a_checkerboards_stages_as_one_figure(pair, knn):
    async with running(app_on(pair)) as app:
        assert "checkerboard" in await app.press("7", "b")
        assert "saved knn-tui-lab-1.png" in await app.press("W")
    assert Image.open("knn-tui-lab-1.png").width > 1000
    assert knn("lab", "--checkerboard", "--save", "a.svg").code == 0
    assert "RMSE" in Path("a.svg").read_text()

"""What each view looks like. After a change on purpose: `pytest --snapshot-update`, and look."""

import numpy as np
import pytest
from driving import SIZES, Driver, app_on, settled
from sample_data import greys, write_npz, write_pair
from sample_pages import IMAGES, written

from knn_tui.core.settings import Source
from knn_tui.tui.app import KnnApp

SCENES = {
    "step": ["e"],
    "browse": ["2", "right"],
    "errors": ["3", "+"],
    "tune": ["4"],
    "classes": ["5"],
    "draw": ["6", "space", *["right"] * 8, *["end"] * 12],
    "lab": ["7"],
    "lab chart": ["7", "c"],
    "suspects": ["2", "f", *["down"] * 2, "enter"],
    "metrics": ["m"],
    "every verdict": ["e", "a"],
    "more settings": ["comma"],
    "help": ["question_mark"],
    "nine voters": ["+"] * 6,
}
sizes = pytest.mark.parametrize("size", SIZES, ids=lambda size: f"{size[0]}x{size[1]}")


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_pair(tmp_path_factory.mktemp("data") / "pair", 30, 10)


def pressing(keys):
    async def play(pilot):
        await settled(pilot)
        await Driver(pilot).press(*keys)
        await pilot.pause(0.2)  # the hints follow a moment later

    return play


@sizes
@pytest.mark.parametrize("scene", SCENES)
def test_view(scene, size, pair, snap_compare):
    assert snap_compare(app_on(pair), terminal_size=size, run_before=pressing(SCENES[scene]))


@sizes
@pytest.mark.parametrize("style", ["blocks", "grid", "ascii"])
@pytest.mark.parametrize("keys", ["ed", "2"], ids=["step", "browse"])
def test_style(keys, style, size, pair, snap_compare):
    app = app_on(pair, style, metric="euclidean")
    assert snap_compare(app, terminal_size=size, run_before=pressing(keys))


@sizes
@pytest.mark.parametrize("theme", ["ansi-dark", "textual-light"])
@pytest.mark.parametrize("keys", ["ed", "2"], ids=["step", "browse"])
def test_greys(keys, theme, size, snap_compare, tmp_path):
    data = greys("train", 9)
    path = write_npz(tmp_path / "greys.npz", x=data.pictures, y=data.codes)
    app = KnnApp(Source(str(path)), {"metric": "euclidean"}, theme=theme)
    assert snap_compare(app, terminal_size=size, run_before=pressing(keys))


@sizes
@pytest.mark.parametrize(
    "keys",
    ["", "++++lll", "1d", "4c", "5", "2"],
    ids=["plane", "k 7", "shares", "learning", "classes", "rows"],
)
def test_points(keys, size, snap_compare):
    assert snap_compare(app_on("points"), terminal_size=size, run_before=pressing(keys))


@sizes
def test_map(size, pair, snap_compare, monkeypatch):
    """Of the rough layout, since t-SNE's last digits differ between processors."""
    monkeypatch.setattr("knn_tui.workbench.atlas", lambda train, rough, search: rough)
    assert snap_compare(app_on(pair), terminal_size=size, run_before=pressing("8"))


@sizes
@pytest.mark.parametrize("keys", ["e", "3", "2Ry"], ids=["step", "errors", "review"])
def test_model(keys, size, pair, snap_compare, tmp_path):
    np.save(tmp_path / "p.npy", np.eye(10)[np.roll(np.arange(100) // 10, 1)] + 0.02)
    names = "zero,one,two,three,four,five,six,seven,eight,nine"
    source = Source(str(pair), predictions=str(tmp_path / "p.npy"), classes=names)
    assert snap_compare(app_on(source=source), terminal_size=size, run_before=pressing(keys))


@sizes
def test_stages(size, snap_compare):
    app = app_on(source=Source(test=(str(IMAGES / "4.png"),)))
    assert snap_compare(app, terminal_size=size, run_before=pressing("n"))


@sizes
@pytest.mark.parametrize("keys", [["enter", "right"], ["S"]], ids=["checked", "splitting"])
def test_page(keys, size, snap_compare):
    app = app_on(source=Source(test=(str(IMAGES / "page.png"),)))
    assert snap_compare(app, terminal_size=size, run_before=pressing(keys))


@sizes
def test_cells(size, snap_compare, tmp_path):
    (tmp_path / "cells").mkdir()
    for at in range(9):
        written(str(109 + 613 * at), tmp_path / "cells" / f"cell{at}x.png")
    app = app_on(source=Source(test=(str(tmp_path / "cells"),)))
    assert snap_compare(app, terminal_size=size, run_before=pressing(["enter"]))

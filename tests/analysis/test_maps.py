"""Scales, the plane, the map and reports. scikit-learn is the oracle."""

import re
import shlex
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from driving import app_on, monkey, running, scenario
from PIL import Image
from sample_data import digits
from sklearn import datasets, preprocessing
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from knn_tui.analysis.frames import Frame
from knn_tui.core.settings import Settings, Source
from knn_tui.output.spaces import Plane, mapped
from knn_tui.workbench import Workbench

JSON = "--format", "json"


def saved(name, folder):
    getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(folder / "t.csv", index=False)
    return folder / "t.csv"


@pytest.mark.parametrize(
    ("name", "scale", "errors"),
    [("iris", "", 6), ("iris", "minmax", 6), ("wine", "none", 41), ("wine", "", 9)],
)
def test_the_reference_values(knn, tmp_path, name, scale, errors):
    asked = ["--scale", scale] * bool(scale)
    assert knn("evaluate", saved(name, tmp_path), "-k", 1, *asked, *JSON).json["errors"] == errors


@pytest.mark.parametrize("scale", ["minmax", "standard"])
def test_a_scale_is_fitted_on_the_training_set_alone(tmp_path, scale):
    bench = Workbench.open(Source(str(saved("wine", tmp_path)), split=0.3)).under(scale)
    scaler = {"minmax": preprocessing.MinMaxScaler, "standard": preprocessing.StandardScaler}[
        scale
    ]()
    oracle = KNeighborsClassifier(3).fit(
        scaler.fit_transform(bench.train.measurements), bench.train.codes
    )
    distances = oracle.kneighbors(scaler.transform(bench.test.measurements))[0]
    np.testing.assert_allclose(bench.evaluate(Settings()).found.distances[:, :3], distances)


def test_embeddings_and_pictures_are_not_scaled(knn, tmp_path):
    x = np.random.default_rng(0).normal(size=(60, 50)) * np.r_[99, np.ones(49)]
    np.savez(tmp_path / "e.npz", x=x, y=np.arange(60) % 2)
    assert knn("evaluate", tmp_path / "e.npz", *JSON).json["scale"] == "none"
    assert knn("evaluate", "--scale", "minmax").refused("pictures", code=2)


def test_an_amount_is_regressed(knn, tmp_path):
    x, y = datasets.load_diabetes(return_X_y=True)
    misses = KNeighborsRegressor(3).fit(x, y).predict(None) - y
    report = knn("evaluate", saved("diabetes", tmp_path), *JSON).json
    assert report["mae"] == pytest.approx(np.abs(misses).mean())
    assert report["errors"] == np.sum(np.abs(misses) > 2 * report["rmse"])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("k", "vote"), [(1, "majority"), (8, "majority"), (15, "distance")])
def test_regions_agree_cell_for_cell(metric, k, vote):
    plane = Plane(Workbench.open(Source("points")), (0, 1))
    frame, train = Frame((4.7, 3.1), (9.03, 6.17), 77, 41), plane.bench.train
    weights = "uniform" if vote == "majority" else vote
    oracle = KNeighborsClassifier(k, metric=metric, weights=weights).fit(
        train.features, train.labels
    )
    distances = oracle.kneighbors(frame.centres(), k + 1)[0]
    untied = distances[:, -1] - distances[:, -2] > 1e-9  # which whole areas are by manhattan
    ours = plane.regions(Settings(k, metric, vote, "label"), frame).predicted
    assert untied.mean() > 0.9 and (ours == oracle.predict(frame.centres()))[untied].all()


def test_the_map_keeps_neighbours_and_never_sees_labels():
    train, test = digits("train", 40), digits("test", 5)
    points = mapped(Workbench.of(train, test), Settings()).points
    shuffled = train.labelled(np.random.default_rng(0).permutation(train.labels))
    np.testing.assert_array_equal(mapped(Workbench.of(shuffled, test), Settings()).points, points)
    assert (
        KNeighborsClassifier(5).fit(points[:400], train.codes).score(points[400:], test.codes) > 0.8
    )


@pytest.mark.parametrize("count", [2, 3, 9, 10, 12])
def test_tiny_and_constant_sets_have_maps(knn, tmp_path, count):
    np.savez(tmp_path / "d.npz", x=np.ones((count, 40)) * 0.5, y=np.arange(count) % 2)
    points = knn("map", tmp_path / "d.npz", "--shape", "flat", *JSON).json["points"]
    assert [point["index"] for point in points] == list(range(count))


def test_the_learning_curve_ends_at_the_evaluation():
    bench = Workbench.of(digits("train", 40), digits("test", 10))
    lessons = bench.learning_curve(Settings(3, "euclidean"))
    assert [each.size for each in lessons] == [12, 25, 50, 100, 200, 400]
    assert (
        lessons[0].errors
        > lessons[-1].errors
        == bench.evaluate(Settings(3, "euclidean")).count().errors
    )


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def test_a_report_stands_alone_and_its_command_repeats_it(knn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["<script>x</script>", "$a_{$", "_b|*c*", "日本"]
    train, test = digits("train", 9).take(slice(36)), digits("test", 9).take(slice(36))
    labels = np.array(names)[train.codes]
    np.savez(
        data := tmp_path / "my data.npz",
        x_train=train.pictures,
        y_train=labels,
        x_test=test.pictures,
        y_test=np.roll(labels, 1),
    )
    for name in ("r.html", "r.md"):
        assert knn("report", data, tmp_path / name, "-k", 5, "--ties", "label").code == 0
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert "script" not in page.tags and all(name in page.text for name in names)
    assert {"svg", "img"} <= page.tags and all(
        link.startswith(("data:", "#")) for link in page.links
    )
    again = knn(*shlex.split(re.search(r"knn-tui (evaluate .*)", page.text)[1]), *JSON).json
    assert f"{again['errors']} errors in 36" in page.text and (again["k"], again["ties"]) == (
        5,
        "label",
    )
    markdown = (tmp_path / "r.md").read_text("utf-8")
    assert "<script" not in markdown and r"\_b\|\*c\*" in markdown
    assert all((tmp_path / link).exists() for link in re.findall(r"\]\((.*?)\)", markdown))
    assert knn("report", data, tmp_path / "r.html").refused("already exists")


def test_single_figures(knn, tmp_path):
    assert knn("map", "points", "--save", tmp_path / "m.svg").code == 0
    assert "Decision regions" in "".join(ElementTree.parse(tmp_path / "m.svg").getroot().itertext())
    assert (
        knn("report", saved("diabetes", tmp_path), tmp_path / "c.png", "--figure", "confusion").code
        == 0
    )
    assert Image.open(tmp_path / "c.png").size == (1536, 864)


@scenario
async def test_the_plane_follows_the_keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(app_on("points")) as driver:
        assert "of 3 votes" in driver.text and "of 5 votes" in await driver.press("+", "+")
        await driver.press("-", "-", "-", "-", "a")
        assert re.search(r"C +0 +1 ", await driver.answer("C"))
        assert "exclude point_1" in await driver.press("x")
        assert "round the cursor" in await driver.press("enter")
        assert "saved knn-tui-report-1.html" in await driver.press("X")
    assert len(Workbench.open(Source("points")).sets["train"].whole) == 91


@pytest.mark.parametrize("name", ["wine", "iris", "diabetes"])
@scenario
async def test_random_keys_on_tables(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(app_on(saved(name, tmp_path))) as driver:
        await driver.press("8", "t", "c", "c", "c", "t", "4", "down", "enter", "8")
        await monkey(driver, 80, len(name))
        await driver.pilot.resize_terminal(80, 24)
        assert "scale" in await driver.press("escape", "escape", "1", "left")


def test_a_reports_command_keeps_a_setting_of_zero(knn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, report = saved("iris", tmp_path), tmp_path / "r.html"
    assert knn("report", data, report, "--max-distance", 0).code == 0
    command = re.search(r"knn-tui (evaluate .*)", Page(report.read_text("utf-8")).text)[1]
    asked = knn("evaluate", data, "--max-distance", 0, *JSON).json
    assert knn(*shlex.split(command), *JSON).json["rejected"] == asked["rejected"] > 0

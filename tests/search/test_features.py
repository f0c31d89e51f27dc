"""Rows of real values, and pictures that are not grey squares."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sample_data import digits, greys, read, table_text, write_npz, written
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Settings
from knn_tui.search.cached_search import CachedSearch
from knn_tui.workbench import Workbench

IRIS = load_iris()
FLOWERS = Dataset.of_features(IRIS.data, IRIS.target_names[IRIS.target].tolist())


def points(random, count, length, offset=0, dtype=float):
    rows = (random.normal(offset, 1, (count, length)) * random.uniform(0.1, 9, length)).astype(
        dtype
    )
    return Dataset.of_features(rows, random.integers(0, 3, count).astype(str).tolist())


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@given(st.integers(0, 99), st.sampled_from([2, 5, 17, 130]), st.sampled_from(["f4", "f8"]))
def test_neighbours_agree_with_scikit_learn(metric, seed, length, dtype):
    random = np.random.default_rng(seed)
    train, test = (points(random, count, length, 0, dtype) for count in (1700 + seed, 20))
    found = Workbench.of(train, test, 0).evaluate(Settings(5, metric)).found
    peer = NearestNeighbors(n_neighbors=5, metric=metric).fit(train.features.astype(float))
    distances, rows = peer.kneighbors(test.features.astype(float))
    np.testing.assert_allclose(found.distances, distances, rtol=1e-7, atol=1e-12)
    np.testing.assert_array_equal(found.rows, rows)


@pytest.mark.parametrize("dtype, offset", [("f4", 1e3), ("f8", 1e7)])
def test_far_from_the_origin_copies_are_at_0_and_keep_their_order(dtype, offset):
    some = points(np.random.default_rng(0), 900, 40, offset, dtype)
    train = Dataset.of_features(np.tile(some.features, (3, 1)), [*some.labels] * 3)
    found = Workbench.of(train, spare=0).evaluate(Settings(4)).found
    expected = cdist(train.features, train.features) + np.diag([np.inf] * len(train))
    np.testing.assert_array_equal(found.rows, np.argsort(expected, kind="stable")[:, :4])
    assert not found.distances[:, :2].any()


def test_the_other_metrics_agree_with_scipy():
    train, test = (points(np.random.default_rng(n), 40, 6, 50) for n in range(2))
    train, test = (replace(data, measurements=data.features.round()) for data in (train, test))
    covariance = np.cov(train.features.T, bias=True)
    inverse = np.linalg.inv(covariance + covariance.trace() / 32 * np.eye(6))
    pairs = test.features, train.features
    for metric, expected in {
        "hamming": 6 * cdist(*pairs, "hamming"),
        "mahalanobis": cdist(*pairs, "mahalanobis", VI=inverse),
        "tanimoto": cdist(*pairs, lambda u, v: 1 - u @ v / (u @ u + v @ v - u @ v)),
    }.items():
        found = Workbench.of(train, test).evaluate(Settings(40, metric)).found
        np.testing.assert_allclose(found.distances, np.sort(expected), rtol=1e-7)


@pytest.mark.parametrize(
    "text",
    [
        table_text(FLOWERS, "last"),
        table_text(FLOWERS.labelled(IRIS.target.astype(str)), "last"),
        table_text(FLOWERS.labelled(IRIS.target.astype(str)), "first", " "),
        "Id,a,b,c,d,Species\n" + table_text(FLOWERS, "last", index=True),
        '"";"a";"b";"c";"d";"Name"\n'
        + table_text(FLOWERS, "last", ";", index=True).replace(".", ","),
    ],
    ids=["UCI", "numbers last", "numbers first", "Kaggle", "R in Germany"],
)
def test_iris_makes_six_errors(text, tmp_path, knn):
    path = written(tmp_path / "iris.csv", text)
    np.testing.assert_array_equal(read(path).features, IRIS.data)
    report = knn("evaluate", path, "-k", 1, "--format", "json").json
    assert (report["errors"], report["total"], report["metric"]) == (6, 150, "euclidean")


def test_wine_and_a_table_with_periodic_columns_are_features(tmp_path, knn):
    wine, cancer = load_wine(), load_breast_cancer()
    np.savetxt(tmp_path / "wine.data", np.c_[wine.target + 1, wine.data], "%g", ",")
    assert knn("evaluate", tmp_path / "wine.data", "-k", 1, "--format", "json").json["errors"] == 9
    assert read(write_npz(tmp_path / "a.npz", X=cancer.data, y=cancer.target)).size == "30 features"


def test_a_test_table_is_matched_by_its_headings(tmp_path, knn):
    train = written(tmp_path / "a.csv", "x,y,kind\n0,0,a\n0,1,a\n9,0,b\n9,1,b\n")
    test = written(tmp_path / "b.csv", "id,y,x\nq7,0,8\nq8,0,0\n")
    results = knn("classify", test, "--train", train, "-k", 1, "--format", "json").json["results"]
    assert [(r["id"], r["index"], r["predicted"]) for r in results] == [
        ("q7", 0, "b"),
        ("q8", 1, "a"),
    ]
    wrong = written(tmp_path / "c.csv", "x,z\n0,8\n1,1\n")
    assert knn("classify", wrong, "--train", train).refused("no column y")
    assert knn("evaluate", "--test", train).refused("2 features", "32×32")


@pytest.mark.parametrize(
    "command",
    [
        ["sweep"],
        ["classes", "--sample", "setosa_3"],
        ["audit"],
        ["describe"],
        ["evaluate", "--centres", 2],
    ],
)
def test_every_command_takes_features(command, tmp_path, knn):
    path = written(tmp_path / "iris.csv", table_text(FLOWERS, "last"))
    assert knn(*command, path).code == 0 and knn(*command, path, "--format", "json").json


def test_what_needs_pictures_says_so(tmp_path, knn):
    path = written(tmp_path / "iris.csv", table_text(FLOWERS, "last"))
    assert knn("evaluate", path, "--metric", "elastic").refused("needs pictures", code=2)
    assert knn("lab", path).refused("grey pictures", code=2)
    assert knn("convert", path, tmp_path / "out").refused("4 features", ".npz", code=2)
    assert knn("convert", path, tmp_path / "out.npz").code == 0
    np.testing.assert_array_equal(read(tmp_path / "out.npz").features, IRIS.data)


def test_a_workbench_leaves_the_callers_arrays_alone():
    rows = IRIS.data.copy()
    Workbench.of(Dataset.of_features(rows, FLOWERS.labels)).evaluate(Settings())
    assert rows.flags.writeable and np.array_equal(rows, IRIS.data)


def test_two_query_sets_of_one_length_never_share_a_search():
    train, queries = digits("train", 3), digits("test", 1)
    search = CachedSearch(train)
    for samples in (queries, replace(queries, pictures=queries.pictures[::-1])):
        found = search.neighbours("euclidean", train, samples, 1, own=False)
        assert (
            found.rows[:, 0].tolist() == cdist(samples.features, train.features).argmin(1).tolist()
        )


def test_pictures_between_the_levels_are_not_rounded(tmp_path):
    data = greys("train", 3)
    noisy = data.pictures / 255 * np.random.default_rng(0).uniform(0.9, 1, data.pictures.shape)
    loaded = read(write_npz(tmp_path / "a.npz", x=noisy, y=data.codes))
    np.testing.assert_allclose(loaded.pictures, 255 * noisy, rtol=1e-5)


def coloured(data, pens):
    return (data.pictures[..., None] / 255 * np.array(pens)[:, None, None]).astype(np.uint8)


@pytest.mark.parametrize("form", ["last", "first", "flat", "planes", "files"])
def test_colour_stays_colour(form, tmp_path):
    data = greys("train", 5)
    pixels = coloured(data, np.random.default_rng(0).integers(90, 256, (len(data), 3)))
    pixels[0, 14, 14] = 255
    planes = pixels.transpose(0, 3, 1, 2)
    stored = {
        "last": pixels,
        "first": planes,
        "flat": pixels.reshape(50, -1),
        "planes": planes.reshape(50, -1),
    }
    if form == "files":
        for number, picture in enumerate(pixels):
            Image.fromarray(picture).save(tmp_path / f"a_{number}.png")
    path = (
        tmp_path if form == "files" else write_npz(tmp_path / "a.npz", x=stored[form], y=data.codes)
    )
    np.testing.assert_array_equal(read(path).pictures, pixels)


def test_the_default_metric_sees_colour_where_colour_is_what_tells(tmp_path, knn):
    data, random = greys("train", 10), np.random.default_rng(0)
    codes = random.integers(0, 3, len(data))
    for labels, pens, metric in (
        (codes, 255 * np.eye(3)[codes], "euclidean"),
        (data.codes, 255 * np.eye(3)[codes], "elastic"),
    ):
        path = write_npz(tmp_path / "a.npz", x=coloured(data, pens), y=labels)
        report = knn("evaluate", path, "--format", "json").json
        assert report["metric"] == metric and report["errors"] < 30
    assert knn("convert", path, tmp_path / "out", "--to", "png").code == 0
    assert sorted(map(bytes, read(tmp_path / "out").pictures)) == sorted(
        map(bytes, read(path).pictures)
    )


def table_of(path, **columns):
    rows = zip(*columns.values(), strict=True)
    return written(path, "".join(",".join(map(str, row)) + "\n" for row in (columns, *rows)))


MEASURES = dict(zip("abcd", IRIS.data.T, strict=True))
COIN = np.random.default_rng(0).integers(0, 2, 150)


@pytest.mark.parametrize(
    "columns",
    [
        {"note": [f"pot {n % 140}" for n in range(150)], **MEASURES, "outcome": IRIS.target},
        {"outcome": IRIS.target, **MEASURES, "part": np.array(["train", "test"])[COIN]},
        {**MEASURES, "kind_code": IRIS.target + 1, "kind": IRIS.target.astype(str) + "x"},
        {"writer_id": COIN, **MEASURES, "Index": IRIS.target},
    ],
    ids=["free text", "a column of sets", "a copy of the label", "numbers that are names"],
)
def test_other_columns_are_neither_labels_nor_features(columns, tmp_path):
    data = read(table_of(tmp_path / "a.csv", **columns))
    np.testing.assert_array_equal(data.features, IRIS.data)
    np.testing.assert_array_equal(data.codes, IRIS.target)


def test_two_tables_are_joined_by_their_ids(tmp_path):
    order = np.random.default_rng(0).permutation(150)
    table_of(tmp_path / "features.csv", id=range(150), **MEASURES)
    table_of(tmp_path / "labels.csv", id=order, label=IRIS.target[order])
    np.testing.assert_array_equal(read(tmp_path).codes, IRIS.target)


def test_a_first_column_of_serial_numbers_is_the_id(tmp_path):
    serials = np.random.default_rng(0).integers(0, 10**6, 150)
    for first, length in ((serials, 4), (serials // 1000, 5), (serials + 0.5, 5)):
        np.savetxt(tmp_path / "a.data", np.c_[first, IRIS.data, IRIS.target], "%.9g", ",")
        assert read(tmp_path / "a.data").features.shape[1] == length


def test_a_thousand_is_not_read_as_one(tmp_path):
    path = written(tmp_path / "a.tsv", "a\tb\tlabel\n" + "1.5\t980\tx\n2.5\t1,065\ty\n" * 3)
    assert read(path).features[:2, 1].tolist() == [980, 1065]


def test_a_series_with_a_rhythm_is_no_picture(tmp_path):
    random = np.random.default_rng(0)
    hours = np.tile(random.normal(0, 1, (60, 24)).cumsum(axis=1), 7) + random.normal(
        9, 0.3, (60, 168)
    )
    assert read(write_npz(tmp_path / "a.npz", x=hours, y=COIN[:60])).size == "168 features"


def test_pixels_that_were_standardised_one_by_one_keep_their_distances(tmp_path, knn):
    x, y = load_digits(return_X_y=True)
    scaler = StandardScaler().fit(x[:600])
    train, test = scaler.transform(x[:600]), scaler.transform(x[600:800])
    path = write_npz(
        tmp_path / "a.npz", x_train=train, y_train=y[:600], x_test=test, y_test=y[600:800]
    )
    for metric in ("euclidean", "cosine"):
        results = knn("evaluate", path, "--metric", metric, "--format", "json").json["results"]
        expected = cdist(test, train, metric).argmin(axis=1).tolist()
        assert [each["neighbours"][0]["index"] for each in results] == expected

"""A search that prunes, or that was saved, finds just what brute force does."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_data import digits
from scipy.spatial.distance import cdist

import knn_tui
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import METRICS, Settings
from knn_tui.search import index, saved_searches
from knn_tui.search.cached_search import CachedSearch
from knn_tui.search.pruning import sketches
from knn_tui.workbench import Workbench


def searched(metric, train, queries, k, screened):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "LEAST_QUERIES", 1 if screened else np.inf)
        patch.setattr(index, "LEAST_WORK", 0)
        patch.setattr(index, "SAMPLES_PER_NEIGHBOUR", 1)
        patch.setattr(sketches, "WORTHWHILE", 1)
        search = CachedSearch(train)
        found = search.neighbours(metric, train, queries, k, own=queries is train)
    assert ("_screen" in vars(search.index(metric, train))) == screened
    return found


def assert_as_brute_force(metric, train, test, k):
    for queries in (train, test):
        pruned, plain = (searched(metric, train, queries, k, each) for each in (True, False))
        np.testing.assert_array_equal(pruned.rows, plain.rows)
        np.testing.assert_array_equal(pruned.distances, plain.distances)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("full", [1, 16, 255])
def test_pictures(metric, full):
    sets = []
    for data in (digits("train", 60), digits("test", 5)):
        greys = data.pictures.reshape(-1, 16, 2, 16, 2).mean(axis=(2, 4))
        greys[::7], greys[5::50] = greys[0], 0  # ties, and blanks
        sets.append(replace(data, pictures=np.rint(greys * full).astype(np.uint8), full=full))
    assert_as_brute_force(metric, *sets, 9)


HABITS = {
    "plain": lambda x, chance: x,
    "far from the origin": lambda x, chance: x + 1e6,
    "tiny": lambda x, chance: x * 1e-20,
    "huge": lambda x, chance: x * 1e25,
    "few values": lambda x, chance: np.rint(x / 2) / 10,
    "outliers": lambda x, chance: x * np.where(chance.random((len(x), 1)) < 0.03, 1e9, 1),
    "tight clusters": lambda x, chance: x[chance.integers(9, size=len(x))] + x * 1e-4,
    "zeros": lambda x, chance: x * (chance.random((len(x), 1)) < 0.7),
    "uneven lengths": lambda x, chance: x * np.exp(3 * chance.normal(size=(len(x), 1))),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "tanimoto", "mahalanobis"])
@settings(max_examples=5)
@given(st.integers(0, 999), st.sampled_from([1, 2, 15, 50, 301]), st.sampled_from(["f4", "f8"]))
def test_real_values(metric, habit, seed, length, kind):
    chance = np.random.default_rng(seed)
    values = chance.normal(size=(470, length)) / np.arange(1, length + 1) ** 0.7
    data = Dataset.of_features(HABITS[habit](values, chance).astype(kind))
    assert_as_brute_force(metric, data.take(slice(401)), data.take(slice(401, None)), 1 + seed % 12)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@settings(max_examples=3)
@given(st.integers(0, 999), st.sampled_from([15, 16, 70]), st.sampled_from(["f4", "f8"]))
def test_a_rough_pass_over_real_values_loses_no_neighbour(metric, habit, seed, length, kind):
    chance = np.random.default_rng(seed)
    values = HABITS[habit](chance.normal(size=(3400, length)), chance).astype(kind)
    train, test = Dataset.of_features(values[:3333]), Dataset.of_features(values[3333:])
    search = CachedSearch(train)
    found, whole = search.ask(metric, train, test, 3, own=False), search.index(metric, train)
    keys = np.array([whole.keys_from(test.take([row])) for row in range(len(test))])
    np.testing.assert_array_equal(found.rows[:, :3], np.argsort(keys, kind="stable")[:, :3])


@pytest.mark.parametrize("length", [32, 33, 991, 992, 993, 2100])
@pytest.mark.parametrize(("metric", "top"), [("hamming", 1), ("manhattan", 255)])
def test_sums_at_the_edges_of_a_register_and_of_a_count(metric, top, length):
    x = np.random.default_rng(0).integers(top + 1, size=(41, length), dtype=np.uint8)
    x[:3], x[3] = top, 0  # the greatest products and differences
    distances, _ = knn_tui.KNNClassifier(41, metric=metric).fit(x, x[:, 0]).kneighbors(x[:7])
    np.testing.assert_array_equal(distances, np.sort(cdist(x[:7], x, "cityblock")))


def test_noise_is_not_screened():
    noise = np.random.default_rng(0).normal(size=(sketches.FITTED, 700))
    assert sketches.Sketcher.fitted(noise) is None
    assert sketches.Sketcher.fitted(digits("train", 128).features) is not None


def test_another_processor_gives_the_same_bits(tmp_path):
    script = """
import hashlib, knn_tui
from knn_tui.search import index
index.LEAST_QUERIES = index.LEAST_WORK = 0
x, y, queries, _ = knn_tui.load()
found = knn_tui.KNNClassifier().fit(x[:3000], y[:3000]).kneighbors(queries[:99], 64)
print(hashlib.sha256(found[0].tobytes() + found[1].tobytes()).hexdigest())
"""
    plainest = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    ours, theirs = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | each)
        for each in ({}, plainest)
    )
    assert ours == theirs and len(ours) > 64


def test_a_long_sweep_in_parts_is_the_same(monkeypatch):
    train = digits("train", 30)
    whole = Workbench.of(train).sweep(Settings(), "euclidean", 200).training
    monkeypatch.setattr("knn_tui.analysis.sweep.MOST_AT_ONCE", 20_000)
    parts = Workbench.of(train).sweep(Settings(), "euclidean", 200).training
    assert (parts.wrong == whole.wrong).all() and parts.by_share(150) == whole.by_share(150)


def test_saved_searches_are_used_checked_and_bounded(private_home, monkeypatch):
    train, test = digits("train", 200), digits("test", 60)
    folder = private_home / "cache" / "knn-tui" / "searches"

    def found(queries=test, metric="euclidean"):
        search = CachedSearch(train, saving=True)
        rows = search.neighbours(metric, train, queries, 3, own=False).rows
        return rows.tolist(), search.has_metric(metric)

    rows, computed = found()
    assert computed and found() == (rows, False)
    (path,) = folder.iterdir()
    content = path.read_bytes()
    for damaged in (b"", content[:999], content[:999] + b"\xff" + content[1000:]):
        path.write_bytes(damaged)
        assert found() == (rows, True) and found() == (rows, False)
    assert found(test.take(slice(None, None, -1))) == (rows[::-1], True)
    monkeypatch.setattr(saved_searches, "MOST_BYTES", 2.5 * len(content))
    assert found(metric="cosine")[1] and len(list(folder.iterdir())) == 2 and not path.exists()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "tanimoto", "mahalanobis"])
@pytest.mark.parametrize("kind, power", [("f4", -120), ("f4", 120), ("f8", -300), ("f8", 300)])
@pytest.mark.parametrize("screened", [False, True])
def test_neighbours_do_not_depend_on_the_unit(metric, kind, power, screened, monkeypatch):
    if screened:
        monkeypatch.setattr("knn_tui.search.index.LEAST_WORK", 0)
    random = np.random.default_rng(0)
    x = (random.normal(size=(1300, 4)) @ random.normal(size=(4, 24)) + 9).astype(kind)
    x += random.normal(0, 0.05, x.shape).astype(kind)

    def nearest(values):
        return knn_tui.KNNClassifier(metric=metric).fit(values, np.arange(1300) % 2).kneighbors()[1]

    assert np.array_equal(nearest(np.ldexp(x, power)), nearest(x))


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "mahalanobis"])
@settings(max_examples=5)
@given(st.integers(0, 999), st.integers(1, 4), st.integers(360, 700), st.sampled_from(["f4", "f8"]))
def test_a_tree(metric, habit, seed, length, count, kind):
    chance = np.random.default_rng(seed)
    values = HABITS[habit](3 * chance.normal(size=(count + 130, length)), chance).astype(kind)
    train, test = Dataset.of_features(values[:count]), Dataset.of_features(values[count:])
    for queries in (train, test):
        found = []
        for least in (0, np.inf):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(index, "LEAST_PAIRS", least)
                search = CachedSearch(train)
                found.append(search.ask(metric, train, queries, 9, own=queries is train))
            assert ("_tree" in vars(search.index(metric, train))) == (least == 0)
        np.testing.assert_array_equal(found[0].rows, found[1].rows)
        np.testing.assert_array_equal(found[0].distances, found[1].distances)


@pytest.mark.parametrize(
    ("count", "asked", "length", "method"),
    [
        (8000, 2500, 3, "_tree"),
        (8000, 2499, 3, "_blocks"),
        (8192, 2500, 9, "_tree"),
        (8191, 2500, 9, "_blocks"),
    ],
)
def test_either_side_of_where_the_method_changes(count, asked, length, method):
    chance = np.random.default_rng(0)
    x, queries = (chance.integers(9, size=(each, length)) for each in (count, asked))
    model = knn_tui.KNNClassifier(7).fit(x, np.arange(count) % 2)
    rows = model.kneighbors(queries, return_distance=False)
    squares = np.square(queries[:200, None] - x).sum(axis=2)
    np.testing.assert_array_equal(rows[:200], np.argsort(squares, kind="stable")[:, :7])
    assert method in vars(model._search.index("euclidean", model._train))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hamming", "cosine"])
@pytest.mark.parametrize("top", [2, 256])
def test_rows_of_bytes_take_any_queries(metric, top):
    chance = np.random.default_rng(0)
    x = chance.integers(top, size=(90, 40)).astype(np.uint8)
    model = knn_tui.KNNClassifier(4, metric=metric).fit(x, np.arange(90) % 3)
    for queries in (x[:9][:, ::-1], x[:9] * 3.0, x[:9] - 0.5, x[:9]):
        expected = cdist(queries, x, metric.replace("manhattan", "cityblock"))
        expected = np.sort(expected)[:, :4] * (40 if metric == "hamming" else 1)
        np.testing.assert_allclose(model.kneighbors(queries)[0], expected, atol=1e-7)

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_data import bench_of, digits, flat, random_set, set_pairs
from scipy import ndimage
from scipy.spatial.distance import cdist

from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import METRICS, SHORTLIST, Settings
from knn_tui.search.metrics.deskewing import SIDE, deskewed
from knn_tui.search.metrics.elastic import STIFFNESS

PIXEL_METRICS = ["euclidean", "manhattan", "hamming", "cosine", "tanimoto", "mahalanobis"]


def oracle(metric, queries, train):
    a, b = flat(queries), flat(train)
    if metric == "mahalanobis":
        covariance = np.cov(b.T, bias=True)
        ridge = covariance.trace() / 32 * np.eye(len(covariance))
        return cdist(a, b, metric, VI=np.linalg.inv(covariance + ridge))
    if metric == "tanimoto" and train.full > 1:
        return cdist(a, b, lambda u, v: 1 - u @ v / (u @ u + v @ v - u @ v))
    name = {"manhattan": "cityblock", "tanimoto": "jaccard"}.get(metric, metric)
    return cdist(a, b, name) * (a.shape[1] if metric == "hamming" else 1)


@pytest.mark.parametrize("metric", PIXEL_METRICS)
@given(set_pairs(), st.data())
def test_agrees_with_scipy(metric, pair, data):
    train, test = pair
    k = data.draw(st.integers(1, len(train)))
    found = bench_of(train, test).evaluate(Settings(k, metric)).found
    expected = oracle(metric, test, train)
    close = {"rtol": 1e-5 if metric == "mahalanobis" else 1e-9, "atol": 1e-12}
    np.testing.assert_allclose(found.distances, np.sort(expected)[:, :k], **close)
    np.testing.assert_allclose(
        found.distances, np.take_along_axis(expected, found.rows, 1), **close
    )
    if metric != "mahalanobis":
        np.testing.assert_array_equal(
            found.rows, np.argsort(expected.round(11), kind="stable")[:, :k]
        )


@pytest.mark.parametrize("threads", ["1", "5"])
@pytest.mark.parametrize("depth", [1, 255])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hamming"])
def test_equal_distances_keep_training_order_across_tiles(metric, depth, threads, monkeypatch):
    monkeypatch.setenv("KNN_TUI_THREADS", threads)
    random = np.random.default_rng(0)
    train, test = (random_set(random, count, 3, 1) for count in (2500, 300))
    train, test = (
        replace(d, pictures=d.pictures * np.uint8(depth), full=depth) for d in (train, test)
    )
    found = bench_of(train, test).evaluate(Settings(40, metric)).found
    expected = np.argsort(oracle(metric, test, train).round(9), kind="stable")[:, :40]
    np.testing.assert_array_equal(found.rows, expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hamming", "cosine", "tanimoto"])
def test_the_largest_images_do_not_overflow(metric):
    pixels = np.full((3, 128, 128), 255, np.uint8)
    pixels[1], pixels[2, 1:] = 254, 0
    data = Dataset.of_pictures(pixels, 255, ["a", "b", "c"])
    found = bench_of(data, data).evaluate(Settings(3, metric)).found
    np.testing.assert_allclose(found.distances, np.sort(oracle(metric, data, data)), atol=1e-9)


@pytest.mark.parametrize("metric", METRICS)
def test_raising_k_only_appends(metric):
    sets = digits("train", 12), digits("test", 2)
    lists = [bench_of(*sets).evaluate(Settings(k, metric)).found.rows[:, :k] for k in (1, 7, 64)]
    np.testing.assert_array_equal(lists[2][:, :7], lists[1])
    np.testing.assert_array_equal(lists[1][:, :1], lists[0])


@pytest.mark.parametrize("metric", METRICS)
def test_leave_one_out_excludes_by_identity(metric):
    triplets = Dataset.of_pictures(
        np.repeat(digits("train", 1).pictures[:1], 3, axis=0), 1, ["a", "b", "c"]
    )
    found = bench_of(triplets).evaluate(Settings(2, metric)).found
    assert found.rows.tolist() == [[1, 2], [0, 2], [0, 1]]
    assert not found.distances.any()


@pytest.mark.parametrize("depth", [1, 255])
@pytest.mark.parametrize("metric", METRICS)
def test_a_blank_image_has_no_ink_and_no_nan(metric, depth):
    pixels = np.zeros((3, 8, 8), np.uint8)
    pixels[1, 2:5, 3] = depth
    data = Dataset.of_pictures(pixels, depth, ["0", "1", "0"])
    result = bench_of(data, data).evaluate(Settings(3, metric, "distance"))
    assert np.isfinite(result.found.distances).all()
    assert result.predicted.tolist() == [None, "1", None]
    assert (result.refusal(0), result.votes(0), tuple(result.count())[:3]) == (
        "no ink",
        {},
        (0, 2, 3),
    )


def test_impossible_k_names_the_value():
    bench = bench_of(digits("train", 12))
    with pytest.raises(UsageError, match=r"k is 120.* 119 other"):
        bench.evaluate(Settings(120, "euclidean"))
    with pytest.raises(UsageError, match=rf"k is 65.* {SHORTLIST}"):
        bench.evaluate(Settings(65, "elastic"))


@given(set_pairs())
def test_rank_of_the_true_class(pair):
    train, test = pair
    bench = bench_of(train, test)
    result = bench.evaluate(Settings(1, "euclidean"))
    for row, order in enumerate(
        np.argsort(oracle("euclidean", test, train).round(9), kind="stable")
    ):
        expected = train.labels[order].tolist().index(test.labels[row]) + 1
        assert bench.rank_of_own_class(result, row, "test") == expected


def sobel(pixels):
    image = np.pad(deskewed(pixels[None])[0].reshape(SIDE, SIDE).astype(float), 3)
    field = np.array([ndimage.sobel(image, axis, mode="constant") for axis in (1, 0)])
    return field * 2 / np.sqrt(255 * np.hypot(*field) + 1)


def test_elastic_is_the_image_distortion_model():
    train, test = digits("train", 1), digits("test", 1).take([3, 8])
    found = bench_of(train, test).evaluate(Settings(10)).found
    for query, rows, distances in zip(test.pictures, found.rows, found.distances, strict=True):
        for row, distance in zip(rows, distances, strict=True):
            mine, theirs = sobel(query), sobel(train.pictures[row])
            costs = [
                9
                * ndimage.uniform_filter(((mine - np.roll(theirs, (y, x), (1, 2))) ** 2).sum(0), 3)
                + STIFFNESS * (y * y + x * x)
                for y in range(-2, 3)
                for x in range(-2, 3)
            ]
            assert distance == pytest.approx(np.sqrt(np.min(costs, 0)[3:-3, 3:-3].mean()), rel=5e-3)


def test_elastic_reranks_the_gradient_shortlist():
    bench = bench_of(digits("train", 12), digits("test", 2))
    elastic, gradient = (
        bench.evaluate(Settings(SHORTLIST, m)).found for m in ("elastic", "gradient")
    )
    np.testing.assert_array_equal(np.sort(elastic.rows), np.sort(gradient.rows))
    assert (elastic.rows != gradient.rows).any()


@pytest.mark.parametrize("metric", ["gradient", "elastic"])
def test_shape_metrics_ignore_position_and_darkness(metric):
    pixels = digits("train", 1).pictures
    train = Dataset.of_pictures(
        np.pad(pixels, ((0, 0), (9, 1), (0, 10))) * np.uint8(255), 255, list("0123456789")
    )
    test = replace(train, pictures=np.roll(train.pictures, (-7, 8), (1, 2)) // 5)
    found = bench_of(train, test).evaluate(Settings(2, metric)).found
    assert found.rows[:, 0].tolist() == list(range(10))
    assert (found.distances[:, 0] < found.distances[:, 1] / 20).all()


def test_the_cost_map_marks_the_stroke_without_a_partner():
    seven = np.zeros((32, 32))
    seven[2:5, 6:26] = seven[2:30, 22:26] = 1
    crossed = seven.copy()
    crossed[16:19, 14:32] = 1
    cost = (
        bench_of(digits("train", 1))
        .search.metric("elastic")
        .cost_map(*(Dataset.of_pictures(p[None], 1) for p in (crossed, seven)))
    )
    assert 13 <= np.unravel_index(cost.argmax(), cost.shape)[0] <= 22

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sample_data import bench_of, digits, flat, random_set, set_pairs
from scipy.spatial.distance import cdist, pdist
from scipy.stats import binomtest
from sklearn.neighbors import NearestCentroid

from knn_tui.analysis.sweep import bayes_range, recommended
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import METRICS, Settings


@pytest.mark.filterwarnings("ignore")
@given(set_pairs())
def test_centroids_agree_with_scikit_learn(pair):
    train, test = pair
    result = bench_of(train, test).evaluate(Settings(3, "euclidean", prototypes="centroids"))
    peer = NearestCentroid().fit(flat(train), train.labels)
    distances = np.sort(cdist(flat(test), peer.centroids_))
    clear = distances[:, 1] - distances[:, 0] > 1e-3
    np.testing.assert_allclose(result.found.distances[:, 0], distances[:, 0], atol=1e-3)
    assert result.predicted[clear].tolist() == peer.predict(flat(test))[clear].tolist()


@pytest.mark.parametrize("metric", METRICS)
def test_with_a_centre_for_each_sample_centroids_are_one_nearest_neighbour(metric):
    bench = bench_of(digits("train", 6), digits("test", 3))
    centres = bench.evaluate(Settings(5, metric, prototypes="centroids", centres=6))
    samples = bench.evaluate(Settings(1, metric))
    np.testing.assert_allclose(centres.found.distances[:, 0], samples.found.distances[:, 0])
    assert centres.predicted.tolist() == samples.predicted.tolist()


def test_centres_are_the_means_of_their_clusters():
    train = digits("train", 30)
    centres = bench_of(train).prototypes(Settings(prototypes="centroids", centres=3))
    for label in train.classes:
        members, means = (flat(data)[data.labels == label] for data in (train, centres))
        cluster = cdist(members, means).argmin(axis=1)
        np.testing.assert_allclose([members[cluster == c].mean(axis=0) for c in range(3)], means)


@given(set_pairs(least=25))
def test_wilson_editing_by_brute_force(pair):
    train = pair[0]
    distances = cdist(flat(train), flat(train), "sqeuclidean") + np.diag([np.inf] * len(train))
    votes = train.labels[np.argsort(distances, kind="stable")[:, :3]].tolist()
    kept = [row for row, near in enumerate(votes) if max(near, key=near.count) == train.labels[row]]
    assume(kept)
    assert (
        bench_of(train).prototypes(Settings(1, "euclidean", prototypes="edited")).indexes.tolist()
        == kept
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "tanimoto"])
@given(set_pairs())
def test_a_condensed_set_classifies_its_training_set(metric, pair):
    train = pair[0]
    result = bench_of(train, train).evaluate(Settings(1, metric, prototypes="condensed"))
    conflicting = (cdist(flat(train), flat(train)) == 0) & (train.labels != train.labels[:, None])
    assert not (result.wrong & ~conflicting.any(axis=1)).any()


@pytest.mark.parametrize("metric", METRICS)
def test_condensing_real_digits_keeps_few(metric):
    train = digits("train", 60)
    result = bench_of(train, train).evaluate(Settings(1, metric, prototypes="condensed"))
    assert result.count().errors == 0 and len(result.train) < 0.65 * len(train)


@pytest.mark.parametrize(
    "vote, ties", list(product(["majority", "distance", "balanced"], ["nearest", "label"]))
)
@given(set_pairs())
def test_a_sweep_equals_one_evaluation_for_each_k(vote, ties, pair):
    settings = Settings(1, "euclidean", vote, ties)
    sweep = bench_of(*pair).sweep(settings, "euclidean", 7)
    for k in range(1, 8):
        assert (
            sweep.training.errors(k)
            == bench_of(pair[0]).evaluate(replace(settings, k=k)).count().errors
        )
        assert (
            sweep.test.errors(k) == bench_of(*pair).evaluate(replace(settings, k=k)).count().errors
        )
        interval = binomtest(sweep.test.errors(k), len(pair[1])).proportion_ci(method="wilson")
        assert sweep.test.interval(k) == pytest.approx(interval, abs=1e-12)


@given(set_pairs(), st.integers(1, 7))
def test_the_rejection_curve_is_what_the_options_would_give(pair, k):
    bench = bench_of(pair[0])
    curve = bench.sweep(Settings(), "euclidean", 7).training
    for option, points in (
        ("min_share", curve.by_share(k)),
        ("max_distance", curve.by_distance(k)),
    ):
        for threshold, rejected, error in points:
            count = bench.evaluate(Settings(k, "euclidean", **{option: threshold})).count()
            assert rejected == pytest.approx(count.rejected / count.labelled)
            assert error == pytest.approx(count.errors / (count.labelled - count.rejected))


def test_the_test_set_has_no_say_in_the_recommendation():
    train, test = digits("train", 20), digits("test", 5)

    def advice(labels):
        bench = bench_of(train, replace(test, labels=labels))
        best = recommended([bench.sweep(Settings(), metric, 9) for metric in METRICS])
        return best.settings.metric, best.best_k

    assert advice(test.labels) == advice(test.labels[::-1])


@given(st.floats(0, 0.49), st.integers(2, 50))
def test_the_bayes_range_solves_cover_and_hart(error, classes):
    low, high = bayes_range(error, classes)
    assert high == error == pytest.approx(low * (2 - classes / (classes - 1) * low), abs=1e-12)


def check_geometry(train, metric, name):
    bench = bench_of(train, train.take([0]))
    geometry, groups = (
        bench.geometry(Settings(metric=metric)),
        [flat(train)[rows] for rows in train.members],
    )
    for (a, first), (b, second) in product(enumerate(groups), repeat=2):
        pairs = pdist(first, name) if a == b else cdist(first, second, name)
        ours = [geometry.between[linkage][a, b] for linkage in ("shortest", "longest", "average")]
        assert ours == pytest.approx([pairs.min(), pairs.max(), pairs.mean()], abs=1e-9)
        for linkage in ("shortest", "longest", "centroid"):
            data, rows = geometry.pair(linkage, a, b)
            assert data.codes[rows].tolist() == [a, b]
            assert geometry.between[linkage][a, b] == pytest.approx(
                pdist(flat(data)[rows], name)[0], abs=0.02
            )
    assert geometry.within == pytest.approx([np.mean(pdist(group, name) ** 2) for group in groups])
    means = [group.mean(axis=0) for group in groups]
    np.testing.assert_allclose(flat(geometry.centres), means)
    to_members, to_centre = bench.class_distances(Settings(metric=metric), 0)
    assert to_members == pytest.approx(
        [cdist(flat(train)[:1], group, name).mean() for group in groups]
    )
    assert to_centre == pytest.approx(cdist(flat(train)[:1], means, name)[0], abs=0.02)


@pytest.mark.parametrize(
    "metric, name", [("euclidean",) * 2, ("manhattan", "cityblock"), ("cosine",) * 2]
)
@given(set_pairs())
def test_class_geometry_agrees_with_scipy(metric, name, pair):
    check_geometry(pair[0], metric, name)


def test_class_geometry_across_tiles():
    check_geometry(
        random_set(np.random.default_rng(0), 2400, 4, 255, classes=2), "euclidean", "euclidean"
    )


def planted(data, rows, labels, change=lambda pixels: pixels):
    pixels = np.concatenate([data.pictures, [change(data.pictures[row].copy()) for row in rows]])
    return Dataset.of_pictures(pixels, data.full, [*data.labels, *labels])


def speckled(pixels):
    pixels.flat[np.random.default_rng(0).choice(pixels.size, 5, replace=False)] ^= 1
    return pixels


def pairs_in(findings):
    return {(finding.row, finding.related[0], finding.exact) for finding in findings}


@pytest.mark.parametrize("metric", ["elastic", "euclidean"])
def test_planted_duplicates_conflicts_leaks_and_blanks_are_found(metric):
    train, test = digits("train", 30), digits("test", 3)
    train = planted(planted(train, [5, 100], ["0", "8"]), [70, 200], ["2", "6"], speckled)
    train = planted(train, [0], ["1"], np.zeros_like)
    leaked = np.array([train.pictures[150], speckled(train.pictures[250].copy())])
    test = Dataset.of_pictures(np.concatenate([test.pictures, leaked]), 1, [*test.labels, "5", "8"])
    found = bench_of(train, test).audit(Settings(metric=metric))
    assert pairs_in(found["duplicates"]) == {
        (300, 5, True),
        (301, 100, True),
        (302, 70, False),
        (303, 200, False),
    }
    assert pairs_in(found["conflicts"]) == {(301, 100, True)}
    assert pairs_in(found["leaks"]) == {(30, 150, True), (31, 250, False)}
    assert [finding.row for finding in found["blanks"]] == [304]


def test_near_duplicates_are_found_when_every_sample_has_one():
    train = digits("train", 10)
    copies = train.pictures.copy()
    copies[:, 16, 15:17] ^= 1
    doubled = Dataset.of_pictures(np.concatenate([train.pictures, copies]), 1, [*train.labels] * 2)
    found = bench_of(doubled).audit(Settings())["duplicates"]
    assert pairs_in(found) >= {(100 + row, row, False) for row in range(100)}


def test_a_sweep_does_not_count_a_blank_as_right():
    train = digits("train", 3)
    test = Dataset.of_pictures(np.array([train.pictures[0], 0 * train.pictures[0]]), 1, ["0", "0"])
    curve = bench_of(train, test).sweep(Settings(), "euclidean", 1).test
    assert (curve.errors(1), curve.right(1)) == (0, 0.5)


def test_a_flipped_label_and_a_scribble_head_their_lists():
    train = digits("train", 40)
    labels = train.labels.copy()
    labels[3] = "7"
    noise = np.random.default_rng(0).integers(0, 2, (32, 32), np.uint8)
    bench = bench_of(planted(replace(train, labels=labels), [0], ["4"], lambda _: noise))
    found = bench.audit(Settings())
    assert (3, "0") in [
        (finding.row, finding.suggested) for finding in found["suspects"] if finding.score > 0.8
    ]
    assert [finding.row for finding in found["outliers"]][:1] == [400]


@given(set_pairs())
def test_harmful_samples_by_brute_force(pair):
    bench, settings = bench_of(*pair), Settings(3, "euclidean")
    found, result = bench.audit(settings)["harmful"], bench.evaluate(settings)
    expected = {
        (voter, row)
        for row in range(len(pair[1]))
        for voter in result.found.rows[row, :3]
        if pair[0].labels[voter] == result.predicted[row] != pair[1].labels[row]
    }
    assert {(finding.row, row) for finding in found for row in finding.related} == expected
    assert [f.score for f in found] == sorted((len(f.related) for f in found), reverse=True)


def test_a_training_query_has_no_part_in_its_own_class():
    train = Dataset.of_pictures(
        np.array([0, 10, 20, 90], np.uint8).reshape(-1, 1, 1), 255, list("aaab")
    )
    bench, settings = bench_of(train), Settings(metric="euclidean")
    np.testing.assert_allclose(bench.class_distances(settings, 0), [[15, 90], [15, 90]])
    np.testing.assert_allclose(bench.class_distances(settings, 3), [[80, np.nan], [80, np.nan]])
    assert "optimistic" in bench.judged_by(replace(settings, prototypes="centroids"))


def test_the_least_possible_error_is_under_every_error_in_the_table(knn):
    report = knn("sweep", "--metric", "euclidean", "--metric", "gradient", "--format", "json").json
    least, reached = (
        report["bayes_error"],
        min(cell["loo_error_rate"] for cell in report["results"]),
    )
    assert 0 < least["low"] <= least["high"] <= reached

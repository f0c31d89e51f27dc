from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sample_data import bench_of, flat, set_pairs
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.models import Model
from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Settings
from knn_tui.vote.predictions import Predictions

ks = st.integers(1, 7)


def untied(pair, k):
    """scikit-learn orders equal distances as it likes, so leave out queries where that matters."""
    train, test = pair
    distances = np.sort(metrics.pairwise_distances(flat(test), flat(train)))
    clear = distances[:, k] - distances[:, k - 1] > 1e-6
    assume(clear.any())
    return train, test.take(clear)


@pytest.mark.parametrize("vote, weights", [("majority", "uniform"), ("distance", "distance")])
@given(set_pairs(depths=(16, 255)), ks)
def test_agrees_with_scikit_learn(vote, weights, pair, k):
    train, test = untied(pair, k)
    result = bench_of(train, test).evaluate(Settings(k, "euclidean", vote, "label"))
    peer = KNeighborsClassifier(k, weights=weights, algorithm="kd_tree").fit(
        flat(train), train.labels
    )
    assert result.predicted.tolist() == peer.predict(flat(test)).tolist()
    np.testing.assert_allclose(
        result.predictions.confidence, peer.predict_proba(flat(test)).max(axis=1)
    )


@given(set_pairs(depths=(16, 255)), ks)
def test_mean_agrees_with_scikit_learn(pair, k):
    train, test = untied(pair, k)
    result = bench_of(train, test).evaluate(Settings(k, "euclidean", "mean"))
    expected = (
        KNeighborsRegressor(k).fit(flat(train), train.labels.astype(float)).predict(flat(test))
    )
    truth = test.labels.astype(float)
    np.testing.assert_allclose(result.estimates, expected)
    assert result.regression() == pytest.approx(
        (
            metrics.mean_absolute_error(truth, expected),
            metrics.root_mean_squared_error(truth, expected),
        )
    )


@pytest.mark.parametrize("ties", ["nearest", "label"])
@pytest.mark.parametrize("priors", [None, (), (("0", 0.6),)])
@given(set_pairs(), ks)
def test_ties_and_class_weights_by_brute_force(ties, priors, pair, k):
    train, test = pair
    vote = "majority" if priors is None else "balanced"
    result = bench_of(train, test).evaluate(Settings(k, "euclidean", vote, ties, priors or ()))
    sizes, prior = (
        Counter(train.labels),
        {"0": 0.6, "1": 0.2, "2": 0.2} if priors else Counter("012"),
    )
    for row, neighbours in enumerate(train.labels[result.found.rows]):
        totals = {
            label: round(count * (1 if priors is None else prior[label] / sizes[label]), 10)
            for label, count in Counter(neighbours).items()
        }
        leaders = [label for label, total in totals.items() if total == max(totals.values())]
        assert result.predicted[row] == (leaders[0] if ties == "nearest" else min(leaders))
        assert result.tied[row] == (len(leaders) > 1)


@given(set_pairs(), ks, st.sampled_from([0, 0.5, 0.6, 2 / 3, 1]), st.floats(0, 500), st.booleans())
def test_rejections_are_counted_apart_from_errors(pair, k, share, distance, veto):
    train, test = pair
    rule = Settings(
        k, "euclidean", "veto" if veto else "majority", min_share=share, max_distance=distance
    )
    result = bench_of(train, test).evaluate(rule)
    counts = [Counter(labels).most_common(1)[0] for labels in train.labels[result.found.rows]]
    rejected = [
        count / k < (1 if veto else share) or nearest > distance
        for (_, count), nearest in zip(counts, result.found.distances[:, 0], strict=True)
    ]
    wrong = [
        not out and top != label
        for out, (top, _), label in zip(rejected, counts, test.labels, strict=True)
    ]
    for row in range(len(test)):
        assert tuple(result.count(row))[:3] == (
            sum(wrong[: row + 1]),
            sum(rejected[: row + 1]),
            row + 1,
        )
        assert (result.predicted[row] is None) == rejected[row] == bool(result.refusal(row))


@given(set_pairs(), ks)
def test_confusion_agrees_with_scikit_learn(pair, k):
    result = bench_of(*pair).evaluate(Settings(k, "euclidean"))
    truth, confusion = pair[1].labels, result.confusion
    labels = confusion.classes
    matrix = [[confusion.cells[a, b] for b in labels] for a in labels]
    assert matrix == metrics.confusion_matrix(truth, result.predicted, labels=labels).tolist()
    expected = metrics.precision_recall_fscore_support(
        truth, result.predicted, average=None, zero_division=np.nan
    )
    ours = [list(map(measure, labels)) for measure in (confusion.precision, confusion.recall)]
    np.testing.assert_allclose(np.array(ours, float), expected[:2])


@given(set_pairs())
def test_fixed_and_broken(pair):
    bench, truth = bench_of(*pair), pair[1].labels
    before, after = (bench.evaluate(Settings(k, "euclidean")) for k in (1, 5))
    was, now = before.predicted == truth, after.predicted == truth
    fixed, broken = after.changes_since(before)
    assert (fixed.tolist(), broken.tolist()) == (
        np.where(~was & now)[0].tolist(),
        np.where(was & ~now)[0].tolist(),
    )


def test_predictions_from_elsewhere_are_judged_like_a_rules():
    train, test = line_of(["a", "b"], [1, 9]), line_of(["a", "b", "b"], [2, 8, 9])
    settings = Settings(1, "euclidean")
    found = bench_of(train, test).evaluate(settings).found
    theirs = Predictions(["b", "c"], np.array([0, 0, 1]), np.ones(3), np.zeros(3, bool))
    result = Evaluation(
        settings, train, test, found, Model(theirs, None, np.inf, np.zeros(3, bool))
    )
    assert (result.predicted.tolist(), result.wrong.tolist()) == (list("bbc"), [True, False, True])
    assert result.confusion.classes == list("abc") and result.votes(0) == {}


def line_of(labels, values):
    return Dataset.of_pictures(np.array(values, np.uint8).reshape(-1, 1, 1), 255, labels)


def test_exact_matches_vote_alone():
    train = line_of(["a", "b", "b", "b"], [10, 11, 11, 9])
    result = bench_of(train, line_of(["a"], [10])).evaluate(Settings(4, "euclidean", "distance"))
    assert result.votes(0) == {"a": 1}


def test_labels_sort_as_numbers_in_a_tie():
    bench = bench_of(line_of(["10", "9"], [5, 7]), line_of(["9"], [4]))
    winners = [
        bench.evaluate(Settings(2, "euclidean", ties=t)).predicted[0] for t in ("nearest", "label")
    ]
    assert winners == ["10", "9"]


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"vote": "mean"}, "numeric labels.*'a'"),
        ({"vote": "balanced", "priors": (("z", 0.5),)}, "prior for z"),
        ({"vote": "balanced", "priors": (("a", 1.0),)}, "leave nothing"),
    ],
)
def test_rules_that_cannot_apply(changes, message):
    with pytest.raises(UsageError, match=message):
        bench_of(line_of(["a", "b"], [1, 2])).evaluate(Settings(1, "euclidean", **changes))

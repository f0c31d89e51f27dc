"""Scores that do not flatter: rejections, skewed classes, causes, and two models side by side."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score, recall_score

import knn_tui
from knn_tui.analysis.models import mcnemar

X, Y = load_iris(return_X_y=True)


def columns(result):
    return ([each[key] or "?" for each in result["results"]] for key in ("label", "predicted"))


@pytest.fixture
def iris(tmp_path):
    np.savez(tmp_path / "a.npz", x=X, y=Y)
    return tmp_path / "a.npz"


def test_rejections_are_in_the_headline_the_matrix_and_recall(knn, iris):
    result = knn_tui.evaluate(iris, k=15, vote="veto")
    recalls = recall_score(*columns(result), labels=[*"012"], average=None)
    assert [each["recall"] for each in result["classes"]] == pytest.approx(recalls)
    right, wrong, rejected = (result[key] for key in ("right", "errors", "rejected"))
    assert right + wrong + rejected == 150 and rejected > 10
    text = knn("evaluate", iris, "-k", 15, "--vote", "veto").out
    assert f"right {right} / 150" in text and f"wrong {wrong}  rejected {rejected}" in text
    assert ["rejected", "recall", "precision"] in [line.split()[-3:] for line in text.splitlines()]


def test_skewed_classes_get_a_balanced_score_and_a_k_that_is_no_guess(knn, tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 4))
    y = 1 * (random.random(1500) < 1 / (1 + np.exp(3 - x[:, 0])))
    np.savez(path := tmp_path / "a.npz", x=x, y=y)
    result = knn_tui.evaluate(path)
    assert result["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(*columns(result)))
    assert result["commonest_class_error_rate"] == pytest.approx(y.mean())
    assert "always answering 0" in knn("evaluate", path).out
    sweep = knn("sweep", path, "--metric", "euclidean", "--format", "json").json
    best = max(each["loo_balanced_accuracy"] for each in sweep["results"])
    assert sweep["recommended"]["loo_balanced_accuracy"] == best > 0.5


def test_each_cause_says_what_was_measured():
    x, y, said = X.copy(), Y.copy(), Y.copy()
    y[0], x[1] = 1, x[1] - 3  # a wrong label, and a sample far from all
    said[1:3], y[3], said[3] = 2, 0, 0
    hard = next(
        r["index"] for r in knn_tui.evaluate(X, Y)["results"] if r["predicted"] != r["label"]
    )
    said[hard] = 3 - Y[hard]
    results = knn_tui.evaluate(x, y, predictions=said, scale="none")["results"]
    causes = [results[row]["cause"] for row in (0, 1, 2, 3)]
    assert causes == ["label", "data", "model", None]
    assert results[hard]["cause"] in ("shared", "label")


@given(st.integers(0, 300), st.integers(1, 300))
def test_mcnemars_test_is_the_exact_one(fixed, broke):
    assert mcnemar(fixed, broke) == pytest.approx(binomtest(fixed, fixed + broke).pvalue)


def test_two_models_are_compared_everywhere(knn, iris, tmp_path):
    old, new = Y.copy(), Y.copy()
    old[:12], new[[11, 60]] = 2, 2
    np.save(tmp_path / "old.npy", old), np.save(tmp_path / "new.npy", new)
    both = "--predictions", tmp_path / "old.npy", "--predictions", tmp_path / "new.npy"
    result = knn("evaluate", iris, *both, "--format", "json").json
    assert (result["errors"], result["fixed"], result["broke"]) == (2, 11, 1)
    assert [tuple(each.values()) for each in result["changes"]] == [("1", 0, 1), ("0", 11, 0)]
    assert knn_tui.evaluate(iris, predictions=new, baseline=old) == result
    assert "fixed 11 and broke 1, so it is better" in knn("evaluate", iris, *both).out
    assert knn("report", iris, tmp_path / "r.html", *both).code == 0
    assert "fixed 11 and broke 1" in (tmp_path / "r.html").read_text()

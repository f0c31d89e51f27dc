"""`import knn_tui`, against scikit-learn as the oracle."""

import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_data import greys
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import knn_tui
from knn_tui import KNNClassifier


@pytest.fixture(scope="module")
def digits():
    x_train, y_train, x_test, y_test = knn_tui.load()
    return x_train[::20], y_train[::20], x_test[:100], y_test[:100]


def test_scikit_learns_own_checks():
    results = check_estimator(KNNClassifier(), on_skip=None)
    assert sum(each["status"] == "passed" for each in results) > 40


@given(
    st.integers(0, 999),
    st.integers(1, 9),
    st.integers(1, 40),
    st.sampled_from(["uniform", "distance"]),
)
def test_euclidean_is_scikit_learns(seed, k, width, weights):
    chance = np.random.default_rng(seed)
    x, y = chance.normal(size=(80, width)), chance.choice(["b", "a", "c10", "c9"], 60)
    ours = KNNClassifier(k, weights=weights).fit(x[:60], y)
    theirs = KNeighborsClassifier(k, weights=weights, algorithm="kd_tree").fit(x[:60], y)
    assert list(ours.predict(x[50:])) == list(theirs.predict(x[50:]))
    np.testing.assert_allclose(ours.predict_proba(x[50:]), theirs.predict_proba(x[50:]), atol=1e-9)
    for queries in (x[50:], None):
        np.testing.assert_allclose(ours.kneighbors(queries), theirs.kneighbors(queries), atol=1e-9)


@pytest.mark.parametrize(
    "stored",
    [lambda x: x, lambda x: 255 - 255 * x, lambda x: (x[:, None] - 0.13) / 0.31, lambda x: x > 0],
    ids=["plain", "dark ink", "standardised", "bool"],
)
def test_images_are_compared_by_shape_however_they_are_stored(digits, stored):
    x_train, y_train, x_test, y_test = digits
    model = KNNClassifier().fit(stored(x_train), y_train)
    assert model.effective_metric_ == "elastic" and model.score(stored(x_test), y_test) > 0.93
    again = pickle.loads(pickle.dumps(model))
    assert again.predict(stored(x_test)).dtype == y_train.dtype
    np.testing.assert_array_equal(
        again.kneighbors(stored(x_test)), model.kneighbors(stored(x_test))
    )


def test_it_works_in_pipelines_and_searches(digits):
    x, y = digits[0].reshape(500, -1), digits[1]
    search = GridSearchCV(KNNClassifier(), {"metric": ["euclidean", "gradient"]}, cv=2).fit(x, y)
    assert search.best_params_ == {"metric": "gradient"}
    assert make_pipeline(StandardScaler(), KNNClassifier(1)).fit(x, y).score(x, y) == 1


def test_audit_gives_rows_in_the_callers_terms(digits):
    x_train, y_train, x_test, y_test = (each.copy() for each in digits)
    x_test[5], y_test[5], y_test[0] = x_train[9], y_train[9], 3
    y_train[y_train == 0] = [6, *[0] * (np.sum(y_train == 0) - 1)]
    names = [f"digit {word}" for word in "abcdefghij"]
    findings = knn_tui.audit(x_train, y_train, x_test, y_test, class_names=names)
    first = pandas.DataFrame(findings).groupby("kind").first()
    planted = "suspects", np.argmax(digits[1] == 0), 6, 0
    assert planted in [(f["kind"], f["index"], f["label"], f["suggested"]) for f in findings[:2]]
    assert first.loc["test_suspects", ["index", "label", "suggested"]].tolist() == [0, 3, 7]
    assert first.loc["leaks", ["index", "related"]].tolist() == [5, [9]]
    assert findings.to_frame().equals(pandas.DataFrame(findings))


def test_data_frames_are_matched_by_their_headings_and_index():
    iris = load_iris(as_frame=True)
    x, y = iris.data, pandas.Series(iris.target_names[iris.target])
    shares = pandas.get_dummies(y, dtype=float).iloc[::-1, ::-1]
    findings = knn_tui.audit(x, y, x.iloc[:, ::-1], y, predictions=shares).to_frame()
    counts = findings["kind"].value_counts()
    assert counts["leaks"] == 150 and "test_suspects" not in counts


def test_bad_arrays_are_named_as_the_caller_knows_them(digits):
    with pytest.raises(knn_tui.KnnError, match=r"^predictions\S*: has 7 rows"):
        knn_tui.audit(*digits, predictions=np.zeros(7))
    with pytest.raises(knn_tui.KnnError, match="y_train has 3 labels for 500"):
        knn_tui.audit(digits[0], [1, 2, 3])


def test_nothing_changes_in_the_host():
    script = """
import gc, os, signal, sys, warnings, numpy as np, scipy.sparse, numba, sklearn.base, PIL.Image
import sklearn.utils.validation, scipy.ndimage
def state():
    handlers = [signal.getsignal(each) for each in signal.valid_signals()]
    return (dict(os.environ), handlers, gc.get_threshold(), gc.get_freeze_count(), np.geterr(),
            list(warnings.filters), PIL.Image.MAX_IMAGE_PIXELS, np.random.get_state()[1].tolist())
before = state()
import knn_tui
x, y = (each[:200] for each in knn_tui.load()[2:])
kept = x.copy()
knn_tui.audit(x, y), knn_tui.KNNClassifier().fit(x, y).predict(x)
assert state() == before and x.flags.writeable and (x == kept).all()
assert "textual" not in sys.modules and numba.np.arraymath._HAVE_BLAS
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""
    )


def test_explore_returns_the_edits():
    script = """
import knn_tui
x, y = (each[:60] for each in knn_tui.load()[2:])
edits = knn_tui.explore(x, y, class_names=list("abcdefghij"))
print("GOT", [list(each.values()) for each in edits])
"""
    child = pexpect.spawn(sys.executable, ["-c", script], timeout=90, encoding="utf-8")
    child.expect("predicted")
    child.send("rc\r")
    child.expect("saved")
    child.send("q")
    child.expect_exact("GOT [['train', 0, None, '7_0', 7, 2, False, None]]")


def test_the_guide_runs(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.S))
    code = re.sub(r"(?m)^edits = knn_tui.explore.*$", "edits = []", code)  # it has its own test
    shutil.copytree(Path(__file__).parents[2] / "images", tmp_path / "images")
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    before, after = map(int, re.search(r"wrong labels: (\d+), then (\d+)", ran.stdout).groups())
    assert after < before / 3


@pytest.mark.parametrize("metric", ["elastic", "gradient"])
def test_the_estimator_takes_either_ink_on_any_scale_and_channels_first(metric):
    train, test = greys("train", 20), greys("test", 5)
    classifier = knn_tui.KNNClassifier(metric=metric).fit(train.pictures[:, None], train.codes)
    expected = classifier.predict(test.pictures)
    assert np.mean(expected == test.codes) > 0.8
    for x in (255 - test.pictures, test.pictures / 255, 1 - test.pictures[:, None] / 255):
        assert np.array_equal(classifier.predict(x), expected)

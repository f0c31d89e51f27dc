"""Right answers and accuracy on the real data sets."""

import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sample_data import bench_of

from knn_tui.core.settings import Settings, Source
from knn_tui.reading.loading import load

ROOT = Path(__file__).parents[1]
UCI_TABLE = [98.00, 97.38, 97.83, 97.61, 97.89, 97.77, 97.66, 97.66, 97.72, 97.55, 97.89]


def opened(path):
    loaded = load(Source(str(path)))
    return bench_of(loaded.train, loaded.test, spare=6)


@pytest.fixture(scope="module")
def on_book(book):
    return opened(book)


@pytest.fixture(scope="module")
def on_mnist(real):
    return opened(real / "mnist")


@pytest.mark.parametrize(
    "metric, errors",
    [
        ("euclidean", [13, 12, 17, 21]),
        ("manhattan", [13, 12, 17, 21]),
        ("hamming", [13, 12, 17, 21]),
        ("cosine", [11, 12, 10, 17]),
        ("tanimoto", [12, 12, 11, 17]),
    ],
)
def test_book_errors(on_book, metric, errors):
    assert [on_book.evaluate(Settings(k, metric)).count().errors for k in (1, 3, 5, 7)] == errors


def test_book_wrong_samples_and_neighbours(knn, book):
    report = knn("evaluate", book, "--metric", "euclidean", "--format", "json").json
    results = {result["name"].removesuffix(".txt"): result for result in report["results"]}
    wrong = " ".join(
        f"{n}>{r['predicted']}" for n, r in results.items() if r["predicted"] != r["label"]
    )
    assert (report["total"], report["errors"], report["rejected"]) == (946, 12, 0)
    assert (
        wrong
        == "1_86>7 3_11>9 5_42>3 5_43>6 8_11>6 8_23>3 8_36>1 8_45>1 8_68>1 9_14>1 9_60>7 9_68>5"
    )
    neighbours = [(n["name"], round(n["distance"] ** 2)) for n in results["8_11"]["neighbours"]]
    assert neighbours == [("6_53.txt", 139), ("6_73.txt", 145), ("6_70.txt", 148)]


def test_book_centroids(on_book):
    assert on_book.evaluate(Settings(1, "euclidean", prototypes="centroids")).count().errors == 70


def test_mahalanobis_copes_with_the_books_constant_pixels(on_book):
    assert (on_book.train.pictures.std(axis=0) == 0).sum() == 170
    assert on_book.evaluate(Settings(3, "mahalanobis")).count().rate < 0.1


def test_mnist_euclidean(on_mnist):
    assert [on_mnist.evaluate(Settings(k, "euclidean")).count().errors for k in (1, 3)] == [
        309,
        283,
    ]


def test_uci_table(knn, real):
    folder = real / "optdigits"
    options = ["--train", folder / "optdigits.tra", "--test", folder / "optdigits.tes"]
    options += ["--metric", "euclidean", "--ties", "label", "--format", "json"]
    evaluated = [knn("evaluate", *options, "-k", k).json["errors"] for k in range(1, 12)]
    swept = [cell["test_errors"] for cell in knn("sweep", *options, "--max-k", 11).json["results"]]
    assert [round(100 - errors / 17.97, 2) for errors in evaluated] == UCI_TABLE
    assert swept == evaluated


def test_default_settings_on_mnist(on_mnist):
    assert on_mnist.evaluate(Settings()).count().errors < 52


@pytest.mark.parametrize(
    "train, test, most",
    [
        ("book/digits.zip", "book/digits.zip", 3),
        ("optdigits/optdigits-orig.tra", "optdigits/optdigits-orig.wdep", 5),
        (None, "drawn", 10),
        ("book/digits.zip", "drawn", 18),
        ("mnist", "drawn", 10),
        ("optdigits/optdigits.tra", "book/digits.zip", 25),
    ],
)
def test_default_settings(knn, real, train, test, most):
    report = knn(
        "evaluate",
        *(["--train", real / train] if train else []),
        "--test",
        real / test,
        "--format",
        "json",
    ).json
    assert report["labelled"] == report["total"]
    assert report["errors"] + report["rejected"] <= most


@pytest.mark.parametrize("seed", range(3))
def test_flipped_labels_head_the_suspects(on_book, seed):
    train, random = on_book.train, np.random.default_rng(seed)
    flipped = random.choice(len(train), round(0.05 * len(train)), replace=False)
    labels = train.labels.copy()
    labels[flipped] = [str((int(label) + random.integers(1, 10)) % 10) for label in labels[flipped]]
    suspects = bench_of(replace(train, labels=labels)).audit(Settings())["suspects"]
    assert np.isin(
        [finding.row for finding in suspects[: len(flipped)]], flipped
    ).sum() >= 0.95 * len(flipped)


def test_the_book_has_no_exact_leak(on_book):
    assert not any(finding.exact for finding in on_book.audit(Settings())["leaks"])


def test_the_bundled_digits_are_what_the_script_builds(real):
    spec = importlib.util.spec_from_file_location("build", ROOT / "data" / "build.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    with np.load(ROOT / "data" / "digits.npz") as stored:
        for name, array in script.build(str(real / "mnist")).items():
            np.testing.assert_array_equal(stored[name], array)


def test_a_tie_for_the_last_vote_is_told(knn, book):
    results = knn("evaluate", book, "--metric", "euclidean", "--format", "json").json["results"]
    wider = knn("evaluate", book, "--metric", "euclidean", "-k", 4, "--format", "json").json[
        "results"
    ]
    tied = [
        r["name"] for r in wider if r["neighbours"][2]["distance"] == r["neighbours"][3]["distance"]
    ]
    assert [r["name"] for r in results if r.get("tie_at_k")] == tied and "9_68.txt" in tied

"""The audit finds flipped labels and copies, and spares classes that merely overlap."""

import io

import numpy as np
import pytest
from PIL import Image
from sample_data import greys
from sklearn.datasets import load_digits, load_iris, make_classification

import knn_tui


def scores(samples, labels, **options):
    found = np.zeros(len(labels))
    for each in knn_tui.audit(samples, labels, **options):
        if each["kind"] == "suspects":
            found[each["index"]] = each["score"]
    return found


def flipped(labels, seed=0):
    random, classes = np.random.default_rng(seed), labels.max() + 1
    others = (labels + random.integers(1, classes, len(labels))) % classes
    return np.where(random.random(len(labels)) < 0.05, others, labels)


def table(shares, seed):
    shape = {"n_informative": 6, "n_classes": len(shares), "class_sep": 1.3, "flip_y": 0}
    return make_classification(4000, 8, weights=shares, random_state=seed, **shape)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.93, 0.07], [0.7, 0.25, 0.05]])
def test_overlap_is_spared_and_flips_are_found(shares):
    samples, labels = table(shares, 1)
    assert np.mean(scores(samples, labels) > 0) <= 0.02
    found, planted = scores(samples, noisy := flipped(labels)), noisy != labels
    assert planted[found > 0].mean() >= 0.5 and planted[found > 0.8].mean() >= 0.8
    assert np.mean(found[planted] > 0) > 0.3
    assert np.mean(found[~planted & (labels == labels.max())] > 0) <= 0.15


def test_outcomes_that_are_partly_luck_are_seldom_accused_in_a_small_table():
    sure = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        samples = random.normal(size=(300, 6))
        risk = 1 / (1 + np.exp(1 - 0.8 * samples[:, 0]))
        sure.append(np.mean(scores(samples, (random.random(300) < risk).astype(int)) > 0.8))
    assert np.mean(sure) <= 0.02


def test_scores_are_chances():
    samples, labels = load_digits(return_X_y=True)
    found = scores(samples, noisy := flipped(labels))
    assert found[found > 0].min() >= 0.2
    assert found.sum() == pytest.approx(np.sum((found > 0) & (noisy != labels)), rel=0.1)


def test_a_class_that_cannot_be_recognised_is_named_and_not_listed(knn, tmp_path):
    random = np.random.default_rng(0)
    np.savez(tmp_path / "a.npz", x=random.normal(size=(2000, 4)), y=random.random(2000) < 0.07)
    ran = knn("audit", tmp_path / "a.npz", "--format", "json")
    assert [each["label"] for each in ran.json["unaudited"]] == ["1"] and "recognise 1" in ran.err
    assert not ran.json["suspects"]


def test_a_class_that_the_model_never_predicts_is_not_listed():
    samples, labels = load_iris(return_X_y=True)
    chances = np.array([[0, 0.6, 0.4], [0, 0.9, 0.1], [0, 0.1, 0.9]])[labels]
    assert not scores(samples, labels, predictions=chances)[:50].any()


@pytest.mark.parametrize("skewed", [False, True])
def test_amounts_are_suspect_only_far_beyond_their_neighbours(skewed):
    random = np.random.default_rng(0)
    samples = random.normal(size=(2000, 4))
    amounts = samples.sum(axis=1) / 3 + random.normal(0, 0.2, 2000)
    amounts = np.exp(amounts) if skewed else amounts
    amounts[[5, 9]] += 40
    found = scores(samples, amounts)
    assert found[[5, 9]].min() > 0.9 and np.count_nonzero(found) <= 20


def test_leaks_are_copies_and_look_alikes_are_not():
    train, test = greys("train", 300), greys("test", 100)

    def leaks(pictures):
        found = knn_tui.audit(train.pictures, train.codes, pictures, test.codes)
        return sorted(each["index"] for each in found if each["kind"] == "leaks")

    pictures = test.pictures.copy()
    assert leaks(pictures) == []
    Image.fromarray(train.pictures[1]).save(stream := io.BytesIO(), "JPEG", quality=75)
    pictures[:3] = train.pictures[0], Image.open(stream), train.pictures[2] // 8 * 8
    assert leaks(pictures) == [0, 1, 2]


def test_harmful_samples_are_in_json_only(knn):
    command = "audit", "points"
    assert knn(*command, "--format", "json").json["harmful"]
    assert "harmful" not in knn(*command).out

"""Finding planted wrong labels, and sparing the right ones.

On balanced sets the audit runs beside cleanlab, with the same features and probabilities.
"""

import warnings
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict
from sklearn.neural_network import MLPClassifier

import knn_tui
from benchmarks.common import FASHION, real

SHARE = 0.05
UNTUNED = slice(12_000, None)  # the audit's parameters were chosen on the samples before these
MODELS = {
    "logistic": LogisticRegression(max_iter=200),
    "network": MLPClassifier((128,), max_iter=20, batch_size=256, random_state=0),
}


def flips(features: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """The wrong label that each sample would get, in each way of going wrong."""
    chances = MODELS["logistic"].fit(features, labels).predict_proba(features)
    confusions = confusion_matrix(labels, chances.argmax(axis=1)) * (1 - np.eye(10))
    chances[np.arange(len(labels)), labels] = -1
    return {
        "any other class": (labels + np.random.default_rng(2).integers(1, 10, len(labels))) % 10,
        "its class's look-alike": confusions.argmax(axis=1)[labels],
        "its own look-alike": chances.argmax(axis=1),
    }


def fairness(findings: list[dict], labels: np.ndarray, noisy: np.ndarray) -> str:
    """How much is listed, how much of that was planted, and how the rarest class fares."""
    scores, planted = np.zeros(len(labels)), labels != noisy
    for each in findings:
        if each["kind"] == "suspects":
            scores[each["index"]] = each["score"]
    listed, is_rare = scores > 0, labels == np.bincount(labels).argmin()
    facts = [f"lists {listed.mean():.1%}"]
    if planted.any() and listed.any():
        facts.append(f"{planted[listed].mean():.0%} of them planted")
        facts.append(f"{listed[planted].mean():.0%} of the flips")
    if planted.any() and (sure := scores > 0.8).any():
        facts.append(f"{planted[sure].mean():.0%} of {sure.sum()} over 0.8 planted")
    facts.append(f"{listed[is_rare & ~planted].mean():.0%} of the rarest class's right labels")
    return ", ".join(facts)


def with_and_without_flips(name: str, samples: np.ndarray, labels: np.ndarray) -> None:
    random, classes = np.random.default_rng(4), labels.max() + 1
    others = (labels + random.integers(1, classes, len(labels))) % classes
    noisy = np.where(random.random(len(labels)) < SHARE, others, labels)
    for state, given in (("clean", labels), ("flipped", noisy)):
        findings = knn_tui.audit(samples, given)
        print(f"{name}, {state}: {fairness(findings, labels, given)}", flush=True)


def skewed(name: str, path: Path) -> None:
    pictures, labels = (each[UNTUNED] for each in knn_tui.load(path, no_edits=True)[:2])
    with_and_without_flips(name, pictures, labels)
    kept = ~np.isin(labels, (4, 7)) | (np.random.default_rng(5).random(len(labels)) < 0.05)
    with_and_without_flips(f"{name} with two rare classes", pictures[kept], labels[kept])


def overlapping() -> None:
    for shares in ([0.5, 0.5], [0.93, 0.07], [0.6, 0.3, 0.07, 0.03]):
        for apart in (0.7, 1.2):
            table = make_classification(
                10_000,
                12,
                n_informative=6,
                n_classes=len(shares),
                weights=shares,
                class_sep=apart,
                flip_y=0,
                random_state=7,
            )
            with_and_without_flips(f"a table of {shares}, {apart} apart", *table)


def compare(name: str, path: Path) -> None:
    pictures, labels = (each[UNTUNED] for each in knn_tui.load(path, no_edits=True)[:2])
    features = PCA(64, random_state=0).fit_transform(pictures.reshape(-1, 784) / np.float32(255))
    flipped = np.random.default_rng(3).choice(len(labels), round(SHARE * len(labels)), False)

    def missed(ranked: object) -> int:
        return len(flipped) - int(np.isin(np.array(ranked)[: len(flipped)], flipped).sum())

    for way, wrong in flips(features, labels).items():
        noisy = labels.copy()
        noisy[flipped] = wrong[flipped]
        for model_name, model in MODELS.items():
            chances = cross_val_predict(model, features, noisy, method="predict_proba")
            findings = knn_tui.audit(pictures, noisy, predictions=chances, features=features)
            ours = missed([each["index"] for each in findings if each["kind"] == "suspects"])
            theirs = min(
                missed(np.argsort(get_label_quality_scores(noisy, chances, method=method)))
                for method in ("self_confidence", "normalized_margin")
            )
            print(
                f"{name}, {way}, {model_name}: of {len(flipped)} knn-tui misses {ours}, "
                f"cleanlab at its best {theirs}: {ours / theirs:.2f}; "
                + fairness(findings, labels, noisy),
                flush=True,
            )


def main() -> None:
    warnings.simplefilter("ignore")  # the small models stop before they converge
    overlapping()
    for name, path in (("MNIST", real("mnist")), ("Fashion-MNIST", FASHION)):
        skewed(name, path)
        compare(name, path)

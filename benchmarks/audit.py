"""Finding planted wrong labels, beside cleanlab. Both get the same features and probabilities."""

import warnings
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores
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
                f"cleanlab at its best {theirs}: {ours / theirs:.2f}",
                flush=True,
            )


def main() -> None:
    warnings.simplefilter("ignore")  # the small models stop before they converge
    compare("MNIST", real("mnist"))
    compare("Fashion-MNIST", FASHION)

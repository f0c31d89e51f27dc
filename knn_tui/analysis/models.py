"""Another model's verdicts, and what the neighbours suggest about each of its errors."""

from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, is_known, objects, some_rows
from knn_tui.reading.record import ModelOutput, Presentation
from knn_tui.search.cached_search import CachedSearch
from knn_tui.vote.predictions import Predictions

CAUSES = {
    "label": "the audit doubts the label: suspect the label",
    "data": "no training sample is near: suspect missing training data",
    "model": "the neighbours agree with the label: suspect the model",
    "shared": "the neighbours make the same mistake",
    "unsure": "the neighbours give no verdict",
    "third": "the neighbours name a third class",
}
SHORT_CAUSES = {
    "label": "label",
    "data": "far",
    "model": "model alone",
    "shared": "k-NN too",
    "unsure": "k-NN rejects",
    "third": "third class",
}
USUAL = 0.99  # the share of training samples whose nearest other is not called far


class Model(NamedTuple):
    """Another model's verdicts on some samples, and what is needed to explain its errors."""

    predictions: Predictions
    earlier: Predictions | None  # those of the model that it is compared with
    far: float  # beyond this distance, a neighbour explains nothing
    is_doubted: Array  # where the audit finds the label more likely wrong than right


def far_distance(train: Dataset, metric: str, search: CachedSearch) -> float:
    if len(train) < 2:
        return np.inf
    found = search.ask(metric, train, train.take(some_rows(len(train), 1000)), 1, own=True)
    return float(np.quantile(found.distances[:, 0], USUAL))


def causes_of(
    model: Model, by_model: Array, by_neighbours: Array, labels: Array, nearest: Array
) -> Array:
    """For each sample, the first of CAUSES that holds, should the model be wrong about it."""
    holds = [
        model.is_doubted,
        nearest > model.far,
        by_neighbours == labels,
        by_neighbours == by_model,
        ~is_known(by_neighbours),
        np.ones(len(labels), bool),
    ]
    return objects(CAUSES)[np.argmax(holds, axis=0)]


def mcnemar(fixed: int, broke: int) -> float:
    """The chance of so uneven a split if two models were equally good: the exact two-sided test."""
    from scipy.special import bdtr

    return (
        min(1.0, 2 * float(bdtr(min(fixed, broke), fixed + broke, 0.5))) if fixed + broke else 1.0
    )


def predictions_of(
    output: ModelOutput, samples: Dataset, presentation: Presentation
) -> Predictions:
    rows, added = np.searchsorted(output.indexes, samples.indexes), samples.indexes < 0
    return Predictions(
        [str(presentation.shown(label)) for label in output.classes],
        output.winners[rows],
        output.confidence[rows],
        np.zeros(len(rows), bool),
        probabilities=None if output.probabilities is None else output.probabilities[rows],
    ).refusing(added, lambda _: "the model has not seen it")

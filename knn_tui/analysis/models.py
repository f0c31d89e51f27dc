"""Another model's verdicts, and what the neighbours suggest about each of its errors."""

import numpy as np

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.reading.record import ModelOutput, Presentation
from knn_tui.search.cached_search import CachedSearch
from knn_tui.vote.predictions import Predictions

CAUSES = {
    "label": "the neighbours agree with the model: suspect the label",
    "model": "the neighbours agree with the label: suspect the model",
    "data": "nothing like it is near: training data is missing",
}
SHORT_CAUSES = {
    "label": "suspect the label",
    "model": "suspect the model",
    "data": "nothing is near",
}
USUAL = 0.99  # the share of training samples whose nearest other is not called far


def far_distance(train: Dataset, metric: str, search: CachedSearch) -> float:
    if len(train) < 2:
        return np.inf
    found = search.ask(metric, train, train.take(some_rows(len(train), 1000)), 1, own=True)
    return float(np.quantile(found.distances[:, 0], USUAL))


def causes_of(
    wrong: Array, by_model: Array, by_neighbours: Array, labels: Array, far: Array
) -> Array:
    """One of CAUSES for each wrong sample. Neighbours of a third class are not like it."""
    causes = np.select(
        [far, by_neighbours == by_model, by_neighbours == labels],
        ["data", "label", "model"],
        "data",
    )
    return np.where(wrong, causes.astype(object), np.array(None))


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

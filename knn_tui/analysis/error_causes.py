"""What the neighbours suggest about each error of another model."""

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.layout.evidence import some_rows
from knn_tui.neighbours.cached_search import CachedSearch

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

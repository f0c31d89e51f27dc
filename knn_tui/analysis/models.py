"""What another model said, as predictions for some samples."""

import numpy as np

from knn_tui.dataset import Dataset
from knn_tui.decisions.predictions import Predictions
from knn_tui.layout.record import ModelOutput, Presentation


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

"""How the error falls as the training set grows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Dataset, some_rows
from knn_tui.core.progress import report, silenced

MOST_JUDGED = 2000  # samples at each size
HALVINGS = 7


class LearningPoint(NamedTuple):
    size: int
    errors: int
    judged: int

    @property
    def rate(self) -> float:
        return self.errors / max(self.judged, 1)


def learning_curve(
    train: Dataset, tested: Dataset, k: int, classify: Callable[[Dataset, Dataset], Evaluation]
) -> list[LearningPoint]:
    """Each subset has half the samples of the next, and the classes in the same shares."""
    chance, turns = np.random.RandomState(0), np.empty(len(train))
    for rows in train.members:
        turns[rows] = (chance.permutation(len(rows)) + 0.5) / len(rows)
    order, least = np.argsort(turns, kind="stable"), max(4 * k, len(train.classes))
    sizes = [size for n in range(HALVINGS, -1, -1) if (size := len(train) >> n) >= least or not n]
    judged, lessons = tested.take(some_rows(len(tested), MOST_JUDGED)), []
    for done, size in enumerate(sizes):
        report("learning from fewer samples", done, len(sizes))
        with silenced():
            count = classify(train.take(np.sort(order[:size])), judged).count()
        lessons.append(LearningPoint(size, count.errors, count.labelled))
    return lessons

"""Verdicts on a set of samples, whoever gave them: a rule, or another model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array


class Refusal(NamedTuple):
    samples: Array  # true for those that get no verdict
    reason: Callable[[int], str]  # for one of them


@dataclass(frozen=True)
class Predictions:
    """Each array has one row for each sample."""

    classes: list[str]
    winners: Array  # positions in `classes`
    confidence: Array  # from 0 to 1; for a vote, the winner's share of the weight; or NaN
    tied: Array
    weights: Array | None = None  # of each neighbour that voted, nearest first
    estimates: Array | None = None  # a regression's values
    probabilities: Array | None = None  # a model's, for each of `classes`
    refusals: tuple[Refusal, ...] = ()  # the first that applies is the one that is told

    def refusing(self, samples: Array, reason: Callable[[int], str]) -> Predictions:
        """With one more refusal, which goes before the others."""
        return replace(self, refusals=(Refusal(samples, reason), *self.refusals))

    @property
    def rejected(self) -> Array:
        nobody = np.zeros(len(self.winners), bool)
        return np.logical_or.reduce([nobody, *(refusal.samples for refusal in self.refusals)])

    def said(self, row: int) -> str:
        """Like `7 (98 %)`."""
        sure = self.confidence[row]
        return self.classes[self.winners[row]] + (
            "" if np.isnan(sure) else f" ({100 * sure:.0f} %)"
        )

    def chances_of(self, classes: list[str]) -> Array:
        """A column for each class. A bare verdict counts as a probability of 1."""
        places = {label: at for at, label in enumerate(classes)}
        chances = np.zeros((len(self.winners), len(classes) + 1), np.float32)
        columns = np.array([places.get(label, -1) for label in self.classes])
        if self.probabilities is None:
            chances[np.arange(len(chances)), columns[self.winners]] = 1
        else:
            chances[:, columns] = self.probabilities
        return chances[:, :-1]

    def reason(self, row: int) -> str | None:
        """Why a sample was rejected, if it was."""
        return next((each.reason(row) for each in self.refusals if each.samples[row]), None)

"""Verdicts on a set of samples, whoever gave them: a rule, or another model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from knn_tui.dataset import Array


class Refusal(NamedTuple):
    samples: Array  # true for those that get no verdict
    reason: Callable[[int], str]  # for one of them


@dataclass(frozen=True)
class Predictions:
    """Each array has one row for each sample."""

    classes: list[str]
    winners: Array  # positions in `classes`
    confidence: Array  # from 0 to 1; for a vote, the winner's share of the weight
    tied: Array
    weights: Array | None = None  # of each neighbour that voted, nearest first
    estimates: Array | None = None  # a regression's values
    refusals: tuple[Refusal, ...] = ()  # the first that applies is the one that is told

    def refusing(self, samples: Array, reason: Callable[[int], str]) -> "Predictions":
        """With one more refusal, which goes before the others."""
        return replace(self, refusals=(Refusal(samples, reason), *self.refusals))

    @property
    def rejected(self) -> Array:
        nobody = np.zeros(len(self.winners), bool)
        return np.logical_or.reduce([nobody, *(refusal.samples for refusal in self.refusals)])

    def reason(self, row: int) -> str | None:
        """Why a sample was rejected, if it was."""
        return next((each.reason(row) for each in self.refusals if each.samples[row]), None)

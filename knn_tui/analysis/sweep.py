"""The error for every k under one metric, and what follows from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import chunks, report, silenced
from knn_tui.core.settings import VOTES, Settings
from knn_tui.search.neighbours import Neighbours
from knn_tui.vote.rules import predict
from knn_tui.vote.tally import tally

CLEARLY_FEWER = 0.95
MOST_AT_ONCE = 12_000_000  # neighbours; a longer sweep keeps only their verdicts


class Tradeoff(NamedTuple):
    threshold: float
    rejected: float  # the share of samples that is rejected
    error: float  # the error rate among the rest


@dataclass(frozen=True)
class Curve:
    """One row for each labelled sample with ink, and one column for each k from 1."""

    wrong: Array
    shares: Array  # the winner's, in whole twentieths
    nearest: Array  # each sample's distance to its first neighbour
    codes: Array  # its label, among the training set's classes
    total: int  # the labelled samples, with ink or not, as `evaluate` counts them

    @classmethod
    def of(cls, found: Neighbours, train: Dataset, test: Dataset, settings: Settings) -> Curve:
        weights = predict(found, train, settings).weights
        assert weights is not None
        voters = train.codes[found.rows[:, : settings.k]]
        votes = tally(voters, weights, settings.ties, every_k=True)
        codes = test.codes_in(train.classes)
        wrong = votes.winners != codes[:, None]
        shares, labelled = (votes.shares * 20 + 1e-8).astype(np.uint8), test.codes >= 0
        rows = labelled & ~test.blank
        return cls(
            wrong[rows], shares[rows], found.distances[rows, 0], codes[rows], int(labelled.sum())
        )

    @classmethod
    def joined(cls, parts: list[Curve]) -> Curve:
        columns = zip(*((p.wrong, p.shares, p.nearest, p.codes) for p in parts), strict=True)
        wrong, shares, nearest, codes = map(np.concatenate, columns)
        return cls(wrong, shares, nearest, codes, sum(part.total for part in parts))

    @cached_property
    def _errors(self) -> list[int]:
        return np.count_nonzero(self.wrong, axis=0).tolist()

    def __len__(self) -> int:
        return self.wrong.shape[1]

    def errors(self, k: int) -> int:
        return self._errors[k - 1]

    def rate(self, k: int) -> float:
        return self.errors(k) / max(self.total, 1)

    @cached_property
    def _class_sizes(self) -> Array:
        """For each sample, the size of its class."""
        return np.bincount(self.codes + 1)[self.codes + 1]

    @cached_property
    def commonest_errors(self) -> int:
        """Of always answering the commonest class."""
        return len(self.codes) - int(self._class_sizes.max(initial=0))

    def balanced_error(self, k: int) -> float:
        """The mean of the classes' error rates."""
        weights = 1 / self._class_sizes
        return float(weights @ self.wrong[:, k - 1] / max(weights.sum(), 1))

    def beats_commonest(self, k: int) -> bool:
        return self.errors(k) <= CLEARLY_FEWER * self.commonest_errors

    def cost(self, k: int) -> tuple[bool, float, int]:
        """The lower the better. A k that is no better than the commonest class may just be
        answering that, so among such the classes count equally."""
        if self.beats_commonest(k):
            return False, self.errors(k), k
        return True, self.balanced_error(k), k

    def right(self, k: int) -> float:
        """The share that is classified rightly. A blank image is neither right nor wrong."""
        return (len(self.wrong) - self.errors(k)) / max(self.total, 1)

    def interval(self, k: int) -> tuple[float, float]:
        return wilson(self.errors(k), self.total)

    def by_share(self, k: int) -> list[Tradeoff]:
        """What each minimum vote share would cost and gain."""
        shares = self.shares[:, k - 1]
        return [self._tradeoff(k, limit / 20, shares >= limit) for limit in np.unique(shares)]

    def by_distance(self, k: int) -> list[Tradeoff]:
        """Likewise for maximum distances."""
        kept = [1, 0.99, 0.98, 0.95, 0.9, 0.8, 0.7, 0.5]
        limits = np.unique(np.quantile(self.nearest, kept) if len(self.nearest) else [])[::-1]
        return [self._tradeoff(k, limit, self.nearest <= limit) for limit in limits]

    def _tradeoff(self, k: int, threshold: float, accepted: Array) -> Tradeoff:
        error = self.wrong[accepted, k - 1].mean()
        return Tradeoff(float(threshold), float(1 - accepted.mean()), float(error))


@dataclass(frozen=True)
class Sweep:
    settings: Settings  # with k at the bound
    training: Curve  # by leave-one-out
    test: Curve | None

    @property
    def title(self) -> str:
        return f"{self.settings.metric} {self.settings.scale}".strip()

    @cached_property
    def best_k(self) -> int:
        return min(range(1, len(self.training) + 1), key=self.training.cost)


def curve(
    train: Dataset, samples: Dataset, settings: Settings, find: Callable[[Dataset], Neighbours]
) -> Curve:
    if len(samples) * settings.k <= MOST_AT_ONCE:
        return Curve.of(find(samples), train, samples, settings)
    curves = []
    for part in chunks(len(samples), MOST_AT_ONCE // settings.k // 4 + 1):
        report("sweeping", part.start, len(samples))
        with silenced():
            curves.append(Curve.of(find(some := samples.take(part)), train, some, settings))
    return Curve.joined(curves)


def wilson(errors: int, total: int) -> tuple[float, float]:
    """Wilson's 95 % interval for an error rate."""
    z, n = 1.959963984540054, max(total, 1)
    p = errors / n
    middle, half = p + z * z / (2 * n), z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    return max(0, (middle - half) / (1 + z * z / n)), min(1, (middle + half) / (1 + z * z / n))


def swept(settings: Settings, metric: str, bound: int) -> Settings:
    """What a sweep varies from: all samples vote, and nothing is rejected."""
    rule = VOTES[settings.vote]
    if rule.regresses:
        raise UsageError(f"a sweep counts errors, so it needs a rule other than {settings.vote}")
    vote = rule.without_rejection or settings.vote
    return Settings(bound, metric, vote, settings.ties, settings.priors, scale=settings.scale)


def recommended(sweeps: list[Sweep]) -> Sweep:
    """The fewest leave-one-out errors; of equals, the smaller k. The test set has no say."""
    return min(sweeps, key=lambda sweep: sweep.training.cost(sweep.best_k))


def bayes_range(nearest_error: float, classes: int) -> tuple[float, float]:
    """Cover and Hart's R* ≤ R ≤ R*(2 − R*·c/(c − 1)), solved for the Bayes error R*."""
    chance = (classes - 1) / classes
    if nearest_error >= chance:
        return chance, chance
    return chance * (1 - math.sqrt(1 - nearest_error / chance)), nearest_error


def least_possible_error(sweeps: list[Sweep], classes: int) -> tuple[float, float]:
    """The range of the Bayes error, which is no higher than any error that was in fact reached."""
    low, high = bayes_range(min(sweep.training.rate(1) for sweep in sweeps), classes)
    reached = min(each.training.rate(k + 1) for each in sweeps for k in range(len(each.training)))
    return min(low, reached), min(high, reached)

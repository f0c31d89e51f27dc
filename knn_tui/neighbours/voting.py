"""From neighbours to verdicts. One pass gives the verdict for every k up to the largest."""

from dataclasses import dataclass

import numpy as np

from knn_tui.compiled import kernel
from knn_tui.dataset import Array, Dataset
from knn_tui.errors import UsageError
from knn_tui.neighbours.search import Neighbours
from knn_tui.settings import VOTES, Settings

CLOSE = 1e-12  # totals within this share of each other are tied, whatever their rounding


@dataclass(frozen=True)
class Tally:
    """One row for each query, and one column for each k that was asked for."""

    winners: Array  # codes in the training set's classes
    shares: Array  # the winner's share of all the weight
    tied: Array


def weigh(found: Neighbours, train: Dataset, settings: Settings) -> tuple[Array, Array]:
    """The class and the weight of each neighbour that votes."""
    codes = train.codes[found.rows[:, : settings.voters]]
    rule = VOTES[settings.vote].load()
    return codes, rule(codes, found.distances[:, : settings.voters], train, settings)


def tally(found: Neighbours, train: Dataset, settings: Settings, every_k: bool = False) -> Tally:
    codes, weights = weigh(found, train, settings)
    shape = len(codes), settings.voters if every_k else 1
    result = Tally(np.empty(shape, np.int32), np.empty(shape), np.empty(shape, bool))
    totals, ranks = np.zeros(len(train.classes)), np.zeros(len(train.classes), np.int64)
    by_label = settings.ties == "label"
    _tally(codes, weights, by_label, totals, ranks, result.winners, result.shares, result.tied)
    return result


def numeric(labels: list[str]) -> Array:
    try:
        values = np.array([float(label) for label in labels])
    except ValueError as error:
        raise UsageError(f"the mean rule needs numeric labels: {error}") from None
    if not (np.abs(values) < 1e100).all():
        raise UsageError("the mean rule needs labels that are finite numbers")
    return values


@kernel
def _tally(
    codes: Array,
    weights: Array,
    by_label: bool,
    totals: Array,
    ranks: Array,
    winners: Array,
    shares: Array,
    tied: Array,
) -> None:
    """Add the votes one by one. Only the class that just gained can take the lead."""
    k = codes.shape[1]
    skipped = k - winners.shape[1]
    for q in range(len(codes)):
        leader, runner_up, cast = codes[q, 0], 0.0, 0.0
        for j in range(k):
            code = codes[q, j]
            if totals[code] == 0:
                ranks[code] = code if by_label else j
            totals[code] += weights[q, j]
            cast += weights[q, j]
            if code != leader:
                lead = (totals[code] - totals[leader]) / cast
                if lead > CLOSE or (lead >= -CLOSE and ranks[code] < ranks[leader]):
                    leader, code = code, leader
                if totals[code] > runner_up:
                    runner_up = totals[code]
            if j >= skipped:
                winners[q, j - skipped] = leader
                shares[q, j - skipped] = totals[leader] / cast
                tied[q, j - skipped] = totals[leader] - runner_up <= CLOSE * cast
        for j in range(k):
            totals[codes[q, j]] = 0

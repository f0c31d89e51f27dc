"""Counting votes. One pass gives the verdict for every k up to the largest."""

from dataclasses import dataclass

import numpy as np

from knn_tui.compiled import kernel
from knn_tui.dataset import Array

CLOSE = 1e-12  # totals within this share of each other are tied, whatever their rounding


@dataclass(frozen=True)
class Tally:
    """One row for each query, and one column for each k that was asked for."""

    winners: Array  # codes in the training set's classes
    shares: Array  # the winner's share of all the weight
    tied: Array


def tally(codes: Array, weights: Array, ties: str, every_k: bool = False) -> Tally:
    """`codes` and `weights` hold the class and the weight of each voter, nearest first."""
    shape, classes = (len(codes), codes.shape[1] if every_k else 1), codes.max(initial=0) + 1
    result = Tally(np.empty(shape, np.int32), np.empty(shape), np.empty(shape, bool))
    totals, ranks = np.zeros(classes), np.zeros(classes, np.int64)
    by_label = ties == "label"
    _tally(codes, weights, by_label, totals, ranks, result.winners, result.shares, result.tied)
    return result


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

"""Counting votes. One pass gives the verdict for every k up to the largest."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.progress import in_parallel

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

    def work(part: slice) -> None:
        steps = _running(codes[part].T.copy(), weights[part].T.copy(), classes, ties == "label")
        for k, (leader, top, runner_up, cast) in enumerate(
            islice(steps, codes.shape[1] - shape[1], None)
        ):
            result.winners[part, k], result.shares[part, k] = leader, top / cast
            result.tied[part, k] = top - runner_up <= CLOSE * cast

    in_parallel("", len(codes), min(2**22 // classes + 1, 16384), work)
    return result


def _running(
    codes: Array, weights: Array, classes: int, by_label: bool
) -> Iterator[tuple[Array, ...]]:
    """Add the votes one by one, for all queries at once. Only the class that just gained can lead.

    Each step gives the leading class, its total, the runner-up's, and that of all the votes.
    """
    count, leader = codes.shape[1], codes[0]
    totals, ranks = np.zeros(count * classes), np.zeros(count * classes, np.int32)
    starts, runner_up, cast = np.arange(count) * classes, np.zeros(count), np.zeros(count)
    for step, (code, weight) in enumerate(zip(codes, weights, strict=True)):
        at, ahead = starts + code, starts + leader
        before = totals[at]
        ranks[at] = rank = code if by_label else np.where(before == 0, step, ranks[at])
        totals[at] = own = before + weight
        top, cast = totals[ahead], cast + weight
        takes_lead = (own - top > CLOSE * cast) | (
            (top - own <= CLOSE * cast) & (rank < ranks[ahead])
        )
        runner_up = np.maximum(runner_up, np.where(takes_lead, top, own) * (code != leader))
        leader = np.where(takes_lead, code, leader)
        yield leader, np.where(takes_lead, own, top), runner_up, cast

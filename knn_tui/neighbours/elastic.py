"""The elastic metric: the image distortion model of Keysers et al., on a gradient shortlist."""

import numpy as np

from knn_tui.compiled import kernel, use_widest_vectors
from knn_tui.dataset import Array, Dataset
from knn_tui.neighbours.deskewing import (
    MARGIN,
    SIDE,
    STRIDE,
    blank_field,
    deskewed,
    edges,
    mapped_back,
)
from knn_tui.neighbours.gradient import Gradient
from knn_tui.neighbours.metric import Rows
from knn_tui.settings import SHORTLIST

WARP = 2  # how far a patch may move, in pixels
STIFFNESS = 0.5  # the cost of a move, for each squared pixel of its length
HIGH_COST = 45  # about that of a patch on a stroke which has no partner at all

_FIRST = (MARGIN - 1) * (STRIDE + 1)  # the top left corner of the first pixel's patch
_PATCHES = SIDE * STRIDE


class Elastic(Gradient):
    """Each 3 × 3 patch of the query's edges takes its cheapest partner within ±2 pixels.

    The distance is the root of the mean cost. It is not symmetric.
    """

    shortlist = SHORTLIST

    def refine(self, queries: Rows, train: Rows, nearest: Array, keys: Array) -> Array:
        return _matched(queries.extra, train.extra, nearest)[0]

    def distances(self, keys: Array) -> Array:
        return np.sqrt(keys) / SIDE

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        cost = f"{distance**2:.2f}"
        return f"after bending, they differ by {cost}, √{cost} = {distance:.2f}"

    def cost_map(self, query: Dataset, neighbour: Dataset) -> Array:
        upright, frames = deskewed(np.concatenate([query.ink, neighbour.ink]))
        costs = _matched(upright[:1], upright[1:], np.zeros((1, 1), np.int32))[1]
        square = np.minimum(costs[:_PATCHES].reshape(SIDE, -1)[:, :SIDE] / HIGH_COST, 1)
        return mapped_back(square, frames[0], query.shape)


def _matched(queries: Array, train: Array, nearest: Array) -> tuple[Array, Array]:
    """The total cost of each pair, and the cost at each pixel of the last pair."""
    totals = np.empty(nearest.shape)
    differences, triples, costs = blank_field()
    _match(
        queries, train, nearest, blank_field(), blank_field(), differences, triples, costs, totals
    )
    return totals, costs


@kernel
def _match(
    queries: Array,
    train: Array,
    nearest: Array,
    mine: Array,
    theirs: Array,
    differences: Array,
    triples: Array,
    costs: Array,
    totals: Array,
) -> None:
    """Fields are flat, so that each move is three long runs: differences, sums of 3, sums of 9."""
    use_widest_vectors()
    for q in range(len(queries)):
        edges(queries, q, mine)
        for j in range(nearest.shape[1]):
            edges(train, np.int64(nearest[q, j]), theirs)
            for at in range(_PATCHES):
                costs[at] = np.inf
            for move in range((2 * WARP + 1) ** 2):
                down, across = move // (2 * WARP + 1) - WARP, move % (2 * WARP + 1) - WARP
                first = _FIRST + down * STRIDE + across
                toll = np.float32(STIFFNESS * (down * down + across * across))
                for at in range(_PATCHES + 2 * STRIDE):
                    x = mine[0, _FIRST + at] - theirs[0, np.uint64(first + at)]
                    y = mine[1, _FIRST + at] - theirs[1, np.uint64(first + at)]
                    differences[at] = x * x + y * y
                for at in range(_PATCHES + 2 * STRIDE):
                    triples[at] = differences[at] + differences[at + 1] + differences[at + 2]
                for at in range(_PATCHES):
                    cost = triples[at] + triples[at + STRIDE] + triples[at + 2 * STRIDE] + toll
                    costs[at] = cost if cost < costs[at] else costs[at]
            total = np.int64(0)  # in whole numbers, whose order of addition does not matter
            for row in range(SIDE):
                for column in range(SIDE):
                    total += np.int32(costs[row * STRIDE + column] * np.float32(1024))
            totals[q, j] = total / 1024

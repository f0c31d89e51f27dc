"""A k-d tree, for rows of a few real values. It finds just what brute force does."""

from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import inlined, kernel, popcount, use_widest_vectors
from knn_tui.search.kernels.heaps import beats_farthest
from knn_tui.search.kernels.measures import settled
from knn_tui.search.pruning.ordering import similar_together

LEAF = 32  # samples
DEEPEST = 64
CACHED = 2**21  # bytes


class Tree:
    """Node 1 is the root, and the children of node n are 2n and 2n + 1. Each has a box."""

    def __init__(self, vectors: Array, squared: bool) -> None:
        """The key is the sum of the `squared` differences, or else of the absolute ones."""
        self._squared, order = squared, similar_together(vectors, LEAF)
        padding = -len(order) % LEAF
        points = np.take(vectors, np.pad(order, (0, padding), "edge"), axis=0)
        self._rows = np.pad(order, (0, padding), constant_values=-1).reshape(-1, LEAF)
        # A leaf has its samples in columns, so that the sums are vectorised across them.
        leaves = points.reshape(len(self._rows), LEAF, -1).transpose(0, 2, 1)
        self._leaves = np.ascontiguousarray(leaves, np.float64)
        self._lows = _least_below(self._leaves.min(axis=2))
        self._highs = -_least_below(-self._leaves.max(axis=2))
        self._first_rows = _least_below(np.minimum.reduceat(order, range(0, len(order), LEAF)))

    def order_of(self, queries: Array) -> Array | None:
        """For a tree that outgrows the cache, similar queries follow one another."""
        if self._leaves.nbytes < CACHED:
            return None
        return similar_together(queries, 8 * LEAF)

    def search(self, queries: Array, own: Array, keys: Array, rows: Array) -> None:
        """Fill each query's row of `keys` and `rows`, in order from the farthest."""
        tree = self._leaves, self._rows, self._lows, self._highs, self._first_rows, self._squared
        room = np.empty(DEEPEST, np.int64), np.empty(DEEPEST), np.empty(LEAF)
        _search(tree, queries.astype(np.float64), room, own, keys, rows)


def _least_below(of_leaves: Array) -> Array:
    """For each node. One without any samples gets infinity."""
    count = 1 << (len(of_leaves) - 1).bit_length()
    least = np.full((2 * count, *of_leaves.shape[1:]), np.inf)
    least[count : count + len(of_leaves)] = of_leaves
    while count > 1:
        np.minimum(
            least[count : 2 * count : 2],
            least[count + 1 : 2 * count : 2],
            out=least[count // 2 : count],
        )
        count //= 2
    return least


@kernel
def _search(tree: Any, queries: Array, room: Any, own: Array, keys: Array, rows: Array) -> None:
    use_widest_vectors()
    (leaves, places, lows, highs, first_rows, squared), (nodes, bounds, totals) = tree, room
    for q in range(len(queries)):
        nodes[0], bounds[0], depth = 1, 0.0, 1
        while depth:
            depth -= 1
            node = nodes[depth]
            if not beats_farthest(keys, rows, q, bounds[depth], first_rows[node]):
                continue
            leaf = node - len(lows) // 2
            if leaf >= 0:
                near = _near_in_leaf(queries[q], leaves[leaf], squared, keys[q, 0], totals)
                while near:
                    at = popcount((near & -near) - 1)
                    near &= near - 1
                    key, row = totals[at], places[leaf, at]
                    if beats_farthest(keys, rows, q, key, row) and row >= 0 and row != own[q]:
                        _insert(keys[q], rows[q], key, row)
                continue
            left, right = _keys_to_children(queries[q], lows, highs, node, squared)
            on_top = 1 if right < left else 0  # the nearer is searched first
            nodes[depth + on_top], bounds[depth + on_top] = 2 * node + 1, right
            nodes[depth + 1 - on_top], bounds[depth + 1 - on_top] = 2 * node, left
            depth += 2


@inlined
def _insert(keys: Array, rows: Array, key: float, row: int) -> None:
    """In place of the farthest. For a few neighbours, a sorted list is quicker than a heap."""
    at = 1
    while at < len(keys) and (key < keys[at] or (key == keys[at] and row < rows[at])):
        keys[at - 1], rows[at - 1] = keys[at], rows[at]
        at += 1
    keys[at - 1], rows[at - 1] = key, row


@inlined
def _near_in_leaf(query: Array, columns: Array, squared: bool, limit: float, totals: Array) -> int:
    """Fill in each sample's key. Returns a bit for each one whose key is within the limit."""
    for at in range(LEAF):
        totals[at] = 0
    for axis in range(len(query)):
        mine = query[axis]
        for at in range(LEAF):
            apart = mine - columns[axis, at]
            totals[at] += apart * apart if squared else abs(apart)
    near = 0
    for at in range(LEAF):
        totals[at] = settled(totals[at])
        near |= int(totals[at] <= limit) << at
    return near


@inlined
def _keys_to_children(
    query: Array, lows: Array, highs: Array, node: int, squared: bool
) -> tuple[float, float]:
    """Each is summed as a point's is, and so is never more than that of a point in the box.

    For an empty box it is NaN, which beats nothing.
    """
    left = right = 0.0
    first, second = np.uint64(2 * node), np.uint64(2 * node + 1)
    for axis in range(len(query)):
        left += _outside(query[axis], lows[first, axis], highs[first, axis], squared)
        right += _outside(query[axis], lows[second, axis], highs[second, axis], squared)
    return settled(left), settled(right)


@inlined
def _outside(value: float, low: float, high: float, squared: bool) -> float:
    nearest = value if value < high else high
    apart = abs(value - (nearest if nearest > low else low))
    return apart * apart if squared else apart

"""Each query's nearest so far, as a heap with the farthest (key, row) on top."""

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import inlined, kernel, use_widest_vectors

_RUN = 64


@inlined
def beats_farthest(keys: Array, rows: Array, q: int, key: float, row: float) -> bool:
    return key < keys[q, 0] or (key == keys[q, 0] and row < rows[q, 0])


@inlined
def replace_farthest(keys: Array, rows: Array, q: int, key: float, row: int) -> None:
    at, k = 0, keys.shape[1]
    while 2 * at + 1 < k:
        child = 2 * at + 1
        if child + 1 < k:
            left, right = keys[q, child], keys[q, child + 1]
            child += (right > left) | ((right == left) & (rows[q, child + 1] > rows[q, child]))
        if keys[q, child] < key or (keys[q, child] == key and rows[q, child] < row):
            break
        keys[q, at], rows[q, at] = keys[q, child], rows[q, child]
        at = child
    keys[q, at], rows[q, at] = key, row


@kernel
def keep_nearest(tile: Array, start: int, own: Array, keys: Array, rows: Array) -> None:
    """Offer the keys of the rows from `start` on, which come after all that were offered before."""
    use_widest_vectors()
    width = tile.shape[1]
    for q in range(len(tile)):
        for run in range(0, width, _RUN):
            # Numba would compile `min` first, which a new user would have to wait for.
            length = _RUN if run + _RUN < width else width - run
            least = tile[q, run]
            for j in range(length):
                other = tile[q, np.uint64(run + j)]
                least = other if other < least else least
            if least >= keys[q, 0]:
                continue
            for j in range(run, run + length):
                if tile[q, j] < keys[q, 0] and start + j != own[q]:
                    replace_farthest(keys, rows, q, tile[q, j], start + j)

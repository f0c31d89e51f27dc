"""Sums over pairs of pixels to which a blank adds nothing, so that only the query's ink is visited.

That is a fifth of a digit. The kernels are vectorised across training samples.
"""

from typing import Any

import numpy as np

from knn_tui.compiled import aligned, kernel, popcount, use_widest_vectors
from knn_tui.dataset import Array

# What two values add to the sum.
COMMON_BITS, PRODUCT, LESSER, MATCH = range(4)


def in_columns(vectors: Array) -> Array:
    """One vector in each column, so that kernels vectorise across them."""
    return aligned(vectors.T.shape, vectors.dtype, vectors.T)


def sums(how: int, queries: Array, columns: Array) -> Array:
    """Each row of `queries`, whose blanks are skipped, against each of `in_columns`."""
    total = np.result_type(np.int32 if how == COMMON_BITS else columns, np.int32)
    # Narrow sums vectorise best, and matches cannot overflow them.
    out = aligned((len(queries), columns.shape[1]), np.uint16 if how == MATCH else total)
    room = len(columns) + 4
    _KERNELS[how](queries, columns, np.empty(room, np.uint32), np.empty(room, queries.dtype), out)
    return out.astype(total, copy=False)


def _kernel_for(how: int) -> Any:
    def add_up(queries: Array, columns: Array, places: Array, inks: Array, out: Array) -> None:
        def term(ink: Any, other: Any) -> Any:
            if how == COMMON_BITS:
                return popcount(np.uint32(ink & other))
            if how == PRODUCT:
                return ink * other
            if how == LESSER:
                return min(ink, other)
            return ((other != 0) + (other == ink)) * (ink != 0)

        use_widest_vectors()
        for q in range(len(queries)):
            totals, used = out[q], 0
            for place in range(len(columns)):
                places[used], inks[used] = place, queries[q, place]
                used += queries[q, place] != 0
            for spare in range(4):
                places[used + spare] = inks[used + spare] = 0
            for j in range(len(totals)):
                totals[j] = 0
            for at in range(0, used, 4):
                a, b, c, d = places[at], places[at + 1], places[at + 2], places[at + 3]
                qa, qb, qc, qd = inks[at], inks[at + 1], inks[at + 2], inks[at + 3]
                for j in range(len(totals)):
                    totals[j] += (
                        term(qa, columns[a, j])
                        + term(qb, columns[b, j])
                        + term(qc, columns[c, j])
                        + term(qd, columns[d, j])
                    )

    add_up.__qualname__ += str(how)  # a cache file of its own
    return kernel(add_up)


_KERNELS = [_kernel_for(how) for how in (COMMON_BITS, PRODUCT, LESSER, MATCH)]

"""Sums over pairs of pixels to which a blank adds nothing, so that only the query's ink is visited.

That is a fifth of a digit. The kernels are vectorised across training samples.
"""

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import aligned, kernel, use_widest_vectors


def in_columns(vectors: Array) -> Array:
    """One vector in each column, so that kernels vectorise across them."""
    return aligned(vectors.T.shape, vectors.dtype, vectors.T)


def products(queries: Array, columns: Array) -> Array:
    """Each row of `queries`, whose blanks are skipped, with each of `in_columns`."""
    out = aligned((len(queries), columns.shape[1]), columns.dtype, 0)
    room = len(columns) + 4
    _multiply(queries, columns, np.empty(room, np.uint32), np.empty(room, queries.dtype), out)
    return out


@kernel
def _multiply(queries: Array, columns: Array, places: Array, inks: Array, out: Array) -> None:
    use_widest_vectors()
    for q in range(len(queries)):
        totals, used = out[q], 0
        for place in range(len(columns)):
            places[used], inks[used] = place, queries[q, place]
            used += queries[q, place] != 0
        for spare in range(4):
            places[used + spare] = inks[used + spare] = 0
        for at in range(0, used, 4):
            a, b, c, d = places[at], places[at + 1], places[at + 2], places[at + 3]
            qa, qb, qc, qd = inks[at], inks[at + 1], inks[at + 2], inks[at + 3]
            for j in range(len(totals)):
                first = qa * columns[a, j] + qb * columns[b, j]
                totals[j] += first + qc * columns[c, j] + qd * columns[d, j]


def equal_inks(queries: Array, columns: Array) -> Array:
    """For each pair of rows of bytes, the number of places at which both have the same ink."""
    out, width = aligned((len(queries), columns.shape[1]), np.int32, 0), columns.shape[1]
    _count_equal(
        queries, columns, np.empty(len(columns), np.uint32), aligned((width,), np.uint8), out
    )
    return out


@kernel
def _count_equal(queries: Array, columns: Array, places: Array, counts: Array, out: Array) -> None:
    """Counts are bytes, which vectorise best, and are added to the totals before they overflow."""
    use_widest_vectors()
    for q in range(len(queries)):
        used = 0
        for place in range(len(columns)):
            places[used] = place
            used += queries[q, place] != 0
        for start in range(0, used, 252):
            stop = min(start + 252, used)
            for j in range(len(counts)):
                counts[j] = 0
            for at in range(start, stop - 3, 4):
                a, b, c, d = places[at], places[at + 1], places[at + 2], places[at + 3]
                qa, qb, qc, qd = queries[q, a], queries[q, b], queries[q, c], queries[q, d]
                for j in range(len(counts)):
                    first = (columns[a, j] == qa) + (columns[b, j] == qb)
                    counts[j] += first + (columns[c, j] == qc) + (columns[d, j] == qd)
            for at in range(stop - (stop - start) % 4, stop):
                a, qa = places[at], queries[q, places[at]]
                for j in range(len(counts)):
                    counts[j] += columns[a, j] == qa
            for j in range(len(counts)):
                out[q, j] += counts[j]

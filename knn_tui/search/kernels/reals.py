"""Sums over pairs of real values, in double precision and in one fixed order.

So equal rows are at exactly equal distances, however far from the origin they lie, and on every
processor. A matrix product is faster but rounds as it likes, and so only rules pairs out.
"""

from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.errors import DataError
from knn_tui.search.kernels.compiling import aligned, inlined, kernel, read_only, use_widest_vectors
from knn_tui.search.kernels.measures import settled
from knn_tui.search.metrics.metric import Rows

# What two values add to the sum.
SQUARED, ABSOLUTE, UNEQUAL, PRODUCT = range(4)
SHORTEST_SCREENED = 16  # values; shorter rows are as quickly summed as ruled out
_RUN = 64  # training samples whose columns stay in the cache while every query meets them


def check_magnitude(features: Array) -> None:
    """Refuse values whose squares no float can hold, as all distances would come out equal."""
    largest = float(np.abs(features).max(initial=0))
    if largest and not 1e-120 < largest < 1e120:
        raise DataError(f"values of about {largest:.0e} cannot be compared; rescale them first")


def encoded(features: Array) -> Rows:
    norms = np.empty(len(features))
    _square(read_only(features), norms)
    return Rows.of(features.view(), norms)


@kernel
def _square(vectors: Array, norms: Array) -> None:
    for i in range(len(vectors)):
        total = 0.0
        for at in range(vectors.shape[1]):
            total += np.float64(vectors[i, at]) * np.float64(vectors[i, at])
        norms[i] = total


def sums(how: int, queries: Array, columns: Array) -> Array:
    """Each row of `queries` against each column."""
    out = aligned((len(queries), columns.shape[1]), np.float64, 0)
    _KERNELS[how](queries.astype(np.float64), columns, out)
    return out


@inlined
def _term(how: int, mine: float, other: float) -> float:
    if how == SQUARED:
        return (mine - other) * (mine - other)
    if how == ABSOLUTE:
        return abs(mine - other)
    if how == UNEQUAL:
        return 1.0 if mine != other else 0.0
    return mine * other


@inlined
def add_terms(
    how: int, query: Array, columns: Array, start: int, length: int, totals: Array
) -> None:
    """Add what each of a query's values gives against a run of the columns.

    They are added in order, but four at a time, so that a total is stored less often.
    """
    in_fours = len(columns) - len(columns) % 4
    for place in range(0, in_fours, 4):
        a, b, c, d = query[place], query[place + 1], query[place + 2], query[place + 3]
        for offset in range(length):
            j = np.uint64(start + offset)
            total = totals[j] + _term(how, a, columns[place, j])
            total += _term(how, b, columns[place + 1, j])
            total += _term(how, c, columns[place + 2, j])
            totals[j] = total + _term(how, d, columns[place + 3, j])
    for place in range(in_fours, len(columns)):
        mine = query[place]
        for offset in range(length):
            j = np.uint64(start + offset)
            totals[j] += _term(how, mine, columns[place, j])


def _kernel_for(how: int) -> Any:
    def add_up(queries: Array, columns: Array, out: Array) -> None:
        use_widest_vectors()
        width = columns.shape[1]
        for start in range(0, width, _RUN):
            length = _RUN if start + _RUN < width else width - start
            for q in range(len(queries)):
                add_terms(how, queries[q], columns, start, length, out[q])
                if how != PRODUCT:
                    for offset in range(length):
                        out[q, start + offset] = settled(out[q, start + offset])

    return kernel(add_up, name=str(how))


_KERNELS = [_kernel_for(how) for how in (SQUARED, ABSOLUTE, UNEQUAL, PRODUCT)]


def near_squares(queries: Rows, block: Rows, columns: Array, best: Array) -> Array:
    """Squared distances, but infinity for pairs that cannot beat a query's `best`."""
    k, length = best.shape[1], len(columns)
    limits, precision = best[:, 0].copy(), np.finfo(columns.dtype)
    largest = max(queries.norms.max(), block.norms.max())
    if length < SHORTEST_SCREENED or k >= len(block) // 4 or not largest < float(precision.max) / 4:
        return sums(SQUARED, queries.vectors, columns)
    rough = queries.vectors.astype(columns.dtype) @ columns
    # In any order of addition, a product is off by less than this share of the two norms.
    slack, floor = 2 * (length + 4) * float(precision.eps) + 2**-33, length * float(precision.tiny)
    if np.isinf(limits).any():  # nothing is known yet, so this block sets the first limits
        most = (queries.norms[:, None] + block.norms) * (1 + slack) + floor - 2 * rough
        limits = np.minimum(limits, np.partition(most, k, axis=1)[:, k])  # one may be the query
    mine, theirs = queries.norms * (1 - slack) - floor - limits, block.norms * (1 - slack)
    are_near = np.empty(rough.shape, bool)
    _compare(mine, theirs, rough, are_near)
    return some_sums(SQUARED, queries.vectors, block.vectors, are_near)


@kernel
def _compare(first: Array, second: Array, products: Array, out: Array) -> None:
    use_widest_vectors()
    for q in range(len(first)):
        for j in range(len(second)):
            out[q, j] = first[q] + second[j] <= 2.0 * products[q, j]


def some_sums(how: int, queries: Array, block: Array, are_wanted: Array) -> Array:
    """Like `sums`, but with a sample in each row, and infinity for pairs that are not wanted."""
    out = aligned(are_wanted.shape, np.float64, np.inf)
    _add_up_pairs(how, queries.astype(np.float64), block, np.flatnonzero(are_wanted), out)
    return out


@kernel
def _add_up_pairs(how: int, queries: Array, block: Array, pairs: Array, out: Array) -> None:
    for pair in pairs:
        q, j, total = pair // len(block), pair % len(block), 0.0
        for place in range(block.shape[1]):
            total += _term(how, queries[q, place], np.float64(block[j, place]))
        out[q, j] = settled(total)

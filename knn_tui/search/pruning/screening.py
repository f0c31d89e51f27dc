"""Search that compares sketches first, and works out a key only where they leave a chance.

A sketch's distance is a lower bound, so the neighbours are just those of brute force.
"""

from functools import cache
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels import tiles
from knn_tui.search.kernels.compiling import inlined, kernel, popcount, use_widest_vectors
from knn_tui.search.kernels.heaps import beats_farthest, replace_farthest
from knn_tui.search.kernels.measures import (
    ABSOLUTES,
    COSINE,
    SQUARES,
    TANIMOTO,
    cosine,
    settled,
    squared_reach,
    tanimoto,
)
from knn_tui.search.kernels.tiles import QUERIES, SAMPLES, find_near, whole_registers_product
from knn_tui.search.metrics.metric import Metric, Rows
from knn_tui.search.pruning.ordering import similar_together
from knn_tui.search.pruning.sketches import (
    FITTED,
    Sketcher,
    Sketches,
    for_queries,
    of_bits,
    telling_first,
)

BLOCK = 256  # samples that a chunk of queries meets at a time
_ANY = -(2**31)  # a limit that every pair passes


class Screen:
    """A training set's sketches, with similar ones in one tile. Bits are their own sketches."""

    def __init__(self, metric: Metric, rows: Rows, sketcher: Sketcher | None) -> None:
        self._metric, self._rows, self._sketcher = metric, rows, sketcher
        self._words = telling_first(rows.vectors) if sketcher is None else np.arange(0)
        self.own_sketches = sketches = self.sketches(rows)
        order = self.order_of(sketches, SAMPLES)
        self._places = np.pad(order, (0, -len(order) % SAMPLES), constant_values=-1).reshape(
            -1, SAMPLES
        )
        self._panel = tiles.as_panel(sketches.vectors[order])
        norms = sketches.norms[self._places].reshape(len(self._panel), SAMPLES, -1)
        self._norms = np.ascontiguousarray(norms.transpose(0, 2, 1))
        starts = np.arange(0, len(order), BLOCK)
        heads = sketches.heads[order]
        sums = np.add.reduceat(heads, starts, dtype=np.float32)
        self._boxes = np.stack([end.reduceat(heads, starts) for end in (np.minimum, np.maximum)], 1)
        self._centres = sums / np.diff(starts, append=len(order))[:, None].astype(np.float32)

    @classmethod
    def of(cls, metric: Metric, rows: Rows) -> Screen | None:
        """None if it would not help."""
        if metric.bound is None:
            return None
        if rows.vectors.dtype == np.uint32:
            return cls(metric, rows, None) if metric.bound.measure == SQUARES else None
        some = np.random.default_rng(0).permutation(len(rows))[:FITTED]
        sketcher = Sketcher.fitted(metric.points(rows[some]))
        return cls(metric, rows, sketcher) if sketcher else None

    def sketches(self, rows: Rows) -> Sketches:
        if self._sketcher is None:
            return of_bits(rows.vectors, self._words)
        return self._sketcher(len(rows), lambda part: self._metric.points(rows[part]))

    def order_of(self, sketches: Sketches, leaf: int = QUERIES) -> Array:
        return similar_together(sketches.heads, leaf)

    def search(
        self, queries: Rows, sketches: Sketches, own: Array, keys: Array, rows: Array
    ) -> None:
        """Fill the heaps of some similar queries. The nearest blocks come first, and set limits."""
        bound, sketcher = self._metric.bound, self._sketcher
        assert bound
        heads = sketches.heads
        centre = heads.mean(axis=0, dtype=np.float32)
        blocks = np.argsort(np.square(self._centres - centre).sum(axis=1))
        vectors, scale = sketches.vectors, (1.0, 0.0, 0.5)
        if sketcher:
            vectors = for_queries(sketches)
            (apart, squared), unit = sketcher.slack, sketcher.unit
            scale = unit**2 * bound.factor, apart + unit * bound.error, squared
        words = tiles.as_words(vectors)
        limits = np.full((len(words), len(sketches.ends)), -_ANY - 1, np.int32)
        limits[: len(queries)] = _ANY
        mine, theirs = self._metric.multipliers(queries), self._rows
        _kernel_for(mine.dtype.char + theirs.vectors.dtype.char)(
            (self._panel, sketches.ends, self._norms, self._places, self._boxes, blocks),
            (words, heads, sketches.norms, limits, np.empty(QUERIES, np.int64)),
            (mine, queries.norms, theirs.vectors, theirs.norms, bound.measure),
            scale,
            (own, keys, rows),
        )


@inlined
def _key(measure: int, total: float, own: float, other: float) -> float:
    """From the product of two samples, or from the sum of their absolute differences."""
    if measure == COSINE:
        return cosine(total, own, other)
    if measure == TANIMOTO:
        return tanimoto(total, own, other)
    return total if measure == ABSOLUTES else own + other - 2 * total


@kernel
def _common_bits(mine: Array, theirs: Array) -> float:
    total = 0
    for at in range(len(mine)):
        total += popcount(mine[at] & theirs[at])
    return total


@kernel
def _byte_sum(mine: Array, theirs: Array, measure: int) -> float:
    use_widest_vectors()
    total = np.int32(0)
    if measure == ABSOLUTES:
        for at in range(len(mine)):
            total = np.int32(total + abs(np.int32(np.int32(mine[at]) - np.int32(theirs[at]))))
    else:
        total = whole_registers_product(mine, theirs)
        for at in range(len(mine) - len(mine) % SAMPLES, len(mine)):
            total = np.int32(total + np.int32(mine[at]) * np.int32(theirs[at]))
    return float(total)


def _real_sum(mine: Array, theirs: Array, of_squares: bool, zero: Any) -> float:
    """In the precision of the `zero`."""
    use_widest_vectors()
    total = zero
    for at in range(len(mine)):
        first, second = type(zero)(mine[at]), type(zero)(theirs[at])
        total += (first - second) * (first - second) if of_squares else first * second
    return float(total)


_ordered_sum = kernel(_real_sum, name="in order")
_quick_sum = kernel(_real_sum, name="in any order", any_order=True)


@inlined
def _squares(mine: Array, theirs: Array, worst: float, are_singles: bool) -> float:
    """Just the key that brute force gives, or else anything over `worst`."""
    length = len(mine) + 4
    if are_singles:  # twice as quick, and most pairs get no further
        rough = _quick_sum(mine, theirs, True, np.float32(0))
        if worst < rough * (1 - 2e-7 * length) - 1e-37 * length < np.inf:
            return np.inf
    # The order of a sum hardly ever shows in the bits that a key keeps.
    total, error = _quick_sum(mine, theirs, True, 0.0), 3e-16 * length
    key = settled(total * (1 - error))
    if key > worst or key == settled(total * (1 + error)):
        return key
    return settled(_ordered_sum(mine, theirs, True, 0.0))


@inlined
def _tighten(limits: Array, lengths: Array, reach: float, scale: Any) -> None:
    """Set a query's limit at each stage from the squared distance that its farthest may have."""
    factor, slack, squared_slack = scale
    reach = (np.sqrt(max(reach * factor, 0.0)) + slack) ** 2 + squared_slack
    for stage in range(len(limits)):
        limits[stage] = max(np.ceil(lengths[stage] - reach), _ANY)


@inlined
def _may_reach(box: Array, heads: Array, lengths: Array, limits: Array, first: int) -> bool:
    """Whether a sketch in the box could pass the first stage for any query of a tile."""
    for q in range(first, min(first + QUERIES, len(heads))):
        total = np.int32(0)
        for at in range(heads.shape[1]):
            apart = np.int32(heads[q, at] - min(max(heads[q, at], box[0, at]), box[1, at]))
            total = np.int32(total + apart * apart)
        if total <= lengths[q, 0] - limits[q, 0]:
            return True
    return False


@cache
def _kernel_for(types: str) -> Any:
    """For the NumPy characters of the queries' type and of the samples'."""
    are_bits, are_bytes, are_reals = types[1] in "IL", types == "BB", types[1] in "fd"
    are_singles = types == "ff"

    @inlined
    def key_of(exact: Any, q: int, row: int, worst: float) -> float:
        """A real sum is made in order only if it could matter."""
        mine, my_norms, theirs, their_norms, measure = exact
        own, other = float(my_norms[q]), float(their_norms[row])
        if are_bits:
            return _key(measure, _common_bits(mine[q], theirs[row]), own, other)
        if are_bytes:
            return _key(measure, _byte_sum(mine[q], theirs[row], measure), own, other)
        if are_reals and measure == SQUARES:
            return _squares(mine[q], theirs[row], worst, are_singles)
        key = _key(measure, _quick_sum(mine[q], theirs[row], False, 0.0), own, other)
        if are_reals and key <= worst + 1e-9 * (abs(worst) + 1):
            return _key(measure, _ordered_sum(mine[q], theirs[row], False, 0.0), own, other)
        return key

    @inlined
    def offer(exact: Any, heaps: Any, q: int, places: Array, mask: int) -> bool:
        """The samples of a tile whose bits are set. Returns whether the farthest came nearer."""
        own, keys, rows = heaps
        farthest = keys[q, 0]
        while mask:
            row = places[popcount((mask & -mask) - 1)]
            mask &= mask - 1
            if row >= 0 and row != own[q]:
                key = key_of(exact, q, row, keys[q, 0])
                if beats_farthest(keys, rows, q, key, row):
                    replace_farthest(keys, rows, q, key, row)
        return keys[q, 0] < farthest

    def search(samples: Any, queries: Any, exact: Any, scale: Any, heaps: Any) -> None:
        use_widest_vectors()
        panel, ends, norms, places, boxes, blocks = samples
        words, heads, lengths, limits, masks = queries
        per_block, keys, measure = BLOCK // SAMPLES, heaps[1], exact[4]
        for block in blocks:
            for first in range(0, len(words), QUERIES):
                if not (are_bits or _may_reach(boxes[block], heads, lengths, limits, first)):
                    continue
                for tile in range(block * per_block, min((block + 1) * per_block, len(panel))):
                    if not find_near(panel, tile, words, first, ends, norms, limits, masks):
                        continue
                    for q in range(first, min(first + QUERIES, len(keys))):
                        if offer(exact, heaps, q, places[tile], masks[q - first]):
                            _tighten(
                                limits[q], lengths[q], squared_reach(measure, keys[q, 0]), scale
                            )

    return kernel(search, name=types)

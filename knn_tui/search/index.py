"""Exact search: through a tree or a screen where that pays, and otherwise by brute force."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.progress import chunks, in_parallel, report
from knn_tui.search.metrics.metric import Metric, Rows
from knn_tui.search.neighbours import Neighbours

QUERIES_PER_TILE, QUERIES_PER_CHUNK = 128, 512  # the latter for a screen
# Not a power of two: the rows of a transposed block would all compete for the same cache sets.
SAMPLES_PER_TILE = 1600
# A screen costs about as much to build as a search of this size by brute force.
LEAST_QUERIES, LEAST_WORK = 1000, 3e10  # the latter in pairs of values
SAMPLES_PER_NEIGHBOUR = 40  # with fewer, too many pairs would pass it
# A tree pays if it can halve the samples about once for each dimension, and a few times more.
LEAST_PAIRS, SAMPLES_PER_CORNER = 2e7, 16
MOST_IN_HEAP = 100  # with many more neighbours, sorting all the keys is quicker

if TYPE_CHECKING:
    from knn_tui.search.pruning.screening import Screen
    from knn_tui.search.pruning.tree import Tree


class Index:
    """A training set, ready to be searched under one metric."""

    def __init__(self, metric: Metric, rows: Rows) -> None:
        self.metric = metric
        self.rows = rows

    @cached_property
    def _blocks(self) -> list[tuple[int, Rows, Any]]:
        parts = chunks(len(self.rows), SAMPLES_PER_TILE)
        return [(part.start, self.rows[part], self.metric.pack(self.rows[part])) for part in parts]

    def tiles(self, queries: Rows) -> Iterator[tuple[int, Array]]:
        """Each block's first row, and its keys against a chunk of queries."""
        queries = self.metric.as_queries(queries)
        for start, block, packed in self._blocks:
            yield start, self.metric.keys(queries, block, packed)

    def search(self, queries: Rows | Dataset, k: int, own: Array | None = None) -> Neighbours:
        """Find at least k neighbours of each sample, which may be encoded already.

        `own` holds the row that each query must not find, or -1.
        """
        skipped = np.full(len(queries), -1) if own is None else own
        k = max(k, min(self.metric.shortlist, len(self.rows) - bool((skipped >= 0).any())))
        found = Neighbours.room_for(len(queries), k)

        if len(queries) and self._is_worth_a_tree(len(queries), k):
            self._search_tree(queries, skipped, found)
        elif (
            len(queries) and self._is_worth_screening(len(queries), k) and (screen := self._screen)
        ):
            self._search_screened(screen, queries, skipped, found)
        elif len(queries) and self._blocks:  # packs the blocks before the threads need them
            self._search_all(queries, skipped, found)
        return found

    def _is_worth_a_tree(self, queries: int, k: int) -> bool:
        samples, length = self.rows.vectors.shape
        is_long = queries * samples >= LEAST_PAIRS and queries >= QUERIES_PER_TILE
        is_narrow = samples >= max(SAMPLES_PER_CORNER * 2**length, k * SAMPLES_PER_NEIGHBOUR)
        return self.metric.power is not None and is_narrow and (is_long or "_tree" in vars(self))

    @cached_property
    def _tree(self) -> Tree:
        from knn_tui.search.pruning.tree import Tree

        report("indexing")
        return Tree(self.rows.vectors, self.metric.power == 2)

    def _search_tree(self, queries: Rows | Dataset, own: Array, found: Neighbours) -> None:
        vectors, tree = self._encoded(queries).vectors, self._tree
        order = tree.order_of(vectors)

        def work(part: slice) -> None:
            which = part if order is None else order[part]
            keys, rows = _heaps(part.stop - part.start, found.count)
            tree.search(vectors[which], own[which], keys, rows)
            found[which] = Neighbours(
                rows[:, ::-1], self.metric.distances(keys)[:, ::-1], keys[:, 0]
            )

        in_parallel("searching", len(vectors), 8 * QUERIES_PER_CHUNK, work)

    def _encoded(self, queries: Rows | Dataset) -> Rows:
        return queries if isinstance(queries, Rows) else self.metric.encode_all(queries)

    def _is_worth_screening(self, queries: int, k: int) -> bool:
        samples, length = self.rows.vectors.shape
        is_long = queries >= LEAST_QUERIES and queries * samples * max(length, 128) >= LEAST_WORK
        return (is_long or "_screen" in vars(self)) and k * SAMPLES_PER_NEIGHBOUR <= samples

    @cached_property
    def _screen(self) -> Screen | None:
        from knn_tui.search.pruning.screening import (
            Screen,  # a small set's first verdict need not wait
        )

        report("indexing")
        return Screen.of(self.metric, self.rows)

    def _search_screened(
        self, screen: Screen, queries: Rows | Dataset, own: Array, found: Neighbours
    ) -> None:
        encoded = self._encoded(queries)
        sketches = screen.own_sketches if encoded is self.rows else screen.sketches(encoded)
        order = screen.order_of(sketches)

        def work(part: slice) -> None:
            which = order[part]
            chunk, (keys, rows) = encoded[which], _heaps(len(which), found.count)
            screen.search(chunk, sketches.take(which), own[which], keys, rows)
            found[which] = self._finished(chunk, keys, rows)

        in_parallel("searching", len(encoded), QUERIES_PER_CHUNK, work)

    def _search_all(self, queries: Rows | Dataset, own: Array, found: Neighbours) -> None:
        k, samples = found.count, len(self.rows)
        by_sorting = k > max(MOST_IN_HEAP, samples // SAMPLES_PER_NEIGHBOUR)

        def work(part: slice) -> None:
            chunk = (
                queries[part] if isinstance(queries, Rows) else self._encoded(queries.take(part))
            )
            nearest = self._by_sorting if by_sorting else self._by_heaps
            found[part] = self._finished(chunk, *nearest(chunk, own[part], k))

        size = min(QUERIES_PER_TILE, 2**21 // samples + 4) if by_sorting else QUERIES_PER_TILE
        in_parallel("searching", len(queries), size, work)

    def _by_heaps(self, queries: Rows, own: Array, k: int) -> tuple[Array, Array]:
        from knn_tui.search.kernels.heaps import keep_nearest  # a saved search needs no Numba

        laid_out, (keys, rows) = self.metric.as_queries(queries), _heaps(len(queries), k)
        for start, block, packed in self._blocks:
            keep_nearest(
                self.metric.contenders(laid_out, block, packed, keys), start, own, keys, rows
            )
        return keys, rows

    def _by_sorting(self, queries: Rows, own: Array, k: int) -> tuple[Array, Array]:
        """The farthest comes first, as in a heap."""
        keys = np.hstack([tile for _, tile in self.tiles(queries)], dtype=np.float64)
        keys[own >= 0, own[own >= 0]] = np.inf
        keys, rows = _in_order(keys, np.broadcast_to(np.arange(keys.shape[1]), keys.shape))
        return keys[:, k - 1 :: -1], rows[:, k - 1 :: -1]

    def _finished(self, queries: Rows, keys: Array, rows: Array) -> Neighbours:
        reach = keys[:, 0]
        keys, rows = _in_order(self.metric.refine(queries, self.rows, rows, keys), rows)
        return Neighbours(rows, self.metric.distances(keys), reach)

    def least_keys(self, samples: Dataset) -> Array:
        """Each sample's key against its nearest row, before any re-ranking."""

        def work(part: slice) -> Array:
            tiles = self.tiles(self.metric.encode(samples.take(part)))
            return np.min([tile.min(axis=1) for _, tile in tiles], axis=0)

        return np.concatenate(in_parallel("updating", len(samples), 512, work))

    def keys_from(self, sample: Dataset) -> Array:
        """One sample's key against every row."""
        tiles = self.tiles(self.metric.encode(sample))
        return np.concatenate([tile[0] for _, tile in tiles], dtype=np.float64)

    def rank_of(self, sample: Dataset, wanted: Array, voting: Array) -> int:
        """The rank from 1, among the `voting` rows, of the nearest that is `wanted`; or 0."""
        order = np.argsort(self.keys_from(sample), kind="stable")
        hits = wanted[order[voting[order]]]
        return int(hits.argmax()) + 1 if hits.any() else 0


def _heaps(queries: int, k: int) -> tuple[Array, Array]:
    return np.full((queries, k), np.inf), np.full((queries, k), -1, np.int32)


def _in_order(keys: Array, rows: Array) -> tuple[Array, Array]:
    """By key, and then by row. Two unstable sorts are several times as fast as one `lexsort`."""
    order = np.argsort(keys)
    keys = np.take_along_axis(keys, order, 1)
    ranks = np.cumsum(np.diff(keys, prepend=keys[:, :1]) != 0, axis=1)
    return keys, np.sort(ranks << 32 | np.take_along_axis(rows, order, 1)).astype(np.int32)

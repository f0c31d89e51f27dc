"""Exact search: every query meets every training sample, one cache-sized tile at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knn_tui.compiled import kernel, use_widest_vectors
from knn_tui.dataset import Array, Dataset
from knn_tui.neighbours.metric import Metric, Rows
from knn_tui.progress import chunks, in_parallel

QUERIES_PER_TILE = 128
# Not a power of two: the rows of a transposed block would all compete for the same cache sets.
SAMPLES_PER_TILE = 1600
_RUN = 64


@dataclass(frozen=True)
class Neighbours:
    """For each query, its nearest training rows, nearest first, equal ones in training order."""

    rows: Array
    distances: Array
    reach: Array  # the search key that a new training sample must beat to change a query's list

    @classmethod
    def room_for(cls, queries: int, k: int) -> "Neighbours":
        return cls(np.empty((queries, k), np.int32), np.empty((queries, k)), np.empty(queries))

    @property
    def count(self) -> int:
        return self.rows.shape[1]

    def first(self, count: int) -> "Neighbours":
        return Neighbours(self.rows[:, :count], self.distances[:, :count], self.reach)

    def __getitem__(self, which: Array | slice) -> "Neighbours":
        return Neighbours(self.rows[which], self.distances[which], self.reach[which])

    def __setitem__(self, which: Array | slice, other: "Neighbours") -> None:
        self.rows[which], self.distances[which] = other.rows, other.distances
        self.reach[which] = other.reach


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

        def work(part: slice) -> None:
            found[part] = self._search_chunk(self._encoded(queries, part), k, skipped[part])

        if len(queries) and self._blocks:  # packs the blocks before the threads need them
            in_parallel("searching", len(queries), QUERIES_PER_TILE, work)
        return found

    def _encoded(self, queries: Rows | Dataset, part: slice) -> Rows:
        if isinstance(queries, Rows):
            return queries[part]
        return self.metric.encode(queries.take(part))

    def _search_chunk(self, queries: Rows, k: int, own: Array) -> Neighbours:
        rows = np.full((len(queries), k), -1, np.int32)
        keys = np.full((len(queries), k), np.inf)
        laid_out = self.metric.as_queries(queries)
        for start, block, packed in self._blocks:
            tile = self.metric.contenders(laid_out, block, packed, keys)
            _keep_nearest(tile, start, own, keys, rows)
        reach = keys[:, 0]
        keys = self.metric.refine(queries, self.rows, rows, keys)
        order = np.arange(len(queries))[:, None], np.lexsort((rows, keys))
        return Neighbours(rows[order], self.metric.distances(keys[order]), reach)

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

    def rank_of(self, sample: Dataset, wanted: Array, own: int) -> int:
        """The rank, from 1, of a sample's nearest row among `wanted`; 0 if there is none."""
        order = np.argsort(self.keys_from(sample), kind="stable")
        hits = wanted[order[order != own]]
        return int(hits.argmax()) + 1 if hits.any() else 0


@kernel
def _keep_nearest(tile: Array, start: int, own: Array, keys: Array, rows: Array) -> None:
    """Offer a tile to each query's heap, which has its farthest (key, row) on top."""
    use_widest_vectors()
    k, width = keys.shape[1], tile.shape[1]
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
                key = tile[q, j]
                if key >= keys[q, 0] or start + j == own[q]:
                    continue
                at = 0
                while 2 * at + 1 < k:
                    child = 2 * at + 1
                    if child + 1 < k:
                        left, right = keys[q, child], keys[q, child + 1]
                        later = rows[q, child + 1] > rows[q, child]
                        child += (right > left) | ((right == left) & later)
                    # The new row is the latest so far, so it stays above any equal key.
                    if keys[q, child] <= key:
                        break
                    keys[q, at], rows[q, at] = keys[q, child], rows[q, child]
                    at = child
                keys[q, at], rows[q, at] = key, start + j

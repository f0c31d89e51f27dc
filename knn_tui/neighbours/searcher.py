"""Searches that remember their results, and redo only what an edit has changed."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.errors import UsageError
from knn_tui.memo import Memo
from knn_tui.neighbours.search import Index, Neighbours
from knn_tui.neighbours.space import Rows, Space
from knn_tui.progress import report
from knn_tui.settings import METRICS

MAX_NEIGHBOURS = 250_000_000  # queries × k, at 12 bytes each


@dataclass(frozen=True)
class _Search:
    train: Dataset
    queries: Dataset
    found: Neighbours


class Searcher:
    """Serves one training set as it was read, and any edit of it or selection from it."""

    def __init__(self, source: Dataset, spare: int = 0) -> None:
        """`spare` more neighbours than asked for are kept, so that raising k needs no search."""
        self._source = source
        self._spare = spare
        self._spaces = Memo(2 * len(METRICS))
        self._encoded = Memo(2)
        self._indexes = Memo(3)
        self._searches = Memo(3 * len(METRICS))

    def space(self, metric: str, fractional: bool = False) -> Space:
        def build() -> Space:
            report("starting the search engine")
            return METRICS[metric].load()(self._source, fractional)

        return self._spaces.get((metric, fractional), build)

    def index(self, metric: str, train: Dataset) -> Index:
        return self._indexes.get((metric, train.membership), lambda: self._index(metric, train))

    def largest_k(self, metric: str, train: Dataset, leave_one_out: bool) -> int:
        return min(len(train) - leave_one_out, METRICS[metric].shortlist or len(train))

    def ask(self, metric: str, train: Dataset, images: Array, k: int, own: Array) -> Neighbours:
        """A search that is not remembered. `own` holds the id that each image must not find."""
        own = train.rows_of(own)
        depth = self.depth(metric, train, len(images), k, bool((own >= 0).any()))
        return self.index(metric, train).search(images, depth, own)

    def neighbours(
        self,
        metric: str,
        train: Dataset,
        queries: Dataset,
        k: int,
        own: bool,
        purpose: Hashable = None,
    ) -> Neighbours:
        """`own` says that the queries are training samples, which must not find themselves.

        A search with the same `purpose` as an earlier one starts from its result.
        """
        own_rows = train.rows_of(queries.ids) if own else np.full(len(queries), -1)
        left_out = bool((own_rows >= 0).any())
        depth = self.depth(metric, train, len(queries), k, left_out)
        largest = self.largest_k(metric, train, left_out)

        def search(known: _Search | None) -> _Search:
            if known and self._serves(known, metric, train, k, largest):
                return _Search(
                    train, queries, self._revised(known, metric, train, queries, own_rows)
                )
            index = self.index(metric, train)
            same = own and queries.membership == train.membership
            found = index.search(index.rows if same else queries.pixels, depth, own_rows)
            return _Search(train, queries, found)

        return self._searches.renew((metric, own, purpose), search).found

    def depth(self, metric: str, train: Dataset, queries: int, k: int, own: bool) -> int:
        """How many neighbours to keep. Refuses a k that is impossible."""
        largest = self.largest_k(metric, train, own)
        if k > len(train) - own:
            others = " other" if own else ""
            raise UsageError(
                f"k is {k}, but there are only {len(train) - own:,}{others} samples to vote"
            )
        if k > largest:
            raise UsageError(
                f"k is {k}, but {metric} re-ranks only {largest}; try --metric gradient"
            )
        if k * queries > MAX_NEIGHBOURS:
            raise UsageError(
                f"k = {k} for {queries:,} samples is over {MAX_NEIGHBOURS:,} neighbours"
            )
        return min(k + self._spare, largest)

    def _index(self, metric: str, train: Dataset) -> Index:
        if train.pixels.dtype != np.uint8:
            space = self.space(metric, fractional=True)
            return Index(space, space.encode(train.pixels))
        space = self.space(metric)
        rows = self._encoded.get(metric, lambda: space.encode_all(self._source.pixels))
        if train.membership != self._source.membership:
            added = train.ids >= len(rows)  # these come last
            parts = [rows[train.ids[~added]]]
            rows = Rows.joined(
                [*parts, space.encode(train.pixels[added])] if added.any() else parts
            )
        return Index(space, rows)

    def _serves(self, known: _Search, metric: str, train: Dataset, k: int, largest: int) -> bool:
        if train.pixels.dtype != np.uint8 and train is not known.train:
            return False  # centres have no identity to follow through an edit
        return (largest if METRICS[metric].shortlist else k) <= known.found.depth <= largest

    def _revised(
        self, known: _Search, metric: str, train: Dataset, queries: Dataset, own: Array
    ) -> Neighbours:
        """Search again only for new queries, and for those that lost or could gain a neighbour."""
        same_train = known.train.membership == train.membership
        if same_train and known.queries.membership == queries.membership:
            return known.found
        before = known.queries.rows_of(queries.ids)
        found = known.found[before]
        index, stale = self.index(metric, train), before < 0
        if not same_train:
            found.rows[:] = train.rows_of(known.train.ids)[found.rows]
            stale |= (found.rows < 0).any(axis=1)
            if (added := known.train.rows_of(train.ids) < 0).any():
                stale |= (
                    Index(index.space, index.rows[added]).least_keys(queries.pixels) <= found.reach
                )
        found[stale] = index.search(queries.pixels[stale], found.depth, own[stale])
        return found

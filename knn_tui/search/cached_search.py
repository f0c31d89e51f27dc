"""Searches that remember their results, and redo only what an edit has changed."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import chunks, report
from knn_tui.core.scaling import Scaling
from knn_tui.core.settings import METRICS
from knn_tui.search.index import Index
from knn_tui.search.metrics.metric import Metric, Rows
from knn_tui.search.neighbours import Neighbours
from knn_tui.search.saved_searches import SavedSearches

MAX_NEIGHBOURS = 250_000_000  # queries × k, at 12 bytes each


@dataclass(frozen=True)
class _Search:
    train: Dataset
    queries: Dataset
    found: Neighbours


class CachedSearch:
    """Serves one training set as it was read, and any edit of it or selection from it."""

    def __init__(
        self, source: Dataset, spare: int = 0, scaling: Scaling | None = None, saving: bool = False
    ) -> None:
        """`spare` more neighbours than asked for are kept, so that raising k needs no search.

        With `saving`, long searches are kept on disk for next time.
        """
        self._unscaled = source
        self.source = replace(source, scaling=scaling) if scaling else source
        self.derived = Cache(6)  # for what follows from the source alone, and so outlasts edits
        self._spare = spare
        self.saved = SavedSearches(self.source) if saving else None
        self._metrics = Cache(2 * len(METRICS))
        self._encoded = Cache(2)
        self._indexes = Cache(3)
        self._searches = Cache(3 * len(METRICS))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds none of what is remembered."""
        return CachedSearch, (self.source, self._spare)

    def serving(self, source: Dataset, scaling: Scaling | None) -> CachedSearch:
        same = source is self._unscaled and scaling == self.source.scaling
        return self if same else CachedSearch(source, self._spare, scaling, bool(self.saved))

    def metric(self, name: str, means: bool = False) -> Metric:
        """With `means`, it also takes averages of samples, which are not whole numbers."""
        levels = None if means else self.source.levels

        def build() -> Metric:
            report("starting the search engine")
            if METRICS[name].needs_pictures:
                self.source.needed_pictures(f"the {name} metric")
                if self.source.embedded:
                    raise UsageError(f"the {name} metric compares pictures, not --features")
            return METRICS[name].load()(self.source, levels)

        return self._metrics.get((name, levels), build)

    def has_metric(self, name: str) -> bool:
        return any((name, levels) in self._metrics for levels in (None, self.source.levels))

    def index(self, metric: str, train: Dataset) -> Index:
        return self._indexes.get((metric, _membership(train)), lambda: self._index(metric, train))

    def largest_k(self, metric: str, train: Dataset, leave_one_out: bool) -> int:
        return min(len(train) - leave_one_out, METRICS[metric].shortlist or len(train))

    def ask(self, metric: str, train: Dataset, queries: Dataset, k: int, own: bool) -> Neighbours:
        """Like `neighbours`, but the result is not remembered."""
        own_rows = _own_rows(train, queries, own)
        count = self.count_to_keep(metric, train, len(queries), k, bool((own_rows >= 0).any()))
        index = self.index(metric, train)
        return index.search(index.rows if queries is train else queries, count, own_rows)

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

        A search with the same `purpose` as an earlier one keeps what it can of that result.
        """
        own_rows = _own_rows(train, queries, own)
        left_out = bool((own_rows >= 0).any())
        count = self.count_to_keep(metric, train, len(queries), k, left_out)
        largest = self.largest_k(metric, train, left_out)
        needed = largest if METRICS[metric].shortlist else min(k + bool(self._spare), count)

        def search(known: _Search | None) -> _Search:
            if known and needed <= known.found.count <= largest:
                found = self._revised(known, metric, train, queries, own_rows)
                return _Search(train, queries, found)
            path = self.saved and self.saved.path_for(metric, train, queries, own_rows)
            if self.saved and path and (old := self.saved.load(path)) and needed <= old.count:
                return _Search(train, queries, old)
            index = self.index(metric, train)
            found = index.search(index.rows if queries is train else queries, count, own_rows)
            if self.saved and path:
                self.saved.save(path, found)
            return _Search(train, queries, found)

        return self._searches.renew((metric, own, purpose), search).found

    def count_to_keep(self, metric: str, train: Dataset, queries: int, k: int, own: bool) -> int:
        """How many neighbours to keep. Refuses a k that is impossible."""
        largest = self.largest_k(metric, train, own)
        if k > len(train) - own:
            others = " other" if own else ""
            raise UsageError(
                f"k is {k}, but there are only {len(train) - own:,}{others} samples to vote"
            )
        if k > largest:
            raise UsageError(
                f"k is {k}, but {metric} re-ranks only {largest}; "
                f"try --metric {METRICS[metric].reranks}"
            )
        if k * queries > MAX_NEIGHBOURS:
            raise UsageError(
                f"k = {k} for {queries:,} samples is over {MAX_NEIGHBOURS:,} neighbours"
            )
        return min(k + self._spare, largest)

    def _index(self, name: str, train: Dataset) -> Index:
        """Rows of the source are encoded once. Any others, such as drawings, come last."""
        metric, source = self.metric(name, train.levels != self.source.levels), self.source
        at, parts = source.rows_of(train.indexes), []
        if len(train) * 8 < len(source) and name not in self._encoded:
            at[:] = -1  # a few are quicker to encode by themselves
        if (at >= 0).any():
            rows = self._encoded.get(name, lambda: metric.encode_all(source))
            parts.append(rows if np.array_equal(at, range(len(source))) else rows[at[at >= 0]])
        if (at < 0).any():
            parts.append(metric.encode(train.take(at < 0)))
        return Index(metric, Rows.joined(parts))

    def _revised(
        self, known: _Search, metric: str, train: Dataset, queries: Dataset, own: Array
    ) -> Neighbours:
        """Search again only for new queries, and for those that lost or could gain a neighbour."""
        same_train = _membership(known.train) == _membership(train)
        before = _same_rows(known.queries, queries)
        if same_train and np.array_equal(before, range(len(known.queries))):
            return known.found
        found, index, stale = known.found[before], self.index(metric, train), before < 0
        if not same_train:
            found.rows[:] = _same_rows(train, known.train)[found.rows]
            stale |= (found.rows < 0).any(axis=1)
            added = _same_rows(known.train, train) < 0
            if added.any() and not stale.all():
                stale |= Index(index.metric, index.rows[added]).least_keys(queries) <= found.reach
        found[stale] = index.search(queries.take(stale), found.count, own[stale])
        return found


def _own_rows(train: Dataset, queries: Dataset, own: bool) -> Array:
    return train.rows_of(queries.indexes) if own else np.full(len(queries), -1)


def _membership(train: Dataset) -> Hashable:
    """Equal for two selections that hold the same samples in the same order."""
    return train.indexes.tobytes(), train.features[train.indexes < 0].tobytes()


def _same_rows(among: Dataset, samples: Dataset) -> Array:
    """The row that holds each sample, or -1. Sets may share an index, so the values decide."""
    if among is samples:
        return np.arange(len(samples))
    rows = among.rows_of(samples.indexes)
    for part in chunks(len(rows), 4096):
        differing = (among.features[rows[part]] != samples.features[part]).any(axis=1)
        rows[part][differing] = -1
    return rows

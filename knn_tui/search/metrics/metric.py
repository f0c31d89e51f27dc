"""What a metric must provide for the search to use it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.progress import in_parallel

CHUNK = 512  # samples that are encoded at a time


@dataclass(frozen=True)
class Rows:
    """Samples in the form in which a metric compares them."""

    vectors: Array
    norms: Array  # each vector's product with itself
    extra: Array  # whatever else the metric keeps for each sample; often of width 0

    def __post_init__(self) -> None:
        # Numba compiles anew for read-only arrays, so all of them are.
        for column in (self.vectors, self.norms, self.extra):
            column.flags.writeable = False

    @classmethod
    def of(cls, vectors: Array, norms: Array, extra: Array | None = None) -> Self:
        return cls(vectors, norms, vectors[:, :0] if extra is None else extra)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = zip(*((part.vectors, part.norms, part.extra) for part in parts), strict=True)
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, which: Array | slice) -> Rows:
        return Rows(self.vectors[which], self.norms[which], self.extra[which])


class Bound(NamedTuple):
    """How a metric's keys limit the squared Euclidean distance between its `points`."""

    measure: int  # one of those in `measures`
    factor: float = 1.0
    error: float = 0.0  # the most that rounding adds to a distance between the points


class Metric(ABC):
    """A metric, fitted to a training set.

    Searches compare *keys*: numbers that rank like the distance and are exactly equal when two
    distances are, so that no result hangs on rounding.
    """

    shortlist = 0  # if not 0, `refine` re-ranks this many samples
    bound: Bound | None = None  # with one, most pairs can be ruled out unseen
    power: int | None = None  # 1 or 2, if its key sums that power of real vectors' differences

    def __init__(self, train: Dataset, levels: int | None) -> None:
        """Features will be whole numbers up to `levels`, or any real numbers if that is None."""
        self.levels = levels

    @abstractmethod
    def encode(self, samples: Dataset) -> Rows: ...

    def encode_all(self, samples: Dataset) -> Rows:
        """In threads, and without a second copy of anything."""
        if len(samples) <= CHUNK:
            return self.encode(samples)
        features, first = samples.features, self.encode(one := samples.take(slice(1)))
        as_they_are = np.shares_memory(first.vectors, one.features)
        columns = {
            name: np.empty((len(samples), *column.shape[1:]), column.dtype)
            for name, column in vars(first).items()
            if not (as_they_are and name == "vectors")
        }

        def work(part: slice) -> None:
            rows = self.encode(samples.take(part))
            for name, column in columns.items():
                column[part] = getattr(rows, name)

        in_parallel("preparing", len(samples), max(CHUNK, 2**17 // features.shape[1]), work)
        return Rows(columns.get("vectors", features.view()), columns["norms"], columns["extra"])

    def as_queries(self, rows: Rows) -> Rows:
        """Lay out a chunk of queries for `keys`."""
        return rows

    def pack(self, block: Rows) -> Any:
        """Lay out a block of training rows for `keys`."""
        return block.vectors

    @abstractmethod
    def keys(self, queries: Rows, block: Rows, packed: Any) -> Array:
        """The key of each query against each row of the block."""

    def contenders(self, queries: Rows, block: Rows, packed: Any, best: Array) -> Array:
        """Like `keys`, but a pair that is surely not among the nearest may be left infinite.

        `best` holds each query's k least keys so far, the greatest of them first.
        """
        return self.keys(queries, block, packed)

    def points(self, rows: Rows) -> Array:
        """What `bound` is about."""
        return rows.vectors

    def multipliers(self, queries: Rows) -> Array:
        """What a training row's vector is multiplied with, for one pair's key."""
        return queries.vectors

    def refine(self, queries: Rows, train: Rows, nearest: Array, keys: Array) -> Array:
        """The final keys of each query's nearest rows."""
        return keys

    def distances(self, keys: Array) -> Array:
        return np.sqrt(keys, dtype=np.float64)

    def cost_map(self, query: Dataset, neighbour: Dataset) -> Array | None:
        """Where on the query the distance arises, from 0 to 1, if the pixels do not show that."""
        return None

    def terms(self, first: Array, second: Array) -> Array:
        """What each of two samples' features adds to their distance, up to a common factor."""
        return (first - second) ** 2

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        """How the distance between two samples comes about, in a line."""
        return f"the distance is {distance:.4g}"

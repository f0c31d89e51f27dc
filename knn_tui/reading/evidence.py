"""What the nearest neighbours of a few hundred pictures say about how they were stored."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.progress import silenced
from knn_tui.core.settings import METRICS

if TYPE_CHECKING:
    from knn_tui.search.index import Index

ASKED, ASKED_AMONG = 300, 1000  # samples


class Support(NamedTuple):
    """How often a sample's nearest neighbour shares its label."""

    share: float = 0
    gain: float = 0  # Cohen's kappa: 0 by chance, 1 if they always do
    certainty: float = 0  # in standard deviations above chance

    @classmethod
    def of(cls, hits: int, count: int, chance: float) -> Support:
        if not count or chance >= 1:
            return cls()
        excess = hits / count - chance
        spread = math.sqrt(max(chance * (1 - chance), 1e-9) / count)
        return cls(hits / count, excess / (1 - chance), excess / spread)


class Reference:
    """Some of a set's pictures, to compare others with: by their shapes, or else pixel by pixel."""

    def __init__(self, data: Dataset, by_shape: bool = True) -> None:
        rows = some_rows(len(data), ASKED_AMONG)
        self.rows = rows[~data.take(rows).blank]
        self.samples = data.take(self.rows)
        self._by_shape = by_shape
        self._index: Index | None = None

    def nearest(self, samples: Dataset, own: Array | None = None) -> tuple[Array, Array]:
        """Each sample's nearest among `self.samples`, and its distance."""
        from knn_tui.search.index import Index  # imports Numba

        with silenced():
            if self._index is None:
                kind = METRICS["gradient" if self._by_shape else "euclidean"].load()
                metric = kind(self.samples, None)
                self._index = Index(metric, metric.encode_all(self.samples))
            found = self._index.search(samples, 1, own)
        return found.rows[:, 0], found.distances[:, 0]


@lru_cache(maxsize=2)
def reference_for(train: Dataset) -> Reference:
    return Reference(train)


def support_within(
    samples: Dataset, labellings: Sequence[Array], by_shape: bool = True
) -> list[Support]:
    """For each way to label the samples: how far their neighbours among themselves agree."""
    reference = Reference(samples, by_shape)
    if len(reference.rows) < 3:
        return [Support()] * len(labellings)
    asked = some_rows(len(reference.rows))
    nearest = reference.nearest(reference.samples.take(asked), asked)[0]
    supports = []
    for labels in (labelling[reference.rows] for labelling in labellings):
        sizes, judged = Counter(labels), np.not_equal(labels[asked], np.array(None))
        chance = sum(n * (n - 1) for n in sizes.values()) / (len(labels) * (len(labels) - 1))
        hits = np.sum((labels[asked] == labels[nearest]) & judged)
        supports.append(Support.of(int(hits), int(judged.sum()), chance))
    return supports


def support_from(train: Dataset, samples: Dataset, labellings: Sequence[Array]) -> list[Support]:
    """The same, with neighbours from a set whose labels are known."""
    reference = reference_for(train)
    asked = some_rows(len(samples))
    asked = asked[~samples.take(asked).blank]
    if not len(asked) or not len(reference.rows):
        return [Support()] * len(labellings)
    verdicts = reference.samples.labels[reference.nearest(samples.take(asked))[0]]
    chance = 1 / max(len(train.classes), 2)
    return [
        Support.of(int(np.sum(labels[asked] == verdicts)), len(asked), chance)
        for labels in labellings
    ]


def brings_nearer(train: Dataset, samples: Dataset, changed: Dataset) -> Array:
    """For each picture, whether a change makes it more like some training sample."""
    reference = reference_for(train)
    if not len(reference.rows):
        return np.zeros(len(samples), bool)
    return reference.nearest(changed)[1] < reference.nearest(samples)[1]


def suited_metric(train: Dataset) -> str:
    """The default: `euclidean` for features, and `elastic` for grey pictures.

    For colour pictures, it is the one under which neighbours agree more on their labels.
    """
    if not train.searches_pixels:
        return "euclidean"
    if train.coloured:
        by_shape, by_colour = (support_within(train, [train.labels], by)[0] for by in (True, False))
        return "elastic" if by_shape.share >= by_colour.share else "euclidean"
    return "elastic"

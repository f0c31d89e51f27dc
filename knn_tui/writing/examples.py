"""Labelled windows, shortened to a few bytes each, and the search for their nearest."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.progress import silenced
from knn_tui.search.index import Index
from knn_tui.search.metrics.products import Bytes, Euclidean

COMPONENTS = 48
UNIT = 250  # the length of a window's features, in the steps of a byte


class Projection(NamedTuple):
    """From features to bytes, in which directions count less the more one class varies in them."""

    centre: Array
    axes: Array

    @classmethod
    def fitted(cls, features: Array, labels: Array) -> Projection:
        centre = features.mean(axis=0)
        centred = features - centre
        axes = _principal_axes(centred, 100)
        within = centred @ axes
        for label in np.unique(labels):
            within[labels == label] -= within[labels == label].mean(axis=0)
        spreads, directions = np.linalg.eigh(within.T @ within)
        # The fewer the examples, the less their spreads are trusted.
        spreads = spreads / (spreads.mean() + 1e-9) + len(spreads) / len(features)
        axes = axes @ directions * spreads**-0.3
        axes = axes @ _principal_axes(centred @ axes, COMPONENTS)
        scale = np.sqrt(np.square(centred).sum() / (np.square(centred @ axes).sum() + 1e-9))
        return cls(centre, (axes * UNIT * scale).astype(np.float32))

    def __call__(self, features: Array) -> Array:
        return np.clip((features - self.centre) @ self.axes + 128.5, 0, 255).astype(np.uint8)


def _principal_axes(centred: Array, count: int) -> Array:
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]


@dataclass(frozen=True, eq=False)
class Examples:
    vectors: Array  # bytes, from a Projection
    labels: Array

    @cached_property
    def _index(self) -> Index:
        nameless = np.full(len(self.vectors), "")
        data = Dataset.of_pictures(self.vectors[:, None], 255, names=nameless)
        metric = Euclidean(data, 255)
        return Index(metric, metric.encode_all(data))

    def nearest(self, vectors: Array, count: int) -> tuple[Array, Array]:
        """The squared distances and the rows of each vector's nearest examples, up to `count`."""
        with silenced():
            found = self._index.search(Bytes().rows(vectors), min(count, len(self.vectors)))
        return (found.distances / UNIT) ** 2, found.rows

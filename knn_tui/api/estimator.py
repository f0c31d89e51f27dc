"""The search and the vote as a scikit-learn estimator."""

import math
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from knn_tui.api.arrays import as_array
from knn_tui.core.dataset import Array, Dataset, flattened
from knn_tui.core.errors import KnnError
from knn_tui.core.settings import AUTO, METRICS, TIES, Settings
from knn_tui.reading.scales import Scale, scale_of
from knn_tui.reading.shapes import as_pictures
from knn_tui.reading.tones import AS_STORED, tone_for
from knn_tui.search.cached_search import CachedSearch
from knn_tui.search.neighbours import Neighbours
from knn_tui.vote.predictions import Predictions
from knn_tui.vote.rules import predict
from knn_tui.writing.conforming import conformed

SHORTEST_BYTES = 32  # values in a row; shorter ones may suit a tree
_VOTES = {"uniform": "majority", "distance": "distance", "balanced": "balanced"}


class KNNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify by the vote of the nearest training samples, which are found exactly.

    Samples are flat rows (count, length), or images: (count, height, width), with or without an
    axis of 1 or 3 channels, first or last. Equally near samples come in training order.

    Parameters
    ----------
    n_neighbors : int, default=3
        How many vote. At most 64 with `elastic`.
    metric : str, default="auto"
        `euclidean`, `manhattan`, `hamming`, `cosine`, `tanimoto`, `mahalanobis`, `gradient` or
        `elastic`. `auto` is `elastic` for images and `euclidean` for flat rows. The last two
        compare shapes, on any scale and with dark or light ink, and take flat rows as squares.
        Two differ from scikit-learn's: `hamming` counts the values that differ, where that gives
        their share; and `mahalanobis` needs no matrix, as it estimates a shrunk covariance.
    weights : {"uniform", "distance", "balanced"}, default="uniform"
        Each vote counts as 1, as 1 / distance, or as 1 / the size of its class.
    ties : {"label", "nearest"}, default="label"
        A tied vote goes to the first of `classes_`, as in scikit-learn; or to the class with the
        nearest member, as in the app, which `predict_proba` cannot show.

    Attributes
    ----------
    classes_ : array of the labels, sorted, in their own type
    effective_metric_ : str, what `auto` came to
    n_features_in_, feature_names_in_, n_samples_fit_ : as in scikit-learn
    """

    _scale: Scale

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        metric: str = AUTO,
        weights: str = "uniform",
        ties: str = "label",
    ) -> None:
        self.n_neighbors, self.metric, self.weights, self.ties = n_neighbors, metric, weights, ties

    def fit(self, X: Any, y: Any) -> Self:
        """Keep a copy of the samples `X` and of their labels `y`, of shape (count,)."""
        self._check_parameters()
        X, y = validate_data(self, _plain(X), _untensored(y), allow_nd=True, copy=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.n_samples_fit_, self._sample_shape = len(X), X.shape[1:]
        suited = "elastic" if X.ndim > 2 else "euclidean"
        self.effective_metric_ = suited if self.metric == AUTO else self.metric
        self._train = self._samples(X, None).coded(codes)
        self._search = CachedSearch(self._train)
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and the training rows of each sample's nearest, both (count, n_neighbors).

        Without `X`, it is those of each training sample among the others.
        """
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        found = self._neighbours(X, count).first(count)
        rows = found.rows.astype(np.intp)
        return (found.distances.copy(), rows) if return_distance else rows

    def predict(self, X: Any) -> Array:
        """Each sample's label. With `X=None`, each training sample's by leave-one-out."""
        winners = self._vote(X)[1].winners
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the vote: (count, classes), in the order of `classes_`."""
        found, votes = self._vote(X)
        assert votes.weights is not None
        shares = np.zeros((len(found.rows), len(self.classes_)))
        voters = self._train.codes[found.rows[:, : self.n_neighbors]]
        np.add.at(shares, (np.arange(len(shares))[:, None], voters), votes.weights)
        return shares / shares.sum(axis=1, keepdims=True)

    def _check_parameters(self) -> None:
        _check_count(self.n_neighbors)
        for name, choices in {
            "metric": [AUTO, *METRICS],
            "weights": [*_VOTES],
            "ties": [*TIES],
        }.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")

    def _samples(self, X: Array, train: Dataset | None) -> Dataset:
        """Images are brought to the scale and the polarity of the training set."""
        nameless = np.array([""], object).repeat(len(X))
        if not METRICS[self.effective_metric_].needs_pictures:
            return _rows(flattened(X), nameless, train, self.effective_metric_)
        images = _images(X)
        scale = scale_of(images, self._scale if train else None)
        if not train:
            self._scale = scale
        data = Dataset.of_pictures(scale.applied(images), scale.full, names=nameless)
        if (tone := tone_for(data, train)[0]) != AS_STORED:
            data = tone.applied(data)
        return conformed(data, train) if train else data

    def _neighbours(self, X: Any, count: int) -> Neighbours:
        check_is_fitted(self)
        _check_count(count)
        queries = self._train
        if X is not None:
            X = validate_data(self, _plain(X), allow_nd=True, reset=False)
            if X.shape[1:] != self._sample_shape:
                raise ValueError(
                    f"samples have shape {X.shape[1:]}, but {self._sample_shape} was fitted"
                )
            queries = self._samples(X, self._train)
            if self._train.searches_pixels and not queries.searches_pixels:
                self._search_as_reals()
        try:
            return self._search.ask(
                self.effective_metric_, self._train, queries, int(count), X is None
            )
        except KnnError as error:
            raise ValueError(
                f"n_neighbors={count}, n_samples={self.n_samples_fit_}: {error}"
            ) from None

    def _search_as_reals(self) -> None:
        """From now on, as these queries are not bytes like the training samples."""
        train = self._train
        self._train = Dataset.of_features(train.features, names=train.names).coded(train.codes)
        self._search = CachedSearch(self._train)

    def _vote(self, X: Any) -> tuple[Neighbours, Predictions]:
        found = self._neighbours(X, self.n_neighbors)
        settings = Settings(int(self.n_neighbors), vote=_VOTES[self.weights], ties=self.ties)
        return found, predict(found, self._train, settings)


def _check_count(count: object) -> None:
    if not isinstance(count, Integral) or count < 1:
        raise ValueError(f"n_neighbors must be a whole number from 1, not {count!r}")


def _rows(X: Array, names: Array, train: Dataset | None, metric: str) -> Dataset:
    """Long rows of bytes or of bits are searched as such, which is as exact and far quicker."""
    may_be = X.shape[1] >= SHORTEST_BYTES and metric != "mahalanobis"  # which rounds on bytes
    if may_be and (train is None or train.levels) and _are_bytes(X[:8]) and _are_bytes(X):
        full = train.full if train else 1 if X.max() <= 1 else 255
        if X.max() <= full:
            return Dataset.of_pictures(X.astype(np.uint8, copy=False)[:, None], full, names=names)
    return Dataset.of_features(X, names=names)


def _are_bytes(X: Array) -> bool:
    with np.errstate(invalid="ignore"):
        return X.dtype in (np.uint8, bool) or np.array_equal(X.astype(np.uint8), X)


def _untensored(values: Any) -> Any:
    return as_array(values) if hasattr(values, "detach") else values


def _plain(X: Any) -> Any:
    """Without a leading axis of one channel, which scikit-learn would take for one feature."""
    X = _untensored(X)
    return X[:, 0] if getattr(X, "ndim", 0) == 4 and X.shape[1] == 1 else X


def _images(X: Array) -> Array:
    side = math.isqrt(X.shape[1])
    values = X.reshape(len(X), side, side) if X.shape[1:] == (side**2,) else X
    images = (
        as_pictures(values.view(np.uint8) if values.dtype == bool else values)
        if values.ndim > 2
        else None
    )
    if images is None:
        raise ValueError(
            f"this metric compares images, which samples of shape {X.shape[1:]} are not"
        )
    return images

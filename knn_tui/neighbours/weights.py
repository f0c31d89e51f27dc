"""How much each neighbour's vote counts. Each rule maps (queries × k) arrays to weights."""

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.errors import UsageError
from knn_tui.settings import Settings


def equal(codes: Array, distances: Array, train: Dataset, settings: Settings) -> Array:
    return np.ones(codes.shape)


def by_distance(codes: Array, distances: Array, train: Dataset, settings: Settings) -> Array:
    """1/d. Where there are exact matches, they alone vote, equally."""
    exact = distances == 0
    return np.where(exact[:, :1], exact, 1 / np.where(exact, 1, distances))


def by_class_size(codes: Array, distances: Array, train: Dataset, settings: Settings) -> Array:
    """prior × training size / class size, which is 1 for a class as common as its prior says."""
    given = dict(settings.priors)
    if unknown := given.keys() - set(train.classes):
        raise UsageError(f"there is a prior for {min(unknown)}, which is not a training label")
    others = len(train.classes) - len(given)
    left = 1 - sum(given.values())
    if others and left < 1e-9:
        raise UsageError(f"the priors leave nothing for the other {others} classes")
    priors = np.array([given.get(label) or left / others for label in train.classes])
    return (priors * len(train) / np.bincount(train.codes))[codes]

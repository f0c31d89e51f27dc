"""Decision rules. Each turns the neighbours of some samples into predictions."""

from dataclasses import replace

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import VOTES, Settings
from knn_tui.search.neighbours import Neighbours
from knn_tui.vote.predictions import Predictions
from knn_tui.vote.tally import CLOSE, tally


def predict(found: Neighbours, train: Dataset, settings: Settings) -> Predictions:
    """Apply the chosen rule, and then the thresholds for rejection."""
    predictions = VOTES[settings.vote].load()(found, train, settings)
    shares, nearest = predictions.confidence, found.distances[:, 0]
    return predictions.refusing(
        shares < settings.min_share - CLOSE,
        lambda row: f"vote share {shares[row]:.2f} is under {settings.min_share:g}",
    ).refusing(
        nearest > settings.max_distance,
        lambda row: f"the nearest is at {nearest[row]:.4g}, beyond {settings.max_distance:g}",
    )


def fitting_k(train: Dataset, settings: Settings, leave_one_out: bool) -> int:
    """The default k, or 1 for a set so small that many samples' classes could never win a vote.

    A class can win a vote of three only if it has two samples besides the query.
    """
    sizes = np.array([len(rows) for rows in train.members])
    in_small_classes = sizes[sizes - leave_one_out < 2].sum()
    if VOTES[settings.vote].regresses or 10 * in_small_classes < len(train):
        return max(1, min(settings.k, len(train) - leave_one_out))
    return 1


def is_measured(train: Dataset) -> bool:
    """Whether a table's labels are amounts, which seldom repeat, rather than classes."""
    if train.has_pictures or len(train.classes) <= max(20, len(train) / 20):
        return False
    try:
        values = numeric(train.classes)
    except UsageError:
        return False
    are_class_numbers = not (values % 1).any() and np.ptp(values) < len(values)
    return not are_class_numbers


def majority(found: Neighbours, train: Dataset, settings: Settings) -> Predictions:
    return _voted(found, train, settings, np.ones((len(found.rows), settings.voters)))


def by_distance(found: Neighbours, train: Dataset, settings: Settings) -> Predictions:
    """Weights of 1/d. Where there are exact matches, they alone vote, equally."""
    distances = found.distances[:, : settings.voters]
    exact = distances == 0
    weights = np.where(exact[:, :1], exact, 1 / np.where(exact, 1, distances))
    return _voted(found, train, settings, weights)


def balanced(found: Neighbours, train: Dataset, settings: Settings) -> Predictions:
    """Weights of prior × training size / class size: 1 for a class as common as its prior says."""
    given = dict(settings.priors)
    if unknown := given.keys() - set(train.classes):
        raise UsageError(f"there is a prior for {min(unknown)}, which is not a training label")
    others = len(train.classes) - len(given)
    left = 1 - sum(given.values())
    if others and left < 1e-9:
        raise UsageError(f"the priors leave nothing for the other {others} classes")
    priors = np.array([given.get(label) or left / others for label in train.classes])
    weights = priors * len(train) / np.bincount(train.codes)
    return _voted(found, train, settings, weights[_codes(found, train, settings)])


def veto(found: Neighbours, train: Dataset, settings: Settings) -> Predictions:
    """Rejects a sample unless all of its neighbours agree."""
    votes = majority(found, train, settings)
    return votes.refusing(votes.confidence < 1 - CLOSE, lambda _: "the neighbours disagree")


def mean(found: Neighbours, train: Dataset, settings: Settings) -> Predictions:
    """Regression. The label closest to the estimate stands as the prediction; of two, the lower."""
    votes, values = majority(found, train, settings), numeric(train.classes)
    estimates = values[_codes(found, train, settings)].mean(axis=1)
    order = np.argsort(values, kind="stable")
    closest = order[np.searchsorted((values[order][1:] + values[order][:-1]) / 2, estimates)]
    return replace(votes, winners=closest, tied=np.zeros_like(votes.tied), estimates=estimates)


def numeric(labels: list[str]) -> Array:
    try:
        values = np.array([float(label) for label in labels])
    except ValueError as error:
        raise UsageError(f"the mean rule needs numeric labels: {error}") from None
    if not (np.abs(values) < 1e100).all():
        raise UsageError("the mean rule needs labels that are finite numbers")
    return values


def _codes(found: Neighbours, train: Dataset, settings: Settings) -> Array:
    return train.codes[found.rows[:, : settings.voters]]


def _voted(found: Neighbours, train: Dataset, settings: Settings, weights: Array) -> Predictions:
    votes = tally(_codes(found, train, settings), weights, settings.ties)
    winners, shares, tied = votes.winners[:, 0], votes.shares[:, 0], votes.tied[:, 0]
    return Predictions(train.classes, winners, shares, tied, weights)

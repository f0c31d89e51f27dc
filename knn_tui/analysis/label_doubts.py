"""How likely each label is to be wrong.

Neighbours and, if there is one, a model give their evidence of a sample's true class. Bayes' rule
joins that with how often this set takes one class for another. Those rates and the neighbours' own
true classes are not known, so they are estimated in turns.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from knn_tui.core.dataset import Array
from knn_tui.core.progress import report
from knn_tui.search.neighbours import Neighbours

VOTERS = 20
RIVALS = 3  # classes that are weighed against the label
ROUNDS = 3
FIRST_RATE, LEAST_RATE = 0.05, 0.01  # of wrong labels
PRIOR_SAMPLES = 500  # a class's own rates count for as much as the whole set's with this many
VOTE_FLOOR, MODEL_FLOOR = 0.01, 0.002  # no evidence rules a class out altogether
JOINT_POWER, MODEL_POWER = 1.8, 0.8  # of all the evidence, and the model's part of that


class Doubts(NamedTuple):
    """Each array has a row for each sample, and a column for its label and for each rival."""

    candidates: Array  # codes of classes; -1 where there are fewer rivals
    chances: Array  # of being the true class
    evidence: Array  # the same, if the label had no say

    def as_beliefs(self, classes: int) -> Any:
        rows, columns = np.nonzero(self.candidates >= 0)
        places = rows, self.candidates[rows, columns]
        return sparse.csr_array((self.chances[rows, columns], places), (len(self.chances), classes))


def doubts(
    codes: Array, found: Neighbours, beliefs: Any, model: Array | None, own: bool = False
) -> Doubts:
    """`beliefs` has each training sample's chances for every class; `model` each sample's.

    With `own`, the samples are the training samples, so each round improves those beliefs.
    """
    voting, classes = _voting(found, beliefs.shape[0]), beliefs.shape[1]
    support = voting @ beliefs
    candidates = _candidates(codes, support, model)
    places = np.arange(len(codes))[:, None], np.maximum(candidates, 0)
    of_model = 1 if model is None else (model[places] + MODEL_FLOOR) ** MODEL_POWER
    power = JOINT_POWER - (0 if model is None else MODEL_POWER)
    rates = np.broadcast_to(_even_rates(FIRST_RATE, classes), candidates.shape)
    for done in range(1, ROUNDS + 1):
        report("weighing labels")
        votes = support[places].toarray()
        evidence = _shares((votes + VOTE_FLOOR) ** power * of_model * (candidates >= 0))
        result = Doubts(candidates, _shares(evidence * rates), evidence)
        rates = _rates(result, classes)
        if own and done < ROUNDS:
            support = voting @ result.as_beliefs(classes)
    return result


def certain(codes: Array, classes: int) -> Any:
    """Beliefs that take every label at its word."""
    return sparse.csr_array(
        (np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (len(codes), classes)
    )


def _voting(found: Neighbours, samples: int) -> Any:
    rows, distances = found.rows[:, :VOTERS], found.distances[:, :VOTERS]
    # A floor on the distance keeps one twin, whose own label may be the wrong one, from ruling.
    floors = distances[:, -1:] / 2 + 1e-12
    weights = _shares((floors / np.maximum(distances, floors)).astype(np.float32) ** 4)
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    return sparse.csr_array((weights.ravel(), rows.flatten(), starts), (len(rows), samples))


def _candidates(codes: Array, votes: Any, model: Array | None) -> Array:
    support = (votes if model is None else votes + sparse.csr_array(model * (model > 0.01))).tocoo()
    rival = support.col != codes[support.row]
    rows, columns = support.row[rival], support.col[rival]
    order = np.lexsort((-support.data[rival], rows))
    rows, columns = rows[order], columns[order]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    candidates = np.full((len(codes), RIVALS + 1), -1)
    candidates[:, 0] = codes
    candidates[rows[ranks < RIVALS], ranks[ranks < RIVALS] + 1] = columns[ranks < RIVALS]
    return candidates


def _shares(amounts: Array) -> Array:
    return amounts / amounts.sum(axis=1, keepdims=True)


def _even_rates(wrong: float, classes: int) -> Array:
    """For a label and its rivals, if the `wrong` share of labels is spread over every class."""
    return np.where(np.arange(RIVALS + 1), wrong / max(classes - 1, 1), 1 - wrong)


def _rates(known: Doubts, classes: int) -> Array:
    """For each candidate: how often a sample of that class has been given this label."""
    true, chances = np.maximum(known.candidates, 0), known.chances.ravel()
    pairs = np.unique(true * classes + true[:, :1], return_inverse=True)[1].reshape(true.shape)
    wrong = np.clip(1 - known.chances[:, 0].mean(), LEAST_RATE, 0.5)
    counts = np.bincount(pairs.ravel(), chances)[pairs] + PRIOR_SAMPLES * _even_rates(
        wrong, classes
    )
    return counts / (np.bincount(true.ravel(), chances)[true] + PRIOR_SAMPLES)

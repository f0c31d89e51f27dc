"""How likely each label is to be wrong.

A label that its neighbours, and any model, disagree with has two explanations. It was flipped from
the class that the sample seems to be, or the two classes overlap there. Overlap dies out in pure
neighbourhoods and flips do not, so the rate of flips is measured in those. A label's score then
weighs that rate against how often its class occurs in such a place.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from knn_tui.analysis.flip_rates import flip_rates
from knn_tui.core.dataset import Array, some_rows
from knn_tui.core.progress import report
from knn_tui.search.neighbours import Neighbours

VOTERS = 20
RIVALS = 5  # classes that are weighed against the label one by one
ROUNDS = 3
VOTE_FLOOR, MODEL_FLOOR = 0.005, 0.002  # no evidence rules a class out altogether
JOINT_POWER, MODEL_POWER = 1.8, 0.8  # of all the evidence, and the model's part of that
CLASS_SAMPLES = 120  # with this many, a class's own flips count as much as an even spread


class Doubts(NamedTuple):
    seeming: Array  # the class that each sample seems to be, if its label has no say
    scores: Array  # the chance that its label is wrong


class _Candidates(NamedTuple):
    """A row for each sample, with columns for its label, its rivals, and all the other classes."""

    codes: Array  # without the last column; -1 where there are fewer rivals
    counts: Array  # how many classes each column stands for

    def shares_in(self, table: Any) -> Array:
        """From a table with a column for each class, whose rows add up to 1."""
        own = table[np.arange(len(self.codes))[:, None], np.maximum(self.codes, 0)]
        return self.with_rest(own.toarray() if sparse.issparse(own) else own)

    def with_rest(self, shares: Array) -> Array:
        """The other classes get even parts of what the candidates leave."""
        own = shares * (self.codes >= 0)
        rest = (1 - own.sum(axis=1)) / np.maximum(self.counts[:, -1], 1)
        return np.column_stack([own, rest]).clip(0)


def doubts(
    codes: Array, found: Neighbours, voters: Array, model: Array | None, own: bool
) -> Doubts:
    """Weigh the labels `codes` of some samples, whose neighbours in the training set were `found`.

    `voters` are the training set's labels, and `model` has a probability for each sample and class.
    With `own`, the samples are the training samples, so doubtful labels come to vote less.
    """
    classes = max(codes.max(), voters.max()) + 1 if model is None else model.shape[1]
    voting, beliefs = _voting(found, len(voters), power=6), _one_hot(voters, classes)
    support = _support(found, voting, beliefs, own)
    candidates = _candidates(codes, support, model)
    purity, power, of_model = candidates.shares_in(support), JOINT_POWER, np.zeros(1)
    if model is not None:
        chances = candidates.shares_in(model)
        power, of_model = power - MODEL_POWER, MODEL_POWER * np.log(chances + MODEL_FLOOR)
        purity += chances

    rows, scores = np.arange(len(codes)), np.zeros(len(codes))
    for done in range(ROUNDS if own else 1):
        report("weighing labels")
        evidence = power * np.log(candidates.shares_in(voting @ beliefs) + VOTE_FLOOR) + of_model
        best = np.where(candidates.codes >= 0, evidence[:, :-1], -np.inf).argmax(axis=1)
        seeming = candidates.codes[rows, best]
        if not done:
            rates = flip_rates(seeming, best > 0, purity[rows, best], classes)
        rivals = candidates.counts * (np.arange(RIVALS + 2) != best[:, None])
        against = evidence[rows, best][:, None] - evidence
        likeness = candidates.shares_in(_support(found, voting, beliefs, own)) + 0.0005
        if model is not None:
            likeness = np.sqrt(likeness * (chances + 1e-6))
        alike = likeness / np.maximum((likeness * rivals).sum(axis=1, keepdims=True), 1e-30)
        flips, scores = _flips(candidates, seeming, against, alike, rates[seeming])
        if own:
            beliefs = _one_hot(codes, classes, 1 - scores) + _one_hot(seeming, classes, scores)

    log_odds = np.log(flips) + against
    sureness = 1 / (np.exp(-against) * candidates.counts).sum(axis=1, keepdims=True)
    return Doubts(seeming, _calibrated(log_odds, flips * rivals * sureness, best > 0))


def _one_hot(codes: Array, classes: int, weights: Array | None = None) -> Any:
    weights = np.ones(len(codes)) if weights is None else weights
    return sparse.csr_array((weights, codes, np.arange(len(codes) + 1)), (len(codes), classes))


def _voting(found: Neighbours, samples: int, power: int) -> Any:
    """Each neighbour's share of a sample's vote, which falls with a power of its distance."""
    rows, distances = found.rows[:, :VOTERS], found.distances[:, :VOTERS]
    # A floor on the distance keeps one twin, whose own label may be the wrong one, from ruling.
    floors = distances[:, -1:] / 2 + 1e-300
    weights = (floors / np.maximum(distances, floors)) ** power
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    return sparse.csr_array((weights.ravel(), rows.flatten(), starts), (len(rows), samples))


def _support(found: Neighbours, voting: Any, beliefs: Any, own: bool) -> Any:
    """Steadier than the votes: their mean with those of a wider circle.

    That is the neighbours' own neighbours if they are known, and otherwise all neighbours alike.
    """
    even = _voting(found, beliefs.shape[0], power=0)
    wider = even @ beliefs
    if own:
        returning = sparse.diags_array(voting.multiply(even.T).sum(axis=1))
        wider = voting @ wider - returning @ beliefs  # no sample votes for itself
    return (voting @ beliefs + wider) / 2


def _candidates(codes: Array, votes: Any, model: Array | None) -> _Candidates:
    """The rivals are the classes with the most support."""
    support = (votes if model is None else votes + sparse.csr_array(model * (model > 1e-4))).tocoo()
    rival = support.col != codes[support.row]
    rows, columns = support.row[rival], support.col[rival]
    order = np.lexsort((-support.data[rival], rows))
    rows, columns = rows[order], columns[order]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    chosen, kept = np.full((len(codes), RIVALS + 1), -1), ranks < RIVALS
    chosen[:, 0] = codes
    chosen[rows[kept], ranks[kept] + 1] = columns[kept]
    others = votes.shape[1] - (chosen >= 0).sum(axis=1)
    return _Candidates(chosen, np.column_stack([chosen >= 0, others]))


def _flips(
    candidates: _Candidates, seeming: Array, against: Array, alike: Array, rates: Array
) -> tuple[Array, Array]:
    """The chance of a flip to each candidate, and the chance that each label is such a flip.

    A label slips either to a class that its own is often taken for, or to the one that this very
    sample is most `alike`. How often each happens is learnt from the surest flips. `against` is the
    log odds of the seeming class over each candidate.
    """
    labels, classes = candidates.codes[:, 0], int(candidates.counts[0].sum())
    even = 1 / max(classes - 1, 1)
    by_class, by_looks = np.full(against.shape, even), 0.3
    for _ in range(10):
        targets = (1 - by_looks) * by_class + by_looks * alike
        flips = rates[:, None] * targets + 1e-30
        scores = special.expit(np.log(flips[:, 0]) + against[:, 0]) * (labels != seeming)
        sure = scores**2
        of_looks = sure * by_looks * alike[:, 0] / (targets[:, 0] + 1e-30)
        by_looks = (of_looks.sum() + 1) / (sure.sum() + 3)
        pairs = sparse.csr_array((sure - of_looks, (seeming, labels)), (classes, classes))
        seen = pairs[seeming[:, None], np.maximum(candidates.codes, 0)].toarray()
        prior = CLASS_SAMPLES * rates.mean()
        shares = (seen + prior * even) / (pairs.sum(axis=1)[seeming][:, None] + prior)
        by_class = candidates.with_rest(shares * (candidates.codes != seeming[:, None]))
    return flips, scores


def _calibrated(log_odds: Array, expected: Array, disagrees: Array) -> Array:
    """Bend the labels' odds so that, at each score, flips make up just that share of the labels.

    `expected` has the number of flips to each candidate. If a score of 0.25 is right, there are
    four times as many labels with that score as there are flips.
    """
    some = some_rows(len(log_odds), 20_000)
    is_possible = expected[some] > 0
    odds, flips = log_odds[some][is_possible], expected[some][is_possible]
    seen = log_odds[some, 0][disagrees[some]]

    def cost(line: Array) -> float:
        """Minus the Poisson log likelihood, and a pull towards the usual line for small sets."""
        slope, offset = line
        innocent = flips @ np.exp(-(slope * odds + offset).clip(-30))
        pull = 10 * (slope - 0.8) ** 2 + offset**2
        return innocent + special.log_expit(slope * seen + offset).sum() + pull

    slope, offset = optimize.minimize(cost, [0.8, 0], bounds=[(0.2, 2), (-5, 5)]).x
    return special.expit(slope * log_odds[:, 0] + offset) * disagrees

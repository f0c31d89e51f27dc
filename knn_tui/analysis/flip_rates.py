"""How many of a set's labels are flipped, judged by its purest neighbourhoods."""

import numpy as np
from scipy import optimize

from knn_tui.core.dataset import Array

LEAST_RATE = 0.002
FITTED = 0.7  # the share of the samples, from the purest on, that a curve is fitted to
POWERS = np.array([1, 1.4, 2, 2.8, 4, 6, 8])
LEAST_CLASS = 100  # samples, for a class to have a rate of its own
# Caution sets in between these shares of labels that disagree, and lowers the rate by this many
# times the root of rate / samples, which is about three standard errors of the fit.
MIXED, CAUTION = (0.13, 0.18), 4.5
CLEAR_OVERLAP = 0.05  # the share of labels that disagree beyond the plateau


def flip_rates(seeming: Array, disagrees: Array, purity: Array, classes: int) -> Array:
    """For each class: the share of its samples that were given another label.

    All classes share one rate, except any whose own is higher beyond doubt.
    """
    order = np.argsort(-purity, kind="stable")
    seeming, disagrees = seeming[order], disagrees[order]
    shared = min(max(_cautious_plateau(disagrees), LEAST_RATE, 1 / len(order)), 0.4)
    rates = np.full(classes, shared)
    for code in np.flatnonzero(np.bincount(seeming) >= LEAST_CLASS):
        members = disagrees[seeming == code]
        own = _cautious_plateau(members)
        if 2 * own > members.mean():  # most of its disagreement is no overlap
            rates[code] = max(shared, own - 3 * np.sqrt(own / len(members)))
    return rates


def _cautious_plateau(disagrees: Array) -> float:
    """In a small set whose classes mix, even the purest places hold overlap that looks like flips.

    So there it is the least level that the samples allow.
    """
    level, overall = _plateau(disagrees), float(disagrees.mean())
    caution = np.interp(overall, MIXED, (0, CAUTION)) * np.clip(
        (overall - level) / CLEAR_OVERLAP, 0, 1
    )
    return max(float(level - caution * np.sqrt(level / len(disagrees))), 0)


def _plateau(disagrees: Array) -> float:
    """The level at which disagreement starts, when the purest neighbourhoods come first.

    It is fitted as flips + overlap × place^power, and the powers are averaged by how well they fit.
    Where overlap shows even in the purest quarter, it may be posing as flips, and counts against.
    """
    values = disagrees[: max(int(FITTED * len(disagrees)), 1)].astype(float)
    places = (np.arange(len(values)) + 0.5) / len(disagrees)
    levels, errors = np.empty((2, len(POWERS)))
    for at, power in enumerate(POWERS):
        terms = np.column_stack([np.ones(len(values)), places**power])
        (flips, overlap), residual = optimize.nnls(terms, values)
        levels[at], errors[at] = flips - 2 * overlap * 0.25**power, residual**2
    variance = errors.min() / len(values) + 1e-9
    weights = POWERS * np.exp((errors.min() - errors) / (2 * variance))
    return max(float(np.average(levels, weights=weights)), 0)

"""The labels that are worth a second look: classes that may be flipped, and amounts far off."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from knn_tui.analysis.findings import WITNESSES, Finding
from knn_tui.analysis.label_doubts import doubts
from knn_tui.core.dataset import Array, Dataset, natural_order
from knn_tui.search.neighbours import Neighbours
from knn_tui.vote.predictions import Predictions
from knn_tui.vote.rules import is_measured, numeric

# A label that is more likely right than wrong is listed only while the list as a whole is good.
LEAST_SCORE, LEAST_MEAN_SCORE = 0.2, 0.6
MOST_INNOCENT = 0.05  # the share of a class's right labels that the list may be expected to hold
RECOGNISED = 0.1  # the share of a class that must seem to be of it, for it to be audited
FAR = 8  # times the usual residual


class Audited(NamedTuple):
    """A set, with all that is known about its labels."""

    data: Dataset
    found: Neighbours  # in the training set
    model: Predictions | None
    vouched_for: Container[int]  # the indexes of those that the user has reviewed


class Suspects(NamedTuple):
    findings: list[Finding]  # the surest first
    unaudited: dict[str, str]  # the classes that cannot be audited, each with the reason


def suspects(audited: Audited, train: Dataset) -> Suspects:
    """A score is the chance that the label is wrong."""
    data = audited.data
    rows = np.flatnonzero((data.codes >= 0) & ~data.blank)
    if len(rows) == 0:
        return Suspects([], {})
    found, unaudited = [], dict[str, str]()
    if is_measured(train):
        found = _amounts(audited, rows, train)
    else:
        found, unaudited = _classes(audited, rows, train)
    found.sort(key=lambda each: (-each.score, audited.found.distances[each.row, 0]))
    scores = np.array([each.score for each in found])
    means = np.cumsum(scores) / np.arange(1, len(found) + 1)
    found = found[: np.count_nonzero((scores >= 0.5) | (means >= LEAST_MEAN_SCORE))]
    return Suspects([f for f in found if data.indexes[f.row] not in audited.vouched_for], unaudited)


def _classes(audited: Audited, rows: Array, train: Dataset) -> Suspects:
    data, found, model, _ = audited
    classes = natural_order({*train.classes, *data.classes})
    codes, chances = data.codes_in(classes), model.chances_of(classes) if model else None
    own = data is train
    judged = np.arange(len(data)) if own else rows  # blank training samples are voters too
    seeming, scores = doubts(
        codes[judged],
        found[judged],
        train.codes_in(classes),
        None if chances is None else chances[judged],
        own,
    )
    if own:
        seeming, scores = seeming[rows], scores[rows]

    def finding(at: int) -> Finding:
        row, label = int(rows[at]), classes[seeming[at]]
        witnesses = found.rows[row, :WITNESSES].tolist()
        agreeing = np.sum(train.labels[witnesses] == label)
        reason = f"{agreeing} of {len(witnesses)} neighbours say {label}"
        if model:
            reason += f"; the model {model.said(row)}"
        return Finding(data, row, float(scores[at]), reason, train, witnesses, label)

    predicted = {model.classes[code] for code in np.unique(model.winners)} if model else classes
    result, order = Suspects([], {}), np.lexsort((-scores, codes[rows]))
    for members in np.split(order, np.flatnonzero(np.diff(codes[rows[order]])) + 1):
        code = codes[rows[members[0]]]
        if classes[code] not in predicted:
            result.unaudited[classes[code]] = "the model never predicts"
        elif np.mean(seeming[members] == code) < RECOGNISED:
            result.unaudited[classes[code]] = "the neighbours cannot recognise"
        else:
            innocent = np.cumsum(1 - scores[members])
            is_affordable = innocent <= max(MOST_INNOCENT * innocent[-1], 0.5)
            result.findings.extend(
                map(finding, members[is_affordable & (scores[members] >= LEAST_SCORE)])
            )
    return result


def _amounts(audited: Audited, rows: Array, train: Dataset) -> list[Finding]:
    """A residual is a label less the median of its neighbours' labels.

    It is measured in units of the neighbours' own spread, or of the set's if that is larger. Its
    score compares how many residuals are as large with how many an exponential tail would give.
    """
    data, nearest = audited.data, audited.found.rows[rows, :WITNESSES]
    around = numeric(train.classes)[train.codes[nearest]]
    middles = np.quantile(around, 0.5, axis=1, method="lower")
    residuals = np.abs(numeric(data.classes)[data.codes[rows]] - middles)
    spreads = np.abs(around - middles[:, None]).mean(axis=1)
    sizes = residuals / np.maximum(spreads, max(np.median(spreads), 1e-300))
    usual, large = np.quantile(sizes, [0.5, 0.9])
    far = np.flatnonzero(sizes > FAR * max(usual, 0.5))
    findings = []
    for rank, at in enumerate(far[np.argsort(-sizes[far])], 1):
        by_chance = 0.1 * len(rows) * 5.0 ** (min(large - sizes[at], 0) / (large - usual + 1e-9))
        middle = train.labels[nearest[at, np.argmax(around[at] == middles[at])]]
        reason = f"its neighbours have {around[at].min():.4g} to {around[at].max():.4g}"
        if (score := 1 - by_chance / rank) >= LEAST_SCORE:
            related = nearest[at].tolist()
            findings.append(Finding(data, int(rows[at]), score, reason, train, related, middle))
    return findings

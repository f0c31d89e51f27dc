"""Samples that deserve a second look, each with the samples that explain why."""

from collections import defaultdict
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np

from knn_tui.analysis.copies import Copies
from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.findings import WITNESSES, Finding
from knn_tui.analysis.label_doubts import Doubts, certain, doubts
from knn_tui.core.dataset import Array, Dataset, natural_order
from knn_tui.search.neighbours import Neighbours
from knn_tui.vote.predictions import Predictions


class Audited(NamedTuple):
    """A set, with all that is known about its labels."""

    data: Dataset
    found: Neighbours  # in the training set
    model: Predictions | None
    vouched_for: Container[int]  # the indexes of those that the user has reviewed


def audit(train: Audited, test: Audited | None, result: Evaluation) -> dict[str, list[Finding]]:
    """`result` is the vote on the test set or, without one, on the training set."""
    data, sets = train.data, [train, test] if test else [train]
    classes = natural_order({label for each in sets for label in each.data.classes})
    own = _doubts(train, classes, certain(data.codes_in(classes), len(classes)), own=True)
    tested = test and _doubts(test, classes, own.as_beliefs(len(classes)))
    copies = Copies.of(data, train.found)
    duplicates = copies.among(data, train.found)
    return {
        "suspects": _suspects(train, own, classes, data),
        "test_suspects": _suspects(test, tested, classes, data) if test and tested else [],
        "duplicates": duplicates,
        "conflicts": [f for f in duplicates if data.labels[f.row] != data.labels[f.related[0]]],
        "leaks": copies.among(test.data, test.found) if test else [],
        "outliers": _outliers(
            data, train.found.rows[:, :WITNESSES], train.found.distances[:, :WITNESSES]
        ),
        "blanks": [
            Finding(each.data, row, 0, "no ink", data, [])
            for each in sets
            for row in np.flatnonzero(each.data.blank).tolist()
        ],
        "harmful": _harmful(data, result),
    }


def _doubts(audited: Audited, classes: list[str], beliefs: Any, own: bool = False) -> Doubts:
    codes = audited.data.codes_in(classes)
    model = audited.model.chances_of(classes) if audited.model else None
    # An unlabelled sample stands in with its nearest neighbour's class, and is never listed.
    nearest = beliefs[audited.found.rows[codes < 0, 0]]
    codes[codes < 0] = nearest.argmax(axis=1) if nearest.shape[0] else 0
    return doubts(codes, audited.found, beliefs, model, own)


def _suspects(audited: Audited, known: Doubts, classes: list[str], train: Dataset) -> list[Finding]:
    """The score is the chance that the label is wrong."""
    data, found, model, vouched_for = audited
    scores, findings = known.chances[:, 1:].sum(axis=1), []
    doubted = ((known.evidence[:, 0] < 0.5) | (scores > 0.2)) & (data.codes >= 0) & ~data.blank
    for row in np.flatnonzero(doubted).tolist():
        if data.indexes[row] in vouched_for:
            continue
        label = classes[known.candidates[row, 1 + known.chances[row, 1:].argmax()]]
        witnesses = found.rows[row, :WITNESSES]
        reason = (
            f"{np.sum(train.labels[witnesses] == label)} of {len(witnesses)} neighbours say {label}"
        )
        if model:
            reason += f"; the model {model.said(row)}"
        findings.append(
            Finding(data, row, float(scores[row]), reason, train, witnesses.tolist(), label)
        )
    return sorted(findings, key=lambda f: (-round(f.score, 9), found.distances[f.row, 0]))


def _outliers(train: Dataset, rows: Array, distances: Array) -> list[Finding]:
    """Tukey's fence, on the mean distance to the neighbours."""
    remoteness = distances.mean(axis=1)
    low, usual, high = np.quantile(remoteness, [0.25, 0.5, 0.75])
    far = np.flatnonzero((remoteness > high + 1.5 * (high - low)) & ~train.blank)
    findings = []
    for row in far[np.argsort(-remoteness[far], kind="stable")].tolist():
        reason = f"its neighbours are at {remoteness[row]:.3g}; {usual:.3g} is usual"
        findings.append(Finding(train, row, remoteness[row], reason, train, rows[row].tolist()))
    return findings


def _harmful(train: Dataset, test: Evaluation) -> list[Finding]:
    """A wrong vote is one for the wrong class that a test sample was then given."""
    hurt = defaultdict(list)
    for row in np.flatnonzero(test.wrong).tolist():
        for voter, (label, weight) in zip(
            test.found.rows[row].tolist(), test.ballots(row), strict=False
        ):
            if weight and label == test.predicted[row]:
                hurt[voter].append(row)
    return [
        Finding(train, voter, len(rows), f"voted wrongly {len(rows)}×", test.test, rows)
        for voter, rows in sorted(hurt.items(), key=lambda item: (-len(item[1]), item[0]))
    ]

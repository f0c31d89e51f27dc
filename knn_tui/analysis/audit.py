"""Samples that deserve a second look, each with the samples that explain why."""

from collections import defaultdict

import numpy as np

from knn_tui.analysis.copies import Copies, copy_limit
from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.findings import WITNESSES, Finding
from knn_tui.analysis.suspects import Audited
from knn_tui.core.dataset import Array, Dataset


def audit(train: Audited, test: Audited | None, result: Evaluation) -> dict[str, list[Finding]]:
    """All but the suspects. `result` is the vote on the test set or else on the training set."""
    data, sets = train.data, [train, test] if test else [train]
    copies = Copies.of(data, train.found)
    duplicates = copies.among(data, train.found)
    repeated = copies.among(test.data, test.found) if test else []
    limit = copy_limit(train.found, len(sets[-1].data))
    return {
        "duplicates": duplicates,
        "conflicts": [f for f in duplicates if data.labels[f.row] != data.labels[f.related[0]]],
        "leaks": [each for each in repeated if each.score <= limit],
        "lookalikes": [each for each in repeated if each.score > limit],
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

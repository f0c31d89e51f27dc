"""Samples that deserve a second look, each with the samples that explain why."""

from collections import defaultdict
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.dataset import Array, Dataset
from knn_tui.neighbours.index import Neighbours
from knn_tui.progress import chunks, report

WITNESSES = 10  # neighbours that judge a sample
NEAR_PIXELS = 0.06  # a near duplicate's squared difference, as a share of its own squared ink
NEAR_DISTANCE = 0.2  # or its distance, as a share of the usual distance to a first neighbour

KINDS = {
    "suspects": "likely wrong labels",
    "duplicates": "exact and near duplicates",
    "conflicts": "duplicates whose labels conflict",
    "leaks": "test samples that also occur in training",
    "outliers": "far from every other sample",
    "blanks": "no ink",
    "harmful": "cast the most wrong votes",
}


@dataclass(frozen=True, slots=True)
class Finding:
    data: Dataset
    row: int
    score: float
    reason: str
    others: Dataset  # the set that holds `related`
    related: list[int]
    suggested: str | None = None
    exact: bool | None = None


class _Near(NamedTuple):
    """How close a neighbour must be, by either measure, to be a near duplicate."""

    pixels: float
    distance: float

    @classmethod
    def of(cls, train: Dataset, among: Neighbours) -> "_Near":
        some = slice(None, None, len(train) // 2000 + 1)
        # Coarse images, such as 8×8 counts, all differ less. The first witness may be a copy.
        farthest = among.rows[some, :WITNESSES][:, -1:]
        usual = np.median(_differences(train.features[some], train.features[farthest]))
        pixels = min(NEAR_PIXELS, float(usual) / 6)
        if train.measurements is not None:  # they have no paper, so size is no yardstick
            pixels = 0
        return cls(pixels, NEAR_DISTANCE * float(np.median(among.distances[:, 0])))


def audit(
    train: Dataset, among: Neighbours, test: Evaluation, leave_one_out: bool
) -> dict[str, list[Finding]]:
    """`among` holds each training sample's nearest others; `test` is the classified test set."""
    rows, distances = among.rows[:, :WITNESSES], among.distances[:, :WITNESSES]
    near = _Near.of(train, among)
    first = _first_rows(train)
    duplicates = _copies(train, train, among, near, first)
    sets = [train] if leave_one_out else [train, test.test]
    return {
        "suspects": _suspects(train, rows, distances),
        "duplicates": duplicates,
        "conflicts": [f for f in duplicates if train.labels[f.row] != train.labels[f.related[0]]],
        "leaks": [] if leave_one_out else _copies(test.test, train, test.found, near, first),
        "outliers": _outliers(train, rows, distances),
        "blanks": [
            Finding(data, row, 0, "no ink", train, [])
            for data in sets
            for row in np.flatnonzero(data.blank).tolist()
        ],
        "harmful": _harmful(train, test),
    }


def _suspects(train: Dataset, rows: Array, distances: Array) -> list[Finding]:
    """The score is the share of the neighbours' weight, 1/d², that is against the label.

    Half of it is the strongest other class's share, as one rival says more than many.
    """
    codes = train.codes[rows]
    # A floor on the distance keeps one twin, whose own label may be the wrong one, from ruling.
    weights = 1 / np.maximum(distances, distances[:, -1:] / 2 + 1e-12) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    against = weights * (codes != train.codes[:, None])
    findings = []
    for row in np.flatnonzero((against.sum(axis=1) > 0.5) & ~train.blank).tolist():
        totals = (codes[row, :, None] == codes[row]) @ against[row]
        rival = codes[row, totals.argmax()]
        label, score = train.classes[rival], (against[row].sum() + totals.max()) / 2
        reason = f"{np.sum(codes[row] == rival)} of {rows.shape[1]} neighbours say {label}"
        findings.append(
            Finding(train, row, round(score, 9), reason, train, rows[row].tolist(), label)
        )
    return sorted(findings, key=lambda finding: (-finding.score, distances[finding.row, 0]))


def _first_rows(train: Dataset) -> dict[bytes, int]:
    return {_digest(train.features[row]): row for row in reversed(range(len(train)))}


def _digest(values: Array) -> bytes:
    return blake2b(values.data, digest_size=16).digest()


def _differences(samples: Array, others: Array) -> Array:
    """Each sample's squared difference from its several others, over its own squared ink."""
    own = samples[:, None].astype(np.result_type(samples, np.float32))
    apart, ink = (np.einsum("ijx,ijx->ij", x, x) for x in (others - own, own))
    return apart / np.where(ink > 0, ink, 1)


def _copies(
    data: Dataset, train: Dataset, found: Neighbours, limits: _Near, first: dict[bytes, int]
) -> list[Finding]:
    """Samples that repeat a training sample. Within the training set, the later one is listed."""
    findings = []
    for part in chunks(len(data), 1024):
        report("looking for duplicates", part.start, len(data))
        rows = found.rows[part, :WITNESSES]
        shares = _differences(data.features[part], train.features[rows])
        near = (shares <= limits.pixels) | (found.distances[part, :WITNESSES] <= limits.distance)
        if data is train:
            near &= rows < np.arange(part.start, part.stop)[:, None]
        for at, (row, close) in enumerate(
            zip(range(part.start, part.stop), np.count_nonzero(near, axis=1), strict=True)
        ):
            twin = first.get(_digest(data.features[row].astype(train.features.dtype)))
            exact = twin is not None and (data is not train or twin < row)
            if data.blank[row] or not (exact or close):
                continue
            best = np.where(near[at], shares[at], np.inf).argmin()
            twin, share = (twin or 0, 0) if exact else (int(rows[at, best]), shares[at, best])
            reason = f"{'the same' if exact else 'nearly the same'} as {train.names[twin]}"
            if train.labels[twin] != data.labels[row]:
                reason += f", which is labelled {train.labels[twin]}"
            findings.append(Finding(data, row, float(share), reason, train, [twin], exact=exact))
    return sorted(findings, key=lambda finding: (not finding.exact, finding.score))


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

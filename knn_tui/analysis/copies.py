"""Samples that repeat a training sample, exactly or nearly."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from knn_tui.analysis.findings import WITNESSES, Finding
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.progress import in_parallel
from knn_tui.search.neighbours import Neighbours

NEAR_PIXELS = 0.06  # a near duplicate's squared difference, as a share of its own squared ink
NEAR_DISTANCE = 0.2  # or its distance, as a share of the usual distance to a first neighbour
MOST_FOR_A_COPY, BY_CHANCE = 0.25, 0.002


class Copies(NamedTuple):
    """How close a neighbour must be, by either measure, to be a near duplicate."""

    train: Dataset
    pixels: float
    distance: float
    first_rows: dict[bytes, int]  # by digest

    @classmethod
    def of(cls, train: Dataset, among: Neighbours) -> Copies:
        some = slice(None, None, len(train) // 2000 + 1)
        # Coarse images, such as 8×8 counts, all differ less. The first witness may be a copy.
        farthest = among.rows[some, :WITNESSES][:, -1:]
        usual = np.median(_differences(train.features[some], train.features[farthest]))
        # Features have no paper, so their size is no yardstick.
        pixels = min(NEAR_PIXELS, float(usual) / 6) if train.searches_pixels else 0
        distance = NEAR_DISTANCE * float(np.median(among.distances[:, 0]))
        first = {_digest(train.features[row]): row for row in reversed(range(len(train)))}
        return cls(train, pixels, distance, first)

    def among(self, data: Dataset, found: Neighbours) -> list[Finding]:
        """The surest first. Within the training set, the later of two is listed."""
        parts = in_parallel(
            "looking for duplicates", len(data), 256, lambda at: self._in(data, found, at)
        )
        findings = [finding for part in parts for finding in part]
        return sorted(findings, key=lambda finding: (not finding.exact, finding.score))

    def _in(self, data: Dataset, found: Neighbours, part: slice) -> list[Finding]:
        train, findings = self.train, []
        rows, distances = found.rows[part, :WITNESSES], found.distances[part, :WITNESSES]
        shares = _differences(data.features[part], train.features[rows])
        near = (shares <= self.pixels) | (distances <= self.distance)
        if data is train:
            near &= rows < np.arange(part.start, part.stop)[:, None]
        # A copy stands out from the other neighbours. A chance match, among plain shirts, does not.
        standing = _relative(distances)
        if train.searches_pixels:  # a metric of shape forgives more than the pixels do
            standing = np.minimum(_relative(np.sqrt(shares)), 1.5 * standing)
        best = np.where(near, standing, np.inf).argmin(axis=1)
        alike = data.features[part].astype(train.features.dtype, copy=False)
        for at in np.flatnonzero((near.any(axis=1) | (distances[:, 0] < 1e-6)) & ~data.blank[part]):
            row, twin = part.start + int(at), self.first_rows.get(_digest(alike[at]))
            exact = twin is not None and (data is not train or twin < row)
            if not (exact or near[at].any()):
                continue
            twin, score = (
                (twin or 0, 0) if exact else (int(rows[at, best[at]]), standing[at, best[at]])
            )
            reason = f"{'the same' if exact else 'nearly the same'} as {train.names[twin]}"
            if train.labels[twin] != data.labels[row]:
                reason += f", which is labelled {train.labels[twin]}"
            findings.append(Finding(data, row, float(score), reason, train, [twin], exact=exact))
        return findings


def copy_limit(among: Neighbours, samples: int) -> float:
    """The highest score of a near duplicate that is a copy, and no mere look-alike.

    Where the data has d dimensions, a first neighbour is at a share s of the usual distance with a
    chance of about s^d. The limit is where not one of the `samples` should come by chance.
    """
    distances = among.distances[among.distances[:, 0] > 0, :WITNESSES]
    if distances.size <= len(distances):
        return 0
    inverse_dimension = np.log(distances[:, -1:] / distances[:, :-1]).mean()  # Levina and Bickel
    return min(MOST_FOR_A_COPY, float((BY_CHANCE / samples) ** inverse_dimension))


def _digest(values: Array) -> bytes:
    return blake2b(values.data, digest_size=16).digest()


def _differences(samples: Array, others: Array) -> Array:
    """Each sample's squared difference from its several others, over its own squared ink."""
    own = samples[:, None].astype(np.result_type(samples, np.float32))
    apart, ink = (np.einsum("ijx,ijx->ij", x, x) for x in (others - own, own))
    return apart / np.where(ink > 0, ink, 1)


def _relative(distances: Array) -> Array:
    return distances / np.maximum(np.median(distances, axis=1, keepdims=True), 1e-30)

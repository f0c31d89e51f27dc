"""A set of samples, classified: each verdict, the counts, and the confusions."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_tui.dataset import Array, Dataset, natural_order, objects
from knn_tui.neighbours.search import Neighbours
from knn_tui.neighbours.voting import CLOSE, numeric, tally, weigh
from knn_tui.settings import Settings

NO_INK = "no ink"


class Count(NamedTuple):
    errors: int
    rejected: int
    labelled: int

    @property
    def rate(self) -> float:
        return self.errors / max(self.labelled, 1)

    def __str__(self) -> str:
        rejected = f"  rejected {self.rejected}" if self.rejected else ""
        if not self.labelled:
            return f"no labels{rejected}"
        return f"errors {self.errors} / {self.labelled}  {100 * self.rate:.2f} %{rejected}"


class Evaluation:
    def __init__(
        self, settings: Settings, train: Dataset, test: Dataset, found: Neighbours
    ) -> None:
        self.settings, self.train, self.test, self.found = settings, train, test, found
        votes = tally(found, train, settings)
        winners, self.shares, self.tied = votes.winners[:, 0], votes.shares[:, 0], votes.tied[:, 0]
        self.estimates: Array | None = None
        if settings.vote == "mean":
            values = numeric(train.classes)
            numeric(test.classes)
            self.estimates = values[weigh(found, train, settings)[0]].mean(axis=1)
            winners, self.tied = _closest(values, self.estimates), np.zeros(len(test), bool)

        self._split = self.shares < (1 if settings.vote == "veto" else settings.min_share) - CLOSE
        self._far = found.distances[:, 0] > settings.max_distance
        self.rejected = test.blank | self._split | self._far
        self.predicted = objects([*train.classes, None])[np.where(self.rejected, -1, winners)]
        labelled = test.codes >= 0
        self.wrong = labelled & ~self.rejected & (winners != test.codes_in(train.classes))
        self.right = labelled & ~self.rejected & ~self.wrong
        self._running = np.cumsum([self.wrong, self.rejected, labelled], axis=1)

    def count(self, upto: int = -1) -> Count:
        """Over the samples up to and including one."""
        return Count(*self._running[:, upto].tolist())

    def ballots(self, row: int) -> list[tuple[str, float]]:
        """The label and weight of each neighbour that voted, nearest first."""
        codes, weights = self._weighed
        labels = [self.train.classes[code] for code in codes[row].tolist()]
        return list(zip(labels, weights[row].tolist(), strict=True))

    def votes(self, row: int) -> dict[str, float]:
        """Each class's total, the winner first. A sample with no ink has none."""
        totals: dict[str, float] = {}
        for label, weight in [] if self.test.blank[row] else self.ballots(row):
            totals[label] = totals.get(label, 0) + weight
        ranked = sorted(totals, key=lambda label: (label != self.predicted[row], -totals[label]))
        return {label: _plain(totals[label]) for label in ranked if totals[label]}

    def rank_of_own_class(self, row: int) -> int:
        """Among the neighbours that were kept, from 1; 0 if none of them has the sample's label."""
        same = self.train.labels[self.found.rows[row]] == self.test.labels[row]
        return int(same.argmax()) + 1 if same.any() else 0

    def refusal(self, row: int) -> str | None:
        """Why a sample was rejected."""
        if self.test.blank[row]:
            return NO_INK
        if self._far[row]:
            nearest = self.found.distances[row, 0]
            return f"the nearest is at {nearest:.4g}, beyond {self.settings.max_distance:g}"
        if self._split[row] and self.settings.vote == "veto":
            return "the neighbours disagree"
        if self._split[row]:
            return f"vote share {self.shares[row]:.2f} is under {self.settings.min_share:g}"
        return None

    @cached_property
    def _weighed(self) -> tuple[Array, Array]:
        return weigh(self.found, self.train, self.settings)

    def regression(self, upto: int = -1) -> tuple[float, float] | None:
        """The mean absolute error and the root mean squared error, under the mean rule."""
        if self.estimates is None:
            return None
        judged = np.flatnonzero((self.right | self.wrong)[: upto + 1 or None])
        if not len(judged):
            return None
        misses = self.estimates[judged] - numeric(self.test.classes)[self.test.codes[judged]]
        return float(np.abs(misses).mean()), float(np.sqrt((misses**2).mean()))

    @cached_property
    def confusion(self) -> "Confusion":
        judged = self.right | self.wrong
        cells = Counter(zip(self.test.labels[judged], self.predicted[judged], strict=True))
        return Confusion(natural_order({*self.train.classes, *self.test.classes}), cells)

    def rows_in(self, label: str, predicted: str) -> Array:
        return np.flatnonzero((self.test.labels == label) & (self.predicted == predicted))

    def changes_since(self, earlier: "Evaluation") -> tuple[Array, Array]:
        """The rows that were wrong and are right, and those that were right and are wrong."""
        before = earlier.test.rows_of(self.test.ids)
        fixed = (before >= 0) & earlier.wrong[before] & self.right
        broken = (before >= 0) & earlier.right[before] & self.wrong
        return np.flatnonzero(fixed), np.flatnonzero(broken)


@dataclass(frozen=True)
class Confusion:
    """Counts by (label, prediction). Rejected and unlabelled samples are in no cell."""

    classes: list[str]
    cells: Counter[tuple[str, str]]

    @cached_property
    def pairs(self) -> list[tuple[str, str, int]]:
        """The confusions, most frequent first."""
        order = {label: position for position, label in enumerate(self.classes)}
        wrong = [(*pair, count) for pair, count in self.cells.items() if pair[0] != pair[1]]
        return sorted(wrong, key=lambda cell: (-cell[2], order[cell[0]], order[cell[1]]))

    def recall(self, label: str) -> float | None:
        return self._share(label, self._sums[0])

    def precision(self, label: str) -> float | None:
        return self._share(label, self._sums[1])

    def _share(self, label: str, sums: Counter[str]) -> float | None:
        return self.cells[label, label] / sums[label] if sums[label] else None

    @cached_property
    def _sums(self) -> tuple[Counter[str], Counter[str]]:
        labelled, predicted = Counter[str](), Counter[str]()
        for (label, prediction), count in self.cells.items():
            labelled[label] += count
            predicted[prediction] += count
        return labelled, predicted


def _closest(values: Array, estimates: Array) -> Array:
    """The class whose value is closest to each estimate; the lower, if two are."""
    order = np.argsort(values, kind="stable")
    return order[np.searchsorted((values[order][1:] + values[order][:-1]) / 2, estimates)]


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number

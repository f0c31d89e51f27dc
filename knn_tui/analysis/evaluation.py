"""A set of samples, classified: each verdict, the counts, and the confusions."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_tui.analysis.models import Model, causes_of, mcnemar
from knn_tui.core.dataset import Array, Dataset, natural_order, objects
from knn_tui.core.settings import Settings
from knn_tui.search.neighbours import Neighbours
from knn_tui.vote.rules import is_measured, numeric, predict

NO_INK, UNLIKE = "no ink", "unlike every training sample"
NEARLY_ALL = 0.9
SKEWED = 2  # times as many samples in the largest class as in the smallest
LARGE_MISS = 2  # times the root mean squared error


class Count(NamedTuple):
    errors: int
    rejected: int
    labelled: int
    total: int
    right: int

    @property
    def rate(self) -> float | None:
        """None without labels, or if so much is rejected that few errors would mean nothing."""
        if not self.labelled or self.rejected >= NEARLY_ALL * self.total:
            return None
        return self.errors / self.labelled

    def __str__(self) -> str:
        """With rejections, an error rate would flatter, so the share that is right is given."""
        if not self.labelled:
            return f"no labels  rejected {self.rejected}" if self.rejected else "no labels"
        if not self.rejected:
            return (
                f"errors {self.errors} / {self.labelled}  {100 * self.errors / self.labelled:.2f} %"
            )
        right = f"right {self.right} / {self.labelled}  {100 * self.right / self.labelled:.2f} %"
        return f"{right}  wrong {self.errors}  rejected {self.rejected}"


class Balance(NamedTuple):
    """What keeps a low error rate honest where one class is far commoner than another."""

    accuracy: float  # the mean of the classes' recalls
    commonest: str  # in the training set
    commonest_error: float  # of always answering that
    is_skewed: bool


class Changes(NamedTuple):
    fixed: Array  # the rows that were wrong and are right
    broke: Array  # those that were right and are wrong

    @property
    def p_value(self) -> float:
        return mcnemar(len(self.fixed), len(self.broke))

    def by_class(self, data: Dataset) -> list[tuple[str, int, int]]:
        """Each class in which anything changed, with its two counts; the greatest loss first."""
        fixed, broke = Counter(data.labels[self.fixed]), Counter(data.labels[self.broke])
        counts = [(label, fixed[label], broke[label]) for label in natural_order({*fixed, *broke})]
        return sorted(counts, key=lambda each: each[1] - each[2])


class Evaluation:
    """Predictions set against the labels, with the neighbours as their evidence."""

    def __init__(
        self,
        settings: Settings,
        train: Dataset,
        test: Dataset,
        found: Neighbours,
        model: Model | None = None,
        strange: Array | None = None,
    ) -> None:
        """Without another `model`, the neighbours decide by the settings' rule.

        `strange` is true for marks that are nothing like any training sample.
        """
        self.settings, self.train, self.test, self.found = settings, train, test, found
        self.by_model, self.strange, self._model = model is not None, strange, model
        self._knn = Evaluation(settings, train, test, found, None, strange) if model else None
        if model:
            predictions = model.predictions
        else:
            predictions = predict(found, train, settings)
            if strange is not None:
                predictions = predictions.refusing(strange, lambda _: UNLIKE)
            predictions = predictions.refusing(test.blank, lambda _: NO_INK)
        self.predictions = predictions
        self.tied, self.estimates = predictions.tied, predictions.estimates
        self._targets = None if self.estimates is None else numeric(test.classes)
        self.rejected, winners = predictions.rejected, predictions.winners
        self.predicted = objects([*predictions.classes, None])[np.where(self.rejected, -1, winners)]
        labelled = test.codes >= 0
        self.wrong = labelled & ~self.rejected & (winners != test.codes_in(predictions.classes))
        # An estimate of an amount is hardly ever just right, so only a large miss is an error.
        self.is_measured = self.estimates is not None and is_measured(train)
        if self.is_measured and (judged := labelled & ~self.rejected).any():
            self.wrong = judged & (
                self.misses**2 > LARGE_MISS**2 * np.mean(self.misses[judged] ** 2)
            )
        self.right = labelled & ~self.rejected & ~self.wrong
        everyone = np.ones(len(test), bool)
        self._running = np.cumsum(
            [self.wrong, self.rejected, labelled, everyone, self.right], axis=1
        )

    @property
    def knn(self) -> Evaluation:
        """The neighbours' own verdicts."""
        return self._knn or self

    @cached_property
    def disputed(self) -> Array:
        """Where the neighbours' verdict is not the model's."""
        return self.predicted != self.knn.predicted

    @cached_property
    def earlier(self) -> Evaluation | None:
        """The verdicts of the model that this one is compared with, if there is one."""
        if not (self._model and self._model.earlier):
            return None
        model = self._model._replace(predictions=self._model.earlier, earlier=None)
        return Evaluation(self.settings, self.train, self.test, self.found, model, self.strange)

    @cached_property
    def causes(self) -> Array:
        """For each error of a model, one of CAUSES; None elsewhere."""
        causes = np.full(len(self.test), None)
        if self._model:
            verdicts = self.predicted, self.knn.predicted, self.test.labels
            found = causes_of(self._model, *verdicts, self.found.distances[:, 0])
            causes[self.wrong] = found[self.wrong]
        return causes

    def count(self, upto: int = -1) -> Count:
        """Over the samples up to and including one."""
        return Count(*self._running[:, upto].tolist())

    def ballots(self, row: int) -> list[tuple[str, float]]:
        """The label and weight of each neighbour that voted, nearest first."""
        if (weights := self.predictions.weights) is None:
            return []
        classes = self.train.classes
        labels = [classes[code] for code in self._voters[row].tolist()]
        return list(zip(labels, weights[row].tolist(), strict=True))

    @cached_property
    def _voters(self) -> Array:
        return self.train.codes[self.found.rows[:, : self.settings.voters]]

    def votes(self, row: int) -> dict[str, float]:
        """Each class's total, the winner first. A sample with no ink has none."""
        totals: dict[str, float] = {}
        for label, weight in [] if self.test.blank[row] else self.ballots(row):
            totals[label] = totals.get(label, 0) + weight
        ranked = sorted(totals, key=lambda label: (label != self.predicted[row], -totals[label]))
        return {label: _plain(totals[label]) for label in ranked if totals[label]}

    @cached_property
    def tied_for_last_vote(self) -> Array:
        """Where the first neighbour that does not vote is just as near as the last that does."""
        k, distances = self.settings.voters, self.found.distances
        if self.found.count <= k:
            return np.zeros(len(self.test), bool)
        return (distances[:, k] == distances[:, k - 1]) & ~self.test.blank

    def rank_of_own_class(self, row: int) -> int:
        """Among the neighbours that were kept, from 1; 0 if none of them has the sample's label."""
        same = self.train.labels[self.found.rows[row]] == self.test.labels[row]
        return int(same.argmax()) + 1 if same.any() else 0

    def refusal(self, row: int) -> str | None:
        """Why a sample was rejected."""
        return self.predictions.reason(row)

    @cached_property
    def misses(self) -> Array:
        """Each estimate less its label, under the mean rule."""
        assert self.estimates is not None and self._targets is not None
        return self.estimates - np.append(self._targets, np.nan)[self.test.codes]

    def regression(self, upto: int = -1) -> tuple[float, float] | None:
        """The mean absolute error and the root mean squared error, under the mean rule."""
        if self.estimates is None or self._targets is None:
            return None
        judged = np.flatnonzero((self.right | self.wrong)[: upto + 1 or None])
        if not len(judged):
            return None
        misses = self.misses[judged]
        return float(np.abs(misses).mean()), float(np.sqrt((misses**2).mean()))

    @cached_property
    def confusion(self) -> Confusion:
        judged = (self.right | self.wrong) & (not self.is_measured)
        cells = Counter(zip(self.test.labels[judged], self.predicted[judged], strict=True))
        rejected = Counter(self.test.labels[self.rejected & (self.test.codes >= 0)])
        classes = natural_order({*self.predictions.classes, *self.test.classes})
        return Confusion(classes, cells, Counter() if self.is_measured else rejected)

    @cached_property
    def balance(self) -> Balance | None:
        """None unless there are labelled classes."""
        codes = self.test.codes[self.test.codes >= 0]
        if self.is_measured or not len(codes):
            return None
        recalls = [self.confusion.recall(label) or 0 for label in self.test.classes]
        commonest = self.train.classes[np.bincount(self.train.codes).argmax()]
        error = 1 - np.sum(self.test.labels == commonest) / len(codes)
        sizes = np.bincount(codes)
        is_skewed = sizes.max() >= SKEWED * max(int(sizes.min()), 10)
        return Balance(float(np.mean(recalls)), commonest, float(error), bool(is_skewed))

    def rows_in(self, label: str, predicted: str) -> Array:
        return np.flatnonzero((self.test.labels == label) & (self.predicted == predicted))

    def changes_since(self, earlier: Evaluation) -> Changes:
        before = earlier.test.rows_of(self.test.indexes)
        fixed = (before >= 0) & earlier.wrong[before] & self.right
        broken = (before >= 0) & earlier.right[before] & self.wrong
        return Changes(np.flatnonzero(fixed), np.flatnonzero(broken))


@dataclass(frozen=True)
class Confusion:
    """Counts by (label, prediction). Unlabelled samples are in no cell."""

    classes: list[str]
    cells: Counter[tuple[str, str]]
    rejected: Counter[str]  # by label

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
        labelled, predicted = self.rejected.copy(), Counter[str]()
        for (label, prediction), count in self.cells.items():
            labelled[label] += count
            predicted[prediction] += count
        return labelled, predicted


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number

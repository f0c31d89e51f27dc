"""Data and settings in, cached results out: all that the app and the commands talk to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knn_tui.analysis import audit, classes, prototypes, sweep
from knn_tui.analysis.evaluation import Count, Evaluation
from knn_tui.dataset import Array, Dataset
from knn_tui.edits.editor import Editor
from knn_tui.memo import Memo
from knn_tui.neighbours.searcher import Searcher
from knn_tui.settings import METRICS, PROTOTYPES, Settings, Source
from knn_tui.sources import load

TRAINING_ERROR = "training error (optimistic)"


@dataclass(frozen=True)
class Reduction:
    prototypes: str
    kept: int
    memory: int
    count: Count
    judged_by: str


class Workbench:
    """The data as one set of edits leaves it. After an edit, `revised` gives the next one."""

    def __init__(self, editor: Editor, searcher: Searcher, notes: list[str]) -> None:
        self.editor, self.searcher, self.notes = editor, searcher, notes
        self.sets = editor.sets
        self.leave_one_out = "test" not in self.sets
        self.test_role = "train" if self.leave_one_out else "test"
        self.train, self.test = self.sets["train"].kept, self.sets[self.test_role].kept
        self._runs = Memo(8)
        self._analyses = Memo(32)

    @classmethod
    def open(cls, source: Source, spare: int = 0) -> "Workbench":
        loaded = load(source)
        editor = Editor.open(loaded.train, loaded.test, source)
        return cls(editor, Searcher(loaded.train, spare), loaded.notes)

    def revised(self) -> "Workbench":
        return Workbench(self.editor, self.searcher, self.notes)

    def role_of(self, data: Dataset) -> str:
        return self.test_role if data is self.test else "train"

    def prototypes(self, settings: Settings) -> Dataset:
        select = PROTOTYPES[settings.prototypes].load()
        return self._analyses.get(
            _selection(settings), lambda: select(self.train, settings, self.searcher)
        )

    def largest_k(self, settings: Settings) -> int:
        return self.searcher.largest_k(settings.metric, self.train, self.leave_one_out)

    def check(self, settings: Settings) -> None:
        """Refuse an impossible k before any work is done."""
        self.searcher.depth(
            settings.metric, self.train, len(self.test), settings.voters, self.leave_one_out
        )

    def evaluate(self, settings: Settings, role: str | None = None) -> Evaluation:
        """Classify the test set, or the training set by leave-one-out."""
        role = role or self.test_role
        samples = self.sets[role].kept

        def run() -> Evaluation:
            train = self.prototypes(settings)
            found = self.searcher.neighbours(
                settings.metric,
                train,
                samples,
                settings.voters,
                role == "train",
                _selection(settings),
            )
            return Evaluation(settings, train, samples, found)

        return self._runs.get((settings, role), run)

    def classify(self, settings: Settings, samples: Dataset, role: str | None = None) -> Evaluation:
        """Classify a few samples. Those of the training set do not find themselves."""
        train = self.prototypes(settings)
        own = samples.ids if role == "train" else np.full(len(samples), -1)
        found = self.searcher.ask(settings.metric, train, samples.pixels, settings.voters, own)
        return Evaluation(settings, train, samples, found)

    def rank_of_own_class(self, result: Evaluation, row: int, role: str | None) -> int:
        """Where the nearest sample with the query's label ranks, from 1; 0 if none is ranked."""
        train, sample, metric = result.train, result.test, result.settings.metric
        if (rank := result.rank_of_own_class(row)) or METRICS[metric].shortlist:
            return rank
        own = train.rows_of(sample.ids[row : row + 1])[0] if role == "train" else -1
        wanted = train.labels == sample.labels[row]
        return self.searcher.index(metric, train).rank_of(sample.pixels[row], wanted, own)

    def cost_map(self, settings: Settings) -> Callable[[Array, Array], Array] | None:
        """For a metric that re-ranks: where on a query its distance to a neighbour arises."""
        space: Any = METRICS[settings.metric].shortlist and self.searcher.space(settings.metric)
        return space.cost_map if space else None

    def judged_by(self, settings: Settings) -> str:
        """Prototypes are chosen with every training sample's help, so none is truly left out."""
        if not self.leave_one_out:
            return "test"
        return "leave-one-out" if settings.prototypes == "all" else TRAINING_ERROR

    def reductions(self, settings: Settings) -> list[Reduction]:
        """What the chosen prototypes cost and achieve, after what all the samples do."""
        everything = replace(settings, prototypes="all")
        everything = replace(everything, k=min(settings.k, self.largest_k(everything)))
        results = (self.evaluate(everything), self.evaluate(settings))
        return [
            Reduction(
                r.settings.prototypes,
                len(r.train),
                prototypes.memory(r.train),
                r.count(),
                self.judged_by(r.settings),
            )
            for r in results
        ]

    def sweep(self, settings: Settings, metric: str, bound: int) -> sweep.Sweep:
        """The errors for k = 1 to `bound`, or to the largest k that the data and metric allow."""
        bound = min(bound, max(1, self.searcher.largest_k(metric, self.train, True)))
        settings = sweep.swept(settings, metric, bound)

        def curve(samples: Dataset, own: bool) -> sweep.Curve:
            found = self.searcher.neighbours(metric, self.train, samples, bound, own)
            return sweep.Curve.of(found, self.train, samples, settings)

        def run() -> sweep.Sweep:
            tested = not self.leave_one_out and self.test.classes
            return sweep.Sweep(
                settings, curve(self.train, True), curve(self.test, False) if tested else None
            )

        return self._analyses.get(("sweep", settings), run)

    def geometry(self, settings: Settings) -> classes.Geometry:
        metric = classes.pairwise_metric(settings.metric)
        return self._analyses.get(
            ("classes", metric), lambda: classes.measure(self.train, metric, self.searcher)
        )

    def class_distances(self, settings: Settings, row: int) -> tuple[Array, Array]:
        """A test sample's mean distance to each class's members, and its distance to the centre."""
        own = row if self.leave_one_out else -1
        return classes.from_query(
            self.geometry(settings), self.searcher, self.test.pixels[row], own
        )

    def audit(self, settings: Settings) -> dict[str, list[audit.Finding]]:
        witnesses = max(1, min(audit.WITNESSES, len(self.train) - 1))
        settings = replace(settings, prototypes="all")

        def run() -> dict[str, list[audit.Finding]]:
            train, metric = self.train, settings.metric
            among = self.searcher.neighbours(metric, train, train, witnesses, own=True)
            self.searcher.neighbours(metric, train, self.test, witnesses, self.leave_one_out)
            return audit.audit(train, among, self.evaluate(settings), self.leave_one_out)

        return self._analyses.get(("audit", settings), run)


def _selection(settings: Settings) -> tuple[object, ...] | None:
    """The settings that decide which prototypes there are."""
    if settings.prototypes == "all":
        return None
    return (
        settings.prototypes,
        settings.centres if settings.prototypes == "centroids" else settings.metric,
    )

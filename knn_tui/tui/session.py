"""What every view shares: the data, the settings, and the user's place."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.dataset import Array, Dataset
from knn_tui.settings import Settings
from knn_tui.tui.jobs import Job, Jobs
from knn_tui.workbench import Workbench

SPARE_NEIGHBOURS = 15  # listed past k, and there at once when k is raised


class Sample(NamedTuple):
    role: str
    id: int


@dataclass(eq=False)
class Visit:
    """Some samples to step through before going back to where they were chosen."""

    title: str
    role: str
    indexes: Array
    back: str  # a view's name
    position: int = 0
    altered: Array | None = None  # images to show in place of the samples' own
    outer: "Visit | None" = None  # the visit that this one was made from


class Session:
    def __init__(self, bench: Workbench, settings: Settings, jobs: Jobs) -> None:
        self.bench, self.settings, self.jobs = bench, bench.resolved(settings), jobs
        self.row = 0  # in the test set
        self.visit: Visit | None = None
        self.earlier: Evaluation | None = None  # the result before the last change
        self._latest: Evaluation | None = None

    def run(self) -> Job:
        """The whole test set under the current settings."""
        bench, settings = self.bench, self.settings
        job = self.jobs.get("run", (bench, settings), lambda: bench.evaluate(settings))
        if job.value and job.value is not self._latest:
            self.earlier, self._latest = self._latest, job.value
        return job

    def change(self, **changes: Any) -> None:
        """Apply settings, lowering k to what the data and the metric allow."""
        self.run()  # a result that nobody has looked at still counts as the earlier one
        self._set(replace(self.settings, **changes))

    def take_edits(self) -> None:
        """Move to the data as edited, staying on the same sample or the one after it."""
        sample = self.bench.test.indexes[self.row]
        self.bench = self.bench.revised()
        row = self.bench.test.rows_of(np.array([sample]))[0]
        self.row = int(row) if row >= 0 else min(self.row, len(self.bench.test) - 1)
        visit = self.visit
        while visit:  # undoing can take away a drawing that is being visited
            if (self.bench.sets[visit.role].whole.rows_of(visit.indexes) < 0).any():
                self.visit = None
            visit = visit.outer
        self._set(self.settings)

    def move(self, by: int) -> None:
        self.row = min(max(self.row + by, 0), len(self.bench.test) - 1)

    def current(self) -> Sample:
        return Sample(self.bench.tested_set, int(self.bench.test.indexes[self.row]))

    def data_of(self, sample: Sample) -> Dataset:
        whole = self.bench.sets[sample.role].whole
        return whole.take(whole.rows_of(np.array([sample.id])))

    def _set(self, settings: Settings) -> None:
        self.settings = replace(settings, k=max(1, min(settings.k, self.bench.largest_k(settings))))

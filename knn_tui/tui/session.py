"""What every view shares: the data, the settings, and the user's place. Changes are announced."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import KnnError, UsageError
from knn_tui.core.settings import AUTO, METRICS, Settings
from knn_tui.output.pictures import Image, Look
from knn_tui.reading.alphabets import Alphabet
from knn_tui.tui.jobs import Job, Jobs
from knn_tui.tui.tabs import VIEWS
from knn_tui.vote.rules import is_measured
from knn_tui.workbench import Workbench


class Sample(NamedTuple):
    set_name: str
    place: int  # its index


@dataclass(eq=False)
class Visit:
    """Some samples to step through before going back to where they were chosen."""

    title: str
    set_name: str
    indexes: Array
    back: str  # a view's name
    position: int = 0
    altered: Array | None = None  # pictures to show in place of the samples' own
    outer: Visit | None = None  # the visit that this one was made from


class Session:
    def __init__(
        self,
        bench: Workbench,
        settings: Settings,
        jobs: Jobs,
        changed: Callable[[], None],
        tell: Callable[[str, str], None],
        alphabet: Alphabet | None = None,
    ) -> None:
        self.alphabet, self._fit_k = alphabet, settings.fit_k
        self.bench, self.jobs, self.changed, self._tell = bench, jobs, changed, tell
        self._adopt(settings)
        self.look = Look()
        self.row = 0  # in the test set
        self.visit: Visit | None = None
        self.earlier: Evaluation | None = None  # the result before the last change
        self._latest: Evaluation | None = None

    def tell(self, text: str, role: str = "good") -> None:
        self._tell(text, role)

    @property
    def can_classify(self) -> bool:
        """A new alphabet cannot, until it has two classes."""
        return not self.alphabet or len(self.bench.unedited.classes) > 1

    @property
    def views(self) -> list[str]:
        """Those that have something to show of this data."""
        if self.alphabet:
            return [name for name in VIEWS if name != "page"]
        bench = self.bench
        has_classes = not is_measured(bench.train)
        applies = {
            "errors": has_classes and bool(bench.test.classes),
            "classes": has_classes,
            "draw": bench.train.searches_pixels and bench.train.has_paper,
            "lab": bench.train.searches_pixels,
            "page": bench.has_pages,
        }
        return [name for name in VIEWS if applies.get(name, True)]

    @property
    def metrics(self) -> list[str]:
        """Those to offer: the ones that suit the data, and the one in use."""
        offered = {*self.bench.suited_metrics, self.settings.metric}
        return [name for name in METRICS if name in offered]

    def run(self) -> Job:
        """The whole test set under the current settings."""
        bench, settings = self.bench, self.settings
        job = self.jobs.get("run", (bench, settings), lambda: bench.evaluate(settings))
        if job.value and job.value is not self._latest:
            self.earlier, self._latest = self._latest, job.value
        return job

    def image(self, data: Dataset, row: int) -> Image:
        return Image.of(data, row, self.bench.unedited)

    def change(self, **changes: Any) -> None:
        """Apply settings, lowering k to what the data and the metric allow."""
        self.run()  # a result that nobody has looked at still counts as the earlier one
        wanted = replace(self.settings, **changes)
        self._fit_k &= "k" not in changes
        self._adopt(wanted)
        if "k" in changes and wanted.k > self.settings.k:
            self.tell(f"k can be at most {self.settings.k} with this data and metric", "warn")
        self.changed()

    def edit(
        self, make: Callable[[], str], in_folder: bool = False, changes_samples: bool = True
    ) -> bool:
        """Make an edit, or a change to an alphabet's folder. Acknowledge it once it is saved."""
        try:
            done = make()
            reread = self.alphabet.load() if in_folder and self.alphabet else None
        except UsageError as error:
            self.tell(str(error), "warn")
        except KnnError as error:
            self.tell(f"not saved: {error}", "bad")
        else:
            if reread:
                self.take_reread(self.bench.reread(reread))
            elif not changes_samples:  # so every verdict stands
                self.changed()
            elif not (bench := self.bench.revised()).is_read_like(self.bench):  # after a recut
                self.take_reread(bench)
            else:
                index, self.bench = self.bench.test.indexes[self.row], bench
                self._stay_on(bench.test.indexes == index)
            self.tell(done)
            return True
        return False

    def take_reread(self, bench: Workbench) -> None:
        """The files have been read or cut again, so an index may now mean another sample."""
        name, self.bench = self._name, bench
        self.visit = self.earlier = self._latest = None
        self._stay_on(bench.test.names == name)

    def _stay_on(self, same: Array) -> None:
        """On the same sample or, if it is gone, on the one after it."""
        self.row = int(same.argmax()) if same.any() else max(min(self.row, len(same) - 1), 0)
        visit = self.visit
        while visit:  # undoing can take away a drawing that is being visited
            if (self.bench.sets[visit.set_name].whole.rows_of(visit.indexes) < 0).any():
                self.visit = None
            visit = visit.outer
        self._adopt(self.settings)
        self.changed()

    def move(self, by: int) -> None:
        self.row = min(max(self.row + by, 0), len(self.bench.test) - 1)
        self.changed()

    def current(self) -> Sample:
        return Sample(self.bench.tested_set, int(self.bench.test.indexes[self.row]))

    def data_of(self, sample: Sample) -> Dataset:
        whole = self.bench.sets[sample.set_name].whole
        return whole.take(whole.rows_of(np.array([sample.place])))

    @property
    def _name(self) -> str | None:
        return self.bench.test.names[self.row] if len(self.bench.test) else None

    def place(self) -> dict[str, Any]:
        """What is worth coming back to."""
        usual = self.bench.under(AUTO).resolved(Settings(vote=AUTO))
        changed = {k: v for k, v in vars(self.settings).items() if v != getattr(usual, k)}
        if self._fit_k:
            changed.pop("k", None)
        return {"sample": self._name, "settings": changed}

    def return_to(self, place: dict[str, Any], chosen: dict[str, Any]) -> None:
        """As far as it still makes sense. Settings that were `chosen` for this run win."""
        self.row = int(np.argmax([*(self.bench.test.names == str(place.get("sample"))), False]))
        with suppress(KnnError, KeyError, TypeError, ValueError):
            known = {each.name for each in fields(Settings)}
            stored = {k: v for k, v in dict(place["settings"]).items() if k in known}
            stored["priors"] = tuple(map(tuple, stored.get("priors", ())))
            settings = self.bench.resolved(Settings.chosen(stored | chosen))
            scale = (stored | chosen).get("scale", AUTO)
            self._fit_k &= "k" not in stored
            self._adopt(replace(settings, k=int(settings.k), scale=scale))

    def _adopt(self, settings: Settings) -> None:
        """As far as the data allows."""
        self.bench = self.bench.under(
            settings.scale if settings.scale in self.bench.scales else AUTO
        )
        if settings.metric not in self.bench.metrics and settings.metric in METRICS:
            settings = replace(settings, metric=Settings().metric)
        if self._fit_k:
            settings = replace(settings, k=Settings().k, fit_k=True)
        settings = self.bench.resolved(settings)
        self.settings = replace(settings, k=max(1, min(settings.k, self.bench.largest_k(settings))))

"""Data and settings in, cached results out: all that the app and the commands talk to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from knn_tui.analysis import classes, prototypes, sweep
from knn_tui.analysis.evaluation import Count, Evaluation
from knn_tui.analysis.findings import Finding
from knn_tui.analysis.learning import LearningPoint, learning_curve
from knn_tui.analysis.mapping import Atlas, atlas, rough_atlas
from knn_tui.analysis.models import Model, far_distance, predictions_of
from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.errors import UsageError
from knn_tui.core.scaling import Scaling, suited_scale
from knn_tui.core.settings import AUTO, METRICS, PROTOTYPES, SCALES, VOTES, Settings, Source
from knn_tui.edits.editor import Editor
from knn_tui.files.cells import is_number
from knn_tui.reading.evidence import suited_metric
from knn_tui.reading.loading import load
from knn_tui.reading.record import Loaded, ModelOutput, ReadSet, SetLayout
from knn_tui.reading.schema import Schema
from knn_tui.search.cached_search import CachedSearch
from knn_tui.search.folds import by_folds, fold_of, outside_fold
from knn_tui.search.metrics.metric import Metric
from knn_tui.search.neighbours import Neighbours
from knn_tui.vote.predictions import Predictions
from knn_tui.vote.rules import fitting_k, is_measured

if TYPE_CHECKING:
    from knn_tui.analysis.suspects import Audited, Suspects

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

    def __init__(
        self,
        editor: Editor,
        search: CachedSearch,
        scale: str = "none",
        columns: tuple[int, ...] = (),
    ) -> None:
        """Features are brought to a `scale`; with `columns`, only those are searched."""
        self.loaded, self.editor, self.scale = editor.loaded, editor, scale
        has_gaps = any(edited.whole.gaps for edited in editor.sets.values())
        scaling = Scaling.fitted(editor.sets["train"].kept, scale, columns, has_gaps)
        self.sets = {name: edited.scaled(scaling) for name, edited in editor.sets.items()}
        self.search = search.serving(self.loaded.training, scaling)
        self.leave_one_out = "test" not in self.sets
        self.tested_set = "train" if self.leave_one_out else "test"
        self.train, self.test = self.sets["train"].kept, self.sets[self.tested_set].kept
        self._runs = Cache(8)
        self._analyses = Cache(32)

    @classmethod
    def open(
        cls, source: Source, spare: int = 1, loaded: Loaded | None = None, saving: bool = False
    ) -> Workbench:
        """From files. `spare` neighbours are kept past k, so that raising it needs no search."""
        editor = Editor.open(loaded or load(source), source)
        return cls(editor, CachedSearch(editor.loaded.training, spare, saving=saving)).under(AUTO)

    @classmethod
    def of(cls, train: Dataset, test: Dataset | None = None, spare: int = 1) -> Workbench:
        """From sets in memory. Without a test set, the training set is judged by leave-one-out."""
        return cls(Editor(Loaded.of(train, test), []), CachedSearch(train, spare))

    def revised(self) -> Workbench:
        return Workbench(self.editor, self.search, self.scale)

    def is_read_like(self, other: Workbench) -> bool:
        """Whether both come from one reading of the files."""
        return self.loaded is other.loaded

    def is_edit_of(self, other: Workbench) -> bool:
        """Whether both have the same samples on the same scale, whatever was done to them."""
        same_size = len(self.sets["train"].whole) == len(other.sets["train"].whole)
        return self.is_read_like(other) and self.scale == other.scale and same_size

    def under(self, scale: str, columns: tuple[int, ...] = ()) -> Workbench:
        """The same data on another scale. A workbench judges by its own, whatever settings say."""
        if not self.scales:
            if scale not in (AUTO, "", "none"):
                raise UsageError("--scale is for features, and these samples are pictures")
            return self
        if scale == AUTO:
            scale = suited_scale(self.train)
        if scale == self.scale and not columns:
            return self
        return self._analyses.get(
            (scale, columns), lambda: Workbench(self.editor, self.search, scale, columns)
        )

    @property
    def scales(self) -> list[str]:
        return [] if self.train.searches_pixels else list(SCALES)

    def reread(self, loaded: Loaded) -> Workbench:
        """The history of edits carries over and, for the same training set, so do its searches."""
        return Workbench(self.editor.for_sets(loaded), self.search, self.scale)

    @property
    def notes(self) -> list[str]:
        """What was inferred or passed over, and which edits apply."""
        return [*self.loaded.notes, *self.editor.notes()]

    @property
    def summaries(self) -> list[str]:
        """A line for each set, on how it was read."""
        return self.loaded.summaries

    @property
    def remarks(self) -> list[str]:
        """What was passed over or put right, and which edits apply."""
        return [*self.loaded.remarks, *self.editor.notes()]

    @property
    def as_read(self) -> dict[str, ReadSet]:
        """Each set before any edit, with the account of how it was read."""
        return self.loaded.sets

    @property
    def layouts(self) -> list[tuple[str, SetLayout]]:
        return self.loaded.layouts

    @property
    def read_test_again(self) -> Callable[[], Loaded] | None:
        """Reads the test set as its files now are, for `reread`."""
        return self.loaded.read_test_again

    @property
    def texts(self) -> dict[str, str]:
        """What the test set's pictures say, by their names, where that is known."""
        read = self.loaded.sets[self.loaded.presentation.home_of(self.tested_set)]
        texts = {name: text.content for name, text in read.provenance.texts.items()}
        labels = zip(read.data.names, read.data.labels, strict=True) if texts else ()
        return {name: label for name, label in labels if label} | texts

    def surrounds(self, path: Path) -> bool:
        """Whether a path is within a folder that was read."""
        return self.loaded.surrounds(path)

    @property
    def unedited(self) -> Dataset:
        """The training set as it was read."""
        return self.loaded.train

    @property
    def learnt(self) -> ReadSet | None:
        """The training set, if it was learnt from checks, as the base for further ones."""
        train = self.loaded.sets["train"]
        return train.before_learning and replace(train, before_learning=train)

    @property
    def schema(self) -> Schema | None:
        """The roles of the training table's columns, if those are what is searched."""
        return None if self.train.embedded else self.loaded.sets["train"].schema

    @property
    def has_model(self) -> bool:
        return bool(self.loaded.models)

    @cached_property
    def has_drawings(self) -> bool:
        """Whether any sample was normalised from a picture file."""
        return any(any(each.whole.files.tolist()) for each in self.sets.values())

    @cached_property
    def has_pages(self) -> bool:
        """Whether any picture of the tested set is more than one glyph."""
        return any(self.test.places)

    @property
    def is_mostly_pages(self) -> bool:
        """Whether most pictures of the test set are, so that their texts are what matters."""
        starts = [place for place in self.test.places if not (place and place.number)]
        return not self.leave_one_out and 2 * sum(map(bool, starts)) > len(starts)

    @property
    def has_saved_searches(self) -> bool:
        return bool(self.search.saved and self.search.saved.has_any)

    def label_as_read(self, shown: str) -> str:
        """The label that --classes gave a name."""
        return self.loaded.presentation.as_read(shown)

    def is_ready_for(self, metric: str) -> bool:
        """Whether a metric is loaded, so that using it holds nothing up."""
        return self.search.has_metric(metric)

    @property
    def metrics(self) -> list[str]:
        """Those that can take this data."""
        pictured = self.train.searches_pixels
        return [name for name, metric in METRICS.items() if pictured or not metric.needs_pictures]

    @cached_property
    def suited_metrics(self) -> list[str]:
        """Of those, the ones that make sense for it."""
        some = self.train.take(some_rows(len(self.train))).features
        is_discrete = len(np.unique(some)) <= 17
        is_pixels = self.train.searches_pixels
        suits = {
            "hamming": is_discrete,
            "tanimoto": is_pixels or np.isin(some, (0, 1)).all(),
            "cosine": some.shape[1] > 3 and not self.train.categories,
        }
        return [name for name in self.metrics if suits.get(name, True)]

    @property
    def suited_votes(self) -> list[str]:
        """Amounts are averaged, and only labels that are numbers can be."""
        if is_measured(self.train):
            return [name for name, rule in VOTES.items() if rule.regresses]
        are_numbers = all(map(is_number, self.train.classes))
        return [name for name, rule in VOTES.items() if are_numbers or not rule.regresses]

    @property
    def distinct_metrics(self) -> dict[str, list[str]]:
        """Each metric that ranks this data in its own way, with the others that rank like it."""
        groups: dict[str, list[str]] = {}
        for name in self.metrics:
            like = METRICS[name].on_bits if self.train.levels == 1 else ""
            groups.setdefault(like or name, []).append(name)
        return groups

    def resolved(self, settings: Settings) -> Settings:
        """With the metric, the rule and the k that were saved with the data, or else suit it.

        Those that the user chose stay.
        """
        for name, value in self.loaded.sets["train"].options.items():
            if name == "k" and settings.fit_k:
                settings = replace(settings, k=value, fit_k=False)
            elif getattr(settings, name) == AUTO:
                settings = replace(settings, **{name: value})
        if settings.scale != (scale := self.scale if self.scales else ""):
            settings = replace(settings, scale=scale)
        if settings.vote == AUTO:
            settings = replace(settings, vote="mean" if is_measured(self.train) else "majority")
        if settings.fit_k:
            settings = replace(
                settings, k=fitting_k(self.train, settings, self.leave_one_out), fit_k=False
            )
        if settings.metric != AUTO:
            return settings
        suited = self._analyses.get(AUTO, lambda: suited_metric(self.loaded.train))
        return replace(settings, metric=suited)

    def set_name_of(self, data: Dataset) -> str:
        return self.tested_set if data is self.test else "train"

    def prototypes(self, settings: Settings) -> Dataset:
        settings, select = self.resolved(settings), PROTOTYPES[settings.prototypes].load()
        return self._analyses.get(
            settings.selection, lambda: select(self.train, settings, self.search)
        )

    def largest_k(self, settings: Settings) -> int:
        return self._largest_k(self.resolved(settings).metric, self.leave_one_out)

    def _largest_k(self, metric: str, own: bool) -> int:
        largest, folds = (
            self.search.largest_k(metric, self.train, own),
            self.loaded.presentation.folds,
        )
        if own and folds is not None:
            return min(largest, len(self.train) - int(np.bincount(folds + 1)[1:].max()))
        return largest

    def check(self, settings: Settings) -> None:
        """Refuse an impossible k or metric before any work is done."""
        settings = self.resolved(settings)
        if (metric := settings.metric) not in self.metrics:
            self.search.metric(metric)
        self.search.count_to_keep(
            metric, self.train, len(self.test), settings.voters, self.leave_one_out
        )

    def evaluate(self, settings: Settings, set_name: str | None = None) -> Evaluation:
        """Classify the test set, or the training set by leave-one-out."""
        settings, set_name = self.resolved(settings), set_name or self.tested_set
        samples, own = self.sets[set_name].kept, set_name == "train"

        def run() -> Evaluation:
            train = self.prototypes(settings)
            found = self._neighbours(settings, train, samples, own)
            strange = None if own else self._strange(samples)
            return self.beside_model(
                Evaluation(settings, train, samples, found, strange=strange), set_name
            )

        return self._runs.get((settings, set_name), run)

    def classify(
        self, settings: Settings, samples: Dataset, set_name: str | None = None, drawn: bool = False
    ) -> Evaluation:
        """Classify a few samples. Those of the training set do not find themselves."""
        settings, train = self.resolved(settings), self.prototypes(settings)
        own = set_name == "train"
        found = self._ask(settings, train, samples, own)
        strange = None if own else self._strange(samples, drawn)
        return Evaluation(settings, train, samples, found, strange=strange)

    def beside_model(self, result: Evaluation, set_name: str) -> Evaluation:
        """With another model's verdicts on these samples of a set, if there are any."""
        if (latest := self._predictions(self.loaded.models, result.test, set_name)) is None:
            return result
        metric = result.settings.metric
        far = self._analyses.get(
            ("far", metric), lambda: far_distance(self.train, metric, self.search)
        )
        suspects = self.suspects(result.settings, set_name).findings
        doubted = [each.data.indexes[each.row] for each in suspects if each.score >= 0.5]
        earlier = self._predictions(self.loaded.baselines, result.test, set_name)
        model = Model(latest, earlier, far, np.isin(result.test.indexes, doubted))
        return Evaluation(
            result.settings, result.train, result.test, result.found, model, result.strange
        )

    def _predictions(
        self, outputs: dict[str, ModelOutput], samples: Dataset, set_name: str
    ) -> Predictions | None:
        presentation = self.loaded.presentation
        output = outputs.get(presentation.home_of(set_name))
        return predictions_of(output, samples, presentation) if output else None

    def _neighbours(
        self, settings: Settings, train: Dataset, samples: Dataset, own: bool
    ) -> Neighbours:
        """Of a whole set, and remembered."""
        metric, k = settings.metric, settings.voters
        if own and self.loaded.presentation.folds is not None:
            key = "folds", metric, k, settings.selection
            return self._runs.get(key, lambda: self._ask(settings, train, samples, own))
        return self.search.neighbours(metric, train, samples, k, own, settings.selection)

    def _ask(self, settings: Settings, train: Dataset, samples: Dataset, own: bool) -> Neighbours:
        if own and (folds := self.loaded.presentation.folds) is not None:
            return by_folds(self.search, settings.metric, train, samples, settings.voters, folds)
        return self.search.ask(settings.metric, train, samples, settings.voters, own)

    def _strange(self, samples: Dataset, drawn: bool = False) -> Array | None:
        """Marks in pictures, or just `drawn`, can be anything. A data set's samples cannot."""
        marks = np.flatnonzero([drawn or file is not None for file in samples.files])
        if self.loaded.sets["train"].storage.reader:  # which gives each reading a confidence
            return None
        if not len(marks) or not self.train.searches_pixels or not self.train.has_paper:
            return None

        from knn_tui.writing.judging import judge_for  # imports SciPy

        strange = np.array([bool(place and not place.page.glyphs) for place in samples.places])
        strange[marks] |= judge_for(self.train).relative_distance(samples.take(marks)) > 1
        return strange

    def rank_of_own_class(self, result: Evaluation, row: int, set_name: str | None) -> int:
        """Where the nearest sample with the query's label ranks, from 1; 0 if none is ranked."""
        train, sample, metric = result.train, result.test.take([row]), result.settings.metric
        if (rank := result.rank_of_own_class(row)) or METRICS[metric].shortlist:
            return rank
        own = train.rows_of(sample.indexes)[0] if set_name == "train" else -1
        wanted, voting = train.labels == sample.labels[0], np.arange(len(train)) != own
        if set_name == "train" and (folds := self.loaded.presentation.folds) is not None:
            voting &= outside_fold(train, fold_of(sample, folds)[0], folds)
        return self.search.index(metric, train).rank_of(sample, wanted, voting)

    def map_points(self, settings: Settings, rough: bool = False) -> Array:
        """A point for each sample of each set in turn. A `rough` map is ready at once.

        The landmarks are from the set as read, so only an edit that alters a scale moves others.
        """
        search, metric = self.search, classes.pairwise_metric(self.resolved(settings).metric)
        chart: Atlas = search.derived.get(
            ("rough map", metric), lambda: rough_atlas(search.source, metric, search)
        )
        if not rough:
            chart = search.derived.get(("map", metric), lambda: atlas(search.source, chart, search))
        sets = self.sets.items()
        return np.concatenate([chart.place(s.kept, search, name == "train") for name, s in sets])

    def classify_grid(self, settings: Settings, grid: Dataset) -> Evaluation:
        """Classify the cells of a plane. After an edit, only those that it affects are redone."""
        settings, train = self.resolved(settings), self.prototypes(settings)
        purpose = "regions", settings.selection
        found = self.search.neighbours(
            settings.metric, train, grid, settings.voters, False, purpose
        )
        return Evaluation(settings, train, grid, found)

    def metric_of(self, result: Evaluation) -> Metric:
        return self.search.metric(result.settings.metric, result.train.levels != self.train.levels)

    def under_each(
        self,
        metrics: list[str],
        settings: Settings,
        sample: Dataset,
        set_name: str | None,
        bound: int,
    ) -> Iterator[list[Evaluation]]:
        """For each metric in turn, one sample's verdicts at k = 1 to `bound`."""
        for metric in metrics:
            asked = replace(settings, metric=metric, prototypes="all")
            largest = min(bound, self._largest_k(metric, set_name == "train"))
            found = self.classify(replace(asked, k=largest), sample, set_name).found
            ks = range(1, largest + 1)
            yield [Evaluation(replace(asked, k=k), self.train, sample, found) for k in ks]

    def judged_by(self, settings: Settings) -> str:
        """Prototypes are chosen with every training sample's help, so none is truly left out."""
        if not self.leave_one_out:
            return "test"
        return TRAINING_ERROR if settings.selection else self.left_out_by

    @property
    def left_out_by(self) -> str:
        folds = self.loaded.presentation.folds
        return "leave-one-out" if folds is None else f"{folds.max() + 1}-fold cross-validation"

    def reductions(self, settings: Settings) -> list[Reduction]:
        """What the chosen prototypes cost and achieve, after what all the samples do."""
        settings = self.resolved(settings)
        everything = replace(settings, prototypes="all")
        everything = replace(everything, k=min(settings.k, self.largest_k(everything)))
        return [
            Reduction(
                result.settings.prototypes,
                len(result.train),
                prototypes.memory(result.train),
                result.knn.count(),
                self.judged_by(result.settings),
            )
            for result in (self.evaluate(everything), self.evaluate(settings))
        ]

    def sweep(self, settings: Settings, metric: str, bound: int) -> sweep.Sweep:
        """The errors for k = 1 to `bound`, or to the largest k that the data and metric allow."""
        bound = min(bound, max(1, self._largest_k(metric, True)))
        settings = sweep.swept(self.resolved(settings), metric, bound)

        def curve(samples: Dataset, own: bool) -> sweep.Curve:
            self.search.count_to_keep(metric, self.train, len(samples), bound, own)

            def find(some: Dataset) -> Neighbours:
                searching = self._neighbours if some is samples else self._ask
                return searching(settings, self.train, some, own)

            return sweep.curve(self.train, samples, settings, find)

        def run() -> sweep.Sweep:
            tested = not self.leave_one_out and self.test.classes
            return sweep.Sweep(
                settings, curve(self.train, True), curve(self.test, False) if tested else None
            )

        return self._analyses.get(("sweep", settings), run)

    def learning_curve(self, settings: Settings) -> list[LearningPoint]:
        """On the test set if that has labels, or else on training samples that are left out."""
        settings = self.resolved(settings)
        settings, own = (
            sweep.swept(settings, settings.metric, settings.k),
            self.leave_one_out or not self.test.classes,
        )

        def classify(train: Dataset, samples: Dataset) -> Evaluation:
            return Evaluation(settings, train, samples, self._ask(settings, train, samples, own))

        tested = self.train if own else self.test
        return self._analyses.get(
            ("learning", settings), lambda: learning_curve(self.train, tested, settings.k, classify)
        )

    def geometry(self, settings: Settings) -> classes.Geometry:
        metric = classes.pairwise_metric(self.resolved(settings).metric)
        return self._analyses.get(
            ("classes", metric), lambda: classes.measure(self.train, metric, self.search)
        )

    def class_distances(self, settings: Settings, row: int) -> tuple[Array, Array]:
        """A test sample's mean distance to each class's members, and its distance to the centre."""
        own = row if self.leave_one_out else -1
        return classes.from_query(self.geometry(settings), self.search, self.test.take([row]), own)

    def audit(self, settings: Settings) -> dict[str, list[Finding]]:
        """The findings of each of the audit's kinds."""
        from knn_tui.analysis.audit import audit  # imports SciPy

        settings = replace(self.resolved(settings), prototypes="all")

        def run() -> dict[str, list[Finding]]:
            train = self._audited(settings.metric, "train")
            test = None if self.leave_one_out else self._audited(settings.metric, "test")
            return {
                "suspects": self.suspects(settings, "train").findings,
                "test_suspects": self.suspects(settings, "test").findings if test else [],
                **audit(train, test, self.evaluate(settings).knn),
            }

        return self._analyses.get(("audit", settings), run)

    def suspects(self, settings: Settings, set_name: str) -> Suspects:
        """The likely wrong labels of one set."""
        from knn_tui.analysis.suspects import suspects  # imports SciPy

        metric = self.resolved(settings).metric
        return self._analyses.get(
            ("suspects", metric, set_name),
            lambda: suspects(self._audited(metric, set_name), self.train),
        )

    def unaudited(self, settings: Settings) -> list[dict[str, str]]:
        """The classes whose labels cannot be audited, as `set`, `label` and `reason`."""
        return [
            {"set": name, "label": label, "reason": reason}
            for name in self.sets
            for label, reason in self.suspects(settings, name).unaudited.items()
        ]

    def _audited(self, metric: str, set_name: str) -> Audited:
        from knn_tui.analysis.label_doubts import VOTERS
        from knn_tui.analysis.suspects import Audited

        train, (data, edits) = self.train, (self.sets[set_name].kept, self.sets[set_name].edits)
        class_size = VOTERS if is_measured(train) else len(train) // len(train.classes)
        voters = max(1, min(VOTERS, len(train) - 1, class_size))
        found = self.search.neighbours(metric, train, data, voters, set_name == "train")
        reviewed = {index for index, edit in edits.items() if edit.keep or edit.relabel}
        model = self._predictions(self.loaded.models, data, set_name)
        return Audited(data, found.first(voters), model, reviewed)

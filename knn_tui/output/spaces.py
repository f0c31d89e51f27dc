"""A workbench's samples as points: in the true plane of two features, or on a map."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.frames import Frame, Point
from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Array, Dataset, natural_order
from knn_tui.core.settings import Settings
from knn_tui.files.cells import is_number
from knn_tui.search.index import Index
from knn_tui.vote.rules import is_measured, numeric
from knn_tui.workbench import Workbench

FEW_FEATURES = 8  # a table with more is first shown as a map


@dataclass(frozen=True, eq=False)
class Scatter:
    """Some sets, one after the other, with a point for each sample."""

    sets: dict[str, Dataset]
    points: Array
    is_rough: bool = False

    @cached_property
    def set_numbers(self) -> Array:
        return np.repeat(range(len(self.sets)), [len(data) for data in self.sets.values()])

    @cached_property
    def classes(self) -> list[str]:
        return natural_order({label for data in self.sets.values() for label in data.classes})

    @cached_property
    def codes(self) -> Array:
        return np.concatenate([data.codes_in(self.classes) for data in self.sets.values()])

    @cached_property
    def is_measured(self) -> bool:
        return is_measured(self.sets["train"]) and all(map(is_number, self.classes))

    @cached_property
    def ranks(self) -> Array:
        """Of amounts: where each of `classes` comes, from 0 to just under 1."""
        return numeric(self.classes).argsort().argsort() / len(self.classes)

    def codes_of(self, result: Evaluation) -> Array:
        """Each verdict's place in `classes`, or -1 for a rejection."""
        code = {label: at for at, label in enumerate(self.classes)}
        places = np.array([code[label] for label in result.predictions.classes])
        return np.where(result.rejected, -1, places[result.predictions.winners])

    def frame(self, units: Point | None, columns: int, rows: int) -> Frame:
        """Around every point, in a terminal's cells, which are twice as tall as they are wide."""
        return Frame.around(self.points, columns, rows, columns / (2 * rows), units)

    def sample(self, at: int) -> tuple[str, int]:
        """Its set, and its row there."""
        number = self.set_numbers[at]
        return list(self.sets)[number], at - int(np.searchsorted(self.set_numbers, number))


def has_plane(bench: Workbench) -> bool:
    train = bench.train
    return train.pictures is None and not train.embedded and len(train.number_columns) >= 2


def suits_plane(bench: Workbench) -> bool:
    return has_plane(bench) and len(bench.train.column_names) <= FEW_FEATURES


def usual_plane(bench: Workbench) -> Plane | None:
    return Plane(bench, first_numbers(bench)) if suits_plane(bench) else None


def first_numbers(bench: Workbench) -> tuple[int, int]:
    """The columns that a plane has until others are chosen."""
    across, up = [*bench.train.number_columns, 0, 1][:2]
    return across, up


def mapped(bench: Workbench, settings: Settings, rough: bool = False) -> Scatter:
    sets = {name: edited.kept for name, edited in bench.sets.items()}
    return Scatter(sets, bench.map_points(settings, rough), rough)


class Plane:
    """k-NN on just two columns of a table. Points are in the columns' own units."""

    def __init__(self, bench: Workbench, columns: tuple[int, int]) -> None:
        self.bench, self.columns = bench.under(bench.scale, columns), list(columns)
        self.names = [bench.train.column_names[column] for column in columns]
        sets = {name: edited.kept for name, edited in self.bench.sets.items()}
        self.scatter = Scatter(sets, np.concatenate(list(map(self.points_of, sets.values()))))
        self._grids = Cache(6)

    @property
    def units(self) -> Point:
        """How much of each column counts as 1 in a distance."""
        assert self.bench.train.scaling
        across, up = self.bench.train.scaling.spans
        return across, up

    def points_of(self, data: Dataset) -> Array:
        return data.filled[:, self.columns]

    def samples_at(self, points: Array) -> Dataset:
        values = np.zeros((len(points), len(self.bench.train.column_names)))
        values[:, self.columns] = points
        samples = Dataset.of_features(values, names=np.full(len(points), "query"))
        return replace(samples, scaling=self.bench.train.scaling)

    def regions(self, settings: Settings, frame: Frame) -> Evaluation:
        """The verdict at the centre of each cell."""
        return self.bench.classify_grid(settings, self._grid(frame))

    def verdict(self, settings: Settings, point: Point) -> Evaluation:
        return self.bench.classify(settings, self.samples_at(np.array([point])))

    def neighbourhood(self, verdict: Evaluation, frame: Frame) -> Array:
        """For each cell, whether it is as near to the query as its last voter is."""
        metric = self.bench.metric_of(verdict)
        cells = self._grids.get(
            (frame, metric), lambda: Index(metric, metric.encode(self._grid(frame)))
        )
        radius = verdict.found.distances[0, verdict.settings.voters - 1]
        return (metric.distances(cells.keys_from(verdict.test)) <= radius).reshape(frame.rows, -1)

    def _grid(self, frame: Frame) -> Dataset:
        return self._grids.get(frame, lambda: self.samples_at(frame.centres()))

"""The outcome of reading: the sets, and the `Layout` that says how they were understood and why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.files.sources import File

EACH_NAMED = "each was named"  # such files keep the order in which they were


class Decision(NamedTuple):
    value: str
    reason: str
    option: str = ""  # that overrides it
    notable: bool = False  # whether every command says it, as a user might not expect it


@dataclass(frozen=True)
class SetLayout:
    place: str
    files: Decision
    labels: Decision
    shape: Decision
    ids: Decision | None = None
    values: Decision | None = None
    ink: Decision | None = None
    orientation: Decision | None = None

    def decisions(self) -> Iterator[tuple[str, Decision]]:
        for each in fields(self):
            if isinstance(decision := getattr(self, each.name), Decision):
                yield each.name, decision


@dataclass(frozen=True)
class Layout:
    sets: tuple[tuple[str, SetLayout], ...]  # a test set may come from several places
    remarks: tuple[str, ...] = ()  # on what was passed over or put right

    @property
    def notes(self) -> list[str]:
        """What a user should hear without asking."""
        said = [
            f"{layout.place}: {topic}: {each.value}, as {each.reason}"
            + (f" ({each.option} overrides)" if each.option else "")
            for _, layout in self.sets
            for topic, each in layout.decisions()
            if each.notable
        ]
        return list(dict.fromkeys([*said, *self.remarks]))


@dataclass(frozen=True)
class Provenance:
    """Where a set's samples are stored, so that edits can follow them."""

    named: tuple[str, ...] = ()  # the full paths that the user gave
    homes: tuple[str, ...] = ()  # other paths by which some of the samples may have been known
    files: dict[int, File] = field(default_factory=dict)  # by index, for one sample in each file
    rows: tuple[tuple[int, Callable[[], Array]], ...] = ()  # a first index, and values as stored
    contested: bool = False  # whether the labels had rivals, so that they may once have differed
    texts: dict[str, Any] = field(default_factory=dict)  # each picture's Transcript, by its name


@dataclass(frozen=True)
class ReadSet:
    data: Dataset  # a test set, fitted to the training set
    unfitted: Dataset
    layouts: tuple[SetLayout, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)
    left_out: int = 0  # samples of the source that are not in `data`
    marked_test: Array | None = None  # the indexes of those that a column assigns to a test set

    @property
    def rows(self) -> int:
        return len(self.data) + self.left_out


class ModelOutput(NamedTuple):
    """Another model's verdicts on a set, with a row for each of `indexes`."""

    indexes: Array
    classes: list[str]
    winners: Array
    confidence: Array  # NaN where it is not known
    probabilities: Array | None


@dataclass(frozen=True, eq=False)
class Presentation:
    """How the sets are named and parted for this run. Nothing that is stored depends on it."""

    names: dict[str, str] = field(default_factory=dict)  # for labels as they are read
    held_out: Array | None = None  # the indexes of the training samples that serve as the test set
    folds: Array | None = None  # by index, the fold that each training sample is judged in
    numbering: dict[str, str] = field(default_factory=dict)  # of the classes, for a model's outputs

    def shown(self, label: str | None) -> str | None:
        return label and self.names.get(label, label)

    def as_read(self, shown: str) -> str:
        return next((label for label, name in self.names.items() if name == shown), shown)

    def home_of(self, set_name: str) -> str:
        """The set that a presented one was read as."""
        return set_name if self.held_out is None else "train"


@dataclass(frozen=True)
class Loaded:
    sets: dict[str, ReadSet]  # `train`, and `test` unless that is judged by leave-one-out
    remarks: tuple[str, ...] = ()
    read_test_again: Callable[[], "Loaded"] | None = None  # as its files now are
    presentation: Presentation = field(default_factory=Presentation)
    models: dict[str, ModelOutput] = field(default_factory=dict)  # by set

    @classmethod
    def of(cls, train: Dataset, test: Dataset | None = None) -> "Loaded":
        given = {"train": train} if test is None else {"train": train, "test": test}
        return cls({name: ReadSet(data, data) for name, data in given.items()})

    @property
    def train(self) -> Dataset:
        return self.sets["train"].data

    @cached_property
    def training(self) -> Dataset:
        """Without the samples that are held out, so that nothing is ever fitted to those."""
        held_out = self.presentation.held_out
        return (
            self.train
            if held_out is None
            else self.train.take(~np.isin(self.train.indexes, held_out))
        )

    @property
    def test(self) -> Dataset | None:
        return self.sets["test"].data if "test" in self.sets else None

    @property
    def has_outside_rows(self) -> bool:
        """Whether anything besides edits counts on the samples staying in their rows."""
        parted = self.presentation.held_out is not None or self.presentation.folds is not None
        return bool(self.models) or self.train.embedded or parted

    def surrounds(self, path: Path) -> bool:
        """Whether a path is within a folder that was read."""
        named = (each for read in self.sets.values() for each in read.provenance.named)
        return any(map(path.resolve().is_relative_to, named))

    @property
    def layout(self) -> Layout:
        sets = [(name, layout) for name, each in self.sets.items() for layout in each.layouts]
        return Layout(tuple(sets), self.remarks)

    @property
    def notes(self) -> list[str]:
        return self.layout.notes

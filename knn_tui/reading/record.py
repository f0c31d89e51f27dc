"""What goes into reading a set, and what comes out: the samples, and how they were understood."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, counted
from knn_tui.core.settings import Source
from knn_tui.files.sources import File

if TYPE_CHECKING:
    from knn_tui.reading.joins import Keys
    from knn_tui.reading.labels import Labels
    from knn_tui.reading.scales import Scale
    from knn_tui.reading.schema import Schema
    from knn_tui.reading.tones import Tone
    from knn_tui.reading.transcripts import Transcript
    from knn_tui.writing.reader import Reader


class Decision(NamedTuple):
    value: str
    reason: str
    option: str = ""  # that overrides it
    notable: bool = False  # whether every command says it, as a user might not expect it

    @classmethod
    def on(cls, labels: Labels | None) -> Decision:
        if labels is None:
            return cls("none", "nothing looks like a label, or none are wanted", "--labels")
        return cls(labels.place, labels.reason, "--labels")

    @property
    def why(self) -> str:
        overriding = f" ({self.option} overrides)" if self.option else ""
        return f"as {self.reason}{overriding}"


@dataclass(frozen=True)
class SetLayout:
    """What was decided about one set, topic by topic, as `describe` shows it."""

    place: str
    files: Decision
    labels: Decision
    shape: Decision
    ids: Decision | None = None
    ignored: Decision | None = None
    gaps: Decision | None = None
    values: Decision | None = None
    ink: Decision | None = None
    orientation: Decision | None = None

    def decisions(self) -> Iterator[tuple[str, Decision]]:
        for each in fields(self):
            if isinstance(decision := getattr(self, each.name), Decision):
                yield each.name, decision


@dataclass(frozen=True)
class Storage:
    """How a set's values were stored. A test set that is stored alike is read alike."""

    scale: Scale | None = None  # of pixels in an array or a table
    tone: Tone | None = None  # likewise
    first_sparse_column: int | None = None  # 1 if a sparse table counts its columns from 1
    sheet_size: tuple[int, int] | None = None  # if it was cut into cells
    from_bitmaps: bool = False  # whether it is picture files that were not normalised
    was_normalised: bool = False
    reader: Reader | None = None  # if it was taught from texts, and cuts test pictures alike
    is_undecoded: bool = False  # whether it is pictures that are only decoded to be shown


@dataclass(frozen=True)
class Provenance:
    """Where a set's samples are stored, so that edits can follow them."""

    named: tuple[str, ...] = ()  # the full paths that the user gave
    homes: tuple[str, ...] = ()  # other paths by which some of the samples may have been known
    files: dict[int, File] = field(default_factory=dict)  # by index, for one sample in each file
    rows: tuple[tuple[int, Callable[[], Array]], ...] = ()  # a first index, and values as stored
    texts: dict[str, Transcript] = field(default_factory=dict)  # by the picture's name


@dataclass(frozen=True)
class ReadSet:
    data: Dataset  # a test set, fitted to the training set
    unfitted: Dataset  # also without a model's features
    layouts: tuple[SetLayout, ...] = ()  # a test set may come from several places
    provenance: Provenance = field(default_factory=Provenance)
    storage: Storage = field(default_factory=Storage)
    labels: Labels | None = None
    keys: Keys | None = None  # of every sample in the source, also those that are left out
    schema: Schema | None = None  # if it is a table of features
    marked_test: Array | None = None  # the indexes of those that a column assigns to a test set
    options: dict[str, Any] = field(default_factory=dict)  # of the classifier, as `convert` saved
    notes: tuple[str, ...] = ()  # on what was passed over or put right
    page_notes: dict[str, list[str]] = field(default_factory=dict)  # by the picture's name
    lost_cuts: frozenset[str] = frozenset()  # the digests of pictures that a user's cut missed
    before_learning: ReadSet | None = None  # if it was learnt from a user's checks

    @property
    def labels_were_asked_for(self) -> bool:
        return bool(self.labels and self.labels.were_asked_for)

    @property
    def summary(self) -> str:
        """One line: the samples, what one is, the label, and what was left out or filled."""
        layout, data = self.layouts[0], self.data if self.data.embedded else self.unfitted
        labels = layout.labels.value
        if data.classes:
            labels += f" ({counted(len(data.classes), 'value')})"
        facts = [data.describe(), f"labels: {labels}"]
        for topic, decision in layout.decisions():
            if topic in ("ids", "ignored", "gaps"):
                facts.append(f"{topic}: {decision.value}")
        return f"{', '.join(each.place for each in self.layouts)}: {'; '.join(facts)}"


@dataclass(frozen=True)
class Request:
    """What reading one set depends on, besides its own files."""

    source: Source
    train: ReadSet | None = None  # if this is a test set
    wants_labels: bool = True
    is_only_set: bool = True  # of those that come from the user's files
    test_headings: Sequence[str] = ()  # if this is a training set, and the test set is a table

    @property
    def like(self) -> Dataset | None:
        """The training set's samples, which these must suit. A model's features need not."""
        if self.train is None or (self.source.features and self.train.storage.is_undecoded):
            return None
        return self.train.data

    @property
    def storage(self) -> Storage:
        return self.train.storage if self.train else Storage()

    @property
    def known_classes(self) -> set[str]:
        return set(self.train.data.classes if self.train else ())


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
    own_notes: tuple[str, ...] = ()  # besides those of each set
    read_test_again: Callable[[], Loaded] | None = None  # as its files now are
    presentation: Presentation = field(default_factory=Presentation)
    models: dict[str, ModelOutput] = field(default_factory=dict)  # by set
    baselines: dict[str, ModelOutput] = field(default_factory=dict)  # an earlier model's
    source: Source | None = None

    @classmethod
    def of(cls, train: Dataset, test: Dataset | None = None) -> Loaded:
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
    def layouts(self) -> list[tuple[str, SetLayout]]:
        """Each with the name of its set."""
        return [(name, layout) for name, read in self.sets.items() for layout in read.layouts]

    @property
    def summaries(self) -> list[str]:
        return [read.summary for read in self.sets.values() if read.layouts]

    @property
    def remarks(self) -> list[str]:
        """On what was passed over or put right."""
        remarks = list(self.own_notes)
        for read in self.sets.values():
            remarks += [*read.notes, *chain(*read.page_notes.values())]
        return list(dict.fromkeys(remarks))

    @property
    def surprises(self) -> list[str]:
        """The decisions that a user might not expect, and the remarks."""
        said = [
            f"{layout.place}: {topic}: {each.value}, {each.why}"
            for _, layout in self.layouts
            for topic, each in layout.decisions()
            if each.notable
        ]
        return list(dict.fromkeys([*said, *self.remarks]))

    @property
    def notes(self) -> list[str]:
        """What a user should hear without asking, before the test set is judged."""
        test = self.sets.get("test")
        if test and test.data.pictures is not None and test.unfitted.size != test.data.size:
            return [
                *self.surprises,
                f"test samples are redrawn at the training set's {test.data.size}",
            ]
        return self.surprises

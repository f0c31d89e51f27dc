"""Making edits, with undo and redo."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from knn_tui.core.dataset import Dataset, counted, requantised
from knn_tui.core.errors import DataError, UsageError
from knn_tui.core.settings import InMemory, Source
from knn_tui.edits import store
from knn_tui.edits.applying import Applied, Applier, EditsByFile, EditsFile
from knn_tui.edits.digests import digest_of_sample
from knn_tui.edits.presenting import presented
from knn_tui.edits.store import SET_NAMES, Change, Edit, Store
from knn_tui.files.sources import is_file
from knn_tui.reading.record import Loaded

PICTURES = "pictures"  # what a picture says holds under any training set, so one file has all that
_Changes = list[tuple[Store, Change]]  # one for each sample, in each file that knows it


@dataclass(frozen=True)
class _Step:
    changes: _Changes
    description: str


class Editor:
    """It takes and gives sets and labels as they are presented, and stores them as read."""

    def __init__(
        self,
        loaded: Loaded,
        files: list[EditsFile],
        editable: Container[str] = SET_NAMES,
        drawing_indexes: dict[Edit, int] | None = None,
    ) -> None:
        """New edits go to the first of the files. With none, no edits can be made."""
        self.path = files[0].path if files else None
        self._apply = Applier(loaded, files, editable, drawing_indexes or {})
        self._presentation = loaded.presentation
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._stored = {
            file.path: self._apply.renewed(file.path, store.read(file.path)) for file in files
        }
        self._take(self._checked(self._stored))

    @classmethod
    def open(cls, loaded: Loaded, source: Source) -> Editor:
        if source.no_edits:
            files = []
        elif isinstance(source.edits, InMemory):
            files = [EditsFile(source.edits)]
        elif source.edits:
            files = [EditsFile(Path(source.edits).expanduser())]
        else:
            origin, homes = loaded.train.origin, loaded.sets["train"].provenance.homes
            others = store.existing_paths(home for home in homes if home != origin)
            files = [EditsFile(store.default_path(origin), origin), *map(EditsFile._make, others)]
            if any(any(read.data.files) for read in loaded.sets.values()):
                files.append(EditsFile(store.default_path(PICTURES), PICTURES))
        return cls(loaded, files, ("train",) if source.named_files else SET_NAMES)

    def for_sets(self, loaded: Loaded) -> Editor:
        """The same files and history, for sets that have been read again."""
        apply = self._apply
        editor = Editor(loaded, apply.files, apply.editable, apply.drawing_indexes)
        editor._done, editor._undone = self._done, self._undone
        return editor

    @property
    def applied(self) -> int:
        lost = [edit for edits in self.stale.values() for edit in edits]
        cuts = (edit.cuts or () for _, edit in self._now.recuts if edit not in lost)
        texts = (edit.texts or () for _, edit in self._now.texts.values())
        return len(self._now.holders) + sum(map(len, [*cuts, *texts]))

    def texts_of(self, digest: str) -> list[list[Any]]:
        """What the user says that a picture reads: boxes, each followed by its text."""
        known = self._now.texts.get(digest)
        return known[1].texts or [] if known else []

    @property
    def transcribed(self) -> Iterable[str]:
        """The digests of the pictures that have such texts."""
        return self._now.texts.keys()

    @property
    def paths_in_use(self) -> list[Store]:
        now = self._now
        groups = *now.holders.values(), now.recuts, now.texts.values()
        used = {path for holders in groups for path, _ in holders}
        return [path for path in self._stored if path in used | self.stale.keys()]

    @property
    def unmatched(self) -> int:
        return sum(map(len, self.stale.values()))

    def notes(self) -> list[str]:
        paths = " and ".join(map(str, self.paths_in_use))
        notes = [f"{counted(self.applied, 'edit')} applied from {paths}"] if self.applied else []
        was_named = isinstance(self.path, Path) and self._apply.files[0].origin is None
        if was_named and not is_file(str(self.path)):
            notes.append(f"{self.path}: there is no such file yet, so no edits apply")
        for path, edits in self.stale.items():
            names = ", ".join(edit.name for edit in edits[:5])
            notes.append(f"no sample matches {len(edits)} of the edits in {path}: {names}")
        return notes

    def relabel(self, set_name: str, index: int, label: str) -> str:
        name = self._edit_of(set_name, index).name
        return self.relabel_all(set_name, {index: label}, f"relabel {name} as {label}")

    def relabel_all(self, set_name: str, labels: dict[int, str], description: str) -> str:
        """By index, as one step to undo."""
        changes = []
        for index, shown in labels.items():
            label = self._presentation.as_read(shown)
            value = None if label == self._edit_of(set_name, index).label else label
            changes += self._changes(set_name, index, "relabel", value)
        return self._record(changes, description)

    def keep(self, set_name: str, index: int) -> str:
        """Vouch for a sample's label, so that the audit does not ask about it again."""
        name = self._edit_of(set_name, index).name
        return self._record(
            self._changes(set_name, index, "keep", True), f"keep the label of {name}"
        )

    def toggle_exclusion(self, set_name: str, index: int) -> str:
        edit = self._edit_of(set_name, index)
        if not edit.exclude and len(self.sets[set_name].kept) <= 1 + ("test" not in self.sets):
            raise UsageError("too few samples would be left")
        verb = "restore" if edit.exclude else "exclude"
        changes = self._changes(set_name, index, "exclude", not edit.exclude)
        return self._record(changes, f"{verb} {edit.name}")

    def add(self, sample: Dataset, label: str) -> str:
        """A drawing, or a row of features, joins the training set."""
        return self.add_all(sample, [label])

    def add_all(self, samples: Dataset, labels: list[str]) -> str:
        taken, changes = {edit.name for edit in self._now.sets["train"].edits.values()}, []
        stem = "point" if samples.pictures is None else "drawn"
        for row, label in enumerate(labels):
            name = next(
                name for n in range(1, len(taken) + 2) if (name := f"{stem}_{n}") not in taken
            )
            taken.add(name)
            changes.append(_addition(samples.take([row]), name, self._presentation.as_read(label)))
        names = ", ".join(change.edit.name for change in changes)
        return self._record(
            [(self._own_path(), change) for change in changes], f"add {names} as {' '.join(labels)}"
        )

    def recut(self, set_name: str, index: int, glyphs: int) -> str:
        """Make no `glyphs` of one, or two, or one of it and the next."""
        from knn_tui.reading.recutting import correction_for  # imports SciPy

        data, row = self._place_to_cut(set_name, index)
        said = ("drop the box of {}", "join {} to the next", "split {}")[glyphs].format(
            data.names[row]
        )
        return self._add_cut(set_name, row, correction_for(data, row, glyphs), said)

    def box(self, set_name: str, index: int, box: Sequence[float]) -> str:
        """Make a glyph of the ink in a box on a sample's picture."""
        from knn_tui.reading.recutting import boxing  # imports SciPy

        data, row = self._place_to_cut(set_name, index)
        said = f"a new box on {data.picture_name(row)}"
        return self._add_cut(set_name, row, boxing(data, row, box), said)

    def transcribe(self, set_name: str, index: int, texts: list[list[Any]], said: str) -> str:
        """Replace the `texts_of` a sample's picture."""
        data = self._now.sets[self._presentation.home_of(set_name)].whole
        row = int(data.rows_of(np.array([index]))[0])
        known = self._now.texts.get(data.files[row].digest)
        shared = (file.path for file in self._apply.files if file.origin == PICTURES)
        path, edit = known or (next(shared, self._own_path()), _picture_edit(set_name, data, row))
        return self._record([(path, Change(edit, "texts", texts))], said)

    def _place_to_cut(self, set_name: str, index: int) -> tuple[Dataset, int]:
        if self.loaded.has_outside_rows:
            raise UsageError(
                "cuts cannot change under --predictions, --features, --split or --folds"
            )
        data = self._now.sets[set_name].whole
        return data, int(data.rows_of(np.array([index]))[0])

    def _add_cut(self, set_name: str, row: int, cut: Sequence[int], description: str) -> str:
        new = _picture_edit(set_name, self._now.sets[set_name].whole, row)
        known = [each for each in self._now.recuts if each[1].content == new.content]
        path, edit = known[-1] if known else (self._own_path(), new)
        change = Change(edit, "cuts", [*(edit.cuts or []), list(cut)])
        return self._record([(path, change)], description)

    def undo(self) -> str:
        return "undone: " + self._replay(self._done, self._undone, "undo")

    def redo(self) -> str:
        return "redone: " + self._replay(self._undone, self._done, "redo")

    def _own_path(self) -> Store:
        if self.path is None:
            raise UsageError("edits are off, because of --no-edits")
        return self.path

    def _edit_of(self, set_name: str, index: int) -> Edit:
        home = self._presentation.home_of(set_name)
        known = self._now.sets[home].edits.get(index)
        return known or self._now.catalogues[home].edit_of(home, index)

    def _changes(self, set_name: str, index: int, field: str, value: Any) -> _Changes:
        """To every stored edit of a sample. One that was made on other labels keeps its own."""
        home = self._presentation.home_of(set_name)
        catalogue, holders = self._now.catalogues[home], self._now.holders.get((home, index), [])
        if field != "exclude":
            holders = [(p, e) for p, e in holders if e.is_added or catalogue.keeps_label(index, e)]
        holders = holders or [(self._own_path(), catalogue.edit_of(home, index))]
        return [(path, Change(edit, field, value)) for path, edit in holders]

    def _record(self, changes: _Changes, description: str) -> str:
        self._done.append(self._write(_Step(changes, description)))
        self._undone.clear()
        return f"saved: {description}"

    def _replay(self, source: list[_Step], target: list[_Step], verb: str) -> str:
        if not source:
            raise UsageError(f"nothing to {verb}")
        try:
            target.append(self._write(source[-1], if_unchanged=True))
        except store.ChangedMeanwhile:
            step = source.pop()
            raise UsageError(
                f"cannot {verb} {step.description}: it was edited elsewhere since"
            ) from None
        return source.pop().description

    def _write(self, step: _Step, if_unchanged: bool = False) -> _Step:
        """Save a step, and return its opposite."""
        opposites: _Changes = []
        for path in dict.fromkeys(path for path, _ in step.changes):

            def check(edits: list[Edit], path: Store = path) -> tuple[list[Edit], Applied]:
                return edits, self._checked(self._stored | {path: edits})

            changes = [change for where, change in step.changes if where == path]
            (self._stored[path], applied), undoing = store.change(
                path, changes, partial(self._apply.renewed, path), check, if_unchanged
            )
            self._take(applied)
            opposites += [(path, change) for change in undoing]
        return _Step(opposites, step.description)

    def _checked(self, stored: EditsByFile) -> Applied:
        applied = self._apply(stored)
        if any(len(each.whole) and not len(each.kept) for each in applied.sets.values()):
            raise DataError(f"{self.path}: excludes every sample; --no-edits ignores it")
        return applied

    def _take(self, applied: Applied) -> None:
        self._now, self.loaded, self.stale = applied, applied.loaded, applied.stale
        self.sets = presented(applied.sets, self._presentation)


def _addition(sample: Dataset, name: str, label: str) -> Change:
    if sample.pictures is None:
        return Change(
            Edit("train", name, label, digest_of_sample(sample)),
            "values",
            sample.features[0].tolist(),
        )
    pixels = requantised(sample.ink[0], sample.full, sample.full)
    rows = [" ".join(map(str, row)) for row in pixels.tolist()]
    return Change(
        Edit("train", name, label, digest_of_sample(sample), depth=sample.full), "drawing", rows
    )


def _picture_edit(set_name: str, data: Dataset, row: int) -> Edit:
    """One that does nothing yet, to the whole picture that a sample was cut from."""
    origin = data.origin if set_name == "test" else None
    return Edit(set_name, data.picture_name(row), None, data.files[row].digest, origin=origin)

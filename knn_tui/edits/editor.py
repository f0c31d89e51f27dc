"""Applying edits to the sets as they were read, and making new ones with undo and redo."""

from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knn_tui.dataset import NO_INDEX, Dataset, counted, requantised
from knn_tui.edits import store
from knn_tui.edits.matching import Catalogue, digest
from knn_tui.edits.store import SET_NAMES, Edit
from knn_tui.errors import DataError, UsageError
from knn_tui.layout.conforming import conformed
from knn_tui.layout.record import Loaded
from knn_tui.settings import Source


class EditsFile(NamedTuple):
    path: Path
    origin: str | None = None  # of the training set that it was made for, if that is known


@dataclass(frozen=True)
class Edited:
    """One set with its edits applied."""

    whole: Dataset  # relabelled and with drawings added, but with nothing left out
    kept: Dataset
    edits: dict[int, Edit]  # by index, each with the sample's name and label as they are read now


class _Change(NamedTuple):
    path: Path
    before: Edit
    field: str
    value: Any


@dataclass(frozen=True)
class _Step:
    changes: list[_Change]  # one for each sample, in each file that knows it
    description: str


class Editor:
    def __init__(
        self,
        loaded: Loaded,
        files: list[EditsFile],
        editable: Container[str] = SET_NAMES,
        drawing_indexes: dict[Edit, int] | None = None,
    ) -> None:
        """New edits go to the first of the files. With none, no edits can be made."""
        self._files, self._editable = files, editable
        self.path = files[0].path if files else None
        self._catalogues = {name: Catalogue(s, loaded.train) for name, s in loaded.sets.items()}
        self._drawing_indexes = drawing_indexes or {}
        self._found: dict[tuple[EditsFile, Edit], tuple[str, int] | None] = {}
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._stored = {file.path: store.read(file.path) for file in files}
        self._holders, self.sets, self.stale = self._applied(self._stored)

    @classmethod
    def open(cls, loaded: Loaded, source: Source) -> "Editor":
        if source.no_edits:
            files = []
        elif source.edits:
            files = [EditsFile(Path(source.edits).expanduser())]
        else:
            origin, homes = loaded.train.origin, loaded.sets["train"].provenance.homes
            others = store.existing_paths(home for home in homes if home != origin)
            files = [EditsFile(store.default_path(origin), origin), *map(EditsFile._make, others)]
        return cls(loaded, files, ("train",) if source.named_files else SET_NAMES)

    def for_sets(self, loaded: Loaded) -> "Editor":
        """The same files and history, for sets that have been read again."""
        editor = Editor(loaded, self._files, self._editable, self._drawing_indexes)
        editor._done, editor._undone = self._done, self._undone
        return editor

    @property
    def applied(self) -> int:
        return sum(len(edited.edits) for edited in self.sets.values())

    @property
    def paths_in_use(self) -> list[Path]:
        used = {path for holders in self._holders.values() for path, _ in holders}
        return [file.path for file in self._files if file.path in used | self.stale.keys()]

    @property
    def unmatched(self) -> int:
        return sum(map(len, self.stale.values()))

    def notes(self) -> list[str]:
        paths = " and ".join(map(str, self.paths_in_use))
        notes = [f"{counted(self.applied, 'edit')} applied from {paths}"] if self.applied else []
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
        for index, label in labels.items():
            value = None if label == self._edit_of(set_name, index).label else label
            changes += self._changes(set_name, index, "relabel", value)
        return self._record(_Step(changes, description))

    def toggle_exclusion(self, set_name: str, index: int) -> str:
        edit = self._edit_of(set_name, index)
        if not edit.exclude and len(self.sets[set_name].kept) <= 1 + ("test" not in self.sets):
            raise UsageError("too few samples would be left")
        verb = "restore" if edit.exclude else "exclude"
        changes = self._changes(set_name, index, "exclude", not edit.exclude)
        return self._record(_Step(changes, f"{verb} {edit.name}"))

    def add(self, drawing: Dataset, label: str) -> str:
        taken = {edit.name for edit in self.sets["train"].edits.values()}
        name = next(name for n in range(1, len(taken) + 2) if (name := f"drawn_{n}") not in taken)
        pixels = requantised(drawing.ink[0], drawing.full, drawing.full)
        edit = Edit("train", name, label, digest(drawing), depth=drawing.full)
        rows = [" ".join(map(str, row)) for row in pixels.tolist()]
        change = _Change(self._own_path(), edit, "drawing", rows)
        return self._record(_Step([change], f"add {name} as {label}"))

    def undo(self) -> str:
        return "undone: " + self._replay(self._done, self._undone, "undo")

    def redo(self) -> str:
        return "redone: " + self._replay(self._undone, self._done, "redo")

    def _own_path(self) -> Path:
        if self.path is None:
            raise UsageError("edits are off, because of --no-edits")
        return self.path

    def _edit_of(self, set_name: str, index: int) -> Edit:
        known = self.sets[set_name].edits.get(index)
        return known or self._catalogues[set_name].edit_of(set_name, index)

    def _changes(self, set_name: str, index: int, field: str, value: Any) -> list[_Change]:
        new = [(self._own_path(), self._edit_of(set_name, index))]
        holders = self._holders.get((set_name, index), new)
        return [_Change(path, edit, field, value) for path, edit in holders]

    def _record(self, step: _Step) -> str:
        self._done.append(self._write(step))
        self._undone.clear()
        return f"saved: {step.description}"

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
        opposites = []
        for path, edit, field, value in step.changes:

            def check(edits: list[Edit], path: Path = path) -> Any:
                return edits, self._applied(self._stored | {path: edits})

            checked, old, new = store.change(path, edit, field, value, check, if_unchanged)
            self._stored[path], (self._holders, self.sets, self.stale) = checked
            opposites.append(_Change(path, new, field, getattr(old, field)))
        return _Step(opposites, step.description)

    def _applied(
        self, stored: dict[Path, list[Edit]]
    ) -> tuple[
        dict[tuple[str, int], list[tuple[Path, Edit]]], dict[str, Edited], dict[Path, list[Edit]]
    ]:
        """The edits of each sample, each set as edited, and the edits that match no sample."""
        holders: dict[tuple[str, int], list[tuple[Path, Edit]]] = {}
        stale: dict[Path, list[Edit]] = {}
        for file in reversed(self._files):  # so that the set's own file has the last word
            for edit in stored[file.path]:
                sample = self._sample_of(file, edit)
                if sample and sample[0] in self._editable:
                    holders.setdefault(sample, []).append((file.path, edit))
                elif not sample and self._concerns_us(file, edit):
                    stale.setdefault(file.path, []).append(edit)
        sets = {
            name: _edited(
                catalogue.data,
                {at: [e for _, e in found] for (key, at), found in holders.items() if key == name},
            )
            for name, catalogue in self._catalogues.items()
        }
        if not all(len(edited.kept) for edited in sets.values()):
            raise DataError(f"{self.path}: excludes every sample; --no-edits ignores it")
        return holders, sets, stale

    def _concerns_us(self, file: EditsFile, edit: Edit) -> bool:
        """Not if it was made on another test set, or on samples beside those that are open."""
        catalogue = self._catalogues.get(edit.set)
        if catalogue is None or edit.set not in self._editable:
            return False
        if edit.origin:
            return edit.origin == catalogue.data.origin or catalogue.holds(edit.origin, edit)
        return file is self._files[0] or catalogue.holds(file.origin or "", edit)

    def _sample_of(self, file: EditsFile, edit: Edit) -> tuple[str, int] | None:
        if edit.drawing:
            train = self._catalogues["train"]
            ours = file is self._files[0] or train.holds(file.origin or "")
            if not (ours and edit.set == "train" and _drawn(edit, train.data)):
                return None
            number = NO_INDEX - 1 - len(self._drawing_indexes)
            return "train", self._drawing_indexes.setdefault(edit.sample, number)
        if (file, edit.sample) not in self._found:
            self._found[file, edit.sample] = self._search(file, edit)
        return self._found[file, edit.sample]

    def _search(self, file: EditsFile, edit: Edit) -> tuple[str, int] | None:
        """By its place, its name, or its content. What was one set may now be read as two."""
        own, test = self._catalogues.get(edit.set), self._catalogues.get("test")
        folder = edit.origin or file.origin
        if own is None:
            return None
        trusted = file is self._files[0] or self._concerns_us(file, edit)
        if folder and (index := own.at_place(edit, folder)) is not None:
            return edit.set, index
        if trusted and (index := own.by_name(edit)) is not None:
            return edit.set, index
        was_one_set = test and edit.set == "train" and folder != own.data.origin
        if was_one_set and test and (index := test.at_place(edit, folder)) is not None:
            return "test", index
        if not trusted:
            return None
        if not file.origin and (index := own.at_place(edit, None)) is not None:
            return edit.set, index
        if (index := own.by_content(edit)) is not None:
            return edit.set, index
        if was_one_set and test and folder and Path(test.data.origin).is_relative_to(folder):
            return None if (index := test.by_content(edit)) is None else ("test", index)
        return None


def _drawn(edit: Edit, train: Dataset) -> Dataset | None:
    """An added drawing in the form that the training set now has, if it can take that form."""
    rows = [[int(value) for value in row.split()] for row in edit.drawing or []]
    full = edit.depth or 1
    if len(set(map(len, rows))) != 1 or max(map(max, rows)) > full:
        return None
    pixels = np.array([rows], np.uint8)
    if train.pictures is not None:
        return conformed(Dataset.of_pictures(pixels, full, [edit.label], [edit.name]), train)
    if pixels.size != train.features.shape[1]:
        return None
    values = pixels.reshape(1, -1) / (full if np.abs(train.features).max() <= 1 else 1)
    return Dataset.of_features(values.astype(train.features.dtype), [edit.label], [edit.name])


def _edited(source: Dataset, found: dict[int, list[Edit]]) -> Edited:
    if not found:
        return Edited(source, source, {})
    added = [
        replace(drawing, indexes=np.array([index]))
        for index, edits in found.items()
        if edits[0].drawing and (drawing := _drawn(edits[0], source))
    ]
    whole = source.extended(*added)
    labels, kept, merged = whole.labels.copy(), np.ones(len(whole), bool), {}
    for row, (index, edits) in zip(
        whole.rows_of(np.array(list(found))), found.items(), strict=True
    ):
        # Two instances, or two files, can know one sample by different names.
        relabel = next((edit.relabel for edit in reversed(edits) if edit.relabel), None)
        exclude = any(edit.exclude for edit in edits)
        merged[index] = replace(
            edits[-1], name=whole.names[row], label=labels[row], relabel=relabel, exclude=exclude
        )
        labels[row], kept[row] = relabel or labels[row], not exclude
    whole = replace(whole, labels=labels)
    return Edited(whole, whole if kept.all() else whole.take(kept), merged)

"""Applying edits to the sets as they were read, and making new ones with undo and redo."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.edits import store
from knn_tui.edits.store import ROLES, Edit
from knn_tui.errors import DataError, UsageError
from knn_tui.formats.limits import MAX_PICTURE_BYTES
from knn_tui.settings import Source


@dataclass(frozen=True)
class Edited:
    """One set with its edits applied."""

    whole: Dataset  # relabelled and with drawings added, but with nothing left out
    kept: Dataset
    edits: dict[int, Edit]  # by id


@dataclass(frozen=True)
class _Step:
    edit: Edit
    field: str
    value: Any
    description: str


class Editor:
    def __init__(
        self, train: Dataset, test: Dataset | None, path: Path | None, roles: Container[str] = ROLES
    ) -> None:
        """With no path, there are no edits and none can be made. Only `roles` are edited."""
        self._roles = roles
        self.path = path
        self._sources = {"train": _Source(train)} | ({"test": _Source(test)} if test else {})
        self._drawing_ids: dict[Edit, int] = {}
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self.sets, self.stale = self._applied(store.read(path) if path else [])

    @classmethod
    def open(cls, train: Dataset, test: Dataset | None, source: Source) -> "Editor":
        path = Path(source.edits).expanduser() if source.edits else store.default_path(train.origin)
        roles = ("train",) if source.named_files else ROLES
        return cls(train, test, None if source.no_edits else path, roles)

    @property
    def applied(self) -> int:
        return sum(len(edited.edits) for edited in self.sets.values())

    def notes(self) -> list[str]:
        plural = "" if self.applied == 1 else "s"
        notes = [f"{self.applied} edit{plural} applied from {self.path}"] if self.applied else []
        if self.stale:
            names = ", ".join(edit.name for edit in self.stale[:5])
            notes.append(
                f"no sample matches {len(self.stale)} of the edits in {self.path}: {names}"
            )
        return notes

    def relabel(self, role: str, sample: int, label: str) -> str:
        edit = self._edit_of(role, sample)
        value = None if label == edit.label else label
        return self._do(_Step(edit, "relabel", value, f"relabel {edit.name} as {label}"))

    def toggle_exclusion(self, role: str, sample: int) -> str:
        edit = self._edit_of(role, sample)
        if not edit.exclude and len(self.sets[role].kept) <= 1 + ("test" not in self.sets):
            raise UsageError("too few samples would be left")
        verb = "restore" if edit.exclude else "exclude"
        return self._do(_Step(edit, "exclude", not edit.exclude, f"{verb} {edit.name}"))

    def add(self, pixels: Array, label: str) -> str:
        train = self.sets["train"].whole
        taken = {edit.name for edit in self.sets["train"].edits.values()}
        name = next(name for n in range(1, len(taken) + 2) if (name := f"drawn_{n}") not in taken)
        edit = Edit("train", name, label, _digest(pixels, train.depth), depth=train.depth)
        rows = [" ".join(map(str, row)) for row in pixels.tolist()]
        return self._do(_Step(edit, "drawing", rows, f"add {name} as {label}"))

    def undo(self) -> str:
        return "undone: " + self._replay(self._done, self._undone, "undo")

    def redo(self) -> str:
        return "redone: " + self._replay(self._undone, self._done, "redo")

    def _do(self, step: _Step) -> str:
        self._done.append(self._write(step))
        self._undone.clear()
        return f"saved: {step.description}"

    def _replay(self, source: list[_Step], target: list[_Step], verb: str) -> str:
        if not source:
            raise UsageError(f"nothing to {verb}")
        target.append(self._write(source[-1]))
        return source.pop().description

    def _write(self, step: _Step) -> _Step:
        """Save a step, and return its opposite."""
        if self.path is None:
            raise UsageError("edits are off, because of --no-edits")
        applied, before = store.change(self.path, step.edit, step.field, step.value, self._applied)
        self.sets, self.stale = applied
        return replace(step, value=before)

    def _edit_of(self, role: str, sample: int) -> Edit:
        return self.sets[role].edits.get(sample) or self._sources[role].edit_of(role, sample)

    def _applied(self, edits: list[Edit]) -> tuple[dict[str, Edited], list[Edit]]:
        """Each set as edited, and the edits that match no sample."""
        matched: dict[str, dict[int, Edit]] = {role: {} for role in self._sources}
        stale = []
        for edit in edits:
            source = self._sources.get(edit.set) if edit.set in self._roles else None
            sample = source and (self._drawing_id(edit) if edit.drawing else source.find(edit))
            if isinstance(sample, int):
                matched[edit.set][sample] = _merged(matched[edit.set].get(sample), edit)
            elif source and edit.origin in (None, source.data.origin):  # not another test set's
                stale.append(edit)
        sets = {role: _edited(source.data, matched[role]) for role, source in self._sources.items()}
        if not all(len(edited.kept) for edited in sets.values()):
            raise DataError(f"{self.path}: excludes every sample; --no-edits ignores it")
        return sets, stale

    def _drawing_id(self, edit: Edit) -> int | None:
        train, rows = self._sources["train"].data, _drawn(edit)
        height, width = train.shape
        fits = len(rows) == height and all(
            len(row) == width and max(row) <= (edit.depth or 0) for row in rows
        )
        if not fits or edit.set != "train":
            return None
        return self._drawing_ids.setdefault(edit.sample, len(train) + len(self._drawing_ids))


class _Source:
    """Finds samples in a set as it was read, where a sample's id is its row."""

    def __init__(self, data: Dataset) -> None:
        self.data = data

    def content(self, row: int) -> str:
        # A normalised picture changes with the training set; its file does not.
        if file := self.data.files[row]:
            return sha256(file.read(MAX_PICTURE_BYTES)).hexdigest()[:16]
        return _digest(self.data.pixels[row], self.data.depth)

    def edit_of(self, role: str, row: int) -> Edit:
        data = self.data
        alike = np.flatnonzero((self._ink == self._ink[row]) & (data.codes == data.codes[row]))
        copy = (data.pixels[alike] == data.pixels[row]).all(axis=(1, 2)).sum() > 1
        origin = data.origin if role == "test" else None
        return Edit(role, data.names[row], data.labels[row], self.content(row), bool(copy), origin)

    def find(self, edit: Edit) -> int | None:
        """By name and content; or by content alone, if that can mean only one sample."""
        for row in self._rows_by_name.get(edit.name, ()):
            if (self.data.labels[row], self.content(row)) == (edit.label, edit.content):
                return row
        rows = self._rows_by_content.get((edit.label, edit.content), [])
        return rows[0] if len(rows) == 1 and not edit.copy else None

    @cached_property
    def _ink(self) -> Array:
        return self.data.pixels.sum(axis=(1, 2), dtype=np.uint32)

    @cached_property
    def _rows_by_name(self) -> dict[str, list[int]]:
        return _grouped(self.data.names)

    @cached_property
    def _rows_by_content(self) -> dict[tuple[str | None, str], list[int]]:
        return _grouped(
            zip(self.data.labels, map(self.content, range(len(self.data))), strict=True)
        )


def _grouped(keys: Any) -> dict[Any, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return rows


def _digest(pixels: Array, depth: int) -> str:
    return sha256(requantised(pixels, depth, 255).tobytes()).hexdigest()[:16]


def _drawn(edit: Edit) -> list[list[int]]:
    return [[int(value) for value in row.split()] for row in edit.drawing or []]


def _merged(earlier: Edit | None, later: Edit) -> Edit:
    """Two instances can know one sample by different names."""
    if earlier is None:
        return later
    return replace(
        later, relabel=later.relabel or earlier.relabel, exclude=later.exclude or earlier.exclude
    )


def _edited(source: Dataset, edits: dict[int, Edit]) -> Edited:
    if not edits:
        return Edited(source, source, edits)
    whole = source
    if drawings := {sample: edit for sample, edit in edits.items() if edit.drawing}:
        added = Dataset.of(
            np.array(
                [
                    requantised(np.array(_drawn(e), np.uint8), e.depth or 1, source.depth)
                    for e in drawings.values()
                ]
            ),
            source.depth,
            [edit.label for edit in drawings.values()],
            [edit.name for edit in drawings.values()],
        )
        whole = source.extended(replace(added, ids=np.array(list(drawings))))
    labels, kept = whole.labels.copy(), np.ones(len(whole), bool)
    for row, edit in zip(whole.rows_of(np.array(list(edits))), edits.values(), strict=True):
        labels[row], kept[row] = edit.relabel or edit.label, not edit.exclude
    whole = replace(whole, labels=labels)
    return Edited(whole, whole if kept.all() else whole.take(kept), edits)

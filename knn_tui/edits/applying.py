"""The sets as they were read, with the edits of some files applied."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import NO_INDEX, Dataset
from knn_tui.core.scaling import Scaling
from knn_tui.edits.matching import Catalogue
from knn_tui.edits.store import Edit, Store
from knn_tui.edits.table_matching import TableCatalogue
from knn_tui.reading.record import Loaded
from knn_tui.writing.conforming import conformed

EditsByFile = dict[Store, list[Edit]]


class EditsFile(NamedTuple):
    path: Store
    origin: str | None = None  # of the training set that it was made for, if that is known


@dataclass(frozen=True)
class Edited:
    """One set with its edits applied."""

    whole: Dataset  # relabelled and with drawings added, but with nothing left out
    kept: Dataset
    edits: dict[int, Edit]  # by index, each with the sample's name and label as they are read now

    def scaled(self, scaling: Scaling | None) -> Edited:
        if scaling is None:
            return self
        return Edited(
            replace(self.whole, scaling=scaling), replace(self.kept, scaling=scaling), self.edits
        )


class Applied(NamedTuple):
    loaded: Loaded  # with its pages cut as the edits say
    catalogues: dict[str, Catalogue]
    sets: dict[str, Edited]
    holders: dict[
        tuple[str, int], list[tuple[Store, Edit]]
    ]  # each sample's edits, by set and index
    recuts: list[tuple[Store, Edit]]
    texts: dict[str, tuple[Store, Edit]]  # by the digest of a picture's file
    stale: EditsByFile  # those that match no sample


class Applier:
    """It remembers which sample each edit was found to mean."""

    def __init__(
        self,
        loaded: Loaded,
        files: list[EditsFile],
        editable: Container[str],
        drawing_indexes: dict[Edit, int],
    ) -> None:
        self.files, self.editable, self.drawing_indexes = files, editable, drawing_indexes
        self._as_read = loaded
        self._digests = {
            file.digest for read in loaded.sets.values() for file in read.data.files if file
        }
        self._cut({})

    def __call__(self, stored: EditsByFile) -> Applied:
        # The set's own file comes last, so that it has the last word.
        edits = [(file, edit) for file in reversed(self.files) for edit in stored[file.path]]
        recuts = [(file.path, edit) for file, edit in edits if self._can_cut(edit)]
        if (wanted := {edit.content: edit.cuts or [] for _, edit in recuts}) != self._recuts:
            self._cut(wanted)
        holders: dict[tuple[str, int], list[tuple[Store, Edit]]] = {}
        in_force: dict[str, dict[int, list[Edit]]] = {name: {} for name in self._catalogues}
        stale: EditsByFile = {}
        for file, edit in edits:
            if edit.cuts and self._is_lost_cut(edit):
                stale.setdefault(file.path, []).append(edit)
            if not edit.changes_its_sample:
                continue
            sample = self._sample_of(file, edit)
            if sample and sample[0] not in self.editable:
                continue
            part = self._part_in_force(edit, *sample) if sample else None
            if sample and part and not part.is_empty:
                holders.setdefault(sample, []).append((file.path, edit))
                in_force[sample[0]].setdefault(sample[1], []).append(part)
            if part != edit and (sample or self._concerns_us(file, edit)):
                stale.setdefault(file.path, []).append(edit)
        sets = {name: _edited(each.data, in_force[name]) for name, each in self._catalogues.items()}
        texts = {
            edit.content: (file.path, edit)
            for file, edit in edits
            if edit.texts and edit.content in self._digests
        }
        return Applied(self._loaded, self._catalogues, sets, holders, recuts, texts, stale)

    def renewed(self, path: Store, edits: list[Edit]) -> list[Edit]:
        """A file's edits, with those of older versions as they would be stored now."""
        file = next(file for file in self.files if file.path == path)
        written_at = path.stat().st_mtime if edits and isinstance(path, Path) else math.inf
        return [
            self._catalogues[edit.set].renewed(edit, written_at)
            if self._concerns_us(file, edit)
            else edit
            for edit in edits
        ]

    def _part_in_force(self, edit: Edit, set_name: str, index: int) -> Edit:
        """An exclusion goes with its sample. A relabelling holds only for its old label."""
        if edit.is_added or self._catalogues[set_name].keeps_label(index, edit):
            return edit
        return replace(edit, relabel=None, keep=False)

    def _can_cut(self, edit: Edit) -> bool:
        return (
            bool(edit.cuts) and edit.content in self._digests and not self._as_read.has_outside_rows
        )

    def _is_lost_cut(self, edit: Edit) -> bool:
        """Whether it is for a picture of this data, and yet does not apply."""
        catalogue = self._catalogues.get(edit.set)
        if catalogue is None or edit.set not in self.editable:
            return False
        if self._can_cut(edit):
            return edit.content in catalogue.read.lost_cuts
        data = catalogue.data
        names = set(map(data.picture_name, range(len(data))))
        is_here = edit.name in names and edit.origin in (None, data.origin)
        return is_here or edit.content in self._digests or catalogue.holds(edit.origin or "", edit)

    def _cut(self, recuts: dict[str, list[list[int]]]) -> None:
        loaded = self._as_read
        if recuts:
            from knn_tui.reading.recutting import with_recuts  # imports SciPy

            loaded = with_recuts(loaded, recuts)
        self._recuts, self._loaded = recuts, loaded
        self._catalogues = {
            name: (TableCatalogue if read.schema else Catalogue)(read, loaded.train)
            for name, read in loaded.sets.items()
        }
        self._found: dict[tuple[EditsFile, Edit], tuple[str, int] | None] = {}

    def _concerns_us(self, file: EditsFile, edit: Edit) -> bool:
        """Not if it was made on another test set, or on samples beside those that are open."""
        catalogue = self._catalogues.get(edit.set)
        if catalogue is None or edit.set not in self.editable:
            return False
        if edit.origin:
            read_from = catalogue.read.provenance  # pictures may be just some of their folder's
            is_whole = edit.origin == catalogue.data.origin and not (
                read_from.files and read_from.named
            )
            return is_whole or catalogue.holds(edit.origin, edit)
        return file is self.files[0] or catalogue.holds(file.origin or "", edit)

    def _sample_of(self, file: EditsFile, edit: Edit) -> tuple[str, int] | None:
        if edit.is_added:
            train = self._catalogues["train"]
            ours = file is self.files[0] or train.holds(file.origin or "")
            if not (ours and edit.set == "train" and _drawn(edit, train.data)):
                return None
            number = NO_INDEX - 1 - len(self.drawing_indexes)
            return "train", self.drawing_indexes.setdefault(edit.sample, number)
        if (file, edit.sample) not in self._found:
            self._found[file, edit.sample] = self._search(file, edit)
        return self._found[file, edit.sample]

    def _search(self, file: EditsFile, edit: Edit) -> tuple[str, int] | None:
        """By its id, place, name or content. What was one set may now be read as two."""
        own, test = self._catalogues.get(edit.set), self._catalogues.get("test")
        folder = edit.origin or file.origin
        if own is None:
            return None
        trusted = file is self.files[0] or self._concerns_us(file, edit)
        if edit.id is not None:
            index = own.by_id(edit) if trusted else None
            return None if index is None else (edit.set, index)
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
    """An added sample in the form that the training set now has, if it can take that form."""
    if train.embedded or train.categories:
        return None  # only the model knows its features, and a point has no categories
    if edit.values:
        point = np.array([edit.values], train.features.dtype)
        fits = train.pictures is None and point.size == train.features.shape[1]
        return Dataset.of_features(point, [edit.label], [edit.name]) if fits else None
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
        if edits[0].is_added and (drawing := _drawn(edits[0], source))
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
            edits[-1],
            name=whole.names[row],
            label=labels[row],
            relabel=relabel,
            exclude=exclude,
            keep=any(edit.keep for edit in edits),
        )
        labels[row], kept[row] = relabel or labels[row], not exclude
    whole = replace(whole, labels=labels)
    return Edited(whole, whole if kept.all() else whole.take(kept), merged)

"""Finding the sample that an edit was made on, even if it has since moved or is read otherwise."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.edits.digests import digest_of_sample, other_digests
from knn_tui.edits.store import Edit
from knn_tui.files.cells import label_text
from knn_tui.reading.record import ReadSet


class Catalogue:
    """One set as it was read. Its public methods take and return samples by their indexes."""

    def __init__(self, read: ReadSet, train: Dataset) -> None:
        self.read, self.data, self._train = read, read.data, train
        # A model's features have no say in which sample a row of a table is.
        self._own = read.unfitted if read.data.pictures is None else read.data
        self._by_content: dict[tuple[str, ...] | None, dict[Hashable, list[int]]] = {}
        self._near_boxes: dict[int, Array] = {}

    def edit_of(self, set_name: str, index: int) -> Edit:
        """An edit that does nothing yet."""
        data, row = self.data, self._row(index)
        if row < 0:
            raise UsageError("that sample is no longer there")
        return Edit(
            set_name,
            data.names[row],
            data.labels[row],
            self._content(row, self._columns),
            copy=self._has_copies(row),
            origin=data.origin if set_name == "test" else None,
            id=data.ids[row],
            labels=self._label_place,
            columns=self._columns,
        )

    def renewed(self, edit: Edit, written_at: float) -> Edit:
        """An edit of an older version, as it would be stored now.

        It has no id, so it cannot tell equal rows apart if they changed after it was `written_at`.
        """
        is_doubtful = edit.version <= 2 and edit.copy and any(self.data.ids)
        return replace(edit, id="") if is_doubtful and self._changed_at > written_at else edit

    def by_id(self, edit: Edit) -> int | None:
        """The sample with the edit's id, unless its content is now found under another one.

        Ids that merely count the rows change as rows go, so with those the content must agree.
        """
        rows = self._rows_by_id.get(edit.id, [])
        same = [row for row in rows if self._has_content(row, edit)]
        if len(same) > 1:
            return self.by_name(edit)
        if same or not edit.id:
            return self._only(same)
        if (moved := self.by_content(edit)) is not None and (rows or self._ids_count_rows):
            return moved
        if self._ids_count_rows:
            return None
        return self._only(rows) if len(rows) == 1 else self._by_former_id(edit)

    def at_place(self, edit: Edit, folder: str | None) -> int | None:
        """The sample in the file that the edit names, given the folder that names start from.

        Without the folder, one name must end in the other.
        """
        rows, names = self._rows_by_last_name.get(edit.name.rpartition("/")[2], []), self.data.names
        if folder is None:
            rows = [row for row in rows if _one_ends_the_other(names[row], edit.name)]
        else:
            wanted = Path(folder, edit.name)
            rows = [row for row in rows if Path(self.data.origin, names[row]) == wanted]
        return self._only([row for row in rows if self._is(row, edit)])

    def by_name(self, edit: Edit) -> int | None:
        rows = self._rows_by_last_name.get(edit.name.rpartition("/")[2], [])
        rows = [row for row in rows if self.data.names[row] == edit.name and self._is(row, edit)]
        return self._only(rows[:1])

    def by_content(self, edit: Edit) -> int | None:
        """Only if that can mean just one sample."""
        if edit.copy:
            return None
        rows = self._rows_with_content(edit) or self._glyphs_in_its_box(edit)
        labelled = [row for row in rows if self.data.labels[row] == edit.label]
        return self._only(labelled or [row for row in rows if not self._was_corrected(row, edit)])

    def keeps_label(self, index: int, edit: Edit) -> bool:
        """Whether a sample still has the label that an edit changed or vouched for.

        It does not if its owner has corrected it, or if --labels now names another column.
        """
        return self._is_same_place(edit) and not self._was_corrected(self._row(index), edit)

    def holds(self, folder: str, edit: Edit | None = None) -> bool:
        """Whether a folder, or the file in it that an edit names, is within what the user named."""
        path = Path(folder, re.sub(r"(?<=.)#\d+$", "", edit.name) if edit else "")
        return any(map(path.is_relative_to, self.read.provenance.named))

    # What tables do differently

    @property
    def _columns(self) -> tuple[str, ...] | None:
        return None

    def _content(self, row: int, columns: tuple[str, ...] | None) -> str:
        return digest_of_sample(self._own, row)

    def _has_copies(self, row: int) -> bool:
        data = self._own
        if not data.features.shape[1]:  # it was never decoded, and is known by its file's name
            return False
        alike = np.flatnonzero((self._sums == self._sums[row]) & (data.codes == data.codes[row]))
        return bool((data.features[alike] == data.features[row]).all(axis=1).sum() > 1)

    def _by_former_id(self, edit: Edit) -> int | None:
        """For a set whose ids are no longer read."""
        return None if any(self.data.ids) else self.by_name(edit)

    def _is_same_place(self, edit: Edit) -> bool:
        return edit.labels is None or edit.labels == (self.read.labels and self.read.labels.option)

    # What they share

    def _row(self, index: int) -> int:
        return int(self.data.rows_of(np.array([index]))[0])

    def _only(self, rows: list[int]) -> int | None:
        return int(self.data.indexes[rows[0]]) if len(rows) == 1 else None

    def _is(self, row: int, edit: Edit) -> bool:
        """A row whose label has changed may be another row, but a file is still that file."""
        is_file = int(self.data.indexes[row]) in self.read.provenance.files
        return (is_file or not self._was_corrected(row, edit)) and self._has_content(row, edit)

    def _has_content(self, row: int, edit: Edit) -> bool:
        if edit.content == self._content(row, edit.columns):
            return True
        if edit.columns is not None:
            return False
        others = other_digests(self.data, row, self.read.provenance, self._train)
        if not self.data.on_a_page(row):
            return edit.content in others
        if row not in self._near_boxes:  # thousands, which every unmatched edit asks for
            self._near_boxes[row] = np.fromiter(others, "S16")
        return edit.content.encode(errors="replace") in self._near_boxes[row]

    def _was_corrected(self, row: int, edit: Edit) -> bool:
        """Whether the label is read from where the edit read it, and is no longer the same.

        An older edit does not say where that was. If there are several places, as with
        `anna/7.png`, its version may have chosen another one, and so its label is not compared.
        """
        label, labels = self.data.labels[row], self.read.labels
        if label == edit.label or not self._is_same_place(edit):
            return False
        if edit.labels is None and labels and labels.had_rivals:
            return False
        return edit.labels is not None or label_text(label or "") != edit.label

    @property
    def _label_place(self) -> str | None:
        """None where there is just one place for labels to be."""
        labels, keys = self.read.labels, self.read.keys
        if labels and (labels.had_rivals or labels.were_asked_for or (keys and keys.columns)):
            return labels.option
        return None

    def _rows_with_content(self, edit: Edit) -> list[int]:
        if edit.columns not in self._by_content:
            contents = (self._content(row, edit.columns) for row in range(len(self.data)))
            self._by_content[edit.columns] = _grouped(contents)
        return self._by_content[edit.columns].get(edit.content, [])

    def _glyphs_in_its_box(self, edit: Edit) -> list[int]:
        """A glyph's number changes with how the others of its picture are cut."""
        picture, data = edit.name.rpartition("#")[0], self.data
        rows = (row for row, place in enumerate(data.places if picture else ()) if place)
        own = (row for row in rows if data.picture_name(row) == picture)
        return [row for row in own if self._has_content(row, edit)]

    @cached_property
    def _sums(self) -> Array:
        return self._own.features.sum(axis=1, dtype=np.float64)

    @cached_property
    def _rows_by_last_name(self) -> dict[Hashable, list[int]]:
        return _grouped(name.rpartition("/")[2] for name in self.data.names)

    @cached_property
    def _rows_by_id(self) -> dict[Hashable, list[int]]:
        return _grouped(self.data.ids)

    @cached_property
    def _ids_count_rows(self) -> bool:
        """Whether they are a data frame's index, or count from 0 or 1 without a gap."""
        ids, columns = self.data.ids, self.read.keys.columns if self.read.keys else ()
        if not all(each and each.isdecimal() and len(each) < 10 for each in ids):
            return False
        is_index = any(
            not each.heading and ids[0] == each.texts[self.data.indexes[0]] for each in columns
        )
        return is_index or bool(ids.astype(int).max() <= self.data.indexes.max() + 1)

    @cached_property
    def _changed_at(self) -> float:
        origin = Path(self.data.origin)
        return next(path for path in (origin, *origin.parents) if path.exists()).stat().st_mtime


def _one_ends_the_other(first: str, second: str) -> bool:
    return f"/{first}".endswith(f"/{second}") or second.endswith(f"/{first}")


def _grouped(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return rows

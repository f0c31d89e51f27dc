"""Finding an edit's row in a table of features, whatever roles its columns now have."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.edits.digests import digest_of_values
from knn_tui.edits.matching import Catalogue
from knn_tui.edits.store import Edit
from knn_tui.files.cells import is_number, label_text
from knn_tui.files.table import Column, Kind
from knn_tui.reading.labels import labels_in_columns
from knn_tui.reading.record import ReadSet
from knn_tui.reading.schema import Role

MOST_DOUBTFUL = 8  # columns that an older version may or may not have searched


class TableCatalogue(Catalogue):
    """A row's content is that of the columns which were searched when the edit was made."""

    def __init__(self, read: ReadSet, train: Dataset) -> None:
        super().__init__(read, train)
        assert read.schema
        self._schema, self._table = read.schema, read.schema.table
        self._titles = {self._table.title(at): at for at in range(self._table.width)}
        self._values: dict[tuple[str, ...] | None, Array] = {}

    def edit_of(self, set_name: str, index: int) -> Edit:
        """Without ids, rows that are equal in what is searched are known by all their columns."""
        edit = super().edit_of(set_name, index)
        if not (edit.copy and edit.id is None and self._schema.columns(Role.IGNORED)):
            return edit
        unlabelled = [at for at, role in enumerate(self._schema.roles) if role is not Role.LABEL]
        columns, row = tuple(map(self._table.title, unlabelled)), self._row(index)
        copy = self._has_copies(row, columns)
        return replace(edit, content=self._content(row, columns), columns=columns, copy=copy)

    def renewed(self, edit: Edit, written_at: float) -> Edit:
        """Up to version 2, an edit has neither its row's id nor the columns that it was made with.

        Its name, like `setosa_12`, and its content show which they were. But of identical rows,
        the name could mean another one if the table was changed after the edit was `written_at`.
        """
        if edit.version > 2 or edit.is_added or not (found := self._as_older_versions_read(edit)):
            return edit
        index, label_column, searched = found
        may_differ = searched + 1 < self._table.width or any(self.data.ids)
        if edit.copy and may_differ and self._changed_at > written_at:
            return replace(edit, id="")
        now = self.edit_of(edit.set, index)
        if label_column is not None and self._schema.roles[label_column] is not Role.LABEL:
            option = labels_in_columns(self._table, [label_column]).option
            now = replace(now, label=edit.label, labels=option)
        return replace(now, relabel=edit.relabel, exclude=edit.exclude, keep=edit.keep)

    @cached_property
    def _columns(self) -> tuple[str, ...] | None:
        features = self._schema.features
        if features == list(self._table.vector):  # as in an array
            return None
        return tuple(map(self._table.title, features))

    def _content(self, row: int, columns: tuple[str, ...] | None) -> str:
        return digest_of_values(self._values_of(columns)[self.data.indexes[row]])

    def _has_copies(self, row: int, columns: tuple[str, ...] | None = None) -> bool:
        alike = self.data.indexes[self.data.codes == self.data.codes[row]]
        values = self._values_of(columns or self._columns)
        own, others = values[self.data.indexes[row]], values[alike]
        return bool(((others == own) | (np.isnan(others) & np.isnan(own))).all(axis=1).sum() > 1)

    def _by_former_id(self, edit: Edit) -> int | None:
        """Its id may be in a column that --id no longer names."""
        others = [self._table[at] for at in range(self._table.width) if at != self._schema.id]
        keys = [column.texts for column in others if not column.repeats]
        rows = self._rows_with_content(edit)
        return self._only(
            [r for r in rows if any(k[self.data.indexes[r]] == edit.id for k in keys)]
        )

    def _is_same_place(self, edit: Edit) -> bool:
        """A label column that is no longer there may just have a new heading."""
        is_gone = edit.labels not in (*self._titles, "first", "last") and self._table.has_header
        return super()._is_same_place(edit) or (is_gone and Role.LABEL in self._schema.roles)

    def _values_of(self, titles: tuple[str, ...] | None) -> Array:
        """Some columns as numbers. If one has gone or none are named, those that are searched."""
        if titles not in self._values:
            table, columns = self._table, self._schema.features
            if titles is None:
                columns = [at for at in columns if table[at].kind is Kind.NUMBER] or columns
            elif all(title in self._titles for title in titles):
                columns = [self._titles[title] for title in titles]
            if all(table[at].kind is Kind.NUMBER for at in columns):
                self._values[titles] = table.side_by_side(columns)
            else:
                self._values[titles] = np.column_stack([_as_numbers(table[at]) for at in columns])
        return self._values[titles]

    def _as_older_versions_read(self, edit: Edit) -> tuple[int, int | None, int] | None:
        """The index of the edit's row, its label's column, and how many columns were searched."""
        number = edit.name.removeprefix("#" if edit.label is None else f"{edit.label}_")
        if not number.isdecimal():
            return None
        place = int(number) - (edit.label is None)
        for label_column, labels in self._labellings:
            for index in np.flatnonzero(labels == edit.label)[place : place + 1].tolist():
                if (row := self._row(index)) < 0:
                    continue
                if self.data.embedded and digest_of_values(self.data.features[row]) == edit.content:
                    return index, label_column, 0
                for values in self._ways_to_search(index, label_column):
                    if digest_of_values(values) == edit.content:
                        return index, label_column, len(values)
        return None

    @cached_property
    def _labellings(self) -> list[tuple[int | None, Array]]:
        """The label column and then any other that may have been it, spelled as they were then."""
        table, label = self._table, next(iter(self._schema.columns(Role.LABEL)), None)
        own = self.read.labels.values if self.read.labels else np.full(len(table), None)
        others = [
            at
            for at in range(table.width)
            if at in self._doubtful or table[at].kind is not Kind.NUMBER
        ]
        found = [(label, own), *((at, table[at].texts) for at in others if table[at].repeats)]
        return [(column, _respelled(labels)) for column, labels in found]

    @cached_property
    def _numbers(self) -> list[int]:
        table = self._table
        numbers = [at for at in range(table.width) if _was_numbers(table[at])]
        features = [at for at in self._schema.features if _was_numbers(table[at])]
        return numbers if features == sorted(features) else features  # as in `x2, x10`

    @cached_property
    def _doubtful(self) -> list[int]:
        """The numbers that are not searched now, those at either end, and any headed like `bid`."""
        roles, headings, numbers = self._schema.roles, self._table.headings, self._numbers
        unsearched = [at for at in numbers if roles[at] is not Role.NUMBER]
        like_ids = [at for at in numbers if headings[at].lower().endswith(("id", "no"))]
        return list(dict.fromkeys([*unsearched, *like_ids, *numbers[:2], *numbers[-1:]]))[
            :MOST_DOUBTFUL
        ]

    def _ways_to_search(self, index: int, label_column: int | None) -> Iterator[Array]:
        """A row's numbers without its label, and without any choice of the doubtful columns."""
        columns = np.array([at for at in self._numbers if at != label_column], int)
        values = np.array([self._table[at].values[index] for at in columns], float)
        for count in range(len(self._doubtful) + 1):
            for left_out in combinations(self._doubtful, count):
                yield values[~np.isin(columns, left_out)]


def _as_numbers(column: Column) -> Array:
    """Text as a checksum, which is exact in a double."""
    if column.kind is Kind.NUMBER:
        return column.values
    sums = {text: zlib.crc32(str(text).encode(errors="replace")) for text in set(column.values)}
    return np.fromiter(map(sums.get, column.values), float)


def _was_numbers(column: Column) -> bool:
    """Older versions took declared categories and text for numbers, if they looked like them."""
    if column.kind in (Kind.CATEGORY, Kind.TEXT):
        return all(map(is_number, set(column.values)))
    return column.kind is Kind.NUMBER


def _respelled(labels: Array) -> Array:
    spellings = {label: label_text(label or "") for label in set(labels)}
    return objects(map(spellings.get, labels))

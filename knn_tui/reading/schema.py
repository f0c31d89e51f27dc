"""What each column of a table is for: an id, the label, a number, a category, or nothing."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from knn_tui.core.dataset import abbreviated, natural_order
from knn_tui.core.errors import DataError, UsageError
from knn_tui.core.settings import Source
from knn_tui.files.naming import heads_ids, label_rank, set_named_in, words_in
from knn_tui.files.table import Column, Kind, Table

MANY_ROWS = 50  # with fewer, it may be by chance that no two rows agree
FEW_VALUES = 10  # text with no more is a category, if any of them repeats


class Role(StrEnum):
    ID = "id"
    LABEL = "label"
    NUMBER = "number"
    CATEGORY = "category"
    IGNORED = "ignored"


# The option that gives each role, by its field in the Source.
ROLE_OPTIONS = {
    Role.NUMBER: "numbers",
    Role.CATEGORY: "categories",
    Role.IGNORED: "ignore",
    Role.ID: "id",
}


@dataclass(frozen=True, eq=False)
class Schema:
    """A role for each column, with its reason unless it simply follows from the column's type."""

    table: Table
    roles: tuple[Role, ...]
    reasons: tuple[str, ...]
    asked: frozenset[int] = frozenset()  # the columns that an option names

    def columns(self, *roles: Role) -> list[int]:
        return [column for column, role in enumerate(self.roles) if role in roles]

    def assigned(self, columns: Iterable[int], role: Role, reason: str = "") -> Schema:
        roles, reasons = list(self.roles), list(self.reasons)
        for column in columns:
            roles[column], reasons[column] = role, reason
        return Schema(self.table, tuple(roles), tuple(reasons), self.asked)

    def just_the_vector(self) -> Schema:
        """Where each row has one long list of values, such as an embedding, that is the sample."""
        if not self.table.is_mostly_vector:
            return self
        others = [c for c in self.features if c not in self.table.vector and c not in self.asked]
        return self.assigned(others, Role.IGNORED, "it is no part of the list of values")

    @property
    def features(self) -> list[int]:
        """The columns that are searched. Numbered ones go by number: `p2` before `p10`."""
        columns = self.columns(Role.NUMBER, Role.CATEGORY)
        by_heading = {self.table.headings[column]: column for column in columns}
        stems = {re.sub(r"\d+$", "", heading) for heading in by_heading}
        if len(stems) > 1 or len(by_heading) < len(columns):
            return columns
        return [by_heading[heading] for heading in natural_order(by_heading)]

    @property
    def id(self) -> int | None:
        return next(iter(self.columns(Role.ID)), None)


def schema_of(table: Table, source: Source) -> Schema:
    """The roles that the options, the types and the headings give. No column is the label yet."""
    roles, reasons = zip(*(_usual_role(table, at) for at in range(table.width)), strict=True)
    asked = {
        role: columns_named(table, text, f"--{option}")
        for role, option in ROLE_OPTIONS.items()
        if (text := getattr(source, option)) and (option, text) != ("id", "none")
    }
    if len(asked.get(Role.ID, ())) > 1:
        raise UsageError(f"--id names one column, not {source.id}")
    schema = Schema(table, roles, reasons, frozenset().union(*asked.values()))
    ids = [column for column in schema.columns(Role.ID) if column not in schema.asked]
    if source.id == "none":  # a column that was only guessed to be an id is a feature after all
        guessed = [c for c in ids if table[c].kind is Kind.NUMBER and not _is_headed_id(table, c)]
        schema = schema.assigned(ids, Role.IGNORED, "--id none says so")
        schema = schema.assigned(guessed, Role.NUMBER)
    else:
        # Of several, the last that is headed as one: pandas writes its index before a table's id.
        ids.sort(key=lambda column: _id_rank(table, column))
        schema = schema.assigned(ids if source.id else ids[:-1], Role.IGNORED, "it names the rows")
    for role, columns in asked.items():
        schema = schema.assigned(columns, role, f"--{ROLE_OPTIONS[role]} says so")
    return schema


def with_role(source: Source, schema: Schema, column: int, role: Role) -> Source:
    """The options that give one column another role, and leave the others theirs."""
    table, labels = schema.table, schema.columns(Role.LABEL)
    if column in labels and role is not Role.LABEL:
        raise UsageError("first make another column the label")

    def name(at: int) -> str:
        heading = table.headings[at]
        return heading if heading and table.headings.count(heading) == 1 else f"column{at + 1}"

    changes: dict[str, Any] = {}
    for each, option in ROLE_OPTIONS.items():
        named = [at for at in schema.columns(each) if at in schema.asked and at != column]
        if each is role:
            named = [column] if role is Role.ID else [*named, column]
        changes[option] = listed_columns(map(name, named)) or None
    if role is Role.LABEL or len(labels) == 1:
        changes["labels"] = name(column if role is Role.LABEL else labels[0])
    return replace(source, **changes)


def listed_columns(names: Iterable[object]) -> str:
    """As an option takes them. A heading with a comma goes in quotes."""
    csv.writer(row := io.StringIO(), lineterminator="").writerow(names)
    return row.getvalue()


def columns_named(table: Table, text: str, option: str) -> list[int]:
    """By their headings or their numbers from 1, with commas between them."""
    names = [text] if text in table.headings else next(csv.reader([text], skipinitialspace=True))
    columns = []
    for name in filter(None, names):
        if (column := column_named(table, name)) is None:
            titles = abbreviated([table.title(at) for at in range(table.width)], 12)
            raise UsageError(f"{option}: {table.where} has no column {name}, only {titles}")
        columns.append(column)
    return columns


def column_named(table: Table, name: str) -> int | None:
    if name in table.headings:
        return table.headings.index(name)
    plain = list(map(plain_heading, table.headings))
    if plain_heading(name) in plain:
        return plain.index(plain_heading(name))
    numbered = re.fullmatch(r"(column ?)?([1-9][0-9]{0,5})", name)
    return int(numbered[2]) - 1 if numbered and int(numbered[2]) <= table.width else None


def plain_heading(heading: str) -> str:
    return heading.strip().casefold()


def _usual_role(table: Table, at: int) -> tuple[Role, str]:
    column = table[at]
    if at in table.vector or at == table.label:
        return Role.NUMBER, ""
    if column.kind is Kind.PICTURE:
        return Role.IGNORED, "it holds pictures"
    if _is_headed_id(table, at):
        if column.repeats and len(table) > 1:
            return Role.IGNORED, "it is an id that repeats"
        return Role.ID, "it is an index" if column.kind is Kind.INDEX else "it is headed so"
    if label_rank(column.heading) is None and _numbers_the_rows(table, at):
        return Role.ID, "it numbers the rows"
    if column.kind is Kind.DATE:
        return Role.IGNORED, "it holds dates"
    if column.kind is Kind.CATEGORY and not column.gaps.all():  # as in a basket, a gap may mean no
        return _role_of_words(column, len(table))
    if 2 * np.count_nonzero(column.gaps) > len(table) and column.stray is None:
        return Role.IGNORED, "it is mostly gaps"
    if column.kind is Kind.NUMBER:
        return Role.NUMBER, ""
    if column.kind is Kind.OTHER:
        return Role.IGNORED, "it holds neither numbers nor categories"
    return _role_of_words(column, len(table))


def _role_of_words(column: Column, rows: int) -> tuple[Role, str]:
    if 1 < column.variety <= 4 and all(map(set_named_in, set(column.texts) - {None})):
        return Role.IGNORED, "it names sets"
    repeats = column.repeats or (column.variety <= FEW_VALUES and not column.is_unique)
    if repeats or column.kind is Kind.CATEGORY:
        return Role.CATEGORY, ""
    if column.variety == rows:
        return Role.ID, "no two rows agree in it"
    return Role.IGNORED, "it is free text"


def _is_headed_id(table: Table, at: int) -> bool:
    """pandas and R leave the heading of their index empty. Fractions are measurements."""
    column = table[at]
    if column.kind is Kind.INDEX:
        return True
    is_unheaded = at == 0 and not column.heading and table.has_header
    if table.width == 1 or not (is_unheaded or heads_ids(column.heading)):
        return False
    return column.kind is not Kind.NUMBER or column.is_whole


def _id_rank(table: Table, column: int) -> tuple[bool, bool, bool, int]:
    """`PassengerId` before `Name`, that before an index, and that before any other text."""
    heading = table.headings[column]
    is_headed = heads_ids(heading) and table[column].kind is not Kind.INDEX
    return is_headed, is_headed and "id" in words_in(heading), not heading, column


def _numbers_the_rows(table: Table, at: int) -> bool:
    """Whether an outer column of whole numbers is an index or a serial number."""
    column, rows = table[at], len(table)
    is_outer = at in (0, 1) or (at == table.width - 1 and not column.heading)
    if not is_outer or table.width < 3 or rows <= FEW_VALUES or not column.is_whole:
        return False
    if column.gaps.any():
        return False
    low, high = float(column.values.min()), float(column.values.max())
    if column.is_unique and low in (0, 1) and high - low == rows - 1:
        return True
    if column.heading or rows <= MANY_ROWS:
        return False
    if column.is_unique and 0 <= low < high < 6 * rows:  # an index that was shuffled and split
        return True
    is_serial = column.variety > 0.85 * rows and np.median(column.values) >= 100_000
    return at == 0 and bool(is_serial)


def matched_schema(own: Schema, train: Schema) -> tuple[Schema, list[int]]:
    """Give a test table's columns the roles that they have in the training table.

    They are matched by their headings if both tables have some, and otherwise by position. Also
    returns the test table's columns for the training table's features, in their order.
    """
    places = _places(own, train)
    own_id = None if train.id in places else own.id
    others = [column for column in range(own.table.width) if column != own_id]
    schema = own.assigned(others, Role.IGNORED, "the training set has no such column")
    roles, reasons = list(schema.roles), list(schema.reasons)
    for theirs, column in places.items():
        roles[column], reasons[column] = train.roles[theirs], train.reasons[theirs]
    features = [places[column] for column in train.features]
    return Schema(own.table, tuple(roles), tuple(reasons)), features


def _places(own: Schema, train: Schema) -> dict[int, int]:
    """For each training column that the test table has, its column there."""
    table, theirs, features = own.table, train.table, sorted(train.features)
    if table.has_header and theirs.has_header and table.headings != theirs.headings:
        places = _by_heading(table.headings, theirs.headings)
        if missing := [theirs.title(column) for column in features if column not in places]:
            raise DataError(
                f"{table.where}: has no column {abbreviated(missing)}, which the training set has"
            )
        return places

    everything = list(range(theirs.width))
    unlabelled = [column for column in everything if train.roles[column] is not Role.LABEL]
    for columns in (everything, unlabelled, features):
        if len(columns) == table.width:
            return dict(zip(columns, range(table.width), strict=True))
    usable = own.columns(Role.NUMBER, Role.CATEGORY)
    labelled = train.columns(Role.NUMBER, Role.CATEGORY, Role.LABEL)
    for columns in (features, labelled):
        if len(columns) == len(usable):
            return dict(zip(columns, usable, strict=True))
    if len(usable) == len(features) + 1 and table.matrix is None:
        return dict(zip(features, usable, strict=False))  # its own labels come last
    raise DataError(
        f"{table.where}: its {table.width:,} columns cannot be compared with the training set's "
        f"{len(features):,} features (see knn-tui describe, and --shape)"
    )


def _by_heading(own: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """Exactly, or else whatever their case. A heading that repeats is matched in turn."""
    places: dict[int, int] = {}
    for spelled in (str, plain_heading):
        free: dict[str, list[int]] = {}
        for column in sorted(set(range(len(own))) - set(places.values())):
            free.setdefault(spelled(own[column]), []).append(column)
        for column, heading in enumerate(theirs):
            if column not in places and free.get(spelled(heading)):
                places[column] = free[spelled(heading)].pop(0)
    return places

"""Pictures that are stored as numbers: in an array, or a row of a table for each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.errors import DataError
from knn_tui.files.limits import MAX_SIDE, refuse_over
from knn_tui.files.table import LARGEST_VALUE, Table, are_usable
from knn_tui.reading.label_columns import LabelColumns, one_hot_run
from knn_tui.reading.record import Decision, Request, Storage
from knn_tui.reading.scales import scale_of
from knn_tui.reading.schema import Role, Schema
from knn_tui.reading.shapes import Shape, declared_shape, shape_of_rows, width_of_rows
from knn_tui.reading.tones import AS_STORED, tone_for


class Pixels(NamedTuple):
    data: Dataset
    storage: Storage
    values: Decision
    ink: Decision | None
    notes: tuple[str, ...]


class RowShape(NamedTuple):
    """What a table's rows are. For rows of features, `shape` is None and there are no `pixels`."""

    shape: Shape | None
    decision: Decision
    pixels: Sequence[int] = ()  # the columns that hold them, in their order
    one_hot: Sequence[int] = ()  # the columns beside them that hold the labels, if so encoded


def pixels_of(where: str, values: Array, request: Request) -> Pixels:
    """A stack of stored pictures, brought to one of our scales with their paper at 0."""
    refuse_over(MAX_SIDE**2, values.shape[1] * values.shape[2], "pixels in a sample", where)
    if not are_usable(values):
        at = np.argwhere(~(np.abs(values, dtype=np.float64) < LARGEST_VALUE))[0]
        raise DataError(f"{where}: sample {at[0] + 1} holds {values[tuple(at)]:g}, not a number")
    scale, notes = scale_of(values, request.storage.scale), []
    data = Dataset.of_pictures(scale.applied(values), scale.full, names=np.full(len(values), ""))
    if scale.strays:
        row, odd = scale.first_stray(values)
        in_all = f" ({scale.strays} values in all)" if scale.strays > 1 else ""
        notes.append(
            f"{where}: sample {row + 1} holds {odd:g}, which is off the scale of the rest and is "
            f"read as its nearest level{in_all}"
        )
    tone, ink = AS_STORED, None
    if scale is request.storage.scale:  # so that distances are those of the file
        tone = request.storage.tone or AS_STORED
    elif not request.source.raw:
        tone, ink = tone_for(data, request.like)
    reason = "the bulk of the values lie on that scale" if scale.usual else "that is their range"
    data = data if tone == AS_STORED else tone.applied(data)
    return Pixels(data, Storage(scale, tone), Decision(scale.describe(), reason), ink, tuple(notes))


def row_shape(schema: Schema, label: LabelColumns | None, request: Request) -> RowShape:
    """Whether the columns of numbers, but for any declared `label`, make a picture."""
    table = schema.table
    numbers = schema.just_the_vector().assigned(label.columns if label else (), Role.LABEL)
    numbers = numbers.assigned(numbers.columns(Role.CATEGORY), Role.IGNORED)
    one_hot: list[int] = []
    if label is None:
        columns = numbers.columns(Role.NUMBER)
        one_hot = one_hot_run(table, columns[::-1]) or one_hot_run(table, columns)
        numbers = numbers.assigned(one_hot, Role.LABEL)
    if not (columns := numbers.features):
        return RowShape(None, Decision("rows of features", "it has no columns of numbers"))
    if shape := declared_shape(table.sample_shape, len(columns), request):
        return RowShape(shape, Decision(shape.describe(), "the format says so", "--shape"), columns)

    rows = table.side_by_side(columns, some_rows(len(table)))
    if not are_usable(rows):  # which is refused later, if they are pixels
        rows = np.where(np.abs(rows) < LARGEST_VALUE, rows, 0)
    headings = [table.headings[column] for column in columns]
    shape, decision = shape_of_rows(table.where, rows, headings, request)
    if shape is None:
        return RowShape(None, decision)
    spare = len(columns) - shape.length
    start = _first_pixel(rows, headings, spare) if spare else 0
    outer = [*columns[:start], *columns[start + shape.length :]]
    return RowShape(shape, decision, numbers.assigned(outer, Role.IGNORED).features, one_hot)


def _first_pixel(rows: Array, headings: list[str], spare: int) -> int:
    """How many of the spare columns come before the pixels: those least like a corner pixel."""
    paper = np.median(rows[:, spare:-spare]) if rows.shape[1] > 2 * spare else 0
    numbered = np.array([bool(re.search(r"\d", heading)) for heading in headings])

    def likeness(column: int, inner: int) -> float:
        """A corner is mostly paper, or in a photo goes with the pixel beside it."""
        if numbered.mean() > 0.5 and not numbered[column]:
            return -1
        own, beside = rows[:, column].astype(float), rows[:, inner].astype(float)
        together = np.corrcoef(own, beside)[0, 1] if own.std() and beside.std() else 0
        return max(np.mean(own == paper), np.mean(own == beside), together)

    front = [likeness(column, column + 1) for column in range(spare)]
    back = [likeness(column, column - 1) for column in range(-spare, 0)]
    costs = [sum(front[:start]) + sum(back[start:]) for start in range(spare + 1)]
    return spare - int(np.argmin(costs[::-1]))


def filled_out(table: Table, request: Request) -> tuple[Table, int]:
    """A sparse table does not say where its rows start and end, as indexes count from 0 or 1.

    Returns it as wide as the training set or a whole picture, and the index that it starts from.
    """
    assert table.matrix is not None
    values, first = table.matrix, request.storage.first_sparse_column
    if first is None:
        first = int(not values[:, 0].any() and values.shape[1] ** 0.5 % 1 > 0)
    values = values[:, first:]
    length, side = values.shape[1], int(np.ceil(values.shape[1] ** 0.5))
    like, notes = request.like, []
    if like and (like.pictures is None or abs(like.features.shape[1] - length) < length / 4):
        length = like.features.shape[1]
    elif side >= 8 and side**2 - length < 2 * side - 1:
        squared = np.pad(values[:300], ((0, 0), (0, side**2 - length)))
        length = side**2 if width_of_rows(squared) == side else length
    if values[:, length:].any():
        notes.append(f"{table.where}: values past the training set's {length:,} are not used")
    padded = np.pad(values[:, :length], ((0, 0), (0, max(length - values.shape[1], 0))))
    return replace(Table.of(table.where, padded, table[0]), notes=tuple(notes)), first

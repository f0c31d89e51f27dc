"""Sets that are stored together, a row for each sample: tables and arrays."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.core.errors import DataError
from knn_tui.files.limits import MAX_SIDE, check_size, refuse_over
from knn_tui.files.sources import File
from knn_tui.files.table import LARGEST_VALUE, Table, are_usable
from knn_tui.reading import feature_tables, label_files, picture_files, sample_files
from knn_tui.reading.columns import Columns
from knn_tui.reading.labels import Candidate, Chosen, choose_among, label_texts, repeats
from knn_tui.reading.reading import Reading
from knn_tui.reading.record import Decision, Provenance, ReadSet, SetLayout
from knn_tui.reading.scales import scale_of
from knn_tui.reading.sets import Found
from knn_tui.reading.shapes import Shape, as_pictures, upright, width_of_rows
from knn_tui.reading.stored_arrays import Content, Stored, decoded, sort_out
from knn_tui.reading.tones import AS_STORED, tone_for
from knn_tui.writing.conforming import conformed


class _Samples(NamedTuple):
    """Labelled, with the decisions that led to them."""

    data: Dataset
    chosen: Chosen
    decisions: dict[str, Decision | None]
    stored: Callable[[Content], Array] | None = None  # picks their values out of the file again


def read(found: Found, reading: Reading) -> ReadSet:
    stored = sort_out(found, reading)
    file, where = stored.files[0], _place(found, stored)
    table, declared = _as_table(stored, reading)
    check_size(where, len(table), table.width)
    apart = _labels_apart(stored, table, reading)
    if declared is not None:
        samples = _from_array(where, declared, apart, reading)
    elif table.picture_column is not None:
        samples = _from_picture_column(file, table, apart, reading)
    else:
        samples = _from_table(where, table, apart, stored, reading)

    data, decisions = _with_extras(samples.data, stored), samples.decisions
    if data.pictures is not None and table.picture_column is None:
        data, decisions["orientation"] = upright(data, reading)
    if "ids" in stored.extras and any(data.ids):
        decisions["ids"] = Decision("an array of ids", "it is named so")
    paths = sorted((each.folders, each.name, str(each)) for each, _ in found.files)
    homes = [str(Path(path).resolve()) for _, _, path in paths]
    data = replace(data, origin=str(Path(str(file)).resolve()))
    pick = samples.stored
    again = pick and cache(lambda: pick(decoded(stored.files)))
    provenance = Provenance(
        (str(found.named.resolve()),),
        (*homes, *(str(Path(table.where).resolve()) for _, table, _ in stored.labels)),
        rows=((0, again),) if again else (),
        contested=samples.chosen.contested,
    )
    shape = decisions.pop("shape")
    assert shape
    layout = SetLayout(where, found.decision, samples.chosen.decision, shape, **decisions)
    fitted = conformed(data, reading.train, where) if reading.train else data
    return ReadSet(fitted, data, (layout,), provenance, marked_test=_marked_test(table))


def _marked_test(table: Table) -> Array | None:
    """By a column headed `set` that says `train` or `test`, as `convert` writes it."""
    if "set" not in table.heads:
        return None
    cells = label_texts(table.cells(table.heads.index("set")))
    return np.flatnonzero(cells == "test") if set(cells) == {"train", "test"} else None


def _place(found: Found, stored: Stored) -> str:
    return str(stored.files[0]) if len(stored.files) == 1 else found.place


def _as_table(stored: Stored, reading: Reading) -> tuple[Table, Array | None]:
    """The samples as a table, and as pictures too if the array's shape declares that they are."""
    values, file = stored.samples, stored.files[0]
    if isinstance(values, Table):
        return values, None
    if not values.size or values.ndim < 1 or (values.ndim > 2 and values.dtype.kind not in "biuf"):
        raise DataError(f"{file}: holds no samples")
    values = values.view(np.uint8) if values.dtype == bool else values
    one_row = values.ndim == 1 and reading.train
    if not stored.labels and (
        one_row or (not reading.source.shape and _is_one_picture(values, reading))
    ):
        values = values[None]
    table = Table.of(str(file), values)
    if sum(side > 1 for side in values.shape[1:]) < 2 and values.shape[1:] != _shape(reading):
        return table, None
    if reading.source.shape == "flat" or (reading.train and reading.train.pictures is None):
        return table, None
    if (pictures := as_pictures(values)) is None:
        raise DataError(f"{file}: shape {values.shape} is not a stack of pictures; see --shape")
    return table, pictures


def _shape(reading: Reading) -> tuple[int, int] | None:
    return reading.train.shape if reading.train and reading.train.pictures is not None else None


def _is_one_picture(values: Array, reading: Reading) -> bool:
    square = values.ndim >= 2 and values.shape[0] == values.shape[1] >= 8
    flat = reading.train and reading.train.features.shape[1] == values.shape[-1]
    return (
        (square or values.shape[:2] == _shape(reading))
        and not flat
        and values.shape[2:] in ((), (3,), (4,))
    )


def _labels_apart(stored: Stored, samples: Table, reading: Reading) -> list[Candidate]:
    """From the file that --labels names, or else from the arrays and files beside the samples."""
    asked = None if reading.ignoring_labels else label_files.asked_table(reading)
    if asked and len(asked) == len(samples) and not reading.labels_option_used:
        reading.labels_option_used = True
        found = label_files.candidates_in(
            _in_order(asked, samples, reading), Path(asked.where).name, reading
        )
        return [each._replace(declared="--labels says so") for each in found]

    tables = [each for each in stored.labels if each[0] == reading.source.labels]
    tables = tables or [each for each in stored.labels if each[2]] or stored.labels
    candidates = []
    for name, table, declared in tables:
        found = label_files.candidates_in(_in_order(table, samples, reading), name, reading)
        if stored.files[0].ours is not None and table.cells(0).dtype == object:  # spelled as meant
            found = [Candidate(name, name, objects(cell or None for cell in table.cells(0)))]
        if len(found) == 1:
            reason = found[0].declared or "it is named so" * declared
            found = [found[0]._replace(option=name, declared=reason)]
        candidates += found
    return candidates


def _in_order(labels: Table, samples: Table, reading: Reading) -> Table:
    """If both tables have ids, a sample's label is the one with its id."""
    if not (labels.heads and samples.heads):
        return labels
    theirs, ours = (Columns(table, replace(reading)).id_texts()[0] for table in (labels, samples))
    if theirs is None or ours is None or set(theirs).isdisjoint(ours):
        return labels
    rows = {each: row for row, each in enumerate(theirs)}
    if missing := [each for each in ours if each not in rows]:
        raise DataError(f"{labels.where}: has no label for the id {missing[0]}")
    return labels.take(np.array([rows[each] for each in ours]))


def _from_array(where: str, values: Array, apart: list[Candidate], reading: Reading) -> _Samples:
    if not are_usable(values):
        at = np.argwhere(~(np.abs(values, dtype=np.float64) < LARGEST_VALUE))[0]
        raise DataError(f"{where}: sample {at[0] + 1} holds {values[tuple(at)]:g}, not a number")
    data, decisions = _as_samples(where, values, reading)
    shape = Shape(*data.shape, 3 if data.coloured else 1)
    decisions["shape"] = Decision(shape.describe(), "the array has that shape", "--shape")
    chosen = choose_among(where, data, apart, reading)
    return _Samples(data.labelled(chosen.labels), chosen, decisions, np.asarray)


def _as_samples(
    where: str, values: Array, reading: Reading
) -> tuple[Dataset, dict[str, Decision | None]]:
    """Stored values as pictures: on one of our scales, with their paper at 0."""
    refuse_over(MAX_SIDE**2, values.shape[1] * values.shape[2], "pixels in a sample", where)
    scale = scale_of(values, reading.train_scale)
    reading.train_scale = reading.train_scale if reading.train else scale
    data = Dataset.of_pictures(scale.applied(values), scale.full, names=np.full(len(values), ""))
    if scale.strays:
        row, odd = scale.first_stray(values)
        reading.remarks.append(
            f"{where}: sample {row + 1} holds {odd:g}, which is off the scale of the rest and is "
            f"read as its nearest level" + f" ({scale.strays} values in all)" * (scale.strays > 1)
        )
    reason = "the bulk of the values lie on that scale" if scale.usual else "that is their range"
    decisions: dict[str, Decision | None] = {"values": Decision(scale.describe(), reason)}
    if reading.train and scale is reading.train_scale:  # so that distances are those of the file
        data = reading.train_tone.applied(data) if reading.train_tone != AS_STORED else data
    elif not reading.source.raw:
        tone, decisions["ink"] = tone_for(data, reading.train)
        reading.train_tone = reading.train_tone if reading.train else tone
        data = tone.applied(data) if tone != AS_STORED else data
    return data, decisions


def _from_picture_column(
    file: File, table: Table, apart: list[Candidate], reading: Reading
) -> _Samples:
    assert table.picture_column is not None
    files = [
        file.inner([f"row {row + 1}"], partial(io.BytesIO, content or b""))
        for row, content in enumerate(table.cells(table.picture_column))
    ]
    if reading.train:
        reading.train.needed_pictures(f"comparing with {file}")
    prepared = picture_files.prepare(files, reading.train, reading)
    data = sample_files.joined(prepared.parts, reading.train or prepared.parts[0])
    columns = Columns(table, reading)
    others = sorted([*columns.remarks, *columns.numbers])
    within = columns.candidates(columns.declared or others)
    within = [each for each in within if each.declared or repeats(each.labels)]
    chosen = choose_among(str(file), data, apart or within, reading)
    ids, by = columns.id_texts()
    data = replace(data.labelled(chosen.labels), ids=data.ids if ids is None else ids)
    return _Samples(data, chosen, {"shape": prepared.shape, "ink": prepared.ink, "ids": by})


def _from_table(
    where: str, table: Table, apart: list[Candidate], stored: Stored, reading: Reading
) -> _Samples:
    table = _filled_out(table, reading) if table.sparse else table
    in_array = not isinstance(stored.samples, Table)
    columns = Columns(table, reading, only_features=bool(apart) and in_array)
    if columns.declared and not any(each.declared == "--labels says so" for each in apart):
        apart = []
    shape, decided = _shape_of(table, columns, stored, reading)
    decisions: dict[str, Decision | None] = {"shape": decided}
    if shape:
        pixels = as_pictures(shape.applied(table.numbers(columns.numbers)))
        assert pixels is not None
        data, more = _as_samples(where, pixels, reading)
        decisions |= more
        within = columns.candidates(columns.declared or columns.remarks)
        chosen = choose_among(where, data, apart or within, reading)
    else:
        data, chosen = feature_tables.read(where, columns, apart, reading)
    option = chosen.candidate and chosen.candidate.option
    left_out = [
        c for c in columns.remarks + columns.declared[1:] if columns.option_for(c) != option
    ]
    left_out = [c for c in left_out if table.head(c) != "set" or _marked_test(table) is None]
    if left_out and not reading.ignoring_labels:
        listed = ", ".join(table.head(c) or f"column {c + 1}" for c in left_out[:4])
        reading.remarks.append(f"{where}: not used: {listed}{' …' * (len(left_out) > 4)}")
    ids, decisions["ids"] = columns.id_texts()
    data = replace(data.labelled(chosen.labels), ids=data.ids if ids is None else ids)
    numbers = columns.numbers

    def pick(content: Content) -> Array:
        again = content if isinstance(content, Table) else Table.of(where, content)
        return again.numbers(numbers)

    return _Samples(data, chosen, decisions, None if table.sparse else pick)


def _shape_of(
    table: Table, columns: Columns, stored: Stored, reading: Reading
) -> tuple[Shape | None, Decision]:
    declared = table.sample_shape
    free = not reading.source.shape and not (reading.train and reading.train.pictures is None)
    if free and len(declared) > 1 and np.prod(declared) == len(columns.numbers):
        planar = len(declared) == 3 and declared[0] in (1, 3)
        height, width = declared[planar : planar + 2]
        shape = Shape(height, width, len(columns.numbers) // (height * width), planar)
        return shape, Decision(shape.describe(), "the format says so", "--shape")
    if free and stored.files[0].ours is not None and not isinstance(stored.samples, Table):
        return None, Decision("rows of features", "knn-tui wrote them so", "--shape")
    return columns.find_shape()


def _filled_out(table: Table, reading: Reading) -> Table:
    """A sparse table does not say where its rows start and end: indexes may count from 0 or 1."""
    labels, values = table.blocks
    counts_from_one = not values[:, 0].any() and values.shape[1] ** 0.5 % 1 > 0
    if reading.train is None or reading.train_first_column is None:
        reading.train_first_column = int(counts_from_one)
    values = values[:, reading.train_first_column :]
    length, side = values.shape[1], int(np.ceil(values.shape[1] ** 0.5))
    if reading.train and abs(reading.train.features.shape[1] - length) < max(length / 4, 4):
        length = reading.train.features.shape[1]
    elif side >= 8 and side**2 - length < 2 * side - 1 and _looks_square(values, side):
        length = side**2  # the last pixels were paper in every picture
    padded = np.pad(values[:, :length], ((0, 0), (0, max(length - values.shape[1], 0))))
    return replace(table, blocks=[labels, padded])


def _looks_square(values: Array, side: int) -> bool:
    return width_of_rows(np.pad(values[:300], ((0, 0), (0, side**2 - values.shape[1])))) == side


def _with_extras(data: Dataset, stored: Stored) -> Dataset:
    fitting = {kind: each for kind, each in stored.extras.items() if len(each) == len(data)}
    if "names" in fitting:
        data = replace(data, names=objects(map(str, fitting["names"].astype(str))))
    if "ids" in fitting:
        ids = fitting["ids"]
        texts = label_texts(ids) if ids.dtype.kind in "biuf" else ids.astype(str).tolist()
        data = replace(data, ids=objects(text or None for text in texts))
    columns = stored.extras.get("feature_names", ())
    if data.pictures is None and len(columns) == data.features.shape[1]:
        data = replace(data, columns=tuple(np.asarray(columns).astype(str).tolist()))
    return data

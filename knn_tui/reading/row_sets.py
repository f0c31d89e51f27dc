"""Sets that are stored together, a row for each sample: tables and arrays."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset, abbreviated, objects
from knn_tui.core.errors import DataError, KnnError
from knn_tui.core.settings import Settings, Source
from knn_tui.files.limits import check_size
from knn_tui.files.sources import File, file_at, is_file
from knn_tui.files.table import Column, Kind, Table
from knn_tui.reading import picture_files
from knn_tui.reading.feature_tables import test_rows, training_rows
from knn_tui.reading.joins import Keys
from knn_tui.reading.label_columns import LabelColumns, declared_label
from knn_tui.reading.label_files import label_table
from knn_tui.reading.labels import Labels, as_in_training
from knn_tui.reading.pixel_rows import Pixels, filled_out, pixels_of, row_shape
from knn_tui.reading.record import Decision, Provenance, ReadSet, Request, SetLayout
from knn_tui.reading.row_labels import (
    TableRows,
    declared_apart,
    labels_beside,
    labels_beside_pictures,
)
from knn_tui.reading.schema import Role, Schema, schema_of
from knn_tui.reading.shapes import Shape, as_pictures, upright
from knn_tui.reading.stored_arrays import StoredRows
from knn_tui.reading.tidying import tidied
from knn_tui.reading.transcripts import Transcript, implied_by
from knn_tui.writing.conforming import conformed


def read_rows(stored: StoredRows, request: Request) -> ReadSet:
    if "calibration" in stored.saved:  # a reader's own pictures need no looking into
        request = replace(request, source=replace(request.source, raw=True))
    if isinstance(stored.samples, Table):
        read = _from_table(stored, stored.samples, request)
    else:
        read = _from_array(stored, _sample_by_sample(stored, stored.samples, request), request)

    data = read.data
    if "names" in stored.extras and len(stored.extras["names"]) == len(data):
        data = replace(data, names=objects(stored.extras["names"].astype(str).tolist()))
    if stored.file:
        data = replace(data, origin=str(Path(str(stored.file)).resolve()))
    if stored.saved and not request.train:
        read = _with_saved(read, stored.saved)
    assert read.keys
    return replace(
        read,
        data=conformed(data, request.like, stored.where) if request.like else data,
        unfitted=data,
        keys=replace(read.keys, names=data.names),
        provenance=replace(
            read.provenance, named=stored.provenance.named, homes=stored.provenance.homes
        ),
    )


def _with_saved(read: ReadSet, saved: dict[str, Array]) -> ReadSet:
    """With the classifier's options and any taught reader, which `convert` put in the file."""
    try:
        options = json.loads(str(saved["options"][0])) if "options" in saved else {}
        Settings.chosen(options)
        if "calibration" in saved:
            from knn_tui.writing.reader import Reader  # imports Numba

            read = replace(read, storage=replace(read.storage, reader=Reader.from_arrays(saved)))
    except (LookupError, ValueError, TypeError, KnnError) as error:
        raise DataError(
            f"{read.layouts[0].place}: its saved options are damaged ({error})"
        ) from None
    return replace(read, options=options)


def _sample_by_sample(stored: StoredRows, values: Array, request: Request) -> Array:
    """With the samples along the first axis. There may be just one, and MATLAB has them last."""
    kinds = "biuf" if values.ndim > 2 else "biufSUV"
    if not values.size or values.ndim < 1 or values.dtype.kind not in kinds:
        raise DataError(f"{stored.where}: holds no samples")
    values = values.view(np.uint8) if values.dtype == bool else values
    if values.dtype.names or (stored.file is None and (stored.given_labels or not request.like)):
        return values
    for file in stored.label_files:
        with suppress(DataError):
            labels = label_table(file)
            if len(values) in (len(labels), labels.width):
                return values
            if values.shape[-1] > 4 and values.shape[-1] in (len(labels), labels.width):
                return np.moveaxis(values, -1, 0)
    return values[None] if _is_one_sample(values, request) else values


def _is_one_sample(values: Array, request: Request) -> bool:
    like = request.like
    if values.ndim == 1:
        return like is not None
    if request.source.shape or values.shape[2:] not in ((), (3,), (4,)):
        return False
    if like and like.features.shape[1] == values.shape[-1]:
        return False
    is_square = values.shape[0] == values.shape[1] >= 8
    return is_square or bool(like and like.pictures is not None and like.shape == values.shape[:2])


def _from_array(stored: StoredRows, values: Array, request: Request) -> ReadSet:
    like = request.like
    is_flat = sum(side > 1 for side in values.shape[1:]) < 2
    if is_flat or request.source.shape == "flat" or (like and like.pictures is None):
        table, names = Table.of(stored.where, values), stored.extras.get("feature_names", ())
        if len(names) == table.width:
            table = table.headed(np.asarray(names).astype(str).tolist())
        return _from_table(stored, table, request)

    check_size(stored.where, *values.shape)
    if (pictures := as_pictures(values)) is None:
        raise DataError(
            f"{stored.where}: shape {values.shape} is not a stack of pictures; see --shape"
        )
    keys, pixels = _keys(stored, len(values)), pixels_of(stored.where, pictures, request)
    labels = declared_apart(stored, keys, request)
    if labels is None and request.wants_labels:
        labels = labels_beside(stored, keys, request, pixels.data)
    shape = Shape(*pixels.data.shape, 3 if pixels.data.coloured else 1)
    decision = Decision(shape.describe(), "the array has that shape", "--shape")
    read = _as_set(stored, pixels.data, labels, keys, decision, request)
    return _with_pixels(read, pixels, lambda: values, request)


def _from_table(stored: StoredRows, table: Table, request: Request) -> ReadSet:
    check_size(stored.where, len(table), max(table.width - 3, 1))
    table, first_sparse = tidied(table, request.source), None
    if table.is_sparse:
        table, first_sparse = filled_out(table, request)
    follows_train = bool(request.train and request.train.schema)
    schema = schema_of(table, Source() if follows_train else request.source)
    keys = _keys(stored, len(table), schema)
    rows = TableRows(stored, schema, keys, declared_apart(stored, keys, request), request)
    if follows_train:
        read = _from_features(rows, _features_as("so is the training set"))
    elif any(column.kind is Kind.PICTURE for column in table.columns):
        read = _from_picture_column(rows)
    else:
        read = _from_numbers(rows)
    return replace(
        read,
        storage=replace(read.storage, first_sparse_column=first_sparse),
        marked_test=_marked_test(table),
        notes=(*table.notes, *read.notes),
    )


def _from_numbers(rows: TableRows) -> ReadSet:
    """Each row is a picture, or else features."""
    stored, schema, keys, apart, request = rows
    table, like = schema.table, request.like
    is_array = not isinstance(stored.samples, Table)
    if is_array and stored.file and stored.file.ours is not None and not request.source.shape:
        return _from_features(rows, _features_as("knn-tui wrote them so"))
    own = declared_label(schema, request.source.labels)
    numbers = schema.columns(Role.NUMBER)
    if like and own and own.columns[0] in numbers and len(numbers) == like.features.shape[1]:
        own = None  # there are only pixels here, so --labels was meant for the training set
    shape, decision, columns, one_hot = row_shape(schema, own, request)
    if shape is None:
        return _from_features(rows, decision)
    if is_array and (apart or stored.label_files) and len(columns) < table.width:
        return _from_features(rows, _features_as("its columns make no whole picture"))

    pictures = as_pictures(shape.applied(table.numbers(columns)))
    assert pictures is not None
    pixels = pixels_of(stored.where, pictures, request)
    own = LabelColumns(one_hot, "they lie beside the pixels") if one_hot else own
    schema, labels = labels_beside_pictures(rows, columns, own, pixels.data)
    read = _as_set(stored, pixels.data, labels, keys, decision, request, schema)
    return _with_pixels(read, pixels, partial(table.numbers, columns), request)


def _features_as(reason: str) -> Decision:
    return Decision("rows of features", reason, "--shape")


def _from_features(rows: TableRows, decision: Decision) -> ReadSet:
    request = rows.request
    follows_train = request.train and request.train.schema
    data, schema, labels, notes = (test_rows if follows_train else training_rows)(rows)
    keys = _keys(rows.stored, len(data), schema)
    read = _as_set(rows.stored, data, labels, keys, decision, request, schema)
    layout = read.layouts[0]
    if data.gaps:
        assert data.measurements is not None
        columns = np.flatnonzero(np.isnan(data.measurements).any(axis=0))
        names = abbreviated([data.column_names[column] for column in columns])
        filled = f"{data.gaps:,} filled with the median, in {names}"
        layout = replace(layout, gaps=Decision(filled, "that is the training set's middle value"))
    values = Provenance(rows=((0, lambda: np.asarray(data.measurements)),))
    return replace(read, layouts=(layout,), provenance=values, schema=schema, notes=notes)


def _from_picture_column(rows: TableRows) -> ReadSet:
    stored, schema, keys, _, request = rows
    column = next(each for each in schema.table.columns if each.kind is Kind.PICTURE)
    files = [_picture_file(stored, row, content) for row, content in enumerate(column.values)]
    if request.storage.reader if request.train else request.source.texts:
        return _from_texts_column(rows, files)
    prepared = picture_files.prepare(files, request.like, request)
    data = prepared.joined(request.like)
    own = declared_label(schema, request.source.labels)
    schema, labels = labels_beside_pictures(rows, [], own, data)
    read = _as_set(stored, data, labels, keys, prepared.shape, request, schema)
    layout = replace(read.layouts[0], ink=prepared.ink)
    provenance = Provenance(files=dict(enumerate(files)))
    read = replace(read, layouts=(layout,), storage=prepared.storage, provenance=provenance)
    if not (request.like and any(data.files)):
        return read

    from knn_tui.reading.pages import with_pages_cut  # imports SciPy

    listed = labels.as_written if labels else np.full(len(files), None)
    return with_pages_cut(read, implied_by(files, listed, request.known_classes), request.like)


def _from_texts_column(rows: TableRows, files: list[File]) -> ReadSet:
    from knn_tui.reading.texts import as_texts  # imports SciPy

    own = declared_label(rows.schema, rows.request.source.labels)
    labels = rows.apart or (own and own.labels(rows.schema.table))
    texts = [None] * len(files) if not labels else labels.as_written
    transcripts = [Transcript(text, "its label") if text else None for text in texts]
    names = [file.name for file in files]
    return as_texts(
        rows.stored.where, rows.stored.decision, files, names, transcripts, rows.request
    )


def _picture_file(stored: StoredRows, row: int, content: bytes | str | None) -> File:
    """From the bytes of a picture, or from its path, which may start at the table's folder."""
    if not isinstance(content, str):
        return File(stored.where, (), f"row {row + 1}", partial(io.BytesIO, content or b""))
    folder = Path(stored.where).parent if stored.file else Path()
    paths = folder / content, folder.parent / content, Path(content).expanduser()
    return file_at(next((path for path in paths if is_file(str(path))), paths[0]))


def _keys(stored: StoredRows, count: int, schema: Schema | None = None) -> Keys:
    ids, columns = None, []
    if schema:
        columns = [schema.table[c] for c, role in enumerate(schema.roles) if role is not Role.LABEL]
        ids = None if schema.id is None else schema.table[schema.id].texts
    if len(stored.extras.get("ids", ())) == count and not (schema and schema.id in schema.asked):
        ids = Column.of(stored.extras["ids"]).texts
    return Keys(count, ids, columns=columns)


def _as_set(
    stored: StoredRows,
    data: Dataset,
    labels: Labels | None,
    keys: Keys,
    shape: Decision,
    request: Request,
    schema: Schema | None = None,
) -> ReadSet:
    """The samples with their labels and ids, and an account of the columns that are not used."""
    data = data.labelled(labels and as_in_training(labels.values, request.known_classes))
    layout = SetLayout(stored.where, stored.decision, Decision.on(labels), shape)
    if keys.ids is not None:
        data, ids = replace(data, ids=keys.ids), Decision("an array of ids", "it is named so")
        if schema and schema.id is not None:
            ids = Decision(schema.table.title(schema.id), schema.reasons[schema.id], "--id")
        layout = replace(layout, ids=ids)
    if schema:
        layout = replace(layout, ignored=_ignored(schema))
    return ReadSet(data, data, (layout,), labels=labels, keys=keys)


def _ignored(schema: Schema) -> Decision | None:
    table = schema.table
    columns = [c for c in schema.columns(Role.IGNORED) if table[c].kind is not Kind.PICTURE]
    if not columns:
        return None
    titles = list(map(table.title, columns))
    reasons = [f"{schema.reasons[c]} ({title})" for c, title in zip(columns, titles, strict=True)]
    reason = abbreviated(reasons, 12) if len(columns) > 1 else schema.reasons[columns[0]]
    return Decision(abbreviated(titles, 6), reason, "--numbers or --categories")


def _with_pixels(
    read: ReadSet, pixels: Pixels, stored_values: Callable[[], Array], request: Request
) -> ReadSet:
    """The right way up, and with what was decided about their scale and their paper."""
    data, orientation = upright(read.data, request)
    layout = replace(read.layouts[0], values=pixels.values, ink=pixels.ink, orientation=orientation)
    provenance = Provenance(rows=((0, cache(stored_values)),))
    return replace(
        read,
        data=data,
        layouts=(layout,),
        provenance=provenance,
        storage=pixels.storage,
        notes=pixels.notes,
    )


def _marked_test(table: Table) -> Array | None:
    """The rows that a column headed `set` marks as `test`, as `convert` writes it."""
    if "set" not in table.headings:
        return None
    cells = table[table.headings.index("set")].texts
    return np.flatnonzero(cells == "test") if set(cells) == {"train", "test"} else None

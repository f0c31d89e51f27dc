"""Tables whose types are declared, by way of Arrow: Parquet, JSON lines and data frames."""

import io
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from knn_tui.core.dataset import Array, objects
from knn_tui.core.errors import DataError
from knn_tui.files.cells import number_text
from knn_tui.files.limits import MAX_BYTES, check_size, refuse_over
from knn_tui.files.sources import File, decoded_as
from knn_tui.files.table import Column, Kind, Table, distinct_cells


def read_parquet(file: File) -> Table:
    from pyarrow import parquet

    with decoded_as("Parquet file", file):
        opened = parquet.ParquetFile(io.BytesIO(file.read(MAX_BYTES)))
        facts = opened.metadata
        check_size(str(file), facts.num_rows, facts.num_columns)
        size = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        refuse_over(MAX_BYTES, size, "unpacked bytes", str(file))
        return table_from_arrow(str(file), opened.read())


def read_json_lines(file: File) -> Table:
    from pyarrow import json as arrow_json

    with decoded_as("JSON lines file", file):
        return table_from_arrow(str(file), arrow_json.read_json(io.BytesIO(file.read(MAX_BYTES))))


def joined_shards(shards: list[Table]) -> Table:
    """The parts of one table, such as `train-00000-of-00002.parquet` and its sibling."""
    first = shards[0]
    if all(shard.arrow is not None for shard in shards):
        with suppress(pa.ArrowException):
            whole = pa.concat_tables([each.arrow for each in shards], promote_options="permissive")
            return table_from_arrow(first.where, whole)
    elif all(shard.headings == first.headings for shard in shards):
        from knn_tui.files.decoders.untyped import parsed_column

        parts = zip(*(map(as_written, shard.columns) for shard in shards), strict=True)
        columns = map(parsed_column, first.headings, map(pa.concat_arrays, parts), strict=True)
        return Table(first.where, list(columns), label=first.label, vector=first.vector)
    raise DataError(f"{first.where}: the other parts of this table have other columns")


def as_written(column: Column) -> Any:
    """The cells as an Arrow array of text, which is empty for a gap."""
    if column.written is not None:
        return column.written
    return pa.array(column.texts.tolist(), pa.string()).fill_null("")


def table_from_arrow(where: str, arrow: Any) -> Table:
    """Lists of numbers of one length become a column for each place."""
    if not arrow.num_rows or not arrow.num_columns:
        raise DataError(f"{where}: holds no rows")
    arrow, stored = _with_class_names(arrow), arrow.schema.metadata or {}
    indexes = json.loads(stored.get(b"pandas", "{}")).get("index_columns", [])
    columns: list[Column] = []
    vector, matrix, shape = range(0), None, tuple[int, ...]()
    for heading, cells in _flattened(arrow):
        if heading in indexes:
            name = "" if heading.startswith("__index_level_") else heading
            columns.append(Column(name, Kind.INDEX, _column(name, cells).texts))
        elif _is_picture(cells.type):
            columns += _pictures(heading, cells)
        elif (values := _unnested(cells)) is None:
            columns.append(_column(heading, cells))
        else:
            rows = values.reshape(len(values), -1)
            if rows.shape[1] > len(vector):
                vector = range(len(columns), len(columns) + rows.shape[1])
                matrix, shape = rows, values.shape[1:]
            columns += [Column.of(each, f"{heading}{at}") for at, each in enumerate(rows.T)]
    table = Table(where, columns, vector=vector, matrix=matrix, sample_shape=shape, arrow=arrow)
    ranges = [(each["start"], each["step"]) for each in indexes if isinstance(each, dict)]
    return replace(table, has_range_index=ranges == [(0, 1)])


def _flattened(arrow: Any) -> list[tuple[str, Any]]:
    """The columns, with each field of a record as one. A stored picture stays whole."""
    found = []
    for heading, chunks in zip(arrow.column_names, arrow.columns, strict=True):
        cells = chunks.combine_chunks()
        cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
        if types.is_struct(cells.type) and not _is_picture(cells.type):
            found += _flattened(pa.table({heading: cells}).flatten())
        else:
            found.append((heading, cells))
    return found


def _is_picture(kind: Any) -> bool:
    """Hugging Face stores a picture as its bytes, its path, or both."""
    return types.is_struct(kind) and {field.name for field in kind} == {"bytes", "path"}


def _with_class_names(arrow: Any) -> Any:
    """Hugging Face stores a class as a number, or -1 for none, and its name in the metadata."""
    stored = json.loads((arrow.schema.metadata or {}).get(b"huggingface", "{}"))
    for heading, feature in stored.get("info", {}).get("features", {}).items():
        is_numbered = heading in arrow.column_names and types.is_integer(arrow[heading].type)
        if is_numbered and isinstance(feature, dict) and "names" in feature:
            codes = [
                code if code in range(len(feature["names"])) else None
                for code in arrow[heading].to_pylist()
            ]
            named = pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32()), feature["names"])
            arrow = arrow.set_column(arrow.column_names.index(heading), heading, named)
    return arrow


def _pictures(heading: str, cells: Any) -> list[Column]:
    """A column of the pictures and, if they have paths, another of those."""
    contents, paths = (field.to_pylist() for field in map(cells.field, ("bytes", "path")))
    pictures = objects(content or path for content, path in zip(contents, paths, strict=True))
    named = [Column("path", Kind.TEXT, objects(paths))] if any(paths) else []
    return [Column(heading, Kind.PICTURE, pictures), *named]


def _column(heading: str, cells: Any) -> Column:
    kind = cells.type
    if types.is_dictionary(kind):
        classes = _column(heading, cells.dictionary).texts
        codes: Array = np.from_dlpack(cells.indices.cast(pa.int64()).fill_null(-1))
        return Column(heading, Kind.CATEGORY, np.append(classes, [None])[codes], tuple(classes))
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        is_plain = not cells.null_count and not types.is_decimal(kind)
        numbers = cells if is_plain else cells.cast(pa.float64(), safe=False).fill_null(np.nan)
        return Column.of(np.from_dlpack(numbers), heading)
    if types.is_nested(kind) or types.is_null(kind):
        return Column(heading, Kind.OTHER, objects(map(_text, cells.to_pylist())))
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return Column(heading, Kind.PICTURE, objects(cells.to_pylist()))
    distinct, places = distinct_cells(
        cells.cast("large_string") if kind == "string_view" else cells
    )
    texts = objects(map(_text, distinct))[places]
    if types.is_boolean(kind):
        return Column(heading, Kind.CATEGORY, texts, ("False", "True"))
    return Column(heading, Kind.DATE if types.is_temporal(kind) else Kind.TEXT, texts)


def _text(value: object) -> str | None:
    if isinstance(value, float):
        return number_text(value)
    return None if value is None else str(value) or None


def _unnested(cells: Any) -> Array | None:
    """(rows, ...) for lists of numbers, or lists of such lists, that all have one length."""
    shape = [len(cells)]
    while hasattr(cells, "value_lengths") and not types.is_map(cells.type):
        lengths = cells.value_lengths().unique().to_pylist()
        if len(lengths) != 1 or not lengths[0]:
            return None
        shape.append(lengths[0])
        cells = cells.flatten()
    if len(shape) == 1 or not (types.is_integer(cells.type) or types.is_floating(cells.type)):
        return None
    return _column("", cells).values.reshape(shape)

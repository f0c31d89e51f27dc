"""Tables that Arrow reads: Parquet, with pictures as Hugging Face stores them, and JSON lines."""

import io
import json
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array, objects
from knn_tui.core.errors import DataError
from knn_tui.files.limits import MAX_BYTES, check_size, refuse_over
from knn_tui.files.sources import File, decoded_as
from knn_tui.files.table import Table


def read(file: File) -> Table:
    from pyarrow import parquet

    with decoded_as("Parquet file", file):
        opened = parquet.ParquetFile(io.BytesIO(file.read(MAX_BYTES)))
        facts = opened.metadata
        check_size(str(file), facts.num_rows, facts.num_columns)
        size = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        refuse_over(MAX_BYTES, size, "unpacked bytes", str(file))
        return _table(opened.read(), file)


def read_json_lines(file: File) -> Table:
    from pyarrow import json as arrow_json

    with decoded_as("JSON lines file", file):
        return _table(arrow_json.read_json(io.BytesIO(file.read(MAX_BYTES))), file)


def _table(arrow: Any, file: File) -> Table:
    from pyarrow import types

    if not arrow.num_rows:
        raise DataError(f"{file}: holds no rows")
    class_names = _class_names(arrow)
    arrow = arrow.flatten()  # a picture is a pair of `bytes` and `path`
    blocks: list[Array] = []
    heads: list[str] = []
    picture_column, sample_shape = None, tuple[int, ...]()
    vector_columns = None
    for head, column in zip(arrow.column_names, arrow.columns, strict=True):
        if column.null_count == len(column):
            continue
        if types.is_nested(column.type):
            values = _unnested(column.combine_chunks(), f"{file}, column {head}")
            sample_shape = values.shape[1:] if values.ndim > 2 else sample_shape
            blocks.append(values.reshape(len(values), -1))
            if blocks[-1].shape[1] > len(vector_columns or ()):
                vector_columns = range(len(heads), len(heads) + blocks[-1].shape[1])
            heads += [f"{head}{number}" for number in range(blocks[-1].shape[1])]
            continue
        if types.is_binary(column.type) or types.is_large_binary(column.type):
            picture_column = len(heads) if picture_column is None else picture_column
        if names := class_names.get(head):
            values = objects(map(dict(enumerate(names)).get, column.to_pylist()))
        elif types.is_integer(column.type) or types.is_floating(column.type):
            values = column.to_numpy()
        else:
            values = objects(column.to_pylist())
        blocks.append(values[:, None])
        heads.append(head.removeprefix("image.").strip("_").removesuffix("_level_0"))
    if all(block.dtype == blocks[-1].dtype != object for block in blocks):
        blocks = [np.hstack(blocks)]
    return Table(
        str(file),
        blocks,
        heads,
        picture_column=picture_column,
        sample_shape=sample_shape,
        vector_columns=vector_columns,
    )


def _class_names(arrow: Any) -> dict[str, list[str]]:
    """Hugging Face stores a class as a number, and its name in the metadata. -1 is no class."""
    stored = json.loads((arrow.schema.metadata or {}).get(b"huggingface", "{}"))
    features = stored.get("info", {}).get("features", {})
    return {
        head: feature["names"]
        for head, feature in features.items()
        if isinstance(feature, dict) and "names" in feature
    }


def _unnested(column: Any, where: str) -> Array:
    """Lists, or lists of lists, of one length."""
    shape = [len(column)]
    while hasattr(column, "value_lengths"):
        lengths = np.unique(column.value_lengths().to_numpy(zero_copy_only=False))
        if len(lengths) > 1 or column.null_count:
            raise DataError(f"{where}: its lists differ in length")
        shape.append(int(lengths[0]))
        column = column.flatten()
    return column.to_numpy(zero_copy_only=False).astype(float, copy=False).reshape(shape)

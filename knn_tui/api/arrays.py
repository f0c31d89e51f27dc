"""A caller's arrays, frames and data sets as the tables and arrays that reading takes."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array, objects
from knn_tui.core.errors import DataError, KnnError
from knn_tui.files.cells import number_text
from knn_tui.files.limits import MAX_SIDE
from knn_tui.files.table import Column, Kind, Table


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def as_array(values: Any) -> Array:
    """From NumPy, pandas, SciPy, PyTorch, JAX or TensorFlow, on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if "bfloat" in str(values.dtype) else values
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


@contextmanager
def named(name: str) -> Iterator[None]:
    """Turn what NumPy, Arrow or a frame says about an argument into an error that names it."""
    try:
        yield
    except KnnError:
        raise
    except (TypeError, ValueError, LookupError, OverflowError, NotImplementedError) as error:
        raise DataError(f"{name} cannot be read ({error})") from None


def is_torch_dataset(value: object) -> bool:
    """Or anything else that is indexed for pairs of a sample and its label."""
    if isinstance(value, Sequence | Mapping) or hasattr(value, "shape") or is_path(value):
        return False
    return hasattr(value, "__getitem__") and hasattr(value, "__len__")


def pairs_in(dataset: Any) -> tuple[list[Any], list[Any] | None]:
    """The samples and the labels of a torch Dataset."""
    items = [dataset[at] for at in range(len(dataset))]
    if not items or not isinstance(items[0], tuple | list):
        return items, None
    return [item[0] for item in items], [item[1] for item in items] if len(items[0]) > 1 else None


def samples_of(name: str, given: Any) -> Array | Table:
    """A frame or a Hugging Face Dataset keeps its columns; paths and Pillow images are pictures."""
    if (table := _frame(name, given)) is not None:
        return table
    if isinstance(given, Mapping):
        raise DataError(f"{name} is a mapping; pass its samples and its labels, or a data frame")
    if getattr(given, "ndim", 1) == 1 and not hasattr(given, "detach"):
        items = list(given)
        if items and (is_path(items[0]) or is_image(items[0])):
            return _pictures(name, items)
        if items and getattr(items[0], "ndim", 0) > 1 and _need_resizing(items):
            from PIL import Image

            return _pictures(name, [Image.fromarray(as_array(each)) for each in items])
        given = list(map(as_array, items)) if items and hasattr(items[0], "detach") else given
    values = as_array(given)
    if values.dtype.kind == "U":  # NumPy would turn the numbers beside text into text
        values = np.array(given, object)
    if values.dtype.kind in "OUS" and values.ndim == 2:
        columns = [column_of(column.tolist()) for column in values.T]
        return Table(name, columns)
    if values.dtype.kind not in "biufV" or not values.size:
        raise DataError(f"{name} holds no samples: give numbers, a data frame, paths or images")
    return values[:, None] if values.ndim == 1 and not values.dtype.names else values


def _need_resizing(pictures: list[Any]) -> bool:
    """Whether they are of mixed sizes, or bytes that are too many for a sample."""
    first = as_array(pictures[0])
    is_large = first.dtype == np.uint8 and first.shape[0] * first.shape[1] > MAX_SIDE**2
    return is_large or len({each.shape for each in pictures}) > 1


def values_of(name: str, given: Any) -> Table:
    """Labels, or a model's outputs: one value or one row for each sample."""
    if hasattr(given, "iloc") and given.shape[1:] > (1,) and (given.dtypes == "bool").all():
        given = given.astype(int)  # one-hot, as from get_dummies
    if (table := _frame(name, given)) is not None:
        return table
    if hasattr(given, "cat") and hasattr(given, "iloc"):  # a pandas categorical declares an order
        return Table(name, _pandas_frame(name, given.to_frame("")).columns[1:])
    values = as_array(given)
    if not values.ndim or not values.size:
        raise DataError(f"{name} needs a value for each sample")
    if values.size == len(values) and values.dtype.kind not in "iuf":
        # NumPy would have turned NaN beside text into "nan".
        own = list(given) if isinstance(given, list | tuple) else values.ravel().tolist()
        return Table(name, [column_of(own)])
    return Table.of(name, values)


def text_of(value: Any) -> str | None:
    """A Python value as a label. Text stays as it is, and None, NaN and pd.NA are no label."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    if isinstance(value, float):
        return number_text(value)
    is_missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    return None if is_missing else str(value) or None


def column_of(values: list[Any], heading: str = "") -> Column:
    texts = objects(map(text_of, values))
    known = [value for value, text in zip(values, texts, strict=True) if text is not None]
    if all(
        isinstance(value, int | float | np.number) and not isinstance(value, bool)
        for value in known
    ):
        if len(known) < len(values):
            values = [np.nan if text is None else v for v, text in zip(values, texts, strict=True)]
        return Column.of(np.array(values), heading)
    return Column(heading, Kind.TEXT, texts)


def _frame(name: str, given: Any) -> Table | None:
    """From pandas, polars, Arrow or Hugging Face; None for anything else."""
    given = (
        given.collect() if hasattr(given, "collect_schema") and hasattr(given, "collect") else given
    )
    if not (hasattr(given, "columns") or hasattr(given, "column_names")):
        return None

    from knn_tui.files.decoders.typed import table_from_arrow  # imports Arrow

    if hasattr(given, "iloc"):
        return _pandas_frame(name, given)
    if hasattr(given, "with_format"):
        given = given.with_format("arrow")[:]
    return table_from_arrow(name, given.to_arrow() if hasattr(given, "to_arrow") else given)


def _pandas_frame(name: str, frame: Any) -> Table:
    """Column by column, as Arrow takes neither mixed objects nor headings that are not text."""
    import pyarrow as pa

    from knn_tui.files.decoders.typed import table_from_arrow

    def as_arrow(series: Any) -> Any:
        if hasattr(series, "cat") and series.cat.categories.dtype.name == "interval":
            series = series.cat.rename_categories(str)
        elif series.dtype.name.startswith("period"):
            series = series.dt.to_timestamp()
        try:
            return pa.array(series, from_pandas=True)
        except pa.ArrowException, TypeError:
            items = list(series)
            if items and is_image(items[0]):
                return pa.array(list(map(_png, items)))
            return pa.array(list(map(text_of, items)), pa.string())

    arrays = [as_arrow(series) for _, series in frame.items()]
    table = table_from_arrow(name, pa.table(arrays, list(map(str, frame.columns))))
    index = Column(str(frame.index.name or ""), Kind.INDEX, objects(map(text_of, frame.index)))
    vector = range(table.vector.start + 1, table.vector.stop + 1)
    return replace(table, columns=[index, *table.columns], vector=vector, arrow=None)


def is_image(value: object) -> bool:
    return hasattr(value, "getbands")


def as_image_if_photo(value: Any) -> Any:
    """Bytes of (height, width, 3 or 4) are one colour picture, not many that are 3 pixels wide."""
    is_bytes = isinstance(value, np.ndarray) and value.dtype == np.uint8
    if not (is_bytes and value.shape[2:] in ((3,), (4,)) and value.shape[1] >= 8):
        return value

    from PIL import Image

    return Image.fromarray(value)


def _png(image: Any) -> bytes:
    """With its EXIF data, which may say that it is turned."""
    plain = (
        image
        if image.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
        else image.convert("RGB")
    )
    plain.save(stream := io.BytesIO(), "PNG", compress_level=1, exif=image.getexif())
    return stream.getvalue()


def _pictures(name: str, items: list[Any]) -> Table:
    contents = objects(os.fspath(each) if is_path(each) else _png(each) for each in items)
    columns = [Column("", Kind.PICTURE, contents)]
    if all(map(is_path, items)):
        columns.append(Column("path", Kind.TEXT, contents))
    return Table(name, columns)

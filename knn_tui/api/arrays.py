"""A caller's arrays as files, so that they are read by just the same rules as any data."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.errors import DataError, KnnError
from knn_tui.core.settings import Source
from knn_tui.reading.labels import label_text

_SETS = ("train", "test")


def as_array(values: Any) -> Array:
    """From NumPy, pandas, PyTorch, JAX or TensorFlow, on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if "bfloat" in str(values.dtype) else values
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def own_labels(*labellings: Any) -> dict[str | None, Any]:
    """From our text for each label back to the caller's value."""
    arrays = (as_array(labels) for labels in labellings if labels is not None)
    distinct = (set(each.ravel().tolist()) for each in arrays if each.shape[1:] in ((), (1,)))
    return {label_text(value): value for values in distinct for value in values} | {None: None}


@contextmanager
def as_source(
    samples: tuple[Any, Any, Any, Any], predictions: Any, features: Any, class_names: Any
) -> Iterator[Source]:
    """`samples` are x_train, y_train, x_test and y_test. The first may be a path instead."""
    with TemporaryDirectory(prefix="knn-tui-") as name:
        folder = Path(name)
        try:
            is_path = isinstance(samples[0], str | os.PathLike)
            if is_path and any(each is not None for each in samples[1:]):
                raise DataError("a path stands for all the data, so no arrays can follow it")
            yield Source(
                os.fspath(samples[0]) if is_path else _saved(folder / "arrays", _named(*samples)),
                predictions=_model_file(folder / "predictions", predictions),
                features=_model_file(folder / "features", features),
                classes=_class_file(folder / "class_names", class_names),
                edits=None if is_path else str(folder / "edits.json"),
            )
        except KnnError as error:
            error.args = (
                str(error).replace(name + os.sep, "").replace(".npz", "").replace(".csv:", ":"),
            )
            raise


def _named(x_train: Any, y_train: Any, x_test: Any, y_test: Any) -> dict[str, Array]:
    if y_train is None:
        raise DataError("y_train is missing: the training samples need labels")
    arrays = {}
    for name, x, y in zip(_SETS, (x_train, x_test), (y_train, y_test), strict=True):
        if x is None:
            continue
        ending = "" if x_test is None else f"_{name}"
        if hasattr(x, "columns") and set(x.columns) == set(getattr(x_train, "columns", ())):
            x = x[list(x_train.columns)]
        values = arrays[f"x{ending}"] = _numbers(as_array(x), f"x_{name}")
        if y is not None:
            labels = arrays[f"y{ending}"] = _storable(as_array(y))
            if labels.shape[:1] != values.shape[:1]:
                raise DataError(f"y_{name} has {labels.size:,} labels for {len(values):,} samples")
        if hasattr(x, "columns"):
            arrays[f"feature_names{ending}"] = np.array(list(map(str, x.columns)))
        if hasattr(x, "iloc"):
            arrays[f"ids{ending}"] = np.array(list(map(str, x.index)))
    return arrays


def _numbers(values: Array, name: str) -> Array:
    try:
        values = values if values.dtype.kind in "biuf" else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers only ({error})") from None
    return values[:, None] if values.ndim == 1 else values


def _storable(values: Array) -> Array:
    if values.dtype.kind in "iufU":
        return values
    return np.array([label_text(each) or "" for each in values.ravel()]).reshape(values.shape)


def _saved(path: Path, arrays: dict[str, Any]) -> str:
    np.savez(path, **arrays)
    return f"{path}.npz"


def _model_file(path: Path, given: Any) -> str | None:
    """A file, one array, or one for each set as a pair or a mapping."""
    if given is None or isinstance(given, str | os.PathLike):
        return os.fspath(given) if given else None
    if hasattr(given, "to_csv"):  # so that its headings and its index count
        given.to_csv(f"{path}.csv")
        return f"{path}.csv"
    if isinstance(given, tuple | list) and len(given) == 2 and hasattr(given[1], "shape"):
        given = dict(zip(_SETS, given, strict=True))
    arrays = given if isinstance(given, Mapping) else {"values": given}
    return _saved(path, {k: _storable(as_array(v)) for k, v in arrays.items() if v is not None})


def _class_file(path: Path, names: Sequence[str] | Mapping[int, str] | None) -> str | None:
    if names is None:
        return None
    if isinstance(names, Mapping):
        names = [f"{number}: {name}" for number, name in names.items()]
    path.write_text("\n".join(map(str, names)), "utf-8")
    return str(path)

"""From the Python functions' arguments to a Source and settings, as the commands have them."""

import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from knn_tui.api.arrays import is_path, is_torch_dataset, named, pairs_in, samples_of, values_of
from knn_tui.core.errors import DataError, UsageError
from knn_tui.core.settings import InMemory, Settings, Source, parse_priors, with_implied
from knn_tui.reading.record import Decision
from knn_tui.reading.schema import listed_columns
from knn_tui.reading.stored_arrays import StoredRows

_SOURCE = {each.name for each in fields(Source)} - {"data", "named_files"}
_SETTINGS = {each.name for each in fields(Settings)} - {"fit_k"}


class Samples(NamedTuple):
    """One set as the caller gave it. `y` may be the heading of a column of `x`."""

    x: Any
    y: Any = None


def source_of(train: Samples, test: Samples, options: dict[str, Any]) -> Source:
    """`train.x` may be a path that holds both sets, or None for the bundled digits."""
    options = _given(options)
    if "baseline" in options and "predictions" not in options:
        raise UsageError("baseline is the older of two models, so it needs predictions as well")
    if hasattr(options.get("test"), "shape") and test.x is None:
        test = Samples(options.pop("test"))
    if isinstance(train.y, int) and train.y in getattr(train.x, "columns", ()):
        train = train._replace(y=str(train.y))
    if unknown := options.keys() - _SOURCE - _SETTINGS:
        raise UsageError(f"there is no option {min(unknown)}")
    given = {name: _option(name, value) for name, value in options.items() if name in _SOURCE}
    if isinstance(train.y, str):
        given["labels"] = train.y
    if is_path(train.x):
        if train.y is not None and not isinstance(train.y, str):
            raise DataError("a path stands for all the data, so no labels can follow it")
        given["data"] = os.fspath(train.x)
    elif train.x is not None:
        given["data"] = in_memory("train", train)
        given.setdefault("edits", InMemory("this call", []))
    if test.x is not None:
        given["test"] = (os.fspath(test.x) if is_path(test.x) else in_memory("test", test),)
    return Source(**given)


def chosen_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Those of the options that are the classifier's."""
    given = {name: value for name, value in _given(options).items() if name in _SETTINGS}
    priors = given.get("priors")
    if isinstance(priors, str):
        given["priors"] = parse_priors(priors)
    elif priors:
        given["priors"] = tuple((str(label), share) for label, share in dict(priors).items())
    return with_implied(given)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """Without those that are None, and with NumPy's numbers as Python's."""
    return {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
        if value is not None
    }


def in_memory(set_name: str, samples: Samples) -> InMemory:
    (x, y), x_name, y_name = samples, f"x_{set_name}", f"y_{set_name}"
    with named(x_name):
        if is_torch_dataset(x):
            x, own = pairs_in(x)
            y = own if y is None else y
        content, labels = samples_of(x_name, x), None
    if y is not None and not isinstance(y, str):
        with named(y_name):
            labels = values_of(y_name, _aligned(y, x))
        if len(labels) != len(content):
            raise DataError(f"{y_name} has {len(labels):,} labels for {len(content):,} samples")
    decision = Decision("in memory", "it was given so")
    return InMemory(x_name, {"": StoredRows(x_name, content, decision, given_labels=labels)})


def _aligned(y: Any, x: Any) -> Any:
    """pandas labels go by their index, if that has just the samples' keys."""
    if not (hasattr(x, "iloc") and hasattr(y, "iloc")) or not y.index.is_unique:
        return y
    if x.index.equals(y.index) or set(x.index) != set(y.index):
        return y
    if list(range(len(y))) in (list(x.index), list(y.index)):  # which may have been made anew
        raise DataError(
            "the labels' index is in another order than the samples'; "
            "pass y.loc[x.index] to match them by it, or y.to_numpy() to match them in order"
        )
    return y.loc[x.index]


def _option(name: str, value: Any) -> Any:
    if name == "test":
        return tuple(map(os.fspath, [value] if is_path(value) else value))
    if is_path(value):
        return os.fspath(value)
    if name in ("predictions", "baseline", "features"):
        with named(name):
            return InMemory(name, _for_each_set(name, value))
    if name == "classes":
        if isinstance(value, Mapping):
            return InMemory(name, {str(number): str(text) for number, text in value.items()})
        return InMemory(name, list(map(str, value)))
    if name in ("id", "ignore", "numbers", "categories"):
        return listed_columns([value] if isinstance(value, int) else value)
    return value


def _for_each_set(name: str, given: Any) -> dict[str, Any]:
    """One array or frame, or one for each set as a pair or a mapping."""
    if isinstance(given, tuple | list) and len(given) == 2 and hasattr(given[1], "shape"):
        given = dict(zip(("train", "test"), given, strict=True))
    parts = given if isinstance(given, Mapping) else {"": given}
    return {
        # A pandas series has an index to be joined by.
        key: values_of(
            name, part.to_frame("") if hasattr(part, "iloc") and part.ndim == 1 else part
        )
        for key, part in parts.items()
        if part is not None
    }

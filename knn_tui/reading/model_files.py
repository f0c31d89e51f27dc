"""The files of another model: its predictions, and the features that it gave the samples."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.errors import DataError
from knn_tui.files import formats
from knn_tui.files.naming import LABEL_HEADS, set_named_in
from knn_tui.files.sources import file_at
from knn_tui.files.table import Table
from knn_tui.reading.label_files import names_labels
from knn_tui.reading.matched_rows import matched
from knn_tui.reading.model_outputs import output_in
from knn_tui.reading.record import Loaded


def with_features(loaded: Loaded, path: str, encoding: str) -> Loaded:
    tables, sets, remarks = _tables_in(path, encoding), dict(loaded.sets), list(loaded.remarks)
    if "" in tables and len(sets) == 2:
        whole, first = tables[""], sets["train"].rows
        if len(whole) != first + sets["test"].rows:
            raise DataError(
                f"{path}: has {len(whole):,} rows; --features needs an .npz with the arrays train "
                f"and test, or {first:,} rows and then {sets['test'].rows:,}"
            )
        parts = np.split(np.arange(len(whole)), [first])
        tables = {name: whole.take(rows) for name, rows in zip(sets, parts, strict=True)}
    for name, read in loaded.sets.items():
        if (given := tables.get(name) or tables.get("")) is None:
            raise DataError(f"{path}: has no array named {name}")
        table, rows, rest, by = matched(given, read, name)
        columns = [c for c in rest if not any(p.fullmatch(table.head(c)) for p in LABEL_HEADS[:-1])]
        if not columns:
            raise DataError(f"{table.where}: holds no features")
        values = table.numbers(columns)
        values = values if np.array_equal(rows, range(len(values))) else values[rows]
        values = values.astype(np.result_type(values, np.float32), copy=False)
        sets[name] = replace(
            read, data=replace(read.data, measurements=values, columns=(), embedded=True)
        )
        remarks.append(f"{path}: {len(columns):,} features; rows are matched by {by}")
    widths = [read.data.features.shape[1] for read in sets.values()]
    if len(set(widths)) > 1:
        raise DataError(f"{path}: train has {widths[0]} features, but test has {widths[1]}")
    return replace(loaded, sets=sets, remarks=tuple(dict.fromkeys(remarks)))


def with_predictions(loaded: Loaded, path: str, encoding: str) -> Loaded:
    """They are for the test set or, if there is none, the training set. An .npz may have both."""
    tables, models, remarks = _tables_in(path, encoding), {}, list(loaded.remarks)
    if "" in tables:
        tables = {"test" if loaded.test else "train": tables[""]}
    for name in filter(tables.__contains__, loaded.sets):
        models[name], how = output_in(tables[name], loaded, name)
        remarks.append(f"{path}: {how}")
    if not models:
        raise DataError(f"{path}: has predictions for a test set, but there is none")
    return replace(loaded, models=models, remarks=tuple(dict.fromkeys(remarks)))


def _tables_in(name: str, encoding: str) -> dict[str, Table]:
    """By the set that each is named for, or one under the empty name."""
    if not (path := Path(name).expanduser()).is_file():
        raise DataError(f"{name}: no such file")
    content = formats.decode(file_at(path, encoding))
    if isinstance(content, list):
        members = [each for each in content if not names_labels(each.stem)] or content
        named = {set_named_in(each.stem) or "": each for each in members}
        if len(named) < len(members) or (len(named) > 1 and "" in named):
            listed = ", ".join(each.stem for each in members)
            raise DataError(f"{name}: holds {listed}; it needs one array, or train and test")
        if len(named) > 1 and "test" not in named:
            named["test"] = named.pop("validation")
        return {key: _table(str(each), formats.decode(each)) for key, each in named.items()}
    return {"": _table(name, content)}


def _table(where: str, content: object) -> Table:
    if isinstance(content, Table):
        return content
    if not isinstance(content, np.ndarray) or not content.size:
        raise DataError(f"{where}: is not a table or an array with a row for each sample")
    return Table.of(where, np.atleast_1d(content))

"""The files of another model: its predictions, and the features that it gave the samples."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.errors import DataError
from knn_tui.core.settings import InMemory, Source
from knn_tui.files import formats
from knn_tui.files.naming import label_rank, set_named_in
from knn_tui.files.sources import file_at, is_file
from knn_tui.files.table import Table
from knn_tui.reading.joins import join, join_by_key
from knn_tui.reading.label_files import names_labels
from knn_tui.reading.model_outputs import output_in
from knn_tui.reading.record import Loaded, ModelOutput


def with_features(loaded: Loaded, source: Source) -> Loaded:
    """With the model's embeddings as each set's measurements."""
    if not (place := source.features):
        return loaded
    tables, sets, notes = _tables_in(place, source.encoding), dict(loaded.sets), []
    if "" in tables and len(sets) == 2:
        tables = _for_each_set(tables[""], loaded)
    for name, read in loaded.sets.items():
        if (given := tables.get(name) or tables.get("")) is None:
            raise DataError(f"{place}: has no array named {name}")
        assert read.keys
        joined = join(given, read.keys, source.order)
        table, rows = joined.table, joined.rows_for(read.data.indexes, read.keys)
        columns = [c for c in joined.columns if label_rank(table.headings[c]) in (None, 3)]
        columns = list(table.vector) if table.is_mostly_vector else columns
        if not columns:
            raise DataError(f"{table.where}: holds no features")
        values = table.numbers(columns)
        values = values if np.array_equal(rows, range(len(values))) else values[rows]
        values = values.astype(np.result_type(values, np.float32), copy=False)
        data = replace(read.data, measurements=values, columns=(), categories={}, embedded=True)
        sets[name] = replace(read, data=data)
        notes.append(f"{place}: {len(columns):,} features; rows are matched by {joined.by}")
    widths = [read.data.features.shape[1] for read in sets.values()]
    if len(set(widths)) > 1:
        raise DataError(f"{place}: train has {widths[0]} features, but test has {widths[1]}")
    return replace(loaded, sets=sets, own_notes=(*loaded.own_notes, *notes))


def _for_each_set(whole: Table, loaded: Loaded) -> dict[str, Table]:
    """One table for both sets names its samples, or has the training set's rows first."""
    train, test = (read.keys for read in loaded.sets.values())
    assert train and test
    joins = [join_by_key(whole, keys) for keys in (train, test)]
    if joins[0] and joins[1] and set(joins[0].rows).isdisjoint(joins[1].rows):
        return {"": whole}
    if len(whole) != train.count + test.count:
        raise DataError(
            f"{whole.where}: has {len(whole):,} rows; --features needs an .npz with the arrays "
            f"train and test, or {train.count:,} rows and then {test.count:,}"
        )
    first, second = np.split(np.arange(len(whole)), [train.count])
    return {"train": whole.take(first), "test": whole.take(second)}


def with_predictions(loaded: Loaded, source: Source) -> Loaded:
    """With the model's verdicts, and with those of any earlier model to compare it with."""
    baselines, earlier = _outputs(loaded, source.baseline, source)
    models, notes = _outputs(loaded, source.predictions, source)
    own_notes = *loaded.own_notes, *earlier, *notes
    return replace(loaded, models=models, baselines=baselines, own_notes=own_notes)


def _outputs(
    loaded: Loaded, place: str | InMemory | None, source: Source
) -> tuple[dict[str, ModelOutput], list[str]]:
    """They are for the test set or, if there is none, the training set. An .npz may have both."""
    if not place:
        return {}, []
    tables, outputs, notes = _tables_in(place, source.encoding), {}, []
    if "" in tables:
        tables = {"test" if loaded.test else "train": tables[""]}
    if isinstance(place, InMemory) and "test" in tables and not loaded.test:
        raise DataError(
            f"{place}: a pair is for the training and the test set, and there is no test set; "
            "to compare two models, give the older one's as baseline"
        )
    for name in loaded.sets:
        if name in tables:
            outputs[name], how = output_in(tables[name], loaded, name, source.order)
            notes.append(f"{place}: {how}")
    if not outputs:
        raise DataError(f"{place}: has predictions for a test set, but there is none")
    return outputs, notes


def _tables_in(place: str | InMemory, encoding: str) -> dict[str, Table]:
    """By the set that each is named for, or one under the empty name."""
    if isinstance(place, InMemory):
        return {name: _table(place.name, content) for name, content in place.content.items()}
    if not is_file(place):
        raise DataError(f"{place}: no such file")
    content = formats.decode(file_at(Path(place).expanduser(), encoding))
    if not isinstance(content, list):
        return {"": _table(place, content)}
    members = [each for each in content if not names_labels(each.stem)] or content
    named = {set_named_in(each.stem) or "": each for each in members}
    if len(named) < len(members) or (len(named) > 1 and "" in named):
        listed = ", ".join(each.stem for each in members)
        raise DataError(f"{place}: holds {listed}; it needs one array, or train and test")
    if len(named) > 1 and "test" not in named:
        named["test"] = named.pop("validation")
    return {name: _table(str(each), formats.decode(each)) for name, each in named.items()}


def _table(where: str, content: object) -> Table:
    if isinstance(content, Table):
        return content
    if not isinstance(content, np.ndarray) or not content.size:
        raise DataError(f"{where}: is not a table or an array with a row for each sample")
    return Table.of(where, np.atleast_1d(content))

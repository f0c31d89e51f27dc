"""Sets as tables, in CSV, Parquet or NumPy's records."""

import csv
import math
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from knn_tui.core.atomic import drafted
from knn_tui.core.dataset import Array, Dataset, flattened
from knn_tui.files.cells import is_gap, looks_numeric, number_text
from knn_tui.files.naming import as_cell, typed
from knn_tui.files.sources import OUR_MARK, blamed_on
from knn_tui.files.table import Column, Kind, Table

BOOLEANS = [{"True", "False"}, {"TRUE", "FALSE"}, {"true", "false"}]


class Cleaned(NamedTuple):
    """A table, and the samples that are left of it once the edits are applied."""

    table: Table
    data: Dataset
    label_columns: list[int]
    features: list[int]  # the columns that the samples' measurements came from


def write_samples(sets: dict[str, Dataset], path: Path, form: str) -> None:
    """A row for each sample, with what identifies it. A first column `set` tells two sets apart."""
    from pyarrow import csv as arrow_csv

    def joined(field: str) -> list[Any]:
        return np.concatenate([getattr(data, field) for data in sets.values()]).tolist()

    columns: dict[str, list[Any]] = {}
    if len(sets) > 1:
        columns["set"] = [name for name, data in sets.items() for _ in range(len(data))]
    columns["name"] = joined("names")
    columns["index"] = [index if index >= 0 else None for index in joined("indexes")]
    for heading, field in (("id", "ids"), ("label", "labels")):
        if any(joined(field)):
            columns[heading] = typed(joined(field))
    first = next(iter(sets.values()))
    values = [d.features if d.pictures is None else flattened(d.pictures) for d in sets.values()]
    stem = "feature" if first.pictures is None else "pixel"
    headings = first.columns or [f"{stem}{number}" for number in range(values[0].shape[1])]
    table = pa.table(
        [
            *([_safe(cell, form) for cell in cells] for cells in columns.values()),
            *np.ascontiguousarray(np.concatenate(values).T),
        ],
        [*columns, *(_safe(_unused(heading, list(columns)), form) for heading in headings)],
    )
    with path.open("xb") as stream:
        (arrow_csv.write_csv if form == "csv" else parquet.write_table)(table, stream)


def write_cleaned(sets: dict[str, Cleaned], target: Path, form: str) -> None:
    """Every column under its own heading, so that the file can replace the original.

    Labels that were in another file become a column `label`. A column `set` tells two sets apart.
    """
    parts = {name: _cells_of(each, as_text=form == "csv") for name, each in sets.items()}
    if len(parts) > 1:
        for name, part in parts.items():
            part.pop("set", None)
            parts[name] = {"set": [name] * len(sets[name].data), **part}
    headings = list(dict.fromkeys(heading for part in parts.values() for heading in part))
    # A label is known as the column that the test set lacks. In one table, it must come last.
    headings.sort(key=lambda heading: any(heading not in part for part in parts.values()))
    columns = {
        heading: [
            cell
            for name, part in parts.items()
            for cell in part.get(heading, [None] * len(sets[name].data))
        ]
        for heading in headings
    }
    writers = {"csv": _write_csv, "parquet": _write_parquet, "npz": _write_records}
    with blamed_on(target), drafted(target) as draft:
        writers[form](columns, next(iter(sets.values())).table, draft)


def _cells_of(cleaned: Cleaned, as_text: bool) -> dict[str, list[Any]]:
    """By heading. A point that was added has only its features and its label."""
    table, data, label_columns, features = cleaned
    is_own, labels = data.indexes >= 0, data.labels.tolist()
    columns: dict[str, list[Any]] = {}
    for at, column in enumerate(table.columns):
        if at in label_columns[1:]:  # a one-hot run becomes one column
            continue
        cells = _cells(column.take(data.indexes[is_own]), as_text)
        heading = column.heading or ("" if table.has_header else f"column{at + 1}")
        if at in label_columns:
            if as_text and len(label_columns) == 1:  # a label that is unchanged keeps its spelling
                was = column.texts[data.indexes[is_own]]
                own = zip(cells, was, labels, strict=False)
                cells = [cell if old == new else new for cell, old, new in own] + labels[len(was) :]
            else:
                cells = labels if as_text else typed(labels)
            heading = column.heading if len(label_columns) == 1 and column.heading else "label"
        elif at in features and not is_own.all():
            cells += np.asarray(data.measurements)[~is_own, features.index(at)].tolist()
        columns[_unused(heading, list(columns))] = cells + [None] * (len(data) - len(cells))
    if not label_columns and data.classes:
        columns[_unused("label", list(columns))] = labels if as_text else typed(labels)
    return columns


def _cells(column: Column, as_text: bool) -> list[Any]:
    if as_text and column.written is not None:
        return column.written.to_pylist()
    if column.kind is Kind.INDEX:
        return typed(column.values.tolist())
    if column.kind is not Kind.NUMBER:
        texts = column.values.tolist()
        if column.written is not None and {*texts} - {None} in BOOLEANS:
            return [text and text.lower() == "true" for text in texts]
        return texts
    if as_text or column.stray is not None or _has_codes(column):
        return column.texts.tolist()
    kind = int if column.is_whole and column.written is not None else lambda value: value
    return [None if math.isnan(value) else kind(value) for value in column.values.tolist()]


def _has_codes(column: Column) -> bool:
    """Whether making numbers of it would lose digits, as of `007` or a long serial number."""
    texts = set() if column.written is None else set(column.texts) - {None}
    return any(text.isdecimal() and number_text(float(text)) != text for text in texts)


def _unused(heading: str, taken: list[str]) -> str:
    while heading in taken:
        heading += "_"
    return heading


def _safe(cell: Any, form: str) -> Any:
    """Text that can be encoded and, in CSV, that no spreadsheet runs as a formula."""
    if not isinstance(cell, str):
        return cell
    text = cell.encode("utf-8", "backslashreplace").decode()
    is_inert = form != "csv" or looks_numeric(text.strip()) or is_gap(text.strip(), True)
    return text if is_inert else as_cell(text)


def _write_csv(columns: dict[str, list[Any]], source: Table, path: Path) -> None:
    with path.open("x", encoding="utf-8", newline="") as stream:
        writer = csv.writer(
            stream, delimiter=";" if source.separator == ";" else ",", lineterminator="\n"
        )
        for row in (columns, *zip(*columns.values(), strict=True)):
            writer.writerow([_safe(cell, "csv") for cell in row])


def _write_parquet(columns: dict[str, list[Any]], source: Table, path: Path) -> None:
    """Where the source declared a column's type, such as a date or a category, it is kept."""
    declared = (
        {} if source.arrow is None else {each.name: each.type for each in source.arrow.schema}
    )
    arrays = []
    for heading, cells in columns.items():
        array = _as_arrow(cells)
        if heading in declared:
            with suppress(pa.ArrowException):
                array = array.cast(declared[heading])
        arrays.append(array)
    with path.open("xb") as stream:
        parquet.write_table(pa.table(arrays, list(columns)), stream)


def _as_arrow(cells: list[Any]) -> Any:
    """Two sets may have typed a column differently. Then it is text."""
    try:
        return pa.array([_safe(cell, "parquet") for cell in cells])
    except pa.ArrowException, OverflowError:
        return pa.array([None if cell is None else str(cell) for cell in cells])


def _write_records(columns: dict[str, list[Any]], source: Table, path: Path) -> None:
    def as_array(cells: list[Any]) -> Array:
        if any(isinstance(cell, str | bytes) for cell in cells):
            return np.array(["" if cell is None else str(cell) for cell in cells])
        return np.array([np.nan if cell is None else cell for cell in cells])

    names = [heading or "index" for heading in columns]
    arrays = list(map(as_array, columns.values()))
    records = np.rec.fromarrays(arrays, [(n, a.dtype) for n, a in zip(names, arrays, strict=True)])
    with path.open("xb") as stream:
        np.savez_compressed(stream, table=records)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = OUR_MARK.encode()

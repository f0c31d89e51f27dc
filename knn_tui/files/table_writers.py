"""Sets as CSV or Parquet: a row for each sample, with what identifies it."""

from pathlib import Path
from typing import Any

import numpy as np

from knn_tui.core.dataset import Dataset, flattened
from knn_tui.files.naming import as_cell, typed


def write_table(sets: dict[str, Dataset], path: Path, form: str) -> None:
    """Several sets are told apart by a first column, `set`."""
    import pyarrow as pa
    from pyarrow import csv, parquet

    def text(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        value = value.encode("utf-8", "backslashreplace").decode()
        return as_cell(value) if form == "csv" else value

    def joined(field: str) -> list[Any]:
        return np.concatenate([getattr(data, field) for data in sets.values()]).tolist()

    described: dict[str, list[Any]] = {
        "set": [name for name, data in sets.items() for _ in range(len(data))] * (len(sets) > 1),
        "name": joined("names"),
        "index": [index if index >= 0 else None for index in joined("indexes")],
        "id": typed(joined("ids")) if any(joined("ids")) else [],
        "label": typed(joined("labels")) if any(joined("labels")) else [],
    }
    columns = {head: list(map(text, cells)) for head, cells in described.items() if cells}
    first = next(iter(sets.values()))
    values = [d.features if d.pictures is None else flattened(d.pictures) for d in sets.values()]
    stem = "feature" if first.pictures is None else "pixel"
    heads = first.columns or [f"{stem}{number}" for number in range(values[0].shape[1])]
    table = pa.table(
        [*columns.values(), *np.ascontiguousarray(np.concatenate(values).T)],
        [*columns, *(text(head + "_" * (head in columns)) for head in heads)],
    )
    with path.open("xb") as stream:
        (csv.write_csv if form == "csv" else parquet.write_table)(table, stream)

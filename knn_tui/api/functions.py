"""`load`, `audit` and `explore`: the commands, for scripts."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from knn_tui.api.arrays import as_source, own_labels
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import AUTO, METRICS, Settings, Source
from knn_tui.edits.listing import Record, records
from knn_tui.files.naming import typed
from knn_tui.workbench import Workbench

ClassNames = Sequence[str] | Mapping[int, str] | None
_FINDING = (
    "kind",
    "set",
    "index",
    "id",
    "name",
    "label",
    "suggested",
    "score",
    "reason",
    "related",
)


class Data(NamedTuple):
    """Samples are (count, height, width) pictures with paper at 0, or (count, length) features."""

    x_train: Array
    y_train: Array | None
    x_test: Array | None
    y_test: Array | None


class Records(list[dict[str, Any]]):
    """A list of dicts with the same keys, as `pandas.DataFrame` and `polars.DataFrame` take it."""

    def __init__(self, rows: Any = (), columns: Sequence[str] = ()) -> None:
        super().__init__(rows)
        self.columns = list(columns)

    def to_frame(self) -> Any:
        """A pandas DataFrame, which has its columns even if there are no rows."""
        import pandas

        return pandas.DataFrame(list(self), columns=self.columns)


def load(path: str | os.PathLike[str] | None = None, **options: Any) -> Data:
    """Read anything that the commands read, with its saved edits applied.

    `options` are the data options of the commands, such as `test="mine/"` or
    `split=0.2`. Without a path, it gives the bundled digits. Labels that are all numbers come
    as numbers; what a set lacks is None. Raises `KnnError` with the command's message.
    """
    paths = {
        key: os.fspath(value) for key, value in options.items() if isinstance(value, os.PathLike)
    }
    options |= paths
    if unknown := options.keys() - vars(Source()).keys():
        raise UsageError(f"load has no option {min(unknown)}")
    if isinstance(options.get("classes"), list | tuple):
        options["classes"] = ",".join(options["classes"])
    if isinstance(options.get("test"), str):
        options["test"] = (options["test"],)
    bench = Workbench.open(Source(os.fspath(path) if path else None, **options))
    return Data(
        *_arrays(bench.train), *((None, None) if bench.leave_one_out else _arrays(bench.test))
    )


def audit(
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    *,
    predictions: Any = None,
    features: Any = None,
    class_names: ClassNames = None,
    metric: str = AUTO,
) -> Records:
    """Find wrong labels, duplicates, leaks and outliers. The arguments are those of `explore`.

    Returns a row for each finding, kind by kind and the surest first: `kind`, `set`, `index` (its
    row in that set), `id`, `name`, `label`, `suggested`, `score`, `reason` and `related` (the
    indexes of the samples that explain it). Labels have the caller's own type.
    """
    with as_source(
        (x_train, y_train, x_test, y_test), predictions, features, class_names
    ) as source:
        bench = Workbench.open(source)
        findings = bench.audit(Settings(metric=_known(metric), fit_k=True))
    label, rows = _Labels(bench, y_train, y_test), Records(columns=_FINDING)
    for kind, found in findings.items():
        for each in found:
            data, row = each.data, each.row
            place = bench.set_name_of(data), int(data.indexes[row]), data.ids[row], data.names[row]
            verdict = label(data.labels[row]), label(each.suggested), float(each.score), each.reason
            related = each.others.indexes[each.related].tolist()
            rows.append(dict(zip(_FINDING, (kind, *place, *verdict, related), strict=True)))
    return rows


def explore(
    x_train: Any,
    y_train: Any = None,
    x_test: Any = None,
    y_test: Any = None,
    *,
    predictions: Any = None,
    features: Any = None,
    class_names: ClassNames = None,
    metric: str = AUTO,
    edits: str | os.PathLike[str] | None = None,
) -> Records:
    """Open the app, and return the edits once it is closed. It needs a terminal.

    x_train, x_test: arrays, tensors or data frames of pictures or of features. `x_train` may
        instead be a path. Without a test set, each training sample is judged by the others.
    predictions: a model's labels (count,), or its probabilities or logits (count, classes), for the
        test set or else the training set; or a pair, for both.
    features: its embeddings (count, length), to search in place of the samples; a pair for both.
    class_names: for the labels 0, 1, 2 and so on.
    edits: a file that keeps the edits for next time. Without it, those of arrays are only returned.

    Each row has `set`, `index`, `id`, `name`, `label`, `new_label` and `excluded`. A sample
    that was added has no index, and its picture or features as `values`.
    """
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError("explore needs a terminal; in a notebook, use audit or knn-tui report")
    with as_source(
        (x_train, y_train, x_test, y_test), predictions, features, class_names
    ) as source:
        source = replace(source, edits=os.fspath(edits)) if edits else source
        Workbench.open(source).check(Settings(metric=_known(metric), fit_k=True))
        given = {
            key: getattr(source, key) for key in ("predictions", "features", "classes", "edits")
        }
        given["metric"] = None if metric == AUTO else metric
        options = [f"--{key}={value}" for key, value in given.items() if value]
        # In a process of its own, the app cannot disturb the caller's signals or event loop.
        subprocess.run([sys.executable, "-m", "knn_tui", *options, "--", str(source.data)])
        bench = Workbench.open(source)
    label = _Labels(bench, y_train, y_test)
    drawn = bench.sets["train"].whole.take(bench.sets["train"].whole.indexes < 0)
    added = dict(zip(drawn.names, _arrays(drawn)[0], strict=True))
    rows = (
        asdict(each)
        | {
            "label": label(each.label),
            "new_label": label(each.new_label),
            "values": added.get(each.name) if each.index is None else None,
        }
        for each in records(bench.editor)
    )
    return Records(rows, [*Record.__annotations__, "values"])


class _Labels:
    """From a label as it is shown to the caller's own value."""

    def __init__(self, bench: Workbench, *labellings: Any) -> None:
        self._as_read = bench.loaded.presentation.as_read
        read = sorted(
            {self._as_read(label) for s in bench.sets.values() for label in s.whole.classes}
        )
        self._own = dict(zip(read, typed(read), strict=True)) | own_labels(*labellings)

    def __call__(self, shown: str | None) -> Any:
        return shown and self._own.get(self._as_read(shown), shown)


def _known(metric: str) -> str:
    if metric not in (AUTO, *METRICS):
        raise UsageError(f"the metric must be one of {AUTO}, {', '.join(METRICS)}, not {metric}")
    return metric


def _arrays(data: Dataset) -> tuple[Array, Array | None]:
    values = np.array(data.measurements if data.pictures is None else data.pictures)
    return values, np.array(typed(data.labels.tolist())) if data.classes else None

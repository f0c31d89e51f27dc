"""The commands, for scripts: `load`, `evaluate`, `classify`, `audit` and `explore`."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from knn_tui.api.app_process import run_app
from knn_tui.api.arguments import Samples, chosen_settings, in_memory, source_of
from knn_tui.api.arrays import as_array, as_image_if_photo, is_image, is_path, named, text_of
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import AUTO, InMemory, Settings, Source
from knn_tui.edits.listing import Record, records
from knn_tui.files.naming import typed
from knn_tui.output import results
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

    `options` are the data options of the commands, such as `test="mine/"`, `split=0.2` or
    `ignore=["notes"]`. Without a path, it gives the bundled digits. Labels that are all numbers
    come as numbers, and what a set lacks is None. In a table, gaps are filled and each category
    is a code. Raises `KnnError` with the command's message.
    """
    bench, _ = _opened(source_of(Samples(path), Samples(None), options), {})
    tested = (None, None) if bench.leave_one_out else _arrays(bench.test)
    return Data(*_arrays(bench.train), *tested)


def evaluate(
    x_train: Any = None, y_train: Any = None, x_test: Any = None, y_test: Any = None, **options: Any
) -> dict[str, Any]:
    """Classify the test set, and return what `knn-tui evaluate --format json` prints.

    The samples are given as for `explore`, or as the tuple that `load` returns. `options` are
    those of the command, such as `k=5`, `metric="cosine"` or `predictions=probabilities`. To
    compare two models, give the older one's as `baseline`.
    """
    if isinstance(x_train, tuple) and len(x_train) in (2, 4) and y_train is None:
        return evaluate(*x_train, **options)
    source = source_of(Samples(x_train, y_train), Samples(x_test, y_test), options)
    return _verdicts(*_opened(source, options))


def classify(samples: Any, train: Any = None, **options: Any) -> dict[str, Any]:
    """Label some samples, and return what `knn-tui classify --format json` prints.

    samples: a path, a Pillow image, a list of either, an array of samples, or a data frame.
    train: a path, a pair `(x, y)` or `(frame, "label")`, or None for the bundled digits.
    options: those of the command, such as `k=5`.

    `results` has each sample's verdict and neighbours, and `readings` each picture's text.
    """
    given = Samples(*train) if isinstance(train, tuple) else Samples(train)
    source = source_of(given, Samples(None), options)
    samples = as_image_if_photo(samples)
    items = [samples] if is_path(samples) or is_image(samples) else samples
    if isinstance(items, list | tuple) and items and all(map(is_path, items)):
        test: tuple[str | InMemory, ...] = tuple(dict.fromkeys(map(os.fspath, items)))
    else:
        test = (in_memory("test", Samples(items)),)
    source = replace(source, data=None, train=source.data, test=test, named_files=True)
    return _verdicts(*_opened(source, options))


def _opened(source: Source, options: dict[str, Any]) -> tuple[Workbench, Settings]:
    with named("an option"):
        settings = Settings.chosen(chosen_settings(options))
    return Workbench.open(source).under(settings.scale), settings


def _verdicts(bench: Workbench, settings: Settings) -> dict[str, Any]:
    result = bench.evaluate(settings)
    entries = [results.entry_of(result, row) for row in range(len(result.test))]
    found = results.summary_of(result, bench) | results.edits_entry(bench) | {"results": entries}
    return json.loads(json.dumps(found))  # so that it holds only Python's own types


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
    **options: Any,
) -> Records:
    """Find wrong labels, duplicates, leaks and outliers. The arguments are those of `explore`.

    Returns a row for each finding, kind by kind and the surest first: `kind`, `set`, `index` (its
    row in that set), `id`, `name`, `label`, `suggested`, `score`, `reason` and `related` (the
    indexes of the samples that explain it). Labels have the caller's own type.
    """
    options |= {"predictions": predictions, "features": features, "metric": metric}
    options.setdefault("classes", class_names)
    train, test = Samples(x_train, y_train), Samples(x_test, y_test)
    bench, settings = _opened(source_of(train, test, options), options)
    label, rows = _Labels(bench, train, test), Records(columns=_FINDING)
    for kind, found in bench.audit(settings).items():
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
    **options: Any,
) -> Records:
    """Open the app, and return the edits once it is closed. It needs a terminal.

    x_train, x_test: arrays or tensors of pictures or of features; pandas or polars frames; lists
        of paths or of Pillow images; or torch or Hugging Face Datasets. `x_train` may instead be
        a path. Without a test set, each training sample is judged by the others.
    y_train, y_test: the labels. For a frame, `y_train` may be the heading of their column.
    predictions: a model's labels (count,), or its probabilities or logits (count, classes), for the
        test set or else the training set; or a pair, for both.
    features: its embeddings (count, length), to search in place of the samples; a pair for both.
    class_names: for the labels 0, 1, 2 and so on.
    edits: a file that keeps the edits for next time. Without it, those of arrays are only returned.
    options: any others of the commands, such as `ignore=["notes"]` or `k=5`.

    Each row has `set`, `index`, `id`, `name`, `label`, `new_label` and `excluded`. A sample
    that was added has no index, and its picture or features as `values`.
    """
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError("explore needs a terminal; in a notebook, use audit or knn-tui report")
    options |= {"predictions": predictions, "features": features, "metric": metric, "edits": edits}
    options.setdefault("classes", class_names)
    train, test = Samples(x_train, y_train), Samples(x_test, y_test)
    source = source_of(train, test, options)
    bench, settings = _opened(source, options)
    bench.check(settings)
    run_app(source, chosen_settings(options))
    bench = Workbench.open(source)
    label = _Labels(bench, train, test)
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

    def __init__(self, bench: Workbench, *sets: Samples) -> None:
        self._as_read = bench.label_as_read
        shown = {label for edited in bench.sets.values() for label in edited.whole.classes}
        read = sorted(map(self._as_read, shown))
        self._own = dict(zip(read, typed(read), strict=True))
        for x, y in sets:
            values = x[y] if isinstance(y, str) and y in getattr(x, "columns", ()) else y
            if values is not None and not isinstance(values, str):
                array = as_array(values)
                if array.size == len(array):
                    self._own |= {text_of(each) or "": each for each in set(array.ravel().tolist())}

    def __call__(self, shown: str | None) -> Any:
        return shown and self._own.get(self._as_read(shown), shown)


def _arrays(data: Dataset) -> tuple[Array, Array | None]:
    values = np.array(data.filled if data.pictures is None else data.pictures)
    return values, np.array(typed(data.labels.tolist())) if data.classes else None

"""What another model made of the samples: its predictions, and the features that it gave them."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui import formats
from knn_tui.dataset import Array, objects
from knn_tui.errors import DataError
from knn_tui.formats.files import file_at
from knn_tui.formats.naming import ID_HEADS, LABEL_HEADS, set_named_in
from knn_tui.formats.table import Table, is_number
from knn_tui.layout.label_files import names_guesses, names_labels
from knn_tui.layout.labels import label_text, label_texts
from knn_tui.layout.matched_rows import in_order_of
from knn_tui.layout.record import Loaded, ModelOutput, ReadSet

_CONFIDENCE = re.compile(r"conf(idence)?|score|prob(ability|a)?|max.?prob\w*", re.I)
_CLASS_PREFIX = re.compile(r"^((p|prob\w*?|score|logit|class|pred)[ _.:(]*)+|\)$", re.I)


def with_features(loaded: Loaded, path: str, encoding: str) -> Loaded:
    tables, sets = _tables_in(path, encoding), dict(loaded.sets)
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
        if (table := tables.get(name) or tables.get("")) is None:
            raise DataError(f"{path}: has no array named {name}")
        table, rows, rest = in_order_of(table, read, name)
        columns = [c for c in rest if not any(p.fullmatch(table.head(c)) for p in LABEL_HEADS[:-1])]
        if not columns:
            raise DataError(f"{table.where}: holds no features")
        values = table.numbers(columns)
        values = values if np.array_equal(rows, range(len(values))) else values[rows]
        values = values.astype(np.result_type(values, np.float32), copy=False)
        data = replace(read.data, measurements=values, columns=(), embedded=True)
        sets[name] = replace(read, data=data)
    if (
        len(widths := [read.data.features.shape[1] for read in sets.values()])
        > 1
        < len(set(widths))
    ):
        raise DataError(f"{path}: train has {widths[0]} features, but test has {widths[1]}")
    return replace(loaded, sets=sets)


def with_predictions(loaded: Loaded, path: str, encoding: str) -> Loaded:
    """They are for the test set or, if there is none, the training set. An .npz may have both."""
    tables, models = _tables_in(path, encoding), {}
    if "" in tables:
        tables = {"test" if loaded.test else "train": tables[""]}
    classes = _Classes(loaded)
    for name in loaded.sets.keys() & tables.keys():
        models[name] = _output(tables[name], loaded.sets[name], name, classes)
    if not models:
        raise DataError(f"{path}: has predictions for a test set, but there is none")
    return replace(loaded, models=models)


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


class _Classes:
    """The classes as they are read, and the other ways in which a model may call them."""

    def __init__(self, loaded: Loaded) -> None:
        self.train = loaded.train.classes
        known = {label for read in loaded.sets.values() for label in read.data.classes}
        self.names = loaded.presentation.names
        self.spellings = {label.lstrip("0") or "0": label for label in known if label.isdecimal()}
        for number, name in self.names.items():
            self.spellings |= dict.fromkeys((number, name), name if name in known else number)
        self.spellings |= {label: label for label in known}

    def of_columns(self, heads: list[str], where: str) -> list[str]:
        """By their headings, by --classes, in sorted order as scikit-learn has it, or by number."""
        for texts in (heads, [_CLASS_PREFIX.sub("", head) for head in heads]):
            found = [self.spellings.get(label_text(text) or "") for text in texts]
            if all(found) and len(set(found)) == len(heads):
                return list(map(str, found))
        if len(self.names) == len(heads):
            return [self.spellings[number] for number in self.names]
        if len(self.train) == len(heads):
            return sorted(self.train, key=float if all(map(is_number, self.train)) else str)
        numbers = list(map(str, range(len(heads))))
        if set(self.train) <= set(numbers):
            return numbers
        raise DataError(
            f"{where}: has {len(heads)} columns of probabilities for {len(self.train)} classes; "
            "head each with its class, or name them in order with --classes"
        )


def _output(table: Table, read: ReadSet, set_name: str, classes: _Classes) -> ModelOutput:
    table, rows, rest = in_order_of(table, read, set_name)
    verdict, sure, shares = _roles(table, rest)
    confidence = np.full(len(table), np.nan) if sure is None else table.numbers([sure])[:, 0]
    if shares:
        names = classes.of_columns([table.head(column) for column in shares], table.where)
        probabilities = _as_probabilities(table, shares)[rows]
        winners, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        return ModelOutput(read.data.indexes, names, winners, confidence, probabilities)
    texts = label_texts(table.cells(verdict))
    labels = objects(map(classes.spellings.get, texts))
    if (unknown := np.equal(labels, np.array(None))).any():
        row = int(unknown.argmax())
        advice = "; --classes names numbered classes" * (
            is_number(texts[row]) and not classes.names
        )
        said = f"predicts {texts[row]}, which is no class of the data{advice}"
        raise DataError(
            f"{table.where}: {table.place_of(row)} {said if texts[row] else 'has no prediction'}"
        )
    distinct, winners = np.unique(labels[rows], return_inverse=True)
    return ModelOutput(read.data.indexes, distinct.tolist(), winners, confidence[rows], None)


def _roles(table: Table, columns: list[int]) -> tuple[int, int | None, list[int]]:
    """The columns of the verdict and of the confidence; or else those of the probabilities."""
    labels = [c for c in columns if any(each.fullmatch(table.head(c)) for each in LABEL_HEADS)]
    sure = [c for c in columns if _CONFIDENCE.fullmatch(table.head(c))]
    fractions = [
        c
        for c in columns
        if c not in sure and table.is_numeric(c) and not ID_HEADS.fullmatch(table.head(c))
    ]
    guesses = [c for c in columns if names_guesses(table.head(c)) and c not in sure]
    guesses = [c for c in guesses if c not in fractions or not (table.glimpse([c]) % 1).any()]
    shares = [c for c in fractions if c not in labels + guesses]
    # Beside a column of verdicts, other numbers may be anything.
    if len(shares) > 1 and (not guesses or np.allclose(table.glimpse(shares).sum(axis=1), 1, 0.02)):
        return -1, None, shares
    verdicts = guesses or [c for c in columns if c not in sure]
    if len(verdicts) != 1:
        listed = ", ".join(table.head(c) or f"column {c + 1}" for c in verdicts[:5]) or "nothing"
        raise DataError(f"{table.where}: holds {listed}; head the model's labels predicted")
    return verdicts[0], next(iter(sure), None), []


def _as_probabilities(table: Table, columns: list[int]) -> Array:
    """Logits, and the logarithms of probabilities, go through a softmax."""
    values = table.numbers(columns).astype(np.float64)
    sums = values.sum(axis=1)
    if values.min() < 0 or (values.max() > 1.001 and not np.allclose(sums, np.median(sums), 0.02)):
        values = np.exp(values - values.max(axis=1, keepdims=True))
    elif not sums.all():
        raise DataError(f"{table.where}: {table.place_of(int(sums.argmin()))} is all zeros")
    return (values / values.sum(axis=1, keepdims=True)).astype(np.float32)

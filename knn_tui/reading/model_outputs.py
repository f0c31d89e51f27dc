"""What the columns of a model's predictions are. What is not declared or plain is refused."""

import re
from itertools import product

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.core.errors import DataError
from knn_tui.files.naming import LABEL_HEADS
from knn_tui.files.table import Table, is_number
from knn_tui.reading.labels import label_text, label_texts
from knn_tui.reading.matched_rows import BY_ORDER, Matched, matched
from knn_tui.reading.record import Loaded, ModelOutput

_VERDICT = re.compile(
    r"(.*[ _.])?(pred(s|icted|ictions?)?|y_?hat|y_?pred|top_?1)([ _.](class|label|digit))?", re.I
)
_TRUTH = re.compile(r"(y_?)?true.*|.*truth|actual.*|gt|y_?test", re.I)
_CONFIDENCE = re.compile(r"(.*[ _.])?(conf(idence)?|score|prob(ability|a)?)|max.?prob\w*", re.I)
_WORD = r"(probabilit(y|ies)|probas?|probs?|scores?|logits?|class|pred(icted)?|p)"
_AFFIXES = re.compile(rf"^\.?({_WORD}([ _.:(]+|(?=\d)))+|\)$|([ _.]{_WORD})+$", re.I)


def output_in(table: Table, loaded: Loaded, set_name: str) -> tuple[ModelOutput, str]:
    """And, in words, how it was read."""
    read, classes = loaded.sets[set_name], _Classes(loaded)
    found = _without_truth(matched(table, read, set_name), read.data, classes)
    table, data = found.table, read.data
    orders, shares = _probabilities(table, found.columns, classes)
    if shares is None:
        names, winners, confidence = _verdicts(table, found.columns, classes)
        orders = [names]
    else:
        winners, confidence = shares.argmax(axis=1), shares.max(axis=1)
    ways = {found.by: found.rows}
    if found.by == BY_ORDER and read.provenance.files and not read.left_out:
        plain = np.argsort(np.argsort(data.names))
        ways = {
            "the order of the names, 2 before 10": found.rows,
            "the order of sorted(), 10 before 2": plain,
        }
    # Where programs differ in an order, the labels say which it is. The first is the usual one.
    options = list(product(ways, orders))
    right = [np.mean(objects(names)[winners[ways[by]]] == data.labels) for by, names in options]
    by, names = options[int(np.argmax(right)) if max(right) > right[0] + 0.05 else 0]
    rows, how = ways[by], f"rows are matched by {by}"
    if shares is not None:
        how += f", and columns are for {', '.join(names[:12])}{' …' * (len(names) > 12)}"
    if len(data.classes) > 1 and (data.codes >= 0).all() and max(right) < 1.3 / len(data.classes):
        how += "; it is right no more often than by chance, so check that"
    output = ModelOutput(
        data.indexes,
        names,
        winners[rows],
        confidence[rows],
        None if shares is None else shares[rows],
    )
    return output, how


class _Classes:
    """The classes as they are read, and the other ways in which a model may call them."""

    def __init__(self, loaded: Loaded) -> None:
        self.train, self.names = loaded.train.classes, loaded.presentation.numbering
        self.known = known = {label for read in loaded.sets.values() for label in read.data.classes}
        self._spellings = {label.lstrip("0") or "0": label for label in known if label.isdecimal()}
        for word, number in (("false", "0"), ("true", "1")):
            for label in (each for each in known if each.lower() in (word, number)):
                self._spellings |= {word: label, number: label}
        for number, name in self.names.items():
            self._spellings |= dict.fromkeys(
                (number, name.lower()), number if loaded.presentation.names else name
            )
        self._spellings |= {label.lower(): label for label in sorted(known)}

    def called(self, text: str | None) -> str | None:
        return text if text in self.known else self._spellings.get((text or "").lower())

    def heading(self, head: str) -> str | None:
        """Such as `cat`, `P(cat)` or `cat_prob`."""
        return self.called(label_text(head)) or self.called(label_text(_AFFIXES.sub("", head)))

    def orders(self, count: int, where: str) -> list[list[str]]:
        """What so many columns may be for: by --classes, sorted in either way, or by number."""
        if len(self.names) == count:
            return [[str(self.called(number)) for number in self.names]]
        if len(self.train) == count:
            keys = [float] * all(map(is_number, self.train)) + [str]
            return [sorted(self.train, key=key) for key in keys]
        if set(self.train) <= set(numbers := list(map(str, range(count)))):
            return [numbers]
        raise DataError(
            f"{where}: has {count} columns of probabilities for {len(self.train)} classes; "
            "head each with its class, or name them in order with --classes"
        )


def _without_truth(found: Matched, data: Dataset, classes: _Classes) -> Matched:
    """The true labels are no verdicts. They do show whether the rows are the right ones."""
    table, truths, labelled = found.table, [], data.codes >= 0
    for column in found.columns:
        head = table.head(column)
        is_truth = bool(_TRUTH.fullmatch(head))
        if _VERDICT.fullmatch(head) or not (
            is_truth or any(p.fullmatch(head) for p in LABEL_HEADS)
        ):
            continue
        given = objects(map(classes.called, label_texts(table.cells(column))))[found.rows]
        differing = (given != data.labels) & labelled & np.not_equal(given, np.array(None))
        if is_truth and differing.mean() > 0.3:
            row = int(differing.argmax())
            place = table.place_of(found.rows[row])
            raise DataError(
                f"{table.where}: its rows are not in the samples' order: {place} has the {head} "
                f"{given[row]}, but {data.names[row]} is a {data.labels[row]}; add ids"
            )
        if is_truth or (len(found.columns) > 1 and labelled.any() and not differing.any()):
            truths.append(column)
    return found._replace(columns=[column for column in found.columns if column not in truths])


def _probabilities(
    table: Table, columns: list[int], classes: _Classes
) -> tuple[list[list[str]], Array | None]:
    """The classes that they may be for, and the values; None if the table has verdicts instead."""
    numeric = [column for column in columns if table.is_numeric(column)]
    headed = {c: label for c in numeric if (label := classes.heading(table.head(c)))}
    if len(set(headed.values())) == len(headed) > 1 and set(classes.train) <= set(headed.values()):
        return [list(headed.values())], _as_shares(table, list(headed))
    stems = [re.sub(r"\d+$", "", table.head(column)) for column in numeric]
    stem = max(stems, key=stems.count, default="")
    numbered = [column for column, each in zip(numeric, stems, strict=True) if each == stem]
    if len(numbered) > 1 and not any(_VERDICT.fullmatch(table.head(c)) for c in columns):
        return classes.orders(len(numbered), table.where), _as_shares(table, numbered)
    is_lone_fraction = len(columns) == len(numeric) == 1 and (table.glimpse(numeric) % 1).any()
    if (
        is_lone_fraction
        and len(classes.train) == 2
        and not any("." in each for each in classes.train)
    ):
        second = table.numbers(numeric)[:, 0].astype(np.float64)
        if second.min() < 0 or second.max() > 1:  # a logit, or a margin
            second = (1 + np.tanh(second / 2)) / 2
        order = classes.orders(2, table.where)[0]
        order = (
            order[::-1] if headed.get(numeric[0]) == order[0] != table.head(numeric[0]) else order
        )
        return [order], np.column_stack([1 - second, second]).astype(np.float32)
    return [], None


def _as_shares(table: Table, columns: list[int]) -> Array:
    """Logits, and the logarithms of probabilities, go through a softmax."""
    values = table.numbers(columns).astype(np.float64)
    sums = values.sum(axis=1)
    if values.min() < 0 or (values.max() > 1.001 and not np.allclose(sums, np.median(sums), 0.02)):
        values = np.exp(values - values.max(axis=1, keepdims=True))
    elif not sums.all():
        raise DataError(f"{table.where}: {table.place_of(int(sums.argmin()))} is all zeros")
    return (values / values.sum(axis=1, keepdims=True)).astype(np.float32)


def _verdicts(
    table: Table, columns: list[int], classes: _Classes
) -> tuple[list[str], Array, Array]:
    """The classes that are named, each row's place among them, and its confidence or NaN."""
    sure = [c for c in columns if _CONFIDENCE.fullmatch(table.head(c)) and table.is_numeric(c)]
    others = [column for column in columns if column not in sure]
    chosen = [column for column in others if _VERDICT.fullmatch(table.head(column))] or others
    if len(chosen) != 1:
        listed = ", ".join(table.head(c) or f"column {c + 1}" for c in columns[:6]) or "no verdicts"
        raise DataError(
            f"{table.where}: holds {listed}; head one column predicted, or each column of "
            "probabilities with its class"
        )
    texts = label_texts(table.cells(chosen[0]))
    labels = objects(map(classes.called, texts))
    if (unknown := np.equal(labels, np.array(None))).any():
        text = texts[row := int(unknown.argmax())]
        said = f"predicts {text}, which is no class of the data" if text else "has no prediction"
        if text and text.isdecimal() and not classes.names:
            said += "; --classes names numbered classes"
        elif text and is_number(text):
            said += "; only a classifier's predictions are read"
        raise DataError(f"{table.where}: {table.place_of(row)} {said}")
    confidence = table.numbers(sure[:1])[:, 0] / 1 if sure else np.full(len(table), np.nan)
    confidence = confidence / 100 if confidence.max() > 1.001 else confidence  # in per cent
    if confidence.min() < 0 or confidence.max() > 1.001:  # a score of some other kind
        confidence = np.full(len(table), np.nan)
    names, winners = np.unique(labels, return_inverse=True)
    return names.tolist(), winners, confidence

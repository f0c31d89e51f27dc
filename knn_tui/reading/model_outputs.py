"""What the columns of a model's predictions are. What is not declared or plain is refused."""

import re
from collections import Counter

import numpy as np

from knn_tui.core.dataset import Array, Dataset, abbreviated, is_known, objects
from knn_tui.core.errors import DataError
from knn_tui.files.cells import is_number, label_text
from knn_tui.files.naming import label_rank
from knn_tui.files.table import Kind, Table
from knn_tui.reading.joins import ask_for_order, join
from knn_tui.reading.record import Loaded, ModelOutput
from knn_tui.vote.rules import is_measured

_VERDICT = re.compile(
    r"(.*[ _.])?(pred(s|icted|ictions?)?|y_?hat|y_?pred|top_?1)([ _.](class|label|digit))?", re.I
)
_TRUTH = re.compile(r"(y_?)?true.*|.*truth|actual.*|gt|y_?test", re.I)
_CONFIDENCE = re.compile(r"(.*[ _.])?(conf(idence)?|score|prob(ability|a)?)|max.?prob\w*", re.I)
_WORD = r"(probabilit(y|ies)|probas?|probs?|scores?|logits?|class|pred(icted)?|p)"
_AFFIXES = re.compile(rf"^\.?({_WORD}([ _.:(]+|(?=\d)))+|\)$|([ _.]{_WORD})+$", re.I)


def output_in(
    table: Table, loaded: Loaded, set_name: str, order: str | None
) -> tuple[ModelOutput, str]:
    """Read a model's verdicts from a table. Returns them with a note on how it was understood."""
    read, classes = loaded.sets[set_name], _Classes(loaded, order)
    assert read.keys
    if is_measured(loaded.sets["train"].data):
        raise DataError(
            f"{table.where}: the labels are amounts; only a classifier's predictions are read"
        )
    joined, data = join(table, read.keys, order), read.data
    table, rows = joined.table, joined.rows_for(data.indexes, read.keys)
    columns = _without_truth(table, joined.columns, rows, data, classes)
    how = f"rows are matched by {joined.by}"
    if found := _probabilities(table, columns, classes):
        names, winners, shares = found[0], found[1].argmax(axis=1), found[1][rows]
        output = ModelOutput(data.indexes, names, winners[rows], shares.max(axis=1), shares)
        how += f", and columns are for {abbreviated(names, 12)}"
    else:
        names, winners, confidence = _verdicts(table, columns, classes)
        output = ModelOutput(data.indexes, names, winners[rows], confidence[rows], None)
    right = np.mean(objects(names)[output.winners] == data.labels)
    if joined.may_be_in_order and len(table) == read.keys.count:
        in_order = np.mean(objects(names)[winners[data.indexes]] == data.labels)
        if in_order > right + 1 / np.sqrt(len(data)):
            raise DataError(
                f"{table.where}: it is right on {right:.0%} by its index, but on {in_order:.0%} in "
                "the samples' order; give it the samples' own index, or none"
            )
    if len(data.classes) > 1 and (data.codes >= 0).all() and right < 1.3 / len(data.classes):
        how += "; it is right no more often than by chance, so check that"
    return output, how


class _Classes:
    """The classes as they are read, and the other ways in which a model may call them."""

    def __init__(self, loaded: Loaded, order: str | None) -> None:
        train, presentation = loaded.sets["train"], loaded.presentation
        self.train, self._order = train.data.classes, order
        self._are_folders = bool(train.keys and len(train.keys.files))
        known = {label for read in loaded.sets.values() for label in read.data.classes}
        # What each number stands for: by --classes, or else by the order that the format declares.
        self.numbered = {
            number: number if presentation.names else name
            for number, name in presentation.numbering.items()
        }
        self._declared = list(self.numbered.values())
        if not self.numbered and train.labels and train.labels.classes:
            self._declared = list(train.labels.classes)
            if not all(map(is_number, self._declared)):
                self.numbered = {str(number): name for number, name in enumerate(self._declared)}

        self._spellings = {label.lstrip("0") or "0": label for label in known if label.isdecimal()}
        for word, number in (("false", "0"), ("true", "1")):
            for label in (each for each in known if each.lower() in (word, number)):
                self._spellings |= {word: label, number: label}
        self._spellings |= self.numbered
        for number, name in presentation.numbering.items():
            self._spellings[name.lower()] = self.numbered[number]
        self._known = known | set(self._declared)
        self._spellings |= {label.lower(): label for label in sorted(self._known)}

    def called(self, text: str | None) -> str | None:
        """The class that a model means by a text, if any."""
        return text if text in self._known else self._spellings.get((text or "").lower())

    def headed(self, heading: str) -> str | None:
        """The class in a heading such as `cat`, `P(cat)` or `cat_prob`."""
        spellings = heading, label_text(heading), label_text(_AFFIXES.sub("", heading))
        return next(filter(None, map(self.called, spellings)), None)

    def in_order(self, count: int, where: str) -> list[str]:
        """What `count` columns without headings are for."""
        if len(self._declared) == count:
            return self._declared
        if len(self.train) == count:
            return self._sorted(where)
        if set(self.train) <= set(numbers := list(map(str, range(count)))):
            return numbers
        raise DataError(
            f"{where}: has {count} columns of probabilities for {len(self.train)} classes; "
            "head each with its class, or name them in order with --classes"
        )

    def _sorted(self, where: str) -> list[str]:
        """Numbers go by value. But a program may have sorted folders `2` and `10` as text."""
        as_text = sorted(self.train)
        if not all(map(is_number, self.train)) or (self._are_folders and self._order == "sorted"):
            return as_text
        by_value = sorted(self.train, key=float)
        if self._are_folders and self._order is None and by_value != as_text:
            raise ask_for_order(f"{where}: its columns name no classes, which can be in two orders")
        return by_value


def _without_truth(
    table: Table, columns: list[int], rows: Array, data: Dataset, classes: _Classes
) -> list[int]:
    """The columns, less any of true labels. Those only show whether the `rows` are right."""
    kept, labelled = list(columns), data.codes >= 0
    for column in columns:
        heading = table.headings[column]
        is_truth = bool(_TRUTH.fullmatch(heading))
        if _VERDICT.fullmatch(heading) or not (is_truth or label_rank(heading) is not None):
            continue
        given = objects(map(classes.called, table[column].texts))[rows]
        differing = (given != data.labels) & labelled & is_known(given)
        if is_truth and differing.mean() > 0.3:
            row = int(differing.argmax())
            raise DataError(
                f"{table.where}: its rows are not in the samples' order: "
                f"{table.place_of(rows[row])} has the {heading} {given[row]}, "
                f"but {data.names[row]} is a {data.labels[row]}; add ids"
            )
        if is_truth or (len(columns) > 1 and labelled.any() and not differing.any()):
            kept.remove(column)
    return kept


def _probabilities(
    table: Table, columns: list[int], classes: _Classes
) -> tuple[list[str], Array] | None:
    """The classes, and each row's share for each of them; None if the table has bare verdicts."""
    numeric = [column for column in columns if table[column].kind is Kind.NUMBER]
    headed = {c: label for c in numeric if (label := classes.headed(table.headings[c]))}
    if len(set(headed.values())) == len(headed) > 1 and set(classes.train) <= set(headed.values()):
        return list(headed.values()), _as_shares(table, list(headed))
    stems = [re.sub(r"\d+$", "", table.headings[column]) for column in numeric]
    stem = Counter(stems).most_common(1)[0][0] if stems else ""
    numbered = [column for column, each in zip(numeric, stems, strict=True) if each == stem]
    if len(numbered) > 1 and not any(_VERDICT.fullmatch(table.headings[c]) for c in columns):
        return classes.in_order(len(numbered), table.where), _as_shares(table, numbered)

    # For two classes, a lone fraction is the second's probability, unless it is headed otherwise.
    is_lone_fraction = len(columns) == len(numeric) == 1 and not table[numeric[0]].is_whole
    if not is_lone_fraction or len(classes.train) != 2 or "." in "".join(classes.train):
        return None
    second = table.numbers(numeric)[:, 0].astype(np.float64)
    if second.min() < 0 or second.max() > 1:  # a logit, or a margin
        second = (1 + np.tanh(second / 2)) / 2
    order = classes.in_order(2, table.where)
    if headed.get(numeric[0]) == order[0] and table.headings[numeric[0]] != "0":
        order = order[::-1]
    return order, np.column_stack([1 - second, second]).astype(np.float32)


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
    sure = [
        c
        for c in columns
        if _CONFIDENCE.fullmatch(table.headings[c]) and table[c].kind is Kind.NUMBER
    ]
    others = [column for column in columns if column not in sure]
    chosen = [column for column in others if _VERDICT.fullmatch(table.headings[column])] or others
    if len(chosen) != 1:
        listed = abbreviated(list(map(table.title, columns)), 6) or "no verdicts"
        raise DataError(
            f"{table.where}: holds {listed}; head one column predicted, or each column of "
            "probabilities with its class"
        )
    texts = table[chosen[0]].texts
    labels = objects(map(classes.called, texts))
    if (unknown := ~is_known(labels)).any():
        text = texts[row := int(unknown.argmax())]
        said = f"predicts {text}, which is no class of the data" if text else "has no prediction"
        if text and text.isdecimal() and not classes.numbered:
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

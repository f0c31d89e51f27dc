"""Tables whose rows are features. Whatever is not the label or an id stays a feature."""

from dataclasses import replace

import numpy as np

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import DataError
from knn_tui.files.naming import words_in
from knn_tui.reading.columns import MANY_ROWS, Columns
from knn_tui.reading.evidence import support_within
from knn_tui.reading.labels import SURE, Candidate, Chosen, choose_among, label_texts
from knn_tui.reading.reading import Reading, TrainingColumns


def read(
    where: str, columns: Columns, apart: list[Candidate], reading: Reading
) -> tuple[Dataset, Chosen]:
    """`apart` holds any labels that come from elsewhere."""
    table, train, like = columns.table, reading.train, reading.train_columns
    if like and not table.heads and like.width == table.width:
        columns.numbers, columns.ids = list(like.features), list(like.ids)
        within = [
            each for each in columns.candidates(list(like.labels)) if each.option == like.option
        ]
        chosen = choose_among(where, _features(columns), apart or within, reading)
    else:
        chosen = _with_labels_taken_out(where, columns, apart, reading)
    if train:
        _match_headings(where, columns, train)
    elif chosen.candidate:
        _take_out_id(columns, chosen.candidate.labels)
        _take_out_copies(where, columns, chosen.candidate, reading)
        option = chosen.candidate.option
        labels = [
            c
            for c in range(table.width)
            if columns.option_for(c) == option or c in columns.declared[:1]
        ]
        if labels and not apart:
            option = columns.option_for(labels[0])
            reading.train_columns = TrainingColumns(
                table.width, columns.numbers, labels, option, columns.ids
            )
    return _features(columns), chosen


def _features(columns: Columns) -> Dataset:
    heads = [columns.table.head(column) for column in columns.numbers]
    named = all(heads) and len(set(heads)) == len(heads)
    return Dataset.of_features(
        columns.table.numbers(columns.numbers), columns=heads if named else ()
    )


def _with_labels_taken_out(
    where: str, columns: Columns, apart: list[Candidate], reading: Reading
) -> Chosen:
    outer = [] if apart or columns.declared else columns.outer_numbers()
    inner = [column for column in columns.numbers if column not in outer] or columns.numbers
    within = columns.candidates(columns.declared or [*columns.remarks, *outer])
    samples = Dataset.of_features(columns.table.glimpse(inner))
    # Even labels that are to be ignored are no feature.
    words = columns.option_for(columns.remarks[-1]) if columns.remarks else ""
    chosen = choose_among(
        where, samples, apart or within, replace(reading, ignoring_labels=False), words
    )
    option, train = chosen.candidate and chosen.candidate.option, reading.train
    reading.labels_option_used |= option == reading.source.labels
    columns.numbers = [
        c for c in columns.numbers if c not in outer or columns.option_for(c) != option
    ]
    if option != "one-hot" and not (train and len(columns.numbers) == train.features.shape[1]):
        columns.numbers = sorted(columns.numbers + columns.one_hot)
    return choose_among(where, samples, [], reading) if reading.ignoring_labels else chosen


def _match_headings(where: str, columns: Columns, train: Dataset) -> None:
    heads = columns.table.heads
    if not set(heads) & set(train.columns):
        return
    if missing := [head for head in train.columns if head not in heads]:
        raise DataError(f"{where}: has no column {missing[0]}, which the training set has")
    columns.numbers = [heads.index(head) for head in train.columns]


def _take_out_id(columns: Columns, labels: Array) -> None:
    """A first column of whole numbers that hardly repeat, and that say nothing about the labels."""
    table, first = columns.table, columns.numbers[0]
    if first or table.heads or len(table) <= MANY_ROWS or len(columns.numbers) < 3:
        return
    values = table.glimpse([first])
    if (values % 1).any() or len(np.unique(values)) < 0.85 * len(table):
        return
    support = support_within(Dataset.of_features(values), [labels])[0]
    rest = table.glimpse(columns.numbers[1:])
    drowns_the_rest = values.std() > 1000 * rest.std(axis=0).max()
    if support.certainty < SURE or (drowns_the_rest and support.gain < 0.3):
        columns.ids, columns.numbers = [first], columns.numbers[1:]


def _take_out_copies(where: str, columns: Columns, chosen: Candidate, reading: Reading) -> None:
    """A column that is the label under other names would give a perfect score."""
    table, classes = columns.table, len(set(chosen.labels))
    if len(table) < 10 * classes or not 1 < len(columns.numbers) <= 200:
        return
    for column in list(columns.numbers):
        if len(np.unique(table.glimpse([column]))) != classes:
            continue
        if len(set(zip(label_texts(table.cells(column)), chosen.labels, strict=True))) > classes:
            continue
        head = table.head(column) or f"column {column + 1}"
        # Two classes may well differ in one yes-or-no feature.
        is_copy = classes > 2 or set(words_in(head)) & set(words_in(chosen.option))
        if is_copy:
            columns.numbers.remove(column)
        outcome = "so it is not searched" if is_copy else "and is searched too"
        reading.remarks.append(f"{where}: {head} says just what the labels say, {outcome}")

"""LIBSVM's text: a label, then `index:value` for each value that is not zero."""

import re
from dataclasses import replace

from knn_tui.files.limits import check_size
from knn_tui.files.sources import File, decoded_as
from knn_tui.files.table import Column, Table

_ROW = re.compile(r"\s*[-+.\de]+\s+(qid:\d+\s+)?\d+:[-+.\de]+(\s|$)", re.I)


def recognises(file: File, lines: list[str]) -> bool:
    return 2 * sum(bool(_ROW.match(line)) for line in lines) > len(lines)


def read(file: File) -> Table:
    from sklearn.datasets import load_svmlight_file

    with file.open() as stream, decoded_as("LIBSVM file", file):
        values, labels = load_svmlight_file(stream, zero_based=True)
    check_size(str(file), *values.shape)
    return replace(Table.of(str(file), values.toarray(), Column.of(labels)), is_sparse=True)

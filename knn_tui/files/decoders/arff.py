"""Weka's and OpenML's ARFF: a table under a header that names each column and its type."""

import re
from dataclasses import replace

from knn_tui.core.errors import DataError
from knn_tui.files.decoders import delimited as tables
from knn_tui.files.decoders.dialects import Dialect, separator_in
from knn_tui.files.sources import File
from knn_tui.files.table import Table

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'(.*?)'|"(.*?)"|(\S+))\s*(.*)""", re.I)


def recognises(file: File, lines: list[str]) -> bool:
    return any(line.lower().startswith("@relation") for line in lines)


def read(file: File) -> Table:
    """Our own tables' parser takes the rows: SciPy's is far slower, and knows no text columns."""
    heads: list[str] = []
    nominal, in_data = [], False
    for number, line in file.lines():
        if attribute := _ATTRIBUTE.match(line):
            nominal += [len(heads)] * attribute[4].startswith("{")
            heads.append(attribute[1] or attribute[2] or attribute[3] or "")
        elif line.lower().startswith("@data"):
            in_data = True
        elif in_data and heads and not line.startswith("%"):
            if line.startswith("{"):
                raise DataError(f"{file}: sparse ARFF is not read; save it dense, or as LIBSVM")
            separator, quote = separator_in([line]), '"' if '"' in line else "'"
            table = tables.parse(file, Dialect(separator, len(heads), heads, number, 0, quote, "%"))
            return replace(table, label_column=nominal[-1] if len(heads) - 1 in nominal else None)
    raise DataError(f"{file}: not ARFF, which has @attribute lines, then @data and its rows")

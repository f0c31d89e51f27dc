"""ARFF as Weka reads it: a header that declares each column's type, then dense or sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from knn_tui.core.errors import DataError
from knn_tui.files.cells import is_number
from knn_tui.files.decoders.delimited import arrow_columns, joined_records
from knn_tui.files.limits import check_size
from knn_tui.files.sources import File
from knn_tui.files.table import Kind, Table, distinct_cells

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%'"]+|['"]""")
_PLAIN_ROW = re.compile(r"[^\s{}%'\"]*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")

Lines = Iterator[tuple[int, str]]


class Attribute(NamedTuple):
    name: str
    type: str  # numeric, nominal, string or date
    values: tuple[str, ...] = ()  # of a nominal one


def recognises(file: File, lines: list[str]) -> bool:
    return any(line.lower().startswith("@relation") for line in lines)


def read(file: File) -> Table:
    import pyarrow as pa

    from knn_tui.files.decoders.typed import table_from_arrow

    lines = file.lines()
    attributes, weighted = _header(file, lines), list[int]()
    content, numbers = joined_records(_records(file, lines, attributes, weighted))
    if not len(numbers):
        raise DataError(f"{file}: holds no rows")
    check_size(str(file), len(numbers), len(attributes))
    types = ["double" if each.type == "numeric" else "string" for each in attributes]
    gaps: dict[str, Any] = {
        "null_values": ["?"],
        "strings_can_be_null": True,
        "quoted_strings_can_be_null": False,
    }
    try:
        parsed = arrow_columns(content, ",", types, **gaps)
        arrays = [_declared(*pair) for pair in zip(attributes, parsed, strict=True)]
    except ValueError:
        raise _first_bad_value(file) from None
    table = table_from_arrow(str(file), pa.table(arrays, [each.name for each in attributes]))
    columns = [
        replace(column, kind=Kind.DATE) if each.type == "date" else column
        for each, column in zip(attributes, table.columns, strict=True)
    ]
    notes = (f"{file}: the weights of its rows are not used",) if weighted else ()
    return replace(table, columns=columns, lines=numbers, notes=notes)


def _tokens(file: File, number: int, line: str) -> list[str]:
    """Still in their quotes, and without any comment."""
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise DataError(f"{file}: a quote on line {number} is not closed")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _header(file: File, lines: Lines) -> list[Attribute]:
    """Takes the lines up to and including @data."""
    attributes: list[Attribute] = []
    for number, line in lines:
        keyword, *rest = _tokens(file, number, line) or [""]
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() != "@attribute" or len(rest) < 2:
            continue
        name, kind = _unquoted(rest[0]), rest[1].lower()
        if kind == "{":
            while "}" not in rest and (more := next(lines, None)):
                rest += _tokens(file, *more)
            values = dict.fromkeys(_unquoted(token) for token in rest[2:] if token != "}")
            attributes.append(Attribute(name, "nominal", tuple(values)))
        elif kind in (*_NUMERIC, "string", "date"):
            attributes.append(Attribute(name, "numeric" if kind in _NUMERIC else kind))
        else:
            raise DataError(f"{file}: line {number}: attributes of type {rest[1]} are not read")
    raise DataError(f"{file}: not ARFF, which has @attribute lines, then @data and its rows")


def _records(file: File, lines: Lines, attributes: list[Attribute], weighted: list[int]) -> Lines:
    """Each row as a record of CSV. The lines that had a weight are added to `weighted`."""
    for number, line in lines:
        if line.count(",") + 1 == len(attributes) and _PLAIN_ROW.fullmatch(line):
            yield number, line
        elif tokens := _tokens(file, number, line):
            if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
                weighted.append(number)
                tokens = tokens[:-3]
            cells = _cells(file, number, tokens, attributes)
            yield number, ",".join(map(_as_csv, cells))


def _cells(file: File, number: int, tokens: list[str], attributes: list[Attribute]) -> list[Any]:
    """A row's values, with None for a gap. A sparse row leaves out zeros and first values."""
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    if tokens[0] != "{":
        if len(values) != len(attributes):
            found = f"{len(values)} values, expected {len(attributes)}"
            raise DataError(f"{file}: line {number} has {found}")
        return values
    cells: list[str | None] = [each.values[0] if each.values else "0" for each in attributes]
    try:
        for place, value in zip(tokens[1:-1:2], values[2:-1:2], strict=True):
            cells[range(len(cells)).index(int(place))] = value
    except ValueError:
        raise DataError(
            f"{file}: line {number} is not a sparse row like {{0 1.5, 3 yes}}"
        ) from None
    return cells


def _as_csv(cell: str | None) -> str:
    return "?" if cell is None else '"' + cell.replace('"', '""') + '"'


def _declared(attribute: Attribute, cells: Any) -> Any:
    """A nominal column as an Arrow dictionary in the declared order."""
    import pyarrow as pa

    if attribute.type != "nominal":
        return cells
    distinct, places = distinct_cells(cells.combine_chunks())
    codes = [None if value is None else attribute.values.index(value) for value in distinct]
    indices = pa.array(codes, pa.int32()).take(places)
    return pa.DictionaryArray.from_arrays(indices, attribute.values, ordered=True)


def _first_bad_value(file: File) -> DataError:
    lines = file.lines()
    attributes = _header(file, lines)
    for number, line in lines:
        tokens = _tokens(file, number, line)
        if len(tokens) > 3 and tokens[-3] == "{":
            tokens = tokens[:-3]
        cells = _cells(file, number, tokens, attributes) if tokens else []
        for (name, kind, values), cell in zip(attributes, cells, strict=False):
            if kind == "numeric" and cell is not None and not is_number(cell):
                return DataError(f"{file}: line {number}: {name} is {cell[:20]!r}, not a number")
            if kind == "nominal" and cell is not None and cell not in values:
                return DataError(f"{file}: line {number}: {name} has no value {cell[:20]!r}")
    return DataError(f"{file}: its rows are damaged")

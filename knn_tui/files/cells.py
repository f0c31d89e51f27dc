"""What one cell of untyped text says: a gap, a number, a date or a label."""

import math
import re
from typing import Any
from unicodedata import normalize

_GAP = re.compile(r"|nan|NaN|NA|<NA>|\?|#?N/A|n/a|NULL|null|#[A-Z/0]+!")
# Among numbers these are gaps too. Among words, `None` or `-` may well be a category.
_NUMERIC_GAP = re.compile(r"n/?a|nan|null|none|--?|\.", re.I)
_UNITS = re.compile(r"^([-+]?)[$€£¥₹] ?|\s?[$€£¥₹%]$")
_IN_BRACKETS = re.compile(r"\(([^()]+)\)")  # as accountants write a negative amount
_THOUSANDS = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'\s]\d{3})+(,\d*)?"),
}
_MONTH = r"[^\W\d]{3,9}"  # its name, in any language
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2020-01-31
    r"\d{4}[-/](0[1-9]|1[0-2])",  # 2020-01
    rf"\d\d?[-/. ](\d\d?|{_MONTH})[-/. ](\d\d){{1,2}}",  # 31 Jan 2020, 1/31/20
    rf"{_MONTH}\.? \d\d?,? \d{{4}}",  # Jan 31, 2020
)
_TIME = r"\d\d?:\d\d(:[\d.]+)? ?([AP]M|Z|UTC|[-+][\d:]+)?"
_DATE = re.compile(rf"({'|'.join(_DAYS)})([ T]{_TIME})?|{_TIME}", re.I)


def is_gap(cell: str, among_numbers: bool = False) -> bool:
    return bool(_GAP.fullmatch(cell) or (among_numbers and _NUMERIC_GAP.fullmatch(cell)))


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def number_in(cell: object) -> float:
    """The value of a plain, finite number such as `-1.5e3`, or else NaN."""
    text = str(cell)
    try:
        value = float(text)
    except ValueError:
        return math.nan
    return value if math.isfinite(value) and text.isascii() and "_" not in text else math.nan


def is_number(cell: object) -> bool:
    return not math.isnan(number_in(cell))


def formatted_number_in(cell: str, decimal_mark: str) -> float:
    """Like `number_in`, but as a spreadsheet may show it: `$1,200.50`, `($5.00)` or `12 %`."""
    if (owed := _IN_BRACKETS.fullmatch(cell)) and not owed[1].isdecimal():
        return -formatted_number_in(owed[1], decimal_mark)
    text = _UNITS.sub(r"\1", normalize("NFKC", cell).replace("−", "-"))
    if grouped := _THOUSANDS[decimal_mark].fullmatch(text):
        text = text.replace(grouped[1][0], "")
    return number_in(text.replace(decimal_mark, "."))


def looks_numeric(cell: str) -> bool:
    """Whether it is a number under either decimal mark."""
    return any(not math.isnan(formatted_number_in(cell, mark)) for mark in ".,")


def number_text(number: Any) -> str | None:
    """A number as a label: 7.0 is `7`, a single-precision 0.1 is `0.1`, and NaN is no label."""
    if math.isnan(number):
        return None
    return str(int(number)) if float(number).is_integer() else repr(float(str(number)))


def label_text(cell: str) -> str | None:
    """One spelling for each label: `7`, `7.0` and `7.000e+00` are the same. A gap is no label."""
    text = cell.strip()
    # Not every number is respelled: `007` may be a name, and `4E00` a character's code.
    if re.search(r"\.|\d[eE][-+]\d", text) and is_number(text):
        return number_text(float(text))
    if is_gap(text):
        return None
    # A Chinese or Japanese keyboard types 7 in full width.
    return normalize("NFKC" if text.isdecimal() else "NFC", text)

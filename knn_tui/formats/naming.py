"""The label in a file's name, and names for labels that are safe to write."""

import re
from collections.abc import Iterator
from unicodedata import normalize
from urllib.parse import unquote

from knn_tui.dataset import Dataset

_COPY = re.compile(r"( ?\(\d+\)| - copy| copy( \d+)?)+$", re.I)
_LEADING = re.compile(r"(\d+|[^\W\d_])[-_ ]")
_COUNTED = re.compile(r"(.+)[-. ]\d+", re.S)
_NUMBERED = re.compile(r"(.*)_\d+", re.S)
_RESERVED = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d|readme|licen[cs]e|copying)", re.I)


def label_in(stem: str) -> str | None:
    """`7`, `7_2`, `7 (1)`, `7.1` and `7_anna_2` are sevens; `upper_a_2` is an `upper_a`."""
    stem = _COPY.sub("", stem).strip()
    found = _LEADING.match(stem) or _NUMBERED.fullmatch(stem) or _COUNTED.fullmatch(stem)
    return decoded(found[1] if found else stem) or None


def is_numbered(stem: str) -> bool:
    return bool(_NUMBERED.fullmatch(stem))


def decoded(text: str) -> str:
    return normalize("NFC", unquote(text))  # macOS stores é as e and an accent


def escaped(label: str | None) -> str:
    """A label as part of a file name on any system. `label_in` undoes it."""

    def percent(found: re.Match[str]) -> str:
        return "".join(f"%{byte:02X}" for byte in found[0].encode("utf-8", "replace"))

    return _RESERVED.sub(percent, re.sub(r"[\W_]", percent, label or ""))


def stems_for(data: Dataset) -> Iterator[str]:
    """`<label>_<n>` for each sample. It keeps its own number where that is free."""
    taken: set[str] = set()
    wanted = [re.search(r"_(\d{1,9})(\.\w+)?$", name) for name in data.names]
    spare = max((int(found[1]) for found in wanted if found), default=-1)
    for label, found in zip(data.labels, wanted, strict=True):
        stem = f"{escaped(label)}_{found[1]}" if found else ""
        if not stem or stem.casefold() in taken:  # `a_1` and `A_1` are one file on some systems
            stem = f"{escaped(label)}_{(spare := spare + 1)}"
        taken.add(stem.casefold())
        yield stem

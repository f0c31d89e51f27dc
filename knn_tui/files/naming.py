"""What the names of files, folders, arrays and columns say, and names that are safe to write."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from knn_tui.core.dataset import Dataset
from knn_tui.files.cells import is_number, number_text

_COPY = re.compile(r"( ?\(\d+\)| - copy| copy( \d+)?)+$", re.I)
_LEADING = re.compile(r"(\d+|[^\W\d_])[-_ ]")
_COUNTED = re.compile(r"(.+)[-. ]\d+", re.S)
_NUMBERED = re.compile(r"(.*)_\d+", re.S)
_RESERVED = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d|readme|licen[cs]e|copying)", re.I)

_SETS = {
    "train": re.compile(r"[xy]?train(ing)?(set|data|digits|images|labels)?|tra|trn|训练集?"),
    "test": re.compile(r"[xy]?test(ing)?(set|data|digits|images|labels)?|tes|tst|t10k|测试集?"),
    "validation": re.compile(r"[xy]?val(id(ation)?)?|cv|dev|holdout|验证集?"),
}
# These match a heading's words, in lower case. In order of preference, where a table has several:
_LABEL_HEADINGS = (
    re.compile(r"(true ?|class ?)?labels?|标签"),
    re.compile(r"(?!pred)\w+ label"),
    re.compile(r"class(es)?|digit|target|category|response|outcome|truth|类别"),
    re.compile(r"y|y true"),
)
_ID_HEADING = re.compile(
    r"(image|img|row|sample)? ?(id|index|idx|no)|(.+ )(id|uuid)|unnamed|uuid|row (number|names)"
    r"|((file|image|img) ?)?(name|path)|file|image"
)
_PREDICTION_WORD = re.compile(
    r"pred(ictions?|icted|s)?|probs?|proba|probabilities|logits|submission"
)


def label_rank(heading: str) -> int | None:
    """0 for `label`, more for less plain headings such as `class` or `y`, and None for others."""
    words = "" if re.search(r"\d", heading) else " ".join(words_in(heading))
    return next((at for at, each in enumerate(_LABEL_HEADINGS) if each.fullmatch(words)), None)


def heads_ids(heading: str) -> bool:
    """`id`, `PlantId`, `patient_id` and `file_name` do; `bid` and `image7` do not."""
    if heading == "#" or heading.startswith("Unnamed: 0"):
        return True
    return not heading[-1:].isdecimal() and bool(_ID_HEADING.fullmatch(" ".join(words_in(heading))))


def is_heading(text: str) -> bool:
    """Whether it is a usual heading for labels or ids, rather than a label such as `y` or `no`."""
    is_usual = label_rank(text) is not None or heads_ids(text)
    return is_usual and text.lower() not in ("y", "no", "#") and not re.search(r"\d.|/", text)


def names_predictions(name: str) -> bool:
    return any(map(_PREDICTION_WORD.fullmatch, words_in(name)))


@lru_cache(4096)
def words_in(name: str) -> list[str]:
    """`fewTrain_2` has the words `few` and `train`."""
    return re.findall(r"t10k|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


@lru_cache(4096)
def set_named_in(name: str) -> str | None:
    """`train`, `test` or `validation`, if the name has a word for just one of them."""
    words = words_in(name)
    sets = [key for key, pattern in _SETS.items() if any(map(pattern.fullmatch, words))]
    return sets[0] if len(sets) == 1 else None


def names_a_sample(stem: str) -> bool:
    """`7_12` and `7` do; `notes`, `train_2` and NumPy's usual `X` and `y` do not."""
    if stem[:1].isdecimal() and is_numbered(stem):
        return True
    if is_numbered(stem):
        return not set_named_in(stem)
    return len(label_in(stem) or "") == 1 and not set_named_in(stem) and stem not in list("xXyY")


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


def as_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    is_formula = re.match(r"\s*[=@+-]", text) and not re.fullmatch(r"[+-]?\d*[.,]?\d+", text)
    return "'" + text if is_formula else text


def typed(texts: Sequence[str | None]) -> list[Any]:
    """As whole numbers, or as real ones, if that changes the spelling of none of them."""
    distinct = {text for text in texts if text is not None}
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in distinct):
        return [None if text is None else int(text) for text in texts]
    if all(is_number(text) and number_text(float(text)) == text for text in distinct):
        return [None if text is None else float(text) for text in texts]
    return list(texts)

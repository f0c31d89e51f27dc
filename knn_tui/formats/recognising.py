"""What a file holds, by its name and its first lines."""

import math
import re
from codecs import BOM_UTF8
from functools import cache
from itertools import islice

from knn_tui.errors import DataError
from knn_tui.formats import arrays, grids, optdigits, samples
from knn_tui.formats.files import File
from knn_tui.formats.limits import MAX_SIDE
from knn_tui.formats.naming import is_numbered, label_in

_TABLES = {"csv", "tsv", "tab"}
_TEXTS = {"", "txt", "dat", "data", "tra", "tes", "train", "test", "cv", "wdep", "windep"}
_FOREIGN = {
    suffix: advice
    for advice, suffixes in {
        "save the sheet as CSV": "xlsx xls ods",
        "unpack it first": "tar tgz bz2 xz 7z rar",
        "export it as PNG or JPEG": "heic heif avif svg pdf psd",
        "save its arrays as .npz": "pkl pickle mat h5 hdf5 pt parquet",
    }.items()
    for suffix in suffixes.split()
}
_ROLES = {
    "train": re.compile(r"train(ing)?(set|data|digits)?|tra|trn|训练集?"),
    "test": re.compile(r"test(ing)?(set|data|digits)?|tes|tst|t10k|测试集?"),
    "validation": re.compile(r"val(id(ation)?)?|cv"),
}


def format_of(file: File, alone: bool) -> str | None:
    """`alone` says that the user named this very file, so that any extension will do."""
    suffix = file.suffix
    if suffix in samples.PICTURES or (suffix == "txt" and not alone and names_a_sample(file.stem)):
        return "sample"
    if arrays.is_array(file):
        return "array"
    if suffix in _FOREIGN or not (alone or suffix in _TEXTS | _TABLES):
        return None
    with file.open() as stream:
        start = stream.read(1024).removeprefix(BOM_UTF8)
    if suffix in _TABLES and not re.fullmatch(rb"[\d\s,;.e+-]{100,}", start):
        return "table"
    if start[:2] == b"\0\0":
        return "array"
    if not alone and not re.search(rb"[\d\s,;.e+-]{30}|entwidth|pixel", start.replace(b"\0", b"")):
        return None  # prose
    lines = [line for _, line in islice(file.lines(), MAX_SIDE + 1)]
    if optdigits.recognises(lines):
        return "optdigits"
    return "sample" if _is_grid(file, lines) else "table"


def refuse_foreign(files: list[File]) -> None:
    for file in files:
        if advice := _FOREIGN.get(file.suffix):
            raise DataError(f"{file}: .{file.suffix} files are not read; {advice}")


def names_a_sample(stem: str) -> bool:
    return (is_numbered(stem) and not role_in(stem)) or len(label_in(stem) or "") == 1


@cache
def role_in(name: str) -> str | None:
    words = re.findall(r"t10k|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    roles = [role for role, pattern in _ROLES.items() if any(map(pattern.fullmatch, words))]
    return roles[0] if len(roles) == 1 else None


def _is_grid(file: File, lines: list[str]) -> bool:
    tabular = file.suffix in _TABLES
    if not tabular and not any(re.search(r"[\s,;]", line.strip()) for line in lines):
        return True
    if len(lines) > MAX_SIDE:
        return False
    width = max((len(grids.cells(line)) for line in lines), default=0)
    if names_a_sample(file.stem):
        return abs(len(lines) - width) < 3
    # 65 rows of 65 are 8×8 images with a label each, rather than one image.
    spare = width - math.isqrt(width) ** 2
    return len(lines) == width and spare not in ((0, 1) if tabular else (1,))

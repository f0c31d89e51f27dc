"""Reading a path: which files hold samples, which set each belongs to, and in which format."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

from knn_tui.dataset import Dataset
from knn_tui.errors import DataError
from knn_tui.formats import arrays, grids, optdigits, samples, tables
from knn_tui.formats.files import ARCHIVES, File, list_files, members, shared_folders
from knn_tui.formats.limits import MAX_SIDE
from knn_tui.formats.naming import is_numbered, label_in
from knn_tui.formats.reading import Reading

_TABLES = {"csv", "tsv", "tab"}
_TEXTS = {"", "txt", "dat", "data", "tra", "tes", "train", "test", "cv", "wdep", "windep"}
_ROLES = {
    "train": re.compile(r"train(ing)?(set|data|digits)?|tra|trn|训练集?"),
    "test": re.compile(r"test(ing)?(set|data|digits)?|tes|tst|t10k|测试集?"),
    "validation": re.compile(r"val(id(ation)?)?|cv"),
}


@dataclass(frozen=True)
class Found:
    """The files of one set, not yet read."""

    files: list[tuple[str, File]]  # each with its format

    def read(self, reading: Reading) -> Dataset:
        files = [file for _, file in self.files]
        formats = {name for name, _ in self.files}
        if formats == {"sample"}:
            data = samples.read(files, reading)
        elif formats == {"array"}:
            data = arrays.read(files, reading)
        elif len(files) == 1:
            data = (tables if formats == {"table"} else optdigits).read(files[0], reading)
        else:
            listed = ", ".join(sorted(file.name for file in files)[:4])
            raise DataError(
                f"{files[0].root}: holds several data sets ({listed}); "
                "name the ones to use with --train and --test"
            )
        if reading.source.transpose and "sample" not in formats:
            data = replace(data, pixels=data.pixels.transpose(0, 2, 1).copy())
        return replace(data, origin=self._origin())

    def _origin(self) -> str:
        """One spelling of the set's place, however the user led us to it."""
        name, file = min(self.files, key=lambda each: (each[1].folders, each[1].name))
        if name != "sample":
            return str(Path(str(file)).resolve())
        shared = shared_folders(file for _, file in self.files)
        return str(Path(file.root, *shared).resolve())


def find_sets(path: Path, notes: list[str]) -> dict[str, Found]:
    """The sets at a path: `train` and `test`, or one under the empty name."""
    files = list_files(path)
    alone = not path.is_dir() and path.suffix.lower() not in ARCHIVES
    if alone and arrays.is_array(files[0]) and (labels := arrays.labels_beside(path)):
        files += list_files(labels)
    if len(files) == 1 and not alone and f".{files[0].suffix}" in ARCHIVES:
        files = members(files[0])

    known = [(_format_of(file, alone), file) for file in files]
    # Tables beside sample files are lists of labels or results, not data sets.
    per_sample = sum(name == "sample" for name, _ in known) > len(known) / 2
    usable = [(name, file) for name, file in known if name and (name == "sample" or not per_sample)]
    if not usable:
        raise DataError(f"{path}: holds no text grids, pictures, tables or IDX files")
    sets = _by_role(usable)
    used = {id(file) for found in sets.values() for _, file in found.files}
    if unused := sorted(file.name for file in files if id(file) not in used):
        more = f" and {len(unused) - 3:,} more" if len(unused) > 3 else ""
        notes.append(f"{path}: not read: {', '.join(unused[:3])}{more}")
    return sets


def _format_of(file: File, alone: bool) -> str | None:
    suffix = file.suffix
    if suffix in samples.PICTURES or (suffix == "txt" and not alone and _names_a_sample(file.stem)):
        return "sample"
    if arrays.is_array(file):
        return "array"
    if suffix in _TABLES:
        return "table"
    if suffix not in _TEXTS and not alone:
        return None
    with file.open() as stream:
        start = stream.read(1024)
    if start[:2] == b"\0\0":
        return "array"
    if not alone and not re.search(rb"[\d\s,;.-]{30}|entwidth|pixel", start.replace(b"\0", b"")):
        return None  # prose
    lines = [line for _, line in islice(file.lines(), MAX_SIDE + 1)]
    if optdigits.recognises(lines):
        return "optdigits"
    width = max((len(grids.cells(line)) for line in lines), default=0)
    run_together = all(len(line.split()) == 1 and not re.search("[,;]", line) for line in lines)
    square = len(lines) == width or (abs(len(lines) - width) < 3 and _names_a_sample(file.stem))
    return "sample" if run_together or square else "table"


def _names_a_sample(stem: str) -> bool:
    return (is_numbered(stem) and not _role(stem)) or len(label_in(stem) or "") == 1


@cache
def _role(name: str) -> str | None:
    words = re.findall(r"t10k|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    roles = [role for role, pattern in _ROLES.items() if any(map(pattern.fullmatch, words))]
    return roles[0] if len(roles) == 1 else None


def _by_role(files: list[tuple[str, File]]) -> dict[str, Found]:
    shared = len(shared_folders(file for _, file in files))
    groups = defaultdict(list)
    for name, file in files:
        parts = file.folders[shared:] + (() if name == "sample" else (file.name,))
        groups[next(filter(None, map(_role, parts)), None)].append((name, file))
    test = groups["test"] or groups["validation"]
    if groups["train"] and test:
        return {"train": Found(groups["train"]), "test": Found(test)}
    return {"": Found(files)}

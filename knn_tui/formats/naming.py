"""Labels that are told by a file's name or by its folder, and names that are safe to write."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from knn_tui.dataset import Dataset
from knn_tui.formats.files import File
from knn_tui.formats.reading import Reading

_COPY = re.compile(r"( ?\(\d+\)| - copy| copy( \d+)?)+$", re.I)
_LEADING = re.compile(r"(\d+|[^\W\d_])[-_ ]")
_NUMBERED = re.compile(r"(.*)_\d+", re.S)
_RESERVED = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d|readme|licen[cs]e|copying)", re.I)


def label_in(stem: str) -> str | None:
    """`7`, `7_2`, `7 (1)` and `7_anna_2` are sevens; `upper_a_2` is an `upper_a`."""
    stem = _COPY.sub("", stem).strip()
    found = _LEADING.match(stem) or _NUMBERED.fullmatch(stem)
    return unquote(found[1] if found else stem) or None


def is_numbered(stem: str) -> bool:
    return bool(_NUMBERED.fullmatch(stem))


def labels_of(
    files: list[File], inner: list[tuple[str, ...]], reading: Reading
) -> list[str | None]:
    """`inner` holds each file's folders below those that all of them share."""
    place, known = reading.source.labels, set(reading.train.classes if reading.train else ())
    if place == "none":
        return [None] * len(files)
    by_name = [label_in(file.stem) for file in files]
    if place == "name" or (place != "folder" and not any(inner)):
        return by_name if place == "name" or not known else _plausible(files, by_name, reading)
    by_folder: list[str | None] = [unquote(file.folder) for file in files]
    if place == "folder" or by_folder == by_name:
        return by_folder
    if known:
        in_folders = sum(label in known for label in by_folder) >= sum(n in known for n in by_name)
    else:  # `anna/7_1.txt` is sorted by writer, and `7/1_a.txt` by class
        short_names = all(len(label or "") == 1 for label in by_name) and len(set(by_name)) > 1
        numbered = all(is_numbered(file.stem) for file in files)
        in_folders = not (short_names and numbered and max(map(len, map(str, by_folder))) > 2)
    in_folders &= all(inner)
    told = "each file's folder" if in_folders else "each file's name"
    reading.notes.append(f"{files[0].root}: labels are taken from {told} (--labels overrides)")
    return by_folder if in_folders else _plausible(files, by_name, reading) if known else by_name


def _plausible(files: list[File], labels: list[str | None], reading: Reading) -> list[str | None]:
    """Drop what is only a file's name: `photo.png`, `IMG_2041.jpg`, or `1.png` to `25.png`."""
    known = set(reading.train.classes if reading.train else ())
    longest = max(map(len, known))
    bare = [label == file.stem for file, label in zip(files, labels, strict=True)]
    numbers = [
        label for label, alone in zip(labels, bare, strict=True) if alone and str(label).isdecimal()
    ]
    serial = len(numbers) > 1 and not known.issuperset(numbers)
    kept = [
        label if (label in known and not serial if alone else len(label or "") <= longest) else None
        for label, alone in zip(labels, bare, strict=True)
    ]
    if dropped := sum(old != new for old, new in zip(labels, kept, strict=True)):
        reading.notes.append(
            f"no label in the name of {dropped:,} of {len(files):,} files (--labels name overrides)"
        )
    return kept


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

"""Deciding where a set of files keeps its labels: in their names, or in their folders."""

import re
import string

from knn_tui.formats.files import File
from knn_tui.formats.naming import decoded, is_numbered, label_in
from knn_tui.formats.reading import Reading, as_in_training

Labels = list[str | None]


def labels_of(files: list[File], inner: list[tuple[str, ...]], reading: Reading) -> Labels:
    """`inner` holds each file's folders below those that all of them share."""
    place, known = reading.source.labels, set(reading.train.classes if reading.train else ())
    by_name = as_in_training((label_in(file.stem) for file in files), reading)
    # The name of the root is costly to find, so each folder is asked once.
    folders = {at: decoded(file.folder) for at, file in {f.folders: f for f in files}.items()}
    by_folder = as_in_training((folders[file.folders] for file in files), reading)
    ends = as_in_training((_last_word(file.stem) for file in files), reading)
    told: dict[str | None, Labels] = {"name": by_name, "folder": by_folder, "end": ends}
    if place in told or place == "none":
        return told.get(place, [None] * len(files))
    if by_name == by_folder:
        return by_name

    # In order of preference, for places that fit equally well.
    places = {"name": _plausible(files, by_name, known) if known else by_name}
    if _names_come_first(files, by_name, by_folder):
        places["folder"] = by_folder
    elif any(inner) or (known.issuperset(by_folder) and not known.issuperset(by_name)):
        places = {"folder": by_folder} | places
    if any(len(folders) > 1 for folders in inner):
        places["top folder"] = [decoded(folders[0]) if folders else None for folders in inner]
    # In `7_1`, `8_1` the end is a counter, even where the training set has no 7 or 8.
    if not any(inner) and _repeat(ends) and not _repeat(by_name):
        places["name's end"] = ends
    place = max(places, key=lambda place: _fit(places[place], known, place))

    labels = places[place]
    one_of_each = len(set(ends)) == 1  # as in `10_0`, `11_0`
    if place == "name" and not known and _are_only_names(labels) and not one_of_each:
        labels = [None] * len(files)
    if place != "name" or any(inner):
        reading.notes.append(
            f"{files[0].root}: labels are taken from each file's {place} (--labels overrides)"
        )
    if place != "name":
        return labels
    if dropped := labels.count(None) - by_name.count(None):
        reading.notes.append(
            f"no label in the name of {dropped:,} of {len(files):,} files "
            "(--labels name or --labels end overrides)"
        )
    elif len(files) > 2 and [file.stem for file in files] == [*map(str, range(1, len(files) + 1))]:
        reading.notes.append("the names 1, 2, 3… are taken as labels (--labels none overrides)")
    return labels


def _last_word(stem: str) -> str:
    return decoded(re.split(r"[-_ ]", stem)[-1])


def _names_come_first(files: list[File], by_name: Labels, by_folder: Labels) -> bool:
    """`anna/7_1.txt` and `anna/7.png` are sorted by writer; `7/1_a.txt` and `cat/1.png` not."""
    names, folders = set(by_name), set(by_folder)
    if any(len(name or "") != 1 for name in names):
        return False
    short = len(folders) > 1 and max(len(folder or "") for folder in folders) <= 2
    if names == set(string.digits) and len(folders) != 10:
        # Students are numbered from 1, and classes from 0.
        return not short or all(f and f.isdecimal() and int(f) for f in folders)
    return not short and len(names) > 1 and all(is_numbered(file.stem) for file in files)


def _fit(labels: Labels, known: set[str], place: str) -> float:
    """How much these look like the training set's labels or, failing that, like any."""
    if known:
        share = sum(label in known for label in labels) / len(labels)
        return share if place != "name's end" or share == 1 else 0
    if len(set(labels)) == 1 or _are_only_names(labels):
        return 0.5 * (place == "name")
    # The top folder wins only in a tree like `7/anna/`.
    return 1 + (place == "top folder" and all(len(label or "") == 1 for label in labels))


def _repeat(labels: Labels) -> bool:
    """Whether there are several, with a few files to each, as serial numbers never have."""
    return 1 < len(set(labels)) <= len(labels) / 2


def _are_only_names(labels: Labels) -> bool:
    """Nearly every file would be a class of its own, with a serial number for its label."""
    serials = {label for label in set(labels) if re.search(r"\d.|.\d", label or "")}
    return len(serials) > max(10, len(labels) / 2)


def _plausible(files: list[File], labels: Labels, known: set[str]) -> Labels:
    """Drop what is only a file's name: `photo.png`, `IMG_2041.jpg`, or `1.png` to `25.png`."""
    longest = max(map(len, known))
    numbers = [file.stem for file in files if file.stem.isdecimal()]
    serial = len(numbers) > 1 and max(map(len, numbers)) > longest

    def is_label(stem: str, label: str) -> bool:
        if stem.isdecimal():
            return not serial and len(label) <= longest
        return label in known or (label != stem and len(label) <= longest)

    return [
        label if label and is_label(file.stem, label) else None
        for file, label in zip(files, labels, strict=True)
    ]

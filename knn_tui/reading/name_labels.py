"""The labels that files' paths might hold: in a part of the name, or in one of the folders."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.files.naming import decoded, is_numbered, label_in
from knn_tui.files.sources import File, shared_folders
from knn_tui.reading.bundled import bundled
from knn_tui.reading.evidence import support_from, support_within
from knn_tui.reading.labels import (
    SURE,
    Candidate,
    Chosen,
    as_in_training,
    asked_for,
    choose,
    groups_alike,
    repeats,
    unlabelled,
)
from knn_tui.reading.reading import Reading

MOST_PARTS = 5  # of a name, and levels of folders


def labels_in_paths(
    where: str,
    files: list[File],
    samples: Dataset,
    reading: Reading,
    listed: Sequence[Candidate] = (),
) -> Chosen:
    """`listed` are rivals from a table that names the files."""
    known = reading.known_classes
    stems = [file.stem for file in files]
    name = Candidate("name", "the start of each name", as_in_training(map(label_in, stems), known))
    folders, parts, path = _folders(files, known), _parts(stems, known), _path(files)
    if chosen := asked_for([name, path, *folders, *parts, *listed], reading):
        return chosen

    if 2 * sum(map(is_numbered, stems)) > len(stems):
        name = name._replace(declared="the names are like <label>_<n>")
    if known:
        name = name._replace(labels=as_in_training(_plausible(stems, name.labels, known), known))
    levels = len({file.folders for file in files}) > 1
    in_parts = not all(stem.isdecimal() or stem.isalpha() for stem in stems)
    candidates = [
        *(each for each in folders if _could_be(each.labels, known, many=levels)),
        *([name] if _names_could_be(name, stems, samples, reading) else []),
        *(
            each
            for each in parts
            if in_parts and _could_be(each.labels, known, repeats(each.labels))
        ),
    ]
    if known and len(folders) > 1 and known.issuperset(path.labels):
        candidates.insert(0, path)
    # Where names and folders group the files alike, the shorter are the labels, as in `0/scan30_1`.
    if (
        levels
        and groups_alike(name.labels, folders[0].labels)
        and not known
        and _length(folders[0]) <= _length(name)
    ):
        candidates = [each for each in candidates if each is not name]
    if not known and _mean_other_things(samples, folders):
        candidates = [path, *(each for each in candidates if not each.option.startswith("folder"))]
    if name.declared and _is_in(name, candidates):
        candidates = [
            c for c in candidates if not _is_in(c, parts) or _confirmed(c, samples, reading)
        ]
    candidates += listed
    if not candidates:
        return unlabelled("the names and folders hold no classes", bool(known) and len(files) > 1)
    named = _is_in(name, candidates)
    presumed = name if named and name.declared else candidates[0]
    chosen = choose(where, samples, candidates, reading, presumed)
    if chosen.candidate is name and not levels:  # as in `7.png`, which needs no remark
        return chosen._replace(decision=chosen.decision._replace(notable=False))
    return chosen


def _is_in(candidate: Candidate, others: list[Candidate]) -> bool:
    return any(candidate is other for other in others)


def _confirmed(part: Candidate, samples: Dataset, reading: Reading) -> bool:
    """Only known samples with those very labels can show that `12_7` is not `<label>_<n>`."""
    train = reading.train or bundled("train")
    plausible = 2 * sum(map(set(train.classes).__contains__, part.labels)) > len(samples)
    return plausible and support_from(train, samples, [part.labels])[0].gain > 0.5


def _folders(files: list[File], known: set[str]) -> list[Candidate]:
    """The folder that holds each file, the one above that, and so on."""
    above = {root: Path(root).resolve().name for root in {file.root for file in files}}
    paths = [(above[file.root], *file.folders) for file in files]
    levels = max(len(file.folders) for file in files) - len(shared_folders(files))
    candidates = []
    for up in range(1, min(max(levels, 1), MOST_PARTS) + 1):
        names = {path: decoded(path[-up]) if up <= len(path) else None for path in set(paths)}
        option, wording = (
            (f"folder{up}", f"the folder {up} levels up")
            if up > 1
            else ("folder", "each file's folder")
        )
        candidates.append(Candidate(option, wording, as_in_training(map(names.get, paths), known)))
    return candidates


def _path(files: list[File]) -> Candidate:
    shared = len(shared_folders(files))
    paths = {each: decoded("/".join(each[shared:])) or None for each in {f.folders for f in files}}
    return Candidate(
        "path", "each file's path of folders", objects(paths[f.folders] for f in files)
    )


def _length(candidate: Candidate) -> int:
    return max(len(label or "") for label in set(candidate.labels))


def _mean_other_things(samples: Dataset, folders: list[Candidate]) -> bool:
    """`Greek/01` and `Latin/01` are two classes, but `anna/7` and `bert/7` are one."""
    if len(folders) < 2 or len(samples) < 40 or not repeats(folders[1].labels):
        return False
    labels, above = folders[0].labels, folders[1].labels
    halves = np.isin(above, sorted(set(above) - {None})[::2])
    if not set(labels[halves]) & set(labels[~halves]):
        return False
    first, second = samples.labelled(labels).take(halves), samples.take(~halves)
    across, within = (
        support_from(first, second, [labels[~halves]]),
        support_within(samples, [labels]),
    )
    return within[0].certainty >= SURE and across[0].gain < within[0].gain / 4


def _parts(stems: list[str], known: set[str]) -> list[Candidate]:
    """The end of each name, and the words before it: `id_4_label_7`, `form3-7-a`, `digit7`."""
    split = [re.findall(r"\d+|(?:[^\W\d_]|%\w\w)+", stem) or [stem] for stem in stems]
    ends = [re.split(r"[-_ ]", stem)[-1] for stem in stems]
    if all(
        len(words) == 2 and end == stem for words, end, stem in zip(split, ends, stems, strict=True)
    ):
        ends = [words[-1] for words in split]
    candidates = [
        Candidate("end", "the end of each name", as_in_training(map(decoded, ends), known))
    ]
    for at in range(min(min(map(len, split)), MOST_PARTS) if len(split[0]) > 2 else 0):
        words = as_in_training((decoded(words[at]) for words in split), known)
        candidates.append(Candidate(f"part{at + 1}", f"part {at + 1} of each name", words))
    return candidates


def _could_be(labels: Array, known: set[str], many: bool) -> bool:
    """Labels are classes of the training set, or else sort the files into several groups."""
    if known and (many or len(set(labels)) > 1 or labels[0] in known):
        return 2 * sum(label in known for label in labels) > len(labels) or (
            many and any(label in known for label in labels)
        )
    return many and len(set(labels) - {None}) > 1


def _names_could_be(name: Candidate, stems: list[str], samples: Dataset, reading: Reading) -> bool:
    """Not if they are serial numbers, or all start alike, as `img_1` and `img_2` do."""
    classes = set(name.labels) - {None}
    if reading.train:
        numbers = sorted(int(stem) for stem in stems if stem.isdecimal())
        in_a_run = len(numbers) == len(stems) >= 5 and numbers[-1] - numbers[0] == len(stems) - 1
        if in_a_run and support_from(reading.train, samples, [name.labels])[0].share < 0.5:
            return False
        return bool(classes)
    serials = sum(bool(re.search(r"\d.|.\d", label)) for label in classes)
    one_of_each = name.declared and len({stem.rpartition("_")[2] for stem in stems}) == 1
    if serials > max(10, len(stems) / 2) and not one_of_each:
        return False
    return len(classes) > 1 or (len(classes) == 1 and samples.names[0].count("/") == 0)


def _plausible(stems: list[str], labels: Array, known: set[str]) -> list[str | None]:
    """Drop what is only a file's name: `photo.png`, `IMG_2041.jpg`, or `1.png` to `25.png`."""
    longest = max(map(len, known))
    numbers = [stem for stem in stems if stem.isdecimal()]
    too_long = sum(len(stem.lstrip("0")) > longest for stem in numbers)
    serial = too_long > 1 and 8 * too_long >= len(numbers)

    def is_label(stem: str, label: str) -> bool:
        if stem.isdecimal():
            return not serial and len(label) <= longest
        return label in known or (label != stem and len(label) <= longest)

    pairs = zip(stems, labels, strict=True)
    return [label if label and is_label(stem, label) else None for stem, label in pairs]

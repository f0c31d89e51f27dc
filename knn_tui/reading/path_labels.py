"""Labels in files' paths: the folder that holds each, or a part of its name.

The usual place is presumed, unless the pictures' nearest neighbours clearly agree on another.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.files.naming import decoded, is_numbered, label_in, set_named_in
from knn_tui.files.sources import File, shared_folders
from knn_tui.reading.bundled import bundled
from knn_tui.reading.evidence import Support, support_from, support_within
from knn_tui.reading.labels import (
    Labels,
    as_in_training,
    ask_which,
    distinct,
    groups_alike,
    repeats,
)
from knn_tui.reading.record import Request

MOST_PARTS = 5  # of a name, and levels of folders
SURE = 2.9  # standard deviations above chance
LEAST_GAIN = 0.2  # over chance, for a rival to count
CLEAR_LEAD = 1.6  # the winner's gain against the runner-up's

Preview = Callable[
    [], Dataset
]  # some or all of the pictures, whose indexes are their files' places


def labels_in_paths(
    where: str, files: list[File], preview: Preview, request: Request, listed: Sequence[Labels] = ()
) -> Labels | None:
    """`listed` are further rivals, from a table that names the files."""
    known, stems = request.known_classes, [file.stem for file in files]
    name = Labels(objects(map(label_in, stems)), "name", "the start of each name")
    folders, parts, path = _folders(files), _parts(stems), _path(files)
    for each in (name, path, *folders, *parts, *listed):
        if each.option == request.source.labels:
            return each.as_asked()

    in_folders = len({file.folders for file in files}) > 1
    is_declared = 2 * sum(map(is_numbered, stems)) > len(stems)  # like <label>_<n>
    rivals = [each for each in folders if _could_be(each, known, in_folders)]
    if len(folders) > 1 and _need_whole_path(path, folders, preview, known):
        rivals = [path]
    if named := _name_as_label(name, stems, is_declared, preview, request):
        # Where names and folders group the files alike, the shorter are the labels: `0/scan30_1`.
        repeats_folder = in_folders and groups_alike(named.values, folders[0].values)
        is_constant = in_folders and len(set(named.values)) == 1  # as in `cat/img_1`
        if known or not (
            is_constant or (repeats_folder and _longest(named) >= _longest(folders[0]))
        ):
            rivals.insert(0 if is_declared else len(rivals), named)
    if not all(stem.isdecimal() or stem.isalpha() for stem in stems):
        parts = [each for each in parts if _could_be(each, known, repeats(each.values))]
        if named and is_declared:  # only known classes can show that `12_7` is not <label>_<n>
            parts = [each for each in parts if _support(each, preview, request).gain > 0.5]
        rivals += parts

    rivals = distinct([each for each in (*rivals, *listed) if not _names_sets(each)], known)
    if len(rivals) > 1:
        chosen = _chosen(where, rivals, preview(), request)
        return chosen and chosen._replace(had_rivals=True)
    if not rivals:
        return None
    return rivals[0]._replace(reason="nothing else looks like a label", had_rivals=in_folders)


def _chosen(where: str, rivals: list[Labels], samples: Dataset, request: Request) -> Labels | None:
    """The first of the `rivals` is the usual place."""
    labellings = [each.values[samples.indexes] for each in rivals]
    supports = support_within(samples, labellings)
    if request.like or max(each.certainty for each in supports) < 2 * SURE:
        # A known set can judge even one sample. Without a training set, digits have the bundled.
        judged = support_from(request.like or bundled("train"), samples, labellings)
        supports = judged if max(each.gain for each in judged) > 0.5 else supports
    ranked = sorted(zip(supports, rivals, strict=True), key=lambda pair: -pair[0].gain)
    (best, winner), (second, runner_up) = ranked[:2]
    is_strong = best.certainty >= SURE and best.gain >= LEAST_GAIN
    if not is_strong or best.gain < CLEAR_LEAD * supports[0].gain or winner is rivals[0]:
        return rivals[0].because("that is usual, and the samples do not speak against it")
    if best.gain >= CLEAR_LEAD * second.gain:
        return winner.because(
            f"{best.share:.0%} of nearest neighbours agree on it, "
            f"and {second.share:.0%} on {runner_up.place}"
        )
    if not (request.source.named_files and request.train):  # there, a verdict needs no label
        ask_which(where, [each for _, each in ranked], samples)
    return None


def _support(labels: Labels, preview: Preview, request: Request) -> Support:
    """How far the training set, or else the bundled digits, bear out some labels."""
    train = request.like or bundled("train")
    values = as_in_training(labels.values, set(train.classes))
    if 2 * sum(map(set(train.classes).__contains__, values)) <= len(values):
        return Support()
    return support_from(train, preview(), [values[preview().indexes]])[0]


def _folders(files: list[File]) -> list[Labels]:
    """The folder that holds each file, the one above that, and so on."""
    above = {root: Path(root).resolve().name for root in {file.root for file in files}}
    paths = [(above[file.root], *file.folders) for file in files]
    levels = max(len(file.folders) for file in files) - len(shared_folders(files))
    found = []
    for up in range(1, min(max(levels, 1), MOST_PARTS) + 1):
        names = {path: decoded(path[-up]) if up <= len(path) else None for path in set(paths)}
        values = objects(map(names.get, paths))
        if up == 1:
            found.append(Labels(values, "folder", "each file's folder"))
        else:
            found.append(Labels(values, f"folder{up}", f"the folder {up} levels up"))
    return found


def _path(files: list[File]) -> Labels:
    shared = len(shared_folders(files))
    paths = {each: decoded("/".join(each[shared:])) or None for each in {f.folders for f in files}}
    return Labels(objects(paths[f.folders] for f in files), "path", "each file's path of folders")


def _parts(stems: list[str]) -> list[Labels]:
    """The end of each name, and the words before it: `id_4_label_7`, `form3-7-a`, `digit7`."""
    split = [re.findall(r"\d+|(?:[^\W\d_]|%\w\w)+", stem) or [stem] for stem in stems]
    ends = [re.split(r"[-_ ]", stem)[-1] for stem in stems]
    if ends == stems and all(len(words) == 2 for words in split):
        ends = [words[-1] for words in split]
    found = [Labels(objects(map(decoded, ends)), "end", "the end of each name")]
    if len(split[0]) > 2:
        for at in range(min(*map(len, split), MOST_PARTS)):
            values = objects(decoded(words[at]) for words in split)
            found.append(Labels(values, f"part{at + 1}", f"part {at + 1} of each name"))
    return found


def _could_be(labels: Labels, known: set[str], makes_groups: bool) -> bool:
    """Labels are classes of the training set, or else sort the files into several groups."""
    values = as_in_training(labels.values, known)
    if not known:
        return makes_groups and len(set(values) - {None}) > 1
    matches = sum(value in known for value in values)
    return 2 * matches > len(values) or (makes_groups and matches > 0)


def _names_sets(labels: Labels) -> bool:
    names = set(labels.values) - {None}
    return 1 < len(names) <= 4 and all(map(set_named_in, names))


def _longest(labels: Labels) -> int:
    return max(len(label or "") for label in set(labels.values))


def _need_whole_path(
    path: Labels, folders: list[Labels], preview: Preview, known: set[str]
) -> bool:
    """`Greek/01` and `Latin/01` are two classes, but `anna/7` and `bert/7` are one."""
    if known:
        return known.issuperset(path.values)
    if len(path.values) < 40 or not repeats(folders[1].values):
        return False
    samples = preview()
    labels, above = (each.values[samples.indexes] for each in folders[:2])
    half = set(sorted(set(above) - {None})[::2])
    in_half = np.array([folder in half for folder in above])
    if not set(labels[in_half]) & set(labels[~in_half]):
        return False
    first, second = samples.labelled(labels).take(in_half), samples.take(~in_half)
    across = support_from(first, second, [labels[~in_half]])[0]
    within = support_within(samples, [labels])[0]
    return within.certainty >= SURE and across.gain < within.gain / 4


def _name_as_label(
    name: Labels, stems: list[str], is_declared: bool, preview: Preview, request: Request
) -> Labels | None:
    """The start of each name, unless the names are serial numbers such as `img7` or `0041`."""
    if known := request.known_classes:
        name = name._replace(values=_plausible(stems, as_in_training(name.values, known), known))
        numbers = sorted(int(stem) for stem in stems if stem.isdecimal())
        in_a_run = len(numbers) == len(stems) >= 5 and numbers[-1] - numbers[0] == len(stems) - 1
        if not any(name.values) or (in_a_run and _support(name, preview, request).share < 0.5):
            return None
        return name
    classes = set(name.values) - {None}
    serials = sum(bool(re.search(r"\d.|.\d", label)) for label in classes)
    one_of_each = is_declared and len({stem.rpartition("_")[2] for stem in stems}) == 1
    if serials > max(10, len(stems) / 2) and not one_of_each:
        return None
    return name if classes else None


def _plausible(stems: list[str], labels: Array, known: set[str]) -> Array:
    """Drop what is only a file's name: `photo.png`, `IMG_2041.jpg`, or `1.png` to `25.png`."""
    longest = max(map(len, known))
    numbers = [stem for stem in stems if stem.isdecimal()]
    too_long = sum(len(stem.lstrip("0")) > longest for stem in numbers)
    are_serial = too_long > 1 and 8 * too_long >= len(numbers)

    def is_label(stem: str, label: str) -> bool:
        if stem.isdecimal():
            return not are_serial and len(label) <= longest
        return label in known or (label != stem and len(label) <= longest)

    pairs = zip(stems, labels, strict=True)
    return objects(label if label and is_label(stem, label) else None for stem, label in pairs)

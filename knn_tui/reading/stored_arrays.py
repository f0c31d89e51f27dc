"""Among the arrays and tables of one set: which holds the samples, and what the others are."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, natural_order
from knn_tui.core.errors import DataError
from knn_tui.files import formats
from knn_tui.files.naming import set_named_in, words_in
from knn_tui.files.sources import File, file_at
from knn_tui.files.table import Table
from knn_tui.reading import label_files
from knn_tui.reading.label_files import names_guesses, names_labels, names_samples
from knn_tui.reading.reading import Reading
from knn_tui.reading.sets import Found, several_sets

Content = Array | Table
_SHARD = re.compile(r"[-_]\d+-of-\d+(-\w+)?")
_LEGENDS = re.compile(r"(label|target|class).?names|^(classes|mapping|descr)$|mapping", re.I)


@dataclass
class Stored:
    files: list[File]  # the samples' file, or its shards
    samples: Content
    labels: list[tuple[str, Table, bool]] = field(default_factory=list)  # name, table, declared
    extras: dict[str, Array] = field(default_factory=dict)  # names, ids and feature_names


def title_of(file: File) -> str:
    """A lone array that NumPy named goes by the name of its archive."""
    if re.fullmatch(r"arr_\d+", file.stem) and file.folders:
        return f"{Path(file.folders[-1]).stem} {file.stem}" if file.stem == "arr_0" else file.stem
    return file.stem


def decoded(files: list[File]) -> Content:
    first, *rest = (formats.decode(file) for file in files)
    if rest and not isinstance(first, Table):
        return np.concatenate([first, *rest])
    return first.followed_by(rest) if rest else first


def sort_out(found: Found, reading: Reading) -> Stored:
    groups: dict[str, list[File]] = {}
    by_path = {str(file): file for file, _ in found.files}
    for file in map(by_path.__getitem__, natural_order(by_path)):
        groups.setdefault(
            _SHARD.sub("", str(Path(str(file)).with_name(file.plain_name))), []
        ).append(file)

    wide: list[tuple[list[File], Content]] = []
    narrow: list[tuple[File, Content]] = []
    extras = {}
    for files in groups.values():
        files = files if _SHARD.search(files[0].name) else files[:1]  # a file beside its .gz
        title = title_of(files[0])
        if _LEGENDS.search(title) and len(groups) > 1:
            continue
        content = decoded(files)
        if (extra := _extra_kind(title)) and not isinstance(content, Table) and content.ndim == 1:
            extras[extra] = content
        elif len(groups) > 1 and _may_be_labels(title, content):
            narrow.append((files[0], content))
        elif not any(_same(content, other) for _, other in wide):
            wide.append((files, content))
        elif (
            isinstance(content, np.ndarray) and content.ndim > 2
        ):  # the same values, with their shape
            wide = [(files, content) if _same(content, each[1]) else each for each in wide]

    if not wide:
        listed = ", ".join(sorted(file.name for file, _ in found.files)[:6])
        raise DataError(f"{found.place}: holds no array of samples, only {listed}")
    named = [each for each in wide if names_samples(title_of(each[0][0]))]
    together = len({files[0].folders for files, _ in wide}) == 1 and bool(wide[0][0][0].folders)
    labelled = (
        any(file.folders == named[0][0][0].folders != () for file, _ in narrow) if named else False
    )
    if len(wide) > 1 and not (len(named) == 1 and (together or labelled)):
        if together and Path(found.place).is_file():
            listed = ", ".join(files[0].stem for files, _ in wide[:4])
            raise DataError(
                f"{found.place}: holds several arrays of samples ({listed}); "
                "save them as x_train, y_train, x_test and y_test"
            )
        several_sets(found.place, [str(files[0]) for files, _ in wide])
    files, samples = named[0] if len(wide) > 1 else wide[0]
    stored = Stored(files, samples, extras=extras)
    surely = True
    if not narrow:
        narrow, surely = _beside(found, reading)
    _pair_with_labels(stored, narrow, surely, reading)
    return stored


def _extra_kind(title: str) -> str | None:
    words = " ".join(word for word in words_in(title) if not set_named_in(word))
    kinds = {
        "feature_names": "feature names|columns",
        "names": "(file )?names|filenames|paths|files",
        "ids": r"(\w+ )?ids?|idx|index|indices|indexes",
    }
    return next((kind for kind, pattern in kinds.items() if re.fullmatch(pattern, words)), None)


def _may_be_labels(title: str, content: Content) -> bool:
    if names_labels(title) or names_guesses(title):
        return isinstance(content, Table) or content.ndim <= 2
    if isinstance(content, Table):
        return content.width == 1 or (
            content.width == 2
            and content.picture_column is None
            and bool(content.heads)
            and not names_samples(title)
        )
    if content.size == max(content.shape, default=1):
        return not names_samples(title) or content.ndim < 2
    one_hot = content.ndim == 2 and content.dtype.kind in "biuf" and content.size > 0
    return bool(
        one_hot and content.min() == 0 and content.max() == 1 and (content.sum(axis=1) == 1).all()
    )


def _same(first: Content, second: Content) -> bool:
    if isinstance(first, Table) or isinstance(second, Table):
        return False
    return first.size == second.size and np.array_equal(first.ravel(), second.ravel())


def _beside(found: Found, reading: Reading) -> tuple[list[tuple[File, Content]], bool]:
    """The labels beside a file that was named by itself, and whether they are surely its own."""
    path, encoding = found.named, reading.source.encoding
    if not path.is_file() or reading.ignoring_labels or label_files.asked_table(reading):
        return [], False
    others = label_files.files_beside(path, encoding)
    if len(found.files) > 1 or not (match := label_files.partner_of(file_at(path), others)):
        return [], False
    partner, surely = match
    content = formats.decode(partner)
    if isinstance(content, list):
        return [(member, formats.decode(member)) for member in content], surely
    return [(partner, content)], surely


def _pair_with_labels(
    stored: Stored, narrow: list[tuple[File, Content]], surely: bool, reading: Reading
) -> None:
    """Labels have a row for each sample. MATLAB's samples may lie along the last axis."""
    for file, content in narrow:
        title, samples = title_of(file), stored.samples
        table = label_files.as_table(str(file), content)
        if not isinstance(samples, Table) and samples.ndim > 1:
            if len(table) != len(samples) and table.width in (len(samples), samples.shape[-1]):
                table = Table.of(table.where, table.numbers(range(table.width)).T)
            if len(table) != len(samples) and len(table) == samples.shape[-1] > 4:
                stored.samples = samples = np.moveaxis(samples, -1, 0)
        if len(table) == len(samples) + 1 and table.lines is not None and table.cells(0)[0] == "0":
            table = table.take(
                np.arange(1, len(table))
            )  # pandas heads a column 0 if it has no name
        asked = reading.source.labels in (file.stem, file.name)
        declared = names_labels(title)
        if len(table) == len(samples) and (asked or not names_guesses(title)):
            stored.labels.append(
                (file.stem if file.folders or file.array else file.name, table, declared)
            )
        elif "classes" in words_in(title) and len(narrow) > 1:
            continue  # a list of the classes, beside the labels
        elif declared and surely:
            raise DataError(f"{file}: {len(table):,} labels for {len(samples):,} samples")
        elif len(table) > 1:
            reading.remarks.append(f"{stored.files[0]}: not used as labels: {file.name}")

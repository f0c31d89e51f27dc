"""Among the arrays and tables of one set: which holds the samples, and what the others are."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, abbreviated, natural_order
from knn_tui.core.errors import DataError
from knn_tui.files import formats
from knn_tui.files.naming import names_predictions, set_named_in, words_in
from knn_tui.files.sources import SAVED, File
from knn_tui.files.table import Kind, Table
from knn_tui.reading.label_files import names_labels, names_samples, partner_of
from knn_tui.reading.record import Decision, Provenance
from knn_tui.reading.sets import SetFiles, several_sets

Content = Array | Table
_SHARD = re.compile(r"[-_]\d+-of-\d+(-\w+)?|(?<=\bpart)-\d{5}[-\w]*")  # Hugging Face's, and Spark's
_LEGENDS = re.compile(r"(label|target|class).?names|^(classes|mapping|descr)$|mapping", re.I)
_EXTRAS = {
    "feature_names": "feature names|columns",
    "names": "(file )?names|filenames|paths|files",
    "ids": r"(\w+ )?ids?|idx|index|indices|indexes",
}


@dataclass(frozen=True, eq=False)
class StoredRows:
    """One set's samples, decoded but not yet understood, and what is stored beside them."""

    where: str
    samples: Content
    decision: Decision  # on its files
    file: File | None = None  # None for what a Python caller gave
    label_files: Sequence[File] = ()  # that may hold its labels, and are decoded only if needed
    given_labels: Table | None = None  # by a Python caller
    extras: dict[str, Array] = field(default_factory=dict)  # under the names of _EXTRAS
    provenance: Provenance = field(default_factory=Provenance)
    notes: tuple[str, ...] = ()
    saved: dict[str, Array] = field(default_factory=dict)  # what `convert` keeps beside a set


class _Candidate(NamedTuple):
    """An array or a table that could be the samples."""

    file: File
    content: Content


def title_of(file: File) -> str:
    """A lone array that NumPy named goes by the name of its archive."""
    if file.stem == "arr_0" and file.folders:
        return f"{Path(file.folders[-1]).stem} {file.stem}"
    return file.stem


def stored_rows(found: SetFiles) -> StoredRows:
    ours = [file for file, _ in found.files if file.stem.startswith(SAVED)]
    saved = {
        file.stem.removeprefix(SAVED).removesuffix("_train"): formats.decode(file) for file in ours
    }
    groups = _with_shards_together([file for file, _ in found.files if file not in ours])
    candidates: list[_Candidate] = []
    label_files, extras = [], {}
    for file, *shards in groups:
        title = title_of(file)
        if len(groups) > 1 and _LEGENDS.search(title):
            continue
        if len(groups) > 1 and (names_labels(title) or names_predictions(title)):
            label_files.append(file)
            continue
        content = _decoded([file, *shards])
        if (extra := _extra_kind(title)) and not isinstance(content, Table) and content.ndim == 1:
            extras[extra] = content
        elif len(groups) > 1 and _is_narrow(title, content):
            label_files.append(file)
        else:
            candidates.append(_Candidate(file, content))

    file, samples = _the_samples(found, _without_copies(candidates), label_files)
    if not label_files and found.named.is_file() and len(groups) == 1:
        with suppress(DataError):  # a folder that cannot be listed has no partner to offer
            label_files = list(filter(None, [partner_of(found.named, file.encoding)]))
    paths = [*sorted(str(each) for each, _ in found.files), *map(str, label_files)]
    homes = tuple(str(Path(path).resolve()) for path in paths)
    where = found.place if _SHARD.search(file.name) else str(file)
    provenance = Provenance((str(found.named.resolve()),), homes)
    return StoredRows(
        where,
        samples,
        found.decision,
        file,
        label_files,
        None,
        extras,
        provenance,
        found.notes,
        saved,
    )


def _with_shards_together(files: list[File]) -> list[list[File]]:
    """A file that lies beside its own .gz counts once."""
    by_path, groups = {str(file): file for file in files}, dict[str, list[File]]()
    for path in natural_order(by_path):
        file = by_path[path]
        whole = _SHARD.sub("", str(Path(*file.folders, file.plain_name)))
        if whole not in groups or _SHARD.search(file.name):
            groups.setdefault(whole, []).append(file)
    return list(groups.values())


def _decoded(shards: list[File]) -> Content:
    parts = [formats.decode(file) for file in shards]
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], Table):
        from knn_tui.files.decoders.typed import joined_shards  # imports Arrow

        return joined_shards(parts)
    if len({part.shape[1:] for part in parts}) > 1:
        raise DataError(f"{shards[0]}: the other parts of this array have other shapes")
    return np.concatenate(parts)


def _extra_kind(title: str) -> str | None:
    words = " ".join(word for word in words_in(title) if not set_named_in(word))
    return next((kind for kind, pattern in _EXTRAS.items() if re.fullmatch(pattern, words)), None)


def _is_narrow(title: str, content: Content) -> bool:
    """Whether it has room for little but labels: one value for each sample, or a one-hot row."""
    if isinstance(content, Table):
        has_pictures = any(column.kind is Kind.PICTURE for column in content.columns)
        is_a_list = content.width == 2 and content.has_header and not names_samples(title)
        return (content.width == 1 or is_a_list) and not has_pictures
    if content.dtype.names:
        return False
    if content.size == max(content.shape, default=1):
        return not names_samples(title) or content.ndim < 2
    if content.ndim != 2 or content.dtype.kind not in "biuf" or not content.size:
        return False
    return bool(content.min() == 0 and content.max() == 1 and (content.sum(axis=1) == 1).all())


def _without_copies(candidates: list[_Candidate]) -> list[_Candidate]:
    """scikit-learn stores its digits both flat and as pictures. The pictures are kept."""

    def same(first: Content, second: Content) -> bool:
        if isinstance(first, Table) or isinstance(second, Table):
            return False
        return first.size == second.size and np.array_equal(first.ravel(), second.ravel())

    kept: list[_Candidate] = []
    for each in sorted(candidates, key=lambda each: -getattr(each.content, "ndim", 2)):
        if not any(same(each.content, other.content) for other in kept):
            kept.append(each)
    return kept


def _the_samples(found: SetFiles, candidates: list[_Candidate], labels: list[File]) -> _Candidate:
    """The only candidate or, within one file, the only one with a name like `x` or `images`."""
    if not candidates:
        listed = abbreviated(sorted(file.name for file, _ in found.files), 6)
        raise DataError(f"{found.place}: holds no array of samples, only {listed}")
    if len(candidates) == 1:
        return candidates[0]
    folders = {each.file.folders for each in candidates}
    together = len(folders) == 1 and () not in folders
    named = [each for each in candidates if names_samples(title_of(each.file))]
    folder = named[0].file.folders if len(named) == 1 else ()
    if folder and (together or any(file.folders == folder for file in labels)):
        return named[0]
    if together and Path(found.place).is_file():
        listed = abbreviated([each.file.stem for each in candidates], 4)
        if all(isinstance(each.content, Table) for each in candidates):
            raise DataError(
                f"{found.place}: holds several sheets ({listed}); rename the one to read "
                "as data, or two of them as train and test"
            )
        raise DataError(
            f"{found.place}: holds several arrays of samples ({listed}); "
            "save them as x_train, y_train, x_test and y_test"
        )
    raise several_sets(found.place, [str(each.file) for each in candidates])

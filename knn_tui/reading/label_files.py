"""Labels that are kept apart from their samples: in a file, an array or a list of files."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset, abbreviated
from knn_tui.core.errors import DataError
from knn_tui.core.settings import LABEL_PLACES, Source
from knn_tui.files import formats
from knn_tui.files.formats import FORMATS, Holds
from knn_tui.files.naming import names_predictions, set_named_in, words_in
from knn_tui.files.sources import File, blamed_on, file_at, is_clutter, is_file
from knn_tui.files.table import Column, Kind, Table
from knn_tui.reading.joins import NO_ROW, Join, Keys, Mismatch, join, join_by_key
from knn_tui.reading.label_columns import declared_label
from knn_tui.reading.labels import Labels, ask_which, distinct, holds_classes, labels_in_columns
from knn_tui.reading.record import Request
from knn_tui.reading.schema import schema_of

_LABEL_WORDS = re.compile(
    r"(train|test)?(labels?|targets?)|lbls?|labs?|y(train|test|val)?|responses?|class(es)?"
    r"|classifications?|gnd|gt|truth|true|metadata|annotations?|answers?|标签"
)
_SAMPLE_WORDS = re.compile(
    r"(train|test)?(images?|data)|imgs?|x(train|test|val)?|samples?|features?|fea|inputs?|values"
    r"|pixels?|vectors?|embeddings?|idx|ubyte|int|flattened"
)


def names_labels(name: str) -> bool:
    return any(map(_LABEL_WORDS.fullmatch, words_in(name))) and not names_predictions(name)


def names_samples(name: str) -> bool:
    return any(map(_SAMPLE_WORDS.fullmatch, words_in(name))) and not names_labels(name)


def subject_of(file: File) -> set[str]:
    """`kmnist-train-imgs` and `kmnist-train-labels` are both about `kmnist`."""
    words = re.findall(r"(?<!idx)(?<![\dx])\d+(?![\dxk])", file.stem) + words_in(file.stem)
    usual = (set_named_in, _LABEL_WORDS.fullmatch, _SAMPLE_WORDS.fullmatch)
    return {word for word in words if not any(is_usual(word) for is_usual in usual)}


def files_beside(path: Path, encoding: str) -> list[File]:
    """Those in the same folder whose names say that they hold labels."""
    with blamed_on(path.parent):
        beside = sorted(each for each in path.parent.iterdir() if names_labels(each.name))
    return [
        file_at(each, encoding)
        for each in beside
        if each.is_file() and each.name != path.name and not is_clutter(each.name)
    ]


def partner_of(path: Path, encoding: str) -> File | None:
    """The file of labels that lies beside a file of samples and is named like it."""
    file = file_at(path, encoding)
    related = [
        other
        for other in files_beside(path, encoding)
        if subject_of(other) <= subject_of(file)
        if set_named_in(other.plain_name) == set_named_in(file.plain_name)
        if (form := formats.format_or_none(other)) and form.holds in (Holds.ROWS, Holds.ARRAYS)
    ]
    return max(related, key=lambda f: (len(subject_of(f)), f.suffix == file.suffix), default=None)


def asked_file(source: Source) -> File | None:
    """The file that --labels names, if it names one."""
    asked = source.labels
    if not asked or asked in LABEL_PLACES or not is_file(asked):
        return None
    return file_at(Path(asked).expanduser(), source.encoding)


def label_table(file: File) -> Table:
    """A file or an array of labels, which may be stored as a row."""
    content = formats.decode(file)
    if isinstance(content, list):
        named = [member for member in content if names_labels(member.stem)] or content
        if len(named) != 1:
            raise DataError(f"{file}: holds {len(named)} arrays; labels need a file with one")
        content = formats.decode(named[0])
    if isinstance(content, np.ndarray):
        table = table_of_labels(str(file), content)
        # QMNIST's IDX files have further facts after each label.
        is_idx = formats.format_of(file, named=True) is FORMATS["idx"]
        return replace(table, label=0) if is_idx else table
    if not isinstance(content, Table):
        raise DataError(f"{file}: labels need a table or an array")
    if len(content) == 1 and not content.has_header:
        cells = np.concatenate([column.texts for column in content.columns])
        return Table(str(file), [Column("", Kind.TEXT, cells)])
    return content


def table_of_labels(where: str, values: Array) -> Table:
    is_a_row = values.ndim == 2 and len(values) == 1
    return Table.of(where, values.T if is_a_row else np.atleast_1d(values))


def asked_labels(keys: Keys, request: Request) -> Labels | None:
    """From the file that --labels names. With two sets, it may be meant for the other one."""
    if not request.wants_labels or not (file := asked_file(request.source)):
        return None
    table, train = label_table(file), request.train
    if train and train.labels_were_asked_for:
        joined = join_by_key(table, keys)
    else:
        try:
            joined = join(table, keys, request.source.order, "labels")
        except Mismatch:
            if request.is_only_set:
                raise
            return None
    if joined is None:
        return None
    found = labels_in(joined, keys, request)
    if len(found) > 1:
        places = abbreviated([each.option for each in found])
        raise DataError(f"{file}: {places} could each be the labels; head one of them label")
    return found[0].as_asked()


def labels_in(joined: Join, keys: Keys, request: Request) -> list[Labels]:
    """The samples' labels in a table of labels. Several mean that nothing says which column.

    A list of files may leave some out, which then have no label. Any other table must be complete.
    """
    table, name = joined.table, Path(joined.table.where).name
    wanted = np.flatnonzero(joined.rows != NO_ROW) if len(keys.files) else np.arange(keys.count)
    joined.rows_for(wanted, keys)
    offered = _label_columns(joined, request.source.labels)
    found = [each.at(joined.rows)._replace(key=joined.key) for each in offered]
    if table.width == 1:
        return [each._replace(option=name, place=name) for each in found]
    found = [each._replace(place=f"{each.place} of {name}") for each in found]
    return distinct(found, request.known_classes)


def _label_columns(joined: Join, asked: str | None) -> list[Labels]:
    table = joined.table
    if declared := declared_label(schema_of(table, Source()), asked):
        return [declared.labels(table)]
    columns = [c for c in joined.columns if not names_predictions(table.headings[c])]
    columns = columns or [table.width - 1]
    if len(columns) > 1 and all(table[column].kind is Kind.NUMBER for column in columns):
        shares = table.side_by_side(columns)
        if shares.min() >= 0 and np.allclose(shares.sum(axis=1), 1, atol=0.01):
            return [labels_in_columns(table, columns)]  # one-hot, or smoothed
    classes = [column for column in columns if holds_classes(table[column])]
    return [labels_in_columns(table, [column]) for column in classes or columns[-1:]]


def only(where: str, rivals: list[Labels], samples: Dataset | None = None) -> Labels | None:
    """The one of some rivals, or the one that --labels names. Otherwise the user is asked."""
    rivals = [each for each in rivals if each.were_asked_for] or rivals
    if len(rivals) > 1:
        ask_which(where, rivals, samples)
    return rivals[0] if rivals else None

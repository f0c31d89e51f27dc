"""`knn-tui convert`"""

import json
import re
import shlex
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from knn_tui.cli.options import chosen_settings, source_of
from knn_tui.cli.output import note, progress_bar
from knn_tui.core.atomic import refuse_existing
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Settings
from knn_tui.edits.editor import Editor
from knn_tui.files.cells import is_number
from knn_tui.files.formats import Holds, format_of
from knn_tui.files.sources import is_file
from knn_tui.files.writers import write_sets
from knn_tui.reading.loading import load
from knn_tui.reading.record import Loaded, ReadSet
from knn_tui.reading.schema import Role, listed_columns
from knn_tui.writing.conforming import as_bits

if TYPE_CHECKING:
    from knn_tui.files.table_writers import Cleaned

ONE_FILE = ("npz", "csv", "parquet")


def run(options: Namespace) -> None:
    source, target = source_of(options), Path(options.out).expanduser()
    form = _form_of(options.out, options.to)
    refuse_existing(target)
    with progress_bar():
        loaded = load(source, need_labels=False)
        editor = Editor.open(loaded, source)
        loaded, names = editor.loaded, {name: name for name in editor.sets}
        if source.test and not (source.data or source.train):
            names = {"": "test"}  # nobody asked for the bundled digits
        elif "test" not in editor.sets:
            names = {"": "train"}
        sets = {
            key: _to_write(loaded.sets[home], editor.sets[name].kept, home, form)
            for key, name in names.items()
            for home in [loaded.presentation.home_of(name)]
        }
        for text in (*loaded.summaries, *loaded.surprises, *editor.notes()):
            note(text)
        saved = _saved(loaded, options, form)
        reads = {key: loaded.sets[loaded.presentation.home_of(name)] for key, name in names.items()}
        if (
            form in ONE_FILE
            and not saved
            and all(_keeps_columns(read, form) for read in reads.values())
        ):
            from knn_tui.files.table_writers import write_cleaned  # imports Arrow

            write_cleaned(
                {key: _cleaned(reads[key], data) for key, data in sets.items()}, target, form
            )
        else:
            write_sets(sets, target, form, loaded.surrounds(target), saved)
    if form == "png" and any(data.levels is None for data in sets.values()):
        note(
            "PNG files hold 256 levels, so the pixels were rounded and clipped; "
            "txt and npz keep them"
        )
    if (
        form in ONE_FILE
        and source.labels
        and loaded.sets["train"].schema
        and not is_file(source.labels)
    ):
        note(f"read it with --labels {source.labels}, like the original")
    if form == "csv" and (declared := _only_declared(loaded.sets["train"])):
        note(f"CSV declares no types, so read it with --categories {shlex.quote(declared)}")
    if shrunk := next((data for data in sets.values() if any(data.originals)), None):
        note(f"the photos are written at {shrunk.size}, as they are compared")
    note(f"wrote {' and '.join(f'{len(data):,}' for data in sets.values())} samples to {target}")


def _saved(loaded: Loaded, options: Namespace, form: str) -> dict[str, Array]:
    """What a training set is used with: the classifier's options, and any reader it taught."""
    train, given = loaded.sets["train"], chosen_settings(options)
    Settings.chosen(given)
    reader = train.storage.reader
    if form != "npz" and (given or reader):
        raise UsageError(
            "only an .npz file keeps the classifier's options, and what --texts learnt"
        )
    if not (given or reader or train.options):
        return {}
    return {
        "options": np.array([json.dumps(train.options | given)]),
        **(reader.as_arrays() if reader else {}),
    }


def _form_of(out: str, asked: str | None) -> str:
    """A name with an extension promises a format; one that ends in a slash is a folder."""
    extension = re.search(r"[^/\\]\.([A-Za-z][A-Za-z0-9]{0,8})$", out)
    promised = extension[1].lower() if extension else None
    if promised and promised not in ONE_FILE:
        raise UsageError(
            f"{out}: convert does not write .{promised}, but an .npz, .csv or .parquet file, or a "
            "folder of txt or png files; for a folder of that name, end it with /"
        )
    if asked and promised != (asked if asked in ONE_FILE else None):
        form = promised or asked
        raise UsageError(f"{out}: the name must end in .{form} exactly when --to is {form}")
    return asked or promised or "txt"


def _to_write(read: ReadSet, edited: Dataset, name: str, form: str) -> Dataset:
    """With its edits, but with its own pixels rather than those that suit the training set."""
    if name == "test" and not read.schema:
        own = read.unfitted.take(read.unfitted.rows_of(edited.indexes))
        edited = replace(own, labels=edited.labels)
    return as_bits(edited) if form == "txt" and _are_drawings(read) else edited


def _keeps_columns(read: ReadSet, form: str) -> bool:
    """A table of features is written as it was read. An .npz of plain numbers stays an array."""
    if read.schema is None:
        return False
    has_more = read.data.categories or Role.IGNORED in read.schema.roles
    return bool(has_more or (read.schema.table.has_header and form != "npz"))


def _only_declared(read: ReadSet) -> str:
    """The categories that would be read as numbers from text, or ignored as mostly gaps."""
    if read.schema is None:
        return ""
    columns = (read.schema.table[at] for at in read.schema.columns(Role.CATEGORY))
    return listed_columns(
        column.heading
        for column in columns
        if column.written is None and column.heading
        if column.gaps.mean() > 0.5 or all(map(is_number, set(column.texts) - {None}))
    )


def _cleaned(read: ReadSet, edited: Dataset) -> Cleaned:
    from knn_tui.files.table_writers import Cleaned

    assert read.schema
    schema = read.schema
    return Cleaned(schema.table, edited, schema.columns(Role.LABEL), schema.features)


def _are_drawings(read: ReadSet) -> bool:
    """Pictures that were normalised, or that are too few to be a data set."""
    from knn_tui.files.decoders.pictures import SAMPLE_KEY, opened

    data, file = read.unfitted, read.provenance.files.get(0)
    form = file and format_of(file, named=True)
    if (
        not (file and form and form.holds is Holds.PICTURE)
        or data.coloured
        or SAMPLE_KEY in opened(file).info
    ):
        return False
    return all(data.files) or len(data) < 2 * max(len(data.classes), 5)

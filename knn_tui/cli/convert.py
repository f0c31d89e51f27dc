"""`knn-tui convert`"""

import re
from argparse import Namespace
from pathlib import Path

from knn_tui.cli.options import source_of
from knn_tui.cli.output import note, progress_bar
from knn_tui.edits.editor import Editor
from knn_tui.errors import UsageError
from knn_tui.formats.writing import refuse_existing, write_sets
from knn_tui.sources import load


def run(options: Namespace) -> None:
    source, target = source_of(options), Path(options.out).expanduser()
    is_npz = target.suffix.lower() == ".npz"
    if options.to and (options.to == "npz") != is_npz:
        raise UsageError(f"{target}: the name must end in .npz exactly when --to is npz")
    if re.fullmatch(r"\.(csv|tsv|txt|png|npy|zip|gz|json|xlsx)", target.suffix, re.I):
        raise UsageError(f"{target}: convert writes an .npz file, or a folder of txt or png files")
    refuse_existing(target)
    with progress_bar():
        loaded = load(source, need_labels=False)
        editor = Editor.open(loaded.train, loaded.test, source)
        for text in [*loaded.notes, *editor.notes()]:
            note(text)
        sets = {role: edited.kept for role, edited in editor.sets.items()}
        if source.test and not (source.data or source.train):
            sets = {"": sets["test"]}  # nobody asked for the bundled digits
        elif not loaded.test:
            sets = {"": sets["train"]}
        write_sets(sets, target, options.to or ("npz" if is_npz else "txt"))
    note(f"wrote {' and '.join(f'{len(data):,}' for data in sets.values())} samples to {target}")

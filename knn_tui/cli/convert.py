"""`knn-tui convert`"""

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
    refuse_existing(target)
    with progress_bar():
        loaded = load(source, need_labels=False)
        editor = Editor.open(loaded.train, loaded.test, source)
        for text in [*loaded.notes, *editor.notes()]:
            note(text)
        sets = {role: edited.kept for role, edited in editor.sets.items()}
        write_sets(
            sets if loaded.test else {"": sets["train"]},
            target,
            options.to or ("npz" if is_npz else "txt"),
        )
    note(f"wrote {' and '.join(f'{len(data):,}' for data in sets.values())} samples to {target}")

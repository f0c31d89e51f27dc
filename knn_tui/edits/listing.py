"""The edits as rows, by which users can apply them to their own files."""

from dataclasses import dataclass

import numpy as np

from knn_tui.edits.editor import Editor


@dataclass(frozen=True)
class Record:
    set: str  # as the data has it, whatever --split holds out
    index: int | None  # None for an added sample
    id: str | None
    name: str
    label: str | None  # as it was read
    new_label: str | None
    excluded: bool


def records(editor: Editor) -> list[Record]:
    """Those that change the data, in its order."""
    found = []
    for set_name, edited in editor.sets.items():
        home, data = editor.loaded.presentation.home_of(set_name), edited.whole
        rows = data.rows_of(np.array(list(edited.edits), int))
        for row, (index, edit) in zip(rows, edited.edits.items(), strict=True):
            old, new = (None, data.labels[row]) if edit.is_added else (edit.label, edit.relabel)
            if new or edit.exclude:
                place = None if edit.is_added else int(index)
                found.append(Record(home, place, data.ids[row], edit.name, old, new, edit.exclude))
    return sorted(
        found, key=lambda each: (each.set != "train", each.index is None, each.index or 0)
    )

"""Edited sets under their classes' names, and with the held-out samples as a test set.

This comes after the edits, so that those hold whatever --classes and --split are next time.
"""

from dataclasses import replace

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects
from knn_tui.core.errors import UsageError
from knn_tui.edits.applying import Edited
from knn_tui.reading.record import Presentation


def presented(sets: dict[str, Edited], presentation: Presentation) -> dict[str, Edited]:
    if presentation.names:
        sets = {name: _named(edited, presentation) for name, edited in sets.items()}
    if (held_out := presentation.held_out) is None:
        return sets
    parts = {name: _part(sets["train"], held_out, name == "test") for name in ("train", "test")}
    if not all(len(part.kept) for part in parts.values()):
        raise UsageError("the edits leave nothing on one side of --split")
    return parts


def _named(edited: Edited, presentation: Presentation) -> Edited:
    def named(data: Dataset) -> Dataset:
        return replace(
            data, labels=objects([*map(presentation.shown, data.classes), None])[data.codes]
        )

    edits = {
        index: replace(
            edit, label=presentation.shown(edit.label), relabel=presentation.shown(edit.relabel)
        )
        for index, edit in edited.edits.items()
    }
    whole = named(edited.whole)
    return Edited(whole, whole if edited.kept is edited.whole else named(edited.kept), edits)


def _part(edited: Edited, held_out: Array, held: bool) -> Edited:
    whole, kept = (
        data.take(np.isin(data.indexes, held_out) == held) for data in (edited.whole, edited.kept)
    )
    edits = {index: edit for index, edit in edited.edits.items() if (index in held_out) == held}
    return Edited(whole, kept, edits)

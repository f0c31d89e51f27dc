"""Which samples the Browse view lists, and in what order."""

from dataclasses import dataclass

import numpy as np

from knn_tui.analysis.findings import Finding, unaudited_notes
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.settings import Settings
from knn_tui.output.models import DISPUTED
from knn_tui.output.text import Line, joined, say
from knn_tui.workbench import Workbench

ALL, SUSPECTS = "all", "wrong labels"
SHOWN = {
    ALL: "every sample",
    "errors": "classified wrongly, or rejected",
    "disagreements": DISPUTED,
    "edited": "relabelled, excluded or added",
    SUSPECTS: "labels that are likely wrong",
    "copies": "duplicates, and test samples that are in the training set",
    "unusual": "blank, or far from every other sample",
}
# The audit's kinds of finding that each of those lists.
AUDITED = {
    SUSPECTS: (),
    "copies": ("conflicts", "leaks", "duplicates"),
    "unusual": ("blanks", "outliers"),
}


def filters_for(bench: Workbench, set_name: str) -> dict[str, str]:
    edited = bench.sets[set_name]
    applies = {
        "disagreements": bench.has_model,
        "edited": bool(edited.edits),
        SUSPECTS: bool(edited.kept.classes),
    }
    return {name: text for name, text in SHOWN.items() if applies.get(name, True)}


@dataclass(frozen=True, eq=False)
class Item:
    set_name: str
    data: Dataset
    row: int
    finding: Finding | None = None

    @property
    def index(self) -> int:
        return int(self.data.indexes[self.row])


@dataclass(frozen=True)
class Filter:
    set_name: str
    shown: str = ALL
    label: str | None = None
    name: str = ""

    def describe(self) -> Line:
        parts = []
        if self.shown == SUSPECTS or self.shown not in AUDITED:
            parts.append(("test set" if self.set_name == "test" else "training set", "sets"))
        parts += [(SHOWN[self.shown], "shown")] if self.shown != ALL else []
        parts += [(f"label {self.label}", "label")] if self.label is not None else []
        parts += [(f"name has {self.name}", "name")] if self.name else []
        return joined(
            (say(text, "strong", f"focused.{action}") for text, action in parts), say(" · ", "dim")
        )


class Listing:
    """The samples that pass a filter, in order."""

    def __init__(self, bench: Workbench, settings: Settings, wanted: Filter) -> None:
        self._set_name, self.findings, self.result = wanted.set_name, None, None
        edited, self.remarks = bench.sets[wanted.set_name], list[str]()
        if wanted.shown == SUSPECTS:
            notes = unaudited_notes(bench.unaudited(settings))
            self.remarks = [f"{note[0].upper()}{note[1:]}." for note in notes]
        self._data = data = edited.whole if wanted.shown == "edited" else edited.kept
        if wanted.shown in AUDITED:
            found = _findings(bench, settings, wanted)
            self.findings = [
                Item(bench.set_name_of(f.data), f.data, f.row, f)
                for f in found
                if wanted.label in (None, f.data.labels[f.row])
                and wanted.name.casefold() in f.data.names[f.row].casefold()
            ]
            return
        passing = np.ones(len(data), bool)
        if wanted.shown in ("errors", "disagreements"):
            self.result = result = bench.evaluate(settings, wanted.set_name)
            passing &= (
                result.wrong | result.rejected if wanted.shown == "errors" else result.disputed
            )
        if wanted.shown == "edited":
            passing &= np.isin(data.indexes, list(edited.edits))
        if wanted.label is not None:
            passing &= data.labels == wanted.label
        if text := wanted.name.casefold():
            passing &= [text in name.casefold() for name in data.names]
        self._rows = np.flatnonzero(passing)

    def __len__(self) -> int:
        return len(self._rows if self.findings is None else self.findings)

    def __getitem__(self, at: int) -> Item:
        if self.findings is None:
            return Item(self._set_name, self._data, int(self._rows[at]))
        return self.findings[at]

    def indexes_around(self, at: int) -> tuple[Array, int]:
        """The indexes of the listed samples that share a set with one, and its place among them."""
        if self.findings is None:
            return self._data.indexes[self._rows], at
        alike = [item for item in self.findings if item.set_name == self[at].set_name]
        return np.array([item.index for item in alike]), alike.index(self[at])


def _findings(bench: Workbench, settings: Settings, wanted: Filter) -> list[Finding]:
    """A sample that is of several kinds is listed once."""
    if wanted.shown == SUSPECTS:
        return bench.suspects(settings, wanted.set_name).findings
    found: dict[tuple[Dataset, int], Finding] = {}
    for kind in AUDITED[wanted.shown]:
        for finding in bench.audit(settings)[kind]:
            found.setdefault((finding.data, finding.row), finding)
    return list(found.values())

"""Checking the pictures of a workbench's test set, learning from that, and saving both."""

import csv
import io
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knn_tui.analysis import lessons
from knn_tui.analysis.proofs import Proof, line_text, proof_of
from knn_tui.analysis.readings import readings
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Settings
from knn_tui.files.naming import as_cell
from knn_tui.files.writers import write_file, write_sets
from knn_tui.reading.loading import load
from knn_tui.reading.record import ReadSet
from knn_tui.workbench import Workbench


class Relearnt(NamedTuple):
    bench: Workbench
    changed: int  # how many of the lines that are not checked


class Proofreader:
    """Pictures are given by their places in `readings`. Corrections are read as they now stand."""

    def __init__(self, bench: Workbench, settings: Settings) -> None:
        self.bench, self.settings, self.result = bench, settings, bench.evaluate(settings)
        self.readings = readings(self.result)
        self._starts = [each.rows[0] for each in self.readings]
        self._digests = [file.digest for file in self.result.test.files[self._starts]]
        self._counts = Counter(self._digests)

    def __len__(self) -> int:
        return len(self.readings)

    def __getitem__(self, at: int) -> Proof:
        corrections = self.bench.editor.texts_of(self._digests[at])
        return proof_of(self.result, self.readings[at], corrections, self._relabelled)

    @cached_property
    def _relabelled(self) -> set[int]:
        edits, test = self.bench.sets[self.bench.tested_set].edits, self.result.test
        indexes = np.array([index for index, edit in edits.items() if edit.relabel], int)
        return set(test.rows_of(indexes).tolist())

    def picture_of(self, row: int) -> int:
        """The one that holds a sample, or the last before it."""
        return max(bisect_right(self._starts, row) - 1, 0)

    def is_touched(self, at: int) -> bool:
        return bool(self.bench.editor.texts_of(self._digests[at]))

    @property
    def touched(self) -> int:
        """How many pictures have corrections."""
        return sum(self._counts[digest] for digest in self.bench.editor.transcribed)

    def is_checked(self, at: int) -> bool:
        return self.is_touched(at) and self[at].is_checked

    @cached_property
    def are_cells(self) -> bool:
        """Whether there are several pictures, and nearly all have one line."""
        return len(self) > 3 and 5 * sum("\n" in each.text for each in self.readings) < len(self)

    @property
    def has_new_alphabet(self) -> bool:
        return lessons.is_new_alphabet(self._base.data, self._touched())

    def relearnt(self) -> Relearnt:
        """Everything read again, by a training set that has learnt what was checked."""
        bench = self.bench
        if bench.leave_one_out or bench.loaded.has_outside_rows or not bench.loaded.source:
            raise UsageError("learning needs pictures that are open as a plain test set (--test)")
        loaded = load(bench.loaded.source, learnt=self._learnt(alone=self.has_new_alphabet))
        new = bench.reread(loaded)
        k = min(self.settings.k, new.largest_k(self.settings))
        after = readings(new.evaluate(replace(self.settings, k=k, fit_k=True)))
        texts = {each.name: each.text for each in after}
        changed = 0
        for proof in map(self.__getitem__, range(len(self))):
            old, now = proof.reading.text.split("\n"), texts.get(proof.reading.name, "").split("\n")
            for line, before, after_learning in zip(proof.lines, old, now, strict=False):
                changed += before != after_learning and not all(each.is_checked for each in line)
        return Relearnt(new, changed)

    def save_training_set(self, target: Path, alone: bool) -> None:
        learnt = self._learnt(alone)
        reader = learnt.storage.reader
        write_sets({"": learnt.data}, target, "npz", saved=reader.as_arrays() if reader else {})

    def save_texts(self, target: Path) -> None:
        """As CSV, with a row for each line of each picture."""
        writer = csv.writer(stream := io.StringIO(), lineterminator="\n")
        writer.writerow(["name", "line", "text", "confidence", "checked"])
        for proof in map(self.__getitem__, range(len(self))):
            name = as_cell(proof.reading.name)
            for number, line in enumerate(proof.written_lines, 1):
                is_checked = all(piece.is_checked for piece in line)
                sure = (1, "yes") if is_checked else (round(proof.reading.confidence, 4), "no")
                writer.writerow([name, number, as_cell(line_text(line)), *sure])
        write_file(stream.getvalue().encode(), target)

    def save_plain_text(self, target: Path) -> None:
        """With a blank line between pictures, unless they are cells."""
        texts = (f"{self[at].text}\n" for at in range(len(self)))
        write_file(("" if self.are_cells else "\n").join(texts).encode(), target)

    @property
    def _base(self) -> ReadSet:
        train = self.bench.as_read["train"]
        return train.before_learning or train

    def _touched(self) -> list[Proof]:
        return [self[at] for at in range(len(self)) if self.is_touched(at)]

    def _learnt(self, alone: bool) -> ReadSet:
        if not (proofs := self._touched()):
            raise UsageError("nothing is checked yet: Enter says that a line is right")
        return lessons.learnt(self._base, self.result.test, proofs, alone)

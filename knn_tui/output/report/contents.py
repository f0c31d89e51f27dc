"""What a report says."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.models import CAUSES
from knn_tui.analysis.sweep import wilson
from knn_tui.core.dataset import Array, counted
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import report
from knn_tui.core.settings import FIGURES, PROTOTYPES, SWEEP_BOUND, VOTES, Settings, Source
from knn_tui.output.models import comparison_text
from knn_tui.output.pins import Pin
from knn_tui.output.report import figures
from knn_tui.output.report.documents import Block, Chart, Heading, Paragraph, Table
from knn_tui.output.report.pinned import pin_blocks
from knn_tui.output.report.samples import text_table, verdict_table
from knn_tui.output.spaces import mapped, usual_plane
from knn_tui.output.text import percent
from knn_tui.output.verdicts import balance_text
from knn_tui.proofreading import Proofreader
from knn_tui.workbench import Workbench

MOST_SHOWN = 100  # samples or pictures, in one table


class Report:
    def __init__(
        self, bench: Workbench, settings: Settings, source: Source, pins: Sequence[Pin] = ()
    ) -> None:
        self.bench, self.settings, self.source = bench, bench.resolved(settings), source
        self.pins = pins
        self.result = bench.evaluate(self.settings)

    def blocks(self) -> Iterator[Block]:
        """The result comes first. Pinned figures take the place of the usual ones."""
        bench, path = self.bench, self.source.main_path
        name = Path(path).resolve().name if path else "the bundled digits"
        yield Heading(f"Nearest neighbours on {name}", 1)
        has_labels = bool(self.result.count().labelled)
        if has_labels or not bench.is_mostly_pages:
            yield from map(Paragraph, self._scores())
        if bench.has_pages:
            yield from self._texts()
        for place, pin in enumerate(self.pins, 1):
            yield from pin_blocks(pin, place)
        if not (self.pins or bench.is_mostly_pages):
            yield Heading("Figures")
            yield from (Chart(name, self.figure(name)) for name in FIGURES if self._has(name))
        if has_labels or not bench.is_mostly_pages:
            yield from self._errors()
        yield from self._method()

    def figure(self, name: str) -> Any:
        bench, settings, result = self.bench, self.settings, self.result
        if not self._has(name):
            raise UsageError(f"there is no {name} figure without labelled classes to compare")
        report("drawing the figures")
        if name == "map":
            plane = usual_plane(bench)
            return figures.map_figure(
                plane.scatter if plane else mapped(bench, settings), plane, settings
            )
        if name == "k":
            return figures.k_figure(
                bench.sweep(settings, settings.metric, max(SWEEP_BOUND, settings.k))
            )
        if name == "learning":
            return figures.learning_figure(bench.learning_curve(settings))
        if result.regression():
            return figures.estimates_figure(result)
        return figures.confusion_figure(result.confusion)

    def _has(self, figure: str) -> bool:
        if figure == "confusion":
            return bool(self.result.confusion.cells or self.result.regression())
        return figure == "map" or self.result.knn.estimates is None

    def _scores(self) -> Iterator[str]:
        result, judge = self.result, self.bench.judged_by(self.settings)
        judged = "on the test set" if judge == "test" else f"by {judge}"
        if result.by_model:
            yield f"The model: {_score(result, 'samples')}"
            yield f"k-NN: {_score(result.knn, judged)} They disagree on {result.disputed.sum():,}."
        else:
            yield _score(result, judged)
        if balance := balance_text(result):
            yield f"The classes are skewed: {balance}."

    def _errors(self) -> Iterator[Block]:
        result = self.result
        if result.earlier:
            changes = result.changes_since(result.earlier)
            yield Heading("The two models")
            yield Paragraph(f"The old model: {_score(result.earlier, 'samples')}")
            yield Paragraph(f"Against that, {comparison_text(changes)}.")
            counts = [list(map(str, each)) for each in changes.by_class(result.test)]
            yield Table(("label", "fixed", "broke"), counts)
            yield from self._gallery("What the new model broke", changes.broke)
        if result.by_model:
            for cause, text in CAUSES.items():
                if len(rows := np.flatnonzero(result.causes == cause)):
                    yield from self._gallery(f"Errors where {text}", rows)
        elif result.regression():
            rows = np.flatnonzero(result.wrong)
            largest_first = rows[np.argsort(-np.abs(result.misses[rows]), kind="stable")]
            yield from self._gallery("The largest misses", largest_first)
        elif result.count().labelled:
            yield from self._gallery("Errors", np.flatnonzero(result.wrong | result.rejected))
        else:
            yield from self._gallery("Verdicts", np.arange(len(result.test)))

    def _gallery(self, title: str, rows: Array) -> Iterator[Block]:
        yield Heading(title)
        yield Paragraph(_first_of(len(rows), "sample"))
        if len(rows):
            yield verdict_table(self.result, rows[:MOST_SHOWN].tolist(), self.bench.unedited)

    def _texts(self) -> Iterator[Block]:
        proofs = Proofreader(self.bench, self.settings)
        yield Heading("What the pictures say")
        yield Paragraph(_first_of(len(proofs), "picture"))
        yield text_table(
            self.result.test, [proofs[at] for at in range(min(len(proofs), MOST_SHOWN))]
        )

    def _method(self) -> Iterator[Block]:
        bench = self.bench
        hide = partial(_without_folders, _folders(bench, self.source))
        yield Heading("Settings")
        yield Paragraph(f"{', '.join(self.settings.describe())}.")
        if not bench.as_read["train"].before_learning:
            yield Paragraph("Run in the folder that holds the data, this gives the same results:")
            yield Paragraph(hide(command_for(self.source, self.settings)), is_code=True)
        yield Heading("How the data was read")
        yield Paragraph(
            "; ".join(f"{name}: {each.kept.describe()}" for name, each in bench.sets.items())
        )
        decisions = [
            (name, topic, hide(each.value), hide(each.reason))
            for name, layout in bench.layouts
            for topic, each in layout.decisions()
        ]
        yield Table(("set", "topic", "read as", "because"), decisions)
        yield from (Paragraph(hide(remark)) for remark in bench.loaded.remarks)
        if bench.editor.applied:
            yield Paragraph(f"{counted(bench.editor.applied, 'edit')} applied.")


def _score(result: Evaluation, judged: str) -> str:
    count = result.count()
    if fit := result.regression():
        return f"Mean absolute error {fit[0]:.4g}, root mean squared error {fit[1]:.4g}, {judged}."
    if count.rate is None:
        return f"{counted(count.total, 'sample')}; {count}."
    if count.rejected:
        return (
            f"Of {count.labelled:,} {judged}, {count.right:,} are right "
            f"({percent(count.right / count.labelled)}), {count.errors:,} wrong "
            f"and {count.rejected:,} rejected."
        )
    low, high = wilson(count.errors, count.labelled)
    return (
        f"{counted(count.errors, 'error')} in {count.labelled:,} {judged}: {percent(count.rate)} "
        f"(95 % interval {100 * low:.2f} to {percent(high)})."
    )


def _first_of(count: int, noun: str) -> str:
    cut = f"; these are the first {MOST_SHOWN}" if count > MOST_SHOWN else ""
    return f"{counted(count, noun)}{cut}."


def _folders(bench: Workbench, source: Source) -> list[str]:
    """Those that would tell where on this computer the files are, the longest first."""
    named = [*source.paths, *vars(source).values(), *(each.place for _, each in bench.layouts)]
    paths = [Path(each) for each in named if isinstance(each, str)]
    outside = (path for path in paths if path.is_absolute() or path.parts[:1] in (("~",), ("..",)))
    return sorted({str(path.parent) for path in outside} - {os.sep, "."}, key=len, reverse=True)


def _without_folders(folders: list[str], text: str) -> str:
    for folder in folders:
        text = text.replace(folder + os.sep, "")
    return text


def command_for(source: Source, settings: Settings) -> str:
    """With the main settings spelled out, and any other option that is not the default."""
    words = ["knn-tui", "evaluate", *filter(None, [source.data]), "-k", str(settings.k)]
    if source.baseline:
        words += ["--predictions", source.baseline]
    words += [word for path in source.test for word in ("--test", path)]
    if not VOTES[settings.vote].uses_priors:
        settings = replace(settings, priors=())
    if "centres" not in PROTOTYPES[settings.prototypes].depends_on:
        settings = replace(settings, centres=1)
    for chosen in (source, settings):
        for field in fields(chosen):
            option, value = f"--{field.name.replace('_', '-')}", getattr(chosen, field.name)
            usual = value == field.default and field.name != "vote"
            if usual or value == "" or field.name in ("data", "test", "k", "baseline"):
                continue
            if field.name == "priors":
                value = ",".join(f"{label}={share}" for label, share in value)
            words += [option] if value is True else [option, str(value)]
    return shlex.join(map(str, words))

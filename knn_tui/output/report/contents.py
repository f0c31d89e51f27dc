"""What a report says."""

import io
import shlex
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.models import CAUSES
from knn_tui.analysis.sweep import wilson
from knn_tui.core.dataset import Array, Dataset, abbreviated, counted, requantised
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import report
from knn_tui.core.settings import FIGURES, PROTOTYPES, SWEEP_BOUND, VOTES, Settings, Source
from knn_tui.output import pictures
from knn_tui.output.models import comparison_text
from knn_tui.output.report import figures
from knn_tui.output.report.documents import Block, Chart, Heading, Paragraph, Table, Thumbnail
from knn_tui.output.spaces import mapped, usual_plane
from knn_tui.output.text import number, ordinal, percent
from knn_tui.output.verdicts import balance_text, verdict, vote_summary
from knn_tui.workbench import Workbench

MOST_ERRORS, MOST_NEIGHBOURS, MOST_VALUES = 100, 5, 6  # that are shown


class Report:
    def __init__(self, bench: Workbench, settings: Settings, source: Source) -> None:
        self.bench, self.settings, self.source = bench, bench.resolved(settings), source
        self.result = bench.evaluate(self.settings)

    def blocks(self) -> Iterator[Block]:
        source, bench = self.source, self.bench
        path = source.main_path
        yield Heading(
            f"Nearest neighbours on {Path(path).resolve().name if path else 'the bundled digits'}",
            1,
        )
        yield from map(Paragraph, self._scores())
        yield Heading("Settings")
        yield Paragraph(
            f"{', '.join(self.settings.describe())}. This command gives the same results:"
        )
        yield Paragraph(command_for(source, self.settings), is_code=True)
        yield Heading("The data")
        sizes = (f"{name}: {edited.kept.describe()}" for name, edited in bench.sets.items())
        yield Paragraph("; ".join(sizes))
        decisions = [
            (name, topic, each.value, each.reason)
            for name, layout in bench.layouts
            for topic, each in layout.decisions()
        ]
        yield Table(("set", "topic", "read as", "because"), decisions)
        yield from map(Paragraph, bench.remarks)
        yield Heading("Figures")
        yield from (Chart(name, self.figure(name)) for name in FIGURES if self._has(name))
        yield from self._errors()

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
        result, ranks = self.result, range(min(self.settings.voters, MOST_NEIGHBOURS))
        yield Heading(title)
        cut = f"; these are the first {MOST_ERRORS}" if len(rows) > MOST_ERRORS else ""
        yield Paragraph(f"{counted(len(rows), 'sample')}{cut}.")

        def cells(row: int) -> list[str | Thumbnail]:
            said = f"{verdict(result, row)[0].text}. {vote_summary(result, row)}"
            nearest = (
                self._shown(
                    result.train,
                    at,
                    f"label {result.train.labels[at]}",
                    f"distance {number(distance)}",
                )
                for _, at, distance in zip(
                    ranks, result.found.rows[row], result.found.distances[row], strict=False
                )
            )
            return [
                self._shown(result.test, row, f"index {result.test.indexes[row]}"),
                said,
                *nearest,
            ]

        if len(rows):
            heads = ["sample", "verdict", *(f"{ordinal(rank + 1)} neighbour" for rank in ranks)]
            yield Table(heads, list(map(cells, rows[:MOST_ERRORS].tolist())))

    def _shown(self, data: Dataset, row: int, *captions: str) -> str | Thumbnail:
        image = pictures.Image.of(data, row, self.bench.unedited)
        if image.pixels is None:
            values = abbreviated([value for _, value in image.values], MOST_VALUES)
            return f"{', '.join((data.names[row], *captions))}: {values}"
        pixels, stream = requantised(image.pixels, 1, 255), io.BytesIO()
        is_ink = pixels.ndim == 2 and not image.photo
        picture = Image.fromarray(255 - pixels if is_ink else pixels)
        zoom = max(1, 64 // max(picture.size))
        size = picture.width * zoom, picture.height * zoom
        picture.resize(size, Image.Resampling.NEAREST).save(stream, "png")
        return Thumbnail(stream.getvalue(), (*captions, data.names[row]))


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

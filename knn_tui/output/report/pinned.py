"""What each kind of pin becomes in a report."""

from collections.abc import Iterator

from knn_tui.analysis.classes import LINKAGES
from knn_tui.analysis.sweep import recommended
from knn_tui.core.settings import Settings
from knn_tui.output import pins
from knn_tui.output.report import figures
from knn_tui.output.report.documents import Block, Chart, Heading, Paragraph, Table
from knn_tui.output.report.samples import text_table, verdict_table
from knn_tui.output.text import number, percent
from knn_tui.output.verdicts import verdict, vote_summary


def pin_blocks(pin: pins.Pin, place: int) -> Iterator[Block]:
    title, blocks = _contents(pin.subject, f"figure-{place}")
    yield Heading(f"Figure {place}: {title}")
    if pin.remark:
        yield Paragraph(pin.remark)
    yield from blocks


def _contents(subject: pins.Subject, name: str) -> tuple[str, list[Block]]:
    match subject:
        case pins.Verdict(result, row, among):
            blocks = [verdict_table(result, [row], among), _settings(result.settings)]
            if not result.is_measured and not result.test.blank[row]:
                blocks.insert(1, Chart(name, figures.vote_figure(result.knn, row)))
            return f"the vote on {result.test.names[row]}", blocks
        case pins.Confusions(result):
            chart = Chart(name, figures.confusion_figure(result.confusion))
            return "confusions", [Paragraph(str(result.count())), chart, _settings(result.settings)]
        case pins.Sweeps(every, chosen, settings):
            best = recommended(every)
            rows = [
                (each.title, str(each.best_k), percent(each.training.rate(each.best_k)))
                for each in every
            ]
            return "choosing k", [
                Chart(name, figures.k_figure(chosen)),
                Paragraph(
                    f"In use: {settings.metric} with k {settings.k}. The fewest training "
                    f"samples are missed by {best.title} with k {best.best_k}."
                ),
                Table(("metric", "its best k", "wrong, when left out"), rows),
            ]
        case pins.ClassDistances(geometry, linkage):
            classes = geometry.train.classes[: figures.MOST_CLASSES]
            distances = geometry.between[linkage][: len(classes), : len(classes)]
            table = [
                [label, *map(number, own)] for label, own in zip(classes, distances, strict=True)
            ]
            return f"distances between classes, by {LINKAGES[linkage]}", [
                Table(["", *classes], table)
            ]
        case pins.Points(scatter, None, settings, _):
            return "the map", [Chart(name, figures.map_figure(scatter, None, settings))]
        case pins.Points(scatter, plane, settings, query):
            assert plane
            result = plane.verdict(settings, query)
            said = f"At the cross: {verdict(result, 0)[0].text}. {vote_summary(result, 0)}."
            chart = Chart(name, figures.map_figure(scatter, plane, settings, query))
            return "the plane", [chart, Paragraph(said)]
        case pins.Text(test, proof):
            return proof.reading.name, [text_table(test, [proof])]
        case pins.Stages(stages):
            return "the Lab", [Chart(name, figures.stages_figure(stages))]


def _settings(settings: Settings) -> Block:
    return Paragraph(f"With {', '.join(settings.describe())}.")

"""`knn-tui classify`"""

import shutil
from argparse import Namespace
from collections.abc import Iterator

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.cli.options import settings_of
from knn_tui.cli.output import print_lines, workbench
from knn_tui.cli.results import print_results
from knn_tui.render.cards import card, in_rows, printed_look
from knn_tui.render.pictures import FULL, SMALL, Image, Size
from knn_tui.render.text import Line, say
from knn_tui.render.verdicts import listing, neighbour_captions, totals


def run(options: Namespace) -> None:
    settings = settings_of(options)
    with workbench(options) as bench:
        result = bench.evaluate(settings)
    if options.format == "text":
        print_lines(_report(result, (options.style or "auto") if options.show else None))
    else:
        print_results(result, bench, options.format)


def _report(result: Evaluation, style: str | None) -> Iterator[Line]:
    for row, line in enumerate(listing(result, range(len(result.test)))):
        yield line
        if style and not result.test.blank[row]:
            yield from _pictures(result, row, style)
    if result.count().labelled:
        yield totals(result)


def _pictures(result: Evaluation, row: int, style: str) -> Iterator[Line]:
    width, count, train = shutil.get_terminal_size().columns, result.settings.voters, result.train
    size, look = FULL if (count + 1) * 35 <= width else SMALL, printed_look(style)
    if style == "grid" and train.pictures is not None:
        size = Size(max(train.shape[1], SMALL.columns), train.shape[0])
    cards = [card(Image.of(result.test, row, train), look, size, say("query", "title"), [[], []])]
    for rank, at in enumerate(result.found.rows[row, :count]):
        captions = neighbour_captions(result, row, rank, size.columns)
        cards.append(card(Image.of(train, at, train), look, size, *captions))
    return in_rows(cards, width)

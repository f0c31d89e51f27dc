"""`knn-tui classify`"""

import shutil
from argparse import Namespace
from collections.abc import Iterator

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.cli.options import settings_of
from knn_tui.cli.output import print_lines, workbench
from knn_tui.cli.results import print_results
from knn_tui.render import pictures
from knn_tui.render.text import Line, beside, framed, say
from knn_tui.render.verdicts import listing, neighbour_card, neighbour_picture, totals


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
    width, count = shutil.get_terminal_size().columns, result.settings.voters
    large = pictures.GRID if style == "grid" else pictures.FULL
    size = large if style == "grid" or (count + 1) * 35 <= width else pictures.SMALL
    query = pictures.of_sample(result.test, row, style, size)
    cards = [framed(query, size.columns, say("bitmap", "title"))] + [
        neighbour_card(
            result, row, rank, neighbour_picture(result, row, rank, style, size), size.columns
        )
        for rank in range(count)
    ]
    across = max(1, (width + 1) // (size.columns + 3))
    for start in range(0, len(cards), across):
        yield from beside(*cards[start : start + across])

"""`knn-tui classify`"""

import shutil
from argparse import Namespace
from collections.abc import Iterator

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.readings import PictureReading, readings
from knn_tui.cli.options import settings_of
from knn_tui.cli.output import print_csv, print_json, print_lines, print_results, workbench
from knn_tui.core.errors import UsageError
from knn_tui.output.cards import card, in_rows, printed_look
from knn_tui.output.pages import page_lines
from knn_tui.output.pictures import FULL, SMALL, Image, Size
from knn_tui.output.results import reading_entry
from knn_tui.output.text import Line, say, table
from knn_tui.output.verdicts import listing, neighbour_captions, texts_read, totals
from knn_tui.workbench import Workbench


def run(options: Namespace) -> None:
    settings = settings_of(options)
    with workbench(options) as bench:
        result = bench.evaluate(settings)
    if options.readings:
        _print_readings(result, bench, options.format)
    elif options.format == "text":
        print_lines(_report(result, (options.style or "auto") if options.show else None))
        print_lines(texts_read(result, bench.texts))
    else:
        print_results(result, bench, options.format)


def _print_readings(result: Evaluation, bench: Workbench, form: str) -> None:
    entries = list(map(reading_entry, readings(result)))
    if not entries:
        raise UsageError("--readings is for pictures of writing, and there are none")
    if form == "json":
        print_json({}, bench, readings=entries)
    elif form == "csv":
        print_csv(list(entries[0]), (list(each.values()) for each in entries))
    else:
        rows = [
            [
                say(each["name"]),
                say(each["text"].replace("\n", " / "), "title"),
                say(f"{each['confidence']:.2f}", "dim"),
            ]
            for each in entries
        ]
        print_lines(table(rows, "<", widest=200))


def _report(result: Evaluation, style: str | None) -> Iterator[Line]:
    data = result.test
    pages = {each.rows[0]: each for each in readings(result) if data.on_a_page(each.rows[0])}
    singles = [row for row in range(len(data)) if not data.on_a_page(row)]
    lines = dict(zip(singles, listing(result, singles), strict=True))
    for row in sorted([*lines, *pages]):
        if row in pages:
            yield from _page(result, pages[row], style)
        else:
            yield lines[row]
            yield from _pictures(result, row, style) if style and not data.blank[row] else ()
    if result.count().labelled:
        yield totals(result)


def _page(result: Evaluation, reading: PictureReading, style: str | None) -> Iterator[Line]:
    """Its text, and then the glyphs that are known to be wrong, or were rejected."""
    first, *rest = lines = reading.text.split("\n")
    yield say(f"{reading.name}  ") + say(f"{len(lines)} lines" if rest else first, "title")
    yield from (say(f"  {line}", "title") for line in lines if rest)
    missed = [row for row in reading.rows if result.wrong[row] or result.rejected[row]]
    yield from listing(result, missed)
    if style:
        room = Size(shutil.get_terminal_size().columns, 12 * len(lines))
        yield from page_lines(result.test.places[reading.rows[0]].page, printed_look(style), room)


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

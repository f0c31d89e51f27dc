"""Results on stdout; notes and progress on stderr."""

import csv
import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from knn_tui.cli.options import source_of
from knn_tui.core.progress import watched
from knn_tui.core.settings import AUTO
from knn_tui.output.terminal import has_colour
from knn_tui.output.text import Line, encodable, inert, rich_style

if TYPE_CHECKING:
    from knn_tui.analysis.evaluation import Evaluation
    from knn_tui.workbench import Workbench

_PATIENCE = 0.5  # seconds before a progress bar appears


def note(text: str) -> None:
    clear = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(clear + encodable(inert(text)), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[None]:
    shown = started = time.monotonic()

    def show(stage: str, done: int, total: int) -> None:
        nonlocal shown
        now = time.monotonic()
        if stage and now - started > _PATIENCE and now - shown > 0.1:
            shown, filled = now, 20 * done // max(total, 1)
            bar = f" [{'#' * filled:<20}] {done / total:4.0%}" if total else " ..."
            print(
                f"\r\x1b[K{encodable(inert(stage))[:48]}{bar}", end="", file=sys.stderr, flush=True
            )

    try:
        with watched(show if sys.stderr.isatty() else lambda *_: None):
            yield
    finally:
        if shown != started:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def workbench(options: Namespace) -> Iterator[Workbench]:
    """Open the data and say what was inferred; progress shows until the block ends."""
    from knn_tui.workbench import Workbench

    with progress_bar():
        bench = Workbench.open(source_of(options)).under(getattr(options, "scale", None) or AUTO)
        for text in (*bench.summaries, *bench.notes):
            note(text)
        yield bench


def print_lines(lines: Iterable[Line]) -> None:
    coloured = sys.stdout.isatty() and has_colour()
    if coloured:
        from rich.console import Console
        from rich.text import Text

        console = Console(soft_wrap=True)
    for line in lines:
        if coloured:
            console.print(Text.assemble(*((encodable(s.text), rich_style(s.role)) for s in line)))
        else:
            print(encodable("".join(span.text for span in line)).rstrip())


def print_json(
    value: dict[str, Any], bench: Workbench | None = None, **streamed: Iterable[Any]
) -> None:
    """`streamed` lists follow the other fields, an item on each line, and are never held whole."""
    if bench:
        from knn_tui.output.results import edits_entry  # imports NumPy

        value = value | edits_entry(bench)
    encode, write = json.JSONEncoder(allow_nan=False).encode, sys.stdout.write
    write(encode(value)[:-1])
    for number, (key, items) in enumerate(streamed.items()):
        write(f"{',' if value or number else ''}\n {encode(key)}: [")
        sys.stdout.writelines(
            f"{',' if at else ''}\n  {encode(item)}" for at, item in enumerate(items)
        )
        write("]")
    write("}\n")


def print_csv(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from knn_tui.files.naming import as_cell

    stdout: Any = sys.stdout
    stdout.reconfigure(encoding="utf-8")
    writer = csv.writer(stdout, lineterminator="\n")
    writer.writerow(head)
    writer.writerows(
        [inert(as_cell(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


def print_results(result: Evaluation, bench: Workbench, form: str) -> None:
    """As JSON or CSV."""
    from knn_tui.output import results  # imports NumPy

    rows = range(len(result.test))
    if form == "json":
        entries = (results.entry_of(result, row) for row in rows)
        print_json(results.summary_of(result, bench), bench, results=entries)
    else:
        print_csv(results.csv_headings(result), (results.csv_row(result, row) for row in rows))

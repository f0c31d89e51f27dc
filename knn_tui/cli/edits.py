"""`knn-tui edits`"""

from argparse import Namespace
from dataclasses import asdict, astuple

from knn_tui.cli.output import note, print_csv, print_json, print_lines, workbench
from knn_tui.edits.listing import Record, records
from knn_tui.output.text import headings, say, table


def run(options: Namespace) -> None:
    with workbench(options) as bench:
        found = records(bench.editor)
    heads = list(Record.__annotations__)
    if options.format == "json":
        print_json({}, edits=(asdict(each) for each in found))
    elif options.format == "csv":
        print_csv(heads, map(astuple, found))
    elif found:
        rows = [[say(_cell(value)) for value in astuple(each)] for each in found]
        print_lines(table([headings(*heads), *rows], "<><"))
    else:
        note("no sample is relabelled, excluded or added")


def _cell(value: object) -> object:
    return "yes" if value is True else "-" if value is None or value is False else value

"""`knn-tui evaluate`"""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.cli.options import settings_of
from knn_tui.cli.output import print_lines, print_results, workbench
from knn_tui.output import tables
from knn_tui.output.models import comparison, errors_by_cause
from knn_tui.output.results import MAX_MATRIX
from knn_tui.output.text import Line, say
from knn_tui.output.verdicts import balance_text, listing, texts_read, totals
from knn_tui.workbench import Workbench


def run(options: Namespace) -> None:
    settings = settings_of(options)
    with workbench(options) as bench:
        result = bench.evaluate(settings)
        if settings.selection:
            bench.reductions(settings)  # while progress still shows
    if options.format == "text":
        print_lines(_report(result, bench, options))
    else:
        print_results(result, bench, options.format)


def _report(result: Evaluation, bench: Workbench, options: Namespace) -> Iterator[Line]:
    yield say(f"training  {bench.train.describe()}")
    test = bench.judged_by(result.settings) if bench.leave_one_out else bench.test.describe()
    yield say(f"test      {test}")
    yield say(f"settings  {' · '.join(result.settings.describe())}")
    if result.by_model:
        yield say(f"model     {options.predictions[-1]}")
        if result.earlier:
            yield say(f"old model {options.predictions[0]}")
        sections = errors_by_cause(result)
    else:
        sections = [listing(result, np.flatnonzero(~result.right).tolist())]
    confusion = result.confusion
    if confusion.cells and len(confusion.classes) <= MAX_MATRIX:
        matrix = tables.confusion_matrix(confusion)
        sections.append([say("labels down, predictions across", "dim"), *matrix])
    if result.settings.selection:
        sections.append(tables.reductions(bench.reductions(result.settings)))
    sections.append(comparison(result))
    ending = [totals(result)]
    if result.by_model:
        disputed = say(f"  disagrees with the model on {result.disputed.sum():,}")
        ending = [say("k-NN   ") + totals(result.knn) + disputed, say("model  ") + totals(result)]
    if result.earlier:
        ending.insert(1, say("old    ") + totals(result.earlier))
    if balance := balance_text(result):
        ending.insert(0, say(balance))
    ending += texts_read(result, bench.texts)
    for section in filter(None, [*sections, ending]):
        yield []
        yield from section

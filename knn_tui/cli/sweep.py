"""`knn-tui sweep`"""

from argparse import Namespace
from collections.abc import Iterator
from itertools import product
from typing import Any

from knn_tui.analysis.sweep import Sweep, least_possible_error, recommended
from knn_tui.cli.options import settings_of
from knn_tui.cli.output import print_csv, print_json, print_lines, workbench
from knn_tui.output import tables
from knn_tui.output.text import Line, headings, number, percent, say, table


def run(options: Namespace) -> None:
    settings, sweeps = settings_of(options), []
    with workbench(options) as bench:
        # A metric that was named is swept as `evaluate` would use it.
        scales = (
            [bench.scale] if options.scale or options.metrics else bench.scales or [bench.scale]
        )
        for metric, scale in product(dict.fromkeys(options.metrics or bench.metrics), scales):
            sweeps.append(bench.under(scale).sweep(settings, metric, options.max_k))
            if options.format == "text":
                print_lines(_table(sweeps[-1], bench.left_out_by))
    best, classes = recommended(sweeps), len(bench.train.classes)
    cells = [_cell(sweep, k) for sweep in sweeps for k in range(1, sweep.settings.k + 1)]
    if options.format == "text":
        print_lines(_advice(sweeps, classes, bench.left_out_by))
    elif options.format == "csv":
        print_csv(list(cells[0]), (list(cell.values()) for cell in cells))
    else:
        low, high = least_possible_error(sweeps, classes)
        curves = {"min_share": best.training.by_share, "max_distance": best.training.by_distance}
        summary = {
            "recommended": _cell(best, best.best_k),
            "commonest_class_errors": best.training.commonest_errors,
            "bayes_error": {"low": low, "high": high, "asymptotic": True},
            "rejection": {
                name: [p._asdict() for p in curve(best.best_k)] for name, curve in curves.items()
            },
        }
        print_json(summary, bench, results=cells)


def _cell(sweep: Sweep, k: int) -> dict[str, Any]:
    test = sweep.test
    low, high = test.interval(k) if test else (None, None)
    return {
        "metric": sweep.settings.metric,
        "k": k,
        "loo_errors": sweep.training.errors(k),
        "loo_error_rate": sweep.training.rate(k),
        "test_errors": test and test.errors(k),
        "test_error_rate": test and test.rate(k),
        "test_low": low,
        "test_high": high,
        "scale": sweep.settings.scale or "none",
        "loo_balanced_accuracy": 1 - sweep.training.balanced_error(k),
    }


def _table(sweep: Sweep, judge: str) -> Iterator[Line]:
    rows = [headings("k", judge, "error")]
    if sweep.test:
        rows[0] += headings("test", "error", "95 % interval", "right")
    for k in range(1, sweep.settings.k + 1):
        cells: list[object] = [k, sweep.training.errors(k), percent(sweep.training.rate(k))]
        if test := sweep.test:
            low, high = test.interval(k)
            interval = f"{100 * low:.2f} to {100 * high:.2f}"
            cells += [test.errors(k), percent(test.rate(k)), interval, percent(test.right(k))]
        rows.append([say(cell, "strong" if k == sweep.best_k else "") for cell in cells])
    yield say(sweep.title, "title")
    yield from table(rows, ">")
    yield []


def _advice(sweeps: list[Sweep], classes: int, judge: str) -> Iterator[Line]:
    best = recommended(sweeps)
    k, training = best.best_k, best.training
    for option, curve in (
        ("--min-share", training.by_share),
        ("--max-distance", training.by_distance),
    ):
        rows = [
            [say(number(p.threshold)), say(percent(p.rejected)), say(percent(p.error))]
            for p in curve(k)
        ]
        yield from table([headings(option, "rejected", "error in the rest"), *rows], ">")
        yield []
    yield say(tables.bayes_error(sweeps, classes))
    if warning := tables.commonest_warning(best):
        yield say(warning, "warn")
    scale = f" --scale {best.settings.scale}" if best.settings.scale else ""
    yield say(f"recommended by {judge}: --metric {best.settings.metric} -k {k}{scale}", "strong")
    yield say(f"{judge} {percent(training.rate(k))}; {tables.tested_error(best, k)}")

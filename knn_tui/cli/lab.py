"""`knn-tui lab`"""

import math
import re
from argparse import Namespace
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from knn_tui.cli.options import chain_of, settings_of
from knn_tui.cli.output import print_csv, print_json, print_lines, workbench
from knn_tui.core.atomic import refuse_existing
from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Settings
from knn_tui.files.formats import FORMATS
from knn_tui.files.sources import file_at
from knn_tui.files.writers import write_stages
from knn_tui.lab import stages as lab
from knn_tui.lab.pictures import picture_subject
from knn_tui.lab.settings import EXAMPLE, PARAMETERS, shown
from knn_tui.output.tables import stage_measures
from knn_tui.output.text import Block, Line, headings, say, table
from knn_tui.output.verdicts import totals, verdict, vote_summary
from knn_tui.workbench import Workbench


def run(options: Namespace) -> None:
    settings = settings_of(options)
    chain = chain_of(options) or replace(EXAMPLE, seed=options.seed or 0)
    if not options.picture and re.fullmatch(
        FORMATS["picture"].names, Path(options.data or "").suffix, re.I
    ):
        options.picture, options.data = options.data, None
    if options.checkerboard and not options.checkerboard.isdecimal():  # it took DATA for its size
        options.data, options.checkerboard = options.checkerboard, "8"
    if options.vary and options.save:
        raise UsageError("--vary has no stages to save")
    if options.vary and not chain.uses(options.vary):
        parameter = PARAMETERS[options.vary]
        raise UsageError(f"--vary {options.vary} needs --{parameter.stage} {parameter.method}")
    if options.save:
        refuse_existing(Path(options.save))

    with workbench(options) as bench:
        subject = _subject(options, bench, settings)
        if options.vary:
            key, (entries, text) = (
                "points",
                _varied(list(lab.vary(chain, options.vary, *subject)), options.vary),
            )
        else:
            stages = lab.run(chain, *subject)
            key, entries, text = "stages", [_entry(stage) for stage in stages], _table(stages)
            if Path(options.save or "").suffix.lower() in (".png", ".svg"):
                from knn_tui.output.report import figures  # imports Matplotlib

                figures.save(figures.stages_figure(stages), Path(options.save))
            elif options.save:
                folder = Path(options.save)
                images = {stage.name: stage.first for stage in stages}
                write_stages(images, folder, bench.surrounds(folder))
    if options.format == "json":
        print_json({"chain": asdict(chain)}, bench, **{key: entries})
    elif options.format == "csv":
        head = [column for column in entries[0] if column != "votes"]
        print_csv(head, ([entry[column] for column in head] for entry in entries))
    else:
        print_lines(text)


def _subject(
    options: Namespace, bench: Workbench, settings: Settings
) -> tuple[Dataset, lab.Classifier | None]:
    classify = partial(bench.classify, settings)
    if options.checkerboard:
        return lab.checkerboard(int(options.checkerboard)), None
    if options.picture:
        return picture_subject(file_at(Path(options.picture).expanduser()), bench.train, classify)
    test = (
        bench.test
        if options.sample is None
        else bench.test.take([bench.test.row_named(options.sample)])
    )
    return test, partial(classify, set_name=bench.tested_set)


def _entry(stage: lab.Stage) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "stage": stage.name,
        "method": stage.method,
        "rmse": stage.rmse,
        "snr_db": stage.snr if math.isfinite(stage.snr) else None,
        "entropy": stage.entropy,
        "compression_ratio": stage.ratio,
    }
    if result := stage.result:
        entry |= result.count()._asdict()
        if len(result.test) == 1:
            entry |= {"predicted": result.predicted[0], "votes": result.votes(0)}
    return entry


def _table(stages: list[lab.Stage]) -> Block:
    rows = [headings("stage", "method", "RMSE", "SNR", "entropy", "ratio", "")]
    for stage in stages:
        outcome = []
        if result := stage.result:
            one = verdict(result, 0) + say(f"  {vote_summary(result, 0)}", "dim")
            outcome = one if len(result.test) == 1 else totals(result)
        rows.append([say(stage.name), say(stage.method), *map(say, stage_measures(stage)), outcome])
    return table(rows, "<<>>>><", widest=80)


def _varied(points: list[lab.Point], name: str) -> tuple[list[dict[str, Any]], Block]:
    def fields(outcome: lab.Outcome, ending: str) -> dict[str, Any]:
        count = outcome.count
        counts = {"errors": count.errors, "rejected": count.rejected} if count else {}
        return {key + ending: value for key, value in (counts | {"rmse": outcome.rmse}).items()}

    def said(outcome: lab.Outcome) -> Line:
        if outcome.count and outcome.count.labelled:
            return say(f"RMSE {outcome.rmse:.3f}  {outcome.count}")
        return say(f"RMSE {outcome.rmse:.3f}")

    entries = [
        {name: point.value}
        | ({"labelled": point.plain.count.labelled} if point.plain.count else {})
        | fields(point.plain, "")
        | fields(point.restored, "_restored")
        for point in points
    ]
    rows = [[say(shown(p.value)), said(p.plain), said(p.restored)] for p in points]
    head = headings(name, "without restoration", "with restoration")
    return entries, table([head, *rows], "><", widest=60)

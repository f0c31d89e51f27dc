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
from knn_tui.dataset import Dataset
from knn_tui.errors import UsageError
from knn_tui.formats import FORMATS
from knn_tui.formats.writing import refuse_existing, write_stages
from knn_tui.imaging.normalising import Normaliser
from knn_tui.lab import stages as lab
from knn_tui.lab.settings import EXAMPLE, PARAMETERS, LabSettings, shown
from knn_tui.layout import picture_files
from knn_tui.layout.conforming import conformed
from knn_tui.render.tables import stage_measures
from knn_tui.render.text import Block, headings, say, table
from knn_tui.render.verdicts import totals, verdict, vote_summary
from knn_tui.settings import Settings
from knn_tui.workbench import Workbench


def run(options: Namespace) -> None:
    settings = settings_of(options)
    chain = chain_of(options) or replace(EXAMPLE, seed=options.seed or 0)
    if not options.picture and re.fullmatch(
        FORMATS["picture"].names, Path(options.data or "").suffix, re.I
    ):
        options.picture, options.data = options.data, None
    if options.vary and (options.save or options.picture):
        raise UsageError("--vary runs on a test set, and has no stages to save")
    if options.vary and not chain.uses(options.vary):
        parameter = PARAMETERS[options.vary]
        raise UsageError(f"--vary {options.vary} needs --{parameter.stage} {parameter.method}")
    if options.save:
        refuse_existing(Path(options.save))

    with workbench(options) as bench:
        if options.vary:
            key, (entries, text) = "points", _varied(chain, options.vary, bench, settings)
        else:
            stages = lab.run(chain, *_subject(options, bench, settings))
            key, entries, text = "stages", [_entry(stage) for stage in stages], _table(stages)
            if options.save:
                folder = Path(options.save)
                images = {stage.name: stage.first for stage in stages}
                write_stages(images, folder, bench.loaded.surrounds(folder))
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
    if options.checkerboard:
        return lab.checkerboard(), None
    if options.picture:
        picture, normalise = (
            picture_files.whole(Path(options.picture).expanduser()),
            Normaliser(bench.train),
        )
        return picture, lambda stage: bench.classify(
            settings, conformed(normalise.samples(stage), bench.train)
        )
    test = (
        bench.test
        if options.sample is None
        else bench.test.take([bench.test.row_named(options.sample)])
    )
    return test, partial(bench.classify, settings, set_name=bench.tested_set)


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
        entry |= {"total": len(result.test), **result.count()._asdict()}
        if len(result.test) == 1:
            entry |= {"predicted": result.predicted[0], "votes": result.votes(0)}
    return entry


def _table(stages: list[lab.Stage]) -> Block:
    rows = [headings("stage", "method", *stage_measures(stages[0]), "")]
    for stage in stages:
        outcome = []
        if result := stage.result:
            one = verdict(result, 0) + say(f"  {vote_summary(result, 0)}", "dim")
            outcome = one if len(result.test) == 1 else totals(result)
        rows.append(
            [say(stage.name), say(stage.method), *map(say, stage_measures(stage).values()), outcome]
        )
    return table(rows, "<<>>>><", widest=80)


def _varied(
    chain: LabSettings, name: str, bench: Workbench, settings: Settings
) -> tuple[list[dict[str, Any]], Block]:
    points = list(
        lab.vary(
            chain, name, bench.test, partial(bench.classify, settings, set_name=bench.tested_set)
        )
    )
    entries = [
        {
            name: point.value,
            "labelled": point.plain.labelled,
            "errors": point.plain.errors,
            "rejected": point.plain.rejected,
            "errors_restored": point.restored.errors,
            "rejected_restored": point.restored.rejected,
        }
        for point in points
    ]
    rows = [[say(shown(p.value)), say(p.plain), say(p.restored)] for p in points]
    return entries, table(
        [headings(name, "without restoration", "with restoration"), *rows], "><", widest=60
    )

"""`knn-tui classes`"""

import math
from argparse import Namespace
from collections.abc import Iterator
from itertools import product
from typing import Any

from knn_tui.analysis.classes import LINKAGES, Geometry
from knn_tui.cli.options import settings_of
from knn_tui.cli.output import print_csv, print_json, print_lines, workbench
from knn_tui.output import tables
from knn_tui.output.cards import card, in_rows, printed_look
from knn_tui.output.pictures import Image, Size
from knn_tui.output.text import Line, headings, number, say, table


def run(options: Namespace) -> None:
    settings = settings_of(options)
    with workbench(options) as bench:
        row = None if options.sample is None else bench.test.row_named(options.sample)
        geometry = bench.geometry(settings)
        facts: dict[str, list[Any]] = {
            "label": geometry.train.classes,
            "size": [len(rows) for rows in geometry.train.members],
            "within": geometry.within.tolist(),
            "spread": geometry.spread.tolist(),
        }
        if row is not None:
            distances = bench.class_distances(settings, row)
            for name, each in zip(("to_members", "to_centre"), distances, strict=True):
                facts[name] = [None if math.isnan(value) else value for value in each.tolist()]
    classes = [
        dict(zip(facts, values, strict=True)) for values in zip(*facts.values(), strict=True)
    ]
    cells = list(product(range(len(classes)), repeat=2))
    if options.format == "text":
        print_lines(_report(geometry, classes))
    elif options.format == "csv":
        rows = (
            [
                *classes[a].values(),
                classes[b]["label"],
                *(m[a, b] for m in geometry.between.values()),
            ]
            for a, b in cells
        )
        print_csv([*facts, "other", *LINKAGES], rows)
    else:
        centres = geometry.centres
        means = (
            centres.features.round(6) if centres.pictures is None else centres.pictures.round(3)
        ).tolist()
        between = {linkage: matrix.tolist() for linkage, matrix in geometry.between.items()}
        print_json(
            {"metric": geometry.metric, "between": between},
            bench,
            classes=(each | {"mean": mean} for each, mean in zip(classes, means, strict=True)),
            pairs=(_pair(geometry, a, b) for a, b in cells if a < b),
        )


def _pair(geometry: Geometry, a: int, b: int) -> dict[str, Any]:
    train = geometry.train
    names = {linkage: list(train.names[rows[a, b]]) for linkage, rows in geometry.pairs.items()}
    indexes = {
        f"{linkage}_indexes": train.indexes[rows[a, b]].tolist()
        for linkage, rows in geometry.pairs.items()
    }
    return {"labels": [train.classes[a], train.classes[b]]} | names | indexes


def _report(geometry: Geometry, classes: list[dict[str, Any]]) -> Iterator[Line]:
    centres, look = geometry.centres, printed_look()
    cards = [
        card(Image.of(centres, at, geometry.train), look, Size(12, 6), say(label))
        for at, label in enumerate(centres.labels)
    ]
    yield from in_rows(cards, 80)
    yield []
    yield say(f"{geometry.metric} distances; spread is the usual one within a class", "title")
    classes = [{key: value for key, value in each.items() if key != "within"} for each in classes]
    rows = [
        [say(v if isinstance(v, str) else number(v)) for v in each.values()] for each in classes
    ]
    yield from table([headings(*classes[0]), *rows], "<>")
    for linkage, meaning in LINKAGES.items():
        yield []
        yield say(f"{linkage}: {meaning}", "title")
        yield from tables.class_matrix(geometry, linkage)

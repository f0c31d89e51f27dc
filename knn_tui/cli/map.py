"""`knn-tui map`"""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knn_tui.cli.options import settings_of
from knn_tui.cli.output import note, print_csv, print_json, print_lines, workbench
from knn_tui.core.errors import UsageError
from knn_tui.output.backdrops import backdrop, legend
from knn_tui.output.cards import printed_look
from knn_tui.output.results import identity
from knn_tui.output.scatter import drawn
from knn_tui.output.spaces import Plane, Scatter, has_plane, mapped, usual_plane
from knn_tui.workbench import Workbench


def run(options: Namespace) -> None:
    settings = settings_of(options)
    if options.save:
        from knn_tui.output.report.figures import check_target

        check_target(target := Path(options.save).expanduser())
    with workbench(options) as bench:
        plane = _plane(bench, options.columns)
        scatter = plane.scatter if plane else mapped(bench, settings)
        if options.save:
            from knn_tui.output.report.figures import map_figure, save

            save(map_figure(scatter, plane, bench.resolved(settings)), target)
            note(f"wrote {target}")
    if options.format == "json":
        print_json({"axes": plane.names if plane else None}, bench, points=_points(scatter))
    elif options.format == "csv":
        head = ("set", "index", "id", "name", "label", "x", "y")
        print_csv(head, (list(map(point.get, head)) for point in _points(scatter)))
    elif not options.save:
        width, height = shutil.get_terminal_size()
        rows, units = max(height - 4, 8), plane.units if plane else None
        frame = scatter.frame(units, width, rows)
        scene = backdrop(bench, settings, scatter, plane, frame, "class", printed_look())
        print_lines([*drawn(scene), *legend(scene)])


def _plane(bench: Workbench, asked: str | None) -> Plane | None:
    if asked is None:
        return usual_plane(bench)
    if not has_plane(bench):
        raise UsageError("--columns needs a table of two or more numbers")
    numbers = bench.train.number_columns
    names = [bench.train.column_names[at] for at in numbers]
    places = {str(at + 1): at for at in numbers} | dict(zip(names, numbers, strict=True))
    columns = [places.get(name.strip(), -1) for name in asked.split(",")]
    if len(columns) != 2 or min(columns) < 0 or columns[0] == columns[1]:
        raise UsageError(f"--columns takes two of {', '.join(names[:20])}, or their numbers from 1")
    return Plane(bench, (columns[0], columns[1]))


def _points(scatter: Scatter) -> Iterator[dict[str, Any]]:
    samples = ((name, data, row) for name, data in scatter.sets.items() for row in range(len(data)))
    for (name, data, row), (x, y) in zip(samples, scatter.points.tolist(), strict=True):
        yield {"set": name, **identity(data, row), "x": float(f"{x:.7g}"), "y": float(f"{y:.7g}")}

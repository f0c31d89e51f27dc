"""What the app writes into the current folder: a screen, a figure or a report."""

import re
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from knn_tui.core.settings import Settings, Source

if TYPE_CHECKING:
    from knn_tui.lab.stages import Stage
    from knn_tui.output.pins import Pin
    from knn_tui.workbench import Workbench


def save_screen(svg: str, view: str) -> Path:
    from knn_tui.files.writers import write_file

    # The viewer's own monospace font will do, so that the file fetches nothing.
    svg, path = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S), _free_path(view, "svg")
    write_file(svg.encode(errors="replace"), path)
    return path


def save_report(bench: Workbench, settings: Settings, source: Source, pins: list[Pin]) -> Path:
    from knn_tui.output.report.contents import Report
    from knn_tui.output.report.documents import write

    blocks, path = (
        list(Report(bench, settings, source, pins).blocks()),
        _free_path("report", "html"),
    )
    write(blocks, path)
    return path


def save_stages(stages: list[Stage]) -> Path:
    from knn_tui.output.report import figures

    figures.save(figures.stages_figure(stages), path := _free_path("lab", "png"))
    return path


def _free_path(name: str, form: str) -> Path:
    paths = (Path(f"knn-tui-{name}-{number}.{form}") for number in count(1))
    return next(path for path in paths if not path.exists())

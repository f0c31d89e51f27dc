"""`knn-tui report`"""

from argparse import Namespace
from pathlib import Path

from knn_tui.cli.options import settings_of, source_of
from knn_tui.cli.output import note, workbench
from knn_tui.core.errors import UsageError
from knn_tui.output.report import figures
from knn_tui.output.report.contents import Report
from knn_tui.output.report.documents import check_target, write


def run(options: Namespace) -> None:
    settings, target = settings_of(options), Path(options.out).expanduser()
    if options.figure is None and target.suffix.lower() in figures.FORMS:
        raise UsageError(f"{target}: say which --figure it is to hold")
    (figures.check_target if options.figure else check_target)(target)
    with workbench(options) as bench:
        report = Report(bench, settings, source_of(options))
        if options.figure:
            figures.save(report.figure(options.figure), target)
        else:
            write(list(report.blocks()), target, bench.surrounds(target))
    note(f"wrote {target}")

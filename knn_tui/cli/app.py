"""`knn-tui [DATA]`"""

import sys
from argparse import Namespace

from knn_tui.cli.options import chosen_settings, settings_of, source_of
from knn_tui.core.errors import UsageError
from knn_tui.files.downloads import locate
from knn_tui.tui.starting import start


def run(options: Namespace) -> None:
    source, _ = source_of(options), settings_of(options)  # which refuses impossible settings
    for name in source.paths[::-1]:
        locate(name)  # a mistyped path is the likelier fault, so it is named first
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("the app needs a terminal (ssh -t); without one, use: knn-tui evaluate")
    start(source, chosen_settings(options), options.style, options.theme)

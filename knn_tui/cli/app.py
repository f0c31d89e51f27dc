"""`knn-tui [DATA]`"""

import os
import sys
from argparse import Namespace

from knn_tui.cli.options import chosen_settings, settings_of, source_of
from knn_tui.core.errors import UsageError
from knn_tui.files.downloads import locate
from knn_tui.output.terminal import is_unicode


def run(options: Namespace) -> None:
    source, _ = source_of(options), settings_of(options)  # which refuses impossible settings
    for name in filter(None, (source.data, source.train, *source.test)):
        locate(name)  # a mistyped path is the likelier fault, so it is named first
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("the app needs a terminal (ssh -t); without one, use: knn-tui evaluate")

    os.environ.setdefault("ESCDELAY", "30")  # ms in which a key after Esc counts as one with it
    from knn_tui.tui.app import KnnApp
    from knn_tui.tui.disconnection import drawing_on_the_terminal, watch_terminal

    style = options.style or (None if is_unicode() else "ascii")
    with drawing_on_the_terminal():
        app = KnnApp(source, chosen_settings(options), style, options.theme)
        watch_terminal(app, app.clear_up)
        failure = app.run()
    if failure:
        raise failure
    if app.return_code:
        raise SystemExit(app.return_code)

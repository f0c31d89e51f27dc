"""`knn-tui [DATA]`"""

import sys
from argparse import Namespace

from knn_tui.cli.options import settings_of, source_of
from knn_tui.downloads import locate
from knn_tui.errors import UsageError
from knn_tui.terminal import is_unicode


def run(options: Namespace) -> None:
    source, settings = source_of(options), settings_of(options)
    for name in filter(None, (source.data, source.train, *source.test)):
        locate(name)  # a mistyped path is the likelier fault, so it is named first
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("the app needs a terminal (ssh -t); without one, use: knn-tui evaluate")

    from knn_tui.tui.app import KnnApp
    from knn_tui.tui.disconnection import watch_terminal

    style = options.style or ("auto" if is_unicode() else "ascii")
    app = KnnApp(source, settings, style, options.theme)
    watch_terminal(app)
    if failure := app.run():
        raise failure
    if app.return_code:
        raise SystemExit(app.return_code)

"""Running the app in the terminal, for the command and for `knn_tui.explore`."""

import os
from typing import Any

from knn_tui.core.settings import Source
from knn_tui.output.terminal import is_unicode


def start(
    source: Source, chosen: dict[str, Any], style: str | None = None, theme: str | None = None
) -> None:
    """Returns when the user quits. Raises whatever kept the data from opening."""
    os.environ.setdefault("ESCDELAY", "30")  # ms in which a key after Esc counts as one with it
    from knn_tui.tui.app import KnnApp  # Textual reads that variable as it is imported
    from knn_tui.tui.disconnection import drawing_on_the_terminal, watch_terminal

    with drawing_on_the_terminal():
        app = KnnApp(source, chosen, style or (None if is_unicode() else "ascii"), theme)
        watch_terminal(app, app.clear_up, app.keys_in)
        failure = app.run()
    if failure:
        raise failure
    if app.return_code:
        raise SystemExit(app.return_code)

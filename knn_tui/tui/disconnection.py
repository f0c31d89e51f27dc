"""A terminal that goes away, sends bytes that are not UTF-8, or is not on stderr."""

import asyncio
import codecs
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App

from knn_tui.tui.textual_internals import decode_input_with


@contextmanager
def drawing_on_the_terminal() -> Iterator[None]:
    """Textual draws on stderr, which may have been redirected. Then stdout stands in for it."""
    saved = os.dup(2)
    try:
        if not os.isatty(2):
            os.dup2(1, 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def watch_terminal(app: App[Any], clear_up: Callable[[], None], sift: Callable[[str], str]) -> None:
    """Call before the app runs. `clear_up` is called if there is no time to stop it.

    All input passes through `sift`.
    """

    def stop(*_: object) -> None:
        if not app.is_running:
            raise KeyboardInterrupt
        asyncio.get_running_loop().call_soon_threadsafe(app.exit)

    def hang_up(*_: object) -> None:
        """There is no terminal left to restore, and writing to it could block for ever."""
        clear_up()
        os._exit(129)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    if sys.platform == "win32":
        return
    signal.signal(signal.SIGHUP, hang_up)

    class Decoder(codecs.getincrementaldecoder("utf-8")):  # type: ignore[misc]
        def decode(self, data: bytes, final: bool = False) -> str:
            if not data:  # end of input, on which the driver would spin for ever
                hang_up()
            return sift(super().decode(data, final))

    decode_input_with(lambda: Decoder("ignore"))

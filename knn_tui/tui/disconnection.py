"""Ending well when the terminal goes away, and surviving bytes that are not UTF-8."""

import asyncio
import codecs
import os
import signal
import sys
from typing import Any

from knn_tui.tui.app import KnnApp


def watch_terminal(app: KnnApp) -> None:
    """Call before the app runs."""

    def stop(*_: object) -> None:
        if not app.is_running:
            raise KeyboardInterrupt
        asyncio.get_running_loop().call_soon_threadsafe(app.exit)

    def hang_up(*_: object) -> None:
        """There is no terminal left to restore, and writing to it could block for ever."""
        app.jobs.stop()
        os._exit(129)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    if sys.platform == "win32":
        return
    signal.signal(signal.SIGHUP, hang_up)

    from textual.drivers import linux_driver

    class Decoder(codecs.getincrementaldecoder("utf-8")):  # type: ignore[misc]
        def decode(self, data: bytes, final: bool = False) -> str:
            if not data:  # end of input, on which the driver would spin for ever
                hang_up()
            return super().decode(data, final)

    # Textual's driver offers no hook for its decoder, which is strict.
    driver: Any = linux_driver
    driver.getincrementaldecoder = lambda _: lambda: Decoder("ignore")

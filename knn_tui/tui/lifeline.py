"""Ending well when the terminal goes away, and surviving bytes that are not UTF-8."""

import codecs
import signal
import sys
from collections.abc import Callable
from typing import Any


def watch_terminal(hang_up: Callable[[], None], stop: Callable[[], object]) -> None:
    """`hang_up` may be called from any thread, and must not return or touch the terminal."""
    signal.signal(signal.SIGTERM, lambda *_: stop())
    signal.signal(signal.SIGINT, lambda *_: stop())
    if sys.platform == "win32":
        return
    signal.signal(signal.SIGHUP, lambda *_: hang_up())

    from textual.drivers import linux_driver

    class Decoder(codecs.getincrementaldecoder("utf-8")):  # type: ignore[misc]
        def decode(self, data: bytes, final: bool = False) -> str:
            if not data:  # end of input, on which the driver would spin for ever
                hang_up()
            return super().decode(data, final)

    # Textual's driver offers no hook for its decoder, which is strict.
    driver: Any = linux_driver
    driver.getincrementaldecoder = lambda _: lambda: Decoder("ignore")

"""The app in a process of its own, where it cannot disturb a caller's signals or event loop.

The data goes there and the edits come back over a local connection, so nothing touches the disk.
"""

import os
import secrets
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Client, Listener
from threading import Thread
from typing import Any

from knn_tui.core import process
from knn_tui.core.settings import InMemory, Source

_KEY = "KNN_TUI_CONNECTION_KEY"


def run_app(source: Source, chosen: dict[str, Any]) -> None:
    """Returns when the user quits. Edits that are kept in memory are then in `source.edits`."""
    key = secrets.token_hex(16)
    with Listener(authkey=key.encode()) as listener:
        thread = Thread(target=_serve, args=(listener, source, chosen), daemon=True)
        thread.start()
        command = [sys.executable, "-m", __name__, str(listener.address)]
        subprocess.run(command, env=os.environ | {_KEY: key})
        thread.join(timeout=5)


def _serve(listener: Listener, source: Source, chosen: dict[str, Any]) -> None:
    with suppress(EOFError, OSError), listener.accept() as connection:
        connection.send((source, chosen))
        edits = connection.recv()
        if isinstance(source.edits, InMemory):
            source.edits.content[:] = edits.content


def _main(address: str) -> None:
    from knn_tui.tui.starting import start

    process.is_ours = True
    connection = Client(address, authkey=os.environ.pop(_KEY).encode())
    source, chosen = connection.recv()
    try:
        start(source, chosen)
    finally:
        connection.send(source.edits)
    os._exit(0)  # a worker may be in the middle of a kernel


if __name__ == "__main__":
    _main(sys.argv[1])

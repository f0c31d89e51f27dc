"""Noticing that the test set's files have changed, as when a drawing is saved again."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from knn_tui.core.settings import Source
from knn_tui.workbench import Workbench

PAUSE = 0.5  # seconds between looks, at least
SPARING = 300  # and at least this many times as long as a look takes


def watched_paths(bench: Workbench, source: Source) -> list[Path]:
    """What was named as the test set, or else its own folder or file within the data."""
    if source.test:
        return [Path(name).expanduser() for name in source.test if isinstance(name, str)]
    if "test" not in bench.as_read or not isinstance(source.data, str):
        return []
    origin = Path(bench.as_read["test"].data.origin)
    return [next(path for path in (origin, *origin.parents) if path.exists())]


class Watcher:
    def __init__(self, paths: list[Path], since: float, changed: Callable[[], object]) -> None:
        """`changed` is called from another thread, also for files that are newer than `since`."""
        self._paths, self._since, self._changed = paths, since, changed
        self._stopped = Event()
        if paths:
            Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        known, pause = None, PAUSE
        while not self._stopped.wait(pause):
            started = time.thread_time()
            seen = {entry for path in self._paths for entry in _entries(str(path))}
            pause = max(PAUSE, SPARING * (time.thread_time() - started))
            if known is None:  # one may have been saved while the data was being read
                known = {entry for entry in seen if not self._since < entry[1] < time.time()}
            if seen != known:
                self._changed()
            known = seen


def _entries(path: str, depth: int = 8) -> list[tuple[str, float, int]]:
    """Each file and folder with its time and size. The depth ends a loop of links."""
    found = []
    with suppress(OSError):
        facts = os.stat(path)  # noqa: PTH116 (Path objects would double the cost)
        found.append((path, facts.st_mtime, facts.st_size))
        with os.scandir(path) as entries:
            for entry in entries:
                if depth and not entry.name.startswith("."):
                    found += _entries(entry.path, depth - 1)
    return found

"""Long work reports its progress here, and is cancelled by its watcher raising `Cancelled`."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from threading import Semaphore

Watcher = Callable[[str, int, int], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_sparing_until = 0.0


class Cancelled(Exception):
    """Nobody wants the result any more."""


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def silenced() -> AbstractContextManager[None]:
    """Hide the reports of a step that is part of a longer one. It can still be cancelled."""
    outer = _watcher.get()
    return watched(lambda *_: outer("", 0, 0) if outer else None)


def report(stage: str, done: int = 0, total: int = 0) -> None:
    """Say what is going on. A total of 0 means that the length is unknown.

    An empty stage says nothing, and only gives the watcher a chance to cancel.
    """
    if watcher := _watcher.get():
        watcher(stage, done, total)


def thread_count() -> int:
    """The processors this process may use, unless KNN_TUI_THREADS says otherwise."""
    asked = os.environ.get("KNN_TUI_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def spare_a_core(seconds: float) -> None:
    """Work with one thread fewer and a lower priority for a while, so the screen never waits."""
    global _sparing_until
    _sparing_until = time.monotonic() + seconds


def in_parallel[T](stage: str, count: int, size: int, work: Callable[[slice], T]) -> list[T]:
    """Run `work` on each chunk of `range(count)` in threads, and return the results in order."""
    report(stage, 0, count)
    parts = chunks(count, size)
    if len(parts) <= 1:
        return [work(slice(0, count))]
    pool, fewer = ThreadPoolExecutor(thread_count()), Semaphore(max(thread_count() - 1, 1))

    def in_turn(part: slice) -> T:
        if time.monotonic() >= _sparing_until:
            return work(part)
        if sys.platform == "linux":  # where a priority belongs to one thread
            os.nice(max(10 - os.nice(0), 0))
        with fewer:
            return work(part)

    try:
        results = []
        for part, result in zip(parts, pool.map(in_turn, parts), strict=True):
            results.append(result)
            report(stage, part.stop, count)
        return results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

"""Helper processes, for long jobs of many small NumPy calls, which threads do not speed up.

`multiprocessing` would run the caller's script again, and its workers outlive a killed parent.
These only read calls from a pipe, and end when it closes.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from threading import get_ident
from typing import Any, Self

from knn_tui.core.progress import thread_count

LEAST_CALLS = 500  # a shorter job would not make up for starting them
FIRST_CALLS = 20  # are made in place, as most of a job's results may be known already
MOST_WORKERS = 8


class InWorkers[T]:
    """A function that each thread calls in a process of its own, if the job is long.

    The function, its argument and its result must be fit for `pickle`.
    """

    def __init__(self, function: Callable[[Any], T], calls: int) -> None:
        self._function, self._calls = function, count()
        self._are_wanted = calls >= LEAST_CALLS and thread_count() > 1
        self._workers: dict[int, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._are_wanted = False
        for worker in list(self._workers.values()):
            with suppress(OSError), worker:
                worker.kill()

    def __call__(self, argument: object) -> T:
        has_room = get_ident() in self._workers or len(self._workers) < MOST_WORKERS
        if self._are_wanted and has_room and next(self._calls) >= FIRST_CALLS:
            try:
                return self._ask(argument)
            except OSError, EOFError, ValueError, pickle.UnpicklingError:
                self._are_wanted = False  # if the function failed, it does so again here
        return self._function(argument)

    def _ask(self, argument: object) -> T:
        if get_ident() not in self._workers:
            self._workers[get_ident()] = _started()
        worker = self._workers[get_ident()]
        assert worker.stdin and worker.stdout
        pickle.dump((self._function, argument), worker.stdin)
        worker.stdin.flush()
        result: T = pickle.load(worker.stdout)
        return result


def _started() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
    )


def _serve() -> None:
    while True:  # until the pipe closes, which raises EOFError
        function, argument = pickle.load(sys.stdin.buffer)
        pickle.dump(function(argument), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()

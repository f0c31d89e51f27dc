import os

import pytest

from knn_tui.core.progress import in_parallel
from knn_tui.core.workers import LEAST_CALLS, InWorkers


def square_and_process(number):
    if number < 0:
        raise ArithmeticError("it is negative")
    return number**2, os.getpid()


def each(numbers, calls=LEAST_CALLS):
    with InWorkers(square_and_process, calls) as call:
        parts = in_parallel("", len(numbers), 10, lambda part: list(map(call, numbers[part])))
    squares, processes = zip(*(result for part in parts for result in part), strict=True)
    return list(squares), set(processes) - {os.getpid()}


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("KNN_TUI_THREADS", "2")


def test_a_long_job_runs_in_processes_that_end_with_it():
    squares, workers = each(range(200))
    assert squares == [number**2 for number in range(200)]
    assert workers
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_a_short_job_starts_none():
    assert each(range(200), calls=LEAST_CALLS - 1)[1] == set()


def test_an_error_in_a_worker_reaches_the_caller_as_it_is():
    with pytest.raises(ArithmeticError, match="it is negative"):
        each([*range(100), -1])


def test_the_job_is_done_where_no_process_can_be_started(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "missing"))
    assert each(range(100)) == ([number**2 for number in range(100)], set())

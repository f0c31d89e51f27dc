"""Work off the UI thread. A result is only ever handed out under the key that produced it."""

import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any

from knn_tui.core.errors import DataError, KnnError
from knn_tui.core.progress import Cancelled, watched

GRACE = 0.02  # seconds for which a new job is awaited, so that a quick one never flickers
PULSE = 0.1  # seconds between reports of progress


@dataclass(eq=False)
class Job:
    key: Any
    value: Any = None  # a generator's items gather here in a list
    error: BaseException | None = None
    cancelled: bool = False
    ahead: bool = False  # nothing on the screen waits for it yet
    prompt: bool = False  # it ended while its asker waited, so its end is no news
    handled: bool = False  # whether its end has been acted on
    stage: str = ""
    share: float | None = None
    finished: Event = field(default_factory=Event)

    @property
    def pending(self) -> bool:
        """Whether it has yet to give anything, and still may."""
        return self.running and self.value is None

    @property
    def running(self) -> bool:
        return not self.finished.is_set() and not self.cancelled

    def status(self) -> str:
        """Why there is no result, or no whole one, yet."""
        if self.error:
            return str(self.error)
        if self.cancelled:
            return "cancelled; Esc resumes"
        return f"{self.stage or 'working'}…"


class Jobs:
    """One job for each name. Asking for a name with a new key cancels the old job."""

    def __init__(self, announce: Callable[[Job], object]) -> None:
        """`announce` is called from the job's thread when it has progressed or ended."""
        self._announce = announce
        self._jobs: dict[str, Job] = {}

    def get(self, name: str, key: Hashable, work: Callable[[], Any], ahead: bool = False) -> Job:
        job = self._jobs.get(name)
        if job is None or job.key != key:
            self.drop(name)
            job = self._jobs[name] = Job(key, ahead=ahead)
            # A daemon, unlike Textual's workers, cannot hold up quitting while a kernel compiles.
            Thread(target=self._run, args=(job, work), daemon=True).start()
            job.prompt = job.finished.wait(0 if ahead else GRACE)
        job.ahead &= ahead
        return job

    def named(self, name: str) -> Job | None:
        return self._jobs.get(name)

    def running(self) -> list[Job]:
        return [job for job in self._jobs.values() if job.running]

    def drop(self, name: str) -> None:
        if job := self._jobs.pop(name, None):
            job.cancelled = True

    def drop_unfinished(self, prefix: str) -> None:
        for name, job in list(self._jobs.items()):
            if name.startswith(prefix) and not job.finished.is_set():
                self.drop(name)

    def cancel(self) -> list[Job]:
        """Stop what runs. It stays stopped until `resume`, or until it is asked for anew."""
        stopped = self.running()
        for job in stopped:
            job.cancelled = True
        return stopped

    def stop(self) -> None:
        """Cancel everything, and allow a moment for clearing up, as after half a download."""
        deadline = time.monotonic() + 0.3
        for job in self.cancel():
            job.finished.wait(deadline - time.monotonic())

    def resume(self) -> None:
        for name in [name for name, job in self._jobs.items() if job.cancelled]:
            self.drop(name)

    def _run(self, job: Job, work: Callable[[], Any]) -> None:
        announced = time.monotonic()

        def watch(stage: str, done: int, total: int) -> None:
            nonlocal announced
            if job.cancelled:
                raise Cancelled
            if stage:
                slow = not total and stage != job.stage  # it may not report again for a while
                job.stage, job.share = stage, done / total if total else None
                if slow or time.monotonic() - announced > PULSE:
                    announced = time.monotonic()
                    self._announce(job)

        try:
            with watched(watch):
                value = work()
                if isinstance(value, Iterator):
                    for item in value:
                        job.value = [*(job.value or []), item]
                        self._announce(job)
                else:
                    job.value = value
        except Cancelled:
            pass
        except MemoryError:
            job.error = DataError("there is not enough memory for this")
        except BaseException as error:
            job.error = error
        job.finished.set()
        self._announce(job)


def raise_if_bug(job: Job) -> None:
    if job.error and not isinstance(job.error, KnnError):
        raise job.error

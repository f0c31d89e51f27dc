"""Keeping the test set as its files now are."""

import time
from typing import TYPE_CHECKING, Any

from textual.app import App

from knn_tui.core.errors import KnnError
from knn_tui.core.settings import Source
from knn_tui.tui.jobs import Job, Jobs

if TYPE_CHECKING:
    from knn_tui.tui.session import Session
    from knn_tui.tui.watching import Watcher


class Rereader:
    """A dialog may be about the sample that is on the screen, so that has its answer first."""

    def __init__(self, app: App[Any], jobs: Jobs) -> None:
        self._app, self._jobs = app, jobs
        self._session: Session | None = None
        self._watcher: Watcher | None = None

    @property
    def job(self) -> Job | None:
        return self._jobs.named("reread")

    def follow(self, session: Session, source: Source, read_at: float) -> None:
        from knn_tui.tui.watching import Watcher, watched_paths

        self._session, paths = session, watched_paths(session.bench, source)
        self._watcher = Watcher(paths, read_at, lambda: self._app.call_later(self._start))

    def stop(self) -> None:
        if self._watcher:
            self._watcher.stop()
        self._jobs.drop("reread")

    def _start(self) -> None:
        if self._session and (again := self._session.bench.read_test_again):
            if len(self._app.screen_stack) > 1:
                self._app.set_timer(0.3, self._start)
            else:
                self._jobs.get("reread", time.monotonic(), again)

    def finished(self, job: Job) -> None:
        session = self._session
        assert session
        if len(self._app.screen_stack) > 1:
            self._start()
        elif job.error:
            self._failed(session, job.error)
        elif job.value:
            try:  # here, since edits may have been made meanwhile
                session.take_reread(session.bench.reread(job.value))
            except KnnError as error:
                self._failed(session, error)
            else:
                session.tell("the test files changed, and were read again", "accent")

    @staticmethod
    def _failed(session: Session, error: BaseException) -> None:
        session.tell(f"the test files changed, but: {error}", "bad")

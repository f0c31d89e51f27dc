"""What the views have in common: following the session, and acting on the chosen sample."""

from collections.abc import Callable, Hashable
from typing import Any, ClassVar

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.files.cells import label_text
from knn_tui.output import pins
from knn_tui.output.models import DISPUTED
from knn_tui.output.text import abridged, say
from knn_tui.tui.dialogs.basic import Prompt
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import PIN, action_name, key
from knn_tui.tui.session import Sample, Session, Visit
from knn_tui.tui.widgets.lines import Lines

SAMPLE_KEYS = [
    key("r", "relabel", "relabel the sample", "relabel"),
    key("x", "exclude", "exclude the sample, or restore it", "exclude"),
    key("w", "sketch", "draw on a copy of the sample"),
]


DISPUTES_KEY = key("D", "disputes", "step through where your model and k-NN disagree", "disagree")


class View(Vertical, can_focus=True):
    """When the session or one of its STATE variables changes, `sync` asks for whatever results the
    view needs, and hands them to its widgets.
    """

    ABOUT: ClassVar[str]  # for the help page
    STATE: ClassVar[tuple[str, ...]] = ()
    HINTS: ClassVar[tuple[str, ...]] = ()  # that the bottom line keeps, if not all fit

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(id=name)
        self.session = session
        self.awaited: Job | None = None  # the job whose progress is on the screen
        self._notice = Lines(classes="notice")
        self._stale = False

    def compose(self) -> ComposeResult:
        yield from self.parts()
        yield self._notice

    def parts(self) -> ComposeResult:
        raise NotImplementedError

    def sync(self) -> str | None:
        """Return a notice, if there is nothing else to show."""
        raise NotImplementedError

    def needed_by(self, action: str) -> Job | None:
        """The job without whose result an action would do nothing, or the wrong thing."""
        return None

    def chosen(self) -> Sample | None:
        """The sample that relabelling, excluding and sketching apply to."""
        return None

    def pinned(self) -> pins.Subject | None:
        """What is on the screen, for a report."""
        return None

    def suggestion(self) -> str:
        """A label for it."""
        return ""

    def decided(self, saved: bool) -> None:
        """The chosen sample was to be relabelled or excluded."""

    async def back(self) -> bool:
        """Undo one level of drilling down, if there is one."""
        return False

    def wheel(self, by: int) -> None:
        """Answer the mouse wheel."""

    def enter(self) -> None:
        """Catch up with the sample that other views have gone to."""

    def leave(self) -> None:
        self.session.jobs.drop_unfinished(f"{self.id} ")

    def on_mount(self) -> None:
        for name in self.STATE:
            self.watch(self, name, self.invalidate, init=False)

    def on_resize(self) -> None:
        self.invalidate()

    def invalidate(self) -> None:
        """Any number of changes in a row cost one `sync`."""
        if not self._stale:
            self._stale = True
            self.call_next(self._sync)

    def _sync(self) -> None:
        self._stale, self.awaited = False, None
        if self.display:
            notice = self.sync()
            self._notice.display = notice is not None
            self._notice.show(say(notice or "", "dim"))

    def must_wait(self, pressed: str) -> bool:
        own: list[Any] = list(self.BINDINGS)
        actions = (action_name(binding) for binding in own if pressed in binding.key.split(","))
        action = "pin" if pressed == PIN else next(actions, None)
        job = self.needed_by(action) if action else None
        return bool(job and job.pending)

    def job(self, name: str, key: Hashable, work: Callable[[], Any], ahead: bool = False) -> Job:
        """Work on the current data that only this view wants."""
        return self.session.jobs.get(f"{self.id} {name}", (self.session.bench, key), work, ahead)

    def status(self, job: Job) -> str:
        self.awaited = job
        return job.status()

    async def visit(
        self,
        title: str,
        set_name: str,
        indexes: Array,
        position: int = 0,
        altered: Array | None = None,
    ) -> None:
        if len(indexes):
            session = self.session
            session.visit = Visit(
                title, set_name, indexes, str(self.id), position, altered, session.visit
            )
            await self.app.run_action("show('step')")

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.wheel(1)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.wheel(-1)

    def ask_label(
        self,
        title: str,
        accept: Callable[[str], object],
        value: str = "",
        parts_of: Callable[[str], list[str]] = lambda label: [label],
    ) -> None:
        """`parts_of` gives the classes that an answer stands for."""
        bench, proposed = self.session.bench, set[str]()
        known = {*bench.train.classes, *bench.test.classes, value}

        def checked(answer: str) -> None:
            if (label := label_text(answer)) is None:
                raise UsageError("type a label")
            if new := set(parts_of(label)) - known - proposed:  # more often than not, a slip
                proposed.update(new)
                raise UsageError(
                    f"{' '.join(sorted(new))} would be a new class: press Enter again to make it"
                )
            accept(label)

        self.app.push_screen(Prompt(title, class_sizes(bench.train), checked, value))

    def action_step(self, by: int) -> None:
        self.session.move(by)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "sketch":
            return "draw" in self.session.views
        return action not in ("disputes", "causes") or self.session.bench.has_model

    async def visit_rows(self, title: str, result: Evaluation, rows: Array) -> None:
        if len(rows):
            await self.visit(title, self.session.bench.tested_set, result.test.indexes[rows])
        else:
            self.session.tell(f"there is no sample where {title}", "accent")

    async def action_disputes(self) -> None:
        if result := self.session.run().value:
            await self.visit_rows(DISPUTED, result, np.flatnonzero(result.disputed))

    def action_relabel(self) -> None:
        if sample := self.chosen():
            session, data = self.session, self.session.data_of(sample)
            name, now = abridged(data.names[0], 30), data.labels[0] or "unlabelled"

            def relabel(label: str) -> None:
                self.decided(session.edit(lambda: session.bench.editor.relabel(*sample, label)))

            self.ask_label(
                f"Relabel {sample.set_name} sample {name}, now {now}", relabel, self.suggestion()
            )

    def action_exclude(self) -> None:
        if sample := self.chosen():
            editor = self.session.bench.editor
            self.decided(self.session.edit(lambda: editor.toggle_exclusion(*sample)))

    async def action_sketch(self) -> None:
        if sample := self.chosen():
            await self.app.run_action("show('draw')")
            draw: Any = self.screen.query_one("#draw")
            draw.start_from(sample)


def class_sizes(train: Dataset) -> str:
    sizes = zip(train.classes[:40], train.members, strict=False)
    listed = "  ".join(f"{label} ({len(rows):,})" for label, rows in sizes)
    return f"in training: {listed or 'nothing yet'}"


def clamped(value: int, count: int) -> int:
    return max(0, min(value, count - 1))

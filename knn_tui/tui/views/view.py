"""What the views have in common: asking for results, and acting on the chosen sample."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from textual import events
from textual.binding import Binding

from knn_tui.dataset import Array
from knn_tui.errors import UsageError
from knn_tui.layout.labels import label_text
from knn_tui.render.text import Block, centred, wrapped
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import key
from knn_tui.tui.session import Sample, Session, Visit
from knn_tui.tui.widgets.dialogs import Prompt
from knn_tui.tui.widgets.painted import Painted

SAMPLE_KEYS = [
    key("r", "relabel", "relabel the sample", "relabel"),
    key("x", "exclude", "exclude the sample, or restore it", "exclude"),
    key("w", "sketch", "draw on a copy of the sample"),
]


class View(Painted, can_focus=True):
    smallest = 76, 22  # in a smaller window the view only says so
    waiting = False  # whether the last painting showed the progress of a job

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def content(self, width: int, height: int) -> Block:
        raise NotImplementedError

    def chosen(self) -> Sample | None:
        """The sample that relabelling, excluding and sketching apply to."""
        return None

    async def back(self) -> bool:
        """Undo one level of drilling down, if there is one."""
        return False

    def scroll(self, by: int) -> None:
        """Answer the mouse wheel."""

    def leave(self) -> None:
        self.app.jobs.drop_unfinished(type(self).__name__)

    def paint(self, width: int, height: int) -> Block:
        self.waiting = False
        if width < self.smallest[0] or height + 2 < self.smallest[1]:
            return self.notice(
                "Window too small: it needs {}×{}".format(*self.smallest), width, height
            )
        return self.content(width, height)[:height]

    def hints(self) -> list[Binding]:
        own: list[Any] = list(self.BINDINGS)
        shared: list[Any] = list(self.app.BINDINGS)
        shared = [replace(binding, action=f"app.{binding.action}") for binding in shared]
        own, shared = ([b for b in each if b.show and b.description] for each in (own, shared))
        return own[:3] + shared[:2] + own[3:] + shared[2:]

    def job(self, name: str, key: Hashable, work: Callable[[], Any], ahead: bool = False) -> Job:
        """Work on the current data that only this view wants."""
        return self.app.jobs.get(
            f"{type(self).__name__} {name}", (self.session.bench, key), work, ahead
        )

    def status(self, job: Job) -> str:
        self.waiting = True
        return job.status()

    def notice(self, text: str, width: int, height: int) -> Block:
        return centred(wrapped(text, min(width, 64), "dim"), width, height)

    async def visit(
        self, title: str, role: str, ids: Array, position: int = 0, altered: Array | None = None
    ) -> None:
        if len(ids):
            session = self.session
            session.visit = Visit(title, role, ids, self.app.tab, position, altered, session.visit)
            await self.app.action_show("step")

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.scroll(1)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.scroll(-1)

    def ask_label(self, title: str, accept: Callable[[str], object], value: str = "") -> None:
        def checked(answer: str) -> None:
            if (label := label_text(answer)) is None:
                raise UsageError("type a label")
            accept(label)

        classes = self.session.bench.train.classes
        self.app.push_screen(
            Prompt(title, f"labels in use: {' '.join(classes[:30])}", checked, value)
        )

    def suggestion(self) -> str:
        return ""

    def action_step(self, by: int) -> None:
        self.session.move(by)
        self.redraw()

    def action_relabel(self) -> None:
        if sample := self.chosen():
            data, editor = self.session.data_of(sample), self.session.bench.editor
            title = f"Relabel {sample.role} sample {data.names[0]}, now {data.labels[0] or '-'}"
            self.ask_label(
                title,
                lambda label: self.app.edit(lambda: editor.relabel(*sample, label)),
                self.suggestion(),
            )

    def action_exclude(self) -> None:
        if sample := self.chosen():
            self.app.edit(lambda: self.session.bench.editor.toggle_exclusion(*sample))

    async def action_sketch(self) -> None:
        if sample := self.chosen():
            await self.app.action_show("draw")
            draw: Any = self.app.view
            draw.start_from(self.session.data_of(sample), sample.role)


def clamped(value: int, count: int) -> int:
    return max(0, min(value, count - 1))

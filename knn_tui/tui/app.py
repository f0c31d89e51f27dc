"""The app: wiring between keys, views, dialogs and background jobs.

Until the first frame is out, nothing here imports NumPy, a view or a dialog.
"""

import gc
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from rich.style import Style
from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.filter import LineFilter
from textual.message import Message
from textual.screen import Screen

from knn_tui.errors import KnnError, UsageError
from knn_tui.progress import spare_a_core
from knn_tui.render.text import Block, centred, inert, say
from knn_tui.settings import STYLES, Settings, Source
from knn_tui.terminal import has_colour, is_unicode
from knn_tui.tui.jobs import Job, Jobs, raise_if_bug
from knn_tui.tui.keys import cycled, documented, key
from knn_tui.tui.palette import AsciiFilter, Palette
from knn_tui.tui.typeahead import Typeahead
from knn_tui.tui.views import VIEWS, view_class
from knn_tui.tui.widgets.bars import BottomBar, TopBar
from knn_tui.tui.widgets.painted import Painted

if TYPE_CHECKING:
    from knn_tui.tui.session import Session
    from knn_tui.tui.views.view import View
    from knn_tui.workbench import Workbench


class JobChanged(Message):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job


class Splash(Painted):
    def paint(self, width: int, height: int) -> Block:
        return centred([say("opening the data…", "dim")], width, height)


class KnnApp(App[BaseException | None]):
    TITLE = "knn-tui"
    CSS_PATH = "app.tcss"
    COMMAND_PALETTE_BINDING = "colon"
    BINDINGS = [
        key("1", "show('step')", "go to a view", shown="1-7"),
        *(key(str(n), f"show('{name}')") for n, name in enumerate(VIEWS, 1) if n > 1),
        key("plus,equals_sign", "k(1)", "raise or lower k", "k", "+ -"),
        key("minus,underscore", "k(-1)"),
        key("m", "choose('metric')", "choose the metric", "metric"),
        key("v", "choose('vote')", "choose the decision rule", "vote"),
        key("p", "choose('prototypes')", "choose the prototypes", "prototypes"),
        key("comma", "more", "set k, ties, rejection, priors or centres", shown=","),
        key("s", "style", "next drawing style", "style"),
        key("o", "open", "open another data set", "open"),
        key("u", "undo", "undo or redo an edit", shown="u U"),
        key("U", "redo"),
        key("escape", "back", "go back; cancel or resume running work", shown="Esc"),
        key("colon,ctrl+p", "command_palette", "command palette, and themes", shown=":"),
        key("question_mark", "help", "help", shown="?"),
        key("q", "quit", "quit", shown="q Ctrl+C"),
        Binding("ctrl+c", "quit", priority=True),
    ]

    def __init__(
        self, source: Source, settings: Settings, style: str = "auto", theme: str | None = None
    ) -> None:
        # Told at construction, Textual leaves the terminal's own colours alone under NO_COLOR.
        super().__init__(ansi_color=None if has_colour() else True)
        if theme and theme not in self.available_themes:
            raise UsageError(f"no theme is named {theme}; try {', '.join(self.available_themes)}")
        self.theme = theme if theme and has_colour() else "ansi-dark"
        self.animation_level = "none"
        self.source, self._settings, self.drawing_style = source, settings, style
        self.jobs = Jobs(lambda job: self.post_message(JobChanged(job)))
        self.session: Session | None = None
        self.views: dict[str, View] = {}
        self.tab = "step"
        self.message: tuple[str, str] | None = None  # text and role; it lasts until the next key
        self.typeahead = Typeahead(self, self._deliver)
        self._bars = TopBar(), BottomBar()
        self._opening: Job | None = None
        self._ascii = [] if is_unicode() else [AsciiFilter()]

    @property
    def settings(self) -> Settings:
        return self.session.settings if self.session else self._settings

    @property
    def view(self) -> "View | None":
        return self.views.get(self.tab)

    @cached_property
    def palette(self) -> Palette:
        if self.native_ansi_color:
            return Palette(Style(), None)
        colours = self.theme_variables
        return Palette(
            Style(color=colours["foreground"][:7], bgcolor=colours["background"][:7]), colours
        )

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def compose(self) -> ComposeResult:
        yield from (*self._bars, Splash())

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._recolour)
        self.call_after_refresh(self.open, self.source)

    def on_unmount(self) -> None:
        self.jobs.stop()

    def _recolour(self, _theme: object) -> None:
        self.__dict__.pop("palette", None)
        self.redraw()

    def open(self, source: Source) -> None:
        """The data that is open stays open until the new data has been read."""
        settings, first = self.settings, self.session is None

        def work() -> "Workbench":
            from knn_tui.tui.session import SPARE_NEIGHBOURS
            from knn_tui.workbench import Workbench

            bench = Workbench.open(source, SPARE_NEIGHBOURS)
            if first:
                bench.check(settings)
                gc.freeze()  # what was imported stays, and need never hold up a key to be collected
            view_class("step")
            return bench

        self.jobs.drop("open")
        self._opening = self.jobs.get("open", source, work)

    async def on_job_changed(self, event: JobChanged) -> None:
        job = event.job
        raise_if_bug(job)
        if job is self._opening and job.finished.is_set():
            self._opening = None
            await self._opened(job)
        if (not job.ahead and (job.finished.is_set() or job.value)) or (
            self.view and self.view.waiting
        ):
            self.redraw()
        elif not job.ahead:
            self._bars[1].redraw()

    async def _opened(self, job: Job) -> None:
        from knn_tui.tui.session import Session

        if job.value is None:
            if self.session is None:
                self.exit(job.error)
            elif job.error:
                self.complain(job.error)
            return
        first = self.session is None
        await self.screen_stack[0].remove_children("View, Splash")
        self.views.clear()
        self.source, self.session = job.key, Session(job.value, self.settings, self.jobs)
        self.session.change()
        await self.action_show(self.tab)
        if first:  # keys that were typed while the data loaded now take effect
            self.run_worker(self.typeahead.run())
        for note in job.value.notes:
            self.notify(inert(note), markup=False, timeout=8)

    def redraw(self) -> None:
        for widget in (*self._bars, self.view):
            if widget:
                widget.redraw()

    def tell(self, text: str, role: str = "good") -> None:
        self.message = text, role
        self.redraw()

    def complain(self, error: BaseException) -> None:
        self.notify(inert(str(error)), markup=False, severity="error", timeout=10)

    def change(self, **changes: Any) -> None:
        if self.session:
            wanted = changes.get("k", self.settings.k)
            self.session.change(**changes)
            if wanted > self.settings.k:
                self.tell(f"k can be at most {self.settings.k} with this data and metric", "warn")
            self.redraw()

    def edit(self, make: Callable[[], str]) -> bool:
        """Make an edit, and acknowledge it only once it is saved."""
        assert self.session
        try:
            done = make()
        except UsageError as error:
            self.tell(str(error), "warn")
        except KnnError as error:
            self.complain(KnnError(f"not saved: {error}"))
        else:
            self.session.take_edits()
            self.tell(done)
            return True
        return False

    async def on_event(self, event: events.Event) -> None:
        urgent = ("ctrl+c",) if self.session else ("ctrl+c", "q")
        if isinstance(event, events.Key) and not event.is_forwarded and event.key not in urgent:
            self.typeahead.keys.put_nowait(event)
        else:
            await self._deliver(event)

    async def _deliver(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            spare_a_core(0.5)
            if self.message:
                self.message = None
                self._bars[1].redraw()
        await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.session is not None or action == "quit"

    async def action_show(self, name: str) -> None:
        assert self.session
        if self.view and name != self.tab:
            self.view.leave()
        self.tab = name
        if name not in self.views:
            self.views[name] = view_class(name)(self.session)
            await self.screen_stack[0].mount(self.views[name])
        for other, view in self.views.items():
            view.display = other == name
        self.screen_stack[0].set_focus(self.views[name])
        self.redraw()

    def action_k(self, by: int) -> None:
        if self.settings.prototypes == "centroids":
            self.tell("with centroids the nearest centre decides, whatever k is", "warn")
        else:
            self.change(k=max(1, self.settings.k + by))

    def action_choose(self, setting: str) -> None:
        from knn_tui.tui import setting_dialogs

        self.push_screen(setting_dialogs.picker(self, setting))

    def action_ask(self, setting: str) -> None:
        from knn_tui.tui import setting_dialogs

        self.push_screen(setting_dialogs.prompt(self, setting))

    def action_more(self) -> None:
        from knn_tui.tui import setting_dialogs

        self.push_screen(setting_dialogs.more(self))

    def action_open(self) -> None:
        from knn_tui.tui import setting_dialogs

        self.push_screen(setting_dialogs.opener(self))

    def action_style(self) -> None:
        self.drawing_style = cycled(STYLES, self.drawing_style)
        self.tell(f"style {self.drawing_style}: {STYLES[self.drawing_style].summary}", "accent")

    def action_undo(self) -> None:
        assert self.session
        self.edit(self.session.bench.editor.undo)

    def action_redo(self) -> None:
        assert self.session
        self.edit(self.session.bench.editor.redo)

    async def action_back(self) -> None:
        if not (self.view and await self.view.back()) and not self.jobs.cancel():
            self.jobs.resume()
        self.clear_notifications()
        self.redraw()

    def action_help(self) -> None:
        from knn_tui.tui.help import help_page

        self.push_screen(help_page(self))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Whatever has a key in this view, the views themselves, and themes."""
        for owner in filter(None, (self.view, self)):
            for binding in documented(owner):
                if binding.action.partition("(")[0] not in ("show", "move", "command_palette"):
                    run = partial(self.run_action, binding.action, owner)
                    yield SystemCommand(binding.tooltip, f"key: {binding.key_display}", run)
        for name in VIEWS:
            yield SystemCommand(f"{name} view", VIEWS[name], partial(self.action_show, name))
        if has_colour():
            yield SystemCommand("theme", "change the colours", self.action_change_theme)

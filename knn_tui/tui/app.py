"""The app: it opens data, shows one view at a time, and passes keys and news to where they belong.

Until the first frame is out, nothing here imports NumPy, a view or a dialog.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.command import CommandPalette
from textual.filter import LineFilter
from textual.message import Message
from textual.widgets import ContentSwitcher, Static, Tabs

from knn_tui.core.errors import Ambiguous, KnnError, OnlyToClassify, UsageError
from knn_tui.core.progress import spare_a_core
from knn_tui.core.settings import PROTOTYPES, STYLES, Settings, Source
from knn_tui.output.terminal import has_colour, has_many_colours, is_unicode
from knn_tui.tui import graphics, memory, saving
from knn_tui.tui.commands import Command, bound_commands, provider_of
from knn_tui.tui.jobs import Job, Jobs, raise_if_bug
from knn_tui.tui.key_queue import KeyQueue
from knn_tui.tui.keys import PIN, cycled, key
from knn_tui.tui.rereader import Rereader
from knn_tui.tui.styling import AsciiFilter
from knn_tui.tui.tabs import NEEDS, VIEWS, view_class
from knn_tui.tui.textual_internals import write_to_terminal
from knn_tui.tui.widgets.bars import Hints, StatusBar, TopBar

if TYPE_CHECKING:
    from knn_tui.output.pins import Pin
    from knn_tui.tui.dialogs.columns import Columns
    from knn_tui.tui.opening import Opened
    from knn_tui.tui.session import Session
    from knn_tui.tui.views.view import View


class JobChanged(Message):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job


class KnnApp(App[BaseException | None]):
    TITLE = "knn-tui"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = "Input, Options, Scroller, VerdictTable"
    HORIZONTAL_BREAKPOINTS = [(0, "-cramped"), (60, "-narrow"), (110, "-wide"), (170, "-vast")]
    VERTICAL_BREAKPOINTS = [(0, "-flat"), (20, "-short"), (34, "-tall"), (52, "-towering")]
    COMMAND_PALETTE_BINDING = "colon"
    BINDINGS = [
        key("1", "show('step')", "go to a view", shown=f"1-{len(VIEWS)}"),
        *(key(str(n), f"show('{name}')") for n, name in enumerate(VIEWS, 1) if n > 1),
        key("o", "open", "open other data: your files, or the book's digits", "open"),
        key(
            "plus,equals_sign",
            "k(1)",
            "raise or lower k, the number of neighbours that vote",
            "k",
            "+ -",
        ),
        key("minus,underscore", "k(-1)"),
        key("m", "dialog('metric')", "choose the metric: how distance is measured", "metric"),
        key(PIN, "pin", "pin what is on the screen, for the report", "pin", "*"),
        key("X", "report", "write the report, as one HTML file", "report"),
        key("v", "dialog('vote')", "choose the decision rule", "vote"),
        key("p", "dialog('prototypes')", "choose the prototypes", "prototypes"),
        key(
            "comma", "dialog('more')", "set k, scale, ties, rejection, priors or centres", shown=","
        ),
        key("i", "describe", "how the data was read; a table's columns and their roles", "data"),
        key("s", "style", "next drawing style", "style"),
        key("C", "capture", "save the screen as an SVG file"),
        key("u", "undo", "undo or redo an edit", shown="u U"),
        key("U", "redo"),
        key("escape", "back", "go back; cancel or resume running work", shown="Esc"),
        key("colon,ctrl+p", "command_palette", "command palette, and themes", shown=":"),
        key("question_mark", "help", "help", "help", "?"),
        key("q", "quit", "quit", "quit", "q"),
        Binding("ctrl+c", "quit", priority=True, show=False),
    ]

    def __init__(
        self,
        source: Source,
        chosen: dict[str, Any] | None = None,
        style: str | None = None,
        theme: str | None = None,
    ) -> None:
        """`chosen` settings, and a style or theme that is given, win over what is remembered."""
        # Told at construction, Textual leaves the terminal's own colours alone under NO_COLOR.
        super().__init__(ansi_color=None if has_colour() else True)
        if theme and theme not in self.available_themes:
            raise UsageError(f"no theme is named {theme}; try {', '.join(self.available_themes)}")
        for name in ("ansi-dark", "ansi-light"):  # their green accent would read as "right"
            own = replace(self.available_themes[name], primary="ansi_cyan", accent="ansi_magenta")
            self.register_theme(own)
        theme = theme or memory.theme()
        self.theme = theme if theme in self.available_themes and has_colour() else "ansi-dark"
        self.animation_level = "none"
        self.source, self._chosen, self._given_style = source, chosen or {}, style
        self.jobs = Jobs(lambda job: self.post_message(JobChanged(job)))
        self.keys = KeyQueue(self, self._deliver, self._must_wait)
        self.session: Session | None = None
        self.views: dict[str, View] = {}
        self.tab = "step"
        self.pins: list[Pin] = []  # they outlast the data that they are of
        self._top, self._status = TopBar(), StatusBar()
        self._opening: Job | None = None
        self._columns: Columns | None = None  # while that dialog is open
        self._rereader = Rereader(self, self.jobs)
        self._ascii = [] if is_unicode() else [AsciiFilter()]
        self.terminal = graphics.Terminal()

    @property
    def view(self) -> View | None:
        return self.views.get(self.tab)

    def compose(self) -> ComposeResult:
        yield self._top
        with ContentSwitcher(initial="opening"):
            yield Static("opening the data…", id="opening")
        yield self._status
        yield Hints(show_command_palette=False)
        yield Static("The window is too small: it needs 60×20.", id="too-small")

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self._restyle())
        if (
            self.terminal.is_worth_asking
            and self._given_style in (None, "auto")
            and sys.platform != "win32"
        ):
            write_to_terminal(self, graphics.QUESTIONS)
        self._opening = Job(self.source)  # so that keys wait from the start
        self.call_after_refresh(self.open, self.source)
        self.run_worker(self.keys.run())

    def on_unmount(self) -> None:
        self.clear_up()

    def clear_up(self) -> None:
        self._leave_data()
        self.jobs.stop()

    # Opening data

    def open(self, source: Source) -> None:
        """The data that is open stays open until the new data has been read."""
        chosen = None if self.session else self._chosen
        is_same_training = replace(source, test=()) == replace(self.source, test=())
        learnt = (
            self.session.bench.learnt if self.session and is_same_training and source.test else None
        )

        def work() -> Opened:
            from knn_tui.tui.opening import opened

            return opened(source, chosen, learnt)

        self.jobs.drop("open")
        self._opening = self.jobs.get("open", source, work)

    async def _opened(self, job: Job) -> None:
        if job.value:
            await self._start_session(job.key, job.value)
        elif isinstance(job.error, OnlyToClassify) and (job.key.train or job.key.data):
            self.open(
                replace(job.key, data=None, train=None, test=(job.key.train or job.key.data,))
            )
        elif isinstance(job.error, Ambiguous) and job.error.alternatives:
            from knn_tui.tui.dialogs.readings import Readings

            self.keys.drop_waiting()  # they were typed before there was a question
            await self.push_screen(Readings(job.error, self._look()), partial(self._answered, job))
        else:
            self._not_opened(job)
        self._opening = None if self._opening is job else self._opening

    def _answered(self, job: Job, options: dict[str, Any] | None) -> None:
        if options:
            self.open(replace(job.key, **options))
        else:
            self._not_opened(job)

    def _not_opened(self, job: Job) -> None:
        self.keys.drop_waiting()  # they were meant for the new data
        if self.session is None:
            self.exit(job.error)
        elif job.error and self._columns:
            self._columns.refuse(str(job.error))
        elif job.error:
            self.tell(str(job.error), "bad")

    async def _start_session(self, source: Source, opened: Opened) -> None:
        from knn_tui.tui.session import Session

        bench, read_at, alphabet = opened
        self._leave_data()
        spare_a_core(0.5)  # for the first screen
        before, place = self.session, memory.recall(source)
        chosen = {} if before else self._chosen
        settings = Settings.chosen(before.place()["settings"] if before else chosen)
        style = self._given_style or (before.look.style if before else place.get("style"))
        switcher = self.query_one(ContentSwitcher)
        switcher.current = "opening"
        await switcher.remove_children("View")
        self.views.clear()
        self.source = source
        self.session = Session(bench, settings, self.jobs, self._changed, self.tell, alphabet)
        self.session.return_to(place, chosen)
        self.session.look = self._look(style if style in list(STYLES) else "auto")
        self._top.show_data(source.main_path)
        usual = "map" if len(bench.train.column_names) == 2 and not before else self.tab
        if bench.is_mostly_pages:
            usual = "page"
        views = self.session.views
        view = next(each for each in (place.get("view"), usual, "step") if each in views)
        await self.action_show(view if self.session.can_classify else "draw")
        if notes := bench.notes or (bench.summaries if source.main_path else []):
            more = f" (and {len(notes) - 1} more)" if len(notes) > 1 else ""
            self.tell(notes[0] + more, "note")
        self._rereader.follow(self.session, source, read_at)

    def _leave_data(self) -> None:
        self._rereader.stop()
        if self.session:
            looks = {"view": self.tab, "style": self.session.look.style}
            theme = self.theme if has_colour() else memory.theme()
            memory.remember(self.source, self.session.place() | looks, theme)

    # News

    async def on_job_changed(self, event: JobChanged) -> None:
        job = event.job
        raise_if_bug(job)
        if job.finished.is_set() and not job.handled:
            job.handled = True
            if job is self._opening:
                await self._opened(job)
            elif job is self._rereader.job:
                self._rereader.finished(job)
            elif job is self.jobs.named("save") and not job.cancelled:
                self._saved(job)
        if job.ahead or job.prompt:
            return
        if job.finished.is_set() or job.value or (self.view and self.view.awaited is job):
            self._changed()
        else:
            self._show_status()

    def _changed(self) -> None:
        if self._columns and self.session:
            self._columns.follow(self.session, self.source)
        if self.view:
            self.view.invalidate()
            self.view.call_next(self._show_status)  # in the view's frame, rather than one before
        else:
            self._show_status()

    def _show_status(self) -> None:
        running = [job for job in self.jobs.running() if job.stage and not job.ahead]
        self._status.show_work(
            running[-1] if running else None, self.keys.stuck * self.keys.waiting
        )
        if self.session:
            self._top.show_views(self.session.views)
            self._status.show_settings(self.session.settings, self.session.bench.editor.applied)

    def tell(self, text: str, role: str = "good") -> None:
        """It stays until the next key, and covers nothing."""
        self._status.show_message(text, role)

    def _look(self, style: str | None = None) -> Any:
        from knn_tui.output.pictures import Look

        style = style or (self.session.look.style if self.session else self._given_style or "auto")
        cell = self.terminal.cell if style == "auto" and has_colour() else None
        return Look(style, has_many_colours(), not self.current_theme.dark, cell)

    def _restyle(self, style: str | None = None) -> None:
        if self.session:
            self.session.look = self._look(style)
            self._changed()

    # Keys

    def keys_in(self, typed: str) -> str:
        """Called from the driver's thread, with whatever the terminal sends."""
        before, keys = self.terminal.cell, self.terminal.without_answers(typed)
        if self.terminal.cell != before:
            self.call_later(self._restyle)
        return keys

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key) or event.is_forwarded or event.key == "ctrl+c":
            await self._deliver(event)
        elif event.key == "q" and (self.keys.stuck or (self._opening and not self.session)):
            self.exit()
        elif event.key == "escape" and self.keys.stuck:
            self.keys.drop_waiting()
            self.jobs.cancel()
            self.tell("cancelled, and so were the keys that waited for it", "warn")
            self._changed()
        else:
            self.keys.put(event)

    def _must_wait(self, key: str) -> bool:
        if isinstance(self.screen, CommandPalette):
            return key == "enter" and any(
                w.node is self.screen and not w.is_finished for w in self.workers
            )
        if len(self.screen_stack) > 1:  # a second role must build on the first
            return self.screen is self._columns and bool(
                self._opening and not self._opening.cancelled
            )
        if self._opening:
            return not self._opening.cancelled and (key != "escape" or not self.session)
        return bool(self.view and self.view.must_wait(key))

    async def _deliver(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded:
            spare_a_core(0.5)
            self._status.show_message("")
        await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self.session and not self.session.can_classify:
            return action not in ("k", "dialog", "describe", "pin", "report", "undo", "redo")
        return self.session is not None or action == "quit"

    # Actions

    async def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        name = str(event.tab.id)
        if self.session and name == event.tabs.active != self.tab:
            await self.action_show(name)

    async def action_show(self, name: str) -> None:
        assert self.session
        if name != "draw" and not self.session.can_classify:
            self.tell("first draw and add two different glyphs", "warn")
            name = "draw"
        if name not in self.session.views:
            self.tell(f"{name.title()} needs {NEEDS[name]}", "warn")
            return
        if self.view and name != self.tab:
            self.view.leave()
        self.tab, switcher = name, self.query_one(ContentSwitcher)
        with self.batch_update():
            if name not in self.views:
                self.views[name] = view_class(name)(self.session, name)
                await switcher.add_content(self.views[name])
            switcher.current = self.query_one(Tabs).active = name
            self.screen_stack[0].set_focus(self.views[name])
            self.views[name].enter()
            self._changed()

    def action_k(self, by: int) -> None:
        assert self.session
        settings = self.session.settings
        if PROTOTYPES[settings.prototypes].nearest_decides:
            self.tell(f"with {settings.prototypes} the nearest decides, whatever k is", "warn")
        else:
            self.session.change(k=max(1, settings.k + by))

    def action_dialog(self, setting: str) -> None:
        from knn_tui.tui.dialogs.settings import dialog_for

        assert self.session
        self.push_screen(dialog_for(setting, self.session))

    def action_open(self) -> None:
        from knn_tui.tui.dialogs.opening import opener

        self.push_screen(opener(self.source, self.open))

    def action_describe(self) -> None:
        from knn_tui.tui.dialogs.columns import Columns
        from knn_tui.tui.dialogs.pages import data_page

        assert self.session
        if self.session.bench.schema:
            self._columns = Columns(self.session, self.source, self.open)
            self.push_screen(self._columns, lambda _: setattr(self, "_columns", None))
        else:
            self.push_screen(data_page(self.session, self.size.width))

    def action_help(self) -> None:
        from knn_tui.tui.dialogs.pages import help_page

        self.push_screen(help_page(self.tab, self))

    def action_style(self) -> None:
        assert self.session
        self._restyle(style := cycled(STYLES, self.session.look.style))
        self.tell(f"style {style}: {STYLES[style].summary}", "accent")

    def action_capture(self) -> None:
        try:
            self.tell(f"saved {saving.save_screen(self.export_screenshot(), self.tab)}")
        except KnnError as error:
            self.tell(f"not saved: {error}", "bad")

    def action_pin(self) -> None:
        from knn_tui.output.pins import Pin
        from knn_tui.tui.dialogs.basic import Prompt

        if not (subject := self.view and self.view.pinned()):
            self.tell("there is nothing here to pin yet", "warn")
            return

        def pin(remark: str) -> None:
            self.pins.append(Pin(subject, remark))
            self.tell(f"pinned as figure {len(self.pins)}; X writes the report")

        self.push_screen(Prompt("Pin this for the report", "add a remark, if you like", pin))

    def action_report(self) -> None:
        assert self.session
        work = partial(
            saving.save_report,
            self.session.bench,
            self.session.settings,
            self.source,
            list(self.pins),
        )
        self.tell("writing the report…", "accent")
        self.jobs.get("save", time.monotonic(), work)

    def _saved(self, job: Job) -> None:
        if job.value:
            self.tell(f"saved {job.value}")
        else:
            self.tell(f"not saved: {job.error}", "bad")

    def action_undo(self) -> None:
        assert self.session
        self.session.edit(self.session.bench.editor.undo)

    def action_redo(self) -> None:
        assert self.session
        self.session.edit(self.session.bench.editor.redo)

    async def action_back(self) -> None:
        if not (self.view and await self.view.back()) and not self.jobs.cancel():
            self.jobs.resume()
        self._changed()

    def action_command_palette(self) -> None:
        self.push_screen(
            CommandPalette([provider_of(self._commands)], placeholder="Type to search")
        )

    def _commands(self) -> Iterator[Command]:
        yield from bound_commands(self, self.view)
        for number, (name, summary) in enumerate(VIEWS.items(), 1):
            if self.session and name in self.session.views:
                yield Command(
                    f"{name} view: {summary}", str(number), partial(self.action_show, name)
                )
        if has_colour():
            yield Command("change the theme", "", self.action_change_theme)

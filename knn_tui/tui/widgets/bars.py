"""The lines around every view: tabs above; messages, work, settings and hints below."""

import os
from pathlib import Path
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer, Input, ProgressBar, Tab, Tabs

from knn_tui.core.settings import Settings
from knn_tui.output.text import Line, abridged, joined, say, width_of
from knn_tui.tui.jobs import Job
from knn_tui.tui.tabs import VIEWS
from knn_tui.tui.textual_internals import FooterKey
from knn_tui.tui.widgets.lines import Lines

_DIALOGS = ("k", "metric", "vote")  # for the first parts of the settings; the rest have `more`


class ViewTabs(Tabs, can_focus=False):
    pass


class TopBar(Horizontal):
    _names: list[str] | None = None

    def compose(self) -> ComposeResult:
        yield ViewTabs(*(Tab(f"{n} {name.title()}", id=name) for n, name in enumerate(VIEWS, 1)))
        yield Lines(id="data-name")

    def show_data(self, path: str | None) -> None:
        name = Path(path).resolve().name if path else "bundled digits"
        self.query_one(Lines).show(say(abridged(name, 30), "dim", "app.describe"))

    def show_views(self, names: list[str]) -> None:
        """The others are hidden, and each keeps its number."""
        if names != self._names:
            self._names = names
            for tab in self.query(Tab):
                tab.display = tab.id in names


class StatusBar(Vertical):
    """A message that is too long for its place gets lines of its own, which push the view up."""

    def __init__(self) -> None:
        super().__init__()
        self._banner, self._message = Lines(id="banner"), Lines(id="message")
        self._progress: ProgressBar | None = None  # it costs time, and is often never needed
        self._settings = Lines(id="settings")
        self._told: Line = []
        self._working: Line = []
        self._note: Line = []

    def compose(self) -> ComposeResult:
        yield self._banner
        with Horizontal():
            yield self._message
            yield self._settings

    def show_message(self, text: str, role: str = "") -> None:
        """A `note` is about the data. It gives way to progress, and `i` has the whole of it."""
        if not (text or self._told or self._note):
            return
        self._told = self._note = []
        if role == "note":
            place, _, said = text.partition(": ")
            shown = said if said and os.path.lexists(place) else text
            self._note = say("i for more: ", "title", "app.describe") + say(
                shown, "warn", "app.describe"
            )
        elif text:
            self._told = say(text, role)
        own_lines = width_of(self._told) > self._message.size.width
        self._banner.display = own_lines
        self._banner.show(self._told if own_lines else [], layout=own_lines)
        self._told = say("") if own_lines else self._told
        self._message.show(self._told or self._working or self._note)

    def show_work(self, job: Job | None, held_keys: int) -> None:
        waiting = f", {held_keys} waiting key{'s' * (held_keys > 1)}" if held_keys else ""
        self._working = (
            say(f"{job.status()}{waiting}", "warn") + say(" Esc cancels", "dim") if job else []
        )
        share = job and job.share
        if share is not None and self._progress is None:
            self._progress = ProgressBar(1, show_eta=False)
            self.query_one(Horizontal).mount(self._progress, before=0)
        if self._progress:
            self._progress.display = share is not None
            self._progress.update(progress=share or 0)
        self._message.show(self._told or self._working or self._note)

    def show_settings(self, settings: Settings, edits: int) -> None:
        dialogs = iter(_DIALOGS)
        parts = [
            say(part, "accent", f"app.dialog('{next(dialogs, 'more')}')")
            for part in settings.describe()
        ]
        if edits:
            parts.insert(0, say(f"{edits} edit{'s' * (edits > 1)}", "warn", "app.describe"))
        line = joined(parts, say(" · ", "dim"))
        self._settings.show(line, layout=width_of(line) != self._settings.size.width)


class Hints(Footer):
    """The stock footer, with only as many keys as fit. Help and quitting always do."""

    _shown: list[Binding] = []

    def _fitting(self) -> list[Binding]:
        if self.screen.focused is None:
            return self._shown
        if isinstance(self.screen.focused, Input):
            return []
        bindings = [
            each.binding for each in self.screen.active_bindings.values() if each.binding.show
        ]
        bindings = list({binding.description: binding for binding in reversed(bindings)}.values())[
            ::-1
        ]
        room, kept = self.screen.size.width, []
        first = ("help", "quit", *getattr(self.screen.focused, "HINTS", ()))
        for binding in sorted(
            bindings, key=lambda each: (*first, each.description).index(each.description)
        ):
            if (room := room - len(f" {binding.key_display} {binding.description} ")) >= 0:
                kept.append(binding)
        return [binding for binding in bindings if binding in kept]

    def compose(self) -> ComposeResult:
        self.styles.grid_size_columns = len(self._shown) or 1
        for each in self._shown:
            yield FooterKey(each.key, each.key_display or "", each.description, each.action)

    def bindings_changed(self, screen: Screen[Any]) -> None:
        """Composing anew takes longer than a whole step, so it is done only for other keys."""
        if (
            self.is_attached
            and screen is self.screen
            and (fitting := self._fitting()) != self._shown
        ):
            self._shown = fitting
            self.set_timer(0.05, self.recompose)  # after the view itself

    def on_resize(self) -> None:
        self.bindings_changed(self.screen)

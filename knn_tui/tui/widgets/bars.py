"""The lines around every view: tabs above; messages, work, settings and hints below."""

from pathlib import Path

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Footer, ProgressBar, Tab, Tabs

from knn_tui.render.text import abridged, joined, say, width_of
from knn_tui.settings import Settings
from knn_tui.tui.jobs import Job
from knn_tui.tui.tabs import VIEWS
from knn_tui.tui.widgets.lines import Lines

_DIALOGS = ("k", "metric", "vote")  # for the first parts of the settings; the rest have `more`


class ViewTabs(Tabs, can_focus=False):
    pass


class TopBar(Horizontal):
    def compose(self) -> ComposeResult:
        yield ViewTabs(*(Tab(f"{n} {name.title()}", id=name) for n, name in enumerate(VIEWS, 1)))
        yield Lines(id="data-name")

    def show_data(self, path: str | None) -> None:
        name = Path(path).resolve().name if path else "bundled digits"
        self.query_one(Lines).show(say(abridged(name, 30), "dim", "app.describe"))


class StatusBar(Vertical):
    """A message that is too long for its place gets lines of its own, which push the view up."""

    def __init__(self) -> None:
        super().__init__()
        self._banner, self._message = Lines(id="banner"), Lines(id="message")
        self._progress = ProgressBar(1, show_eta=False)
        self._settings = Lines(id="settings")
        self._told, self._working = "", say("")

    def compose(self) -> ComposeResult:
        yield self._banner
        with Horizontal():
            yield self._progress
            yield self._message
            yield self._settings

    def show_message(self, text: str, role: str = "") -> None:
        if not (text or self._told):
            return
        self._told, room = text, self._message.size.width
        if role == "note":  # the whole of it is on the page about the data
            text = text.partition(": ")[2] if Path(text.partition(": ")[0]).is_absolute() else text
            line = say("i", "title", "app.describe") + say(f" {text}", "warn", "app.describe")
        else:
            line = say(text, role) if text else self._working
        self._banner.display = own_lines = bool(text) and role != "note" and cell_len(text) > room
        self._banner.show(line if own_lines else [], layout=own_lines)
        self._message.show([] if own_lines else line)

    def show_work(self, job: Job | None, held_keys: int) -> None:
        waiting = f", {held_keys} waiting key{'s' * (held_keys > 1)}" if held_keys else ""
        self._working = (
            say(f"{job.status()}{waiting}", "warn") + say(" Esc cancels", "dim") if job else []
        )
        self._progress.display = bool(job and job.share is not None)
        if job and job.share is not None:
            self._progress.update(progress=job.share)
        if not self._told:
            self._message.show(self._working)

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

    def compose(self) -> ComposeResult:
        keys = list(super().compose())
        kept = {key for key in keys if key.action in ("help", "quit")}  # type: ignore[attr-defined]
        room = self.screen.size.width
        for key in sorted(keys, key=lambda key: key not in kept):
            if (room := room - len(f" {key.key_display} {key.description} ")) >= 0:  # type: ignore[attr-defined]
                kept.add(key)
        self.styles.grid_size_columns = len(kept)
        return [key for key in keys if key in kept]

    def on_resize(self) -> None:
        self.call_after_refresh(self.recompose)

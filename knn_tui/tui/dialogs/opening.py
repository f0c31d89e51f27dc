"""Asking for a path, with completion and the recent ones."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input, OptionList

from knn_tui.core.dataset import natural_order
from knn_tui.core.settings import Source
from knn_tui.files.downloads import NAMED, locate
from knn_tui.output.text import abridged, say
from knn_tui.tui import memory
from knn_tui.tui.dialogs.basic import Picker, Prompt
from knn_tui.tui.styling import content

_PARTS = {
    "data set": ("a folder, archive or file of your own", "the bundled digits"),
    "test set": ("a photo to read or to teach from, or samples to classify", "the data's own"),
    "training set": ("other labelled samples to learn from, or what Page saved", "the data's own"),
}
_READY = {
    "book": "the digits of Machine Learning in Action (a download)",
    "mnist": "70,000 digits (a download)",
    "points": "90 points in a plane, to see how k-NN decides",
    "bundled": "the digits that come with knn-tui",
}


class Paths(OptionList, can_focus=False):
    pass


class PathPrompt(Prompt):
    KEYS = "Tab completes · ↑↓ choose · Enter opens"
    BINDINGS = [
        Binding("tab", "complete", priority=True),
        Binding("down", "choose(1)"),
        Binding("up", "choose(-1)"),
    ]

    def __init__(self, title: str, hint: str, accept: Callable[[str], object]) -> None:
        # Terminals quote a file that is dropped on them.
        super().__init__(title, hint, lambda answer: accept(answer.strip("'\"")))
        self._list = Paths()
        self._offered: list[str] = []

    def extras(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._offer("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._offer(event.value)

    def _offer(self, typed: str) -> None:
        recent = [path for path in memory.recent_paths() if not typed and Path(path).exists()]
        self._offered = [*recent, *_completions(typed)]
        self._list.set_options(
            content(say(abridged(path, 62)) + say("  recent" if path in recent else "", "dim"))
            for path in self._offered
        )

    def action_complete(self) -> None:
        shared = os.path.commonprefix(_completions(self.field.value))  # noqa: RUF071 (by letter)
        if len(shared) > len(self.field.value):
            self.field.value, self.field.cursor_position = shared, len(shared)
        else:
            self.action_choose(1)

    def action_choose(self, by: int) -> None:
        if self._offered:
            now = self._list.highlighted
            self._take((min(by, 0) if now is None else now + by) % len(self._offered))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._take(event.option_index)

    def _take(self, at: int) -> None:
        self._list.highlighted = at
        with self.field.prevent(Input.Changed):  # the list stays as it is
            self.field.value, self.field.cursor_position = self._offered[at], len(self._offered[at])


def _completions(typed: str) -> list[str]:
    folder, start = os.path.split(typed)
    found = [name for name in NAMED if typed and name.startswith(typed)]
    with suppress(OSError, RuntimeError, ValueError):
        entries = (
            each for each in Path(folder).expanduser().iterdir() if each.name.startswith(start)
        )
        visible = (each for each in entries if start or not each.name.startswith("."))
        lead = typed[: len(typed) - len(start)]
        found += [lead + each.name + os.sep * each.is_dir() for each in islice(visible, 500)]
    return natural_order(found)


def opener(source: Source, open_source: Callable[[Source], object]) -> Picker:
    """Ask what to open, then where it is."""

    # What a model made of the old sets, and how they were parted, says nothing about new ones.
    alone = replace(source, predictions=None, features=None, split=None, folds=None)

    def accept(part: str, name: str) -> None:
        if name:
            locate(name)
        if part == "data set":
            open_source(Source(name or None, no_edits=source.no_edits))
        elif part == "test set":
            open_source(replace(alone, test=(name,) if name else ()))
        else:
            open_source(replace(alone, train=name or None, edits=None))

    def chosen(part: str) -> None:
        if part in _READY:
            accept("data set", part if part in NAMED else "")
            return
        hint = "{}; empty for {}".format(*_PARTS[part])
        picker.app.push_screen(PathPrompt(f"Open a {part}", hint, partial(accept, part)))

    choices = {part: text for part, (text, _) in _PARTS.items()} | _READY
    picker = Picker("Open", {name: say(text) for name, text in choices.items()}, None, chosen)
    return picker

"""A picker, a prompt and a page of text."""

from collections.abc import Callable, Mapping
from typing import Any

from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input, OptionList

from knn_tui.core.errors import KnnError
from knn_tui.output.text import Block, Line, fitted, inert, say
from knn_tui.tui.styling import content
from knn_tui.tui.widgets.lines import Lines


class Dialog(ModalScreen[Any]):
    BINDINGS = [Binding("escape", "close")]

    def action_close(self) -> None:
        if self.is_active:  # a second key can arrive before the first has closed it
            self.dismiss()

    def render_lines(self, crop: Region) -> list[Strip]:
        """What lies behind it is dimmed. A theme in the terminal's own colours cannot tint that."""
        return [strip.apply_style(Style(dim=True)) for strip in super().render_lines(crop)]

    def boxed[W: Widget](self, box: W, title: str, keys: str = "") -> W:
        box.add_class("dialog")
        box.border_title = content(say(title))
        box.border_subtitle = f"{keys} · Esc closes" if keys else "Esc closes"
        return box


class Options(OptionList):
    BINDINGS = [
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("g", "first"),
        Binding("G", "last"),
    ]


class Picker(Dialog):
    BINDINGS = [Binding("q", "close")]

    def __init__(
        self,
        title: str,
        choices: Mapping[str, Line],
        current: str | None,
        chosen: Callable[[str], object],
        note: str = "",
    ) -> None:
        """`choices` maps each name to a line that explains it."""
        super().__init__()
        self._title, self.choices, self._current = title, choices, current
        self._chosen, self._note = chosen, note

    def compose(self) -> ComposeResult:
        names = list(self.choices)
        width = max(map(len, names)) + 2
        lines = [
            say("● " if name == self._current else "  ") + fitted(say(name, "strong"), width) + line
            for name, line in self.choices.items()
        ]
        with self.boxed(Vertical(), self._title, "Enter chooses"):
            yield (options := Options(*map(content, lines)))
            options.highlighted = names.index(self._current) if self._current in names else 0
            if self._note:
                yield Lines([say(self._note)], classes="note")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss()
            self._chosen(list(self.choices)[event.option_index])


class Prompt(Dialog):
    KEYS = "Enter accepts"

    def __init__(
        self, title: str, hint: str, accept: Callable[[str], object], value: str = ""
    ) -> None:
        """If `accept` refuses the answer, the prompt stays open and says why."""
        super().__init__()
        self._title, self._hint, self._accept = title, hint, accept
        self.field = Input(inert(value), compact=True)
        self.field.cursor_blink = False  # an idle app sends nothing

    def compose(self) -> ComposeResult:
        with self.boxed(Vertical(), self._title, self.KEYS):
            yield self.field
            yield from self.extras()
            yield Lines([say(self._hint)], classes="note")

    def extras(self) -> ComposeResult:
        yield from ()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not self.is_active:
            return
        try:
            self._accept(event.value.strip())
        except KnnError as error:
            self.query_one(".note", Lines).show(say(f"✗ {error}", "bad"), layout=True)
            event.input.select_all()
        else:
            self.dismiss()


class Scroller(VerticalScroll):
    BINDINGS = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("space", "page_down"),
    ]


class TextPage(Dialog):
    BINDINGS = [Binding("q,question_mark,i", "close")]

    def __init__(self, title: str, *columns: Block) -> None:
        """Columns stand side by side where there is room."""
        super().__init__()
        self._title, self._columns = title, columns

    def compose(self) -> ComposeResult:
        with self.boxed(Scroller(classes="page"), self._title, "↑↓ scroll"):
            yield Vertical(*map(Lines, self._columns), classes="columns")

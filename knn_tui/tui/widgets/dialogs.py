"""A picker, a prompt and a page of text. Data reaches them as `Text`, never as markup."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from knn_tui.errors import KnnError
from knn_tui.render.text import inert


class Dialog(ModalScreen[None]):
    BINDINGS = [Binding("escape", "close")]

    def action_close(self) -> None:
        if self.is_active:  # a second key can arrive before the first has closed it
            self.dismiss()

    def boxed(self, box: Vertical | VerticalScroll, title: str) -> Vertical | VerticalScroll:
        box.add_class("dialog")
        box.border_title, box.border_subtitle = Text(inert(title)), "Esc closes"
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
        choices: dict[str, str],
        current: str | None,
        chosen: Callable[[str], object],
        note: str = "",
    ) -> None:
        """`choices` maps each name to a line that explains it."""
        super().__init__()
        self._title, self._choices, self._current = title, choices, current
        self._chosen, self._note = chosen, note

    def compose(self) -> ComposeResult:
        with self.boxed(Vertical(), self._title):
            yield (options := Options(*(self._line(name, False) for name in self._choices)))
            names = list(self._choices)
            options.highlighted = names.index(self._current) if self._current in names else 0
            if self._note:
                yield Static(Text(self._note), classes="note")

    def _line(self, name: str, highlighted: bool) -> Text:
        """The cursor is a mark, since colour may be off."""
        marks = f"{'▶' if highlighted else ' '} {'●' if name == self._current else ' '} "
        padded = name.ljust(max(map(len, self._choices)) + 2)
        return Text.assemble(
            marks, (padded, "bold"), self._choices[name], style="reverse" * highlighted
        )

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        for at, name in enumerate(self._choices):
            event.option_list.replace_option_prompt_at_index(
                at, self._line(name, at == event.option_index)
            )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss()
            self._chosen(list(self._choices)[event.option_index])


class Prompt(Dialog):
    def __init__(
        self, title: str, hint: str, accept: Callable[[str], object], value: str = ""
    ) -> None:
        """If `accept` refuses the answer, the prompt stays open and says why."""
        super().__init__()
        self._title, self._hint, self._accept, self._value = title, hint, accept, value

    def compose(self) -> ComposeResult:
        with self.boxed(Vertical(), self._title):
            field = Input(inert(self._value), compact=True)
            field.cursor_blink = False  # an idle app sends nothing
            yield field
            yield Static(Text(inert(self._hint)), classes="note")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not self.is_active:
            return
        try:
            self._accept(event.value.strip())
        except KnnError as error:
            self.query_one(".note", Static).update(Text(f"✗ {inert(str(error))}", "bold"))
            event.input.select_all()
        else:
            self.dismiss()


class Scroller(VerticalScroll):
    BINDINGS = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("space", "page_down"),
    ]


class Page(Dialog):
    BINDINGS = [Binding("q,question_mark", "close")]

    def __init__(self, title: str, text: Text) -> None:
        super().__init__()
        self._title, self._text = title, text

    def compose(self) -> ComposeResult:
        with self.boxed(Scroller(), self._title):
            yield Static(self._text)

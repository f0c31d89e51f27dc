"""Asking which way to read ambiguous data, with samples as each would read them."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import OptionList

from knn_tui.core.errors import Ambiguous
from knn_tui.output.layouts import some_samples
from knn_tui.output.pictures import Look
from knn_tui.output.text import say
from knn_tui.tui.dialogs.basic import Dialog, Options
from knn_tui.tui.styling import content
from knn_tui.tui.widgets.lines import Lines


class Readings(Dialog):
    """Its result is the chosen options, or None."""

    def __init__(self, question: Ambiguous, look: Look) -> None:
        super().__init__()
        self._question, self._look = question, look

    def compose(self) -> ComposeResult:
        with self.boxed(Vertical(), "Which is right?", "Enter chooses"):
            yield Lines([say(self._question.question), []], classes="wrapped")
            yield Options(*(content(say(each.wording)) for each in self._question.alternatives))
            yield Lines(id="examples")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        samples = self._question.alternatives[event.option_index].samples
        lines = [[], *some_samples(samples, 72, self._look)] if samples else []
        self.query_one("#examples", Lines).show(*lines, layout=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss(self._question.alternatives[event.option_index].options)

"""The top line (tabs and settings) and the bottom line (keys, progress and messages)."""

from knn_tui.render.text import Block, Line, first_fitting, gap, joined, say, spread, width_of
from knn_tui.tui.views import VIEWS
from knn_tui.tui.widgets.painted import Painted

_PICKERS = ("app.ask('k')", "app.choose('metric')", "app.choose('vote')")


class TopBar(Painted):
    def paint(self, width: int, height: int) -> Block:
        app = self.app
        actions = iter(_PICKERS)
        parts = [say(part, "accent", next(actions, "app.more")) for part in app.settings.describe()]
        if app.session and (edits := app.session.bench.editor.applied):
            parts.insert(0, say(f"{edits} edit{'s' * (edits > 1)}", "warn", "app.help"))
        settings = joined(parts, say(" · ", "dim")) + gap(1)
        settings = first_fitting(width - 10, settings, joined(parts, say("·", "dim")))

        def tabs(label: str, others: str) -> Line:
            return [
                span
                for number, name in enumerate(VIEWS, 1)
                for span in say(
                    (label if name == app.tab else others).format(number, name.title()),
                    "cursor" if name == app.tab else "",
                    f"app.show('{name}')",
                )
            ]

        wordings = (
            (" {0} {1} ",) * 2,
            (" {1} ",) * 2,
            (" {1} ", " {1}"),
            (" {1} ", " {0}"),
            (" {1} ", ""),
        )
        room = width - width_of(settings) - 1
        shown = first_fitting(room, *(tabs(*wording) for wording in wordings))
        return [spread(shown, settings, width) if room > 8 else shown + gap(1) + settings]


class BottomBar(Painted):
    def paint(self, width: int, height: int) -> Block:
        app = self.app
        right = _hint("?", "help", "app.help") + _hint("q", "quit", "app.quit")
        if running := [job for job in app.jobs.running() if job.stage and not job.ahead]:
            right = say(f" {running[-1].status()} ", "warn") + (
                _hint("Esc", "cancel", "app.back")
                if app.session
                else _hint("q", "quit", "app.quit")
            )
        if app.message:
            return [spread(gap(1) + say(*app.message), [], width)]
        line: Line = []
        for binding in app.view.hints() if app.view else []:
            hint = _hint(binding.key_display or binding.key, binding.description, binding.action)
            if width_of(line + hint + right) < width:
                line += hint
        return [spread(line, right, width)]


def _hint(key: str, meaning: str, action: str) -> Line:
    return say(f" {key}", "title", action) + say(f" {meaning} ", "", action)

"""The help page, the key reference and the page about the data."""

from typing import Any

from textual.binding import Binding

from knn_tui.output.layouts import description
from knn_tui.output.text import Block, say, wrapped
from knn_tui.tui.dialogs.basic import TextPage
from knn_tui.tui.keys import applicable, documented
from knn_tui.tui.session import Session
from knn_tui.tui.tabs import VIEWS, view_class

FIRST_STEPS = ("open", "k", "metric", "pin", "report")  # by their hints


def help_page(tab: str, app: Any) -> TextPage:
    def listed(bindings: list[Binding]) -> Block:
        return [say(f"{each.key_display:<11}", "title") + say(each.tooltip) for each in bindings]

    common = applicable(app)
    first = [each for each in common if each.description in FIRST_STEPS]
    own = [say("To start", "strong"), *listed(first), []]
    if view := app.view:
        own += [say(f"{tab.title()}: {VIEWS[tab]}", "strong"), say(view.ABOUT, "dim"), []]
        own += [*listed(applicable(view)), []]
    rest = [each for each in common if each not in first]
    return TextPage("Help", own, [say("Everywhere", "strong"), *listed(rest)])


def data_page(session: Session, screen_width: int) -> TextPage:
    width, bench = min(screen_width, 114) - 8, session.bench
    edits = [line for note in bench.editor.notes() for line in wrapped(note, width, "warn")]
    return TextPage(
        "How the data was understood", description(bench.loaded, width, session.look) + edits
    )


def key_reference(app: Any) -> str:
    """The Markdown of docs/keys.md."""
    lines = [
        "# Keys",
        "",
        "Generated from the bindings by `make docs`. `hjkl` work wherever the arrows do, and",
        "Ctrl+C quits. Tabs, settings, samples, cells and the bottom line's hints can be clicked.",
        "",
        "A key that needs a result waits for it, and so do the keys after it. If that takes long,",
        "`Esc`",
        "cancels the work and those keys.",
    ]
    owners = {"Everywhere": app, **{name.title(): view_class(name) for name in VIEWS}}
    for title, owner in owners.items():
        lines += ["", f"## {title}", "", "| Key | Action |", "|---|---|"]
        lines += [f"| `{each.key_display}` | {each.tooltip} |" for each in documented(owner)]
    return "\n".join(lines) + "\n"

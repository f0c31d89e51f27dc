"""The help page and the key reference, both from the bindings."""

from typing import TYPE_CHECKING, Any

from rich.text import Text

from knn_tui.render.text import inert
from knn_tui.tui.keys import documented
from knn_tui.tui.views import VIEWS, view_class
from knn_tui.tui.widgets.dialogs import Page

if TYPE_CHECKING:
    from knn_tui.tui.app import KnnApp


def help_page(app: "KnnApp") -> Page:
    assert app.session
    text, bench = Text(), app.session.bench
    for title, owner in {
        f"{app.tab.title()}: {VIEWS[app.tab]}": app.view,
        "Everywhere": app,
    }.items():
        text.append(f"{title}\n", "bold")
        for binding in documented(owner):
            text.append(f"  {binding.key_display:<10}", "cyan").append(f"{binding.tooltip}\n")
        text.append("\n")
    facts = [
        f"{role}: {each.kept.describe()}, from {each.kept.origin}"
        for role, each in bench.sets.items()
    ]
    facts += bench.notes
    text.append("Data\n", "bold").append("\n".join(f"  {inert(fact)}" for fact in facts))
    return Page("Help", text)


def key_reference(app: Any) -> str:
    """The Markdown of docs/keys.md."""
    lines = [
        "# Keys",
        "",
        "Generated from the bindings by `make docs`. `hjkl` work wherever the arrows do.",
        "Tabs, settings, samples, cells and the hints in the bottom line can also be clicked.",
    ]
    for title, owner in {
        "Everywhere": app,
        **{name.title(): view_class(name) for name in VIEWS},
    }.items():
        lines += ["", f"## {title}", "", "| Key | Action |", "|---|---|"]
        lines += [
            f"| `{binding.key_display}` | {binding.tooltip} |" for binding in documented(owner)
        ]
    return "\n".join(lines) + "\n"

"""From the roles of text to the colours of a theme, and to ASCII where the terminal needs it."""

from functools import lru_cache

from rich.segment import Segment
from textual.color import Color
from textual.content import Content, Span
from textual.filter import LineFilter
from textual.widget import Widget

from knn_tui.output.text import Line, to_ascii

STYLES = {
    "": "",
    "dim": "dim",
    "strong": "bold",
    "accent": "$text-secondary",
    "title": "bold $text-secondary",
    "good": "bold $text-success",
    "bad": "bold $text-error",
    "warn": "$text-warning",
    "doubt": "bold underline $text-warning",
    "query": "$text-accent",
    "other": "$text-primary",
    "cursor": "bold reverse",
}


def content(*lines: Line) -> Content:
    """Users' text is never parsed as markup."""
    parts, spans, at = [], [], 0
    for line in lines:
        for text, role, action in line:
            if style := STYLES.get(role, "") if role[:1] != "#" else _cell_style(role):
                spans.append(Span(at, at + len(text), style))
            if action:
                spans.append(Span(at, at + len(text), f"@click={action}"))
            parts.append(text)
            at += len(text)
        parts.append("\n")
        at += 1
    return Content("".join(parts[:-1]), spans)


def _cell_style(role: str) -> str:
    return f"#{role[1:4]} on #{role[4:]}"


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(_ascii(text), style, control) for text, style, control in segments]


_ascii = lru_cache(maxsize=4096)(to_ascii)


def set_captions(widget: Widget, title: Line | None = None, subtitle: Line | None = None) -> None:
    """In its border. Textual repaints the whole widget for this, so only if they changed."""
    for name, line in (("border_title", title), ("border_subtitle", subtitle)):
        if line is not None and (getattr(widget, name) or "") != (text := content(line)).markup:
            setattr(widget, name, text if line else None)

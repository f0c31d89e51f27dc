"""Pictures for the command line, each in a frame with its captions."""

import sys
from collections.abc import Iterator

from knn_tui.output import pictures
from knn_tui.output.pictures import Image, Look, Size
from knn_tui.output.terminal import has_many_colours
from knn_tui.output.text import Block, Line, Span, beside, fitted, gap, padded, width_of


def printed_look(style: str | None = None) -> Look:
    return Look(style or "auto", sys.stdout.isatty() and has_many_colours())


def card(image: Image, look: Look, size: Size, title: Line, captions: Block | None = None) -> Block:
    body = padded(pictures.drawn(image, look, size), size.rows) + (captions or [])
    heading = fitted(gap(1) + title + gap(1), min(width_of(title) + 2, size.columns))
    side = [Span("│", "dim")]
    return [
        [Span("╭", "dim"), *heading, Span("─" * (size.columns - width_of(heading)) + "╮", "dim")],
        *(side + fitted(line, size.columns, "centre") + side for line in body),
        [Span(f"╰{'─' * size.columns}╯", "dim")],
    ]


def in_rows(cards: list[Block], width: int) -> Iterator[Line]:
    across = max(1, (width + 1) // (width_of(cards[0][0]) + 1))
    for start in range(0, len(cards), across):
        yield from beside(*cards[start : start + across])

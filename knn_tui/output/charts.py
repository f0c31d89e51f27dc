"""Bars, the strip of a whole run, and line charts."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.output.text import Block, Line, Span, fitted, gap, joined, number, say


class Series(NamedTuple):
    name: str
    mark: str  # a character of its own, so that colour is never the only difference
    role: str
    points: Sequence[tuple[float, float]]


def bar(share: float, width: int, role: str = "accent") -> Line:
    return fitted([Span("▆" * max(round(share * width), share > 0), role)], width)


def run_strip(wrong: Array, rejected: Array, cursor: int, width: int) -> Line:
    """The whole test set in one line: ✗ where there is an error, ? for a rejection."""
    width = max(1, min(width, len(wrong)))
    starts = np.arange(width) * len(wrong) // width
    errors, refusals = np.logical_or.reduceat([wrong, rejected], starts, axis=1).tolist()
    marks = [
        "✗" if error else "?" if refusal else "·"
        for error, refusal in zip(errors, refusals, strict=True)
    ]
    marks[int(np.searchsorted(starts, cursor, "right")) - 1] = "▲"
    roles = {"✗": "bad", "?": "warn", "·": "dim", "▲": "title"}
    return [Span("".join(run), roles[mark]) for mark, run in groupby(marks)]


def chart(
    series: Sequence[Series],
    ticks: Sequence[tuple[float, str]],
    width: int,
    height: int,
    unit: str = "%",
) -> Block:
    """Values against x. `ticks` label the x axis, and set its range."""
    rows, columns = max(height - 1, 2), max(width - 7, 2)
    values = [y for each in series for _, y in each.points] or [0]
    low, high = min(values), max(values)
    if high == low:  # a flat line still needs a range, and a share has none past 100
        low, high = (low - 1, high) if high >= 1 else (low, high + 1)
    left, right = ticks[0][0], ticks[-1][0]

    def place(x: float, y: float) -> tuple[float, float]:
        across, down = (x - left) / ((right - left) or 1), (high - y) / (high - low)
        return across * (columns - 1), down * (rows - 1)

    cells = [[(" ", "")] * columns for _ in range(rows)]
    for each in series:
        for start, end in pairwise(place(*point) for point in each.points):
            for x, y in np.linspace(start, end, int(np.abs(np.subtract(end, start)).max()) + 2):
                cells[round(y)][round(x)] = ("·", each.role)
    for each in series:
        for x, y in (place(*point) for point in each.points):
            cells[round(y)][round(x)] = (each.mark, each.role)

    lines = []
    for y, row in enumerate(cells):
        labelled = y in (0, rows - 1) or (rows > 6 and y == rows // 2)
        value = number(round(high - (high - low) * y / (rows - 1), 3)) if labelled else ""
        runs = [
            Span("".join(c for c, _ in run), role)
            for role, run in groupby(row, lambda cell: cell[1])
        ]
        lines.append([Span(f"{value:>5} {'┤' if labelled else '│'}", "dim"), *runs])
    axis = f"{unit:>5} └"
    for x, text in ticks:
        at = min(7 + round(place(x, low)[0]) - len(text) // 2, width - len(text))
        if at > len(axis) or axis.endswith("└"):
            axis = axis.ljust(at, "─") + text
    return [*lines, say(axis.ljust(width, "─"), "dim")]


def legend(series: Sequence[Series]) -> Line:
    return joined((say(f"{each.mark} {each.name}", each.role) for each in series), gap(2))

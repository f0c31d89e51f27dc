"""Bars, and the strip of a whole run."""

from itertools import groupby

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.output.text import Line, Span, fitted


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

"""A line chart, with its title and its legend in the border."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from textual.containers import Container
from textual.reactive import var
from textual_plot import HiResMode, NumericAxisFormatter, PlotWidget

from knn_tui.output.text import say
from knn_tui.tui.styling import STYLES, set_captions

MOST_MARKS = 20  # on one line


class Series(NamedTuple):
    name: str
    mark: str  # a character of its own, so that colour is never the only difference
    role: str
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Plot:
    title: str
    series: Sequence[Series]
    ticks: Sequence[tuple[float, str]]  # they also set the range across
    is_ascii: bool = False


class _Named(NumericAxisFormatter):
    def __init__(self, ticks: Sequence[tuple[float, str]]) -> None:
        self._names = dict(ticks)

    def get_labels_for_ticks(self, ticks: Sequence[float]) -> list[str]:
        return [self._names.get(tick, "") for tick in ticks]


class _Axes(PlotWidget, can_focus=False, can_focus_children=False):
    pass


class Chart(Container):
    subject: var[Plot | None] = var(None)

    def __init__(self, **more: Any) -> None:
        self._axes = _Axes(allow_pan_and_zoom=False)
        super().__init__(self._axes, **more)

    def on_mount(self) -> None:
        self._axes.margin_top, self._axes.margin_bottom, self._axes.margin_left = 0, 1, 6

        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_later(self.on_resize))

    def on_resize(self) -> None:
        self.watch_subject(self.subject)

    def watch_subject(self, plot: Plot | None) -> None:
        axes = self._axes
        axes.visible = plot is not None
        if not (plot and axes.is_mounted):
            return
        legend = (say(f"  {each.mark} {each.name}", each.role)[0] for each in plot.series)
        set_captions(self, [*say(plot.title), *legend])
        axes.clear()
        for each in plot.series:
            self._draw(each, plot.is_ascii)
        widest = max(len(name) for _, name in plot.ticks) + 2
        ticks = plot.ticks[:: 1 + len(plot.ticks) * widest // max(self.size.width - 8, 1)]
        axes.set_x_formatter(_Named(ticks))
        axes.set_xticks([x for x, _ in ticks])
        first, last = plot.ticks[0][0], plot.ticks[-1][0]
        # A mark on the frame itself would be hidden, and a long name there would be cut off.
        margin = max(last - first, 1) * max(1 / 50, (widest - 3) / 2 / max(self.size.width - 8, 20))
        axes.set_xlimits(first - margin, last + margin)
        values = [y for each in plot.series for _, y in each.points] or [0]
        levels = round_ticks(min(values), max(values), min(max((self.size.height - 2) // 2, 2), 6))
        axes.set_yticks(levels)
        spare = (levels[-1] - levels[0]) / 200
        axes.set_ylimits(levels[0] - spare, levels[-1] + spare)

    def _draw(self, series: Series, is_ascii: bool) -> None:
        if not series.points:
            return
        across, up = np.transpose(series.points)
        style = str(self.app.stylesheet.parse_style(STYLES[series.role]).rich_style)
        if is_ascii:
            steps = np.linspace(across.min(), across.max(), 2 * self.size.width)
            self._axes.scatter(steps, np.interp(steps, across, up), ".", style)
        else:
            self._axes.plot(across, up, style, HiResMode.BRAILLE)
        some = slice(None, None, 1 + len(across) // MOST_MARKS)
        self._axes.scatter(across[some], up[some], series.mark, style)


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """At most this many steps of 1, 2 or 5 times a power of ten, round values from 0 up."""
    span = high - low or high or 1
    unit = 10 ** np.floor(np.log10(span / most))
    for step in unit * np.array([1, 2, 5, 10, 20, 50]):
        first = int(np.floor(low / step + 1e-9))
        last = max(int(np.ceil(high / step - 1e-9)), first + 1)
        if last - first <= most:
            break
    return [float(f"{at * step:.6g}") for at in range(first, last + 1)]

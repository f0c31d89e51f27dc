"""Figures for files, each the size and with the type of a slide."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from knn_tui.analysis.classes import pairwise_metric
from knn_tui.analysis.evaluation import Confusion, Evaluation
from knn_tui.analysis.frames import Frame, Point
from knn_tui.analysis.learning import LearningPoint
from knn_tui.analysis.sweep import Sweep
from knn_tui.core.atomic import refuse_existing
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Settings
from knn_tui.files.writers import write_file
from knn_tui.lab.stages import Stage
from knn_tui.output.report.lettering import choose_fonts, legible
from knn_tui.output.spaces import Plane, Scatter
from knn_tui.output.votes import candidates

FORMS = (".svg", ".png")
MOST_CLASSES = 30  # in a matrix or a legend
_MARKERS = "os^DvP*X<>p"
_STYLE: Any = {
    "figure.figsize": (9.6, 5.4),
    "figure.constrained_layout.use": True,
    "font.size": 14,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "text.parse_math": False,  # a label may hold dollar signs
    "text.usetex": False,
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "knn-tui",
}


def check_target(target: Path) -> None:
    if target.suffix.lower() not in FORMS:
        raise UsageError(f"{target}: a figure's name must end in .svg or .png")
    refuse_existing(target)


def save(figure: Figure, target: Path) -> None:
    write_file(rendered(figure, target.suffix[1:].lower()), target)


def rendered(figure: Figure, form: str) -> bytes:
    stream, silent = io.BytesIO(), {"Software": None}
    if form == "svg":
        silent = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about glyphs that the font lacks
        choose_fonts(figure)
        figure.savefig(stream, format=form, dpi=160, metadata=silent)
    return stream.getvalue()


@contextmanager
def _axes(title: str, across: str, up: str) -> Iterator[Any]:
    with matplotlib.rc_context(_STYLE):
        across, up = legible(figure := Figure(), [across, up], 50)
        yield figure.add_subplot(title=title, xlabel=across, ylabel=up)


def confusion_figure(confusion: Confusion) -> Figure:
    """Of too many classes, those that are most confused."""
    confused = dict.fromkeys(
        [*(c for pair in confusion.pairs for c in pair[:2]), *confusion.classes]
    )
    kept = set(list(confused)[:MOST_CLASSES])
    classes = [label for label in confusion.classes if label in kept]
    counts = np.array([[confusion.cells[a, b] for b in classes] for a in classes])
    right, title, more = np.eye(len(classes), dtype=bool), "Confusions", []
    if len(kept) < len(confusion.classes):
        title += f" among {len(classes)} of the classes"
    if confusion.rejected:
        counts = np.column_stack([counts, [confusion.rejected[label] for label in classes]])
        right, more = np.pad(right, ((0, 0), (0, 1))), ["rejected"]
    with _axes(title, "predicted", "label") as axes:
        names = legible(axes.figure, classes)
        across = names + more
        for cells, colours in ((right, "Greys"), (~right, "Reds")):
            top = max(counts[cells].max(initial=0), 1) * (6 if cells is right else 2.5)
            shown = np.ma.masked_where(~cells | (counts == 0), counts)
            axes.pcolormesh(
                np.arange(len(across)),
                np.arange(len(names)),
                shown,
                cmap=colours,
                norm=PowerNorm(0.7, 0, top),
                shading="nearest",
            )
        size = min(14, 190 / len(classes))
        for y, x in np.argwhere(counts):
            axes.text(x, y, f"{counts[y, x]:,}", ha="center", va="center", size=size)
        slanted = {"rotation": 35, "ha": "right"} if len(names) * max(map(len, names)) > 55 else {}
        axes.set_xticks(range(len(across)), across, size=size, **slanted)
        axes.set_yticks(range(len(names)), names, size=size)
        axes.set(xlim=(-0.5, len(across) - 0.5), ylim=(len(names) - 0.5, -0.5))
    return axes.figure


def estimates_figure(result: Evaluation) -> Figure:
    assert result.estimates is not None
    judged = result.right | result.wrong
    targets = (result.estimates - result.misses)[judged]
    with _axes("Estimates against the true values", "true value", "estimate") as axes:
        axes.scatter(
            targets, result.estimates[judged], 18, alpha=0.6, rasterized=len(targets) > 3000
        )
        axes.axline((targets[0], targets[0]), slope=1, color="grey", linewidth=1)
    return axes.figure


def vote_figure(result: Evaluation, row: int) -> Figure:
    """The neighbours by class and distance, with the boundary of those that vote."""
    k, distances = result.settings.voters, result.found.distances[row]
    classes, labels = candidates(result, row)[:10], result.train.labels[result.found.rows[row]]
    levels = np.array([classes.index(each) if each in classes else np.nan for each in labels])
    with _axes("How near each class comes", "distance", "label") as axes:
        axes.figure.set_figheight(2 + 0.35 * len(classes))
        axes.scatter(distances[:k], levels[:k], 90, label="votes")
        axes.scatter(
            distances[k:], levels[k:], 90, facecolors="none", edgecolors="grey", label="too far"
        )
        axes.axvline(distances[k - 1], color="grey", linestyle=":")
        axes.set_yticks(range(len(classes)), legible(axes.figure, classes))
        axes.set_ylim(len(classes) - 0.5, -0.5)
        axes.figure.legend(loc="outside right center")
    return axes.figure


def k_figure(sweep: Sweep) -> Figure:
    ks = range(1, sweep.settings.k + 1)
    with _axes(f"Error against k, by {sweep.settings.metric}", "k", "% wrong") as axes:
        axes.plot(
            ks, [100 * sweep.training.rate(k) for k in ks], "o-", label="training samples, left out"
        )
        if test := sweep.test:
            (line,) = axes.plot(
                ks,
                [100 * test.rate(k) for k in ks],
                "s--",
                label="test set, with its 95 % interval",
            )
            low, high = 100 * np.array([test.interval(k) for k in ks]).T
            axes.fill_between(ks, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_ylim(bottom=0)
        axes.legend()
    return axes.figure


def learning_figure(lessons: list[LearningPoint]) -> Figure:
    sizes = [lesson.size for lesson in lessons]
    with _axes("Error against the size of the training set", "training samples", "% wrong") as axes:
        axes.semilogx(sizes, [100 * lesson.rate for lesson in lessons], "o-")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_ylim(bottom=0)
    return axes.figure


def stages_figure(stages: list[Stage]) -> Figure:
    """The Lab's stages, each with its method, its error and any verdict."""
    columns = len(stages) if len(stages) <= 3 else -(-len(stages) // 2)
    with matplotlib.rc_context(_STYLE):
        figure = Figure()
        for at, stage in enumerate(stages, 1):
            axes = figure.add_subplot(-(-len(stages) // columns), columns, at, xticks=[], yticks=[])
            axes.imshow(stage.first.clip(0, 1), cmap="gray", vmin=0, vmax=1)
            axes.set_title(f"{at} {stage.title}", loc="center")
            said = [f"RMSE {stage.rmse:.3g}"] if at > 1 else []
            if stage.result:
                said.append(
                    f"read as {legible(figure, [stage.result.predicted[0] or 'nothing'])[0]}"
                )
            axes.set_xlabel("\n".join(filter(None, [stage.method, ", ".join(said)])), size=10)
    return figure


def map_figure(
    scatter: Scatter, plane: Plane | None, settings: Settings, query: Point | None = None
) -> Figure:
    """The plane with the samples that vote and any query, or the map with all of them."""
    classes, points, codes = scatter.classes, scatter.points, scatter.codes
    colours = np.array([matplotlib.colormaps["tab10"](at % 10) for at in range(len(classes))])
    if scatter.is_measured:
        colours = matplotlib.colormaps["viridis"](scatter.ranks)
    colours = np.vstack([colours, (0.6, 0.6, 0.6, 1)])
    if plane:
        labels = "Decision regions: " + ", ".join(settings.describe()), *plane.names
    else:
        labels = f"Map of the samples, by {pairwise_metric(settings.metric)}", "", ""
    with _axes(*labels) as axes:
        if plane:
            frame = Frame.around(points, 400, 240, 5 / 3, plane.units)
            result = plane.regions(settings, frame)
            points, codes = plane.points_of(result.train), result.train.codes_in(classes)
            tints = colours[scatter.codes_of(result)].reshape(frame.rows, frame.columns, 4)
            axes.imshow(
                tints, extent=frame.bounds, alpha=0.22, aspect="auto", interpolation="nearest"
            )
        else:
            axes.set_axis_off()
        _scatter(axes, points, codes, classes, colours)
        if plane and query:
            found = plane.verdict(settings, query)
            voters = plane.points_of(found.train.take(found.found.rows[0, : settings.voters]))
            axes.scatter(*voters.T, 180, facecolors="none", edgecolors="black")
            axes.scatter(*query, 200, "black", marker="+")
    return axes.figure


def _scatter(axes: Any, points: Any, codes: Any, classes: list[str], colours: Any) -> None:
    size = float(np.clip(30_000 / len(points), 1, 45))
    style = {"s": size, "linewidths": 0, "rasterized": len(points) > 3000}
    if len(classes) > MOST_CLASSES:
        axes.scatter(*points.T, c=colours[codes], **style)
        return
    shown = np.unique(codes)
    marks = [
        axes.scatter(
            *points[codes == code].T,
            color=colours[code],
            marker=_MARKERS[code % len(_MARKERS)],
            **style,
        )
        for code in shown
    ]
    legend = axes.figure.legend(
        marks,
        ["-"] * len(marks),
        loc="outside right center",
        markerscale=(60 / size) ** 0.5,
        ncols=1 + len(marks) // 16,
    )
    names = legible(axes.figure, [[*classes, "no label"][code] for code in shown])
    for text, name in zip(legend.get_texts(), names, strict=True):  # it would drop one like `_a`
        text.set_text(name)

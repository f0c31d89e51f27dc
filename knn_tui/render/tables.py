"""Tables of results that the app and the commands both show."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from knn_tui.analysis.classes import Geometry
from knn_tui.analysis.evaluation import Confusion
from knn_tui.analysis.sweep import Sweep, bayes_range
from knn_tui.render.text import Block, Line, abridged, headings, number, percent, say, table
from knn_tui.workbench import Reduction

if TYPE_CHECKING:
    from knn_tui.lab.stages import Stage  # which would import SciPy

Cell = tuple[int, int]
LABEL_CELLS = 7


def confusion_matrix(
    confusion: Confusion,
    rows: Sequence[int],
    columns: Sequence[int],
    cursor: Cell | None = None,
    space: int = 1,
) -> Block:
    """Labels down, predictions across, and each label's recall and precision at the right."""
    classes = confusion.classes
    cell_width = len(str(max(confusion.cells.values(), default=0)))

    def cell(y: int, x: int) -> Line:
        count = confusion.cells[classes[y], classes[x]]
        role = "cursor" if (y, x) == cursor else "dim" if not count else "" if x == y else "bad"
        return say(f"{count or '·':>{cell_width}}", role, f"cell({y}, {x})")

    head = [*_column_heads(classes, rows, columns), *headings("recall", "precis.")]
    body = [
        [
            _head(classes[y]),
            *(cell(y, x) for x in columns),
            say(percent(confusion.recall(classes[y]), 1)),
            say(percent(confusion.precision(classes[y]), 1)),
        ]
        for y in rows
    ]
    return table([head, *body], ">", space, widest=LABEL_CELLS + 1)


def class_matrix(
    geometry: Geometry,
    linkage: str,
    rows: Sequence[int],
    columns: Sequence[int],
    cursor: Cell | None = None,
    space: int = 1,
) -> Block:
    classes, matrix = geometry.train.classes, geometry.between[linkage]

    def cell(y: int, x: int) -> Line:
        role = "cursor" if (y, x) == cursor else "dim" if x == y else ""
        return say(number(matrix[y, x]), role, f"cell({y}, {x})")

    head = _column_heads(classes, rows, columns)
    body = [[_head(classes[y]), *(cell(y, x) for x in columns)] for y in rows]
    return table([head, *body], ">", space, widest=LABEL_CELLS + 1)


def label_width(classes: list[str]) -> int:
    return min(LABEL_CELLS, max(map(cell_len, classes)))


def _head(label: str) -> Line:
    return say(abridged(label, LABEL_CELLS), "strong")


def _column_heads(classes: list[str], rows: Sequence[int], columns: Sequence[int]) -> list[Line]:
    """With arrows where the matrix goes on past what is shown."""
    heads = [_head(classes[x]) for x in columns]
    heads[0] = say("←" * (columns[0] > 0), "warn") + heads[0]
    heads[-1] += say("→" * (columns[-1] < len(classes) - 1), "warn")
    return [say("↓" if rows[-1] < len(classes) - 1 else "↑" * (rows[0] > 0), "warn"), *heads]


def reductions(rows: Sequence[Reduction]) -> Block:
    def size(memory: int) -> str:
        return f"{number(memory / 1e6)} MB" if memory >= 1e6 else f"{number(memory / 1e3)} kB"

    body = [
        [
            *map(
                say,
                (
                    r.prototypes,
                    f"{r.kept:,}",
                    size(r.memory),
                    percent(r.count.rate),
                    r.count.rejected,
                ),
            ),
            say(r.judged_by, "dim"),
        ]
        for r in rows
    ]
    return table(
        [headings("prototypes", "kept", "memory", "error", "rejected", ""), *body], "<>>>><"
    )


def tested_error(sweep: Sweep, k: int) -> str:
    if sweep.test is None:
        return "no labelled test set"
    low, high = sweep.test.interval(k)
    return f"test {percent(sweep.test.rate(k))} (95 %: {100 * low:.2f} to {100 * high:.2f})"


def bayes_error(sweep: Sweep, classes: int) -> str:
    low, high = bayes_range(sweep.training.rate(1), classes)
    return f"Bayes error {100 * low:.2f} to {percent(high)} (Cover-Hart, asymptotic)"


def stage_measures(stage: "Stage") -> dict[str, str]:
    return {
        "RMSE": f"{stage.rmse:.3f}" if stage.rmse < 100 else f"{stage.rmse:.3g}",
        "SNR": f"{stage.snr:.1f} dB",
        "entropy": f"{stage.entropy:.2f} bit",
        "ratio": f"{stage.ratio:.1f} : 1" if stage.ratio else "-",
    }

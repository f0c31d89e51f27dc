"""Tables of results that the app and the commands both show."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from knn_tui.analysis.classes import Geometry
from knn_tui.analysis.evaluation import Confusion
from knn_tui.analysis.sweep import Sweep, least_possible_error
from knn_tui.output.text import Block, Line, abridged, headings, number, percent, say, table
from knn_tui.workbench import Reduction

if TYPE_CHECKING:
    from knn_tui.lab.stages import Stage  # which would import SciPy

LABEL_CELLS = 10


def confusion_cell(confusion: Confusion, y: int, x: int) -> Line:
    count = confusion.cells[confusion.classes[y], confusion.classes[x]]
    return say(count or "·", "dim" if not count else "" if x == y else "bad")


def confusion_fact_heads(confusion: Confusion) -> list[str]:
    return ["rejected", "recall", "precision"] if confusion.rejected else ["recall", "precision"]


def confusion_facts(confusion: Confusion, y: int) -> list[Line]:
    label = confusion.classes[y]
    facts = [say(percent(share(label), 1)) for share in (confusion.recall, confusion.precision)]
    if confusion.rejected:
        count = confusion.rejected[label]
        facts.insert(0, say(count or "·", "warn" if count else "dim"))
    return facts


def confusion_matrix(confusion: Confusion) -> Block:
    """Labels down, predictions across, and each label's recall and precision at the right."""
    every = range(len(confusion.classes))
    rows = [
        [*(confusion_cell(confusion, y, x) for x in every), *confusion_facts(confusion, y)]
        for y in every
    ]
    return _matrix(confusion.classes, rows, *confusion_fact_heads(confusion))


def class_cell(geometry: Geometry, linkage: str, y: int, x: int) -> Line:
    return say(number(geometry.between[linkage][y, x]), "dim" if x == y else "")


def class_matrix(geometry: Geometry, linkage: str) -> Block:
    every = range(len(geometry.train.classes))
    rows = [[class_cell(geometry, linkage, y, x) for x in every] for y in every]
    return _matrix(geometry.train.classes, rows)


def matrix_heads(classes: list[str]) -> tuple[list[str], list[str]]:
    """Down and across. Many long names would not fit across, so they are numbered."""
    if len(classes) <= 5 or max(map(len, classes)) <= 4:
        return classes, classes
    numbers = [f"#{number}" for number in range(1, len(classes) + 1)]
    return [f"{number} {name}" for number, name in zip(numbers, classes, strict=True)], numbers


def _matrix(classes: list[str], rows: list[list[Line]], *more: str) -> Block:
    down, across = matrix_heads(classes)
    heads = [say(abridged(label, LABEL_CELLS), "strong") for label in across]
    body = [[say(abridged(head, 18), "strong"), *row] for head, row in zip(down, rows, strict=True)]
    return table(
        [[[], *heads, *headings(*more)], *body],
        "<>",
        space=2 - (len(classes) > 10 or down != across),
    )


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
    return f"test {percent(sweep.test.rate(k))} (95 % interval {100 * low:.2f} to {100 * high:.2f})"


def commonest_warning(best: Sweep) -> str:
    """Empty unless even the recommended k is no better than guessing."""
    curve = best.training
    if curve.beats_commonest(best.best_k):
        return ""
    guessing = percent(curve.commonest_errors / max(curve.total, 1))
    return (
        f"no k clearly beats always answering the commonest class ({guessing}), "
        "so k goes by balanced accuracy; try --vote balanced"
    )


def bayes_error(sweeps: list[Sweep], classes: int) -> str:
    low, high = least_possible_error(sweeps, classes)
    start = "" if percent(low) == percent(high) else f"{100 * low:.2f} to "
    return f"the least possible (Bayes) error is about {start}{percent(high)}"


def stage_table(stages: Sequence[Stage], brief: bool) -> Block:
    rows = [headings("stage", "error (RMSE)", "SNR", "entropy", "compression")]
    rows += [[say(stage.title), *map(say, stage_measures(stage))] for stage in stages]
    return table([row[: 5 - brief] for row in rows], "<>")


def stage_measures(stage: Stage) -> list[str]:
    return [
        f"{stage.rmse:.3f}" if stage.rmse < 100 else f"{stage.rmse:.3g}",
        f"{stage.snr:.1f} dB" if math.isfinite(stage.snr) else "-",
        f"{stage.entropy:.2f} bit",
        f"{stage.ratio:.1f} : 1" if stage.ratio else "-",
    ]

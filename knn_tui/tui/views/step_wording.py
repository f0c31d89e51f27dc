"""The lines of the Step view that say where the user is."""

from knn_tui.core.dataset import Dataset
from knn_tui.edits.store import Edit
from knn_tui.output.text import Line, abridged, first_fitting, say, spread, width_of
from knn_tui.output.verdicts import totals
from knn_tui.tui.jobs import Job


def headline(
    name: str, position: int, count: int, outcome: Line, counts: list[Line], width: int
) -> Line:
    place = say(f" · {position + 1} of {count}  ", "dim")
    fitting = first_fitting(width - width_of(place + outcome) - 10, *counts)
    name = abridged(name, max(width - width_of(place + outcome + fitting) - 2, 6))
    return spread(say(name, "strong") + place + outcome, fitting, width)


def running_counts(run: Job, row: int | None) -> list[Line]:
    """Up to a row of the test set, from the longest wording to the shortest."""
    if not run.value:
        return [say("counting…" if run.running else "" if run.error else run.status(), "dim")]
    if row is None:
        return [[]]
    if fit := run.value.regression(row):
        return [totals(run.value, row), say(f"MAE {fit[0]:.3f} RMSE {fit[1]:.3f}", "strong")]
    count = run.value.count(row)
    full = say(count, "strong")
    if not count.labelled:
        return [full]
    short = f"errors {count.errors} / {count.labelled}"
    if count.rejected:
        short = f"✓ {count.right} ✗ {count.errors} ? {count.rejected}"
    return [say("so far: ", "dim") + full, full, say(short, "strong")]


def whereabouts(sample: Dataset, set_name: str, edit: Edit | None) -> Line:
    which = "test set" if set_name == "test" else "training set"
    if edit:
        return say(f"{which}, ", "dim") + say("excluded" if edit.exclude else "edited", "warn")
    parts = [f"id {sample.ids[0]}"] if sample.ids[0] else []
    return say(
        ", ".join([*parts, "from the test set" if set_name == "test" else "judged by the others"]),
        "dim",
    )

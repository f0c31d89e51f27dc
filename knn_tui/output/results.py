"""Verdicts as JSON objects and CSV rows, for the commands and for Python."""

import math
from typing import Any

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.models import CAUSES
from knn_tui.analysis.readings import PictureReading, readings, text_score
from knn_tui.core.dataset import Dataset
from knn_tui.output.text import number
from knn_tui.workbench import Workbench

MAX_MATRIX = 100  # classes; past this, only the confused pairs are listed
MODEL_FIELDS = ("confidence", "knn_predicted", "cause")


def edits_entry(bench: Workbench) -> dict[str, Any]:
    editor = bench.editor
    file = next(map(str, editor.paths_in_use), None)
    return {"edits": {"applied": editor.applied, "unmatched": editor.unmatched, "file": file}}


def csv_headings(result: Evaluation) -> list[str]:
    headings = ["name", "label", "predicted", "outcome", "votes", "nearest", "distance", "estimate"]
    return [*headings, "index", "id", *(MODEL_FIELDS if result.by_model else ())]


def identity(data: Dataset, row: int) -> dict[str, Any]:
    """What names a sample. One that has no row in a source, such as a centre, has no index."""
    index, own_id = int(data.indexes[row]), data.ids[row]
    entry = {
        "name": data.names[row],
        "label": data.labels[row],
        "index": index if index >= 0 else None,
    }
    return entry if own_id is None else entry | {"id": own_id}


def _rounded(distance: float) -> float:
    """To six decimals, or to six figures if it is smaller."""
    return round(distance, 6) if distance >= 0.1 else float(f"{distance:.6g}")


def summary_of(result: Evaluation, bench: Workbench) -> dict[str, Any]:
    count, settings, confusion = result.count(), result.settings, result.confusion
    summary: dict[str, Any] = {
        "total": len(result.test),
        "right": count.right,
        "errors": count.errors,
        "rejected": count.rejected,
        "labelled": count.labelled,
        "error_rate": count.rate,
        "k": settings.voters,
        "metric": settings.metric,
        "vote": settings.vote,
        "scale": settings.scale or "none",
        "ties": settings.ties,
        "judged_by": bench.judged_by(settings),
        "classes": [
            {
                "label": label,
                "precision": confusion.precision(label),
                "recall": confusion.recall(label),
                "rejected": confusion.rejected[label],
            }
            for label in confusion.classes
        ],
        "confusions": [
            {"label": a, "predicted": b, "count": count} for a, b, count in confusion.pairs
        ],
    }
    found = readings(result)
    summary["readings"] = list(map(reading_entry, found))
    if score := text_score(found, bench.texts):
        summary["texts"] = score._asdict()
    if len(confusion.classes) <= MAX_MATRIX:
        summary["matrix"] = [
            [confusion.cells[a, b] for b in confusion.classes] for a in confusion.classes
        ]
    if result.by_model:
        summary["knn_errors"] = result.knn.count().errors
        summary["disagreements"] = int(result.disputed.sum())
        summary["causes"] = {cause: int((result.causes == cause).sum()) for cause in CAUSES}
    if earlier := result.earlier:
        changes = result.changes_since(earlier)
        summary["baseline_errors"] = earlier.count().errors
        summary["fixed"], summary["broke"] = map(len, changes)
        summary["mcnemar_p"] = changes.p_value
        summary["changes"] = [
            {"label": label, "fixed": fixed, "broke": broke}
            for label, fixed, broke in changes.by_class(result.test)
        ]
    if balance := result.balance:
        summary["balanced_accuracy"] = balance.accuracy
        summary["commonest_class"] = balance.commonest
        summary["commonest_class_error_rate"] = balance.commonest_error
    if fit := result.regression():
        summary["mae"], summary["rmse"] = fit
    if settings.selection:
        summary["prototypes"] = [
            {
                "prototypes": r.prototypes,
                "kept": r.kept,
                "bytes": r.memory,
                "errors": r.count.errors,
                "rejected": r.count.rejected,
            }
            for r in bench.reductions(settings)
        ]
    return summary


def reading_entry(reading: PictureReading) -> dict[str, Any]:
    return {"name": reading.name, "text": reading.text, "confidence": round(reading.confidence, 4)}


def entry_of(result: Evaluation, row: int) -> dict[str, Any]:
    train, k = result.train, 0 if result.test.blank[row] else result.settings.voters
    nearest = zip(
        result.found.rows[row, :k].tolist(), result.found.distances[row, :k].tolist(), strict=True
    )
    entry: dict[str, Any] = {
        **identity(result.test, row),
        "predicted": result.predicted[row],
        "votes": result.knn.votes(row),
        "neighbours": [
            identity(train, at) | {"distance": _rounded(distance)} for at, distance in nearest
        ],
    }
    if result.by_model:
        sure = float(result.predictions.confidence[row])
        said = (
            None if math.isnan(sure) else round(sure, 6),
            result.knn.predicted[row],
            result.causes[row],
        )
        entry |= zip(MODEL_FIELDS, said, strict=True)
    if result.earlier:
        entry["baseline_predicted"] = result.earlier.predicted[row]
    if result.rejected[row]:
        entry["reason"] = result.refusal(row)
    elif result.estimates is not None:
        entry["estimate"] = result.estimates[row]
    elif result.tied[row]:
        entry["tie"] = True
    if result.tied_for_last_vote[row]:
        entry["tie_at_k"] = True
    return entry


def csv_row(result: Evaluation, row: int) -> list[object]:
    entry = entry_of(result, row)
    outcome = "wrong" if result.wrong[row] else "right" if result.right[row] else "unlabelled"
    nearest = (entry["neighbours"] or [{}])[0]
    return [
        entry["name"],
        entry["label"],
        entry["predicted"],
        f"rejected: {entry['reason']}" if "reason" in entry else outcome,
        "  ".join(f"{label}={number(votes)}" for label, votes in entry["votes"].items()),
        nearest.get("name"),
        nearest.get("distance"),
        entry.get("estimate"),
        entry["index"],
        entry.get("id"),
        *(entry[field] for field in MODEL_FIELDS if field in entry),
    ]

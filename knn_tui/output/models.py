"""Another model's verdicts beside those of the neighbours."""

import numpy as np

from knn_tui.analysis.evaluation import Changes, Evaluation
from knn_tui.analysis.models import CAUSES, SHORT_CAUSES
from knn_tui.core.dataset import Array
from knn_tui.output.text import Block, Line, abridged, headings, say, table
from knn_tui.output.verdicts import mark_of, sample_name, verdict, vote_summary

DISPUTED = "the model and the neighbours disagree"


def groups_of(result: Evaluation) -> dict[str, Array]:
    """The rows of each cause of error, and of the disagreements, under their wordings."""
    groups = {text: result.causes == cause for cause, text in CAUSES.items()}
    return {
        text: np.flatnonzero(rows) for text, rows in (groups | {DISPUTED: result.disputed}).items()
    }


def both_verdicts(result: Evaluation, row: int) -> Block:
    """The model's, the neighbours', and what they suggest together."""
    if result.rejected[row]:
        return [say(result.refusal(row), "warn")]
    mark, role = mark_of(result.knn, row)
    ours = say(f"{mark} {abridged(result.knn.predicted[row] or 'rejected', 14)}", role)
    mark, role = mark_of(result, row)
    theirs = say(f"{mark} {abridged(result.predictions.said(row), 21)}", role)
    lines = [say("model ") + theirs + say("  k-NN ") + ours]
    if earlier := result.earlier:
        mark, role = mark_of(earlier, row)
        said = say(f"{mark} {abridged(earlier.predictions.said(row), 21)}", role)
        lines.append(say("old model ") + said)
    return lines + ([say(CAUSES[cause], "warn")] if (cause := result.causes[row]) else [])


def cause_counts(result: Evaluation, action: str = "") -> Line:
    parts = [
        f"{text} {np.sum(result.causes == cause)}"
        for cause, text in SHORT_CAUSES.items()
        if cause != "unsure" or result.knn.rejected.any()
    ]
    return say(f"causes: {' · '.join(parts)}", "warn", action)


def errors_by_cause(result: Evaluation) -> list[Block]:
    def cells(row: int) -> list[Line]:
        sure = result.predictions.said(row).removeprefix(str(result.predicted[row]))
        votes = say(f"k-NN: {vote_summary(result.knn, row) or 'no ink'}", "dim")
        return [say("  ") + sample_name(result.test, row), verdict(result, row) + say(sure), votes]

    sections = []
    for cause, text in CAUSES.items():
        rows = np.flatnonzero(result.causes == cause)
        surest_first = rows[np.argsort(-result.predictions.confidence[rows], kind="stable")]
        listed = table(list(map(cells, surest_first.tolist())), "<", widest=200)
        if len(rows):
            sections.append([say(f"{len(rows):,} where {text}", "title"), *listed])
    return sections


def significance(changes: Changes) -> str:
    """McNemar's test in words."""
    if changes.p_value >= 0.05:
        return f"which could be chance (McNemar's p = {changes.p_value:.2f})"
    better = "better" if len(changes.fixed) > len(changes.broke) else "worse"
    return f"so it is {better} (McNemar's p = {changes.p_value:.1g})"


def comparison_text(changes: Changes) -> str:
    counts = f"fixed {len(changes.fixed):,} and broke {len(changes.broke):,}"
    return f"the new model {counts}, {significance(changes)}"


def comparison(result: Evaluation) -> Block:
    """What a model fixed and broke, by class. Empty unless there is an earlier one."""
    if not result.earlier:
        return []
    changes = result.changes_since(result.earlier)
    rows = [list(map(say, counts)) for counts in changes.by_class(result.test)]
    by_class = table([headings("label", "fixed", "broke"), *rows], "<>") if rows else []
    return [say(comparison_text(changes), "title"), *by_class]

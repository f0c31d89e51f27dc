"""Another model's verdicts beside those of the neighbours."""

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.models import CAUSES, SHORT_CAUSES
from knn_tui.core.dataset import Array
from knn_tui.output.text import Block, Line, abridged, say, table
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
    return lines + ([say(CAUSES[cause], "warn")] if (cause := result.causes[row]) else [])


def cause_counts(result: Evaluation, action: str = "") -> Line:
    parts = [f"{np.sum(result.causes == cause)} {text}" for cause, text in SHORT_CAUSES.items()]
    return say(" · ".join(parts), "warn", action)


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
        sections.append([say(f"{len(rows):,} where {text}", "title"), *listed])
    return sections

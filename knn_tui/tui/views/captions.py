"""What stands below a small picture of a sample."""

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Dataset
from knn_tui.output.text import Block, abridged, highlighted, say, short_name
from knn_tui.output.verdicts import mark_of


def captions(
    data: Dataset,
    row: int,
    width: int,
    result: Evaluation | None = None,
    suggested: str | None = None,
    chosen: bool = False,
    decision: str = "",
) -> Block:
    """Its label and, if that is in doubt, what else it is taken for; then its name or a doubt."""
    label = data.labels[row]
    name = say(abridged(short_name(data.names[row]), width - 1), "dim")
    said = say(
        abridged(f"label {label}" if len(label or "") + 7 < width else label or "", width - 1)
    )
    if decision:
        said = say(abridged(f"✓ {decision}", width - 1), "good")
    elif result and result.test is data and not result.right[row]:
        (mark, role), predicted = mark_of(result, row), result.predicted[row]
        other = f"read as {predicted}" if predicted else "rejected"
        wordings = [f"{label} {other}", other] if label else [other]
        shortest = f"as {abridged(predicted or '?', width - 4)}"
        said = say(next((each for each in wordings if len(each) < width), shortest), role)
        said = say(f"{mark} ", role) * (len(said[0].text) + 2 < width) + said
    elif suggested and label:
        name = say(f"or {abridged(suggested, width - 5)}?", "warn")
    return [highlighted(line) for line in (said, name)] if chosen else [said, name]

"""One classification in words, bars and pictures."""

from collections.abc import Sequence

from knn_tui.analysis.evaluation import NO_INK, Evaluation
from knn_tui.dataset import Dataset
from knn_tui.render import pictures
from knn_tui.render.charts import bar
from knn_tui.render.pictures import Size
from knn_tui.render.text import (
    Block,
    Line,
    abridged,
    centred,
    first_fitting,
    fitted,
    framed,
    gap,
    number,
    say,
    short_name,
    table,
)
from knn_tui.settings import VOTES

# The rules whose weights are worth showing.
WEIGHTED = [name for name, rule in VOTES.items() if rule.weighted]


def verdict(result: Evaluation, row: int, brief: bool = False) -> Line:
    """A brief one shortens long labels, and leaves out why a sample was rejected."""
    label, predicted = result.test.labels[row], result.predicted[row]
    if brief:
        label, predicted = (each and abridged(each, 9) for each in (label, predicted))
    labelled = "" if label is None else f", labelled {label}"
    if refusal := result.refusal(row):
        why = NO_INK if refusal == NO_INK else "rejected" if brief else f"rejected: {refusal}"
        return say(f"? {why}{labelled}", "warn")
    mark, role = mark_of(result, row)
    if result.estimates is not None:
        return say(f"{mark} mean {number(result.estimates[row])}, so {predicted}{labelled}", role)
    return say(f"{mark} predicted {predicted}{labelled}", role)


def mark_of(result: Evaluation, row: int) -> tuple[str, str]:
    """A sample's outcome as a symbol and a role."""
    if result.rejected[row]:
        return "?", "warn"
    if result.wrong[row]:
        return "✗", "bad"
    return ("✓", "good") if result.right[row] else ("→", "title")


def tie_notice(result: Evaluation, row: int) -> str:
    if not result.tied[row] or result.rejected[row]:
        return ""
    winner = "nearest neighbour" if result.settings.ties == "nearest" else "first label"
    return f"tie: the {winner} decided"


def vote_summary(result: Evaluation, row: int) -> str:
    return "  ".join(f"{label}:{number(votes)}" for label, votes in result.votes(row).items())


def sample_name(data: Dataset, row: int) -> Line:
    """With its id and its row, unless the name is that of its own file."""
    name, index, own_id = data.names[row], data.indexes[row], data.ids[row]
    places = [f"id {own_id}"] * (own_id is not None)
    places += [f"index {index}"] * bool(index >= 0 and short_name(name) == name)
    return say(name) + (say(f" ({', '.join(places)})", "dim") if places else [])


def listing(result: Evaluation, rows: Sequence[int]) -> Block:
    """A line for each sample: its name, its verdict and its votes."""
    cells = [
        [
            sample_name(result.test, row),
            verdict(result, row),
            say(f"{vote_summary(result, row)}  {tie_notice(result, row)}", "dim"),
        ]
        for row in rows
    ]
    return table(cells, "<", widest=200)


def totals(result: Evaluation, upto: int = -1) -> Line:
    fit = result.regression(upto)
    return say(
        f"{'MAE {:.4g}  RMSE {:.4g}  '.format(*fit) if fit else ''}{result.count(upto)}", "strong"
    )


def vote_bars(result: Evaluation, row: int, width: int, height: int) -> Block:
    votes = list(result.votes(row).items())
    total = sum(weight for _, weight in votes)
    shown = votes if len(votes) <= height else votes[: max(height - 1, 1)]
    label_width = min(8, max((len(label) for label, _ in shown), default=1))
    figure_width = max((len(number(weight)) for _, weight in shown), default=1)
    rows = [
        [
            say(label, "strong"),
            bar(weight / total, width - label_width - figure_width - 4, "dim" if at else "accent"),
            say(number(weight)),
        ]
        for at, (label, weight) in enumerate(shown)
    ]
    more = [say(f"and {len(votes) - len(shown)} more", "dim")] if len(shown) < len(votes) else []
    return (table(rows, "<<>", space=1, widest=width) + more)[:height]


def neighbour_card(
    result: Evaluation, row: int, rank: int, body: Block, width: int, chosen: bool = False
) -> Block:
    """A neighbour's picture, framed with its name, label and distance. Those past k are dim."""
    train, at = result.train, result.found.rows[row, rank]
    votes = rank < result.settings.voters
    name = say(
        f"{rank + 1} · {short_name(train.names[at])}",
        "cursor" if chosen else "" if votes else "dim",
    )
    label = say(train.labels[at], "strong" if votes else "dim")
    label = first_fitting(width - 9, label, fitted(label, width - 9))
    distance = say(f"d {number(result.found.distances[row, rank])}", "" if votes else "dim")
    caption = label + gap(1) + distance
    if votes and result.settings.vote in WEIGHTED:
        weight = say(f" w {number(result.ballots(row)[rank][1])}", "accent")
        caption = first_fitting(width, caption + weight, label + weight)
    return framed(centred(body, width), width, name, caption, "title" if chosen else "dim")


def neighbour_picture(result: Evaluation, row: int, rank: int, style: str, size: Size) -> Block:
    return pictures.of_sample(result.train, result.found.rows[row, rank], style, size)

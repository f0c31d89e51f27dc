"""One classification in words that need no manual."""

from collections.abc import Mapping, Sequence

from knn_tui.analysis.evaluation import NO_INK, Evaluation
from knn_tui.analysis.readings import readings, text_score
from knn_tui.core.dataset import Dataset, counted
from knn_tui.core.settings import VOTES
from knn_tui.output.text import (
    Block,
    Line,
    abridged,
    number,
    ordinal,
    percent,
    say,
    short_name,
    table,
)


def verdict(result: Evaluation, row: int, brief: bool = False) -> Line:
    """A brief one shortens long labels, and leaves out why a sample was rejected."""
    label, predicted = result.test.labels[row], result.predicted[row]
    if brief:
        label, predicted = (each and abridged(each, 14) for each in (label, predicted))
    labelled = "" if label is None else f", labelled {label}"
    if refusal := result.refusal(row):
        why = NO_INK if refusal == NO_INK else "rejected" if brief else f"rejected: {refusal}"
        return say(f"? {why}{labelled}", "warn")
    mark, role = mark_of(result, row)
    if result.estimates is not None and result.is_measured:
        return say(f"{mark} estimate {number(result.estimates[row])}{labelled}", role)
    if result.estimates is not None:
        return say(f"{mark} mean {number(result.estimates[row])}, so {predicted}{labelled}", role)
    return say(
        f"{mark} {'model says' if result.by_model else 'predicted'} {predicted}{labelled}", role
    )


def mark_of(result: Evaluation, row: int) -> tuple[str, str]:
    """A sample's outcome as a symbol and a role."""
    if result.rejected[row]:
        return "?", "warn"
    if result.wrong[row]:
        return "✗", "bad"
    return ("✓", "good") if result.right[row] else ("→", "title")


def short_verdict(result: Evaluation, row: int) -> Line:
    mark, role = mark_of(result, row)
    outcome = NO_INK if result.test.blank[row] else "rejected"
    return say(f"{mark} {result.predicted[row] or outcome}", role)


def tie_notice(result: Evaluation, row: int) -> str:
    if not result.tied[row] or result.rejected[row]:
        return ""
    winner = "nearest neighbour" if result.settings.ties == "nearest" else "first label"
    return f"tie: the {winner} decided"


def last_place_notice(result: Evaluation, row: int) -> str:
    """Equal distances keep training order, which may decide who the last voter is."""
    if not result.tied_for_last_vote[row]:
        return ""
    k = result.settings.voters
    voter, other = map(short_name, result.train.names[result.found.rows[row, k - 1 : k + 1]])
    voter, other = abridged(voter, 16), abridged(other, 16)
    return f"tie for {ordinal(k)} place: {voter} votes, as it comes before {other}"


def _shares(result: Evaluation, row: int) -> list[tuple[str, float, str]]:
    """Each class that got votes, with its share of them and that share in words."""
    votes = result.knn.votes(row)
    total = sum(votes.values())
    weighted = VOTES[result.settings.vote].weighted
    return [
        (label, weight / total, f"{100 * weight / total:.0f} %" if weighted else f"{weight}")
        for label, weight in votes.items()
    ]


def _whole(result: Evaluation) -> str:
    weighted = VOTES[result.settings.vote].weighted
    return "of the weight" if weighted else f"of {counted(result.settings.voters, 'vote')}"


def vote_summary(result: Evaluation, row: int) -> str:
    """Like `2 of 3 votes for 7, 1 for 9`."""
    if result.is_measured:
        return f"the mean of {', '.join(f'{float(label):.6g}' for label, _ in result.ballots(row))}"
    return ", ".join(
        f"{amount}{'' if at else f' {_whole(result)}'} for {label}"
        for at, (label, _, amount) in enumerate(_shares(result, row))
    )


def neighbour_captions(result: Evaluation, row: int, rank: int, width: int) -> tuple[Line, Block]:
    """What stands above a neighbour's picture, and below it. Those past k do not vote."""
    train, at = result.train, result.found.rows[row, rank]
    votes, place = rank < result.settings.voters, ordinal(rank + 1)
    label = train.labels[at]
    said = (
        f"label {label}"
        if len(place + label) + 8 < width
        else abridged(label, width - len(place) - 3)
    )
    title = say(f"{place}: ", "" if votes else "dim") + say(said, "strong" if votes else "dim")
    figure = number(result.found.distances[row, rank])
    wordings = f"distance {figure}", f"distance {figure.removeprefix('0')}", f"at {figure}"
    distance = next((each for each in wordings if len(each) < width), figure)
    name = short_name(train.names[at])
    if not votes:
        last = "no vote" if len(name) + 9 > width else f"{name}, no vote"
    elif VOTES[result.settings.vote].weighted:
        last = f"weight {number(result.knn.ballots(row)[rank][1])}"
        last = last if len(name + last) + 2 > width else f"{name}, {last}"
    else:
        last = f"sample {name}" if len(name) + 7 < width else abridged(name, width - 1)
    return title, [say(distance, "" if votes else "dim"), say(last, "dim")]


def sample_name(data: Dataset, row: int) -> Line:
    """With its id and its row, unless the name is that of its own file."""
    name, index, own_id = data.names[row], data.indexes[row], data.ids[row]
    places = [] if own_id is None else [f"id {own_id}"]
    if index >= 0 and short_name(name) == name:
        places.append(f"index {index}")
    return say(name) + (say(f" ({', '.join(places)})", "dim") if places else [])


def listing(result: Evaluation, rows: Sequence[int]) -> Block:
    """A line for each sample: its name, its verdict and its votes."""
    cells = [
        [
            sample_name(result.test, row),
            verdict(result, row),
            say(
                "; ".join(filter(None, (vote_summary(result, row), tie_notice(result, row)))), "dim"
            ),
        ]
        for row in rows
    ]
    return table(cells, "<", widest=200)


def totals(result: Evaluation, upto: int = -1) -> Line:
    fit = result.regression(upto)
    count = (
        f"large misses {result.count(upto).errors}"
        if fit and result.is_measured
        else result.count(upto)
    )
    return say(f"{'MAE {:.4g}  RMSE {:.4g}  '.format(*fit) if fit else ''}{count}", "strong")


def balance_text(result: Evaluation) -> str:
    """Empty unless the classes are skewed."""
    if not (balance := result.balance) or not balance.is_skewed:
        return ""
    return (
        f"balanced accuracy {percent(balance.accuracy)}; always answering "
        f"{abridged(balance.commonest, 14)} errs on {percent(balance.commonest_error)}"
    )


def texts_read(result: Evaluation, texts: Mapping[str, str]) -> Block:
    """Empty unless some picture's text is known."""
    if not (score := text_score(readings(result), texts)):
        return []
    exact = f"{score.exact:,} / {score.labelled:,}  {percent(score.exact / score.labelled)}"
    line = say(f"read exactly {exact}", "strong")
    if score.labelled >= 100 and score.accepted:
        accepted = f"{score.accepted:,} can be accepted at 99 % right"
        line += say(f"  {accepted}, from confidence {score.least_confidence:.3f}")
    return [line]

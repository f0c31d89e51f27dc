"""The story of one vote: each class's share, and how near its members come."""

from itertools import groupby
from operator import itemgetter

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import counted
from knn_tui.core.settings import VOTES
from knn_tui.output.charts import bar
from knn_tui.output.text import Block, Line, Span, abridged, fitted, gap, number, say, width_of


def margin(result: Evaluation, row: int) -> str:
    """Like `7 beats 9 by 1 vote`. Empty for a tie, or where the vote does not decide."""
    if result.tied[row] or result.rejected[row] or result.estimates is not None:
        return ""
    (winner, most), *others = result.votes(row).items()
    winner = abridged(winner, 14)
    if not others:
        return f"{winner} gets every vote"
    lead = most - others[0][1]
    amount = number(lead) if VOTES[result.settings.vote].weighted else counted(int(lead), "vote")
    return f"{winner} beats {abridged(others[0][0], 14)} by {amount}"


def candidates(result: Evaluation, row: int) -> list[str]:
    """The classes that got votes, then the sample's own, then the others as they come near."""
    near = result.train.labels[result.found.rows[row]].tolist()
    own = [label] if (label := result.test.labels[row]) in result.train.classes else []
    return list(dict.fromkeys([*result.votes(row), *own, *near]))


def weights(result: Evaluation, row: int) -> list[str]:
    """Like `7: 0.8 + 0.5 = 1.3`, for each class that got votes."""
    ballots = result.ballots(row)
    return [
        f"{abridged(label, 12)}: {' + '.join(number(w) for own, w in ballots if own == label)}"
        + (f" = {number(total)}" if sum(own == label for own, _ in ballots) > 1 else "")
        for label, total in result.votes(row).items()
    ]


def vote_chart(result: Evaluation, row: int, width: int, most: int) -> Block:
    """A heading, and a line for each of at most so many classes.

    On the left is its share of the vote. On the right are its members among the neighbours, by
    their distance: those up to the upright line vote.
    """
    votes, classes = result.votes(row), candidates(result, row)[:most]
    names = [abridged(label, max(width // 5, 4)) for label in classes]
    totals = [number(votes.get(label, 0)) for label in classes]
    name_width, total_width = (
        max(width_of(say(text)) for text in each) for each in (names, totals)
    )
    room = max(width - name_width - total_width - 4, 12)
    bar_width = room // 3
    track = _Track(result, row, room - bar_width)
    heading = fitted(say("votes", "dim"), name_width + total_width + bar_width + 4)
    lines = [heading + track.heading()]
    for at, (label, name, total) in enumerate(zip(classes, names, totals, strict=True)):
        share = votes.get(label, 0) / sum(votes.values())
        role = "dim" if not share else "warn" if at else "accent"
        lines.append(
            fitted(say(name, "strong" if share else "dim"), name_width + 1)
            + bar(share, bar_width, role)
            + fitted(say(total, "strong" if share else "dim"), total_width + 1, "right")
            + gap(2)
            + track.line(label, role)
        )
    return lines


class _Track:
    """The neighbours, placed by their distances."""

    def __init__(self, result: Evaluation, row: int, width: int) -> None:
        self._width, self._voters = width, result.settings.voters
        self._distances = distances = result.found.distances[row]
        self._labels = result.train.labels[result.found.rows[row]]
        shares = (distances - distances[0]) / (np.ptp(distances) or 1)
        self._places = np.rint(shares * (width - 3)).astype(int)
        if self._voters < width / 2:  # then each can have a dot of its own
            ranks = np.minimum(np.arange(len(shares)), self._voters - 1)
            self._places = np.rint(shares * (width - 2 - self._voters)).astype(int) + ranks
        self._boundary = int(self._places[self._voters - 1]) + 1
        self._places[self._voters :] += 2

    def heading(self) -> Line:
        near, far = (number(self._distances[at]) for at in (0, -1))
        middle = "distance" if len(near + far) + 10 <= self._width else ""
        return say(f"{near}{middle.center(self._width - len(near + far))}{far}", "dim")

    def line(self, label: str, role: str) -> Line:
        cells = [("·", "dim")] * self._width
        cells[self._boundary] = "│", "strong"
        for rank in np.flatnonzero(self._labels == label).tolist():
            cells[self._places[rank]] = ("●", role) if rank < self._voters else ("○", "")
        return [
            Span("".join(mark for mark, _ in run), own)
            for own, run in groupby(cells, itemgetter(1))
        ]

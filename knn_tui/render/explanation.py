"""The sheet that explains one verdict: the query, its neighbours, the differences and the vote."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.dataset import Dataset
from knn_tui.render import pictures, verdicts
from knn_tui.render.pictures import FULL, MEDIUM, SMALL, Size
from knn_tui.render.text import (
    Block,
    Line,
    beside,
    centred,
    clickable,
    fitted,
    framed,
    headings,
    highlighted,
    number,
    padded,
    say,
    short_name,
    table,
    width_of,
    window,
    wrapped,
)
from knn_tui.settings import METRICS, VOTES


class Case(NamedTuple):
    result: Evaluation
    row: int


@dataclass(frozen=True)
class Explanation:
    result: Evaluation
    row: int
    cost_map: Callable[[Dataset, Dataset], Any] | None  # if a pixel difference would mislead
    style: str
    chosen: int | None = None  # the rank of the neighbour under the cursor
    differences: bool = False
    own_class: Line | None = None  # where the nearest sample of the query's class ranks

    def around(self, query: Block, width: int, height: int) -> Block:
        """Lay everything out beside and below a framed query."""
        left = width_of(query[0])
        room, spare = width - left - 1, height - len(query)
        if self.result.test.blank[self.row]:
            message = wrapped(
                "There is no ink here, so there is nothing to compare.", room - 4, "dim"
            )
            return beside(query, centred(message, room, len(query)))
        if size := self.paired_size(room, height):
            below = self._ranking(left - 2, spare - 2) if spare >= 6 else []
            return beside(query + below, self._paired(size, room, height))
        notes = self._notes() + [self.key] * self.differences
        notes = [fitted(line, left) for line in notes[: max(spare, 0)]]
        below = notes + self._ranking(left - 2, spare - len(notes) - 2) if spare >= 9 else notes
        return beside(query + below, self._compact(room, height))

    @staticmethod
    def paired_size(room: int, height: int) -> Size | None:
        """The largest size at which three neighbours fit above their differences and the vote."""
        fitting = (
            s
            for s in (FULL, MEDIUM, SMALL)
            if 3 * (s.columns + 3) <= room + 1 and 2 * s.rows + 10 <= height
        )
        return next(fitting, None)

    def difference(self, rank: int, size: Size) -> Block:
        query = self.result.test.take([self.row])
        other = self.result.train.take([self.result.found.rows[self.row, rank]])
        if query.pictures is None or query.coloured:
            return pictures.of_sample(other, 0, self.style, size)
        if self.cost_map is None:
            return pictures.difference(query.picture(0), other.picture(0), self.style, size)
        return pictures.costs(query.picture(0), self.cost_map(query, other), self.style, size)

    @property
    def key(self) -> Line:
        return pictures.COST_KEY if self.cost_map else pictures.DIFFERENCE_KEY

    def _paired(self, size: Size, room: int, height: int) -> Block:
        across = (room + 1) // (size.columns + 3)
        width, ranks = (room + 1) // across - 3, self._page(across)
        cards = [self._card(rank, size, width, False) for rank in ranks]
        title = "cost left" if self.cost_map else "difference"
        differences = [
            framed(
                centred(self.difference(rank, size), width),
                width,
                say(f"{title} · {rank + 1}", "dim"),
            )
            for rank in ranks
        ]
        lines = beside(*cards) + beside(*differences)
        spare, full = height - len(lines), across * (width + 3) - 1
        more = SMALL.rows + 2 if spare >= SMALL.rows + 9 else 0
        tall, votes = spare - more - 2, width if across == 3 else 2 * width + 3
        notes = padded(self._explanation(full - votes - 5), tall)
        lines += beside(
            self._votes(votes, tall), framed(notes, full - votes - 5, say("why", "dim"))
        )
        if more:
            count = (full + 1) // (SMALL.columns + 3)
            further = range(ranks.stop, min(ranks.stop + count, self.result.found.count))
            lines += beside(
                *(self._card(rank, SMALL, (full + 1) // count - 3, False) for rank in further)
            )
        return lines

    def _compact(self, room: int, height: int) -> Block:
        """A grid of small cards, with the vote in the last place."""
        rows = min(SMALL.rows, height // 2 - 2)
        size = Size(2 * rows, rows)
        across, down = max(1, (room + 1) // (size.columns + 3)), height // (rows + 2)
        width, ranks = (room + 1) // across - 3, self._page(across * down - 1)
        cards = [self._card(rank, size, width, self.differences) for rank in ranks]
        cards.append(self._votes(width, rows))
        return [
            line for at in range(0, len(cards), across) for line in beside(*cards[at : at + across])
        ]

    def _page(self, size: int) -> range:
        start = (self.chosen or 0) // max(size, 1) * size
        return range(start, min(start + size, self.result.found.count))

    def _card(self, rank: int, size: Size, width: int, difference: bool) -> Block:
        result, row = self.result, self.row
        body = (
            self.difference(rank, size)
            if difference
            else verdicts.neighbour_picture(result, row, rank, self.style, size)
        )
        return clickable(
            verdicts.neighbour_card(result, row, rank, body, width, rank == self.chosen),
            f"choose({rank})",
        )

    def _votes(self, width: int, height: int) -> Block:
        result, row = self.result, self.row
        bars = verdicts.vote_bars(result, row, width, height)
        if result.estimates is not None:
            bars += [[], say(f"mean {result.estimates[row]:.3f}", "strong")]
        order = " ".join(label for label, _ in result.ballots(row)[:width])
        caption = fitted(say(order, "dim"), min(width - 2, len(order)))
        return framed(padded(bars, height), width, say("votes", "title"), caption)

    def _notes(self) -> Block:
        refusal = self.result.refusal(self.row)
        notice = say(refusal or verdicts.tie_notice(self.result, self.row), "warn")
        return [note for note in (notice, self.own_class) if note and note[0].text]

    def _explanation(self, width: int) -> Block:
        settings = self.result.settings
        lines = [*self._notes(), self.key]
        for name, choices in ((settings.metric, METRICS), (settings.vote, VOTES)):
            lines += wrapped(f"{name}: {choices[name].summary}", width, "dim")
        return lines

    def _ranking(self, width: int, height: int) -> Block:
        """The neighbours in a list. Those past k, which do not vote, are dim."""
        result, row = self.result, self.row
        train, voters = result.train, result.settings.voters
        weighted = result.settings.vote in verdicts.WEIGHTED
        weights = [number(weight) for _, weight in result.ballots(row)] if weighted else []
        ranks = window(result.found.count, self.chosen or 0, height - 1)
        rows = [
            headings(
                "#",
                "name",
                "label",
                "distance" if not weighted else "d",
                "weight" if weighted else "",
            )
        ]
        for rank in ranks:
            at = result.found.rows[row, rank]
            cells = (
                rank + 1,
                short_name(train.names[at]),
                train.labels[at],
                number(result.found.distances[row, rank]),
                weights[rank] if rank < len(weights) else "",
            )
            rows.append([say(cell, "" if rank < voters else "dim") for cell in cells])
        head, *lines = table(rows, "><<>", space=1 if weighted else 2, widest=max(9, width - 23))
        body = [
            clickable([highlighted(line) if rank == self.chosen else line], f"choose({rank})")[0]
            for rank, line in zip(ranks, lines, strict=True)
        ]
        return framed(padded([head, *body], height), width, say("neighbours", "dim"))

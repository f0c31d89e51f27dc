"""Why a sample got its verdict: its neighbours, and their vote in words."""

from dataclasses import dataclass, replace
from typing import Any

from textual.containers import Grid, Vertical
from textual.widget import Widget

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import METRICS, VOTES
from knn_tui.output import pictures, verdicts, votes
from knn_tui.output.models import both_verdicts
from knn_tui.output.pictures import Image, Look
from knn_tui.output.text import Block, Line, highlighted, ordinal, say, width_of
from knn_tui.search.metrics.metric import Metric
from knn_tui.tui.styling import set_captions
from knn_tui.tui.widgets.gallery import Gallery, Pages, values_listed
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.painted import Figure

MOST_CLASSES = 10  # in the chart of a vote


@dataclass(frozen=True)
class Case:
    """One verdict, and how to show it."""

    result: Evaluation
    row: int
    metric: Metric | None  # None while the engine starts, as it need not for a saved verdict
    source: Dataset  # the training set as it was read
    look: Look
    differences: bool = False
    chosen: int | None = None  # the rank of the neighbour under the cursor
    own_class: str = ""  # where the nearest sample of the query's class ranks

    def pair(self, rank: int) -> tuple[Dataset, Dataset]:
        result = self.result
        return result.test.take([self.row]), result.train.take([result.found.rows[self.row, rank]])

    def difference(self, rank: int, ranked: bool = False) -> Image:
        if self.metric is None:
            return pictures.difference(*self.pair(rank))
        if self.source.pictures is None:
            terms = self.metric.terms(*(each.features[0] / 1 for each in self.pair(rank)))
            return pictures.shares(self.source, terms, ranked)
        return pictures.difference(*self.pair(rank), self.metric.cost_map(*self.pair(rank)))

    def legend(self) -> Line:
        if self.source.pictures is None:
            return say("each column's share of the distance")
        if METRICS[self.result.settings.metric].reranks:
            return pictures.cost_legend(self.look)
        return pictures.difference_legend(self.look, "query", "neighbour")


class Neighbours(Gallery):
    BORDER_TITLE = "the nearest neighbours"

    def show_case(self, case: Case | None) -> None:
        if case is None or case.result.test.blank[case.row]:
            self.show(None)
            return
        result, voters = case.result, case.result.settings.voters

        def figure(rank: int, width: int) -> Figure:
            above, below = verdicts.neighbour_captions(result, case.row, rank, width)
            at = result.found.rows[case.row, rank]
            image = (
                case.difference(rank)
                if case.differences
                else Image.of(result.train, at, case.source)
            )
            image = replace(image, is_faint=rank >= voters and rank != case.chosen)
            return Figure(
                image, case.look, [highlighted(above) if rank == case.chosen else above], below
            )

        def footing(page: range) -> Line:
            hidden = voters - page.stop
            if case.differences:
                return say(f"↓ {hidden} more  " if hidden > 0 else "", "warn") + case.legend()
            if hidden < 0:
                return say("the faint ones have no vote", "dim")
            return say(f"↓ {hidden} more that vote", "warn") if hidden else []

        nearest = f"the {voters} nearest neighbours" if voters > 1 else "the nearest neighbour"
        voting = f"{nearest} {'vote' if voters > 1 else 'decides'}"
        set_captions(self, say(f"difference from {nearest}" if case.differences else voting))
        pages = Pages(result.found.count, figure, 3, max(voters, 3), 14, case.chosen, footing)
        self.show(replace(pages, values=values_listed(case.source)))


class Why(Lines):
    BORDER_TITLE = "why"

    def __init__(self, **more: Any) -> None:
        super().__init__(**more)
        self._case: Case | str = ""

    def show_case(self, case: Case | str) -> None:
        """Text says why there is no case."""
        self._case = case
        self.on_resize()

    def on_resize(self) -> None:
        case = self._case
        has_chart = isinstance(case, Case) and not case.result.is_measured
        margin = isinstance(case, Case) and has_chart and votes.margin(case.result.knn, case.row)
        key = say("● votes  ○ too far to vote", "dim") if has_chart else []
        set_captions(self, say(f"why: {margin}" if margin else "why"), key)
        self.show(*(self._explanation(case) if isinstance(case, Case) else [say(case, "dim")]))

    def _explanation(self, case: Case) -> Block:
        width, height = self.content_size
        model = both_verdicts(case.result, case.row) if case.result.by_model else []
        return model + self._vote(case, width, height - _height(model, width))

    def _vote(self, case: Case, width: int, height: int) -> Block:
        """What matters most comes first, and the rest as far as there is room."""
        result, row = case.result.knn, case.row
        if result.test.blank[row]:
            return [say("There is no ink here, so there is nothing to compare.", "warn")]
        lines, rest = _outcome(result, row), _details(case)
        wanted = 1 + len({*result.votes(row), result.test.labels[row]} & {*result.train.classes})
        if result.is_measured or height - _height(lines, width) < 3:
            return [say(verdicts.vote_summary(result, row), "strong"), *lines, *rest]
        while rest and _height(lines + rest[:1], width) <= height - wanted:
            lines.append(rest.pop(0))
        most = min(height - _height(lines, width) - 1, MOST_CLASSES)
        return votes.vote_chart(result, row, width, most) + lines


def _outcome(result: Evaluation, row: int) -> Block:
    refusal = result.refusal(row)
    notices = (
        refusal and f"rejected: {refusal}",
        verdicts.tie_notice(result, row),
        verdicts.last_place_notice(result, row),
    )
    lines = [say(notice, "warn") for notice in notices if notice]
    if result.estimates is not None and not result.is_measured:
        lines.append(say(f"the mean of their labels is {result.estimates[row]:.4g}", "strong"))
    return lines


def _details(case: Case) -> Block:
    result, row, rank = case.result.knn, case.row, case.chosen or 0
    distance, metric = result.found.distances[row, rank], result.settings.metric
    sums = case.metric.arithmetic(*case.pair(rank), distance) if case.metric else "…"
    arithmetic = [say(f"{ordinal(rank + 1)}: ", "dim") + say(sums)]
    lines = [say(case.own_class)] if case.own_class else []
    if VOTES[result.settings.vote].weighted:
        lines += map(say, votes.weights(result, row))
    return [*arithmetic, *lines, say(f"{metric}: {METRICS[metric].summary}", "dim")]


def _height(lines: Block, width: int) -> int:
    """Once they are wrapped."""
    return sum(-(-width_of(line) // max(width, 1)) for line in lines)


class Evidence(Grid):
    """A subject, such as the query, beside its neighbours and their vote."""

    def __init__(self, *subject: Widget) -> None:
        self.neighbours, self.why = Neighbours(), Why()
        super().__init__(
            Vertical(*subject, classes="subject"), self.neighbours, self.why, classes="body"
        )

    def show(self, case: Case | str) -> None:
        """Text says why there is no case."""
        self.neighbours.show_case(case if isinstance(case, Case) else None)
        self.why.show_case(case)

"""Step: one classification at a time."""

from dataclasses import replace

import numpy as np
from textual.timer import Timer

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.dataset import Array, Dataset
from knn_tui.errors import UsageError
from knn_tui.render import pictures
from knn_tui.render.charts import run_strip
from knn_tui.render.explanation import Case, Explanation
from knn_tui.render.pictures import DOUBLE, FULL, GRID, Size
from knn_tui.render.text import (
    Block,
    Line,
    beside,
    first_fitting,
    fitted,
    framed,
    gap,
    padded,
    say,
    spread,
    width_of,
)
from knn_tui.render.verdicts import totals, verdict
from knn_tui.settings import METRICS
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import ends, key, steps
from knn_tui.tui.session import Sample
from knn_tui.tui.views.stages import stage_cards, stages_of
from knn_tui.tui.views.view import SAMPLE_KEYS, View, clamped
from knn_tui.tui.widgets.dialogs import Prompt

BATCH = 12  # samples classified at a time while the whole run is not ready
PACE = 0.25  # seconds for each sample while playing


class StepView(View):
    BINDINGS = [
        *steps(),
        key("space", "play", "play or pause", "play", "Space"),
        key("e", "error(1)", "next or previous error", "error", "e E"),
        key("E", "error(-1)"),
        key("d", "differences", "show the differences", "diff"),
        key("down,j", "neighbour(1)", "choose a neighbour, to open or edit it", "neighbour", "↑↓"),
        key("up,k", "neighbour(-1)"),
        key("enter", "open", "open the chosen neighbour", shown="Enter"),
        key("slash", "find", "go to a name or number", "go to", "/"),
        *ends(),
        key("pagedown", "step(100)", "100 samples on or back", shown="PgDn PgUp"),
        key("pageup", "step(-100)"),
        key("n", "stages", "how a picture was normalised"),
        *SAMPLE_KEYS,
    ]

    smallest = 60, 20
    neighbour: int | None = None
    differences = stages = False
    player: Timer | None = None

    @property
    def count(self) -> int:
        return len(self.session.visit.indexes if self.session.visit else self.session.bench.test)

    @property
    def position(self) -> int:
        return self.session.visit.position if self.session.visit else self.session.row

    @property
    def role(self) -> str:
        return self.session.visit.role if self.session.visit else self.session.bench.tested_set

    def samples(self, part: slice) -> Dataset:
        session, visit = self.session, self.session.visit
        if visit is None:
            return session.bench.test.take(part)
        whole = session.bench.sets[visit.role].whole
        samples = whole.take(whole.rows_of(visit.indexes[part]))
        return samples if visit.altered is None else replace(samples, pictures=visit.altered[part])

    def sample(self) -> Dataset:
        return self.samples(slice(self.position, self.position + 1))

    def case(self) -> Case | Job:
        """The current sample's verdict, or the job that is on its way to it."""
        session, run = self.session, self.session.run()
        if session.visit is None and (run.value or run.error):
            return Case(run.value, session.row) if run.value else run
        number, row = divmod(self.position, BATCH)
        job = self._batch(number)
        if job.value and (number + 1) * BATCH < self.count:
            self.set_timer(0.01, lambda: self._batch(number + 1, ahead=True))  # after this frame
        return Case(job.value, row) if job.value else job

    def _batch(self, number: int, ahead: bool = False) -> Job:
        bench, settings, role = self.session.bench, self.session.settings, self.role
        batch = self.samples(slice(number * BATCH, (number + 1) * BATCH))
        key = settings, self.session.visit, number
        return self.job(
            f"batch {number % 3}", key, lambda: bench.classify(settings, batch, role), ahead
        )

    def content(self, width: int, height: int) -> Block:
        # Under tmux's status line, 80×24 is a row short, and the strip is what gives way.
        case, sample, room = self.case(), self.sample(), height - 1 - (height != 21)
        if self.stages:
            train = self.session.bench.train
            job = self.job(
                "stages", (self.role, sample.indexes[0]), lambda: stages_of(sample, train)
            )
            cards = job.value and stage_cards(job.value, self.app.drawing_style, width, room)
            body = cards or self.notice(self.status(job), width, room)
        else:
            body = self._sheet(case, sample, width, room)
        return [self._headline(case, sample, width), *padded(body, room), self._strip(width)][
            :height
        ]

    def _sheet(self, case: Case | Job, sample: Dataset, width: int, height: int) -> Block:
        style = self.app.drawing_style
        size = GRID if style == "grid" and height >= 34 else FULL
        size = DOUBLE if style != "grid" and width >= 175 and height >= 44 else size
        size = (
            size
            if height >= 18 and width >= 72
            else pictures.MEDIUM
            if width >= 64
            else Size(20, 10)
        )
        query, title = pictures.of_sample(sample, 0, style, size), say("query", "title")
        if isinstance(case, Job):
            waiting = self.notice(self.status(case), width - size.columns - 4, size.rows)
            return beside(framed(query, size.columns, title), waiting)

        result, row = case
        if self.neighbour is not None:
            self.neighbour = clamped(self.neighbour, result.found.count)
        cost_map = self.session.bench.cost_map(result.settings)
        sheet = Explanation(
            result, row, cost_map, style, self.neighbour, self.differences, self._own_class(case)
        )
        paired = sheet.paired_size(width - size.columns - 3, height)
        if self.differences and (paired or self.neighbour is not None) and not sample.blank[0]:
            query = sheet.difference(self.neighbour or 0, size)
            title += say(f" against {(self.neighbour or 0) + 1}")
        caption = say("n: stages", "dim", "stages") if sample.files[0] else None
        return sheet.around(framed(query, size.columns, title, caption, "accent"), width, height)

    def _own_class(self, case: Case) -> Line | None:
        (result, row), bench, role = case, self.session.bench, self.role
        label = result.test.labels[row]
        if label is None:
            return None
        rank = result.rank_of_own_class(row)
        if not rank:
            rank = self.job("rank", case, lambda: bench.rank_of_own_class(result, row, role)).value
        if rank == 0:
            shortlist = METRICS[result.settings.metric].shortlist
            return say(
                f"no {label} among the nearest {result.found.count}"
                if shortlist
                else f"no {label} to be found"
            )
        return say(f"the nearest {label} is at rank {rank or '…'}", "dim" if rank == 1 else "")

    def _headline(self, case: Case | Job, sample: Dataset, width: int) -> Line:
        session, run, visit = self.session, self.session.run(), self.session.visit
        outcome = [] if isinstance(case, Job) else verdict(*case, brief=True)
        counts = (
            [say("counting…" if run.running else "" if run.error else run.status(), "dim")]
            if not run.value
            else self._counts(run.value, sample)
        )
        edit = session.bench.sets[self.role].edits.get(int(sample.indexes[0]))
        state = say(" (excluded)" if edit.exclude else " (edited)", "warn") if edit else []
        name = say(sample.names[0], "strong") + state
        place = say(f" {self.position + 1} of {self.count}  ", "dim")
        kind = say(f"{self.role if visit else session.bench.judged_by(session.settings)} ", "dim")
        right = first_fitting(width - width_of(name + place + outcome) - 3, *counts) + gap(1)
        room = width - width_of(place + outcome + right) - 2
        name = first_fitting(room, kind + name, name, fitted(name, max(room, 6)))
        return spread(gap(1) + name + place + outcome, right, width)

    def _counts(self, result: Evaluation, sample: Dataset) -> list[Line]:
        """The running count, from its longest wording to its shortest."""
        row = self._test_row()
        if row is None:
            return [[]]
        count = result.count(row)
        short = f"errors {count.errors} / {count.labelled}" + f" ?{count.rejected}" * bool(
            count.rejected
        )
        wordings = [say(count, "strong"), say(short if count.labelled else count, "strong")]
        if fit := result.regression(row):
            return [totals(result, row), say(f"MAE {fit[0]:.3f} RMSE {fit[1]:.3f}", "strong")]
        return wordings

    def _test_row(self) -> int | None:
        visit, bench = self.session.visit, self.session.bench
        if visit is None:
            return self.session.row
        if visit.role != bench.tested_set or visit.altered is not None:
            return None
        row = int(bench.test.rows_of(visit.indexes[visit.position, None])[0])
        return row if row >= 0 else None

    def _strip(self, width: int) -> Line:
        if visit := self.session.visit:
            return say(f" {visit.title}", "accent") + say(
                f"  Esc returns to {visit.back.title()}", "dim", "app.back"
            )
        result = self.session.run().value
        return (
            gap(1) + run_strip(result.wrong, result.rejected, self.position, width - 2)
            if result
            else []
        )

    def chosen(self) -> Sample | None:
        case = self.case()
        if self.neighbour is None:
            return Sample(self.role, int(self.sample().indexes[0]))
        if isinstance(case, Job):
            self.app.tell("the neighbours are not known yet", "warn")
            return None
        result, row = case
        sample = result.train.indexes[
            result.found.rows[row, clamped(self.neighbour, result.found.count)]
        ]
        if sample < 0:
            self.app.tell("a centre is a mean of samples, not one of them", "warn")
            return None
        return Sample("train", int(sample))

    def leave(self) -> None:
        super().leave()
        self._pause()
        self.session.visit, self.neighbour = None, None

    async def back(self) -> bool:
        if self.stages or self.neighbour is not None:
            self.stages, self.neighbour = False, None
        elif visit := self.session.visit:
            self.session.visit = visit.outer
            await self.app.action_show(visit.back)
        else:
            return False
        return True

    def scroll(self, by: int) -> None:
        self.action_step(by)

    def action_go(self, position: int) -> None:
        session, position = self.session, clamped(position, self.count)
        if session.visit:
            session.visit.position = position
        else:
            session.row = position
        self.neighbour = None
        self.redraw()

    def action_step(self, by: int) -> None:
        self.action_go(self.position + by)

    def action_end(self, way: int) -> None:
        self.action_step(way * self.count)

    def action_error(self, way: int) -> None:
        result, visit = self.session.run().value, self.session.visit
        if visit and self._test_row() is None:
            return self.action_step(way)
        if result is None:
            return self.app.tell("the errors are not all known yet", "warn")
        missed: Array = result.wrong | result.rejected
        if visit:
            missed = np.append(missed, False)[result.test.rows_of(visit.indexes)]  # -1 if excluded
        ahead = np.flatnonzero(missed)[::way]
        ahead = ahead[way * ahead > way * self.position]
        if not len(ahead):
            return self.app.tell(f"no {'later' if way > 0 else 'earlier'} error", "accent")
        return self.action_go(int(ahead[0]))

    def action_play(self) -> None:
        if self.player:
            self._pause()
        else:
            self.player = self.set_interval(PACE, self._advance)

    def _advance(self) -> None:
        if self.position == self.count - 1:
            self._pause()
        elif self.screen.is_active and not isinstance(self.case(), Job):
            self.action_step(1)

    def _pause(self) -> None:
        if self.player:
            self.player.stop()
        self.player = None

    def action_find(self) -> None:
        def go(answer: str) -> None:
            samples = self.samples(slice(None))
            try:
                self.action_go(samples.row_named(answer))
            except UsageError:
                if not (answer.isdecimal() and len(answer) < 10 and 1 <= int(answer) <= self.count):
                    raise
                self.action_go(int(answer) - 1)

        self.app.push_screen(Prompt("Go to", f"a name, or a number from 1 to {self.count}", go))

    def action_choose(self, rank: int) -> None:
        self.neighbour = None if rank == self.neighbour else rank
        self.redraw()

    def action_neighbour(self, by: int) -> None:
        rank = (-1 if self.neighbour is None else self.neighbour) + by
        self.neighbour = rank if rank >= 0 else None
        self.redraw()

    async def action_open(self) -> None:
        if self.neighbour is not None and (sample := self.chosen()):
            title, self.neighbour = f"a neighbour of {self.sample().names[0]}", None
            await self.visit(title, sample.role, np.array([sample.id]))

    def action_differences(self) -> None:
        self.differences = not self.differences
        self.redraw()

    def action_stages(self) -> None:
        self.stages = not self.stages
        self.redraw()

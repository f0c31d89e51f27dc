"""Step: one classification at a time."""

from dataclasses import replace

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.reactive import var
from textual.timer import Timer

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.readings import rows_of_line, rows_of_picture, text_of
from knn_tui.core.dataset import Array, Dataset, counted
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import METRICS
from knn_tui.output import pins
from knn_tui.output.text import Block, ordinal, say
from knn_tui.output.verdicts import short_verdict, verdict
from knn_tui.reading.transcripts import split_into
from knn_tui.search.metrics.metric import Metric
from knn_tui.tui.dialogs.basic import Prompt
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import ends, key, steps
from knn_tui.tui.session import Sample, Session
from knn_tui.tui.styling import set_captions
from knn_tui.tui.views.normalising import stage_pages, stages_of
from knn_tui.tui.views.step_wording import headline, running_counts, whereabouts
from knn_tui.tui.views.view import DISPUTES_KEY, SAMPLE_KEYS, View, clamped
from knn_tui.tui.widgets.evidence import Case, Evidence
from knn_tui.tui.widgets.gallery import Gallery
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.painted import Figure, OnPage, PageMap, Picture, Run, RunStrip

BATCH = 12  # samples classified at a time while the whole run is not ready
TEXTBOOK = "euclidean"
SMALL_SET = 2500  # samples, such as the book has; a second search of so few costs next to nothing
PACE = 0.25  # seconds for each sample while playing


class StepView(View):
    ABOUT = (
        "The query is the sample to classify. The k training samples nearest to it vote with their "
        "labels. Under why, each class has a line: its votes, and a dot for each of its members "
        "by their distance. Those up to the upright line are the k that vote. The strip at the "
        "bottom is the whole test set: ✗ is an error, and ▲ is here."
    )
    BINDINGS = [
        *steps(),
        key("e", "error(1)", "next or previous error", "error", "e E"),
        key("E", "error(-1)"),
        DISPUTES_KEY,
        key("d", "differences", "show the differences", "differences"),
        key("space", "play", "play or pause", "play", "Space"),
        key("down,j", "neighbour(1)", "choose a neighbour, to open or edit it", "neighbour", "↑↓"),
        key("up,k", "neighbour(-1)"),
        key("enter", "open", "open the chosen neighbour", shown="Enter"),
        key("a", "every_verdict", "this query's verdict under every k and metric", "all k"),
        key("slash", "find", "go to a name, id or number", "go to", "/"),
        *ends(),
        key("pagedown", "step(100)", "100 samples on or back", shown="PgDn PgUp"),
        key("pageup", "step(-100)"),
        key("n", "stages", "how a picture was normalised"),
        key("L", "label_line", "label a whole line of a page, by typing it"),
        key("S", "recut(2)", "split a glyph in two, or join it to the next", shown="S J"),
        key("J", "recut(1)"),
        *SAMPLE_KEYS,
    ]
    HINTS = ("step", "error", "open", "k", "metric", "pin")
    STATE = ("neighbour", "differences", "stages")

    neighbour: var[int | None] = var(None)
    differences = var(False)
    stages = var(False, toggle_class="-stages")

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._headline, self._about = Lines(classes="headline"), Lines(id="about")
        self._query, self._page = Picture(id="query"), PageMap()
        self._evidence = Evidence(self._query, self._about, self._page)
        self._stages, self._strip, self._visit = Gallery(id="stages"), RunStrip(), Lines(id="visit")
        self._player: Timer | None = None

    def parts(self) -> ComposeResult:
        yield self._headline
        yield self._evidence
        self._stages.border_title = "from the picture to the bitmap"
        yield from (self._stages, self._strip, self._visit)

    @property
    def count(self) -> int:
        return len(self.session.visit.indexes if self.session.visit else self.session.bench.test)

    @property
    def position(self) -> int:
        return self.session.visit.position if self.session.visit else self.session.row

    @property
    def set_name(self) -> str:
        return self.session.visit.set_name if self.session.visit else self.session.bench.tested_set

    def samples(self, part: slice) -> Dataset:
        session, visit = self.session, self.session.visit
        if visit is None:
            return session.bench.test.take(part)
        whole = session.bench.sets[visit.set_name].whole
        samples = whole.take(whole.rows_of(visit.indexes[part]))
        return samples if visit.altered is None else replace(samples, pictures=visit.altered[part])

    def sample(self) -> Dataset:
        return self.samples(slice(self.position, self.position + 1))

    def verdicts(self) -> tuple[Job, int]:
        """The job that gives the current sample's verdict, and the sample's row in its result."""
        run = self.session.run()
        if self.session.visit is None and (run.value or run.error):
            return run, self.session.row
        number, row = divmod(self.position, BATCH)
        return self._batch(number), row

    def _batch(self, number: int, ahead: bool = False) -> Job:
        bench, settings, set_name = self.session.bench, self.session.settings, self.set_name
        batch = self.samples(slice(number * BATCH, (number + 1) * BATCH))
        visit = self.session.visit

        def work() -> Evaluation:
            result = bench.classify(settings, batch, set_name)
            altered = visit is not None and visit.altered is not None
            return result if altered else bench.beside_model(result, set_name)

        return self.job(f"batch {number % 3}", (settings, visit, number), work, ahead)

    def _prepare_next_batch(self) -> None:
        if self.display and (number := self.position // BATCH + 1) * BATCH < self.count:
            self._batch(number, ahead=True)

    def sync(self) -> str | None:
        session, sample, (job, row) = self.session, self.sample(), self.verdicts()
        result, run, visit = job.value, session.run(), session.visit
        if result and job is not run:
            self.call_after_refresh(self._prepare_next_batch)
        self.set_class(session.look.style == "grid" and sample.pictures is not None, "-grid")
        self.set_class(visit is not None, "-visiting")
        outcome = verdict(result, row, brief=True) if result else []
        counts, width = running_counts(run, self._test_row()), self.screen.size.width - 2
        self._headline.show(
            headline(sample.names[0], self.position, self.count, outcome, counts, width)
        )
        self._strip.subject = run.value and Run(run.value.wrong, run.value.rejected, session.row)
        if visit:
            returns = say(f"  Esc returns to {visit.back.title()}", "dim", "app.back")
            self._visit.show(say(visit.title, "accent") + returns)
        if self.stages:
            return self._show_stages(sample)

        case = result and self._case(result, row)
        self._evidence.show(case or self.status(job))
        image, title = session.image(sample, 0), "query"
        is_compared = self.neighbour is not None or not sample.has_pictures
        if case and self.differences and is_compared and not sample.blank[0]:
            rank = case.chosen or 0
            image, title = case.difference(rank, True), f"query against the {ordinal(rank + 1)}"
        self._query.subject = Figure(image, session.look, [[]] if image.values else [])
        set_captions(
            self._query, say(title), say("n shows the original") if sample.files[0] else []
        )
        self._show_place(sample, run.value)
        return None

    def _show_place(self, sample: Dataset, run: Evaluation | None) -> None:
        """A glyph is shown on its page, with what has been read up to it."""
        self.set_class(sample.on_a_page(0), "-paged")
        if not sample.on_a_page(0):
            edit = self.session.bench.sets[self.set_name].edits.get(int(sample.indexes[0]))
            textbook = [] if edit else self._textbook()
            self._about.show(*textbook or [whereabouts(sample, self.set_name, edit)])
            return
        self._page.subject = OnPage(sample.places[0], self.session.look)
        row, text = self._test_row(), ""
        if run and row is not None:
            text = text_of(run, [at for at in rows_of_picture(run.test, row) if at <= row])
        so_far = text.replace("\n", " / ")
        so_far = so_far if len(so_far) <= 20 else f"…{so_far[-19:]}"
        set_captions(
            self._page,
            say("on the page") + say("  9 shows it all", "dim"),
            say("read: ", "dim") + say(so_far, "strong"),
        )

    def _case(self, result: Evaluation, row: int) -> Case:
        bench = self.session.bench
        chosen = None if self.neighbour is None else clamped(self.neighbour, result.found.count)
        metric, own_class = self._metric_of(result), self._own_class(result, row)
        return Case(
            result,
            row,
            metric,
            bench.unedited,
            self.session.look,
            self.differences,
            chosen,
            own_class,
        )

    def _textbook(self) -> Block:
        """Where a metric for pictures is in use, students ask what their book's would give."""
        bench, settings, row = self.session.bench, self.session.settings, self._test_row()
        is_small = max(len(bench.train), len(bench.test)) <= SMALL_SET and not bench.has_model
        if row is None or not (is_small and METRICS[settings.metric].needs_pictures):
            return []
        if not self.session.run().value:
            return []
        plain = replace(settings, metric=TEXTBOOK)
        if not (result := self.job("textbook", plain, lambda: bench.evaluate(plain)).value):
            return []
        count = result.count()
        said = say("the textbook metric gives ", "dim") + short_verdict(result, row)
        in_all = (
            f"{TEXTBOOK}: {counted(count.errors, 'error')} in all" if count.labelled else TEXTBOOK
        )
        return [said, say(in_all, "dim")]

    def pinned(self) -> pins.Subject | None:
        job, row = self.verdicts()
        return job.value and pins.Verdict(job.value, row, self.session.bench.unedited)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("label_line", "recut", "stages"):
            return self.session.bench.has_drawings
        return super().check_action(action, parameters)

    def _metric_of(self, result: Evaluation) -> Metric | None:
        """Loading it would hold up a saved verdict, and so waits until that is shown."""
        bench = self.session.bench
        if bench.is_ready_for(result.settings.metric):
            return bench.metric_of(result)

        def load() -> None:
            if self.job("metric", result.settings.metric, lambda: bench.metric_of(result)).prompt:
                self.invalidate()

        self.set_timer(0.05, load)
        return None

    def _show_stages(self, sample: Dataset) -> str | None:
        train = self.session.bench.train
        job = self.job(
            "stages", (self.set_name, sample.indexes[0]), lambda: stages_of(sample, train)
        )
        self._stages.show(job.value and stage_pages(job.value, self.session.look))
        return None if job.value else f"{self.status(job)} Esc goes back."

    def _own_class(self, result: Evaluation, row: int) -> str:
        bench, set_name, label = self.session.bench, self.set_name, result.test.labels[row]
        if label is None or result.is_measured or (rank := result.rank_of_own_class(row)) == 1:
            return ""
        if not rank:
            rank = self.job(
                "rank", (result, row), lambda: bench.rank_of_own_class(result, row, set_name)
            ).value
        if rank == 0 and METRICS[result.settings.metric].shortlist:
            return f"none of the nearest {result.found.count} is labelled {label}"
        if rank == 0:
            return f"no training sample is labelled {label}"
        return f"the nearest labelled {label} comes {ordinal(rank) if rank else '…'}"

    def _test_row(self) -> int | None:
        visit, bench = self.session.visit, self.session.bench
        if visit is None:
            return self.session.row
        if visit.set_name != bench.tested_set or visit.altered is not None:
            return None
        row = int(bench.test.rows_of(visit.indexes[visit.position, None])[0])
        return row if row >= 0 else None

    def needed_by(self, action: str) -> Job | None:
        if action in ("error", "disputes"):
            return self.session.run()
        on_a_neighbour = self.neighbour is not None and action in (
            "open",
            "relabel",
            "exclude",
            "sketch",
        )
        return self.verdicts()[0] if on_a_neighbour or action in ("neighbour", "pin") else None

    def chosen(self) -> Sample | None:
        if self.neighbour is None:
            return Sample(self.set_name, int(self.sample().indexes[0]))
        job, row = self.verdicts()
        if not (result := job.value):
            return None
        at = result.found.rows[row, clamped(self.neighbour, result.found.count)]
        if self.session.bench.train.rows_of(result.train.indexes[at, None])[0] < 0:
            self.session.tell("a centre is a mean of samples, not one of them", "warn")
            return None
        return Sample("train", int(result.train.indexes[at]))

    def leave(self) -> None:
        super().leave()
        self._pause()
        self.session.visit, self.neighbour = None, None

    async def back(self) -> bool:
        if self.stages or self.neighbour is not None:
            self.stages, self.neighbour = False, None
        elif visit := self.session.visit:
            self.session.visit = visit.outer
            await self.app.run_action(f"show('{visit.back}')")
        else:
            return False
        return True

    def wheel(self, by: int) -> None:
        self.action_step(by)

    def go(self, position: int) -> None:
        session, position = self.session, clamped(position, self.count)
        if session.visit:
            session.visit.position = position
        else:
            session.row = position
        self.neighbour = None
        self.invalidate()

    def on_run_strip_picked(self, event: RunStrip.Picked) -> None:
        self.go(event.position)

    @on(Gallery.Picked, "Neighbours")
    async def _neighbour_picked(self, event: Gallery.Picked) -> None:
        if event.place == self.neighbour:
            await self.action_open()
        else:
            self.neighbour = event.place

    def action_step(self, by: int) -> None:
        self.go(self.position + by)

    def action_end(self, way: int) -> None:
        self.action_step(way * self.count)

    def action_error(self, way: int) -> None:
        result, visit = self.session.run().value, self.session.visit
        if visit and self._test_row() is None:
            self.action_step(way)
        elif result:
            missed: Array = result.wrong | result.rejected
            if visit:
                missed = np.append(missed, False)[
                    result.test.rows_of(visit.indexes)
                ]  # -1 if excluded
            ahead = np.flatnonzero(missed)[::way]
            ahead = ahead[way * ahead > way * self.position]
            if len(ahead):
                self.go(int(ahead[0]))
            else:
                self.session.tell(f"no {'later' if way > 0 else 'earlier'} error", "accent")

    def action_play(self) -> None:
        if self._player:
            self._pause()
        else:
            self._player = self.set_interval(PACE, self._advance)

    def _advance(self) -> None:
        if self.position == self.count - 1:
            self._pause()
        elif self.screen.is_active and self.verdicts()[0].value:
            self.action_step(1)

    def _pause(self) -> None:
        if self._player:
            self._player.stop()
        self._player = None

    def action_find(self) -> None:
        def go(answer: str) -> None:
            try:
                self.go(self.samples(slice(None)).row_named(answer))
            except UsageError:
                if not (answer.isdecimal() and len(answer) < 10 and 1 <= int(answer) <= self.count):
                    raise
                self.go(int(answer) - 1)

        self.app.push_screen(
            Prompt("Go to", f"a name, an id, or a number from 1 to {self.count}", go)
        )

    def action_label_line(self) -> None:
        session, set_name = self.session, self.set_name
        data = session.bench.sets[set_name].kept
        row = int(data.rows_of(self.sample().indexes)[0])
        if row < 0 or not data.on_a_page(row):
            session.tell("this sample is not on a line of a page; r relabels it", "warn")
            return
        rows = rows_of_line(data, row)
        indexes = data.indexes[rows].tolist()
        glyphs = counted(len(indexes), "glyph")

        def label(answer: str) -> None:
            if not (texts := split_into(answer, len(indexes))):
                raise UsageError(f"the line has {glyphs}: type one character for each")
            labels = dict(zip(indexes, map(str, texts), strict=True))
            said = f"label the line as {answer}"
            if session.edit(lambda: session.bench.editor.relabel_all(set_name, labels, said)):
                self.action_step(rows[-1] + 1 - row)

        self.app.push_screen(Prompt("What does this line say?", f"it has {glyphs}", label))

    def action_recut(self, glyphs: int) -> None:
        editor, index = self.session.bench.editor, int(self.sample().indexes[0])
        self.session.edit(lambda: editor.recut(self.set_name, index, glyphs))

    def action_neighbour(self, by: int) -> None:
        result = self.verdicts()[0].value
        rank = (-1 if self.neighbour is None else self.neighbour) + by
        self.neighbour = clamped(rank, result.found.count) if result and rank >= 0 else None

    async def action_open(self) -> None:
        if self.neighbour is not None and (sample := self.chosen()):
            title, self.neighbour = f"a neighbour of {self.sample().names[0]}", None
            await self.visit(title, sample.set_name, np.array([sample.place]))

    def action_every_verdict(self) -> None:
        from knn_tui.tui.dialogs.verdicts import EveryVerdict

        self.app.push_screen(EveryVerdict(self.session, self.sample(), self.set_name))

    def action_differences(self) -> None:
        self.differences = not self.differences

    def action_stages(self) -> None:
        self.stages = not self.stages

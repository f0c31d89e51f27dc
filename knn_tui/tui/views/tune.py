"""Tune: the error for every k and metric, filling in as it is computed."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.reactive import var

from knn_tui.analysis.learning import LearningPoint
from knn_tui.analysis.sweep import Sweep, recommended
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import SWEEP_BOUND, VOTES
from knn_tui.output import pins, tables
from knn_tui.output.text import Block, Line, percent, say
from knn_tui.tui.dialogs.basic import Prompt
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import cycled, key, moves
from knn_tui.tui.session import Session
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.chart import Chart, Plot, Series
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.matrix import Cells, Matrix

MAX_BOUND = 200
CHARTS = ("k", "training size", "rejection")
Row = tuple[str, str]  # a metric and a scale


class TuneView(View):
    ABOUT = (
        "Each training sample is classified by all the others (leave-one-out), under every metric "
        "and k, and the table gives the share that come out wrong. The test set has no say in the "
        "choice, so its error stays an honest estimate. A large window adds the range in which the "
        "error on another test set would likely lie, and the Bayes error: what even a perfect "
        "classifier would miss, since the classes overlap."
    )
    BINDINGS = [
        *moves("move through the table", "cell"),
        key("enter", "adopt", "adopt the cell's k and metric", "adopt", "Enter"),
        key("b", "best", "go to the recommended cell", "best"),
        key("c", "chart", "chart error against k, rejection or training size", "other chart"),
        key("n", "bound", "set the largest k", "largest k"),
    ]
    HINTS = ("cell", "adopt", "best", "other chart", "pin")
    STATE = ("metric", "scale", "k", "bound", "chart")

    metric = var("")
    k = var(1)
    bound = var(SWEEP_BOUND)
    scale = var("")
    chart = var(CHARTS[0])

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.set_reactive(TuneView.metric, session.settings.metric)
        self.set_reactive(TuneView.scale, session.settings.scale)
        self.set_reactive(TuneView.k, min(session.settings.k, SWEEP_BOUND))
        self._headline, self._details = Lines(classes="headline"), Lines(id="details")
        self._matrix, self._charts = Matrix(), (Chart(), Chart(id="next-chart"))

    def parts(self) -> ComposeResult:
        judge = self.session.bench.left_out_by
        self._matrix.border_title = f"% wrong, when training samples are left out ({judge})"
        yield from (self._headline, self._matrix, self._details)
        yield Horizontal(*self._charts, classes="body")

    def groups(self) -> dict[str, list[str]]:
        """Metrics that rank alike give the same errors, unless the distances weigh the votes."""
        suited = self.session.metrics
        if VOTES[self.session.settings.vote].weighs_distances:
            return {metric: [metric] for metric in suited}
        groups = self.session.bench.distinct_metrics.items()
        return {name: alike for name, alike in groups if set(alike) & set(suited)}

    def pinned(self) -> pins.Subject | None:
        sweeps = self.sweeps()[1]
        return (
            pins.Sweeps(list(sweeps.values()), sweeps[self.row()], self.session.settings)
            if self.row() in sweeps
            else None
        )

    def rows(self) -> list[Row]:
        return [
            (name, scale) for name in self.groups() for scale in self.session.bench.scales or [""]
        ]

    def row(self) -> Row:
        """With the metric that stands for the cursor's."""
        groups = self.groups()
        return next(
            (name for name in groups if self.metric in groups[name]), next(iter(groups))
        ), self.scale

    def sweeps(self) -> tuple[Job, dict[Row, Sweep]]:
        bench, settings, bound = self.session.bench, self.session.settings, self.bound
        order = sorted(self.rows(), key=lambda row: row != self.row())
        job = self.job(
            "sweeps",
            (settings.vote, settings.ties, settings.priors, bound),
            lambda: (bench.under(scale).sweep(settings, metric, bound) for metric, scale in order),
        )
        done = {(sweep.settings.metric, sweep.settings.scale): sweep for sweep in job.value or []}
        return job, {row: done[row] for row in self.rows() if row in done}

    def sync(self) -> str | None:
        (job, sweeps), groups, rows = self.sweeps(), self.groups(), self.rows()
        if job.error and not sweeps:
            self._headline.show([])
            return job.status()
        best = recommended(list(sweeps.values())) if sweeps else None
        self._headline.show(
            self._advice(best, len(sweeps) < len(rows)) if best else say(self.status(job), "dim")
        )

        def cell(y: int, x: int) -> Line:
            sweep, k = sweeps.get(rows[y]), x + 1
            if sweep is None or k > sweep.settings.k:
                return say("   …" if sweep is None else "", "dim")
            figure = _figure(100 * sweep.training.rate(k))
            if sweep is best and k == sweep.best_k:
                return say(f"*{figure}", "good")
            return say(figure, "strong" if k == sweep.best_k else "")

        names = [
            f"{name}{'¹' * (len(groups[name]) > 1)} {scale.replace('none', 'unscaled')}".strip()
            for name, scale in rows
        ]
        ks = [f"k={k}" for k in range(1, self.bound + 1)]
        cells = Cells((job, len(sweeps)), names, ks, cell)
        self._matrix.show(cells, (rows.index(self.row()), self.k - 1))
        alike = [" and ".join(each[1:]) for each in groups.values() if len(each) > 1]
        is_roomy = not self.screen.has_class("-short")
        footnotes = [say(f"¹ {names} give the same results on 0/1 data", "dim") for names in alike]

        sweep = sweeps.get(self.row())
        details = [*self._details_of(job, sweeps, sweep, is_roomy), *footnotes]
        self._details.show(*details, layout=True)
        shown = [self.chart]
        if not self.screen.has_class("-narrow"):
            shown.append(cycled(CHARTS, self.chart))
        for chart, against in zip(self._charts, shown, strict=False):
            plot = self._plot(against, sweep) if sweep and self.k <= sweep.settings.k else None
            chart.subject = plot and replace(plot, is_ascii=self.session.look.style == "ascii")
            if not chart.subject:
                chart.border_title = f"% wrong, by {against}…"
        return None

    def _plot(self, against: str, sweep: Sweep) -> Plot | None:
        if against != "training size":
            return _by_k(sweep) if against == "k" else _by_rejection(sweep, self.k)
        bench, settings = self.session.bench, replace(sweep.settings, k=self.k)
        job = self.job(
            "learning", settings, lambda: bench.under(settings.scale).learning_curve(settings)
        )
        return _by_size(job.value) if job.value else None

    def _advice(self, best: Sweep, unfinished: bool) -> Line:
        k, so_far = best.best_k, " so far" if unfinished else ""
        advice = say(f"* best{so_far}: {best.title} with k {k}", "good", "focused.best")
        if not best.training.beats_commonest(k):
            return advice + say("  no better than guessing; try v, balanced", "warn")
        return advice + say("  b goes there; Enter adopts it", "dim")

    def _details_of(
        self, job: Job, sweeps: dict[Row, Sweep], sweep: Sweep | None, is_roomy: bool
    ) -> Block:
        title = say(f"{' '.join(self.row()).strip()}, k {self.k}: ", "title")
        if sweep is None:
            return [title + say(self.status(job), "dim")]
        if self.k > sweep.settings.k:
            return [title + say(f"k can be at most {sweep.settings.k} here")]
        errors = f"{percent(sweep.training.rate(self.k))} wrong when left out"
        if sweep.test:
            low, high = sweep.test.interval(self.k)
            errors += f", {percent(sweep.test.rate(self.k))} on the test set"
            if not self.screen.has_class("-narrow"):
                errors += f" (likely range {100 * low:.2f} to {percent(high)})"
        asked = replace(
            self.session.settings,
            k=sweep.settings.k,
            metric=self.row()[0],
            scale=self.scale,
            centres=1,
        )
        if job.error or job.cancelled:
            remark = say(job.status(), "warn")
        elif asked != sweep.settings:
            remark = say(
                f"swept by {sweep.settings.vote}, with all samples and no rejection", "warn"
            )
        elif not is_roomy:
            return [title + say(errors)]
        else:
            classes = len(self.session.bench.train.classes)
            remark = say(
                f"{tables.bayes_error(list(sweeps.values()), classes)}, as classes overlap", "dim"
            )
        return [title + say(errors), remark]

    def needed_by(self, action: str) -> Job | None:
        return self.sweeps()[0] if action in ("best", "pin") else None

    def wheel(self, by: int) -> None:
        self.action_move(0, by)

    def go(self, y: int, k: int) -> None:
        rows = self.rows()
        self.metric, self.scale = rows[clamped(y, len(rows))]
        self.k = clamped(k - 1, self.bound) + 1

    def on_matrix_picked(self, event: Matrix.Picked) -> None:
        self.go(event.row, event.column + 1)

    def action_move(self, across: int, down: int) -> None:
        self.go(self.rows().index(self.row()) + down, self.k + across)

    def action_best(self) -> None:
        if sweeps := self.sweeps()[1]:
            best = recommended(list(sweeps.values()))
            self.metric, self.scale, self.k = best.settings.metric, best.settings.scale, best.best_k

    def action_adopt(self) -> None:
        """Adopt all that the cell's figure rests on, so that Step gives the same."""
        if sweep := self.sweeps()[1].get(self.row()):
            self.session.change(**vars(replace(sweep.settings, k=self.k)))
        else:
            self.session.change(metric=self.row()[0], scale=self.scale, k=self.k)
        self.session.tell(
            f"now using {self.session.settings.metric} with k {self.session.settings.k}"
        )

    def action_chart(self) -> None:
        self.chart = cycled(CHARTS, self.chart)

    def action_bound(self) -> None:
        def accept(answer: str) -> None:
            if not (answer.isdecimal() and len(answer) < 9 and 1 <= int(answer) <= MAX_BOUND):
                raise UsageError(f"type a number from 1 to {MAX_BOUND}")
            self.bound, self.k = int(answer), min(self.k, int(answer))

        self.app.push_screen(Prompt("Largest k", f"from 1 to {MAX_BOUND}", accept, str(self.bound)))


def _by_k(sweep: Sweep) -> Plot:
    ks = range(1, sweep.settings.k + 1)
    curves = (
        ("test set", "○", "query", sweep.test),
        ("training, left out", "●", "accent", sweep.training),
    )
    series = [
        Series(name, mark, role, [(k, 100 * curve.rate(k)) for k in ks])
        for name, mark, role, curve in curves
        if curve
    ]
    return Plot("% wrong, by k", series, [(k, str(k)) for k in ks])


def _by_size(lessons: list[LearningPoint]) -> Plot:
    """Each size is twice the last."""
    points = [(at, 100 * lesson.rate) for at, lesson in enumerate(lessons)]
    series = Series(f"of {lessons[0].judged:,}", "●", "accent", points)
    return Plot(
        "% wrong, by training size",
        [series],
        [(at, f"{each.size:,}") for at, each in enumerate(lessons)],
    )


def _by_rejection(sweep: Sweep, k: int) -> Plot:
    curves = (
        ("far samples", "○", "query", sweep.training.by_distance),
        ("close votes", "●", "accent", sweep.training.by_share),
    )
    series = [
        Series(name, mark, role, [(100 * p.rejected, 100 * p.error) for p in curve(k)])
        for name, mark, role, curve in curves
    ]
    most = max((x for each in series for x, _ in each.points), default=0)
    top = max(10, -(-most // 10) * 10)
    return Plot(
        "% wrong after rejecting",
        series,
        [(top * part / 5, f"{top * part / 5:g}%") for part in range(6)],
    )


def _figure(value: float) -> str:
    return f"{value:.2f}" if value < 9.995 else f"{value:.1f}" if value < 99.95 else "100"

"""Tune: the error for every k and metric, filling in as it is computed."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.reactive import var

from knn_tui.analysis.sweep import Sweep, recommended
from knn_tui.errors import UsageError
from knn_tui.render import tables
from knn_tui.render.charts import Series
from knn_tui.render.text import Block, Line, percent, say
from knn_tui.settings import SWEEP_BOUND, VOTES
from knn_tui.tui.dialogs.basic import Prompt
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import key, moves
from knn_tui.tui.session import Session
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.matrix import Cells, Matrix
from knn_tui.tui.widgets.painted import Chart, Plot

MAX_BOUND = 200


class TuneView(View):
    ABOUT = (
        "Each training sample is classified by all the others (leave-one-out), under every metric "
        "and k. The test set has no say in the choice, so its error stays an honest estimate."
    )
    BINDINGS = [
        *moves("move through the table", "cell"),
        key("enter", "adopt", "adopt the cell's k and metric", "adopt", "Enter"),
        key("b", "best", "go to the recommended cell", "best"),
        key("c", "chart", "chart error against k, or against rejection", "other chart"),
        key("n", "bound", "set the largest k", "largest k"),
    ]
    STATE = ("metric", "k", "bound", "rejection")

    metric = var("")
    k = var(1)
    bound = var(SWEEP_BOUND)
    rejection = var(False, toggle_class="-rejection")

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.set_reactive(TuneView.metric, session.settings.metric)
        self.set_reactive(TuneView.k, min(session.settings.k, SWEEP_BOUND))
        self._headline, self._details = Lines(classes="headline"), Lines(id="details")
        self._matrix, self._by_k, self._by_rejection = (
            Matrix(),
            Chart(id="by-k"),
            Chart(id="by-rejection"),
        )

    def parts(self) -> ComposeResult:
        self._matrix.border_title = (
            "% of training samples wrong when left out, for each metric and k"
        )
        yield from (self._headline, self._matrix, self._details)
        yield Horizontal(self._by_k, self._by_rejection, classes="body")

    def groups(self) -> dict[str, list[str]]:
        """Metrics that rank alike give the same errors, unless the distances weigh the votes."""
        bench = self.session.bench
        if VOTES[self.session.settings.vote].weighs_distances:
            return {metric: [metric] for metric in bench.metrics}
        return bench.distinct_metrics

    def row(self) -> str:
        """The metric that stands for the cursor's."""
        groups = self.groups()
        return next((name for name in groups if self.metric in groups[name]), next(iter(groups)))

    def sweeps(self) -> tuple[Job, dict[str, Sweep]]:
        bench, settings, bound = self.session.bench, self.session.settings, self.bound
        order = sorted(self.groups(), key=lambda metric: metric != self.row())
        rule = settings.vote, settings.ties, settings.priors
        job = self.job(
            "sweeps", (rule, bound), lambda: (bench.sweep(settings, m, bound) for m in order)
        )
        done = {sweep.settings.metric: sweep for sweep in job.value or []}
        return job, {metric: done[metric] for metric in self.groups() if metric in done}

    def sync(self) -> str | None:
        (job, sweeps), groups = self.sweeps(), self.groups()
        if job.error and not sweeps:
            self._headline.show([])
            return job.status()
        best = recommended(list(sweeps.values())) if sweeps else None
        self._headline.show(
            self._advice(best, len(sweeps) < len(groups)) if best else say(self.status(job), "dim")
        )

        def cell(y: int, x: int) -> Line:
            sweep, k = sweeps.get(list(groups)[y]), x + 1
            if sweep is None or k > sweep.settings.k:
                return say("   …" if sweep is None else "", "dim")
            figure = _figure(100 * sweep.training.rate(k))
            if sweep is best and k == sweep.best_k:
                return say(f"*{figure}", "good")
            return say(figure, "strong" if k == sweep.best_k else "")

        names = [name + "¹" * (len(alike) > 1) for name, alike in groups.items()]
        ks = [f"k={k}" for k in range(1, self.bound + 1)]
        cells = Cells((job, len(sweeps)), names, ks, cell)
        self._matrix.show(cells, (list(groups).index(self.row()), self.k - 1))
        alike = [" and ".join(each[1:]) for each in groups.values() if len(each) > 1]
        footnotes = [say(f"¹ {names} give the same results on 0/1 data", "dim") for names in alike]

        sweep = sweeps.get(self.row())
        usable = sweep if sweep and self.k <= sweep.settings.k else None
        self._details.show(*self._details_of(job, sweeps, sweep), *footnotes, layout=True)
        self._by_k.subject = sweep and _by_k(sweep)
        self._by_rejection.subject = usable and _by_rejection(usable, self.k)
        return None

    def _advice(self, best: Sweep, unfinished: bool) -> Line:
        k, so_far = best.best_k, " so far" * unfinished
        tested = f", test {percent(best.test.rate(k))}" if best.test else ""
        advice = say(f"* best{so_far}: {best.settings.metric}, k {k}", "good", "focused.best")
        return advice + say(f"  left out {percent(best.training.rate(k))}{tested}", "dim")

    def _details_of(self, job: Job, sweeps: dict[str, Sweep], sweep: Sweep | None) -> Block:
        title = say(f"{self.row()}, k {self.k}: ", "title")
        if sweep is None:
            return [title + say(self.status(job), "dim")]
        if self.k > sweep.settings.k:
            return [title + say(f"k can be at most {sweep.settings.k} here")]
        errors = (
            f"left out {percent(sweep.training.rate(self.k))}, {tables.tested_error(sweep, self.k)}"
        )
        asked = replace(self.session.settings, k=sweep.settings.k, metric=self.row(), centres=1)
        if job.error or job.cancelled:
            remark = say(job.status(), "warn")
        elif asked != sweep.settings:
            remark = say(
                f"swept by {sweep.settings.vote}, with all samples and no rejection", "warn"
            )
        else:
            classes = len(self.session.bench.train.classes)
            remark = say(tables.bayes_error(list(sweeps.values()), classes), "dim")
        return [title + say(errors), remark]

    def needed_by(self, action: str) -> Job | None:
        return self.sweeps()[0] if action == "best" else None

    def wheel(self, by: int) -> None:
        self.action_move(0, by)

    def go(self, y: int, k: int) -> None:
        metrics = list(self.groups())
        self.metric, self.k = metrics[clamped(y, len(metrics))], clamped(k - 1, self.bound) + 1

    def on_matrix_picked(self, event: Matrix.Picked) -> None:
        self.go(event.row, event.column + 1)

    def action_move(self, across: int, down: int) -> None:
        self.go(list(self.groups()).index(self.row()) + down, self.k + across)

    def action_best(self) -> None:
        if sweeps := self.sweeps()[1]:
            best = recommended(list(sweeps.values()))
            self.metric, self.k = best.settings.metric, best.best_k

    def action_adopt(self) -> None:
        """Adopt all that the cell's figure rests on, so that Step gives the same."""
        if sweep := self.sweeps()[1].get(self.row()):
            self.session.change(**vars(replace(sweep.settings, k=self.k)))
        else:
            self.session.change(metric=self.row(), k=self.k)

    def action_chart(self) -> None:
        self.rejection = not self.rejection

    def action_bound(self) -> None:
        def accept(answer: str) -> None:
            if not (answer.isdecimal() and len(answer) < 9 and 1 <= int(answer) <= MAX_BOUND):
                raise UsageError(f"type a number from 1 to {MAX_BOUND}")
            self.bound, self.k = int(answer), min(self.k, int(answer))

        self.app.push_screen(Prompt("Largest k", f"from 1 to {MAX_BOUND}", accept, str(self.bound)))


def _by_k(sweep: Sweep) -> Plot:
    ks = range(1, sweep.settings.k + 1)
    curves = ("test set", "○", "query", sweep.test), ("left out", "●", "accent", sweep.training)
    series = [
        Series(name, mark, role, [(k, 100 * curve.rate(k)) for k in ks])
        for name, mark, role, curve in curves
        if curve
    ]
    return Plot("% wrong, by k", series, [(k, str(k)) for k in ks])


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

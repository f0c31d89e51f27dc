"""Tune: the error for every k and metric, filling in as it is computed."""

from dataclasses import replace

from knn_tui.analysis.sweep import Sweep, recommended
from knn_tui.errors import UsageError
from knn_tui.render import tables
from knn_tui.render.charts import Series, chart
from knn_tui.render.text import (
    Block,
    Line,
    beside,
    fitted,
    gap,
    percent,
    say,
    table,
    window,
)
from knn_tui.settings import METRICS, SWEEP_BOUND
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import key, moves
from knn_tui.tui.session import Session
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.dialogs import Prompt

MAX_BOUND = 200


class TuneView(View):
    BINDINGS = [
        *moves("move through the table", "cell"),
        key("enter", "adopt", "adopt the cell's k and metric", "adopt", "Enter"),
        key("b", "best", "go to the recommended cell", "best"),
        key("c", "chart", "chart error against k, or against rejection", "chart"),
        key("n", "bound", "set the largest k", "largest k"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.metric, self.bound = session.settings.metric, SWEEP_BOUND
        self.k = min(session.settings.k, self.bound)
        self.rejection = False

    def sweeps(self) -> tuple[Job, dict[str, Sweep]]:
        bench, settings, bound = self.session.bench, self.session.settings, self.bound
        order = sorted(METRICS, key=lambda metric: metric != self.metric)
        rule = settings.vote, settings.ties, settings.priors
        job = self.job(
            "sweeps", (rule, bound), lambda: (bench.sweep(settings, m, bound) for m in order)
        )
        return job, {sweep.settings.metric: sweep for sweep in job.value or []}

    def content(self, width: int, height: int) -> Block:
        job, sweeps = self.sweeps()
        if not sweeps:
            return self.notice(self.status(job), width, height)
        best = self._best(sweeps)
        so_far = "" if len(sweeps) == len(METRICS) else " so far"
        advice = f" * best{so_far} by leave-one-out: {best.settings.metric}, k {best.best_k}"
        lines = [
            say(advice, "good", "best")
            + say(f"  {self._errors(best, best.best_k, width > 110)}", "dim"),
            *(gap(1) + line for line in self._table(sweeps, best, width - 2)),
        ]
        sweep = sweeps.get(self.metric)
        if sweep is None or self.k > sweep.settings.k:
            absent = (
                self.status(job) if sweep is None else f"k can be at most {sweep.settings.k} here."
            )
            return lines + self.notice(absent, width, height - len(lines))
        lines += [
            say(f" {self.metric}, k {self.k}:", "title")
            + say(f" leave-one-out {self._errors(sweep, self.k, True)}"),
            say(f" {tables.bayes_error(sweep, len(self.session.bench.train.classes))}", "dim"),
        ]
        asked = replace(self.session.settings, k=sweep.settings.k, metric=self.metric, centres=1)
        if job.error or job.cancelled:
            lines.append(fitted(say(f" {job.status()}", "warn"), width))
        elif asked != sweep.settings:
            lines.append(
                say(f" swept by {sweep.settings.vote}, with all samples and no rejection", "warn")
            )
        lines += [[]] * (height >= 30)
        room = height - len(lines)
        if width < 110:
            return lines + (self._by_rejection if self.rejection else self._by_k)(
                sweep, width - 1, room
            )
        charts = (
            self._by_k(sweep, width // 2 - 1, room),
            self._by_rejection(sweep, width // 2 - 2, room),
        )
        return lines + beside(*charts[:: -1 if self.rejection else 1], space=2)

    def _best(self, sweeps: dict[str, Sweep]) -> Sweep:
        return recommended([sweeps[metric] for metric in METRICS if metric in sweeps])

    def _errors(self, sweep: Sweep, k: int, long: bool) -> str:
        tested = (
            tables.tested_error(sweep, k)
            if long or not sweep.test
            else f"test {percent(sweep.test.rate(k))}"
        )
        return f"{percent(sweep.training.rate(k))} · {tested}"

    def _table(self, sweeps: dict[str, Sweep], best: Sweep, width: int) -> Block:
        ks = [at + 1 for at in window(self.bound, self.k - 1, (width - 11) // 6)]

        def cell(y: int, metric: str, k: int) -> Line:
            sweep = sweeps.get(metric)
            text = (
                "·"
                if sweep is None or k > sweep.settings.k
                else _figure(100 * sweep.training.rate(k))
            )
            star = sweep is best and k == best.best_k
            least = sweep is not None and k == sweep.best_k
            role = (
                "cursor"
                if (metric, k) == (self.metric, self.k)
                else "good"
                if star
                else "strong"
                if least
                else ""
            )
            return say(f"{'*' * star + text:>5}", role, f"cell({y}, {k})")

        rows = [[say("error % at k", "dim"), *(say(k, "dim") for k in ks)]]
        rows += [
            [say(metric), *(cell(y, metric, k) for k in ks)] for y, metric in enumerate(METRICS)
        ]
        return table(rows, "<>", space=1)

    def _by_k(self, sweep: Sweep, width: int, height: int) -> Block:
        ks = range(1, sweep.settings.k + 1)
        series = [
            Series(name, mark, role, [(k, 100 * curve.rate(k)) for k in ks])
            for name, mark, role, curve in (
                ("test", "○", "query", sweep.test),
                ("leave-one-out", "●", "accent", sweep.training),
            )
            if curve
        ]
        return chart("error by k", series, [(k, str(k)) for k in ks], width, height)

    def _by_rejection(self, sweep: Sweep, width: int, height: int) -> Block:
        series = [
            Series(name, mark, role, [(100 * p.rejected, 100 * p.error) for p in curve(self.k)])
            for name, mark, role, curve in (
                ("distance", "○", "query", sweep.training.by_distance),
                ("vote share", "●", "accent", sweep.training.by_share),
            )
        ]
        most = max((x for each in series for x, _ in each.points), default=0)
        top = max(10, -(-most // 10) * 10)
        ticks = [(top * part / 5, f"{top * part / 5:g}") for part in range(6)]
        return chart("error by % rejected", series, ticks, width, height)

    def scroll(self, by: int) -> None:
        self.action_move(0, by)

    def action_cell(self, y: int, k: int) -> None:
        self.metric, self.k = (
            list(METRICS)[clamped(y, len(METRICS))],
            clamped(k - 1, self.bound) + 1,
        )
        self.redraw()

    def action_move(self, across: int, down: int) -> None:
        self.action_cell(list(METRICS).index(self.metric) + down, self.k + across)

    def action_best(self) -> None:
        if sweeps := self.sweeps()[1]:
            best = self._best(sweeps)
            self.metric, self.k = best.settings.metric, best.best_k
            self.redraw()

    def action_adopt(self) -> None:
        """Adopt all that the cell's figure rests on, so that Step gives the same."""
        if sweep := self.sweeps()[1].get(self.metric):
            self.app.change(**vars(replace(sweep.settings, k=self.k)))
        else:
            self.app.change(metric=self.metric, k=self.k)

    def action_chart(self) -> None:
        self.rejection = not self.rejection
        self.redraw()

    def action_bound(self) -> None:
        def accept(answer: str) -> None:
            if not (answer.isdecimal() and len(answer) < 9 and 1 <= int(answer) <= MAX_BOUND):
                raise UsageError(f"type a number from 1 to {MAX_BOUND}")
            self.bound = int(answer)
            self.action_move(0, 0)

        self.app.push_screen(Prompt("Largest k", f"from 1 to {MAX_BOUND}", accept, str(self.bound)))


def _figure(value: float) -> str:
    return f"{value:.2f}" if value < 9.995 else f"{value:.1f}" if value < 99.95 else "100"

"""Lab: the current sample at each stage of the chain, and the whole test set's errors."""

from dataclasses import replace
from functools import partial

from knn_tui.errors import UsageError
from knn_tui.lab import stages as lab
from knn_tui.lab.settings import EXAMPLE, PARAMETERS, STAGES, shown
from knn_tui.render import pictures
from knn_tui.render.charts import Series, chart
from knn_tui.render.pictures import Size
from knn_tui.render.tables import stage_measures
from knn_tui.render.text import (
    Block,
    Line,
    beside,
    centred,
    clickable,
    fitted,
    framed,
    highlighted,
    padded,
    say,
    spread,
    width_of,
)
from knn_tui.render.verdicts import mark_of, vote_summary
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import cycled, key, steps
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.dialogs import Prompt


class LabView(View):
    BINDINGS = [
        key("down,j", "control(1)", "choose a stage or parameter", "choose", "↑↓"),
        key("up,k", "control(-1)"),
        key("right_square_bracket,space", "adjust(1)", "change it", "change", "[ ]"),
        key("left_square_bracket", "adjust(-1)"),
        key("c", "chart", "chart the test set's errors against the parameter", "chart"),
        *steps(),
        key("enter", "open", "open the chosen stage's image in Step", "open", "Enter"),
        key("slash", "type", "type a value for the parameter", "type", "/"),
        key("n", "reseed", "new noise", "noise"),
    ]

    chain = EXAMPLE
    control = "variance"  # a stage or a parameter
    charting = False

    def controls(self, stage: str | None = None) -> list[str]:
        """Each stage, followed by the parameters that it uses."""
        return [
            name
            for each in ([stage] if stage else STAGES)
            for name in (
                each,
                *(n for n, p in PARAMETERS.items() if p.stage == each and self.chain.uses(n)),
            )
        ]

    @property
    def stage(self) -> str:
        return PARAMETERS[self.control].stage if self.control in PARAMETERS else self.control

    def classifier(self) -> lab.Classifier:
        bench = self.session.bench
        return partial(bench.classify, self.session.settings, set_name=bench.tested_set)

    def stages(self) -> Job:
        session, chain, classify = self.session, self.chain, self.classifier()
        sample = session.bench.test.take([session.row])
        return self.job(
            "stages",
            (session.settings, chain, session.row),
            lambda: {stage.name: stage for stage in lab.run(chain, sample, classify)},
        )

    def content(self, width: int, height: int) -> Block:
        session, job = self.session, self.stages()
        test = session.bench.test
        head = say(f" {test.names[session.row]}", "strong") + say(
            f" {session.row + 1} of {len(test)}", "dim"
        )
        state = say(
            f"{self.status(job)} " if job.value is None else f"seed {self.chain.seed} ", "dim"
        )
        inner = width // 5 - 2
        rows = min(inner // 2, 16, height - 13)
        tall = height >= rows + 24
        columns = [
            self._column(name, (job.value or {}).get(name), inner, rows, not self.charting or tall)
            for name in ("original", *STAGES)
        ]
        lines = [
            spread(head, fitted(state, min(width_of(state), width - 20)), width),
            *centred(beside(*columns, space=0), width),
        ]
        if self.charting:
            return lines + self._chart(width - 2, height - len(lines))
        hint = "c runs the chain over the whole test set and charts its errors"
        return lines + self.notice(hint, width, height - len(lines))

    def _column(
        self, name: str, stage: lab.Stage | None, inner: int, rows: int, whole: bool
    ) -> Block:
        controls = (
            [self._control(each, inner) for each in self.controls(name)] if name in STAGES else []
        )
        title, role = (
            say(name, "title" if stage else "dim"),
            "accent" if name == self.stage else "dim",
        )
        if not whole:
            return framed(padded(controls, 3), inner, title, role=role)
        body, facts = (
            centred(
                [
                    say(
                        "off" if name in STAGES and getattr(self.chain, name) == "none" else "…",
                        "dim",
                    )
                ],
                inner,
                rows,
            ),
            [],
        )
        if stage and stage.result:
            body = centred(
                pictures.in_grey(stage.first, self.app.drawing_style, Size(2 * rows, rows)), inner
            )
            mark, colour = mark_of(stage.result, 0)
            outcome = stage.result.predicted[0] or (
                "no ink" if stage.result.test.blank[0] else "rejected"
            )
            facts = [say(f"{mark} {outcome}", colour), say(vote_summary(stage.result, 0))]
            facts += [
                spread(say(label, "dim"), say(value.removesuffix(" bit" * (inner < 16))), inner)
                for label, value in stage_measures(stage).items()
                if value != "-"
            ]
        rule = [say("─" * inner, "dim")]
        card = padded(body, rows) + padded(facts, 6) + rule + padded(controls, 3)
        return framed(card, inner, title, role=role)

    def _control(self, name: str, inner: int) -> Line:
        value = say(shown(getattr(self.chain, name)).replace("-and-", "+"), "accent")
        label = name if len(name) + width_of(value) < inner else name[:3]
        line = fitted(value, inner) if name in STAGES else spread(say(label), value, inner)
        return clickable([highlighted(line) if name == self.control else line], f"pick('{name}')")[
            0
        ]

    def _chart(self, width: int, height: int) -> Block:
        name = next(
            (each for each in (self.control, *self.controls(self.stage)) if each in PARAMETERS),
            None,
        )
        test, chain, classify = self.session.bench.test, self.chain, self.classifier()
        if name is None or not test.classes:
            why = "Choose a parameter to chart." if test.classes else "The test set has no labels."
            return self.notice(why, width, height)
        unvaried = chain.with_value(name, PARAMETERS[name].steps[0])
        job = self.job(
            "chart",
            (self.session.settings, unvaried, name),
            lambda: lab.vary(chain, name, test, classify),
        )
        if not job.value:
            return self.notice(self.status(job), width, height)

        def points(which: str) -> list[tuple[float, float]]:
            counts = (getattr(point, which) for point in job.value)
            return [(at, 100 * (c.errors + c.rejected) / c.labelled) for at, c in enumerate(counts)]

        series = [
            Series("not restored", "○", "query", points("plain")),
            Series(chain.restored().restore, "●", "accent", points("restored")),
        ]
        ticks = [(at, shown(step)) for at, step in enumerate(PARAMETERS[name].steps)]
        return chart(f"wrong or rejected, by {name}", series, ticks, width, height)

    async def back(self) -> bool:
        was = self.charting
        if was:
            self.action_chart()
        return was

    def scroll(self, by: int) -> None:
        self.action_adjust(-by)

    def action_control(self, by: int) -> None:
        controls = self.controls()
        self.control = controls[clamped(controls.index(self.control) + by, len(controls))]
        self.redraw()

    def action_pick(self, name: str) -> None:
        if name == self.control:
            self.action_adjust(1)
        elif name in self.controls():
            self.control = name
            self.redraw()

    def action_adjust(self, by: int) -> None:
        name, now = self.control, getattr(self.chain, self.control)
        if name in STAGES:
            value: object = cycled(STAGES[name], now, by)
        else:
            ahead = [
                step for step in PARAMETERS[name].steps[::by] if by * _rank(step) > by * _rank(now)
            ]
            value = ahead[0] if ahead else now
        self.chain = self.chain.with_value(name, value)
        self.redraw()

    def action_type(self) -> None:
        name = self.control
        if name not in PARAMETERS:
            return self.action_adjust(1)

        def accept(answer: str) -> None:
            try:
                self.chain = self.chain.with_value(name, float(answer))
            except ValueError:
                raise UsageError("type a number") from None
            self.redraw()

        self.app.push_screen(Prompt(name, PARAMETERS[name].summary, accept))
        return None

    def action_reseed(self) -> None:
        self.chain = replace(self.chain, seed=self.chain.seed + 1)
        self.redraw()

    def action_chart(self) -> None:
        self.charting = not self.charting
        self.app.jobs.drop_unfinished("LabView chart")
        self.redraw()

    async def action_open(self) -> None:
        stages = self.stages().value or {}
        if (stage := stages.get(self.stage)) and stage.result:
            image, role = stage.result.test, self.session.bench.tested_set
            await self.visit(f"after {stage.method}", role, image.indexes, altered=image.pictures)


def _rank(value: float | None) -> float:
    return -1000 if value is None else value

"""Lab: one picture at each stage of degrading and restoring, and the whole test set's errors."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.reactive import var
from textual.widgets import OptionList

from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import UsageError
from knn_tui.files.sources import File, file_at
from knn_tui.lab import stages as lab
from knn_tui.lab.pictures import picture_subject
from knn_tui.lab.settings import EXAMPLE, PARAMETERS, STAGES, shown, title
from knn_tui.output import pins
from knn_tui.output.pictures import Image
from knn_tui.output.tables import stage_table
from knn_tui.output.text import abridged, highlighted, say, spread
from knn_tui.output.verdicts import short_verdict
from knn_tui.tui import saving
from knn_tui.tui.dialogs.basic import Prompt
from knn_tui.tui.dialogs.opening import PathPrompt
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import cycled, key, steps
from knn_tui.tui.session import Session
from knn_tui.tui.styling import content
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.chart import Chart, Plot, Series
from knn_tui.tui.widgets.gallery import Gallery, Pages
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.painted import Figure, Picture

Subject = tuple[Dataset, lab.Classifier | None]
_MEANINGS = {
    "blur": "smears the picture, as a shaken or unfocused camera does",
    "noise": "adds grain, as a poor sensor does",
    "restore": "tries to undo the blur: the inverse filter amplifies noise, "
    "and Wiener's holds it back",
    "compress": "keeps only the strongest frequencies, as JPEG does",
}


class Controls(OptionList, can_focus=False):
    BORDER_TITLE = "↑↓ choose, [ ] change"


class LabView(View):
    ABOUT = (
        "A picture is blurred, made noisy, restored and compressed, and each stage is classified. "
        "RMSE is how far a stage is from the original; SNR is the same in decibels, where more is "
        "better. Entropy is the bits that a pixel needs. Compression by DCT keeps a share of the "
        "cosine waves that make up the picture."
    )
    BINDINGS = [
        key("down,j", "control(1)", "choose a stage or parameter", "choose", "↑↓"),
        key("up,k", "control(-1)"),
        key("right_square_bracket,space", "adjust(1)", "change it", "change", "[ ]"),
        key("left_square_bracket", "adjust(-1)"),
        key("c", "chart", "chart the test set's errors against the parameter", "chart"),
        *steps("sample"),
        key("P", "picture", "open a photo, at its own size", "photo"),
        key(
            "enter", "open", "enlarge the chosen stage; again, open it in Step", "enlarge", "Enter"
        ),
        key("b", "checkerboard", "work on a checkerboard, or on the samples again", "board"),
        key("W", "save", "save the stages as one labelled figure", "save"),
        key("slash", "type", "type a value for the parameter", "type", "/"),
        key("n", "reseed", "new noise", "noise"),
    ]
    STATE = ("chain", "control", "charting", "picture", "enlarged")

    chain = var(replace(EXAMPLE, restore="both"))
    control = var("variance")  # a stage or a parameter
    charting = var(False, toggle_class="-charting")
    picture: var[File | Dataset | None] = var(None)  # in place of the test set's samples
    enlarged: var[int | None] = var(None)  # the place of the one stage that is shown

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._headline, self._gallery, self._controls = (
            Lines(classes="headline"),
            Gallery(),
            Controls(),
        )
        self._measures, self._chart = Lines(id="measures"), Chart()
        self._large = Picture(id="large")

    def parts(self) -> ComposeResult:
        self._large.border_title = "←→ another stage · Esc goes back"
        self._measures.border_title = "each stage against the original"
        yield from (self._headline, self._gallery, self._large)
        yield Horizontal(self._controls, Vertical(self._measures, self._chart), id="bench")

    def controls(self, stage: str | None = None) -> list[str]:
        """Each stage, followed by the parameters that it uses."""
        names = []
        for each in [stage] if stage else STAGES:
            names += [
                each,
                *(n for n, p in PARAMETERS.items() if p.stage == each and self.chain.uses(n)),
            ]
        return names

    @property
    def stage(self) -> str:
        return PARAMETERS[self.control].stage if self.control in PARAMETERS else self.control

    def subject(self, whole_set: bool) -> partial[Subject]:
        """What to work on, to be made ready off the UI thread."""
        session = self.session
        classify = partial(session.bench.classify, session.settings)
        if isinstance(board := self.picture, Dataset):
            return partial(_unjudged, board)
        if isinstance(self.picture, File):
            return partial(picture_subject, self.picture, session.bench.train, classify)
        samples = session.bench.test if whole_set else session.bench.test.take([session.row])
        in_its_set = partial(classify, set_name=session.bench.tested_set)
        return partial(_sample_subject, samples, in_its_set, session.bench.train)

    def stages(self) -> Job:
        chain, subject = self.chain, self.subject(whole_set=False)
        key = self.session.settings, chain, self.picture or self.session.row
        return self.job("stages", key, lambda: lab.run(chain, *subject()))

    def sync(self) -> str | None:
        session, job = self.session, self.stages()
        test, row = session.bench.test, session.row
        name = "checkerboard" if self.picture else test.names[row]
        name = self.picture.name if isinstance(self.picture, File) else name
        self.set_class(self.enlarged is not None, "-enlarged")
        place = "  Esc returns to the samples" if self.picture else f" {row + 1} of {len(test)}"
        state = say(f"noise seed {self.chain.seed}" if job.value else self.status(job)[:30], "dim")
        self._headline.show(
            spread(
                say(abridged(name, 30), "strong") + say(place, "dim"),
                state,
                self.screen.size.width - 2,
            )
        )
        if job.error:
            return f"{job.status()}. P opens a picture."
        self._show_controls()
        self._show_stages(job.value or [])
        meaning = _MEANINGS.get(self.control) or PARAMETERS[self.control].summary
        measures = stage_table(job.value, self.screen.has_class("-narrow")) if job.value else []
        self._measures.show(
            *measures, say(f"{title(self.control)} ", "accent") + say(meaning, "dim")
        )
        if self.charting or not self.screen.has_class("-short"):
            self._show_chart()
        return None

    def _show_controls(self) -> None:
        names, lines = self.controls(), []
        for name in names:
            label = say(name, "strong") if name in STAGES else say(f" {title(name)}")
            lines.append(content(spread(label, say(shown(getattr(self.chain, name))), 25)))
        if lines != [option.prompt for option in self._controls.options]:
            self._controls.set_options(lines)
        self._controls.highlighted = names.index(self.control)

    def _show_stages(self, stages: list[lab.Stage]) -> None:
        def figure(at: int, width: int) -> Figure:
            stage = stages[at]
            heading = say(stage.title, "title")
            below = short_verdict(stage.result, 0) if stage.result else []
            own_size = stage.result is None or stage.result.test.shape != stage.first.shape
            image = Image(stage.first, photo=own_size)
            return Figure(
                image,
                self.session.look,
                [highlighted(heading) if stage.name == self.stage and width else heading],
                [below],
            )

        self._gallery.show(Pages(len(stages), figure, 2, max(len(stages), 4), 10))
        if stages and self.enlarged is not None:
            self._large.subject = figure(clamped(self.enlarged, len(stages)), 0)

    def _show_chart(self) -> None:
        """The test set's errors on request, as they take a while; otherwise this picture's RMSE."""
        names = (each for each in (self.control, *self.controls(self.stage)) if each in PARAMETERS)
        if (name := next(names, None)) is None:
            self._chart.border_title, self._chart.subject = "choose a parameter to chart", None
            return
        chain, subject = self.chain, self.subject(whole_set=self.charting)
        key = (
            self.session.settings,
            chain.with_value(name, PARAMETERS[name].steps[0]),
            name,
            self.picture,
        )

        def varied(judged: bool) -> Iterator[lab.Point]:
            samples, classify = subject()
            return lab.vary(chain, name, samples, classify if judged else None)

        job = self.job(
            "chart",
            (key, None if self.charting else self.session.row),
            lambda: varied(self.charting),
        )
        if not job.value:
            self._chart.border_title, self._chart.subject = content(say(self.status(job))), None
            return
        judged = job.value[0].plain.missed is not None

        def points(outcomes: list[lab.Outcome]) -> list[tuple[float, float]]:
            return [
                (at, 100 * (each.missed or 0) if judged else each.rmse)
                for at, each in enumerate(outcomes)
            ]

        series = [
            Series("not restored", "○", "query", points([point.plain for point in job.value])),
            Series(
                chain.restored().restore,
                "●",
                "accent",
                points([point.restored for point in job.value]),
            ),
        ]
        ticks = [(at, shown(step)) for at, step in enumerate(PARAMETERS[name].steps)]
        heading = f"{'% missed' if judged else 'RMSE'} by {title(name)}"
        self._chart.subject = Plot(heading, series, ticks, self.session.look.style == "ascii")

    def needed_by(self, action: str) -> Job | None:
        return self.stages() if action in ("open", "save", "pin") else None

    def pinned(self) -> pins.Subject | None:
        stages = self.stages().value
        return stages and pins.Stages(stages)

    async def back(self) -> bool:
        if self.enlarged is not None:
            self.enlarged = None
        elif self.charting:
            self.action_chart()
        elif self.picture:
            self.picture = None
        else:
            return False
        return True

    def wheel(self, by: int) -> None:
        self.action_adjust(-by)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        controls = self.controls()
        if (name := controls[clamped(event.option_index, len(controls))]) == self.control:
            self.action_adjust(1)
        self.control = name

    def on_gallery_picked(self, event: Gallery.Picked) -> None:
        stages = self.stages().value or []
        if event.place < len(stages) and stages[event.place].name in STAGES:
            self.control = stages[event.place].name

    def action_step(self, by: int) -> None:
        if self.enlarged is not None:
            self.enlarged = clamped(self.enlarged + by, len(self.stages().value or ()))
        else:
            self.picture = None
            super().action_step(by)

    def action_control(self, by: int) -> None:
        controls = self.controls()
        self.control = controls[clamped(controls.index(self.control) + by, len(controls))]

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

    def action_type(self) -> None:
        name = self.control

        def accept(answer: str) -> None:
            try:
                self.chain = self.chain.with_value(name, float(answer))
            except ValueError:
                raise UsageError("type a number") from None

        if name in PARAMETERS:
            self.app.push_screen(Prompt(title(name), PARAMETERS[name].summary, accept))
        else:
            self.action_adjust(1)

    def action_picture(self) -> None:
        def accept(answer: str) -> None:
            self.picture = file_at(Path(answer).expanduser()) if answer else None

        self.app.push_screen(PathPrompt("Open a picture", "any photo or drawing", accept))

    def action_reseed(self) -> None:
        self.chain = replace(self.chain, seed=self.chain.seed + 1)

    def action_chart(self) -> None:
        self.charting = not self.charting
        self.session.jobs.drop_unfinished("lab chart")

    def action_checkerboard(self) -> None:
        self.picture = None if isinstance(self.picture, Dataset) else lab.checkerboard(16)

    def action_save(self) -> None:
        if stages := self.stages().value:
            self.session.jobs.get("save", time.monotonic(), partial(saving.save_stages, stages))

    async def action_open(self) -> None:
        stages = self.stages().value or []
        if self.enlarged is None:
            self.enlarged = next(
                (at for at, each in enumerate(stages) if each.name == self.stage), 0
            )
        elif (
            stages
            and (stage := stages[clamped(self.enlarged, len(stages))]).result
            and not self.picture
        ):
            image, set_name = stage.result.test, self.session.bench.tested_set
            await self.visit(
                f"after {stage.method or 'nothing'}",
                set_name,
                image.indexes,
                altered=image.pictures,
            )


def _sample_subject(samples: Dataset, classify: lab.Classifier, train: Dataset) -> Subject:
    """A test file that is a photo of a scene, rather than of writing, keeps its own size."""
    if len(samples) == 1 and samples.files[0] and not samples.on_a_page(0):
        photo, classifier = picture_subject(samples.files[0], train, classify)
        if classifier is None:
            return photo, None
    if samples.coloured:  # the filters work on greys, which are not what the training set holds
        greys = samples.needed_pictures().mean(axis=3)
        return replace(samples, pictures=greys, measurements=None), None
    return samples, classify


def _unjudged(picture: Dataset) -> Subject:
    return picture, None


def _rank(value: float | None) -> float:
    return -1000 if value is None else value

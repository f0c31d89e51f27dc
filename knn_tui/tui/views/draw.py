"""Draw: sketch by keyboard or mouse, and watch the verdict follow."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from textual.app import ComposeResult
from textual.reactive import var

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.readings import text_of
from knn_tui.core.dataset import Dataset
from knn_tui.output import pins
from knn_tui.output.text import Line, abridged, joined, ordinal, say, spread
from knn_tui.output.verdicts import verdict
from knn_tui.reading.sets import DRAWINGS
from knn_tui.reading.transcripts import split_into
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import key, moves
from knn_tui.tui.session import Sample, Session
from knn_tui.tui.sketch import SIDE, Point, Sketch, glyph_at
from knn_tui.tui.styling import content
from knn_tui.tui.views.view import View, clamped, class_sizes
from knn_tui.tui.widgets.canvas import Drawing, DrawingCanvas
from knn_tui.tui.widgets.evidence import Case, Evidence
from knn_tui.tui.widgets.gallery import Gallery
from knn_tui.tui.widgets.lines import Lines
from knn_tui.writing.conforming import as_bits

WELCOME = (
    "Drag the mouse to draw, with the right button to erase. "
    "Or press Space to lower the pen, and move it with the arrows."
)
STARTING = "This is a new alphabet: draw a glyph, and press a to add it with its label."


class DrawView(View):
    ABOUT = (
        "The verdict follows each stroke. A drawing is normalised to the training set's size and "
        "stroke width; a copy of a sample is taken as it is, to find the pixels that flip its "
        "verdict."
    )
    BINDINGS = [
        *moves("move the pen"),
        key("space", "pen", "lower or lift the pen", "pen", "Space"),
        key("e", "eraser", "switch between pen and eraser", "erase"),
        key("c", "clear", "clear the canvas", "clear"),
        key("u", "undo", "undo or redo a stroke, or an addition", "undo", "u U"),
        key("U", "redo"),
        key("a", "add", "add the drawing to the training set", "add"),
        key("W", "widen", "a wide canvas for a number, or a square one", "wide"),
        key("S", "save('png')", "save as a PNG file", "save"),
        key("T", "save('txt')", "save as a text grid"),
        key("right_square_bracket", "brush(1)", "a thinner or thicker brush", "brush", "[ ]"),
        key("left_square_bracket", "brush(-1)"),
        key("w", "sketch", "start from the current test sample", "sample"),
        key("n", "fit", "normalise the drawing, or take its pixels as they are", "normalise"),
        key("d", "differences", "show the differences"),
        key(
            "home", "move(-1, -1)", "move diagonally, with Home, PgUp, End and PgDn", shown="Home…"
        ),
        key("pageup", "move(1, -1)"),
        key("end", "move(-1, 1)"),
        key("pagedown", "move(1, 1)"),
    ]
    STATE = ("sketch", "pen", "brush", "down", "erasing", "fit", "differences")

    sketch = var(Sketch())
    pen: var[Point] = var((SIDE // 4, SIDE // 2))
    brush = var(3)
    down = var(False)
    erasing = var(False)
    fit = var(True)
    differences = var(False)

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._headline, self._canvas = Lines(classes="headline"), DrawingCanvas()
        self._evidence = Evidence(self._canvas)
        self._last_label = ""
        self._done: list[Sketch] = []
        self._undone: list[Sketch] = []
        # Undo or redo, if it would reverse the addition of this sketch to this data.
        self._reversible: tuple[str, object, Sketch] | None = None

    def parts(self) -> ComposeResult:
        yield from (self._headline, self._evidence)

    def start_from(self, sample: Sample) -> None:
        self._remember()
        self.sketch = Sketch.of(self.session.data_of(sample), sample.set_name)
        self.fit = self.down = False

    def drawn(self, cut: bool) -> Callable[[], Dataset]:
        """What is on the canvas, to be worked out later: `cut` into glyphs, or whole."""
        train, sketch, fit = self.session.bench.train, self.sketch, self.fit
        is_alphabet = self.session.alphabet is not None

        def samples() -> Dataset:
            from knn_tui.writing.fitting import GlyphStyle  # imports SciPy

            # An alphabet's first few drawings must not set the style of all the others.
            style = GlyphStyle() if is_alphabet else GlyphStyle.of(train)
            if cut and fit and not sketch.base:
                return sketch.glyphs(train, style)
            return sketch.sample(train, style if fit else None)

        return samples

    def verdict(self) -> Job | None:
        bench, settings = self.session.bench, self.session.settings
        sketch, fit, glyphs = self.sketch, self.fit, self.drawn(cut=True)
        if not (self.session.can_classify and sketch.ink.any()):
            return None
        return self.job(
            "verdict",
            (settings, sketch, fit),
            lambda: bench.classify(settings, glyphs(), sketch.set_name, fit),
        )

    def pinned(self) -> pins.Subject | None:
        if not (result := (job := self.verdict()) and job.value):
            return None
        return pins.Verdict(result, glyph_at(result.test, self.pen), self.session.bench.unedited)

    def sync(self) -> str | None:
        session, bench = self.session, self.session.bench
        base, job = self.sketch.base, self.verdict()
        self._canvas.subject = Drawing(self.sketch.ink, session.look, self.pen, self.down)
        self._canvas.border_title = content(
            say(f"from {abridged(base.names[0], 24)}" if base else "canvas")
        )
        if result := job and job.value:
            row, metric = glyph_at(result.test, self.pen), bench.metric_of(result)
            self._evidence.show(
                Case(result, row, metric, bench.unedited, session.look, self.differences)
            )
        elif job:
            self._evidence.show(self.status(job))
        else:
            self._evidence.show(WELCOME if session.can_classify else f"{STARTING} {WELCOME}")
        tools = [
            say(
                f"{'eraser' if self.erasing else 'pen'} {'down' if self.down else 'up'}",
                "strong",
                "focused.pen",
            ),
            say(f"brush {self.brush}", "", "focused.brush(1)"),
            say("normalised" if self.fit else "as drawn", "", "focused.fit"),
        ]
        outcome = self._outcome(result) if result else [] if job else self._invitation()
        self._headline.show(
            spread(outcome, joined(tools, say(" · ", "dim")), self.screen.size.width - 2)
        )
        return None

    def _outcome(self, result: Evaluation) -> Line:
        if len(result.test) == 1:
            return verdict(result, 0, brief=True)
        text = text_of(result, list(range(len(result.test)))).replace("\n", " / ")
        place = ordinal(glyph_at(result.test, self.pen) + 1)
        return say(f"→ read as {text}", "title") + say(f"  the pen is at the {place}", "dim")

    def _invitation(self) -> Line:
        if self.session.alphabet:
            return say(class_sizes(self.session.bench.train))
        return say("draw a number" if self.sketch.is_wide else "draw a digit", "dim")

    def chosen(self) -> Sample | None:
        return self.session.current() if self.session.can_classify else None

    def _remember(self) -> None:
        self._done.append(self.sketch)
        self._undone.clear()

    def _stroke_to(self, point: Point, value: float | None) -> None:
        point = clamped(point[0], SIDE), clamped(point[1], self.sketch.ink.shape[1])
        if value is not None:
            self.sketch = self.sketch.stroked(self.pen, point, self.brush, value)
        self.pen = point

    def on_drawing_canvas_dragged(self, event: DrawingCanvas.Dragged) -> None:
        if event.starting:
            self._remember()
            self.pen, self.down = event.point, False
        self._stroke_to(event.point, float(not (event.erasing or self.erasing)))

    async def on_gallery_picked(self, event: Gallery.Picked) -> None:
        if (job := self.verdict()) and (result := job.value):
            indexes = result.train.indexes[result.found.rows[glyph_at(result.test, self.pen)]]
            if (self.session.bench.train.rows_of(indexes) < 0).any():
                self.session.tell("a centre is a mean of samples, not one of them", "warn")
            else:
                await self.visit(
                    "the drawing's neighbours", "train", indexes, clamped(event.place, len(indexes))
                )

    def action_move(self, across: int, down: int) -> None:
        # A cell can be two pixels tall, and the pen should visibly move with every key.
        stride = 1 if self.down else max(1, SIDE // (self._canvas.size.height or SIDE))
        point = self.pen[0] + down * stride, self.pen[1] + across * (1 + self.sketch.is_wide)
        self._stroke_to(point, float(not self.erasing) if self.down else None)

    def action_pen(self) -> None:
        self.down = not self.down
        if self.down:
            self._remember()
        self.action_move(0, 0)

    def action_eraser(self) -> None:
        self.erasing, self.down = not self.erasing, False

    def action_brush(self, by: int) -> None:
        self.brush = clamped(self.brush + by - 1, 8) + 1

    def action_clear(self) -> None:
        self._remember()
        self.sketch = Sketch(np.zeros_like(self.sketch.ink))
        self.fit, self.down, self.erasing = True, False, False

    def action_widen(self) -> None:
        self._remember()
        self.sketch, self.fit, self.down = self.sketch.with_other_width(), True, False

    def watch_sketch(self) -> None:
        self.set_class(self.sketch.is_wide, "-number")
        self._stroke_to(self.pen, None)

    def action_fit(self) -> None:
        self.fit = not self.fit or self.sketch.is_wide

    def action_differences(self) -> None:
        self.differences = not self.differences

    def action_undo(self) -> None:
        self._replay("undo", "redo", self._done, self._undone)

    def action_redo(self) -> None:
        self._replay("redo", "undo", self._undone, self._done)

    def _replay(self, verb: str, opposite: str, source: list[Sketch], target: list[Sketch]) -> None:
        session = self.session
        if self._reversible == (verb, session.bench, self.sketch):
            if session.edit(getattr(session.alphabet or session.bench.editor, verb), True):
                self._reversible = opposite, session.bench, self.sketch
        elif source:
            target.append(self.sketch)
            self.sketch, self.down = source.pop(), False
        else:
            session.tell(f"no stroke to {verb}", "warn")

    def _ask_label(self, title: str, save: Callable[[Dataset, list[str]], object]) -> None:
        """A number is saved glyph by glyph, unless its label is that of one class."""
        if not self.sketch.ink.any():
            self.session.tell("draw something first", "warn")
            return
        glyphs, known = self.drawn(cut=True)(), set(self.session.bench.train.classes)

        def parts_of(label: str) -> list[str]:
            parts = [] if label in known else list(map(str, split_into(label, len(glyphs))))
            return parts if parts and (self.sketch.is_wide or set(parts) <= known) else [label]

        def accept(label: str) -> None:
            parts = parts_of(label)
            save(glyphs if len(parts) > 1 else self.drawn(cut=False)(), parts)
            self._last_label = label

        # Never the prediction: Enter would then teach the classifier its own mistakes.
        self.ask_label(title, accept, self._last_label, parts_of)

    def action_add(self) -> None:
        session, alphabet = self.session, self.session.alphabet

        def add(drawings: Dataset, labels: list[str]) -> None:
            if session.edit(
                lambda: (alphabet or session.bench.editor).add_all(drawings, labels), True
            ):
                self.action_clear()
                self._reversible = "undo", session.bench, self.sketch

        where = f"{alphabet.folder.resolve().name}/" if alphabet else "the training set"
        self._ask_label(f"Add to {where}, with the label", add)

    def action_save(self, form: str) -> None:
        from knn_tui.files.writers import write_sample

        def save(drawings: Dataset, labels: list[str]) -> None:
            drawings = as_bits(drawings) if form == "txt" else drawings
            paths = [
                write_sample(drawings.take([row]), label, Path(DRAWINGS), form)
                for row, label in enumerate(labels)
            ]
            self.session.tell(f"saved {', '.join(map(str, paths))}")

        if self.session.alphabet:
            self.action_add()
        else:
            self._ask_label(f"Save in {DRAWINGS}/ as .{form}, with the label", save)

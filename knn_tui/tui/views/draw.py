"""Draw: sketch by keyboard or mouse, and watch the verdict follow."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textual import events

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.dataset import Dataset
from knn_tui.render import pictures
from knn_tui.render.explanation import Explanation
from knn_tui.render.text import Block, Line, beside, framed, gap, joined, marked, say, spread
from knn_tui.render.verdicts import verdict
from knn_tui.tui.keys import key, moves
from knn_tui.tui.session import Sample, Session
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.canvas import SIDE, Point, Sketch

WELCOME = (
    "Drag the mouse to draw, with the right button to erase. "
    "Or press Space to lower the pen, and move it with the arrows."
)
SAVED_IN = Path("drawings")


class DrawView(View):
    BINDINGS = [
        *moves("move the pen"),
        key("space", "pen", "lower or lift the pen", "pen", "Space"),
        key("e", "eraser", "switch between pen and eraser", "erase"),
        key("c", "clear", "clear the canvas", "clear"),
        key("u", "undo", "undo or redo a stroke, or an addition", "undo", "u U"),
        key("U", "redo"),
        key("right_square_bracket", "brush(1)", "a thinner or thicker brush", "brush", "[ ]"),
        key("left_square_bracket", "brush(-1)"),
        key("w", "sketch", "start from the current test sample", "sample"),
        key("a", "add", "add the drawing to the training set", "add"),
        key("S", "save('png')", "save as a PNG file", "save"),
        key("T", "save('txt')", "save as a text grid"),
        key("n", "fit", "normalise the drawing, or take its pixels as they are", "normalise"),
        key("d", "differences", "show the differences"),
        key(
            "home", "move(-1, -1)", "move diagonally, with Home, PgUp, End and PgDn", shown="Home…"
        ),
        key("pageup", "move(1, -1)"),
        key("end", "move(-1, 1)"),
        key("pagedown", "move(1, 1)"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sketch = Sketch()
        self.done: list[Sketch] = []
        self.undone: list[Sketch] = []
        # Undo or redo, if it would reverse the addition of this sketch to this data.
        self._reversible: tuple[str, object, Sketch] | None = None
        self.at: Point = SIDE // 4, SIDE // 2
        self.brush = 3
        self.down = self.erasing = self.differences = False
        self.fit = True
        self._dragged: float | None = None  # the value that a held mouse button lays down
        self._cells = pictures.FULL
        self._shown: Evaluation | None = None

    def start_from(self, sample: Dataset, role: str) -> None:
        self._remember()
        self.sketch, self.fit, self.down = Sketch.of(sample, role), False, False
        self.redraw()

    def chosen(self) -> Sample:
        return self.session.current()

    def content(self, width: int, height: int) -> Block:
        session, style, sketch, fit = self.session, self.app.drawing_style, self.sketch, self.fit
        bench, settings = session.bench, session.settings
        self._cells = size = pictures.DOUBLE if width >= 105 and height >= 35 else pictures.FULL
        body = pictures.drawn(sketch.ink, style, size)
        y, x = self.at[0] * size.rows // SIDE, self.at[1] * size.columns // SIDE
        body[y] = marked(body[y], x, "●" if self.down else "+", "cursor")
        title = f"from {sketch.base.names[0]}" if sketch.base else "canvas"
        canvas = framed(body, size.columns, say(title, "title"), role="accent")

        def classify() -> Evaluation:
            pixels = sketch.pixels(bench.train, fit)[None]
            sample = (
                replace(sketch.base, pictures=pixels)
                if sketch.base
                else Dataset.of_pictures(pixels, bench.train.full)
            )
            return bench.classify(settings, sample, sketch.role)

        room = width - size.columns - 4
        if not sketch.ink.any():
            self._shown = None
            return [
                self._headline([], width),
                *beside(canvas, self.notice(WELCOME, room - 2, size.rows), space=2),
            ]
        job = self.job("verdict", (settings, sketch, fit), classify)
        # In the middle of a stroke, the verdict of a moment ago is better than a flicker.
        recent = (
            self._shown
            if job.running and self._shown and self._shown.settings == settings
            else None
        )
        self._shown = result = job.value or recent
        if result is None:
            return [
                self._headline([], width),
                *beside(canvas, self.notice(self.status(job), room, size.rows)),
            ]
        sheet = Explanation(result, 0, bench.cost_map(settings), style, None, self.differences)
        return [
            self._headline(verdict(result, 0, brief=True), width),
            *sheet.around(canvas, width, height - 1),
        ]

    def _headline(self, outcome: Line, width: int) -> Line:
        tools = [
            say(
                f"{'eraser' if self.erasing else 'pen'} {'down' if self.down else 'up'}",
                "strong",
                "pen",
            ),
            say(f"brush {self.brush}", "", "brush(1)"),
            say("normalised" if self.fit else "as drawn", "", "fit"),
        ]
        return spread(gap(1) + outcome, joined(tools, say(" · ", "dim")) + gap(1), width)

    def _remember(self) -> None:
        self.done.append(self.sketch)
        self.undone.clear()

    def _stroke_to(self, point: Point, value: float | None) -> None:
        point = clamped(point[0], SIDE), clamped(point[1], SIDE)
        if value is not None:
            self.sketch = self.sketch.stroked(self.at, point, self.brush, value)
        self.at = point
        self.redraw()

    def _pointed(self, event: events.MouseEvent) -> Point:
        """The canvas starts below the headline, inside its frame."""
        return (event.y - 2) * SIDE // self._cells.rows, (event.x - 1) * SIDE // self._cells.columns

    def on_mouse_down(self, event: events.MouseDown) -> None:
        point = self._pointed(event)
        if min(point) >= 0 and max(point) < SIDE:
            self._remember()
            self.at, self.down = point, False
            self._dragged = float(event.button != 3 and not self.erasing)
            self.capture_mouse()
            self._stroke_to(point, self._dragged)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragged is not None:
            self._stroke_to(self._pointed(event), self._dragged)

    def on_mouse_up(self) -> None:
        self._dragged = None
        self.release_mouse()

    def leave(self) -> None:
        super().leave()
        self.on_mouse_up()

    def action_move(self, across: int, down: int) -> None:
        # A cell can be two pixels tall, and the pen should visibly move with every key.
        point = (
            self.at[0] + down * (SIDE // self._cells.rows if not self.down else 1),
            self.at[1] + across,
        )
        self._stroke_to(point, float(not self.erasing) if self.down else None)

    def action_pen(self) -> None:
        self.down = not self.down
        if self.down:
            self._remember()
        self.action_move(0, 0)

    def action_eraser(self) -> None:
        self.erasing, self.down = not self.erasing, False
        self.redraw()

    def action_brush(self, by: int) -> None:
        self.brush = clamped(self.brush + by - 1, 8) + 1
        self.redraw()

    def action_clear(self) -> None:
        self._remember()
        self.sketch, self.fit, self.down, self.erasing = Sketch(), True, False, False
        self.redraw()

    def action_fit(self) -> None:
        self.fit = not self.fit
        self.redraw()

    def action_differences(self) -> None:
        self.differences = not self.differences
        self.redraw()

    def action_undo(self) -> None:
        self._replay("undo", "redo", self.done, self.undone)

    def action_redo(self) -> None:
        self._replay("redo", "undo", self.undone, self.done)

    def _replay(self, verb: str, opposite: str, source: list[Sketch], target: list[Sketch]) -> None:
        if self._reversible == (verb, self.session.bench, self.sketch):
            if self.app.edit(getattr(self.session.bench.editor, verb)):
                self._reversible = opposite, self.session.bench, self.sketch
        elif source:
            target.append(self.sketch)
            self.sketch, self.down = source.pop(), False
            self.redraw()
        else:
            self.app.tell(f"no stroke to {verb}", "warn")

    def _ask_label(self, title: str, accept: Callable[[str], object]) -> None:
        if self.sketch.ink.any():
            self.ask_label(title, accept, (self._shown and self._shown.predicted[0]) or "")
        else:
            self.app.tell("draw something first", "warn")

    def action_add(self) -> None:
        def add(label: str) -> None:
            bench = self.session.bench
            if self.app.edit(
                lambda: bench.editor.add(
                    Dataset.of_pictures(
                        self.sketch.pixels(bench.train, self.fit)[None], bench.train.full
                    ),
                    label,
                )
            ):
                self._reversible = "undo", self.session.bench, self.sketch

        self._ask_label("Add to the training set, with the label", add)

    def action_save(self, form: str) -> None:
        from knn_tui.formats.writing import write_sample

        def save(label: str) -> None:
            train = self.session.bench.train
            path = write_sample(
                Dataset.of_pictures(self.sketch.pixels(train, self.fit)[None], train.full),
                label,
                SAVED_IN,
                form,
            )
            self.app.tell(f"saved {path}")

        self._ask_label(f"Save in {SAVED_IN}/ as .{form}, with the label", save)

"""Page: a picture beside its text, to check, correct and learn from."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.containers import Grid, Horizontal
from textual.reactive import var
from textual.widgets import Input

from knn_tui.analysis.proofs import Piece, Proof, doubt, line_text
from knn_tui.core.dataset import counted
from knn_tui.output import pins
from knn_tui.output.sheets import Frame, Scene, plain_scene, scene_lines
from knn_tui.output.text import Line, abridged, inert, say, spread
from knn_tui.output.verdicts import neighbour_captions, vote_summary
from knn_tui.proofreading import Proofreader
from knn_tui.tui.dialogs.teaching import saver
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import ends, key, moves
from knn_tui.tui.session import Session
from knn_tui.tui.styling import set_captions
from knn_tui.tui.views import page_wording as wording
from knn_tui.tui.views.boxing import BOXING_HINTS, left_half, moved, next_to
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.gallery import Gallery, Pages
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.painted import Figure
from knn_tui.tui.widgets.sheets import Entries, Entry, SheetList, SheetView

SIGNS = " .,-"


class PageView(View):
    ABOUT = (
        "Each box is a character, and the underlined ones are doubtful. Check each line against "
        "the picture: Enter if it is right, or L to type it. Then t learns your writing, and W "
        "saves the text or a training set. The picture itself is never changed."
    )
    BINDINGS = [
        key("enter", "confirm", "this line is right; go to the next", "ok", "Enter"),
        key("L", "type_line", "type what the line says", "type line"),
        key("r", "type_over", "type over characters, one by one", "type over"),
        key("t", "learn", "learn from what is checked, and read the rest again", "learn"),
        key("W", "save", "save the texts as CSV, or a training set", "save"),
        key("d", "doubtful", "go to the next most doubtful", "doubtful"),
        *moves("another character, line or picture", "move"),
        key("S", "box('split')", "split a character where you choose", "split"),
        key("J", "recut(1)", "join it to the next", "join"),
        key("x", "recut(0)", "drop a box that is no character", "drop"),
        key("a", "box('add')", "add a box, which dragging the mouse also does", "add"),
        key("z", "zoom(1.5)", "zoom in or out", "zoom", "z Z"),
        key("Z", "zoom(0.667)"),
        key("shift+right", "pan(1, 0)", "pan", shown="Shift ←↑↓→"),
        key("shift+left", "pan(-1, 0)"),
        key("shift+down", "pan(0, 1)"),
        key("shift+up", "pan(0, -1)"),
        key("pagedown", "page(1)", "next or previous picture or screenful", shown="PgDn PgUp"),
        key("pageup", "page(-1)"),
        *ends(),
    ]
    HINTS = ("ok", "type line", "drop", "learn", "save", "zoom")
    STATE = ("mode", "box", "zoom", "pan")

    mode = var("")  # line or over, while typing; split or add, while a box is placed
    box: var[Frame | None] = var(None)
    zoom = var(1.0)
    pan = var((0.0, 0.0))

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._headline, self._list, self._sheet = (
            Lines(classes="headline"),
            SheetList(),
            SheetView(),
        )
        self._text, self._neighbours = Lines(id="text"), Gallery()
        self._hint, self._field = Lines(id="hint"), Input(compact=True, disabled=True)
        self._field.cursor_blink = False
        self._order: list[str] = []  # the pictures' names, as they are listed
        self._places: tuple[Proofreader | None, list[int]] = None, []
        self._seen: set[int] = set()  # the doubtful rows that `d` has been to
        self._learning: Job | None = None

    def parts(self) -> ComposeResult:
        yield self._headline
        yield Grid(self._list, self._sheet, self._text, self._neighbours, classes="body")
        yield Horizontal(self._hint, self._field, id="typing")

    def reading(self) -> Job:
        bench, settings = self.session.bench, self.session.settings
        return self.job("proofs", settings, lambda: Proofreader(bench, settings))

    @property
    def proofs(self) -> Proofreader:
        return self.reading().value

    @property
    def row(self) -> int:
        """The session's sample, or the nearest that is from a picture."""
        rows = self.proofs.readings[self.proofs.picture_of(self.session.row)].rows
        return self.session.row if self.session.row in rows else rows[0]

    @property
    def proof(self) -> Proof:
        return self.proofs[self.proofs.picture_of(self.row)]

    @property
    def order(self) -> list[int]:
        """Cells come least sure first. They keep their places while they are being checked."""
        proofs = self.proofs
        if self._places[0] is not proofs:
            places = {each.name: at for at, each in enumerate(proofs.readings)}
            if places.keys() != set(self._order):
                order = list(places.values())
                if proofs.are_cells:
                    order.sort(
                        key=lambda at: (proofs.is_checked(at), proofs.readings[at].confidence)
                    )
                    self.session.row = proofs.readings[order[0]].rows[0]
                self._order = [proofs.readings[at].name for at in order]
            self._places, self._seen = (proofs, [places[name] for name in self._order]), set()
        return self._places[1]

    @property
    def place(self) -> int:
        return self.order.index(self.proofs.picture_of(self.row))

    # Showing

    def sync(self) -> str | None:
        if self._learning and not self._learning.running:
            self._take_learnt(self._learning)
        if not (job := self.reading()).value:
            return self.status(job)
        if not len(proofs := self.proofs):
            return "There are no pictures of writing here. o opens some, as a test set."
        place, proof, result, row = self.place, self.proof, proofs.result, self.row
        self.set_class(proofs.are_cells, "-cells")
        self.set_class(bool(self.mode), "-busy")
        self._headline.show(self._heading(proof, place))
        self._hint.show(self._hint_line(), layout=bool(self.mode))
        self._sheet.subject = self._scene(proof, row)
        set_captions(self._sheet, say(abridged(proof.reading.name, 30)), self._trouble(proof))
        if proofs.are_cells:
            self._list.subject = Entries(len(proofs), self._entry_maker(), place)
            set_captions(self._list, say("the least sure first"))
            self.call_after_refresh(self._prepare_next_screenful, place)
        else:
            self._text.show(*wording.text_lines(result, proof, row, *self._text.content_size))
            set_captions(
                self._text, say("its text"), say("underlined", "doubt") + say(": in doubt")
            )
        self._show_neighbours(row)
        return None

    def _heading(self, proof: Proof, place: int) -> Line:
        proofs = self.proofs
        if proofs.are_cells:
            done = f"{proofs.touched:,} checked"
        else:
            lines = sum(all(piece.is_checked for piece in line) for line in proof.lines)
            done = f"{lines} of {counted(len(proof.lines), 'line')} checked"
        where = say(f"picture {place + 1:,} of {len(proofs):,}", "strong")
        advice = say("  Right? Enter. Wrong? L types the line", "dim")
        if self.mode == "line":
            advice = say("  Backspace, Enter if it is no writing", "dim")
        elif self.mode or proof.is_checked:
            advice = []
        return spread(where + advice, say(done, "strong"), self.screen.size.width - 2)

    def _hint_line(self) -> Line:
        if self.mode == "line":
            return say("Enter saves and goes on, Esc stops. ", "dim") + say(
                "This line says: ", "title"
            )
        if self.mode == "over":
            return say("Type each character. ", "title") + say("←→ skip, Esc ends", "dim")
        return say(BOXING_HINTS.get(self.mode, ""), "title")

    def _trouble(self, proof: Proof) -> Line:
        if self._sheet.subject is None:
            return say("it can no longer be read", "bad")
        data, row = self.proofs.result.test, proof.reading.rows[0]
        if data.places[row] and not data.on_a_page(row):
            return say("no writing found: L types it", "warn")
        return say(f"zoom {self.zoom:.1f}", "dim") if abs(self.zoom - 1) > 0.05 else []

    def _scene(self, proof: Proof, row: int) -> Scene | None:
        result = self.proofs.result
        frames = wording.frames(result, proof, None if self.box else row)
        scene = plain_scene(result.test, self.session.look, proof.reading.rows[0])
        frames += [self.box] if self.box else []
        return scene and replace(scene, frames=frames, zoom=self.zoom, pan=self.pan)

    def _entry_maker(self) -> Callable[[int], Entry]:
        proofs, order, row = self.proofs, self.order, self.row
        scenes = partial(plain_scene, proofs.result.test, self.session.look)

        def entry(place: int) -> Entry:
            proof = proofs[order[place]]
            return Entry(
                scenes(proof.reading.rows[0]), wording.entry_lines(proofs.result, proof, row)
            )

        return entry

    def _prepare_next_screenful(self, place: int) -> None:
        """One picture of it with each step, so that no key waits for several to be decoded."""
        ahead = place + self._list.per_screen
        if self.display and self.reading().value and ahead < len(self.order):
            row = self.proofs.readings[self.order[ahead]].rows[0]
            test, look, room = self.proofs.result.test, self.session.look, self._list.room

            def prepare() -> None:
                if (scene := plain_scene(test, look, row)) and not look.cell:
                    scene_lines(scene, room)

            self.set_timer(0.01, prepare)

    def _show_neighbours(self, row: int) -> None:
        result, session = self.proofs.result, self.session

        def figure(at: int, width: int) -> Figure:
            if at == 0:
                return Figure(
                    session.image(result.test, row), session.look, [say("this one", "query")]
                )
            title, _ = neighbour_captions(result, row, at - 1, width)
            image = session.image(result.train, result.found.rows[row, at - 1])
            return Figure(image, session.look, [title])

        count = 1 + result.settings.voters
        self._neighbours.show(Pages(count, figure, 1, count, 8, footing=lambda _: []))
        said = result.refusal(row) or vote_summary(result, row)
        set_captions(self._neighbours, say(said))

    def needed_by(self, action: str) -> Job | None:
        return self._learning or self.reading()

    def pinned(self) -> pins.Subject | None:
        return pins.Text(self.proofs.result.test, self.proof) if self.reading().value else None

    def must_wait(self, pressed: str) -> bool:
        return self.reading().pending if self.mode else super().must_wait(pressed)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        job = self.session.jobs.named("page proofs")
        return not job or job.pending or bool(job.value)

    # Moving

    def action_choose(self, row: int) -> None:
        self.session.row, self.pan = row, (0, 0)
        self.invalidate()

    def _go_to_picture(self, place: int, line: int = 0) -> None:
        if 0 <= place < len(self.order):
            lines = [each for each in self.proofs[self.order[place]].lines if each[0].rows]
            self.action_choose(lines[line][0].rows[0])

    def action_move(self, across: int, down: int) -> None:
        proof, row = self.proof, self.row
        if across and row + across in proof.reading.rows:
            return self.action_choose(row + across)
        lines = [line for line in proof.lines if line[0].rows]
        number = lines.index(proof.line_of(row)) + down
        if across or not 0 <= number < len(lines):
            return self._go_to_picture(self.place + across + down, min(across + down, 0))
        places = self.proofs.result.test.places.tolist()
        rows = [each for piece in lines[number] for each in piece.rows]
        return self.action_choose(
            min(rows, key=lambda each: abs(places[each].mark.left - places[row].mark.left))
        )

    def _next_line(self) -> bool:
        """To its start. Returns whether there is one."""
        before = self.row
        self.action_move(0, 1)
        if self.row == before:
            return False
        self.action_choose(self.proof.line_of(self.row)[0].rows[0])
        return True

    def action_page(self, way: int) -> None:
        by = way * (self._list.per_screen if self.proofs.are_cells else 1)
        self._go_to_picture(clamped(self.place + by, len(self.order)))

    def action_end(self, way: int) -> None:
        self._go_to_picture(len(self.order) - 1 if way > 0 else 0, min(-way, 0))

    def action_doubtful(self) -> None:
        """On a page, its own come first. A cell is gone to just once."""
        proofs, result = self.proofs, self.proofs.result
        pictures = sorted(self.order, key=lambda at: proofs.readings[at].confidence)
        if not proofs.are_cells:
            pictures.insert(0, proofs.picture_of(self.row))
        for at in pictures:
            rows = [piece.rows[0] for piece in proofs[at].pieces if not piece.is_checked]
            if rows := [
                row
                for row in rows
                if row not in self._seen and (proofs.are_cells or doubt(result, row))
            ]:
                row = max(
                    rows, key=lambda row: (doubt(result, row), result.found.distances[row, 0])
                )
                self._seen.update(rows if proofs.are_cells else [row])
                return self.action_choose(row)
        self._seen.clear()
        return self.session.tell("nothing else is in doubt", "accent")

    def action_zoom(self, by: float) -> None:
        self.zoom = float(np.clip(self.zoom * by, 0.05, 12))

    def action_pan(self, across: int, down: int) -> None:
        self.pan = self.pan[0] + across / 3, self.pan[1] + down / 3

    def wheel(self, by: int) -> None:
        if self.reading().value and not self.mode:
            self.action_move(0, by)

    def on_sheet_list_picked(self, event: SheetList.Picked) -> None:
        if self.reading().value:
            self._end_mode()
            self._go_to_picture(event.place)

    def on_sheet_view_pointed(self, event: SheetView.Pointed) -> None:
        if not self.reading().value:
            return
        self._end_mode()
        data, frame = self.proofs.result.test, event.frame
        if frame.right > frame.left:
            self.mode, self.box = "add", frame._replace(role="query")
        elif rows := list(filter(data.on_a_page, self.proof.reading.rows)):
            apart = [Frame.around(data.places[row].mark).middle - frame.middle for row in rows]
            self.action_choose(rows[int(np.linalg.norm(apart, axis=1).argmin())])

    # Checking

    def _transcribe(self, pieces: Sequence[Piece], text: str) -> bool:
        session, texts = self.session, self.proof.corrected(pieces, text)
        index, said = int(session.bench.test.indexes[self.row]), f"it says {text or 'nothing'}"
        editor, set_name = session.bench.editor, session.bench.tested_set
        return session.edit(
            lambda: editor.transcribe(set_name, index, texts, said), changes_samples=False
        )

    def action_confirm(self) -> None:
        line = self.proof.line_of(self.row)
        if "?" in line_text(line):
            self.action_type_line()
        elif self._transcribe(line, line_text(line)) and not self._next_line():
            self._reached_the_end()

    def _reached_the_end(self) -> None:
        self._end_mode()
        self.session.tell("that was the last line: W saves the text, and t learns from it")

    def action_type_line(self) -> None:
        self.mode, self._field.disabled = "line", False
        self._field.value = inert(line_text(self.proof.line_of(self.row)))
        self._field.display = True
        self.screen.set_focus(self._field)
        self._field.select_all()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.reading().value and self._transcribe(
            self.proof.line_of(self.row), event.value.strip()
        ):
            if self._next_line():
                self.action_type_line()
            else:
                self._reached_the_end()

    def action_type_over(self) -> None:
        if len(self.proof.piece_of(self.row).rows) > 1:
            self.action_type_line()
        else:
            self.mode = "over"

    def _type_over(self, character: str) -> None:
        """A point or a sign goes in front of the character, which is still to be typed."""
        piece, row = self.proof.piece_of(self.row), self.row
        if len(piece.rows) > 1:
            self._next_line()
        elif character in SIGNS and piece.text != "-":
            self._transcribe([piece], character + piece.text)
        elif self._transcribe([piece], piece.before + character):
            self.action_move(1, 0)
            if self.row == row:
                self._reached_the_end()

    def on_key(self, event: events.Key) -> None:
        """While typing over or placing a box, keys are not commands."""
        if event.key == "escape" or not self.reading().value:
            return
        if self.mode == "line":
            if event.key in ("up", "down"):
                self.action_move(0, 1 if event.key == "down" else -1)
                self.action_type_line()
                event.stop()
            return
        if self.box:
            self._place_box(self.box, event.key)
        elif self.mode == "over" and event.is_printable and event.character:
            self._type_over(event.character)
        elif self.mode == "over" and event.key == "backspace":
            self.action_move(-1, 0)
        else:
            return
        event.stop()

    # Boxes

    def action_recut(self, glyphs: int) -> None:
        session, index = self.session, int(self.session.bench.test.indexes[self.row])
        session.edit(lambda: session.bench.editor.recut(session.bench.tested_set, index, glyphs))

    def action_box(self, mode: str) -> None:
        data, scene = self.proofs.result.test, self._sheet.subject
        if data.on_a_page(self.row):
            frame = Frame.around(data.places[self.row].mark, "query")
            self.mode, self.box = mode, left_half(frame) if mode == "split" else next_to(frame)
        elif scene:
            width, height = scene.sheet.photo.size
            self.mode, self.box = mode, left_half(Frame(0, 0, height, width, "query"))

    def _place_box(self, box: Frame, pressed: str) -> None:
        session, index = self.session, int(self.session.bench.test.indexes[self.row])
        if pressed != "enter":
            self.box = moved(box, pressed, self.mode)
        elif session.edit(
            lambda: session.bench.editor.box(session.bench.tested_set, index, box[:4])
        ):
            self._end_mode()

    def _end_mode(self) -> None:
        self.mode, self.box, self._field.disabled, self._field.display = "", None, True, False
        self.screen.set_focus(self)

    async def back(self) -> bool:
        was_busy = bool(self.mode) or (self.zoom, self.pan) != (1, (0, 0))
        if not self.mode:
            self.zoom, self.pan = 1, (0, 0)
        self._end_mode()
        return was_busy

    def leave(self) -> None:
        super().leave()
        self._end_mode()
        self._learning = None

    # Teaching

    def action_learn(self) -> None:
        self._learning = self.job("learn", time.monotonic(), self.proofs.relearnt)
        self.invalidate()

    def _take_learnt(self, job: Job) -> None:
        self._learning = None
        if job.value:
            self._order = []
            self.session.take_reread(job.value.bench)
            changed = counted(job.value.changed, "other line")
            self.session.tell(
                f"learnt from your checks: {changed} changed. W saves what was learnt"
            )
        elif job.error:
            self.session.tell(str(job.error), "warn")

    def action_save(self) -> None:
        self.app.push_screen(saver(self.session, self.proofs))

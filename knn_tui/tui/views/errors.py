"""Errors: the confusion matrix, the samples behind each cell, and what the last change did."""

from functools import partial

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.reactive import var
from textual.widgets import OptionList

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Array, counted
from knn_tui.output import pins, tables
from knn_tui.output.models import cause_counts, comparison_text, groups_of
from knn_tui.output.text import Block, Line, abridged, first_fitting, say, short_name, spread
from knn_tui.output.verdicts import balance_text, totals
from knn_tui.tui.dialogs.basic import Picker
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import key, moves
from knn_tui.tui.session import Session
from knn_tui.tui.styling import content
from knn_tui.tui.views.captions import captions
from knn_tui.tui.views.view import DISPUTES_KEY, View, clamped
from knn_tui.tui.widgets.gallery import Gallery, Pages, values_listed
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.matrix import Cells, Matrix
from knn_tui.tui.widgets.painted import Figure

CELL_TITLE = "labelled {}, predicted {}"
MOST_PAIRS = 200
SHORT_HEADS = {"rejected": "?", "precision": "precis."}


class Pairs(OptionList, can_focus=False):
    BORDER_TITLE = "most confused"


class ErrorsView(View):
    ABOUT = (
        "Each row is a true label and each column a prediction, so whatever is off the diagonal is "
        "an error. Recall is the share of a label's samples that were found; precision is the "
        "share of its predictions that were right."
    )
    BINDINGS = [
        *moves("move through the matrix", "cell"),
        key("e", "pair(1)", "next or previous confused pair", "next pair", "e E"),
        key("E", "pair(-1)"),
        key("enter", "open", "step through the cell's samples", "open", "Enter"),
        key("c", "causes", "step through your model's errors of one cause", "causes"),
        DISPUTES_KEY,
        key(
            "f",
            "changed(0)",
            "step through what the last change, or your new model, fixed",
            "fixed",
        ),
        key("b", "changed(1)", "step through what it broke", "broke"),
    ]
    STATE = ("cell",)

    cell: var[tuple[str, str] | None] = var(None)  # a label and a prediction

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._headline, self._reductions = Lines(classes="headline"), Lines(id="reductions")
        self._matrix, self._pairs, self._gallery = Matrix(), Pairs(), Gallery()
        self._listed: Evaluation | None = None

    def parts(self) -> ComposeResult:
        self._matrix.border_title = "true label down, prediction across"
        yield from (self._headline, self._reductions)
        yield Horizontal(self._matrix, self._pairs, id="counts")
        yield self._gallery

    def result(self) -> Evaluation | None:
        result = self.session.run().value
        return result if result and result.confusion.cells else None

    def pair(self, result: Evaluation) -> tuple[str, str]:
        """The most confused one, until the user moves."""
        confusion = result.confusion
        if self.cell and set(self.cell) <= set(confusion.classes):
            return self.cell
        return confusion.pairs[0][:2] if confusion.pairs else next(iter(confusion.cells))

    def cursor(self, result: Evaluation) -> tuple[int, int]:
        label, predicted = map(result.confusion.classes.index, self.pair(result))
        return label, predicted

    def shown_rows(self, result: Evaluation) -> tuple[Array, int]:
        """The cell's samples and then all the other errors, and how many are the cell's."""
        own = result.rows_in(*self.pair(result))
        return np.append(own, np.setdiff1d(np.flatnonzero(result.wrong), own)), len(own)

    def sync(self) -> str | None:
        run, result = self.session.run(), self.result()
        if result is None:
            self._headline.show([])
            empty = "No sample has both a label and a verdict, so there is nothing to compare."
            if run.value and run.value.is_measured:
                empty = "Amounts have no classes to confuse. In Step, e goes to the large misses."
            return empty if run.value else self.status(run)
        confusion, count = result.confusion, totals(result)
        self._headline.show(
            spread(
                count,
                self._changes(result, self.screen.size.width - 4 - len(count[0].text)),
                self.screen.size.width - 2,
            )
        )
        more = (
            [cause_counts(result, "focused.causes")] if result.by_model else self._reduced(result)
        )
        if result.earlier:
            more.insert(0, say(comparison_text(result.changes_since(result.earlier))))
        if balance := balance_text(result):
            more.append(say(balance))
        fact_heads = tables.confusion_fact_heads(confusion)
        if self.screen.has_class("-narrow"):
            fact_heads = [SHORT_HEADS.get(head, head) for head in fact_heads]
        self._reductions.display = bool(more)
        self._reductions.show(*more, layout=True)
        cells = Cells(
            result,
            *tables.matrix_heads(confusion.classes),
            partial(tables.confusion_cell, confusion),
            fact_heads=fact_heads,
            facts=partial(tables.confusion_facts, confusion),
        )
        self._matrix.show(cells, self.cursor(result))
        self.set_class(len(confusion.classes) <= 4, "-few")
        self._show_pairs(result)
        self._show_samples(result)
        return None

    def _show_pairs(self, result: Evaluation) -> None:
        pairs = result.confusion.pairs[:MOST_PAIRS]
        if self._listed is not result:
            few = len(result.confusion.classes) <= 5  # which leaves room beside the matrix
            self._listed, room = result, 12 if few or not self.screen.has_class("-narrow") else 4
            wordy = room > 4 and any(len(a + b) > 8 for a, b, _ in pairs)
            self._pairs.set_class(wordy, "-wordy")
            names = result.confusion.classes
            shown = dict(
                zip(names, names if room > 4 else tables.matrix_heads(names)[1], strict=True)
            )
            self._pairs.set_options(
                content(
                    say(f"{count:>3}× {abridged(shown[a], room)} as {abridged(shown[b], room)}")
                )
                for a, b, count in pairs
            )
        places = (at for at, pair in enumerate(pairs) if pair[:2] == self.pair(result))
        self._pairs.highlighted = next(places, None)

    def _show_samples(self, result: Evaluation) -> None:
        session, (rows, own) = self.session, self.shown_rows(result)
        lines = 1 if self.screen.has_class("-short") else 2

        def figure(at: int, width: int) -> Figure:
            below = captions(result.test, rows[at], width, result)[:lines]
            return Figure(session.image(result.test, rows[at]), session.look, below=below)

        title = f"{CELL_TITLE.format(*self.pair(result))}: {counted(own, 'sample')}"
        self._gallery.border_title = content(
            say(title) + say(", then the other errors" if own < len(rows) else "", "dim")
        )
        self._gallery.show(
            Pages(
                len(rows), figure, lines, min(len(rows), 12), 12, values=values_listed(result.test)
            )
        )

    def _changes(self, result: Evaluation, width: int) -> Line:
        earlier = self.session.earlier
        if result.by_model:
            ours = f"k-NN makes {result.knn.count().errors:,}"
            return first_fitting(
                width,
                say(f"by your model; {ours}, and disagrees on {result.disputed.sum():,}", "dim"),
                say(f"by your model; {ours}", "dim"),
            )
        if earlier is None:
            return first_fitting(
                width, say("change a setting to see what it fixes and breaks", "dim"), []
            )
        changed = [
            part for part in earlier.settings.describe() if part not in result.settings.describe()
        ]
        since = say(f"since {' · '.join(changed) or 'the last change'}:", "dim")
        changes = result.changes_since(earlier)

        def wording(names: int) -> Line:
            line: Line = []
            for at, (verb, role) in enumerate((("✓ fixed", "good"), ("✗ broke", "bad"))):
                listed = [short_name(name) for name in result.test.names[changes[at][:names]]]
                if 0 < names < len(changes[at]):
                    listed.append("…")
                line += say(f"  {verb} {len(changes[at])}", role, f"focused.changed({at})")
                if listed:
                    line += say(f" ({', '.join(listed)})")
            return line

        return first_fitting(
            width, *(since + wording(names) for names in range(8, -1, -1)), wording(0)
        )

    def _reduced(self, result: Evaluation) -> Block:
        bench, settings = self.session.bench, result.settings
        if not settings.selection:
            return []
        job = self.job("reductions", settings, lambda: bench.reductions(settings))
        return tables.reductions(job.value) if job.value else [say(self.status(job), "dim")]

    def needed_by(self, action: str) -> Job:
        return self.session.run()

    def pinned(self) -> pins.Subject | None:
        result = self.result()
        return pins.Confusions(result) if result else None

    def wheel(self, by: int) -> None:
        self.action_pair(by)

    def go(self, y: int, x: int) -> None:
        if result := self.result():
            classes = result.confusion.classes
            self.cell = classes[clamped(y, len(classes))], classes[clamped(x, len(classes))]

    def on_matrix_picked(self, event: Matrix.Picked) -> None:
        self.go(event.row, event.column)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self._listed and event.option_index < len(pairs := self._listed.confusion.pairs):
            self.cell = pairs[event.option_index][:2]

    async def on_gallery_picked(self, event: Gallery.Picked) -> None:
        if (result := self.result()) and event.place < len(rows := self.shown_rows(result)[0]):
            row = rows[event.place]
            self.cell = result.test.labels[row], result.predicted[row]
            await self.action_open(int(np.searchsorted(result.rows_in(*self.pair(result)), row)))

    def action_move(self, across: int, down: int) -> None:
        if result := self.result():
            y, x = self.cursor(result)
            self.go(y + down, x + across)

    def action_pair(self, by: int) -> None:
        if (result := self.result()) and (pairs := [pair[:2] for pair in result.confusion.pairs]):
            now = self.pair(result)
            self.cell = pairs[clamped(pairs.index(now) + by, len(pairs)) if now in pairs else 0]

    async def action_open(self, position: int = 0) -> None:
        if result := self.result():
            self.cell = pair = self.pair(result)
            indexes = result.test.indexes[result.rows_in(*pair)]
            await self.visit(
                CELL_TITLE.format(*pair), self.session.bench.tested_set, indexes, position
            )

    def action_causes(self) -> None:
        if not (result := self.result()):
            return
        groups = groups_of(result)

        def chosen(title: str) -> None:
            self.call_later(self.visit_rows, title, result, groups[title])

        counts = {title: say(f"{len(rows):,}") for title, rows in groups.items()}
        self.app.push_screen(Picker("Step through the samples where", counts, None, chosen))

    async def action_changed(self, which: int) -> None:
        if not (result := self.result()):
            return
        earlier = result.earlier or self.session.earlier
        said = "the new model" if result.earlier else "the last change"
        said += " broke" if which else " fixed"
        if earlier and len(rows := result.changes_since(earlier)[which]):
            await self.visit(
                f"what {said}", self.session.bench.tested_set, result.test.indexes[rows]
            )
        else:
            self.session.tell(f"{said} nothing", "accent")

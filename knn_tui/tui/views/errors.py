"""Errors: the confusion matrix, the samples behind each cell, and what the last change did."""

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.render import pictures, tables
from knn_tui.render.charts import bar
from knn_tui.render.text import (
    Block,
    Line,
    abridged,
    beside,
    block_width,
    first_fitting,
    gap,
    highlighted,
    padded,
    say,
    short_name,
    spread,
    window,
)
from knn_tui.render.verdicts import totals
from knn_tui.tui.keys import key, moves
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.gallery import Gallery, caption_of, thumbnail_size

CELL_TITLE = "labelled {}, predicted {}"


class ErrorsView(View):
    BINDINGS = [
        *moves("move through the matrix", "cell"),
        key("e", "pair(1)", "next or previous confused pair", "pair", "e E"),
        key("E", "pair(-1)"),
        key("enter", "open", "step through the cell's samples", "open", "Enter"),
        key("f", "changed(0)", "step through what the last change fixed", "fixed"),
        key("b", "changed(1)", "step through what the last change broke", "broke"),
    ]

    cell: tuple[str, str] | None = None  # a label and a prediction

    def result(self) -> Evaluation | None:
        result = self.session.run().value
        return result if result and result.confusion.cells else None

    def cursor(self, result: Evaluation) -> tuple[int, int]:
        """The most confused pair, until the user moves."""
        confusion = result.confusion
        if self.cell is None or not set(self.cell) <= set(confusion.classes):
            self.cell = confusion.pairs[0][:2] if confusion.pairs else next(iter(confusion.cells))
        return confusion.classes.index(self.cell[0]), confusion.classes.index(self.cell[1])

    def content(self, width: int, height: int) -> Block:
        run, result = self.session.run(), self.result()
        if result is None:
            empty = "No sample has both a label and a verdict, so there is nothing to compare."
            return self.notice(empty if run.value else self.status(run), width, height)

        head = [
            spread(gap(1) + totals(result), say("labels down, predictions across ", "dim"), width)
        ]
        head += [self._changes(result, width), *self._reductions(result)]
        size = thumbnail_size(width, height, pictures.FULL)
        count = len(result.confusion.classes)
        tall = min(count + 1, height - len(head) - size.rows - 2)
        matrix = self._matrix(result, width - 17, tall - 1)
        pairs = self._pairs(result, width - block_width(matrix) - 3, len(matrix))
        lines = head + [gap(1) + line for line in beside(matrix, pairs, space=2)]
        return lines + self._samples(result, width, height - len(lines), size)

    def _matrix(self, result: Evaluation, width: int, height: int) -> Block:
        confusion, (y, x) = result.confusion, self.cursor(result)
        count, name = len(confusion.classes), tables.label_width(confusion.classes)
        digits = len(str(max(confusion.cells.values())))
        cells = np.sort([max(digits, tables.label_width([c])) for c in confusion.classes])[::-1]
        space = min(3, max(1, (width - name - 20 - int(cells.sum())) // count))
        fitting = np.count_nonzero(np.cumsum(cells + space) <= width - name - 16 - 2 * space)
        columns = window(count, x, max(1, int(fitting)))
        return tables.confusion_matrix(confusion, window(count, y, height), columns, (y, x), space)

    def _pairs(self, result: Evaluation, width: int, height: int) -> Block:
        pairs, classes = result.confusion.pairs, result.confusion.classes
        at = next((at for at, pair in enumerate(pairs) if pair[:2] == self.cell), 0)
        lines = [say("most confused", "dim")]
        for label, predicted, count in (pairs[each] for each in window(len(pairs), at, height - 1)):
            action = f"cell({classes.index(label)}, {classes.index(predicted)})"
            share = bar(count / pairs[0][2], min(width - 16, 30), "dim") if width > 20 else []
            line = spread(
                say(f"{abridged(label, 4)} → {abridged(predicted, 4)}", "", action),
                say(count, "bad", action),
                min(width, 14),
            )
            lines.append(
                (highlighted(line) if (label, predicted) == self.cell else line) + gap(1) + share
            )
        return lines

    def _samples(self, result: Evaluation, width: int, height: int, size: pictures.Size) -> Block:
        """The cell's samples and then, as room allows, all the other errors."""
        assert self.cell
        own = result.rows_in(*self.cell)
        sections = {
            CELL_TITLE.format(*self.cell): own,
            "other errors": np.setdiff1d(np.flatnonzero(result.wrong), own),
        }
        lines: Block = []
        for title, rows in sections.items():
            gallery = Gallery(width - 2, height - len(lines) - 1, size, self.app.drawing_style)
            if lines and (not len(rows) or height - len(lines) <= gallery.tall):
                break
            cards = [
                gallery.thumbnail(
                    result.test, row, caption_of(result.test, row, result), action=f"sample({row})"
                )
                for row in rows[: gallery.room].tolist()
            ]
            more = f", {gallery.room} shown" if len(rows) > gallery.room else ""
            lines.append(say(f"─ {title}: {len(rows)}{more} ".ljust(width, "─"), "accent"))
            lines += [
                gap(1) + line for line in gallery.laid_out(range(len(cards)), cards.__getitem__)
            ]
        return lines

    def _changes(self, result: Evaluation, width: int) -> Line:
        earlier = self.session.earlier
        if earlier is None:
            return say(" change a setting to see which samples it fixes and which it breaks", "dim")
        changed = [
            part for part in earlier.settings.describe() if part not in result.settings.describe()
        ]
        since = say(f" since {' · '.join(changed) or 'the last change'}:", "dim")
        changes = result.changes_since(earlier)

        def wording(names: int) -> Line:
            line = list(since)
            for at, (verb, role) in enumerate((("✓ fixed", "good"), ("✗ broke", "bad"))):
                listed = [short_name(name) for name in result.test.names[changes[at][:names]]]
                listed += ["…"] * (0 < names < len(changes[at]))
                line += say(f"  {verb} {len(changes[at])} ", role, f"changed({at})") + say(
                    " ".join(listed)
                )
            return line

        return first_fitting(width, *map(wording, (8, 6, 4, 3, 2, 1, 0)))

    def _reductions(self, result: Evaluation) -> Block:
        bench, settings = self.session.bench, result.settings
        if settings.prototypes == "all":
            return []
        job = self.job("reductions", settings, lambda: bench.reductions(settings))
        lines = tables.reductions(job.value) if job.value else [say(self.status(job), "dim")]
        return [gap(1) + line for line in padded(lines, 3)]

    def scroll(self, by: int) -> None:
        self.action_pair(by)

    def action_cell(self, y: int, x: int) -> None:
        if result := self.result():
            classes = result.confusion.classes
            self.cell = classes[clamped(y, len(classes))], classes[clamped(x, len(classes))]
            self.redraw()

    def action_move(self, across: int, down: int) -> None:
        if result := self.result():
            y, x = self.cursor(result)
            self.action_cell(y + down, x + across)

    def action_pair(self, by: int) -> None:
        if (result := self.result()) and (pairs := [pair[:2] for pair in result.confusion.pairs]):
            self.cell = pairs[
                clamped(pairs.index(self.cell) + by, len(pairs)) if self.cell in pairs else 0
            ]
            self.redraw()

    async def action_open(self, position: int = 0) -> None:
        if (result := self.result()) and self.cursor(result) and self.cell:
            ids = result.test.indexes[result.rows_in(*self.cell)]
            title = CELL_TITLE.format(*self.cell)
            await self.visit(title, self.session.bench.tested_set, ids, clamped(position, len(ids)))

    async def action_sample(self, row: int) -> None:
        if (result := self.result()) and row < len(result.test) and result.predicted[row]:
            self.cell = result.test.labels[row], result.predicted[row]
            await self.action_open(int(np.searchsorted(result.rows_in(*self.cell), row)))

    async def action_changed(self, which: int) -> None:
        result, earlier, verb = self.result(), self.session.earlier, ("fixed", "broke")[which]
        rows = result.changes_since(earlier)[which] if result and earlier else np.arange(0)
        if result and len(rows):
            await self.visit(
                f"what the last change {verb}",
                self.session.bench.tested_set,
                result.test.indexes[rows],
            )
        else:
            self.app.tell(f"the last change {verb} nothing", "accent")

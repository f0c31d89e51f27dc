"""Browse: a gallery of either set, filtered, or ordered by what an audit finds."""

import sys
from dataclasses import replace
from typing import Any

from knn_tui.analysis.audit import KINDS
from knn_tui.analysis.evaluation import Evaluation
from knn_tui.render import pictures
from knn_tui.render.text import (
    Block,
    beside,
    fitted,
    framed,
    gap,
    padded,
    say,
    spread,
    width_of,
    wrapped,
)
from knn_tui.render.verdicts import verdict, vote_summary
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import ends, key, moves
from knn_tui.tui.session import Sample, Session
from knn_tui.tui.views.listing import SHOWN, Filter, Item, Listing
from knn_tui.tui.views.view import SAMPLE_KEYS, View, clamped
from knn_tui.tui.widgets.dialogs import Picker, Prompt
from knn_tui.tui.widgets.gallery import Gallery, caption_of, thumbnail_size


class BrowseView(View):
    BINDINGS = [
        *moves("move through the gallery"),
        key("t", "sets", "switch between the test and training sets", "set"),
        key("f", "shown", "filter by outcome, or by what an audit finds", "filter"),
        key("c", "label", "filter by label", "label"),
        key("slash", "name", "filter by name", "name", "/"),
        key("enter", "open", "open the sample in Step", "open", "Enter"),
        *ends(),
        key("pagedown,space", "page(1)", "a page on or back", shown="PgDn PgUp"),
        key("pageup", "page(-1)"),
        *SAMPLE_KEYS,
    ]

    smallest = 60, 20

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.wanted = Filter(session.bench.tested_set)
        self.cursor = self.top = 0
        self.gallery = Gallery(1, 1, pictures.SMALL, "")

    def listing(self) -> Job:
        bench, settings, wanted = self.session.bench, self.session.settings, self.wanted
        return self.job("listing", (settings, wanted), lambda: Listing(bench, settings, wanted))

    def item(self) -> Item | None:
        listing = self.listing().value
        return listing[clamped(self.cursor, len(listing))] if listing else None

    def content(self, width: int, height: int) -> Block:
        job, style, title = self.listing(), self.app.drawing_style, gap(1) + self.wanted.describe()
        listing, item = job.value, self.item()
        if item is None:
            empty = "No sample passes these filters. Esc clears them."
            return [
                title,
                *self.notice(self.status(job) if listing is None else empty, width, height - 1),
            ]

        self.cursor = clamped(self.cursor, len(listing))
        result = listing.result or self.session.run().value
        preview = self._preview(item, result, width, height - 1)
        room, size = width - width_of(preview[0]) - 2, thumbnail_size(width, height)
        evidence = self._evidence(item, Gallery(room, 0, size, style), room)
        self.gallery = gallery = Gallery(room, height - 1 - len(evidence), size, style)
        line = self.cursor // gallery.across
        self.top = min(max(self.top, line - gallery.down + 1), line)

        def thumbnail(at: int) -> Block:
            _, data, row, finding = listing[at]
            caption = caption_of(data, row, result)
            if finding and finding.suggested:
                caption += say(f" →{finding.suggested}", "warn")
            return gallery.thumbnail(data, row, caption, at == self.cursor, f"go({at})")

        grid = gallery.laid_out(range(self.top * gallery.across, len(listing)), thumbnail)
        left = [fitted(line, room) for line in padded(grid, height - 1 - len(evidence)) + evidence]
        place = say(f"{self.cursor + 1:,} of {len(listing):,} ", "dim")
        return [spread(title, place, width), *beside([gap(1) + line for line in left], preview)]

    def _preview(self, item: Item, result: Evaluation | None, width: int, height: int) -> Block:
        role, data, row, finding = item
        style, size = self.app.drawing_style, pictures.FULL if height >= 21 else pictures.MEDIUM
        if height >= 37:
            style = "grid" if style == "auto" else style
            size = pictures.GRID if style == "grid" else pictures.DOUBLE if width >= 150 else size
        label = say("no label" if data.labels[row] is None else f"labelled {data.labels[row]}")
        picture = pictures.of_sample(data, row, style, size)
        facts = [say(f"{role} set · {data.describe().partition(', ')[2]}", "dim")]
        if edit := self.session.bench.sets[role].edits.get(int(data.indexes[row])):
            change = (
                "excluded"
                if edit.exclude
                else "added"
                if edit.drawing
                else f"was labelled {edit.label}"
            )
            facts.insert(0, say(change, "warn"))
        if finding:
            facts = wrapped(finding.reason, size.columns + 2, "warn") + facts
        elif result and result.test is data:
            facts = [
                verdict(result, row, brief=True),
                say(f"votes {vote_summary(result, row)}"),
                *facts,
            ]
        lines = (
            framed(picture, size.columns, say(data.names[row], "title"), label, "accent") + facts
        )
        return [fitted(line, size.columns + 2) for line in lines[:height]]

    def _evidence(self, item: Item, gallery: Gallery, room: int) -> Block:
        """The samples that explain a finding."""
        finding = item.finding
        if finding is None or not finding.related:
            return []
        others, related = finding.others, finding.related
        about = {
            "harmful": "the test samples it hurt",
            "suspects": "its neighbours",
            "outliers": "its neighbours",
        }
        title = f"─ {about.get(self.wanted.shown, 'the training sample it repeats')} "

        def thumbnail(at: int) -> Block:
            return gallery.thumbnail(others, related[at], caption_of(others, related[at]))

        return [
            say(title.ljust(room, "─"), "accent"),
            *gallery.laid_out(range(len(related)), thumbnail),
        ]

    def chosen(self) -> Sample | None:
        item = self.item()
        return item and Sample(item.role, int(item.data.indexes[item.row]))

    def suggestion(self) -> str:
        item = self.item()
        return (item and item.finding and item.finding.suggested) or ""

    async def back(self) -> bool:
        plain = Filter(self.wanted.role)
        if self.wanted == plain:
            return False
        self._filter(**vars(plain))
        return True

    def scroll(self, by: int) -> None:
        self.action_move(0, by)

    def _filter(self, **changes: Any) -> None:
        self.wanted, self.cursor, self.top = replace(self.wanted, **changes), 0, 0
        self.redraw()

    def action_go(self, at: int) -> None:
        if listing := self.listing().value:
            self.cursor = clamped(at, len(listing))
            self.redraw()

    def action_move(self, across: int, down: int) -> None:
        self.action_go(self.cursor + across + down * self.gallery.across)

    def action_page(self, by: int) -> None:
        self.action_move(0, by * self.gallery.down)

    def action_end(self, way: int) -> None:
        self.action_go(way * sys.maxsize)

    def action_sets(self) -> None:
        if self.session.bench.leave_one_out:
            return self.app.tell("there is only the training set", "warn")
        shown = "all" if self.wanted.shown in KINDS else self.wanted.shown
        return self._filter(role="train" if self.wanted.role == "test" else "test", shown=shown)

    def action_shown(self) -> None:
        self.app.push_screen(
            Picker("Show", SHOWN, self.wanted.shown, lambda name: self._filter(shown=name))
        )

    def action_label(self) -> None:
        classes = self.session.bench.sets[self.wanted.role].kept.classes
        hint = f"one of {' '.join(classes[:30])}; empty for all"
        self.app.push_screen(
            Prompt(
                "Label",
                hint,
                lambda answer: self._filter(label=answer or None),
                self.wanted.label or "",
            )
        )

    def action_name(self) -> None:
        hint = "any part of a name; empty for all"
        self.app.push_screen(
            Prompt("Name", hint, lambda answer: self._filter(name=answer), self.wanted.name)
        )

    async def action_open(self) -> None:
        item, sample = self.item(), self.chosen()
        if item and sample:
            listing = self.listing().value
            ids, position = listing.ids_around(clamped(self.cursor, len(listing)))
            await self.visit(f"from the {item.role} set", item.role, ids, position=position)

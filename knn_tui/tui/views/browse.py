"""Browse: a gallery of either set, filtered, or ordered by what an audit finds."""

import sys
from dataclasses import replace
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.reactive import var

from knn_tui.analysis.audit import KINDS, Finding
from knn_tui.analysis.evaluation import Evaluation
from knn_tui.render.text import Block, abridged, say, spread
from knn_tui.render.verdicts import verdict, vote_summary
from knn_tui.tui.dialogs.basic import Picker, Prompt
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import ends, key, moves
from knn_tui.tui.session import Sample, Session
from knn_tui.tui.styling import content
from knn_tui.tui.views.captions import captions
from knn_tui.tui.views.listing import SHOWN, Filter, Item, Listing
from knn_tui.tui.views.view import SAMPLE_KEYS, View, clamped
from knn_tui.tui.widgets.gallery import Gallery, Pages
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.painted import Figure, Picture

_RELATED = {
    "harmful": "the test samples it misled",
    "suspects": "its nearest neighbours",
    "outliers": "its nearest neighbours",
}
_FILTERING = ("sets", "shown", "label", "name")


class BrowseView(View):
    ABOUT = (
        "Every sample, with its label. The filters also list what an audit finds, such as labels "
        "that their neighbours disagree with. Edits are kept apart, and never change your files."
    )
    BINDINGS = [
        *moves("move through the gallery"),
        key("t", "sets", "switch between the test and training sets", "other set"),
        key("f", "shown", "filter by outcome, or by what an audit finds", "filter"),
        key("enter", "open", "open the sample in Step", "open", "Enter"),
        *SAMPLE_KEYS,
        key("c", "label", "filter by label", "label"),
        key("slash", "name", "filter by name", "name", "/"),
        *ends(),
        key("pagedown,space", "page(1)", "a page on or back", shown="PgDn PgUp"),
        key("pageup", "page(-1)"),
    ]
    STATE = ("wanted", "cursor")

    wanted = var(Filter("test"))
    cursor = var(0)

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.set_reactive(BrowseView.wanted, Filter(session.bench.tested_set))
        self._headline, self._facts = Lines(classes="headline"), Lines(id="facts")
        self._gallery, self._related = Gallery(id="samples"), Gallery(id="related")
        self._preview = Picture(id="preview")

    def parts(self) -> ComposeResult:
        yield self._headline
        with Horizontal(classes="body"):
            yield Vertical(self._gallery, self._related)
            yield Vertical(self._preview, self._facts, classes="subject")

    def listing(self) -> Job:
        bench, settings, wanted = self.session.bench, self.session.settings, self.wanted
        return self.job("listing", (settings, wanted), lambda: Listing(bench, settings, wanted))

    def item(self) -> Item | None:
        listing = self.listing().value
        return listing[clamped(self.cursor, len(listing))] if listing else None

    def sync(self) -> str | None:
        session, job, item = self.session, self.listing(), self.item()
        listing = job.value
        cursor = clamped(self.cursor, len(listing or ()))
        place = say(f"{cursor + 1:,} of {len(listing):,}", "dim") if item else []
        self._headline.show(spread(self.wanted.describe(), place, self.screen.size.width - 2))
        if item is None:
            return (
                self.status(job) if listing is None else "There are none. Esc clears the filters."
            )

        result = listing.result or session.run().value
        self.set_class(session.look.style == "grid" and item.data.pictures is not None, "-grid")
        self.set_class(bool(item.finding and item.finding.related), "-related")

        def figure(at: int, width: int) -> Figure:
            _, data, row, finding = listing[at]
            below = captions(data, row, width, result, finding and finding.suggested, at == cursor)
            return Figure(session.image(data, row), session.look, below=below)

        self._gallery.show(Pages(len(listing), figure, 2, 18, 14, cursor, lambda _: []))
        self._show_preview(item, result)
        if item.finding:
            self._show_related(item.finding)
        return None

    def _show_preview(self, item: Item, result: Evaluation | None) -> None:
        session, data, row = self.session, item.data, item.row
        look = session.look
        roomy = not self.screen.has_class("-short") and not self.screen.has_class(
            "-vast", "-towering"
        )
        if look.style == "auto" and data.levels == 1 and roomy:
            look = look._replace(style="grid")
        self.set_class(look.style == "grid" and roomy, "-bits")
        self._preview.subject = Figure(session.image(data, row), look)
        self._preview.border_title = content(say(abridged(data.names[row], 28)))
        label = data.labels[row]
        self._preview.border_subtitle = content(say(f"label {label}" if label else "no label"))
        facts: Block = []
        if edit := session.bench.sets[item.set_name].edits.get(int(data.indexes[row])):
            change = "added" if edit.drawing else f"was labelled {edit.label}"
            facts.append(say("excluded" if edit.exclude else change, "warn"))
        if item.finding:
            facts.append(say(item.finding.reason, "warn"))
        elif result and result.test is data:
            facts += [verdict(result, row, brief=True), say(vote_summary(result, row))]
        place = f"id {data.ids[row]}" if data.ids[row] else f"index {data.indexes[row]}"
        self._facts.show(
            *facts, say(f"{place}, " * bool(data.indexes[row] >= 0) + data.form, "dim")
        )

    def _show_related(self, finding: Finding) -> None:
        def figure(at: int, width: int) -> Figure:
            others, row = finding.others, finding.related[at]
            return Figure(
                self.session.image(others, row),
                self.session.look,
                below=captions(others, row, width),
            )

        self._related.border_title = _RELATED.get(
            self.wanted.shown, "the training sample it repeats"
        )
        self._related.show(Pages(len(finding.related), figure, 2, 10))

    def needed_by(self, action: str) -> Job | None:
        return None if action in _FILTERING else self.listing()

    def chosen(self) -> Sample | None:
        item = self.item()
        return item and Sample(item.set_name, int(item.data.indexes[item.row]))

    def suggestion(self) -> str:
        item = self.item()
        return (item and item.finding and item.finding.suggested) or ""

    async def back(self) -> bool:
        plain = Filter(self.wanted.set_name)
        filtered = self.wanted != plain
        if filtered:
            self._filter(**vars(plain))
        return filtered

    def wheel(self, by: int) -> None:
        self.action_move(0, by)

    def _filter(self, **changes: Any) -> None:
        self.wanted, self.cursor = replace(self.wanted, **changes), 0

    def go(self, at: int) -> None:
        if listing := self.listing().value:
            self.cursor = clamped(at, len(listing))

    @on(Gallery.Picked, "#samples")
    async def _sample_picked(self, event: Gallery.Picked) -> None:
        if event.place == self.cursor:
            await self.action_open()
        else:
            self.go(event.place)

    @on(Gallery.Picked, "#related")
    async def _related_picked(self, event: Gallery.Picked) -> None:
        if (
            (item := self.item())
            and (finding := item.finding)
            and event.place < len(finding.related)
        ):
            set_name = self.session.bench.set_name_of(finding.others)
            indexes = finding.others.indexes[finding.related]
            await self.visit(
                f"to do with {item.data.names[item.row]}", set_name, indexes, event.place
            )

    def action_move(self, across: int, down: int) -> None:
        now = clamped(self.cursor, len(self.listing().value or ()))
        self.go(now + across + down * self._gallery.across)

    def action_page(self, by: int) -> None:
        self.action_move(0, by * self._gallery.down)

    def action_end(self, way: int) -> None:
        self.go(way * sys.maxsize)

    def action_sets(self) -> None:
        if self.session.bench.leave_one_out:
            self.session.tell("there is only the training set", "warn")
        else:
            shown = "all" if self.wanted.shown in KINDS else self.wanted.shown
            self._filter(
                set_name="train" if self.wanted.set_name == "test" else "test", shown=shown
            )

    def action_shown(self) -> None:
        choices = {name: say(text) for name, text in SHOWN.items()}
        self.app.push_screen(
            Picker("Show", choices, self.wanted.shown, lambda name: self._filter(shown=name))
        )

    def action_label(self) -> None:
        classes = self.session.bench.sets[self.wanted.set_name].kept.classes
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
        if item := self.item():
            listing = self.listing().value
            indexes, position = listing.indexes_around(clamped(self.cursor, len(listing)))
            await self.visit(f"from the {item.set_name} set", item.set_name, indexes, position)

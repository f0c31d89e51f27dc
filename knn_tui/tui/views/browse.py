"""Browse: a gallery of either set, filtered, or ordered by what an audit finds."""

import sys
from dataclasses import replace
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.reactive import var

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.findings import Finding
from knn_tui.core.errors import UsageError
from knn_tui.files.cells import number_in
from knn_tui.output import pins
from knn_tui.output.models import both_verdicts
from knn_tui.output.text import Block, abridged, say, spread
from knn_tui.output.verdicts import verdict, vote_summary
from knn_tui.tui.dialogs.basic import Picker, Prompt
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import ends, key, moves
from knn_tui.tui.session import Sample, Session
from knn_tui.tui.styling import content
from knn_tui.tui.views import review
from knn_tui.tui.views.captions import captions
from knn_tui.tui.views.listing import ALL, AUDITED, SUSPECTS, Filter, Item, Listing, filters_for
from knn_tui.tui.views.rows import row_lines
from knn_tui.tui.views.view import SAMPLE_KEYS, View, clamped
from knn_tui.tui.widgets.gallery import Gallery, Pages
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.painted import Figure, Picture

_FILTERING = ("review", "sets", "shown", "label", "name")


class BrowseView(View):
    ABOUT = (
        "Every sample, with its label. The filters also list what an audit finds, such as labels "
        "that their neighbours disagree with: R reviews those, with y, n, x or → for each. "
        "Edits are kept apart, and never change your files."
    )
    BINDINGS = [
        *moves("move through the gallery"),
        key("y", "accept", "accept a finding's suggested label, and go on", "accept"),
        key("n", "keep", "keep its label, so that it is not asked about again", "keep"),
        key("A", "accept_all", "accept every suggestion above a score", "all"),
        key("u", "undo"),
        key("enter", "open", "see why it got its verdict, in Step", "why", "Enter"),
        key("f", "shown", "show only errors, wrong labels, copies and so on", "filter"),
        key("t", "sets", "switch between the test and training sets", "other set"),
        key("R", "review", "review the likely wrong labels, or list them anew", "review"),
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
        self._rows = Lines(id="rows")
        self._audited = session.bench  # findings stay as they were listed while they are reviewed
        self._history: list[int] = []  # their places, for undo
        self.set_class(not session.bench.train.has_pictures, "-table")

    def parts(self) -> ComposeResult:
        yield self._headline
        with Horizontal(classes="body"):
            yield Vertical(self._gallery, self._rows, self._related)
            yield Vertical(self._preview, self._facts, classes="subject")

    def listing(self) -> Job:
        bench, settings, wanted = self.session.bench, self.session.settings, self.wanted
        if wanted.shown not in AUDITED or not bench.is_edit_of(self._audited):
            self._audited = bench
        bench = self._audited
        return self.session.jobs.get(
            f"{self.id} listing",
            (bench, settings, wanted),
            lambda: Listing(bench, settings, wanted),
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("accept", "accept_all", "keep"):
            return self.wanted.shown == SUSPECTS
        if action == "sets":
            return not self.session.bench.leave_one_out
        return super().check_action(action, parameters)

    def item(self) -> Item | None:
        listing = self.listing().value
        return listing[clamped(self.cursor, len(listing))] if listing else None

    def sync(self) -> str | None:
        session, job, item = self.session, self.listing(), self.item()
        listing = job.value
        cursor = clamped(self.cursor, len(listing or ()))
        place = say(f"{cursor + 1:,} of {len(listing):,}", "dim") if item else []
        if item and item.finding:
            place = review.progress(session, listing) + place
        title = self.wanted.describe()
        if item and item.finding and item.finding.suggested:
            title += say(f" · score {item.finding.score:.2f}", "warn")
        self._headline.show(spread(title, place, self.screen.size.width - 2))
        if item is None:
            if listing is None:
                return self.status(job)
            return " ".join(["There are none.", *listing.remarks, "Esc clears the filters."])

        result = None if item.finding else listing.result or session.run().value
        self.set_class(session.look.style == "grid" and item.data.pictures is not None, "-grid")
        self.set_class(bool(item.finding and item.finding.related), "-related")

        def figure(at: int, width: int) -> Figure:
            each = listing[at]
            data, row, finding = each.data, each.row, each.finding
            decision = review.decision_on(session, each) if finding else ""
            below = captions(
                data, row, width, result, finding and finding.suggested, at == cursor, decision
            )
            return Figure(session.image(data, row), session.look, below=below)

        if item.data.has_pictures:
            self._gallery.show(Pages(len(listing), figure, 2, 18, 14, cursor, lambda _: []))
        else:
            self._rows.show(*row_lines(listing, cursor, result, *self._rows.content_size))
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
        if item.finding and (decision := review.decision_on(session, item)):
            facts.append(say(decision, "good"))
        elif edit := review.edit_of(session, item):
            was = f"was labelled {edit.label}" if edit.relabel else "its label was kept"
            facts.append(
                say("excluded" if edit.exclude else "added" if edit.is_added else was, "warn")
            )
        if item.finding:
            if suggested := item.finding.suggested:
                doubt = say(f"{abridged(label, 11)}, or ") + say(
                    f"{abridged(suggested, 11)}?", "warn"
                )
                self._preview.border_subtitle = content(doubt)
            facts.append(say(item.finding.reason, "warn"))
        elif result and result.test is data and result.by_model:
            facts += both_verdicts(result, row)
        elif result and result.test is data:
            facts += [verdict(result, row, brief=True), say(vote_summary(result, row))]
        about = f"id {data.ids[row]}, {data.form}" if data.ids[row] else data.form
        self._facts.show(*facts, say(about, "dim"))

    def _show_related(self, finding: Finding) -> None:
        def figure(at: int, width: int) -> Figure:
            others, row = finding.others, finding.related[at]
            return Figure(
                self.session.image(others, row),
                self.session.look,
                below=captions(others, row, width),
            )

        is_copy = self.wanted.shown == "copies"
        self._related.border_title = (
            "the sample it repeats" if is_copy else "its nearest neighbours"
        )
        self._related.show(Pages(len(finding.related), figure, 2, 10))

    def needed_by(self, action: str) -> Job | None:
        return None if action in _FILTERING else self.listing()

    def chosen(self) -> Sample | None:
        item = self.item()
        return Sample(item.set_name, item.index) if item else None

    def pinned(self) -> pins.Subject | None:
        if not (item := self.item()):
            return None
        bench, sample = self.session.bench, item.data.take([item.row])
        return pins.Verdict(
            bench.classify(self.session.settings, sample, item.set_name), 0, bench.unedited
        )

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
        self._audited, self._history = self.session.bench, []
        self.enter()
        self.refresh_bindings()
        self.invalidate()

    def go(self, at: int) -> None:
        if listing := self.listing().value:
            self.cursor = clamped(at, len(listing))
            if self._shows_steps_samples:
                self.session.row = self.cursor

    @property
    def _shows_steps_samples(self) -> bool:
        return self.wanted == Filter(self.session.bench.tested_set)

    def enter(self) -> None:
        if self._shows_steps_samples:
            self.cursor = self.session.row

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
            set_name = self._audited.set_name_of(finding.others)
            indexes = finding.others.indexes[finding.related]
            await self.visit(
                f"to do with {item.data.names[item.row]}", set_name, indexes, event.place
            )

    def decided(self, saved: bool) -> None:
        if saved and self.wanted.shown in AUDITED:
            self._history.append(self.cursor)
            self.go(self.cursor + 1)

    def action_go(self, at: int) -> None:
        self.go(at)

    def action_accept(self) -> None:
        if item := self.item():
            self.decided(review.accept(self.session, [item]))

    def action_keep(self) -> None:
        if sample := self.chosen():
            self.decided(self.session.edit(lambda: self.session.bench.editor.keep(*sample)))

    def action_undo(self) -> None:
        if self.session.edit(self.session.bench.editor.undo) and self._history:
            self.go(self._history.pop())

    def action_accept_all(self) -> None:
        if not ((item := self.item()) and item.finding):
            return
        listing = self.listing().value

        def accept(answer: str) -> None:
            if not 0 <= (least := number_in(answer)) <= 1:
                raise UsageError("type a score from 0 to 1")
            if not (items := review.undecided(self.session, listing, least)):
                raise UsageError("no undecided sample has so high a score")
            if review.accept(self.session, items):
                self._history.append(self.cursor)
                self.go(listing.findings.index(items[-1]) + 1)

        counts = (
            f"{len(review.undecided(self.session, listing, s)):,} from {s}"
            for s in (0.99, 0.9, 0.5)
        )
        hint = f"it is the chance of a wrong label: {', '.join(counts)}"
        self.app.push_screen(
            Prompt("Accept every suggestion with a score from", hint, accept, "0.9")
        )

    def action_review(self) -> None:
        tested = self.wanted.set_name == "test" and bool(self.session.bench.test.classes)
        self._filter(shown=SUSPECTS, set_name="test" if tested else "train")

    def action_move(self, across: int, down: int) -> None:
        now = clamped(self.cursor, len(self.listing().value or ()))
        self.go(now + across + down * (1 if self.has_class("-table") else self._gallery.across))

    def action_page(self, by: int) -> None:
        lines = self._rows.size.height - 1 if self.has_class("-table") else self._gallery.down
        self.action_move(0, by * lines)

    def action_end(self, way: int) -> None:
        self.go(way * sys.maxsize)

    def action_sets(self) -> None:
        other = "train" if self.wanted.set_name == "test" else "test"
        is_of_one_set = self.wanted.shown == SUSPECTS or self.wanted.shown not in AUDITED
        self._filter(set_name=other, shown=self.wanted.shown if is_of_one_set else ALL)

    def action_shown(self) -> None:
        filters = filters_for(self.session.bench, self.wanted.set_name)
        choices = {name: say(text) for name, text in filters.items()}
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

"""Classes: their means, their spreads, the distances between them, and the query's to each."""

import re
from functools import lru_cache

import numpy as np
from textual import on
from textual.app import ComposeResult
from textual.reactive import var

from knn_tui.analysis.classes import LINKAGES, Geometry, pairwise_metric
from knn_tui.output import pictures, pins, tables
from knn_tui.output.backdrops import legend
from knn_tui.output.pictures import Image
from knn_tui.output.spaces import Plane, first_numbers, has_plane
from knn_tui.output.text import Line, abridged, highlighted, joined, number, say, short_name, spread
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import cycled, key, moves
from knn_tui.tui.session import Session
from knn_tui.tui.styling import content, set_captions
from knn_tui.tui.views import map_scenes
from knn_tui.tui.views.view import View, clamped
from knn_tui.tui.widgets.gallery import Gallery, Pages
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.matrix import Cells, Matrix
from knn_tui.tui.widgets.painted import Figure
from knn_tui.tui.widgets.scatter import ScatterPlot


class ClassesView(View):
    ABOUT = (
        "How far apart any two classes lie. Spread is the usual distance between two samples of "
        "one class. The last two columns hold the current query's mean distance to all of a "
        "class's samples, and its distance to the class's mean; * marks the nearest class. Elastic "
        "measures only near neighbours, so gradient stands in for it here."
    )
    BINDINGS = [
        *moves("move through the matrix", "cell"),
        key("c", "linkage", "shortest, longest, centroid or average distance", "measure"),
        key(
            "enter",
            "open",
            "show the pair behind the cell; again, open it in Step",
            "pair",
            "Enter",
        ),
        key("right_square_bracket", "step(1)", "previous or next query", "query", "[ ]"),
        key("left_square_bracket", "step(-1)"),
    ]
    STATE = ("linkage", "cell", "enlarged")

    linkage = var("shortest")
    cell = var((0, 1))
    enlarged = var(False, toggle_class="-enlarged")

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._headline, self._matrix = Lines(classes="headline"), Matrix()
        self._means, self._pair = Gallery(id="means"), Gallery(id="pair")
        self._plot, self._plane_of = ScatterPlot(), lru_cache(1)(Plane)

    def parts(self) -> ComposeResult:
        self._means.border_title = "the mean of each class"
        yield from (self._headline, self._means, self._plot, self._matrix, self._pair)

    def geometry(self) -> Job:
        bench, settings = self.session.bench, self.session.settings
        return self.job(
            "geometry", pairwise_metric(settings.metric), lambda: bench.geometry(settings)
        )

    def cursor(self) -> tuple[int, int]:
        count = len(self.session.bench.train.classes)
        return clamped(self.cell[0], count), clamped(self.cell[1], count)

    def sync(self) -> str | None:
        session, job = self.session, self.geometry()
        metric = pairwise_metric(session.settings.metric)
        stand_in = ""
        if metric != session.settings.metric:
            stand_in = f", standing in for {session.settings.metric}"
        query = say(f"query {abridged(session.bench.test.names[session.row], 24)}", "query")
        self._headline.show(
            spread(
                say(f"distances by {metric}", "strong") + say(stand_in, "dim"),
                query,
                self.screen.size.width - 2,
            )
        )
        if (geometry := job.value) is None:
            return self.status(job)
        self.set_class(has_plane(session.bench), "-plane")
        if has_plane(session.bench):
            self._show_plane(geometry)
        else:
            self._show_means(geometry)
        self._show_matrix(geometry)
        self._show_pair(geometry)
        return None

    def _show_means(self, geometry: Geometry) -> None:
        centres, cursor = geometry.centres, self.cursor()

        def figure(at: int, width: int) -> Figure:
            label = say(f" {abridged(centres.labels[at], max(width - 2, 3))} ", "strong")
            below = [highlighted(label) if at in cursor else label]
            return Figure(self.session.image(centres, at), self.session.look, below=below)

        narrowest = 6 if centres.pictures is not None else 20
        self._means.show(
            Pages(len(centres), figure, 1, min(len(centres), 10), narrowest, cursor[1])
        )

    def _show_plane(self, geometry: Geometry) -> None:
        session, (data, rows) = self.session, geometry.pair(self.linkage, *self.cursor())
        if not all(self._plot.size):
            return
        plane = self._plane_of(session.bench, first_numbers(session.bench))
        frame = plane.scatter.frame(plane.units, *self._plot.size)
        self._plot.subject = scene = map_scenes.with_pair(
            plane, frame, session.look, data.take(rows)
        )
        distance = number(geometry.between[self.linkage][self.cursor()])
        across, up = (abridged(name, 16) for name in plane.names)
        title = say(f"{self.linkage} distance {distance}") + say(f"  → {across}  ↑ {up}", "dim")
        set_captions(self._plot, title, joined(legend(scene)[:6], say("  ")))

    def on_scatter_plot_resized(self) -> None:
        self.invalidate()

    def _show_matrix(self, geometry: Geometry) -> None:
        bench, settings, query = self.session.bench, self.session.settings, self.session.row
        job = self.job(
            "query", (geometry.metric, query), lambda: bench.class_distances(settings, query)
        )

        def facts(y: int) -> list[Line]:
            near = [
                say(("*" if each[y] == np.fmin.reduce(each) else "") + number(each[y]), "query")
                for each in job.value or []
            ]
            size, usual = len(geometry.train.members[y]), number(geometry.spread[y])
            return [say(size), say(usual), *(near or [say("…", "dim")] * 2)][narrow:]

        narrow, classes = self.screen.has_class("-narrow"), geometry.train.classes
        heads = (
            ("spread", "query", "to mean")
            if narrow
            else ("size", "spread", "query to all", "to mean")
        )

        def cell(y: int, x: int) -> Line:
            (span,) = tables.class_cell(geometry, self.linkage, y, x)
            return [span._replace(text=re.sub(r"^0\.", ".", span.text)) if narrow else span]

        key = id(geometry), self.linkage, job, job.value is None
        self._matrix.show(
            Cells(key, *tables.matrix_heads(classes), cell, "", heads, facts), self.cursor()
        )
        self._matrix.border_title = f"between two classes: {LINKAGES[self.linkage]}"
        self._matrix.border_subtitle = content(
            say("spread: within a class · ") + say("* nearest to the query", "query")
        )

    def _show_pair(self, geometry: Geometry) -> None:
        """The two samples behind the cell, and their difference."""
        session, (data, rows) = self.session, geometry.pair(self.linkage, *self.cursor())
        first, second = (data.take([row]) for row in rows)

        def figure(at: int, width: int) -> Figure:
            if at == 2:
                image: Image = pictures.difference(first, second)
                return Figure(image, session.look, [say("their difference", "dim")])
            name = abridged(short_name(data.names[rows[at]]), max(width - 12, 6))
            title = say(f"label {data.labels[rows[at]]}", "strong") + say(f" {name}", "dim")
            return Figure(session.image(data, rows[at]), session.look, [title])

        distance = number(geometry.between[self.linkage][self.cursor()])
        shown = LINKAGES[self.linkage] if data is geometry.train else "the two means"
        key = pictures.difference_legend(session.look, "the first", "the second")
        self._pair.border_title = f"{shown}; {self.linkage} distance {distance}"
        self._pair.show(Pages(3, figure, 1, 3, footing=lambda _: key * (data.pictures is not None)))

    def needed_by(self, action: str) -> Job | None:
        return self.geometry() if action in ("open", "pin") else None

    def pinned(self) -> pins.Subject | None:
        geometry = self.geometry().value
        return geometry and pins.ClassDistances(geometry, self.linkage)

    async def back(self) -> bool:
        was, self.enlarged = self.enlarged, False
        return was

    def wheel(self, by: int) -> None:
        self.action_move(0, by)

    def on_matrix_picked(self, event: Matrix.Picked) -> None:
        self.cell = event.row, event.column

    @on(Gallery.Picked, "#means")
    def _mean_picked(self, event: Gallery.Picked) -> None:
        self.cell = self.cell[0], event.place

    def action_move(self, across: int, down: int) -> None:
        y, x = self.cursor()
        self.cell = max(y + down, 0), max(x + across, 0)

    def action_linkage(self) -> None:
        self.linkage = cycled(LINKAGES, self.linkage)

    async def action_open(self) -> None:
        geometry = self.geometry().value
        if geometry and self.enlarged:
            data, rows = geometry.pair(self.linkage, *self.cursor())
            if data is geometry.train:
                await self.visit(f"the {self.linkage} pair", "train", data.indexes[rows])
        self.enlarged = geometry is not None

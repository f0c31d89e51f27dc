"""Classes: mean images, spreads, the distances between classes, and the query's to each."""

import numpy as np

from knn_tui.analysis.classes import LINKAGES, Geometry, pairwise_metric
from knn_tui.render import pictures, tables
from knn_tui.render.pictures import Size
from knn_tui.render.text import (
    Block,
    beside,
    block_width,
    centred,
    clickable,
    fitted,
    framed,
    headings,
    highlighted,
    number,
    say,
    spread,
    table,
    width_of,
    window,
)
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import cycled, key, moves
from knn_tui.tui.views.view import View, clamped


class ClassesView(View):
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

    linkage = "shortest"
    cell = 0, 1
    enlarged = False

    def geometry(self) -> Job:
        bench, settings = self.session.bench, self.session.settings
        return self.job(
            "geometry", pairwise_metric(settings.metric), lambda: bench.geometry(settings)
        )

    def content(self, width: int, height: int) -> Block:
        job = self.geometry()
        geometry = job.value
        if geometry is None:
            return self.notice(self.status(job), width, height)
        count = len(geometry.train.classes)
        self.cell = clamped(self.cell[0], count), clamped(self.cell[1], count)
        title = say(f" {self.linkage}", "title", "linkage") + say(
            f": {LINKAGES[self.linkage]}, by {geometry.metric}"
        )
        query = say(f"query {self.session.bench.test.names[self.session.row]} ", "query")
        head = spread(title, fitted(query, min(width_of(query), width // 3)), width)
        if self.enlarged:
            return [head, *centred(self._pair(geometry, width, height - 1), width, height - 1)]

        lines = [head, *self._means(geometry, width, height)]
        rows = window(count, self.cell[0], height - len(lines) - 2)
        facts = self._facts(geometry, rows, width >= 110)
        cell = max(len(number(geometry.between[self.linkage].max())), 4)
        name = tables.label_width(geometry.train.classes)
        space = 2 if width >= 110 else 1
        columns = window(
            count,
            self.cell[1],
            max(1, (width - block_width(facts) - name - 2) // (max(cell, name) + space)),
        )
        matrix = tables.class_matrix(geometry, self.linkage, rows, columns, self.cell, space)
        lines += centred(beside([[], *matrix], facts, space=space), width)
        if height - len(lines) >= 8:
            return lines + centred(self._pair(geometry, width, height - len(lines)), width)
        note = "within: mean squared distance over pairs · * the class nearest to the query"
        return [*lines, [], say(f" {note}", "dim")]

    def _means(self, geometry: Geometry, width: int, height: int) -> Block:
        centres = geometry.centres
        rows = 8 if width >= 170 and height >= 40 else 6 if width >= 120 and height >= 30 else 4
        cards = []
        for at in window(len(centres), self.cell[1], width // (2 * rows)):
            picture = centres.picture(at)
            caption = say(f" {centres.labels[at]} ", "strong")
            caption = fitted(
                highlighted(caption) if at in self.cell else caption, 2 * rows, "centre"
            )
            body = pictures.in_grey(
                picture / (picture.max() or 1), self.app.drawing_style, Size(2 * rows, rows)
            )
            cards.append(clickable([*body, caption], f"cell({self.cell[0]}, {at})"))
        return centred(beside(*cards, space=0), width)

    def _facts(self, geometry: Geometry, rows: range, roomy: bool) -> Block:
        bench, settings, query = self.session.bench, self.session.settings, self.session.row
        job = self.job(
            "query", (geometry.metric, query), lambda: bench.class_distances(settings, query)
        )
        cells = [
            [[], [], say("query", "query"), say("to", "query")],
            headings("size", "within", "all", "centre"),
        ]
        if roomy:
            cells = [
                [[], [], say("query to", "query"), say("query to", "query")],
                headings("size", "within", "members", "centre"),
            ]
        for at in rows:
            near = [
                say("*" * bool(each[at] == np.fmin.reduce(each)) + number(each[at]), "query")
                for each in job.value or []
            ]
            size, within = len(geometry.train.members[at]), number(geometry.within[at])
            cells.append(
                [say(size), say(within), *(near or [say("…" if job.running else "-", "dim")] * 2)]
            )
        return table(cells, ">", space=1 + roomy)

    def _pair(self, geometry: Geometry, width: int, height: int) -> Block:
        """The two images behind the cell, and their difference."""
        data, rows = geometry.pair(self.linkage, *self.cell)
        tall = min(32, height - 2, (width - 8) // 6)
        size, style = Size(2 * tall, tall), self.app.drawing_style
        first, second = (data.picture(row) for row in rows)
        cards = [
            framed(
                pictures.drawn(picture, style, size),
                size.columns,
                say(data.names[row], "title"),
                say(f"{mark} {data.labels[row]}", role),
            )
            for picture, row, mark, role in zip(
                (first, second), rows, "+-", ("query", "other"), strict=True
            )
        ]
        distance = say(f"{self.linkage} {number(geometry.between[self.linkage][self.cell])}")
        difference = pictures.difference(first, second, style, size)
        return beside(*cards, framed(difference, size.columns, say("difference", "dim"), distance))

    async def back(self) -> bool:
        was, self.enlarged = self.enlarged, False
        return was

    def scroll(self, by: int) -> None:
        self.action_move(0, by)

    def action_cell(self, y: int, x: int) -> None:
        count = len(self.session.bench.train.classes)
        self.cell = clamped(y, count), clamped(x, count)
        self.redraw()

    def action_move(self, across: int, down: int) -> None:
        self.action_cell(self.cell[0] + down, self.cell[1] + across)

    def action_linkage(self) -> None:
        self.linkage = cycled(LINKAGES, self.linkage)
        self.redraw()

    async def action_open(self) -> None:
        geometry = self.geometry().value
        if geometry and self.enlarged:
            self.action_move(0, 0)
            data, rows = geometry.pair(self.linkage, *self.cell)
            if data is geometry.train:
                await self.visit(f"the {self.linkage} pair", "train", data.indexes[rows])
        self.enlarged = geometry is not None
        self.redraw()

"""Map: the plane of two features with its decision regions, or a map of any set."""

from functools import lru_cache

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.reactive import var

from knn_tui.analysis.classes import pairwise_metric
from knn_tui.analysis.frames import Frame, Point
from knn_tui.core.dataset import Array, Dataset
from knn_tui.output import backdrops, pins
from knn_tui.output.backdrops import COLOURINGS
from knn_tui.output.scatter import Scene
from knn_tui.output.spaces import Plane, Scatter, first_numbers, has_plane, mapped, suits_plane
from knn_tui.output.text import say, spread
from knn_tui.tui.dialogs.basic import Picker
from knn_tui.tui.jobs import Job
from knn_tui.tui.keys import cycled, key, moves
from knn_tui.tui.session import Sample, Session
from knn_tui.tui.styling import set_captions
from knn_tui.tui.views import map_scenes
from knn_tui.tui.views.view import SAMPLE_KEYS, View
from knn_tui.tui.widgets.lines import Lines
from knn_tui.tui.widgets.painted import Figure, Picture
from knn_tui.tui.widgets.scatter import ScatterPlot

MOST_ZOOM = 1024
REGION = 4  # cells to either side of the cursor that Enter steps through, and half as many up


class MapView(View):
    ABOUT = (
        "For a table, the plane of two features: each place is tinted by its verdict, and the "
        "outline goes through the query's k-th neighbour. For pictures, a map on which "
        "neighbours stay near each other. It never sees the labels, and its axes mean nothing."
    )
    BINDINGS = [
        *moves("move the cursor; at the edge, the view follows", "move"),
        key("z", "zoom(2)", "zoom in or out", "zoom", "z Z"),
        key("Z", "zoom(0.5)"),
        key("c", "colour", "colour by class, error, suspect or set", "colour"),
        key("enter", "open", "step through the samples round the cursor", "open", "Enter"),
        key("a", "add", "add a point where the query is", "add"),
        key("x", "exclude", "exclude the sample that is nearest to the cursor", "remove"),
        key("f", "axis", "choose the two features", "features"),
        key("t", "other", "for a table: the plane, or the map", "plane/map"),
        key("L,shift+right", "move(8, 0)", "move in strides", shown="H J K L"),
        key("H,shift+left", "move(-8, 0)"),
        key("J,shift+down", "move(0, 4)"),
        key("K,shift+up", "move(0, -4)"),
        SAMPLE_KEYS[0],
    ]
    STATE = ("in_plane", "columns", "colouring", "cursor", "centre", "zoom")

    in_plane = var(False)
    columns = var((0, 1))
    colouring = var("class")
    # Both are in the plane's own units. None is the middle of the samples.
    cursor: var[Point | None] = var(None)
    centre: var[Point | None] = var(None)
    zoom = var(1.0)

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.set_reactive(MapView.in_plane, suits_plane(session.bench))
        self.set_reactive(MapView.columns, first_numbers(session.bench))
        self._headline, self._plot = Lines(classes="headline"), ScatterPlot()
        self._preview, self._facts = Picture(id="under"), Lines(id="about-point")
        self._plane_of = lru_cache(1)(Plane)
        self._frame_of = lru_cache(1)(Scatter.frame)
        self._follows = False  # whether the cursor is on Step's sample, wherever that lies
        self._row = 0 if self.in_plane else -1  # Step's, when this view was last entered

    def parts(self) -> ComposeResult:
        yield self._headline
        yield Horizontal(self._plot, Vertical(self._preview, self._facts), classes="body")

    @property
    def plane(self) -> Plane | None:
        return self._plane_of(self.session.bench, self.columns) if self.in_plane else None

    def mapping(self) -> Job:
        bench, settings = self.session.bench, self.session.settings
        return self.job(
            "layout",
            pairwise_metric(settings.metric),
            lambda: (mapped(bench, settings, rough) for rough in (True, False)),
        )

    def scatter(self) -> Scatter | None:
        return self.plane.scatter if self.plane else (self.mapping().value or [None])[-1]

    def frame(self) -> Frame | None:
        if not ((scatter := self.scatter()) and all(self._plot.size)):
            return None
        whole = self._frame_of(scatter, self.plane and self.plane.units, *self._plot.size)
        extent = whole.extent[0] / self.zoom, whole.extent[1] / self.zoom
        return whole._replace(centre=self.centre or whole.centre, extent=extent)

    def enter(self) -> None:
        if self._row != self.session.row:
            self._start_over()
            self._row, self._follows = self.session.row, True

    def watch_cursor(self, cursor: Point | None) -> None:
        self._follows &= cursor is None

    def point(self, frame: Frame) -> Point:
        if self._follows and (scatter := self.scatter()):
            row = self.session.row - len(self.session.bench.test)
            return tuple(scatter.points[row].tolist())
        return self.cursor or frame.point_at(frame.columns // 2, frame.rows // 2)

    def nearby(self) -> tuple[Scatter, Array] | None:
        """Each sample's distance from the cursor, in the widths of a cell."""
        if not ((scatter := self.scatter()) and (frame := self.frame())):
            return None
        across, up = ((scatter.points - self.point(frame)) / frame.cell).T
        return scatter, np.sqrt(across**2 + 4 * up**2)

    def _nearest(self, scatter: Scatter, distances: Array) -> int:
        """Step's sample wins over others in the same place."""
        if self._follows and not self.in_plane:
            return len(scatter.points) - len(self.session.bench.test) + self.session.row
        return int(distances.argmin())

    def sync(self) -> str | None:
        self.set_class(self.in_plane, "-plane")
        scatter, frame = self.scatter(), self.frame()
        if not (scatter and frame):
            return None if scatter else self.status(self.mapping())
        bench, settings = self.session.bench, self.session.settings
        plane, colouring, look = self.plane, self.colouring, self.session.look
        job = self.job(
            "scene",
            (scatter, frame, look, colouring, settings if plane or colouring != "class" else None),
            lambda: backdrops.backdrop(bench, settings, scatter, plane, frame, colouring, look),
        )
        if not (backdrop := job.value):
            self._headline.show(say(self.status(job), "dim"))  # over the last scene, not to flash
            return job.status() if job.error else None
        shown = self._on_plane(plane, backdrop) if plane else self._on_map(backdrop)
        scene, title, facts = shown
        self._plot.subject = scene
        self._facts.show(*backdrops.legend(scene), [], *facts)
        tools = say(f"by {colouring}", "", "focused.colour") + say(f" · zoom {self.zoom:g}×", "dim")
        self._headline.show(spread(title, tools, self.screen.size.width - 2))
        return None

    def _on_plane(self, plane: Plane, backdrop: Scene) -> map_scenes.Shown:
        settings, point = self.session.settings, self.point(backdrop.frame)
        set_captions(self._plot, *map_scenes.axes(plane, backdrop.frame))
        return map_scenes.with_query(backdrop, plane, settings, point, self._facts.size.height)

    def _on_map(self, backdrop: Scene) -> map_scenes.Shown:
        session, nearby = self.session, self.nearby()
        assert nearby
        scatter, bench, settings = nearby[0], session.bench, session.settings
        set_name, row = scatter.sample(at := self._nearest(*nearby))
        sample = scatter.sets[set_name].take([row])
        job = self.job(
            "verdict",
            (settings, at),
            lambda: bench.beside_model(bench.classify(settings, sample, set_name), set_name),
        )
        self._preview.subject = Figure(session.image(sample, 0), session.look)
        set_captions(self._preview, say("test set" if set_name == "test" else "training set"))
        title = (
            f"{'a rough map' if scatter.is_rough else 'map'} by {pairwise_metric(settings.metric)}"
        )
        set_captions(self._plot, say(title), say("its neighbours are lit", "dim"))
        return map_scenes.with_sample(
            backdrop, scatter, self.point(backdrop.frame), sample, job.value
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        bench = self.session.bench
        if action in ("add", "axis"):
            return self.in_plane and (len(bench.train.column_names) == 2) == (action == "add")
        return action != "other" or (has_plane(bench) and len(bench.train.column_names) > 2)

    def needed_by(self, action: str) -> Job | None:
        return None if self.in_plane else self.mapping()

    def pinned(self) -> pins.Subject | None:
        if not ((scatter := self.scatter()) and (frame := self.frame())):
            return None
        return pins.Points(scatter, self.plane, self.session.settings, self.point(frame))

    def chosen(self) -> Sample | None:
        if not (nearby := self.nearby()):
            return None
        scatter, distances = nearby
        if self.in_plane:  # it shows just the samples that vote
            distances = distances[: len(scatter.sets["train"])]
        set_name, row = scatter.sample(self._nearest(scatter, distances))
        return Sample(set_name, int(scatter.sets[set_name].indexes[row]))

    async def back(self) -> bool:
        zoomed = self.zoom != 1 or self.centre is not None
        if zoomed:
            self._start_over()
        return zoomed

    def _start_over(self) -> None:
        self.zoom, self.centre, self.cursor = 1, None, None
        self.refresh_bindings()

    def wheel(self, by: int) -> None:
        self.action_zoom(2.0**-by)

    def on_scatter_plot_resized(self) -> None:
        self.invalidate()

    def on_scatter_plot_pointed(self, event: ScatterPlot.Pointed) -> None:
        if frame := self.frame():
            self.cursor = frame.point_at(event.column, event.row)

    def action_move(self, across: int, down: int) -> None:
        if frame := self.frame():
            self.cursor = x, y = tuple(self.point(frame) + frame.cell * (across, -down))
            if frame.cells_of(np.array([(x, y)]))[0] < 0:
                shift = (
                    np.sign((across, -down)) * (frame.columns // 3, frame.rows // 3) * frame.cell
                )
                self.centre = tuple(frame.centre + shift)

    def action_zoom(self, by: float) -> None:
        if (frame := self.frame()) and 1 <= self.zoom * by <= MOST_ZOOM:
            self.cursor, self.zoom = self.point(frame), self.zoom * by
            self.centre = self.cursor if self.zoom > 1 else None

    def action_colour(self) -> None:
        self.colouring = cycled(COLOURINGS, self.colouring)

    def action_other(self) -> None:
        self.in_plane = not self.in_plane
        self._start_over()

    def action_axis(self, across: int | None = None) -> None:
        train = self.session.bench.train
        names = [f"{at + 1} {name}" for at, name in enumerate(train.column_names)]
        choices = {names[at]: say("") for at in train.number_columns if at != across}

        def chosen(name: str) -> None:
            if across is None:
                self.action_axis(names.index(name))
            else:
                self.columns = across, names.index(name)
                self._start_over()

        title = "The feature that goes across" if across is None else "The feature that goes up"
        self.app.push_screen(
            Picker(title, choices, names[self.columns[across is not None]], chosen)
        )

    def action_add(self) -> None:
        session, plane, frame = self.session, self.plane, self.frame()
        if not (plane and frame):
            return
        self.cursor, self.centre = self.point(frame), frame.centre
        values = np.array([self.cursor])[:, np.argsort(self.columns)]

        def add(label: str) -> None:
            session.edit(lambda: session.bench.editor.add(Dataset.of_features(values), label))

        self.ask_label("Add a point here, with the label", add)

    async def action_open(self) -> None:
        if (nearby := self.nearby()) and (sample := self.chosen()):
            scatter, distances = nearby
            own = distances[scatter.set_numbers == list(scatter.sets).index(sample.set_name)]
            rows = np.argsort(own, kind="stable")[: max(1, np.sum(own <= REGION))]
            indexes = scatter.sets[sample.set_name].indexes[rows]
            await self.visit("round the cursor on the map", sample.set_name, indexes)

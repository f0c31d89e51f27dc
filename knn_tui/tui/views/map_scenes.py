"""What follows the cursor in the Map view, over a backdrop that is worked out once."""

from dataclasses import replace

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.frames import Frame, Point
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Settings
from knn_tui.output.scatter import DOTS, Scene
from knn_tui.output.spaces import Plane, Scatter
from knn_tui.output.text import Block, Line, abridged, number, say
from knn_tui.output.verdicts import verdict, vote_summary

Shown = tuple[Scene, Line, Block]  # with its headline, and the facts beside it
MOST_LISTED = 7


def with_query(backdrop: Scene, plane: Plane, settings: Settings, point: Point) -> Shown:
    result, frame = plane.verdict(settings, point), backdrop.frame
    voters = result.train.take(result.found.rows[0, : settings.voters])
    cells = frame.cells_of(plane.points_of(voters))
    codes = (
        backdrop.samples[cells]
        if backdrop.regions is None
        else voters.codes_in(plane.scatter.classes)
    )
    scene = replace(
        backdrop,
        marked=list(zip(cells.tolist(), codes.tolist(), strict=True)),
        cursor=int(frame.cells_of(np.array([point]))[0]),
        inside=plane.neighbourhood(result, frame.finer(*DOTS)),
    )
    title = say(f"query at {number(point[0])}, {number(point[1])}  ", "strong") + verdict(
        result, 0, True
    )
    nearest = zip(voters.labels[:MOST_LISTED], result.found.distances[0], strict=False)
    facts = [say(result.refusal(0) or vote_summary(result, 0), "strong")] + [
        say(f"{abridged(label, 10)} ") + say(f"at {number(distance)}", "dim")
        for label, distance in nearest
    ]
    return scene, title, [*facts, []]


def with_sample(
    backdrop: Scene, scatter: Scatter, point: Point, sample: Dataset, result: Evaluation | None
) -> Shown:
    frame, title = backdrop.frame, say(f"{abridged(sample.names[0], 24)}  ", "strong")
    scene = replace(backdrop, cursor=int(frame.cells_of(np.array([point]))[0]))
    if result is None:
        return scene, title, []
    voters = result.train.indexes[result.found.rows[0, : result.settings.voters]]
    rows = scatter.sets["train"].rows_of(voters)
    cells = frame.cells_of(scatter.points[rows[rows >= 0]])
    scene = replace(
        scene, marked=list(zip(cells.tolist(), scene.samples[cells].tolist(), strict=True))
    )
    return scene, title + verdict(result, 0, True), [say(vote_summary(result, 0))]


def axes(plane: Plane, frame: Frame) -> tuple[Line, Line]:
    """For the top and the bottom of the plot."""
    left, right, bottom, top = map(number, frame.bounds)
    across, up = (abridged(name, 24) for name in plane.names)
    return say(f"↑ {up}") + say(f" {bottom} to {top}", "dim"), say(f"→ {across}") + say(
        f" {left} to {right}", "dim"
    )

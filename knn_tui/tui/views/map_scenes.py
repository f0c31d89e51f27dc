"""What follows the cursor in the Map view, over a backdrop that is worked out once."""

from dataclasses import replace

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.frames import Frame, Point
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Settings
from knn_tui.output import votes
from knn_tui.output.pictures import Look
from knn_tui.output.scatter import DOTS, Scene, class_groups, groups_in_cells
from knn_tui.output.spaces import Plane, Scatter
from knn_tui.output.text import Block, Line, abridged, headings, number, say, table
from knn_tui.output.verdicts import verdict, vote_summary

Shown = tuple[Scene, Line, Block]  # with its headline, and the facts beside it


def with_query(
    backdrop: Scene, plane: Plane, settings: Settings, point: Point, lines: int
) -> Shown:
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
    summary = say(result.refusal(0) or vote_summary(result, 0), "strong")
    return scene, title, [summary, *_voters(result, lines - len(backdrop.groups) - 5)]


def _voters(result: Evaluation, room: int) -> Block:
    """A line for each or, if they are too many, each class's weights in a row."""
    if result.settings.voters > room and not result.is_measured:
        return list(map(say, votes.weights(result, 0)))
    ballots = zip(result.ballots(0), result.found.distances[0], strict=False)
    rows = [
        [say(abridged(label, 7)), say(number(distance)), say(number(weight))]
        for (label, weight), distance in ballots
    ]
    return table([headings("", "dist.", "weight"), *rows], "<>", space=1)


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


def with_pair(plane: Plane, frame: Frame, look: Look, pair: Dataset) -> Scene:
    """The training samples, and a line between two of them or two means."""
    train, scatter = plane.scatter.sets["train"], plane.scatter
    groups, codes = class_groups(scatter.classes), train.codes_in(scatter.classes)
    ends, fine = plane.points_of(pair), frame.finer(*DOTS)
    line = np.zeros(fine.rows * fine.columns + 1, bool)  # the last is for what lies outside
    line[fine.cells_of(np.linspace(ends[0], ends[1], 2 * fine.columns))] = True
    marked = zip(
        frame.cells_of(ends).tolist(), pair.codes_in(scatter.classes).tolist(), strict=True
    )
    samples = groups_in_cells(frame, plane.points_of(train), codes, groups)
    return Scene(
        frame, look, groups, samples, None, list(marked), inside=line[:-1].reshape(fine.rows, -1)
    )


def axes(plane: Plane, frame: Frame) -> tuple[Line, Line]:
    """For the top and the bottom of the plot."""
    left, right, bottom, top = map(number, frame.bounds)
    across, up = (abridged(name, 24) for name in plane.names)
    return say(f"↑ {up}") + say(f" {bottom} to {top}", "dim"), say(f"→ {across}") + say(
        f" {left} to {right}", "dim"
    )

"""A plane or a map as a scene, with its points sorted into groups in one of several ways."""

import numpy as np

from knn_tui.analysis.frames import Frame
from knn_tui.core.dataset import Array
from knn_tui.core.settings import Settings
from knn_tui.output.pictures import Look
from knn_tui.output.scatter import (
    ALARM,
    COLOURS,
    PLAIN,
    REJECTED,
    Group,
    Scene,
    class_groups,
    groups_in_cells,
    symbol_of,
)
from knn_tui.output.spaces import Plane, Scatter
from knn_tui.output.text import Block, abridged, number, say
from knn_tui.vote.rules import numeric
from knn_tui.workbench import Workbench

Colouring = tuple[list[Group], Array]  # and each point's group
RAMP = (0x66F, 0x4AF, 0x4DC, 0x8D5, 0xED4, 0xF93, 0xF55)
OVERRIDING = 1e9  # one such point is shown, however many others share its cell


def by_class(bench: Workbench, settings: Settings, scatter: Scatter) -> Colouring:
    groups = _amounts(scatter) if scatter.is_measured else class_groups(scatter.classes)
    if scatter.codes.min() < 0:
        groups.append(Group("no label", "?", PLAIN))
    return groups, scatter.codes % len(groups)


def _amounts(scatter: Scatter) -> list[Group]:
    """Each amount is drawn as its band, from 1 for the lowest."""
    bands, values = (scatter.ranks * len(RAMP)).astype(int), numeric(scatter.classes)
    groups = [
        Group(f"up to {number(values[bands <= band].max())}", str(band + 1), colour)
        for band, colour in enumerate(RAMP)
    ]
    return [groups[band] for band in bands]


def by_error(bench: Workbench, settings: Settings, scatter: Scatter) -> Colouring:
    result, codes = bench.evaluate(settings), np.zeros(len(scatter.points), int)
    codes[-len(result.test) :] = result.wrong
    return [Group("the others", "·", PLAIN), Group("wrong", "x", ALARM, OVERRIDING)], codes


def by_suspect(bench: Workbench, settings: Settings, scatter: Scatter) -> Colouring:
    findings, codes = bench.audit(settings), np.zeros(len(scatter.points), int)
    for kind, start in (("suspects", 0), ("test_suspects", len(bench.train))):
        codes[[start + finding.row for finding in findings[kind]]] = 1
    return [Group("the others", "·", PLAIN), Group("suspect label", "?", ALARM, OVERRIDING)], codes


def by_set(bench: Workbench, settings: Settings, scatter: Scatter) -> Colouring:
    """A cell goes to the set that has more of its own samples there."""
    test = Group("test set", "o", COLOURS[1], len(bench.train) / len(bench.test))
    return [Group("training set", "·", COLOURS[0]), test][: len(scatter.sets)], scatter.set_numbers


COLOURINGS = {"class": by_class, "error": by_error, "suspect": by_suspect, "set": by_set}


def backdrop(
    bench: Workbench,
    settings: Settings,
    scatter: Scatter,
    plane: Plane | None,
    frame: Frame,
    colouring: str,
    look: Look,
) -> Scene:
    groups, codes = COLOURINGS[colouring](plane.bench if plane else bench, settings, scatter)
    points, regions = scatter.points, None
    if plane and colouring == "class":
        result = plane.regions(settings, frame)
        points, codes = plane.points_of(result.train), result.train.codes_in(scatter.classes)
        regions = scatter.codes_of(result)
    elif plane:  # whatever is slow or impossible about a verdict shows here, not with each key
        plane.verdict(settings, frame.centre)
    return Scene(frame, look, groups, groups_in_cells(frame, points, codes, groups), regions)


def legend(scene: Scene) -> Block:
    """Symbols that are their classes' whole names need no words."""
    groups = sorted(
        dict.fromkeys(scene.groups), key=lambda group: group.symbol.isdigit() * group.symbol
    )[:52]
    if all(group.name == group.symbol for group in groups):
        lines = [[span for group in groups for span in symbol_of(group, scene.look) + say(" ")]]
    else:
        lines = [
            symbol_of(each, scene.look) + say(f" {abridged(each.name, 20)}") for each in groups
        ]
    if scene.regions is not None and (scene.regions < 0).any():
        lines.append(say(f"{REJECTED} rejected here"))
    return lines

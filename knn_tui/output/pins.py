"""What a user has pinned for a report. A subject holds finished results, so it never changes."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from knn_tui.analysis.classes import Geometry
    from knn_tui.analysis.evaluation import Evaluation
    from knn_tui.analysis.frames import Point
    from knn_tui.analysis.proofs import Proof
    from knn_tui.analysis.sweep import Sweep
    from knn_tui.core.dataset import Dataset
    from knn_tui.core.settings import Settings
    from knn_tui.lab.stages import Stage
    from knn_tui.output.spaces import Plane, Scatter


class Verdict(NamedTuple):
    result: Evaluation
    row: int
    among: Dataset  # the set that says whether its pictures are photos


class Confusions(NamedTuple):
    result: Evaluation


class Sweeps(NamedTuple):
    every: list[Sweep]
    chosen: Sweep
    settings: Settings  # those in use


class ClassDistances(NamedTuple):
    geometry: Geometry
    linkage: str


class Points(NamedTuple):
    scatter: Scatter
    plane: Plane | None
    settings: Settings
    query: Point


class Text(NamedTuple):
    test: Dataset
    proof: Proof


class Stages(NamedTuple):
    stages: list[Stage]


type Subject = Verdict | Confusions | Sweeps | ClassDistances | Points | Text | Stages


class Pin(NamedTuple):
    subject: Subject
    remark: str

"""What the user can choose. Options, pickers and help are all built from these registries.

This module loads before the first frame, so it names implementations without importing them.
"""

import math
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from knn_tui.errors import UsageError

SHORTLIST = 64  # samples that the elastic metric re-ranks, and so its largest k
SWEEP_BOUND = 15  # the largest k that a sweep tries, unless told otherwise


@dataclass(frozen=True)
class Choice:
    summary: str
    target: str = ""
    shortlist: int = 0  # if not 0, a metric re-ranks this many samples, and k can be no larger

    def load(self) -> Any:
        return resolve_name(f"knn_tui.{self.target}")


METRICS = {
    "euclidean": Choice("straight-line distance, the textbook's", "neighbours.products:Euclidean"),
    "manhattan": Choice("sum of the pixel differences", "neighbours.pixelwise:Manhattan"),
    "hamming": Choice("number of pixels that differ", "neighbours.pixelwise:Hamming"),
    "cosine": Choice(
        "angle between the images, whatever their darkness", "neighbours.products:Cosine"
    ),
    "tanimoto": Choice("1 - shared ink / ink in either image", "neighbours.products:Tanimoto"),
    "mahalanobis": Choice(
        "discounts the ways in which the set varies most", "neighbours.mahalanobis:Mahalanobis"
    ),
    "gradient": Choice("compares stroke directions, not pixels", "neighbours.gradient:Gradient"),
    "elastic": Choice(
        f"lets strokes bend; re-ranks gradient's nearest {SHORTLIST}",
        "neighbours.elastic:Elastic",
        SHORTLIST,
    ),
}
METRICS_NOTE = "euclidean, manhattan and hamming rank alike on 0/1 data"

VOTES = {
    "majority": Choice("one vote for each neighbour", "neighbours.weights:equal"),
    "distance": Choice("weights 1/d; exact matches vote alone", "neighbours.weights:by_distance"),
    "balanced": Choice("weights prior / class size", "neighbours.weights:by_class_size"),
    "veto": Choice("rejects unless all k agree", "neighbours.weights:equal"),
    "mean": Choice("regression on numeric labels", "neighbours.weights:equal"),
}

TIES = {
    "nearest": Choice("a tied vote goes to the class with the nearest member"),
    "label": Choice("a tied vote goes to the label that sorts first"),
}

PROTOTYPES = {
    "all": Choice("every training sample", "analysis.prototypes:everything"),
    "centroids": Choice("the nearest class centre decides", "analysis.prototypes:centroids"),
    "edited": Choice(
        "drops samples that their neighbours outvote (Wilson)", "analysis.prototypes:edited"
    ),
    "condensed": Choice("keeps only what k = 1 needs (Hart)", "analysis.prototypes:condensed"),
}

STYLES = {
    "auto": Choice("half-blocks; a preview shows the 0/1 grid where it fits"),
    "grid": Choice("0 and 1, one character for each pixel"),
    "ascii": Choice("plain ASCII"),
    "blocks": Choice("half-blocks, with square pixels"),
}

LABEL_PLACES = {
    "first": Choice("a table's first column, after any index"),
    "last": Choice("a table's last column"),
    "name": Choice("the start of each file's name"),
    "end": Choice("the end of each file's name, as in digit_7.png"),
    "folder": Choice("the folder that holds each file"),
    "none": Choice("the test set has no labels"),
}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a verdict, given the data."""

    k: int = 3
    metric: str = "elastic"
    vote: str = "majority"
    ties: str = "nearest"
    priors: tuple[tuple[str, float], ...] = ()
    min_share: float = 0.0
    max_distance: float = math.inf
    prototypes: str = "all"
    centres: int = 1

    def __post_init__(self) -> None:
        if self.k < 1:
            raise UsageError(f"k must be at least 1, not {self.k}")
        if not 0 <= self.min_share <= 1:
            raise UsageError(f"the minimum vote share must be 0 to 1, not {self.min_share:g}")
        if not self.max_distance >= 0:
            raise UsageError(f"the maximum distance must be 0 or more, not {self.max_distance:g}")
        if self.centres < 1:
            raise UsageError(f"centres per class must be at least 1, not {self.centres}")
        shares = [share for _, share in self.priors]
        if not all(share > 0 for share in shares) or sum(shares) > 1 + 1e-9:
            listed = ", ".join(f"{share:g}" for share in shares)
            raise UsageError(f"priors must be above 0 and add up to at most 1, not {listed}")

    @property
    def voters(self) -> int:
        """How many neighbours vote. With centroids, the nearest centre decides alone."""
        return 1 if self.prototypes == "centroids" else self.k

    def describe(self) -> list[str]:
        """The main settings in a few words each, and any other that is not the default."""
        centres = f" ×{self.centres}" if self.prototypes == "centroids" and self.centres > 1 else ""
        optional = {
            "ties by label": self.ties == "label",
            "priors": self.priors and self.vote == "balanced",
            f"share ≥ {self.min_share:g}": self.min_share,
            f"distance ≤ {self.max_distance:g}": self.max_distance < math.inf,
            self.prototypes + centres: self.prototypes != "all",
        }
        return [f"k {self.voters}", self.metric, self.vote, *filter(optional.get, optional)]


def parse_priors(text: str) -> tuple[tuple[str, float], ...]:
    """Read `0=0.5,1=0.2`."""
    pairs = [item.rpartition("=") for item in text.split(",") if item.strip()]
    try:
        return tuple((label.strip(), float(share)) for label, _, share in pairs)
    except ValueError:
        raise UsageError(f"priors are written like 0=0.5,1=0.2, not {text}") from None


@dataclass(frozen=True)
class Source:
    """Where the data is, and how to read it."""

    data: str | None = None
    train: str | None = None
    test: tuple[str, ...] = ()
    labels: str | None = None
    transpose: bool = False
    raw: bool = False
    edits: str | None = None
    no_edits: bool = False
    named_files: bool = False  # each test file was asked for, so no edit may leave it out

"""What the user can choose. Options, pickers and help are all built from these registries.

This module loads before the first frame, so it names implementations without importing them.
"""

import math
import re
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from knn_tui.core.errors import UsageError

SHORTLIST = 64  # samples that the elastic metric re-ranks, and so its largest k
SWEEP_BOUND = 15  # the largest k that a sweep tries, unless told otherwise

AUTO = "auto"  # the metric, rule or scale that suits the data


@dataclass(frozen=True)
class Choice:
    summary: str
    target: str = ""

    def load(self) -> Any:
        return resolve_name(f"knn_tui.{self.target}")


@dataclass(frozen=True)
class MetricChoice(Choice):
    needs_pictures: bool = False
    reranks: str = ""  # the metric whose nearest samples this one puts in a new order
    shortlist: int = 0  # how many of them; k can be no larger
    on_bits: str = ""  # a metric that ranks 0/1 data in just the same order


@dataclass(frozen=True)
class RuleChoice(Choice):
    weighted: bool = False  # whether its neighbours count differently
    weighs_distances: bool = False
    regresses: bool = False
    uses_priors: bool = False
    without_rejection: str = ""  # for a rule that rejects: the one that votes like it


@dataclass(frozen=True)
class PrototypeChoice(Choice):
    depends_on: tuple[str, ...] = ()  # the settings that decide which prototypes there are
    nearest_decides: bool = False  # alone, whatever k is


METRICS = {
    "euclidean": MetricChoice(
        "straight-line distance, the textbook's", "search.metrics.products:Euclidean"
    ),
    "manhattan": MetricChoice(
        "sum of the differences", "search.metrics.pixelwise:Manhattan", on_bits="euclidean"
    ),
    "hamming": MetricChoice(
        "number of values that differ", "search.metrics.pixelwise:Hamming", on_bits="euclidean"
    ),
    "cosine": MetricChoice(
        "angle between the samples, whatever their darkness", "search.metrics.products:Cosine"
    ),
    "tanimoto": MetricChoice(
        "1 - shared ink / ink in either image", "search.metrics.products:Tanimoto"
    ),
    "mahalanobis": MetricChoice(
        "discounts the ways in which the set varies most", "search.metrics.mahalanobis:mahalanobis"
    ),
    "gradient": MetricChoice(
        "compares stroke directions, not pixels",
        "search.metrics.gradient:Gradient",
        needs_pictures=True,
    ),
    "elastic": MetricChoice(
        "compares shapes, letting strokes bend a little",
        "search.metrics.elastic:Elastic",
        needs_pictures=True,
        reranks="gradient",
        shortlist=SHORTLIST,
    ),
}
METRICS_NOTE = "euclidean, manhattan and hamming rank alike on 0/1 data"

VOTES = {
    "majority": RuleChoice("one vote for each neighbour", "vote.rules:majority"),
    "distance": RuleChoice(
        "nearer neighbours count for more, by 1 / distance",
        "vote.rules:by_distance",
        weighted=True,
        weighs_distances=True,
    ),
    "balanced": RuleChoice(
        "a small class's votes count for more",
        "vote.rules:balanced",
        weighted=True,
        uses_priors=True,
    ),
    "veto": RuleChoice(
        "rejects unless all k agree", "vote.rules:veto", without_rejection="majority"
    ),
    "mean": RuleChoice("regression on numeric labels", "vote.rules:mean", regresses=True),
}

TIES = {
    "nearest": Choice("a tied vote goes to the class with the nearest member"),
    "label": Choice("a tied vote goes to the label that sorts first"),
}

PROTOTYPES = {
    "all": PrototypeChoice("every training sample", "analysis.prototypes:everything"),
    "centroids": PrototypeChoice(
        "the nearest class centre decides",
        "analysis.prototypes:centroids",
        depends_on=("centres",),
        nearest_decides=True,
    ),
    "edited": PrototypeChoice(
        "drops samples that their neighbours outvote (Wilson)",
        "analysis.prototypes:edited",
        depends_on=("metric",),
    ),
    "condensed": PrototypeChoice(
        "keeps just the samples that mark the borders (Hart)",
        "analysis.prototypes:condensed",
        depends_on=("metric",),
    ),
}

SCALES = {
    "none": Choice("the columns as they are"),
    "minmax": Choice("each column from 0 to 1 in the training set"),
    "standard": Choice("each column with a mean of 0 and a deviation of 1 there"),
}

FIGURES = ("confusion", "k", "learning", "map")  # of a report

STYLES = {
    "auto": Choice("real pixels for photos where the terminal can, and else half-blocks"),
    "grid": Choice("0 and 1, one character for each pixel"),
    "ascii": Choice("plain ASCII"),
    "blocks": Choice("half-blocks, with square pixels"),
}

ORDERS = {
    "natural": Choice("img2 before img10, as a file manager lists them"),
    "sorted": Choice("img10 before img2, as Python's sorted() and torchvision do"),
}

LABEL_PLACES = {
    "first": Choice("a table's first column, after any index"),
    "last": Choice("a table's last column"),
    "name": Choice("the start of each file's name"),
    "end": Choice("the end of each file's name, as in digit_7.png"),
    "folder": Choice("the folder that holds each file"),
    "none": Choice("the test set has no labels"),
    "FILE": Choice("a file of labels: one for each row, or beside each file's name"),
    "HEADING": Choice("a column or an array, by its name"),
}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a verdict, given the data."""

    k: int = 3
    metric: str = AUTO
    vote: str = "majority"
    ties: str = "nearest"
    priors: tuple[tuple[str, float], ...] = ()
    min_share: float = 0.0
    max_distance: float = math.inf
    prototypes: str = "all"
    centres: int = 1
    scale: str = AUTO  # empty once it is known that there are no features to scale
    fit_k: bool = False  # whether k is only the default, which gives way to very small classes

    def __post_init__(self) -> None:
        choices: dict[str, list[str]] = {
            "metric": [AUTO, *METRICS],
            "vote": [AUTO, *VOTES],
            "ties": [*TIES],
            "prototypes": [*PROTOTYPES],
            "scale": [AUTO, *SCALES, ""],
        }
        for name, known in choices.items():
            if (value := getattr(self, name)) not in known:
                listed = ", ".join(filter(None, known))
                raise UsageError(f"the {name} must be one of {listed}, not {value}")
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

    @classmethod
    def chosen(cls, given: dict[str, Any]) -> Settings:
        """A user's choices, with the rest left to suit the data."""
        return replace(cls(vote=AUTO, fit_k="k" not in given), **given)

    @property
    def voters(self) -> int:
        """How many neighbours vote."""
        return 1 if PROTOTYPES[self.prototypes].nearest_decides else self.k

    @property
    def selection(self) -> tuple[object, ...] | None:
        """What decides which prototypes there are, or None if every sample is one."""
        names = PROTOTYPES[self.prototypes].depends_on
        return (self.prototypes, *(getattr(self, name) for name in names)) if names else None

    def describe(self) -> list[str]:
        """The main settings in a few words each, and any other that is not the default."""
        prototypes = self.prototypes
        if self.centres > 1 and "centres" in PROTOTYPES[prototypes].depends_on:
            prototypes += f" ×{self.centres}"
        optional = {
            f"scale {self.scale}": self.scale in SCALES,
            "ties by label": self.ties == "label",
            "priors": self.priors and VOTES[self.vote].uses_priors,
            f"share ≥ {self.min_share:g}": self.min_share,
            f"distance ≤ {self.max_distance:g}": self.max_distance < math.inf,
            prototypes: self.selection,
        }
        return [f"k {self.voters}", self.metric, self.vote, *filter(optional.get, optional)]


def with_implied(given: dict[str, Any]) -> dict[str, Any]:
    """The settings that options give, and those that they imply, as --priors does a vote."""
    given = dict(given)
    if "priors" in given and given.setdefault("vote", "balanced") != "balanced":
        raise UsageError("--priors needs --vote balanced")
    if "centres" in given and given.setdefault("prototypes", "centroids") != "centroids":
        raise UsageError("--centres needs --prototypes centroids")
    return given


def parse_priors(text: str) -> tuple[tuple[str, float], ...]:
    """Read `0=0.5,1=0.2`."""
    pairs = [item.rpartition("=") for item in text.split(",") if item.strip()]
    try:
        return tuple((label.strip(), float(share)) for label, _, share in pairs)
    except ValueError:
        raise UsageError(f"priors are written like 0=0.5,1=0.2, not {text}") from None


def parse_size(text: str, option: str) -> tuple[int, int]:
    """The width and the height in `28x28`."""
    found = re.fullmatch(r"([1-9]\d{0,4})\s*[x×*,]\s*([1-9]\d{0,4})", text.strip().lower())
    if not found:
        raise UsageError(f"{option} is written WIDTHxHEIGHT, like 28x28; not {text}")
    return int(found[1]), int(found[2])


@dataclass(frozen=True, eq=False)
class InMemory:
    """What a Python caller gives in place of a file."""

    name: str  # for messages
    content: Any

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Source:
    """Where the data is, and how to read it."""

    data: str | InMemory | None = None
    train: str | InMemory | None = None
    test: tuple[str | InMemory, ...] = ()
    labels: str | None = None
    # Columns, by their headings or numbers, with commas between them:
    id: str | None = None
    ignore: str | None = None
    numbers: str | None = None
    categories: str | None = None
    order: str | None = None  # of files, for rows that do not name them
    shape: str | None = None  # WIDTHxHEIGHT, or flat
    cells: str | None = None  # WIDTHxHEIGHT of each sample on a regular sheet
    encoding: str = "utf-8"
    transpose: bool = False
    raw: bool = False
    writing: bool = False
    texts: bool = False  # the training labels are texts, to be learnt character by character
    predictions: str | InMemory | None = None  # another model's verdicts
    baseline: str | InMemory | None = None  # an earlier model's, to compare those with
    features: str | InMemory | None = None  # a model's embeddings
    classes: str | InMemory | None = None  # a file or a list of names for numbered classes
    split: float | None = None  # the share of the one set that is held out as a test set
    folds: int | None = None
    edits: str | InMemory | None = None
    no_edits: bool = False
    named_files: bool = False  # each test file was asked for, so no edit may leave it out
    sampled: bool = False  # nothing will be searched, so of many drawings a few need normalising

    def __post_init__(self) -> None:
        if self.raw and self.writing:
            raise UsageError("--raw and --writing cannot both be given")
        if self.texts and (self.raw or self.features or self.cells):
            raise UsageError(
                "--texts reads lines of writing, so not with --raw, --features or --cells"
            )
        if self.order not in (None, *ORDERS):
            raise UsageError(f"--order is {' or '.join(ORDERS)}, not {self.order}")

    @property
    def paths(self) -> list[str]:
        """Those of the sets that are not in memory, the test set's first."""
        return [each for each in (*self.test, self.train, self.data) if isinstance(each, str)]

    @property
    def main_path(self) -> str | None:
        """The one that a title shows."""
        main = self.test[0] if self.test else self.data or self.train
        return str(main) if main else None

    @property
    def is_parted(self) -> bool:
        return self.split is not None or self.folds is not None

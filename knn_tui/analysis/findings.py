"""What an audit can find."""

from dataclasses import dataclass

from knn_tui.core.dataset import Dataset

WITNESSES = 10  # neighbours that are shown with a finding

KINDS = {
    "suspects": "likely wrong training labels",
    "test_suspects": "likely wrong test labels",
    "duplicates": "exact and near duplicates",
    "conflicts": "duplicates whose labels conflict",
    "leaks": "test samples that also occur in training",
    "outliers": "far from every other sample",
    "blanks": "no ink",
    "harmful": "cast the most wrong votes",
}


@dataclass(frozen=True, slots=True)
class Finding:
    data: Dataset
    row: int
    score: float
    reason: str
    others: Dataset  # the set that holds `related`
    related: list[int]
    suggested: str | None = None
    exact: bool | None = None

"""What an audit can find."""

from dataclasses import dataclass

from knn_tui.core.dataset import Dataset, abbreviated

WITNESSES = 10  # neighbours that are shown with a finding

KINDS = {
    "suspects": "likely wrong training labels",
    "test_suspects": "likely wrong test labels",
    "duplicates": "exact and near duplicates",
    "conflicts": "duplicates whose labels conflict",
    "leaks": "test samples that are copies of training samples",
    "lookalikes": "test samples that are very like a training sample",
    "outliers": "far from every other sample",
    "blanks": "no ink",
    "harmful": "cast the most wrong votes",
}

# A third of a clean set can have cast some wrong vote, so these are only listed on request.
MINOR_KINDS = ("harmful",)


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


def unaudited_notes(unaudited: list[dict[str, str]]) -> list[str]:
    """A sentence for each reason why some classes cannot be audited."""
    labels: dict[str, dict[str, None]] = {}
    for each in unaudited:
        labels.setdefault(each["reason"], {})[each["label"]] = None
    return [
        f"{reason} {abbreviated(list(named))}, so no such label is listed as wrong"
        for reason, named in labels.items()
    ]

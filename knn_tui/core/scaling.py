"""From a table's measurements to what is searched: gaps filled, and columns of like sizes."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from knn_tui.core.dataset import Dataset

UNEVEN = 4  # by default, a table is scaled if its widest range is over this many of its narrowest
EMBEDDING = 32  # so many columns that have only numbers for names are a model's features


class Scaling(NamedTuple):
    """A feature is (its column's value − offset) / span. A category's codes stay as they are."""

    columns: tuple[int, ...]  # those that are searched
    offsets: tuple[float, ...]
    spans: tuple[float, ...]
    medians: tuple[float, ...] = ()  # of every column, if there are gaps to fill

    @classmethod
    def fitted(
        cls, train: Dataset, scale: str, columns: tuple[int, ...] = (), fills: bool = False
    ) -> Scaling | None:
        """Learn from the training set alone. None means that there is nothing to do.

        With `columns`, only those are searched. `fills` says that some set has gaps.
        """
        if train.measurements is None or (scale == "none" and not columns and not fills):
            return None
        columns = columns or tuple(range(train.measurements.shape[1]))
        medians = tuple(map(_median, train.measurements.T)) if fills else ()
        values = cls(columns, (), (), medians).filled(train.measurements)[:, list(columns)]
        values = values.astype(np.float64)
        offsets, spans = np.zeros(len(columns)), np.ptp(values, axis=0)
        is_number = ~np.isin(columns, list(train.categories))
        is_scaled = is_number & (spans > 0) & (scale != "none")
        if scale == "minmax":
            offsets = values.min(axis=0)
        elif scale == "standard":
            offsets, spans = values.mean(axis=0), values.std(axis=0)
        offsets, spans = np.where(is_number, offsets, 0), np.where(is_scaled, spans, 1)
        return cls(columns, tuple(offsets), tuple(spans), medians)

    def filled(self, values: Any) -> Any:
        return np.where(np.isnan(values), self.medians, values) if self.medians else values

    def applied(self, values: Any) -> Any:
        chosen = self.filled(values)[:, list(self.columns)]
        return np.ascontiguousarray((chosen - self.offsets) / self.spans)


def _median(column: Any) -> float:
    known = column[~np.isnan(column)].astype(np.float64)
    return float(np.median(known)) if len(known) else 0.0


def suited_scale(train: Dataset) -> str:
    """`minmax` beside a category or for uneven ranges, such as age and pay; otherwise `none`."""
    assert train.measurements is not None
    if train.categories:
        return "minmax"
    stems = {re.sub(r"\d+", "", name) for name in train.columns}
    if train.embedded or (train.measurements.shape[1] >= EMBEDDING and len(stems) <= 1):
        return "none"
    highs, lows = (ends.reduce(train.measurements, dtype=np.float64) for ends in (np.fmax, np.fmin))
    ranges = (highs - lows)[highs > lows]
    return "minmax" if len(ranges) and ranges.max() > UNEVEN * ranges.min() else "none"

"""Bringing a table's columns to like sizes, so that no unit drowns the others in a distance."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

UNEVEN = 10  # by default, a table is scaled if its widest column is this many times the median
EMBEDDING = 32  # so many columns that have only numbers for names are a model's features


class Scaling(NamedTuple):
    """A feature is (its column's value − offset) / span."""

    columns: tuple[int, ...]
    offsets: tuple[float, ...]
    spans: tuple[float, ...]

    @classmethod
    def fitted(cls, values: Any, scale: str, columns: tuple[int, ...] = ()) -> "Scaling | None":
        """To training values; with `columns`, only those are kept. A constant one stays as wide."""
        if scale == "none" and not columns:
            return None
        columns = columns or tuple(range(values.shape[1]))
        chosen = values[:, list(columns)].astype(np.float64)
        offsets, spans = np.zeros(len(columns)), np.ptp(chosen, axis=0)
        varies = (spans > 0) & (scale != "none")
        if scale == "minmax":
            offsets = chosen.min(axis=0)
        elif scale == "standard":
            offsets, spans = chosen.mean(axis=0), chosen.std(axis=0)
        return cls(columns, tuple(offsets), tuple(np.where(varies, spans, 1)))

    def applied(self, values: Any) -> Any:
        return np.ascontiguousarray((values[:, list(self.columns)] - self.offsets) / self.spans)


def suited_scale(values: Any, names: Sequence[str]) -> str:
    if values.shape[1] >= EMBEDDING and len({re.sub(r"\d+", "", name) for name in names}) <= 1:
        return "none"
    ranges = values.max(axis=0).astype(np.float64) - values.min(axis=0)
    return "minmax" if ranges.max() > UNEVEN * np.median(ranges) else "none"

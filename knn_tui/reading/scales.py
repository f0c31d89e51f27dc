"""The scale that pixel values are on. It is that of the bulk, whatever a few strays say."""

from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, flattened, requantised
from knn_tui.core.progress import chunks, in_parallel

FULLS = (1, 16, 255)  # the value of full ink on each scale that pixels are kept on
_SLACK = {1: 0.002, 16: 0.04, 255: 0.1}  # in levels: values are often printed with few digits


class Scale(NamedTuple):
    low: Array | float  # one for each colour, if they were standardised apart
    high: Array | float
    full: int
    whole: bool  # whether the values lie on the levels from 0 to `full`
    usual: bool = True  # whether low..high is a range that many sets use
    strays: int = 0  # values that are off the scale, and are moved onto it

    def applied(self, values: Array) -> Array:
        """Pixels from 0 to `full`: bytes if they are whole, and otherwise not rounded."""
        if values.dtype == np.uint8 and self.whole and np.ndim(self.low) == 0:
            if (self.low, self.high) == (0, self.full) and not self.strays:
                return values
            return requantised(self._levels(np.arange(256), self.full), self.full, self.full)[
                values
            ]
        pixels = np.empty(values.shape, np.uint8 if self.whole else np.float32)

        def work(part: slice) -> None:
            levels = self._levels(values[part], self.full)
            pixels[part] = requantised(levels, self.full, self.full) if self.whole else levels

        in_parallel("", len(values), 256, work)
        return pixels

    def _levels(self, values: Array, full: int) -> Array:
        step = np.asarray(full / np.subtract(self.high, self.low))
        precision = np.result_type(values, np.float32)
        return (values - np.asarray(self.low, precision)) * step.astype(precision)

    def misfits(self, values: Array, full: int, most: int) -> int:
        """How many values are off the levels up to `full`, counting no further than `most`."""
        count, off = 0, None
        if values.dtype == np.uint8 and np.ndim(self.low) == 0:
            off = self._is_off(np.arange(256), full)
            if not off[: int(values.max()) + 1].any():
                return 0
        for part in chunks(len(values), 256):
            wrong = self._is_off(values[part], full) if off is None else off[values[part]]
            if (count := count + int(np.count_nonzero(wrong))) > most:
                break
        return count

    def first_stray(self, values: Array) -> tuple[int, float]:
        """Its sample, and its value."""
        for part in chunks(len(values), 256):
            if len(places := np.argwhere(self._is_off(values[part], self.full))):
                return part.start + int(places[0, 0]), float(values[part][tuple(places[0])])
        raise ValueError("there are no strays")

    def _is_off(self, values: Array, full: int) -> Array:
        levels = self._levels(values, full)
        return np.abs(levels - np.rint(levels).clip(0, full)) > _SLACK[full]

    def describe(self) -> str:
        stored = f"{np.min(self.low):.4g}..{np.max(self.high):.4g}"
        kept = "0/1" if self.full == 1 else f"0..{self.full}"
        if self.whole and (stored == f"0..{self.full}"):
            return kept
        return f"{stored}, read as {kept}{'' if self.whole else ' without rounding'}"


def scale_of(values: Array, like: Scale | None = None) -> Scale:
    """The coarsest scale that holds all but a few values. `like` is the training set's."""
    few = _few(values)
    low, high = _bulk(values, few)
    if low >= -0.001 and high <= 255.001:
        top = 1 if high <= 1.001 else 16 if high <= 16 else 255
        ranges = [Scale(0, top, max(top, 255 * (top == 1)), False)]
    else:
        ranges = [Scale(-1, 1, 255, False)] if -1.001 <= low < -0.9 and high <= 1.001 else []
    if like and like.whole and not like.usual and _roughly(like, low, high, values):
        ranges.insert(0, like._replace(whole=False, strays=0))
    ranges.append(
        Scale(min(low, 0) if high == low else low, high + (high <= low), 255, False, False)
    )
    if values.ndim == 4 and low < 0:
        lows, highs = np.array([_bulk(values[..., colour], few) for colour in range(3)]).T
        ranges.append(Scale(lows, highs + (highs <= lows), 255, False, False))

    for scale in ranges:
        reaches_top = high >= np.min(scale.high) - 0.001 or high == low
        coarser = [full for full in FULLS if full < scale.full != 16 and reaches_top]
        for full in (*coarser, scale.full):
            if (strays := scale.misfits(values, full, few)) <= few:
                return scale._replace(full=full, whole=True, strays=strays)
    if like and not like.whole and not like.usual:
        return like
    # Values on no scale at all are only multiplied, which changes no metric's order.
    return ranges[0] if ranges[0].usual else Scale(0, max(high, -low / 4, 1e-30), 255, False, False)


def _few(values: Array) -> int:
    """How many values may be strays: a handful, and never much of the ink."""
    some = values[:64]
    inked = int(np.count_nonzero(some != some.flat[0])) * len(values) // len(some)
    return min(2 + len(values) // 500, inked // 30)


def _bulk(values: Array, few: int) -> tuple[float, float]:
    """The least and the greatest value, but for a few at either end."""
    rows = flattened(values)
    least = rows[np.argsort(rows.min(axis=1))[: few + 1]]
    greatest = rows[np.argsort(rows.max(axis=1))[-few - 1 :]]
    return float(np.sort(least, axis=None)[few]), float(np.sort(greatest, axis=None)[-few - 1])


def _roughly(scale: Scale, low: float, high: float, values: Array) -> bool:
    if np.ndim(scale.low) and values.ndim != 4:
        return False
    start, end = np.min(scale.low), np.max(scale.high)
    return bool(max(abs(low - start), abs(high - end)) < (end - start) / 3)

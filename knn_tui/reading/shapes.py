"""What a row of values is: a picture of some shape, or a list of features. And which way up."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.errors import Alternative, Ambiguous, UsageError
from knn_tui.core.settings import parse_size
from knn_tui.reading.bundled import bundled
from knn_tui.reading.evidence import brings_nearer, support_from
from knn_tui.reading.record import Decision, Request
from knn_tui.reading.scales import scale_of

NARROWEST = 5  # pixels; tables of a few measurements correlate by chance
MOST_SPARE = 3  # columns beside the pixels, such as a label and an index
FEW_ROWS = 8  # too few to show how columns correlate
PROMINENT = 0.17  # how far the correlation at the width must rise again
# Headings that only number the columns, as `pixel7`, `3x12` and `V7` do and `Q7` does not.
_PIXEL_HEADING = re.compile(
    r"(pix(els?)?|px|ima?ge?s?|col(umn)?|att(r(ibute)?)?|feat(ures?)?|input|values?|var|data"
    r"|[pxvfcar])?[-_. ]?(\d+([-_.,xcy]+\d+)*)?",
    re.I,
)


class Shape(NamedTuple):
    height: int
    width: int
    colours: int = 1
    planar: bool = False  # all the red, then the green, then the blue

    @property
    def length(self) -> int:
        return self.height * self.width * self.colours

    def applied(self, rows: Array) -> Array:
        if self.planar:
            return rows.reshape(-1, self.colours, self.height, self.width).transpose(0, 2, 3, 1)
        return rows.reshape(-1, self.height, self.width, self.colours)

    def describe(self) -> str:
        size = f"pictures of {self.width}×{self.height}"
        return f"{size} in colour" if self.colours > 1 else size


def declared_shape(stored: tuple[int, ...], length: int, request: Request) -> Shape | None:
    """The picture that a format's nested lists make, if it has all `length` values of a row."""
    like = request.like
    if request.source.shape or (like and like.pictures is None):
        return None
    if len(stored) < 2 or math.prod(stored) != length:
        return None
    planar = len(stored) == 3 and stored[0] in (1, 3)
    height, width = stored[1:] if planar else stored[:2]
    return Shape(height, width, length // (height * width), planar)


def shape_of_rows(
    where: str, rows: Array, headings: list[str], request: Request
) -> tuple[Shape | None, Decision]:
    """The picture in each of a few hundred `rows`, or None if they are features.

    A row may also hold a few other values, such as its label.
    """
    asked, train, length = request.source.shape, request.like, rows.shape[1]

    def pictures(shape: Shape, reason: str, notable: bool = False) -> tuple[Shape, Decision]:
        return shape, Decision(shape.describe(), reason, "--shape", notable)

    def features(reason: str, notable: bool = False) -> tuple[None, Decision]:
        return None, Decision("rows of features", reason, "--shape", notable)

    if asked == "flat":
        return features("--shape says so")
    correlations = _correlations(rows)
    if asked:
        width, height = parse_size(asked, "--shape")
        if shape := _fitting(height, width, length, correlations):
            return pictures(shape, "--shape says so")
        if train is None or train.shape != (height, width):
            raise UsageError(f"{where}: its rows of {length} values do not fit --shape {asked}")
    if train is None and sum(map(bool, map(_PIXEL_HEADING.fullmatch, headings))) < length / 2:
        return features("its headings do not number pixels")

    lag = _width_in(correlations) if len(rows) >= FEW_ROWS or train else None
    like = train and _fitting(*train.shape, length, correlations)
    if like and (lag in (None, like.width, 3 * like.width) or len(rows) < FEW_ROWS):
        return pictures(like, "so are the training set's")
    if lag and (shape := _with_width(lag, length)):
        is_oblong = shape.height != shape.width
        if is_oblong and not train and not _are_pixels(rows):
            return features(f"values {lag} apart correlate, but are on no scale of pixels", True)
        reason = f"values {lag} apart correlate ({correlations[lag]:.2f}), as one above another do"
        return pictures(shape, reason, is_oblong)

    side = math.isqrt(length)
    named = 2 * sum(heading.lower().startswith(("pix", "px")) for heading in headings) > length
    unproven = side >= 8 and (train or (len(rows) < FEW_ROWS and _are_pixels(rows)))
    if (named or unproven) and side > 1 and length - side**2 <= MOST_SPARE:
        reason = "the headings say pixels" if named else "a row's length is a square"
        return pictures(Shape(side, side), reason)
    if lag or named:
        question = f"{where}: its {length} values in a row look like pixels, but make no picture"
        advice = "a column may be missing; if not, pass --shape WIDTHxHEIGHT or --shape flat"
        raise Ambiguous(question, advice, [Alternative("rows of features", {"shape": "flat"})])
    is_square = side >= 8 and side**2 == length
    return features("no columns correlate as the rows of a picture do", is_square)


def _are_pixels(rows: Array) -> bool:
    """A series with a daily rhythm correlates like a picture, but may have any values."""
    inner = rows[:, MOST_SPARE:-MOST_SPARE]
    return scale_of(inner).whole or bool(inner.min() >= -0.2 and 0.9 < inner.max() <= 1.2)


def width_of_rows(rows: Array) -> int | None:
    return _width_in(_correlations(rows))


def _correlations(rows: Array) -> Array:
    """For each lag, the mean correlation of the columns that lie so far apart."""
    values = rows.astype(np.float64)
    if len(rows) >= FEW_ROWS:
        values = values - values.mean(axis=0)
        spread = values.std(axis=0)
        # The floor keeps pixels that are almost always paper from counting as much as the rest.
        values /= np.maximum(spread, np.median(spread) or 1)
    else:
        values -= values.mean()
    power = (np.abs(np.fft.rfft(values, 2 * rows.shape[1])) ** 2).sum(axis=0)
    sums = np.fft.irfft(power)[: rows.shape[1]]
    return sums / (sums[0] or 1)


def _width_in(correlations: Array) -> int | None:
    """In a picture, the correlation falls along a row and rises again at the pixel below."""
    lags = np.arange(NARROWEST, len(correlations) // NARROWEST + 1)
    if not len(lags):
        return None
    side = math.isqrt(len(correlations))
    # A square length is evidence in itself, so that coarse pictures need only a faint peak.
    square = len(correlations) - side**2 <= MOST_SPARE and side >= 8
    # Pixels side by side go together too. Every tenth question of a survey may, but not the next.
    if correlations[1] < correlations[lags].max() / 4:
        return None
    if square and lags[correlations[lags].argmax()] == side and correlations[side] > PROMINENT / 2:
        return side
    if correlations[1] < 0.1:
        return None
    rise = correlations[lags] - np.minimum.accumulate(correlations)[lags]
    lag = int(lags[rise.argmax()])
    if rise.max() < PROMINENT or correlations[lag] < PROMINENT:
        return None
    # Slanted strokes move the peak by a pixel, so near a square's side it is that side.
    side = round(math.sqrt(len(correlations)))
    if abs(lag - side) <= 1 and abs(len(correlations) - side**2) <= MOST_SPARE:
        return side
    near = [
        width for width in (lag, lag + 1, lag - 1) if correlations[width] > 0.9 * correlations[lag]
    ]
    return next((width for width in near if _with_width(width, len(correlations))), lag)


def _with_width(lag: int, length: int) -> Shape | None:
    shapes = [
        Shape(lag, lag),
        Shape(lag, lag, 3, planar=True),
        Shape(lag // 3, lag // 3, 3) if lag % 3 == 0 else None,
        Shape(length // lag, lag),
    ]
    return next((s for s in shapes if s and 0 <= length - s.length <= MOST_SPARE), None)


def _fitting(height: int, width: int, length: int, correlations: Array) -> Shape | None:
    if 0 <= length - 3 * height * width <= MOST_SPARE and length > height * width + MOST_SPARE:
        planar = height > 1 and correlations[width] > correlations[3 * width]
        return Shape(height, width, 3, bool(planar))
    return Shape(height, width) if 0 <= length - height * width <= MOST_SPARE else None


def as_pictures(values: Array) -> Array | None:
    """(count, height, width), with an axis of three colours unless they are all the same."""
    if values.ndim == 4 and values.shape[1] in (1, 3, 4) and values.shape[3] not in (1, 3, 4):
        values = values.transpose(0, 2, 3, 1)
    if values.ndim != 4:
        return values if values.ndim == 3 else None
    if values.shape[3] in (2, 4):  # where the opacity varies, it is the ink
        opacity = values[..., -1]
        values = values[..., :-1] if opacity.min() == opacity.max() else values[..., -1:]
    if values.shape[3] != 3:
        return values[..., 0] if values.shape[3] == 1 else None
    some = values[some_rows(len(values))]
    grey = np.mean((some == some[..., :1]).all(axis=(1, 2, 3))) > 0.5
    return values[..., 0] if grey and (values == values[..., :1]).mean() > 0.999 else values


def upright(data: Dataset, request: Request) -> tuple[Dataset, Decision]:
    """Programs store pictures row by row or column by column."""

    def swapped(samples: Dataset) -> Dataset:
        return replace(samples, pictures=samples.needed_pictures().swapaxes(1, 2))

    value, train = "rows and columns are swapped", request.like
    if request.source.transpose:
        return swapped(data), Decision(value, "--transpose says so")
    some = data.take(some_rows(len(data), 200))
    some = some.take(~some.blank)
    if request.source.raw or len(some) < FEW_ROWS:
        return data, Decision("as stored", "nothing says otherwise", "--transpose")
    if train:
        share = brings_nearer(train, some, swapped(some)).mean()
        if share > 0.5 + 1 / math.sqrt(len(some)):
            reason = f"that brings {share:.0%} of the samples nearer the training set"
            return swapped(data), Decision(value, reason, "--raw", True)
    elif len(set(some.classes) & set(bundled("train").classes)) > 2:
        stored = support_from(bundled("train"), some, [some.labels])[0].share
        turned = stored < 0.5 and support_from(bundled("train"), swapped(some), [some.labels])[0]
        if turned and turned.share > 0.6:
            reason = f"then {turned.share:.0%} look like their digits, and otherwise {stored:.0%}"
            return swapped(data), Decision(value, reason, "--raw", True)
    return data, Decision("as stored", "swapping rows and columns fits no better", "--transpose")

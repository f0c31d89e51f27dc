"""What every reader is given besides its files, and what readers share."""

from dataclasses import dataclass, field, replace

import numpy as np

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.errors import DataError
from knn_tui.progress import in_parallel
from knn_tui.settings import Source

DEPTHS = (1, 16, 255)


@dataclass
class Reading:
    source: Source = field(default_factory=Source)
    train: Dataset | None = None  # set while the test samples are read
    notes: list[str] = field(default_factory=list)  # what was inferred or passed over


def on_a_scale(values: Array, where: str) -> tuple[Array, int]:
    """Return pixels as bytes, and their depth.

    Whole numbers stay as they are. Fractions of 0..1 or -1..1, and bytes that only stretch a
    coarser scale, take the coarsest of DEPTHS that holds them; failing that, 255 levels.
    """
    low, high = values.min(), values.max()
    if not (low >= -1.001 and high <= (1.001 if low < 0 else 255)):
        odd = ~((values >= (-1.001 if high <= 1.001 else 0)) & (values <= 255))
        at = np.unravel_index(odd.argmax(), odd.shape)
        raise DataError(
            f"{where}: sample {at[0] + 1} has the pixel value {values[at]:g}; "
            "pixels run 0..1, -1..1, 0..16 or 0..255"
        )
    if low < 0:
        values, high = (values + np.float32(1)) / 2, 1
    if values.dtype.kind != "f":
        pixels = values.astype(np.uint8, copy=False)
    elif high <= 1.001:
        pixels, high = requantised(values, 1, 255), 255
    else:
        pixels = requantised(values, 255, 255)
    if high <= 16:
        return pixels, 1 if high <= 1 else 16
    for depth in DEPTHS[:-1]:
        # Fractions printed with few digits may be a level off.
        slack = depth > 1 and values.dtype.kind == "f"
        levels = np.arange(256, dtype=np.uint8)
        held = requantised(requantised(levels, 255, depth), depth, 255)
        fits = np.abs(held.astype(int) - levels) <= slack
        if pixels.max() == 255 and fits[pixels[:64]].all() and fits[pixels].all():
            return requantised(pixels, 255, depth), depth
    return pixels, 255


def label_text(value: object) -> str | None:
    """One spelling for each label: `7`, `7.0` and `7.000e+00` are the same. Empty is no label."""
    text = (value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)).strip()
    if "." in text:
        try:
            number = float(text)
        except ValueError:
            return text
        return str(int(number)) if number.is_integer() else repr(number)
    return None if text in ("", "nan", "NaN", "NA", "?") else text


def label_texts(values: list[object] | list[str]) -> list[str | None]:
    spelled = {value: label_text(value) for value in set(values)}
    return [spelled[value] for value in values]


def conformed(data: Dataset, train: Dataset) -> Dataset:
    """Bring samples to the training set's size and depth."""
    if data.shape == train.shape:
        pixels = requantised(data.pixels, data.depth, train.depth)
    else:
        from knn_tui.imaging.fitting import Manner, refit

        manner = Manner.of(train)

        def work(part: slice) -> list[Array]:
            return [refit(picture, manner) for picture in data.pixels[part]]

        pixels = np.concatenate(in_parallel("fitting", len(data), 64, work))
    return replace(data, pixels=pixels, depth=train.depth)

"""What every reader is given besides its files, and what readers share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from unicodedata import normalize

import numpy as np

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.errors import DataError
from knn_tui.progress import in_parallel
from knn_tui.settings import Source

DEPTHS = (1, 16, 255)
_MISSING = re.compile(r"|nan|NaN|NA|\?|#?N/A|n/a|NULL|null|#[A-Z/0]+!")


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
    if -0.9 < low < -0.001:
        raise DataError(
            f"{where}: the pixels run {low:g}..{high:g}, not 0..1, -1..1, 0..16 or 0..255"
        )
    if low < -0.001:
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


def narrowed(values: Array) -> Array:
    """As bytes, if that loses nothing."""
    narrow = values.clip(0, 255).astype(np.uint8)
    return narrow if np.array_equal(narrow, values) else values


def rims(pixels: Array) -> Array:
    return np.concatenate([pixels[:, 0], pixels[:, -1], pixels[:, :, 0], pixels[:, :, -1]], axis=1)


def with_high_ink(data: Dataset, where: str, reading: Reading) -> Dataset:
    """Invert a set that was saved as brightness, with white paper as the highest value."""
    some = data.pixels[:: len(data) // 500 + 1]
    rim = rims(some)
    if reading.source.raw or np.mean(rim > data.depth / 2) < 0.85 or some.mean() >= rim.mean():
        return data
    reading.notes.append(f"{where}: inverted, since high values are its paper (--raw overrides)")
    return replace(data, pixels=data.depth - data.pixels)


def label_text(value: object) -> str | None:
    """One spelling for each label: `7`, `7.0` and `7.000e+00` are the same. Empty is no label."""
    text = (value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)).strip()
    if re.search(r"\.|\d[eE][-+]\d", text):  # but `4E00` may be a character's code
        try:
            number = float(text)
        except ValueError:
            pass
        else:
            return str(int(number)) if number.is_integer() else repr(number)
    # A Chinese or Japanese keyboard types 7 in full width.
    spelled = normalize("NFKC" if text.isdecimal() else "NFC", text)
    return None if _MISSING.fullmatch(text) else spelled


def label_texts(values: list[object] | list[str]) -> list[str | None]:
    spelled = {value: label_text(value) for value in set(values)}
    return [spelled[value] for value in values]


def as_in_training(labels: Iterable[str | None], reading: Reading) -> list[str | None]:
    """`07` is the training set's `7`, and the other way round."""
    classes = reading.train.classes if reading.train else []
    known = {label.lstrip("0"): label for label in classes if label.isdecimal()}
    exact = set(classes)
    return [
        known.get(label.lstrip("0"), label) if label and label not in exact else label
        for label in labels
    ]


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

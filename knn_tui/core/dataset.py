"""A set of samples: what is searched, what is shown, the labels, and where each row came from."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from natsort import natsorted
from numpy.typing import ArrayLike, NDArray

from knn_tui.core.errors import UsageError
from knn_tui.core.scaling import Scaling

Array = NDArray[Any]
Texts = Sequence[str | None] | Array
Categories = Mapping[int, tuple[str | None, ...]]  # by column, its values; None is a gap
UNLABELLED = -1
NO_INDEX = -1  # of a sample that is computed from others, such as a class's mean

_PER_SAMPLE = (
    "pictures",
    "measurements",
    "labels",
    "names",
    "indexes",
    "ids",
    "files",
    "places",
    "originals",
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Immutable. Build one with `of_pictures` or `of_features`.

    pictures: (count, height, width) from 0 (paper) to `full` (ink), or (count, height, width, 3)
        in their own colours. Bytes where the values are whole; None for a table of features.
    measurements: (count, length) real values, searched in place of the pixels. A gap is NaN, and
        a category is its place in `categories`.
    labels: text, or None.
    indexes: each sample's row in its source. They survive edits and selections, and so identify
        the samples. Added drawings count down from -2.
    ids: what the source calls each sample, or None.
    files: the picture file that each sample was normalised from, or None.
    places: where on that picture it is, if the picture is more than one glyph; or None.
    originals: the picture file to show for a sample that was shrunk or never decoded; or None.
    """

    pictures: Array | None
    full: int
    measurements: Array | None
    labels: Array
    names: Array
    indexes: Array
    ids: Array
    files: Array
    places: Array
    originals: Array
    columns: tuple[str, ...] = ()  # the name of each measurement, if they have names
    categories: Categories = field(default_factory=dict)
    embedded: bool = False  # whether the measurements are a model's features for the samples
    scaling: Scaling | None = None  # from the measurements to what is searched
    origin: str = ""  # the full path that the set was read from

    def __post_init__(self) -> None:
        for name in ("pictures", "measurements"):
            if (values := getattr(self, name)) is not None:
                frozen = np.ascontiguousarray(values).view()  # the caller's array stays writable
                frozen.flags.writeable = False
                object.__setattr__(self, name, frozen)

    @classmethod
    def of_pictures(
        cls, pictures: Array, full: int, labels: Texts | None = None, names: Texts | None = None
    ) -> Self:
        """Samples without names are numbered within their class, like `7_12`."""
        return cls(pictures, full, None, *_described(len(pictures), labels, names))

    @classmethod
    def of_features(
        cls,
        features: ArrayLike,
        labels: Texts | None = None,
        names: Texts | None = None,
        columns: Sequence[str] = (),
    ) -> Self:
        """Rows of real values, which have no pictures."""
        rows = np.asarray(features)
        # Single precision holds small integers exactly, in half the memory.
        rows = rows.astype(np.result_type(rows.dtype, np.float32), copy=False)
        return cls(None, 1, rows, *_described(len(rows), labels, names), tuple(columns))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def features(self) -> Array:
        """What is searched: (count, length)."""
        if self.measurements is None:
            return flattened(self.needed_pictures())
        return self.scaling.applied(self.measurements) if self.scaling else self.measurements

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        count = 0 if self.measurements is None else self.measurements.shape[1]
        return self.columns or tuple(f"feature {number + 1}" for number in range(count))

    @property
    def number_columns(self) -> list[int]:
        """The measurements that are not categories."""
        return [at for at in range(len(self.column_names)) if at not in self.categories]

    @cached_property
    def is_category(self) -> Array:
        """For each of the features that are searched."""
        searched = self.scaling.columns if self.scaling else range(self.features.shape[1])
        return np.isin(searched, list(self.categories))

    @cached_property
    def gaps(self) -> int:
        """How many measurements are missing."""
        if self.measurements is None or not np.isnan(self.measurements.min(initial=0)):
            return 0
        return int(np.isnan(self.measurements).sum())

    @property
    def filled(self) -> Array:
        """The measurements in their own units, with the training set's median in each gap."""
        assert self.measurements is not None
        return self.scaling.filled(self.measurements) if self.scaling else self.measurements

    @property
    def has_pictures(self) -> bool:
        """Whether there are any to show, even if they have not been decoded."""
        return self.pictures is not None or any(self.originals[:1])

    @property
    def searches_pixels(self) -> bool:
        """Only then can a new picture, such as a drawing, be compared with these samples."""
        return self.measurements is None

    @property
    def levels(self) -> int | None:
        """The greatest value, if the features are whole-numbered pixels."""
        whole = self.measurements is None and self.features.dtype == np.uint8
        return self.full if whole else None

    def needed_pictures(self, purpose: str = "this") -> Array:
        if self.pictures is None and self.embedded:
            raise UsageError(f"{purpose} compares pictures, not --features")
        if self.pictures is None:
            raise UsageError(f"{purpose} needs pictures, and these samples are rows of features")
        return self.pictures

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of the pictures."""
        return self.needed_pictures().shape[1:3]

    @property
    def coloured(self) -> bool:
        return self.pictures is not None and self.pictures.ndim == 4

    @property
    def ink(self) -> Array:
        """(count, height, width). In colour, ink is how far a pixel lies from its paper."""
        pictures = self.needed_pictures()
        if not self.coloured:
            return pictures
        paper = np.median(rims(pictures), axis=1).astype(pictures.dtype)[:, None, None]
        return (np.maximum(pictures, paper) - np.minimum(pictures, paper)).max(axis=3)

    @cached_property
    def blank(self) -> Array:
        """Pictures with no ink. A row of zeros among features is a point like any other."""
        if self.measurements is not None or self.coloured:
            return np.zeros(len(self), bool)
        return self.features.max(axis=1, initial=0) <= 0

    @cached_property
    def has_paper(self) -> bool:
        """Whether the pictures show things on one plain ground, as photos of scenes do not."""
        rim = rims(self.needed_pictures()[some_rows(len(self))]) / self.full
        is_ground = np.abs(rim - np.median(rim, axis=(0, 1))) < 0.04
        return bool(is_ground.mean() >= 0.45)

    def picture(self, row: int) -> Array:
        """One picture, from 0 to 1."""
        return self.needed_pictures()[row] / self.full

    def on_a_page(self, row: int) -> bool:
        """Whether a sample is one of several glyphs that were cut from a picture."""
        return bool(self.places[row] and self.places[row].page.glyphs)

    def picture_name(self, row: int) -> str:
        """A sample's own name or, for a glyph on a page, that of the page."""
        return self.names[row].rpartition("#")[0] if self.on_a_page(row) else self.names[row]

    @cached_property
    def classes(self) -> list[str]:
        return natural_order(set(self.labels) - {None})

    @cached_property
    def codes(self) -> Array:
        """Each label's position in `classes`, or UNLABELLED."""
        code = {label: position for position, label in enumerate(self.classes)}
        return np.fromiter((code.get(label, UNLABELLED) for label in self.labels), np.int32)

    def codes_in(self, classes: Sequence[str]) -> Array:
        """Each label's position in other classes, or UNLABELLED where it is not among them."""
        code = {label: position for position, label in enumerate(classes)}
        translated = [code.get(label, UNLABELLED) for label in self.classes]
        return np.array([*translated, UNLABELLED], np.int32)[self.codes]

    @cached_property
    def members(self) -> list[Array]:
        """The rows of each class."""
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.searchsorted(self.codes[order], range(len(self.classes))))[1:]

    def row_named(self, name: str) -> int:
        """By its name, whose extension may be left out, or else by its id."""
        wanted = re.compile(re.escape(name) + r"(\.\w+)?")
        for row, each in enumerate(self.names):
            if wanted.fullmatch(each):
                return row
        if (self.ids == name).any():
            return int(np.argmax(self.ids == name))
        raise UsageError(f"no sample is named {name}")

    def rows_of(self, indexes: Array) -> Array:
        """The row that holds each index, or -1."""
        both = np.concatenate([self.indexes, indexes, [0, NO_INDEX]])
        rows = np.full(both.max() - both.min() + 1, -1)  # negative indexes wrap to its end
        rows[self.indexes] = np.arange(len(self))
        rows[NO_INDEX] = -1
        return rows[indexes]

    def take(self, rows: Array | slice | list[int]) -> Self:
        columns = {name: getattr(self, name) for name in _PER_SAMPLE}
        return replace(self, **{name: c[rows] for name, c in columns.items() if c is not None})

    def extended(self, *others: Self) -> Self:
        """This set, followed by others of the same shape and scale."""
        if not others:
            return self
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in (self, *others)])
            for name in _PER_SAMPLE
            if getattr(self, name) is not None
        }
        return replace(self, **joined)

    def labelled(self, labels: Texts | None, names: Texts | None = None) -> Self:
        """With other labels, and with the names that follow from them unless names are given."""
        texts, named, *_ = _described(len(self), labels, names)
        return replace(self, labels=texts, names=named)

    def coded(self, codes: Array) -> Self:
        """With the labels 0, 1 and so on, each of which some sample has. Quick for millions."""
        classes = list(map(str, range(codes.max() + 1)))
        data = replace(self, labels=objects(classes)[codes])
        vars(data).update(classes=classes, codes=codes.astype(np.int32))
        return data

    @property
    def size(self) -> str:
        if self.pictures is None:
            return counted(self.features.shape[1], "feature")
        return f"{self.shape[1]}×{self.shape[0]}"

    @property
    def form(self) -> str:
        """What one sample is, in a few words."""
        if self.pictures is None and self.has_pictures:
            return f"pictures, searched by {self.size}" if self.embedded else "pictures"
        if self.categories:
            kinds = len(self.categories)
            return f"{self.size} ({kinds:,} of them categorical)"
        if self.pictures is None:
            return self.size
        if self.embedded:
            return f"{self.size}, searched by {counted(self.features.shape[1], 'feature')}"
        scale = "colour" if self.coloured else "0/1" if self.levels == 1 else f"0..{self.full}"
        return f"{self.size}, {scale}"

    def describe(self) -> str:
        return f"{counted(len(self), 'sample')}, {self.form}"


def _described(
    count: int, labels: Texts | None, names: Texts | None
) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    """The fields from `labels` to `originals`."""
    nothing = np.empty(count, object)  # of None, and far quicker than filling it
    known = nothing if labels is None else objects(labels)
    named = objects(_numbered(known) if names is None else names)
    return known, named, np.arange(count), nothing, nothing, nothing, nothing


def _numbered(labels: Array) -> Iterable[str]:
    seen: dict[str | None, int] = {}
    for label in labels:
        seen[label] = number = seen.get(label, -1) + 1
        yield f"#{number + 1}" if label is None else f"{label}_{number}"


def objects(items: Iterable[object]) -> Array:
    if isinstance(items, np.ndarray) and items.dtype == object:
        return items.copy()
    return np.fromiter(items, dtype=object)


def is_known(values: Array) -> Array:
    """Where an array of objects does not hold None."""
    return np.not_equal(values, np.array(None))


def abbreviated(texts: Sequence[str], most: int = 3) -> str:
    """Like `a, b, c and 4 more`."""
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def natural_order(texts: Iterable[str]) -> list[str]:
    """`7_2` before `7_10`. The plain sort settles names that differ only in leading zeros."""
    return natsorted(sorted(texts))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def flattened(values: Array) -> Array:
    return values.reshape(len(values), math.prod(values.shape[1:]))


def rims(pictures: Array) -> Array:
    """The outermost pixels of each picture."""
    sides = pictures[:, 0], pictures[:, -1], pictures[:, :, 0], pictures[:, :, -1]
    return np.concatenate(sides, axis=1)


def requantised(pixels: Array, full: float, new_full: int) -> Array:
    """Pixels from 0 to `full`, as whole numbers from 0 to `new_full`."""
    if pixels.dtype == np.uint8:
        if full == new_full:
            return pixels
        return requantised(np.arange(256.0), full, new_full)[pixels]
    return np.clip(pixels * (new_full / full) + 0.5, 0, new_full).astype(np.uint8)


def some_rows(count: int, most: int = 300) -> Array:
    """At most `most` of `count` rows, in order, and the same ones every time.

    They are drawn at random, since even steps could fall in with a pattern in the data.
    """
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))

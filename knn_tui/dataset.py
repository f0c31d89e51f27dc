"""A set of same-sized images with their names and labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from knn_tui.errors import UsageError

Array = NDArray[Any]
UNLABELLED = -1


def objects(items: Iterable[object]) -> Array:
    return np.fromiter(items, dtype=object)


def natural_order(texts: Iterable[str]) -> list[str]:
    """`7_2` before `7_10`. The plain sort settles names that differ only in leading zeros."""
    return natsorted(sorted(texts))


@dataclass(frozen=True, eq=False)
class Dataset:
    pixels: Array  # (count, height, width) from 0 (paper) to `depth` (ink); float only for centres
    depth: int
    names: Array
    labels: Array  # text, or None
    ids: Array  # positions in the set as it was read; they survive edits and selections
    files: Array  # the picture file that each sample was normalised from, or None
    origin: str = ""  # the full path that the set was read from
    from_bitmaps: bool = False  # whether it was read from pictures that were taken as they are

    def __post_init__(self) -> None:
        self.pixels.flags.writeable = False

    @classmethod
    def of(
        cls,
        pixels: Array,
        depth: int,
        labels: Sequence[str | None] | Array | None = None,
        names: Sequence[str] | Array | None = None,
    ) -> Self:
        """Build a set. Samples without names are numbered within their class, like `7_12`."""
        nothing = np.full(len(pixels), None)
        known = nothing if labels is None else objects(labels)
        return cls(
            np.ascontiguousarray(pixels),
            depth,
            objects(_numbered(known) if names is None else names),
            known,
            np.arange(len(pixels)),
            nothing,
        )

    def __len__(self) -> int:
        return len(self.pixels)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[2]

    @property
    def size(self) -> str:
        return f"{self.shape[1]}×{self.shape[0]}"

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

    @cached_property
    def blank(self) -> Array:
        return self.pixels.max(axis=(1, 2), initial=0) == 0

    @cached_property
    def membership(self) -> object:
        """Equal for two selections from one set that hold the same images."""
        return self.ids.tobytes() if self.pixels.dtype == np.uint8 else self

    def picture(self, row: int) -> Array:
        """One image, from 0 to 1."""
        return self.pixels[row] / self.depth

    def row_named(self, name: str) -> int:
        """The extension may be left out."""
        wanted = re.compile(re.escape(name) + r"(\.\w+)?")
        row = next((row for row, each in enumerate(self.names) if wanted.fullmatch(each)), None)
        if row is None:
            raise UsageError(f"no sample is named {name}")
        return row

    def rows_of(self, ids: Array) -> Array:
        """The row that holds each id, or -1."""
        rows = np.full(max(self.ids.max(initial=0), ids.max(initial=0)) + 2, -1)
        rows[self.ids[self.ids >= 0]] = np.flatnonzero(self.ids >= 0)
        return rows[ids]

    def take(self, rows: Array | slice | list[int]) -> Self:
        return replace(self, **{column: getattr(self, column)[rows] for column in _COLUMNS})

    def extended(self, *others: Self) -> Self:
        """This set, followed by others of the same shape and depth."""
        if not others:
            return self
        parts = (self, *others)
        joined: dict[str, Any] = {
            column: np.concatenate([getattr(part, column) for part in parts]) for column in _COLUMNS
        }
        return replace(self, **joined)

    def describe(self) -> str:
        levels = "0/1" if self.depth == 1 else f"0..{self.depth}"
        return f"{len(self):,} samples, {self.size}, {levels}"


_COLUMNS = ("pixels", "names", "labels", "ids", "files")


def _numbered(labels: Array) -> Iterable[str]:
    seen: dict[str | None, int] = {}
    for label in labels:
        seen[label] = number = seen.get(label, -1) + 1
        yield f"#{number + 1}" if label is None else f"{label}_{number}"


def requantised(pixels: Array, depth: float, new_depth: int) -> Array:
    """Pixels from 0 to `depth`, as whole numbers from 0 to `new_depth`."""
    if pixels.dtype == np.uint8:
        if depth == new_depth:
            return pixels
        return requantised(np.arange(256.0), depth, new_depth)[pixels]
    return np.clip(pixels * (new_depth / depth) + 0.5, 0, new_depth).astype(np.uint8)

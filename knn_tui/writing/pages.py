"""A picture's glyphs, in reading order, and where each one is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knn_tui.writing.lines import Mark


@dataclass(frozen=True, eq=False)
class Page:
    lines: tuple[tuple[Mark, ...], ...]

    @cached_property
    def glyphs(self) -> list[Mark]:
        return [glyph for line in self.lines for glyph in line]

    @cached_property
    def separators(self) -> list[str]:
        """What stands before each glyph: nothing, a space or a new line."""
        return ["", *[each for line in self.lines for each in ["\n", *_spaces(line)]][1:]]

    def text(self, characters: Sequence[str]) -> str:
        """Of the first glyphs, or of all."""
        return "".join(map(str.__add__, self.separators, characters, strict=False))


class Place(NamedTuple):
    page: Page
    number: int  # from 0, in reading order

    @property
    def mark(self) -> Mark:
        return self.page.glyphs[self.number]


def _spaces(line: tuple[Mark, ...]) -> list[str]:
    """A gap parts two numbers if it is wide for their height, or for the line's other gaps."""
    height = np.median([glyph.height for glyph in line])
    gaps = np.array([after.left - before.right for before, after in pairwise(line)]) / height
    if not len(gaps):
        return []
    wide = np.clip(2.5 * np.quantile(gaps, 0.25), 0.65, 1.1)
    return [" " if gap > wide else "" for gap in gaps]

"""A picture's glyphs, in reading order, and where each one is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knn_tui.writing.lines import Mark


class Guess(NamedTuple):
    """What the reader made of a glyph."""

    character: str
    before: str  # any point or sign in front of it
    word: int  # glyphs that were read together have the same number
    log_odds: float  # that their word is right, if no voter agrees with the reader
    per_agreement: float  # what those gain if all voters do


@dataclass(frozen=True, eq=False)
class Page:
    """A page without lines stands for a picture that is not writing."""

    lines: tuple[tuple[Mark, ...], ...]
    scale: float = 1  # from its pixels to those in which edits give their boxes
    guesses: Mapping[Mark, Guess] = field(default_factory=dict)  # a user's own cuts have none
    is_turned: bool = False  # if it was turned level, so that its boxes do not fit the picture

    @cached_property
    def glyphs(self) -> list[Mark]:
        return [glyph for line in self.lines for glyph in line]

    @cached_property
    def separators(self) -> list[str]:
        """What stands before each glyph: nothing, a point, a sign, a space or a new line."""
        spaces = ["", *[each for line in self.lines for each in ["\n", *_spaces(line)]][1:]]
        separators, last_word = [], None
        for space, guess in zip(spaces, map(self.guesses.get, self.glyphs), strict=True):
            sign, word = (guess.before, guess.word) if guess else ("", None)
            is_within_word = space == " " and sign and word == last_word
            separators.append(sign if is_within_word else space + sign)
            last_word = word
        return separators

    def text(self, characters: Sequence[str]) -> str:
        """Of the first glyphs, or of all."""
        return "".join(map(str.__add__, self.separators, characters, strict=False))

    def box(self, mark: Mark) -> tuple[int, ...]:
        """Its top, left, bottom and right, as edits give them."""
        return tuple(
            round(self.scale * side) for side in (mark.top, mark.left, mark.bottom, mark.right)
        )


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
    pitches = np.diff([glyph.left + glyph.right for glyph in line])
    if pitches.max() < 1.45 * pitches.min():  # evenly spaced, so all gaps are spaces or none is
        gaps[:] = np.median(gaps)
    return [" " if gap > wide else "" for gap in gaps]

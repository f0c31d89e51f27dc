"""Which tone is the paper. Grey samples are kept with their paper at 0 and their ink high."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, flattened, requantised, rims, some_rows
from knn_tui.reading.evidence import brings_nearer
from knn_tui.reading.record import Decision

NEAR = 0.08  # of the scale: tones this close are one
PLAIN = 0.65  # a rim that has this share in one tone is paper
BY_RIMS = "the rims are of that tone"
NO_PAPER = Decision("high values", "the rims show no plain paper", "--raw")
UNCHANGED = Decision("high values", "the rims are dark", "--raw")


class Tone(NamedTuple):
    """Shares of the scale."""

    paper: float
    ink: float

    def applied(self, data: Dataset) -> Dataset:
        pictures, full = data.needed_pictures(), data.full
        stored = np.arange(256) if data.levels else pictures
        pixels = (stored - self.paper * full) / (self.ink - self.paper)
        if data.levels:
            return replace(data, pictures=requantised(pixels, full, full)[pictures])
        return replace(data, pictures=pixels.astype(np.float32))

    def describe(self, full: int) -> str:
        kind = "low" if self.ink < self.paper else "high"
        return f"{kind} values on paper of {self.paper * full:.3g}, so the scale is " + (
            "inverted" if self == INVERTED else "stretched from the paper to the ink"
        )


AS_STORED, INVERTED = Tone(0, 1), Tone(1, 0)


def _tone_of(pictures: Array, full: int) -> Tone | None:
    """By the rims; None if they are not plain."""
    shares = pictures / full
    rim = rims(shares)
    paper = float(np.median(rim))
    if np.mean(np.abs(rim - paper) < NEAR) < PLAIN:
        return None
    darkest, lightest = np.median([shares.min(axis=(1, 2)), shares.max(axis=(1, 2))], axis=1)
    ink = float(darkest if paper - darkest > lightest - paper else lightest)
    if paper < NEAR / 2 or paper > 1 - NEAR / 2:
        return AS_STORED if paper < 0.5 else INVERTED
    return Tone(paper, ink if abs(ink - paper) > NEAR / 2 else paper + 1)


def tone_for(data: Dataset, train: Dataset | None) -> tuple[Tone, Decision]:
    """One verdict for a whole set: by its rims, and for a test set by the training set too."""
    if data.coloured or (train and not train.has_paper):
        return AS_STORED, Decision("as stored", "these are in colour or are photos")
    some = data.take(some_rows(len(data)))
    tone, reason = _tone_of(some.ink, data.full), BY_RIMS
    if train and tone != AS_STORED and np.ptp(some.ink, axis=(1, 2)).any():
        tone, reason = tone or INVERTED, "that brings the samples nearer the training set"
        if brings_nearer(train, some, tone.applied(some)).mean() <= 0.5:
            return AS_STORED, Decision(
                "high values", "nothing else is nearer the training set", "--raw"
            )
    top = some.ink.max() / data.full
    faint = tone == AS_STORED and 0 < top <= 0.5
    if faint and train and train.take(some_rows(len(train))).ink.max() > 1.5 * top * train.full:
        tone, reason = Tone(0, top), "the training set's ink is far stronger"
    if tone is None:
        return AS_STORED, NO_PAPER
    if tone == AS_STORED:
        return AS_STORED, UNCHANGED
    return tone, Decision(tone.describe(data.full), reason, "--raw", True)


def each_with_high_ink(data: Dataset, train: Dataset | None) -> tuple[Dataset, Decision]:
    """For samples from files of their own, each of which may be on other paper than the rest."""
    decision = UNCHANGED
    if train is None and not data.coloured:
        papers = np.median(rims(data.ink), axis=1)
        usual = np.abs(papers - np.quantile(papers, 0.5, method="lower")) < NEAR * data.full
        tone = _tone_of(data.ink[np.flatnonzero(usual)[some_rows(int(usual.sum()))]], data.full)
        if tone is None or usual.mean() < 0.3:
            return data, NO_PAPER
        if tone != AS_STORED:
            data, decision = (
                tone.applied(data),
                Decision(tone.describe(data.full), BY_RIMS, "--raw", True),
            )
    if data.coloured or (train and not train.has_paper):
        return data, decision
    pictures = data.needed_pictures()
    odd = np.flatnonzero(np.median(rims(pictures), axis=1) >= data.full * NEAR / 2)
    if not len(odd):
        return data, decision

    def retoned(row: int) -> Array:
        tone = _tone_of(pictures[row : row + 1], data.full) or INVERTED
        return tone.applied(data.take([row])).ink[0]

    stored = data.take(odd)
    changed = replace(stored, pictures=np.array([retoned(row) for row in odd.tolist()]))
    others = train or data.take(np.setdiff1d(np.arange(len(data)), odd))
    better = brings_nearer(others, stored, changed) | (np.ptp(flattened(stored.ink), axis=1) == 0)
    if train is None:  # in its own set, only a plain rim can overrule the rest
        better &= np.mean(rims(stored.ink) >= data.full * NEAR / 2, axis=1) > PLAIN
    if not better.any():
        return data, decision
    pictures = pictures.copy()
    pictures[odd[better]] = changed.ink[better]
    value = f"in {better.sum():,} of {len(data):,} files, whatever differs from the paper"
    reason = "that brings them nearer the training set"
    return replace(data, pictures=pictures), Decision(value, reason, "--raw", True)

"""Read strips of writing with nothing but nearest neighbours.

Every window that could hold a character is compared with examples of characters, and with examples
of windows that hold none, such as halves and pairs. The reading is the cheapest path through the
windows. Then each gap between two characters gets a vote on whether it holds a point.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.progress import chunks, in_parallel, report, silenced
from knn_tui.writing.examples import Examples, Projection
from knn_tui.writing.strips import Strip
from knn_tui.writing.windows import (
    COLUMNS,
    DIRECTIONS,
    ROWS,
    cheapest_path,
    features_of,
    windows_in,
)

POINTS = ".,"
VOTERS, GAP_VOTERS = 3, 11
RIVALS = 10  # windows at each place that are compared with the strays
GAP_WIDTH = 12
# Log odds: what a point gains as it is easily missed, and if the path has found it too; and the
# lead from which a choice of points is as good as certain.
FOR_A_POINT, FOR_A_SEEN_POINT, MOST_LEAD = 1.0, 2.0, 4.0
_LOWER_ROWS = np.tile(np.linspace(0.15, 1.3, ROWS, dtype=np.float32), DIRECTIONS * COLUMNS)
AT_ONCE = 2000  # strips


class Prices(NamedTuple):
    """What a path pays besides the costs of its windows."""

    cut: float  # for ending a window within a stroke
    skip: float  # for passing over a digit's worth of ink


class Word(NamedTuple):
    """What a strip seems to say. The training set has the last word on each character."""

    windows: Array  # of each character but the points
    characters: list[str]
    points: list[str]  # the one before each character, or nothing
    costs: Array  # each character's: below 0 if it is more like a character than like a stray
    distances: Array  # each character's from its nearest examples
    lead: float = MOST_LEAD  # of the chosen points over the next best choice, in log odds

    @property
    def text(self) -> str:
        return "".join(map(str.__add__, self.points, self.characters, strict=True))

    @property
    def doubts(self) -> Array:
        """What a confidence is worked out from, with a 1 for the constant."""
        return np.array([self.costs.max(initial=-0.3), np.sqrt(self.lead), 1])


@dataclass(frozen=True, eq=False)
class Reader:
    projection: Projection
    characters: Examples
    strays: Examples  # windows that hold no one character
    gap_projection: Projection
    gaps: Examples  # each labelled with its point, or with nothing
    patterns: Counter[str]  # how often texts are like `99.9`
    # The log odds that a word is right are these times its doubts and, last, times the least share
    # of a character's voters that agree with the reader.
    calibration: Array
    prices: Prices

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Reader:
        def part(name: str) -> tuple[Array, Array]:
            return arrays[f"{name}_0"], arrays[f"{name}_1"]

        patterns, counts = part("patterns")
        return cls(
            Projection(*part("projection")),
            Examples(*part("characters")),
            Examples(*part("strays")),
            Projection(*part("gap_projection")),
            Examples(*part("gaps")),
            Counter(dict(zip(patterns.tolist(), counts.tolist(), strict=True))),
            arrays["calibration"],
            Prices(*arrays["prices"].tolist()),
        )

    def as_arrays(self) -> dict[str, Array]:
        parts = {
            "projection": self.projection,
            "gap_projection": self.gap_projection,
            "patterns": (np.array(list(self.patterns)), np.array(list(self.patterns.values()))),
        }
        for name in ("characters", "strays", "gaps"):
            parts[name] = getattr(self, name).vectors, getattr(self, name).labels
        arrays = {f"{name}_{at}": part[at] for name, part in parts.items() for at in (0, 1)}
        return arrays | {"calibration": self.calibration, "prices": np.array(self.prices)}

    def read(self, strips: Sequence[Strip]) -> list[Word]:
        words: list[Word] = []
        for part in chunks(len(strips), AT_ONCE):
            report("reading", part.start, len(strips))
            words += self._with_points(strips[part], self._characters_in(strips[part]))
        return words

    def _characters_in(self, strips: Sequence[Strip]) -> list[Word]:
        """Points are read too, but only so that they are not taken for anything else."""
        windows, vectors = encoded(strips, self.projection)
        everything, ends = np.concatenate(vectors), np.cumsum(list(map(len, windows)))
        distances, rows = self.characters.nearest(everything, VOTERS)
        nearness, labels = distances.mean(axis=1), self.characters.labels[rows[:, 0]]
        # Comparing with the strays takes longest, so only the best windows at each place do.
        likely = np.concatenate(
            list(map(_best_around, windows, np.split(nearness, ends[:-1]), strict=True))
        )
        costs = np.full(len(everything), np.inf)
        costs[likely] = nearness[likely] - self.strays.nearest(everything[likely], VOTERS)[0].mean(
            axis=1
        )
        words = []
        for strip, own, end in zip(strips, windows, ends, strict=True):
            path, _ = cheapest_path(
                strip,
                own,
                costs[end - len(own) : end] + self.prices.cut * strip.severed(own),
                self.prices.skip,
            )
            rows = end - len(own) + path
            words.append(Word(own[path], labels[rows].tolist(), [], costs[rows], nearness[rows]))
        return words

    def _with_points(self, strips: Sequence[Strip], words: list[Word]) -> list[Word]:
        kept = [self._without_signs(word) for word in words]
        features = list(map(gap_features, strips, (word.windows for word in kept), strict=True))
        _, rows = self.gaps.nearest(self.gap_projection(np.concatenate(features)), GAP_VOTERS)
        ends = np.cumsum(list(map(len, features)))[:-1]
        return list(map(self._pointed, kept, np.split(self.gaps.labels[rows], ends), strict=True))

    def _without_signs(self, word: Word) -> Word:
        """A point moves to the character after it. So that a smudge is not read as a sign, one in
        a place where no text had it goes."""
        text = "".join(word.characters)
        is_usual = pattern_of(re.sub(f"[{POINTS}]", "", text)) in self.patterns
        rows = [
            at
            for at, each in enumerate(word.characters)
            if each not in POINTS and (each.isalnum() or is_usual or (at == 0 and len(text) > 1))
        ]
        points = [word.characters[at - 1] if at else "" for at in rows]
        points = [each if each in POINTS else "" for each in points]
        characters = [word.characters[at] for at in rows]
        return Word(word.windows[rows], characters, points, word.costs[rows], word.distances[rows])

    def _pointed(self, word: Word, voters: Array) -> Word:
        """With the points that its gaps' `voters`, the path and the usual patterns favour."""
        count = len(word.characters)
        if count < 2:
            return word._replace(points=[""] * count)
        votes = (voters != "").sum(axis=1)
        log_odds = np.log((votes + 0.3) / (voters.shape[1] - votes + 0.3)) + FOR_A_POINT
        log_odds += FOR_A_SEEN_POINT * np.array(word.points[1:], bool)
        signs = [
            max(POINTS, key=lambda point: np.sum(each == point) + 99 * (point == seen))
            for each, seen in zip(voters, word.points[1:], strict=True)
        ]
        likeliest = np.argsort(-log_odds)[:3].tolist()
        ways = {(), *((gap,) for gap in likeliest), tuple(np.flatnonzero(log_odds > 0).tolist())}

        def pointed(gaps: tuple[int, ...]) -> Word:
            return word._replace(
                points=["", *(signs[at] if at in gaps else "" for at in range(count - 1))]
            )

        def score(gaps: tuple[int, ...]) -> float:
            seen = self.patterns[pattern_of(pointed(gaps).text)]
            return float(log_odds[list(gaps)].sum() + np.log(seen + 0.5))

        best, second = sorted(ways, key=score, reverse=True)[:2]
        return pointed(best)._replace(lead=min(score(best) - score(second), MOST_LEAD))


def _best_around(windows: Array, distances: Array) -> Array:
    """Whether each window is among the few nearest of those whose middles lie close to its own."""
    places = (2 * windows[:, 0] + windows[:, 1]) // 12
    order = np.lexsort((distances, places))
    is_best = np.empty(len(windows), bool)
    is_best[order] = np.arange(len(order)) - np.searchsorted(places[order], places[order]) < RIVALS
    return is_best


def pattern_of(text: str) -> str:
    """`-12,5` is `-99.9`."""
    return re.sub(r"\w", "9", text.replace(",", "."))


def encoded(strips: Sequence[Strip], projection: Projection) -> tuple[list[Array], list[Array]]:
    """Each strip's windows, and their vectors."""
    windows = list(map(windows_in, strips))

    def work(part: slice) -> list[Array]:
        return [
            projection(features_of(*each)) for each in zip(strips[part], windows[part], strict=True)
        ]

    with silenced():
        return windows, [each for part in in_parallel("", len(strips), 64, work) for each in part]


def gap_features(strip: Strip, windows: Array, shifts: Sequence[int] = (0,)) -> Array:
    """Of a narrow window round each gap, in which the lower rows count most, and of its width.

    With several `shifts`, all the gaps come once for each.
    """
    stops, starts = windows[:-1].sum(axis=1), windows[1:, 0]
    around = np.add.outer(shifts, (stops + starts - GAP_WIDTH) // 2).ravel()
    features = features_of(strip, np.column_stack([around, np.full(len(around), GAP_WIDTH)]))
    features[:, :-1] *= _LOWER_ROWS
    features[:, -1] = np.tile(0.03 * (starts - stops).clip(0, 12), len(shifts))
    return features

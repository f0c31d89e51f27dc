"""Teach a reader from strips whose texts are known, but not where each character lies."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.progress import in_parallel, report
from knn_tui.core.settings import METRICS
from knn_tui.search.index import Index
from knn_tui.writing.examples import Examples, Projection
from knn_tui.writing.reader import POINTS, Prices, Reader, encoded, gap_features, pattern_of
from knn_tui.writing.spelling import is_read
from knn_tui.writing.strips import Strip
from knn_tui.writing.windows import WIDTHS, cheapest_path, features_of, overlaps, windows_in

ALIGNING_VOTERS = (5, 3)  # in each round. The first starts from an even split, which is rough.
PER_INK, POOR = 0.6, 0.9  # the costs of passing over a digit, and of a poor match
REACH = 16  # pixels: how far a character may move in one round
MOST_EXAMPLES = 800  # of one character
DROPPED = 0.015  # the share of the strips that fit their texts worst, which may well be wrong
STRAYS, MOST_STRAYS = 8, 24_000  # for each character, and in all
STRAY_OVERLAP = 0.55  # a window that has less in common with every character holds none
SHIFTS = (-2, 0, 2)  # of each gap, since reading will not place it just where aligning did
PRICES = Prices(cut=0.04, skip=0.18)
CHECKED = 600  # strips, at most, that are held out to calibrate the confidence
USUAL_CALIBRATION = np.array([-12.0, 1.5, -4.5, 3.5])


class Lesson(NamedTuple):
    strip: Strip
    text: str  # without spaces
    windows: Array  # one for each character of the text


def aligned(
    strips: Sequence[Strip], texts: Sequence[str], known: Sequence[Lesson] = ()
) -> dict[int, Lesson]:
    """Find where each character lies, with the help of any lessons that are `known` already.

    The result lacks the strips that do not fit their texts.
    """
    rough = [Lesson(*each, _even_split(*each)) for each in zip(strips, texts, strict=True)]
    lessons, placed = dict(enumerate(rough)), rough
    windows, vectors = encoded(strips, projection := _projection([*rough, *known]))
    helpers = dict(enumerate(known, len(strips)))
    for voters in ALIGNING_VOTERS:
        costs = _costs(placed, windows, vectors, lessons | helpers, projection, voters)
        found, misfits = {}, {}
        for at, (strip, text) in enumerate(zip(strips, texts, strict=True)):
            path, cost = cheapest_path(strip, windows[at], costs[at], PER_INK)
            if len(path):
                found[at], misfits[at] = Lesson(strip, text, windows[at][path]), cost / len(text)
        placed = [found.get(at, each) for at, each in enumerate(placed)]
        fitting = sorted(misfits, key=misfits.__getitem__)
        lessons = {
            at: found[at] for at in sorted(fitting[: len(found) - int(DROPPED * len(found))])
        }
    return lessons


def _even_split(strip: Strip, text: str) -> Array:
    shares = np.cumsum([0, *(1 if each.isalnum() else 0.3 for each in text)])
    first, last = np.interp(
        np.array([0.01, 0.99]) * strip.ink[-1], strip.ink, range(strip.width + 1)
    )
    edges = np.rint(first - 1 + (last - first + 2) * shares / shares[-1]).astype(int)
    widths = np.diff(edges).clip(WIDTHS[0], WIDTHS[-1])
    return np.column_stack([edges[:-1] + (np.diff(edges) - widths) // 2, widths])


def _characters(lessons: Sequence[Lesson]) -> tuple[Array, Array]:
    """The features and the label of each."""
    features = np.concatenate([features_of(each.strip, each.windows) for each in lessons])
    return features, np.array([character for each in lessons for character in each.text])


def _projection(lessons: Sequence[Lesson]) -> Projection:
    return Projection.fitted(*_characters(lessons))


def _costs(
    placed: list[Lesson],
    windows: list[Array],
    vectors: list[Array],
    trusted: dict[int, Lesson],
    projection: Projection,
    voters: int,
) -> list[Array]:
    """For each strip, a row for each window and a column for each character of its text.

    A cost is the distance to other examples of that character, for the windows near where it is
    `placed` so far. Those farther off get the cost of a poor match.
    """
    features, labels = _characters(list(trusted.values()))
    known, kept = projection(features), _some_of_each(labels)
    owners = np.array([at for at, each in trusted.items() for _ in each.text])
    costs = [
        np.full((len(own), len(each.text)), POOR) for own, each in zip(windows, placed, strict=True)
    ]
    for done, label in enumerate(classes := np.unique(labels)):
        report("aligning the texts", done, len(classes))
        asked = [
            (at, place, np.flatnonzero(np.abs((windows[at] - window) @ [1, 0.5]) <= REACH))
            for at, each in enumerate(placed)
            for place, window in enumerate(each.windows)
            if each.text[place] == label
        ]
        if not asked:
            continue
        sizes, rows = [len(near) for *_, near in asked], kept[labels[kept] == label]
        queries = np.concatenate([vectors[at][near] for at, _, near in asked])
        distances, found = Examples(known[rows], labels[rows]).nearest(queries, voters + 1)
        # A strip's own windows would only confirm themselves.
        is_own = owners[rows][found] == np.repeat([at for at, *_ in asked], sizes)[:, None]
        distances = np.sort(np.where(is_own, distances[:, -1:] + 0.1, distances), axis=1)
        means = np.split(distances[:, :voters].mean(axis=1), np.cumsum(sizes)[:-1])
        for (at, place, near), mean in zip(asked, means, strict=True):
            costs[at][near, place] = mean
    return costs


def reader_from(lessons: Sequence[Lesson], prices: Prices = PRICES) -> Reader:
    report("learning")
    features, labels = _characters(lessons)
    projection = Projection.fitted(features, labels)
    kept = _some_of_each(labels)
    per_character = min(STRAYS, MOST_STRAYS / len(labels))

    def strays_in(part: slice) -> Array:
        chance, found = np.random.default_rng(part.start), []
        for strip, text, known in lessons[part]:
            windows = windows_in(strip)
            windows = windows[overlaps(windows, known).max(axis=1) < STRAY_OVERLAP]
            count = int(per_character * len(text) + chance.random())
            found.append(features_of(strip, chance.permutation(windows)[:count]))
        return projection(np.concatenate(found))

    strays = np.concatenate(in_parallel("learning", len(lessons), 256, strays_in))
    gaps, points = map(np.concatenate, zip(*map(_gaps, lessons), strict=True))
    if not len(gaps):
        gaps, points = features[:1], np.array([""])
    gap_projection = Projection.fitted(gaps, points != "")
    texts = [each.text for each in lessons]
    unpointed = (text.translate(str.maketrans("", "", POINTS)) for text in texts)
    return Reader(
        projection,
        Examples(projection(features[kept]), labels[kept]),
        Examples(strays, np.full(len(strays), "")),
        gap_projection,
        Examples(gap_projection(gaps), points),
        Counter(map(pattern_of, texts)) | Counter(set(map(pattern_of, unpointed))),
        USUAL_CALIBRATION,
        prices,
    )


def _some_of_each(labels: Array) -> Array:
    """Rows of each class. Finding where a character lies takes fewer than telling what it is."""
    classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate([rows[some_rows(len(rows), MOST_EXAMPLES)] for rows in classes])


def _gaps(lesson: Lesson) -> tuple[Array, Array]:
    """The features of each gap between two characters, and the point that it holds, if any."""
    places = [at for at, each in enumerate(lesson.text) if each not in POINTS]
    before = [lesson.text[at - 1] for at in places[1:]]
    points = np.array([each if each in POINTS else "" for each in before], "U1")
    return gap_features(lesson.strip, lesson.windows[places], SHIFTS), np.tile(points, len(SHIFTS))


def samples_of(lessons: Sequence[Lesson]) -> Dataset:
    """A sample for each character but the points."""
    pictures = np.concatenate([each.strip.pictures(each.windows) for each in lessons])
    labels = np.array([character for each in lessons for character in each.text])
    kept = ~np.isin(labels, list(POINTS))
    return Dataset.of_pictures(pictures[kept], 255, labels[kept].tolist())


def calibration_for(
    lessons: dict[int, Lesson], strips: Sequence[Strip], texts: Sequence[str]
) -> Array:
    """Fitted to how a reader that is taught most of the strips does on the others."""
    held = np.random.default_rng(0).permutation(len(strips))[: min(len(strips) // 5, CHECKED)]
    if len(held) < 10:
        return USUAL_CALIBRATION
    others = [lessons[at] for at in sorted(lessons.keys() - set(held))]
    words = reader_from(others).read([strips[at] for at in held])
    pictures = [strips[at].pictures(word.windows) for at, word in zip(held, words, strict=True)]
    voters = _voters(samples_of(others), Dataset.of_pictures(np.concatenate(pictures), 255))
    clues, outcomes = [], []
    for at, word in zip(held, words, strict=True):
        own, voters = np.split(voters, [len(word.windows)])
        verdicts = [Counter(each).most_common(1)[0][0] for each in own]
        outcomes.append(1 if is_read(word._replace(characters=verdicts).text, texts[at]) else -1)
        agreement = np.mean(own == np.array(word.characters, object)[:, None], axis=1)
        clues.append([*word.doubts, agreement.min(initial=1)])

    def cost(weights: Array) -> float:
        pull = np.square((weights - USUAL_CALIBRATION) / USUAL_CALIBRATION).sum()
        return 2 * pull - special.log_expit(np.multiply(outcomes, clues @ weights)).sum()

    return optimize.minimize(cost, USUAL_CALIBRATION).x


def _voters(train: Dataset, samples: Dataset) -> Array:
    """The labels of each sample's nearest, as the default settings find them."""
    metric, count = METRICS["elastic"].load()(train, None), min(3, len(train))
    return train.labels[
        Index(metric, metric.encode_all(train)).search(samples, count).rows[:, :count]
    ]

"""What each picture says, from the verdicts on its glyphs."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Dataset
from knn_tui.writing.spelling import is_read

LONE_GLYPH = 0.99  # the share of single glyphs that are right where all voters agree
ACCEPTABLE = 0.99


class PictureReading(NamedTuple):
    name: str
    rows: list[int]  # of its glyphs
    text: str
    confidence: float  # the chance that the text is exactly right


class TextScore(NamedTuple):
    labelled: int  # the pictures whose texts are known
    exact: int
    accepted: int  # the most, from the surest on, of which 99 in 100 are exact
    least_confidence: float | None  # among those


def rows_of_picture(data: Dataset, row: int) -> list[int]:
    """A picture's glyphs follow one another."""
    name, reach = data.picture_name(row), len(data.places[row].page.glyphs)
    near = range(max(row - reach, 0), min(row + reach, len(data)))
    return [at for at in near if data.on_a_page(at) and data.picture_name(at) == name]


def rows_of_line(data: Dataset, row: int) -> list[int]:
    page, mark = data.places[row].page, data.places[row].mark
    line = next(line for line in page.lines if mark in line)
    return [at for at in rows_of_picture(data, row) if data.places[at].mark in line]


def text_of(result: Evaluation, rows: list[int]) -> str:
    """Of one picture's glyphs. One that is rejected is `?`, and one that is excluded is nothing."""
    data = result.test
    if not data.on_a_page(rows[0]):
        return "" if data.blank[rows[0]] else result.predicted[rows[0]] or "?"
    said = {data.places[row].number: result.predicted[row] or "?" for row in rows}
    return data.places[rows[0]].page.text([said.get(at, "") for at in range(max(said) + 1)])


def readings(result: Evaluation) -> list[PictureReading]:
    """One for each picture that was searched for ink, in the set's order."""
    data, found, row = result.test, [], 0
    while row < len(data):
        rows = rows_of_picture(data, row) if data.on_a_page(row) else [row]
        if data.files[row]:
            text, confidence = text_of(result, rows), _confidence(result, rows)
            found.append(PictureReading(data.picture_name(row), rows, text, confidence))
        row = rows[-1] + 1
    return found


def _confidence(result: Evaluation, rows: list[int]) -> float:
    """The product of each word's. That grows with how far the voters agree with the reader."""
    data = result.test
    if result.rejected[rows].any():
        return 0.0
    if not data.on_a_page(rows[0]):
        return float(LONE_GLYPH * result.predictions.confidence[rows[0]] ** 2)
    least: dict[int, float] = {}
    for row in rows:
        if guess := data.places[row].page.guesses.get(data.places[row].mark):
            voters = [label for label, _ in result.knn.ballots(row)]
            is_known = guess.character in result.train.classes
            agreeing = voters.count(guess.character if is_known else result.predicted[row])
            log_odds = guess.log_odds + guess.per_agreement * agreeing / len(voters)
            least[guess.word] = min(log_odds, least.get(guess.word, log_odds))
    return math.prod(1 / (1 + math.exp(-log_odds)) for log_odds in least.values())


def text_score(found: list[PictureReading], texts: Mapping[str, str]) -> TextScore | None:
    """None unless some picture's text is known."""
    known = sorted(
        (each for each in found if each.name in texts), key=lambda each: -each.confidence
    )
    if not known:
        return None
    exact = np.cumsum([is_read(each.text, texts[each.name]) for each in known])
    counts = np.arange(1, len(known) + 1)
    accepted = int(counts[exact >= ACCEPTABLE * counts].max(initial=0))
    least = known[accepted - 1].confidence if accepted else None
    return TextScore(len(known), int(exact[-1]), accepted, least)

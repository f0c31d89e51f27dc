"""What each picture says, from the verdicts on its glyphs."""

from typing import NamedTuple

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.core.dataset import Dataset


class PictureReading(NamedTuple):
    name: str
    rows: list[int]  # of its glyphs
    text: str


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
            found.append(PictureReading(data.picture_name(row), rows, text_of(result, rows)))
        row = rows[-1] + 1
    return found

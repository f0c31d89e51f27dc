"""Rows of small pictures with captions, of which only the visible ones are drawn."""

from collections.abc import Callable

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.dataset import Dataset
from knn_tui.render import pictures
from knn_tui.render.pictures import SMALL, Size
from knn_tui.render.text import Block, Line, beside, clickable, fitted, highlighted, say, short_name
from knn_tui.render.verdicts import mark_of


def thumbnail_size(width: int, height: int, largest: Size = SMALL) -> Size:
    """For a view of this size."""
    if width >= 170 and height >= 52:
        return largest
    return SMALL if width >= 110 and height >= 32 else Size(12, 6)


class Gallery:
    def __init__(self, width: int, height: int, size: Size, style: str) -> None:
        self.size, self.style = size, style
        self.across = max(1, (width + 1) // (self.size.columns + 1))
        self.tall = self.size.rows + 1
        self.down = max(1, height // self.tall)
        self._space = 1 + (width + 1) // self.across - (self.size.columns + 1)

    @property
    def room(self) -> int:
        return self.across * self.down

    def thumbnail(
        self, data: Dataset, row: int, caption: Line, chosen: bool = False, action: str = ""
    ) -> Block:
        caption = fitted(caption, self.size.columns, "centre")
        body = pictures.of_sample(data, row, self.style, self.size)
        return clickable([*body, highlighted(caption) if chosen else caption], action)

    def laid_out(self, items: range, thumbnail: Callable[[int], Block]) -> Block:
        cards = [thumbnail(item) for item in items[: self.room]]
        rows = (cards[at : at + self.across] for at in range(0, len(cards), self.across))
        return [line for row in rows for line in beside(*row, space=self._space)]


def caption_of(data: Dataset, row: int, result: Evaluation | None = None) -> Line:
    """The name; the label, if the name does not tell it; and the outcome, if it is not right."""
    name, label = short_name(data.names[row]), data.labels[row]
    caption = say(name, "dim")
    if label is not None and name.partition("_")[0].partition("/")[0] != label:
        caption = say(f"{label}:", "strong") + caption
    if result is None or result.test is not data or result.right[row]:
        return caption
    mark, role = mark_of(result, row)
    return say(f"{mark}{result.predicted[row] or ''} ", role) + caption

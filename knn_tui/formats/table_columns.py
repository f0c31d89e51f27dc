"""Telling a table's columns apart: the pixels, the label, and indexes or other remarks."""

import re
from collections import Counter

from knn_tui.dataset import natural_order
from knn_tui.errors import DataError
from knn_tui.formats.files import File
from knn_tui.formats.reading import Reading, label_texts
from knn_tui.formats.table_layout import Shape, counts_up, is_number

MAX_SPARE = 3  # columns that are not pixels

_PAPERS = "0", "-1", "255"
_LABEL_HEADS = re.compile(r"(true.?|class.?)?(labels?|class|digit|target|y|category|标签)", re.I)
_INDEX_HEADS = re.compile(
    r"|#|(image|row|sample)?.?(id|index|idx|no)|unnamed: 0.*|(file.?)?name|file|path", re.I
)


def columns_of(
    file: File, shape: Shape, edges: dict[int, list[str]], spare: int, reading: Reading
) -> tuple[int, int | None]:
    """The first column of pixels, and the column of labels if there is one.

    `edges` holds the text of the first and the last `spare` columns.
    """
    asked, heads = reading.source.labels, shape.header or [""] * shape.columns
    if not spare:
        if asked in ("first", "last") and reading.train is None:
            raise DataError(f"{file}: its {shape.columns} columns leave no room for a label")
        return 0, None
    if spare == 1 and asked in ("first", "last"):
        return (1, 0) if asked == "first" else (0, shape.columns - 1)

    texts = {
        column: label_texts([cell.replace(",", ".") for cell in cells])
        for column, cells in edges.items()
    }
    blankness = {column: _blankness(texts[column], shape, column) for column in edges}

    def others(start: int) -> list[int]:
        return [*range(start), *range(shape.columns - spare + start, shape.columns)]

    costs = [sum(blankness[column] for column in others(start)) for start in range(spare + 1)]
    starts = [start for start, cost in enumerate(costs) if cost < min(costs) + 0.15]
    start = starts[-1] if asked == "first" else starts[0]
    named = [column for column in others(start) if _LABEL_HEADS.fullmatch(heads[column])]
    possible = named or [c for c in others(start) if not _is_index(texts[c], shape, c, spare)]

    if asked in ("first", "last") and possible:
        return start, possible[0 if asked == "first" else -1]
    if len(starts) > 1 or (len(possible) > 1 and asked != "none"):
        raise DataError(
            f"{file}: cannot tell which column holds the labels; "
            "head it `label`, or pass --labels first or --labels last"
        )
    if asked == "none":
        return start, None
    if not possible:
        reading.notes.append(f"{file.name}: it has an index, and no labels")
        return start, None
    if not named:
        places = {0: "the first column", shape.columns - 1: "the last column"}
        place = places.get(possible[0], f"column {possible[0] + 1}")
        reading.notes.append(f"{file.name}: labels are in {place} (--labels overrides)")
    return start, possible[0]


def pixel_order(file: File, heads: list[str]) -> list[int] | slice:
    """Numbered columns may come in any order, such as pixel1, pixel10, pixel100."""
    if head := next(filter(_LABEL_HEADS.fullmatch, heads), None):
        raise DataError(
            f"{file}: the column {head} would have to be a pixel to make a square image; "
            "a pixel column is missing, or --labels is wrong"
        )
    numbered = len({re.sub(r"\d+$", "", head) for head in heads}) == 1
    columns = {head: column for column, head in enumerate(heads)}
    if not numbered or len(columns) < len(heads):
        return slice(None)
    in_order = natural_order(heads)
    return slice(None) if in_order == heads else [columns[head] for head in in_order]


def _blankness(texts: list[str | None], shape: Shape, column: int) -> float:
    """How much a column looks like a corner pixel: numbered in the header, and mostly paper."""
    head = shape.header[column] if shape.header else "0"
    if _LABEL_HEADS.fullmatch(head) or _INDEX_HEADS.fullmatch(head):
        return -2
    counts = Counter(texts)
    # A few cells that are no numbers are damage, which must not turn pixels into labels.
    numbers = sum(count for cell, count in counts.items() if is_number(cell or ""))
    if not re.search(r"\d", head) or 2 * numbers <= len(texts):
        return -1
    # Any steady value may be the paper, though a set of one class is as steady.
    return max(n * (1 if cell in _PAPERS else 0.7) for cell, n in counts.items()) / len(texts)


def _is_index(texts: list[str | None], shape: Shape, column: int, spare: int) -> bool:
    if shape.header and _INDEX_HEADS.fullmatch(shape.header[column]):
        return True
    cells = [text or "" for text in texts]
    measured = any("." in cell and is_number(cell) for cell in cells)  # as a regression's labels
    # A few rows may well have a label each.
    telling = len(cells) > 100 or (spare > 1 and column == 0)
    return counts_up(cells, least=11) or (telling and not measured and len({*cells}) == len(cells))

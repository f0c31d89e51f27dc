"""A table's samples in the Browse view, with a line for each."""

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.output.pictures import value_texts
from knn_tui.output.text import (
    Block,
    abridged,
    clickable,
    fitted,
    headings,
    highlighted,
    say,
    table,
)
from knn_tui.output.verdicts import mark_of
from knn_tui.tui.views.listing import Listing

MOST_COLUMNS = 16  # more than any window has room for


def row_lines(
    listing: Listing, cursor: int, result: Evaluation | None, width: int, height: int
) -> Block:
    """The screenful that holds the cursor, under the columns' names."""
    count = max(height - 1, 1)
    first = cursor - cursor % count
    places = range(first, min(first + count, len(listing)))
    names = listing[cursor].data.column_names[:MOST_COLUMNS]
    each = max((width - 8) // len(names) + 2, 9)  # short names leave room for long ones
    rows = [headings("", "label", *(abridged(name, each) for name in names))]
    for at in places:
        data, row = listing[at].data, listing[at].row
        mark = say(*mark_of(result, row)) if result and result.test is data else []
        values = map(say, value_texts(data, row)[:MOST_COLUMNS])
        rows.append([mark, say(abridged(data.labels[row] or "", 12), "strong"), *values])
    heading, *lines = (fitted(line, width) for line in table(rows, "<<>", space=1))
    return [heading] + [
        clickable(highlighted(line) if at == cursor else line, f"focused.go({at})")
        for at, line in zip(places, lines, strict=True)
    ]

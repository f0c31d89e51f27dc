"""A table's first rows under the roles of their columns."""

import shlex

from knn_tui.core.dataset import counted
from knn_tui.core.settings import Source
from knn_tui.output.text import (
    Block,
    Line,
    abridged,
    beside,
    fitted,
    highlighted,
    inert,
    say,
    width_of,
)
from knn_tui.reading.schema import ROLE_OPTIONS, Role, Schema

WIDEST = 16  # cells for a column
_STYLES = {Role.LABEL: "good", Role.ID: "warn", Role.IGNORED: "dim"}
_MEANINGS = {
    Role.LABEL: "is the label",
    Role.ID: "names the rows",
    Role.NUMBER: "is compared as a number",
    Role.CATEGORY: "is compared as a category: 0 apart if equal, and 1 if not",
    Role.IGNORED: "is ignored",
}


def first_rows(schema: Schema, cursor: int, width: int, rows: int) -> Block:
    """As many columns as fit, among them the one at the cursor."""
    blocks: list[Block] = []
    for start in range(max(cursor - width // 8, 0), cursor + 1):
        blocks, room = [], width + 2
        for column in range(start, schema.table.width):
            block = _column(schema, column, rows, column == cursor)
            if (room := room - width_of(block[0]) - 2) < 0:
                break
            blocks.append(block)
        if start + len(blocks) > cursor:
            break
    return beside(*blocks, space=2)


def _column(schema: Schema, at: int, rows: int, is_chosen: bool) -> Block:
    table, role = schema.table, schema.roles[at]
    texts = [table.title(at), role, *map(table[at].cell, range(min(rows, len(table))))]
    heading, name, *cells = (abridged(inert(text), WIDEST) for text in texts)
    width = max(width_of(say(text)) for text in (heading, "category", *cells))
    title = fitted(say(heading, "strong"), width)
    return [
        highlighted(title) if is_chosen else title,
        fitted(say(name, _STYLES.get(role, "accent")), width),
        say("─" * width, "dim"),
        *(fitted(say(cell, "dim" if role is Role.IGNORED else ""), width) for cell in cells),
    ]


def about_column(schema: Schema, at: int) -> Line:
    column, role, reason = schema.table[at], schema.roles[at], schema.reasons[at]
    facts = [counted(column.variety, "value")]
    if gaps := int(column.gaps.sum()):
        facts.append(counted(gaps, "gap") + (", filled" if role is Role.NUMBER else ""))
    meaning = f" {_MEANINGS[role]}, as {reason}" if reason else f" {_MEANINGS[role]}"
    return (
        say(schema.table.title(at), "strong") + say(meaning) + say(f" ({', '.join(facts)})", "dim")
    )


def options_for(source: Source) -> str:
    """Those that give the columns the same roles on the command line."""
    words = []
    for option in ("labels", *ROLE_OPTIONS.values()):
        if value := getattr(source, option):
            words += [f"--{option}", value]
    return shlex.join(words)

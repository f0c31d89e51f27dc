"""A table's columns and their roles. A key changes one, and the data is read again."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical

from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Source
from knn_tui.output.columns import about_column, first_rows, options_for
from knn_tui.output.text import Line, joined, say
from knn_tui.output.verdicts import totals
from knn_tui.reading.schema import Role, with_role
from knn_tui.tui.dialogs.basic import Dialog
from knn_tui.tui.dialogs.pages import data_page
from knn_tui.tui.session import Session
from knn_tui.tui.widgets.lines import Lines

ROLE_KEYS = {"n": Role.NUMBER, "c": Role.CATEGORY, "x": Role.IGNORED, "d": Role.ID, "L": Role.LABEL}


class Columns(Dialog):
    BINDINGS = [
        Binding("right,l", "move(1)"),
        Binding("left,h", "move(-1)"),
        Binding("g,home", "move(-99999)"),
        Binding("G,end", "move(99999)"),
        *(Binding(key, f"role('{role}')") for key, role in ROLE_KEYS.items()),
        Binding("m", "more"),
        Binding("q,i", "close"),
    ]

    def __init__(self, session: Session, source: Source, reopen: Callable[[Source], None]) -> None:
        super().__init__()
        self._session, self._source, self._reopen = session, source, reopen
        self._cursor, self._refusal = 0, ""
        self._rows, self._about = Lines(), Lines(classes="wrapped")

    def compose(self) -> ComposeResult:
        with self.boxed(Vertical(classes="page"), "The columns and their roles", "m more"):
            yield from (self._rows, self._about)

    def on_resize(self) -> None:
        self._show()

    def follow(self, session: Session, source: Source) -> None:
        """Show the data as it has now been read, and its verdicts as they arrive."""
        self._session, self._source = session, source
        self._show()

    def refuse(self, message: str) -> None:
        self._refusal = message
        self._show()

    def _show(self) -> None:
        schema, (width, height) = self._session.bench.schema, self.app.size
        if schema is None:  # the options have made pictures of it
            self.action_close()
            return
        rows = first_rows(schema, self._cursor, min(width, 114) - 8, max(height - 18, 2))
        self._rows.show(*rows, [], layout=True)
        place = say(f"{self._cursor + 1} of {schema.table.width}  ", "dim")
        keys = [say("←→", "title") + say(" column")]
        keys += [say(key, "title") + say(f" {role}") for key, role in ROLE_KEYS.items()]
        options = options_for(self._source)
        self._about.show(
            place + about_column(schema, self._cursor),
            say(f"✗ {self._refusal}", "bad") if self._refusal else self._verdicts(),
            say("command line: ", "dim")
            + (say(options, "accent") if options else say("no options")),
            [],
            joined(keys, say("  ")),
            layout=True,
        )

    def _verdicts(self) -> Line:
        result = self._session.run().value
        return totals(result) if result else say("classifying…", "dim")

    def action_move(self, by: int) -> None:
        assert self._session.bench.schema
        last = self._session.bench.schema.table.width - 1
        self._cursor = min(max(self._cursor + by, 0), last)
        self.refuse("")

    def action_role(self, role: str) -> None:
        assert self._session.bench.schema
        try:
            source = with_role(self._source, self._session.bench.schema, self._cursor, Role(role))
        except UsageError as error:
            self.refuse(str(error))
        else:
            self.refuse("")
            self._reopen(source)

    def action_more(self) -> None:
        self.app.push_screen(data_page(self._session, self.app.size.width))

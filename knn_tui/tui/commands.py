"""The command palette: what can be done here, the likeliest first."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rich.text import Text
from textual.command import DiscoveryHit, Hit, Hits, Provider


class Command(NamedTuple):
    title: str
    key: str
    run: Callable[[], Any]

    @property
    def line(self) -> Text:
        return Text.assemble(self.title, (f"  {self.key}", "dim"))


def provider_of(commands: Callable[[], Iterable[Command]]) -> type[Provider]:
    """Textual's own provider sorts by title, and would so open on whatever starts with an a."""

    class Commands(Provider):
        async def discover(self) -> Hits:
            for command in commands():
                yield DiscoveryHit(command.line, command.run, command.title)

        async def search(self, query: str) -> Hits:
            matcher = self.matcher(query)
            for command in commands():
                if score := matcher.match(command.title):
                    yield Hit(score, command.line, command.run, command.title)

    return Commands

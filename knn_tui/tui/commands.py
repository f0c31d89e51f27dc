"""The command palette: what can be done here, the likeliest first."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from rich.text import Text
from textual.app import App
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.widget import Widget

from knn_tui.tui.keys import MOVING, action_name, applicable


class Command(NamedTuple):
    title: str
    key: str
    run: Callable[[], Any]

    @property
    def line(self) -> Text:
        return Text.assemble(self.title, (f"  {self.key}", "dim"))


def bound_commands(app: App[Any], view: Widget | None) -> Iterator[Command]:
    """Settings, then what this view can do, then the rest. Moving about needs no palette."""
    bound = [(owner, binding) for owner in (view, app) if owner for binding in applicable(owner)]
    for owner, binding in sorted(bound, key=lambda each: action_name(each[1]) != "dialog"):
        if action_name(binding) not in MOVING:
            run = partial(app.run_action, binding.action, owner)
            yield Command(binding.tooltip, binding.key_display or "", run)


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

"""Declaring keys, and listing them for the help page, the palette and the docs."""

from collections.abc import Iterable
from typing import Any

from textual.binding import Binding

# Actions that only move about.
MOVING = {"show", "move", "step", "end", "page", "neighbour", "control", "back", "command_palette"}
PIN = "asterisk"


def key(keys: str, action: str, help: str = "", hint: str = "", shown: str = "") -> Binding:
    """`help` goes in the lists of keys, and `hint` in the bottom line. `shown` names the keys."""
    return Binding(keys, action, hint, bool(hint), shown or keys, tooltip=help)


def moves(help: str, hint: str = "") -> list[Binding]:
    """The arrows and hjkl, to `move(across, down)`."""
    return [
        key("right,l", "move(1, 0)", help, hint, "←↑↓→"),
        key("left,h", "move(-1, 0)"),
        key("down,j", "move(0, 1)"),
        key("up,k", "move(0, -1)"),
    ]


def steps(hint: str = "step") -> list[Binding]:
    """Right and Left, to `step(by)`."""
    return [
        key("right,l", "step(1)", "next or previous sample", hint, "←→"),
        key("left,h", "step(-1)"),
    ]


def ends() -> list[Binding]:
    return [key("g,home", "end(-1)", "first or last", shown="g G"), key("G,end", "end(1)")]


def action_name(binding: Binding) -> str:
    return binding.action.partition("(")[0]


def documented(owner: Any) -> Iterable[Binding]:
    return [binding for binding in owner.BINDINGS if binding.tooltip]


def applicable(owner: Any) -> list[Binding]:
    """The documented keys of an app or a view that do something with the open data."""
    return [each for each in documented(owner) if owner.check_action(action_name(each), ())]


def cycled(names: Iterable[str], current: str, by: int = 1) -> str:
    """What a key that goes round some choices comes to next."""
    listed = list(names)
    return listed[(listed.index(current) + by) % len(listed)]

"""Dialogs that change a setting or open other data."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from knn_tui.downloads import locate
from knn_tui.errors import UsageError
from knn_tui.settings import METRICS, METRICS_NOTE, PROTOTYPES, TIES, VOTES, Source, parse_priors
from knn_tui.tui.widgets.dialogs import Picker, Prompt

if TYPE_CHECKING:
    from knn_tui.tui.app import KnnApp

_PICKED: dict[str, tuple[str, Any, str]] = {
    "metric": ("Metric", METRICS, METRICS_NOTE),
    "vote": ("Decision rule", VOTES, "the , key sets priors, ties and rejection"),
    "prototypes": ("Prototypes", PROTOTYPES, "the Errors view compares them with all"),
    "ties": ("Tied votes", TIES, ""),
}
# What each one means, how it is read, and what an empty answer gives.
_TYPED: dict[str, tuple[str, Callable[[str], Any], Any]] = {
    "k": ("how many neighbours vote", int, 3),
    "min_share": ("reject if the winner has less of the vote, 0 to 1", float, 0.0),
    "max_distance": ("reject if the nearest sample is farther", float, math.inf),
    "priors": ("for the balanced rule, like 0=0.5,1=0.2", parse_priors, ()),
    "centres": ("centres for each class, with centroids", int, 1),
}


def picker(app: "KnnApp", setting: str) -> Picker:
    title, choices, note = _PICKED[setting]
    summaries = {name: choice.summary for name, choice in choices.items()}
    current = getattr(app.settings, setting)
    return Picker(title, summaries, current, lambda name: app.change(**{setting: name}), note)


def prompt(app: "KnnApp", setting: str) -> Prompt:
    meaning, parse, usual = _TYPED[setting]

    def accept(answer: str) -> None:
        try:
            value = parse(answer) if answer else usual
        except ValueError:
            raise UsageError(f"{answer} is not a {'whole ' * (parse is int)}number") from None
        implied = {"priors": {"vote": "balanced"}, "centres": {"prototypes": "centroids"}}
        app.change(**{setting: value}, **(implied.get(setting, {}) if answer else {}))

    now = getattr(app.settings, setting)
    shown = ",".join(f"{label}={p:g}" for label, p in now) if setting == "priors" else f"{now:g}"
    return Prompt(
        _title(setting), f"{meaning}; empty resets it", accept, shown if now != usual else ""
    )


def more(app: "KnnApp") -> Picker:
    summaries = {name: meaning for name, (meaning, _, _) in _TYPED.items()}
    summaries["ties"] = "who wins a tied vote"
    settings = {_title(name): name for name in summaries}

    def chosen(title: str) -> None:
        name = settings[title]
        app.push_screen(prompt(app, name) if name in _TYPED else picker(app, name))

    return Picker(
        "More settings", {_title(name): text for name, text in summaries.items()}, None, chosen
    )


def opener(app: "KnnApp") -> Picker:
    """Ask what to open, then where it is."""
    source = app.source
    parts = {
        "data set": "book, mnist, or a folder, archive or file; empty for the bundled digits",
        "test set": "other samples or your own drawings, against this training set",
        "training set": "another training set",
    }

    def accept(part: str, answer: str) -> None:
        name = answer.strip("'\"")  # terminals quote a file that is dropped on them
        if name:
            locate(name)
        if part == "data set":
            app.open(Source(name or None, no_edits=source.no_edits))
        elif part == "test set":
            app.open(replace(source, test=(name,) if name else ()))
        else:
            app.open(replace(source, train=name or None, edits=None))

    def chosen(part: str) -> None:
        app.push_screen(Prompt(f"Open a {part}", parts[part], partial(accept, part)))

    return Picker(
        "Open", {part: text.partition(";")[0] for part, text in parts.items()}, None, chosen
    )


def _title(setting: str) -> str:
    return setting.replace("_", " ")

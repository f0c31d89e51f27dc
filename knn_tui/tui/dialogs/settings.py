"""Dialogs that change a setting."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from knn_tui.core.errors import UsageError
from knn_tui.core.settings import (
    METRICS,
    METRICS_NOTE,
    PROTOTYPES,
    SCALES,
    TIES,
    VOTES,
    Choice,
    Settings,
    parse_priors,
)
from knn_tui.output.text import fitted, say
from knn_tui.tui.dialogs.basic import Dialog, Picker, Prompt
from knn_tui.tui.session import Session


class _Typed(NamedTuple):
    meaning: str
    parse: Callable[[str], Any]
    implies: dict[str, str] = {}


_PICKED: dict[str, tuple[str, Mapping[str, Choice], str]] = {
    "metric": ("Metric: how distance is measured", METRICS, METRICS_NOTE),
    "vote": ("Decision rule", VOTES, "the , key sets priors, ties and rejection"),
    "prototypes": ("Prototypes: which samples are kept", PROTOTYPES, ""),
    "scale": ("Scale of the features", SCALES, "it is fitted on the training set"),
    "ties": ("Tied votes", TIES, ""),
}
_TYPED = {
    "k": _Typed("how many neighbours vote", int),
    "min_share": _Typed("reject if the winner has less of the vote, 0 to 1", float),
    "max_distance": _Typed("reject if the nearest sample is farther", float),
    "priors": _Typed("class shares, like 0=0.5,1=0.2", parse_priors, {"vote": "balanced"}),
    "centres": _Typed("centres for each class", int, {"prototypes": "centroids"}),
}


def dialog_for(setting: str, session: Session) -> Dialog:
    if setting == "more":
        return _more(session)
    return _prompt(setting, session) if setting in _TYPED else _picker(setting, session)


def _picker(setting: str, session: Session) -> Picker:
    title, choices, note = _PICKED[setting]
    offered = {
        "metric": session.metrics,
        "vote": [*session.bench.suited_votes, session.settings.vote],
    }
    usable = [name for name in choices if name in offered.get(setting, choices)]
    if choices is METRICS and session.bench.train.levels != 1:
        note = ""
    return Picker(
        title,
        {name: say(choices[name].summary) for name in usable},
        getattr(session.settings, setting),
        lambda name: session.change(**{setting: name}),
        note,
    )


def _prompt(setting: str, session: Session) -> Prompt:
    meaning, parse, implies = _TYPED[setting]
    usual, now = getattr(Settings(), setting), getattr(session.settings, setting)

    def accept(answer: str) -> None:
        try:
            value = parse(answer) if answer else usual
        except ValueError:
            raise UsageError(f"{answer} is not a {'whole ' * (parse is int)}number") from None
        session.change(**{setting: value}, **(implies if answer else {}))

    title = f"{_title(setting)}, now {_shown(now)}"
    return Prompt(title, f"{meaning}; empty resets it", accept, _shown(now) if now != usual else "")


def _more(session: Session) -> Picker:
    meanings = {name: typed.meaning for name, typed in _TYPED.items()}
    meanings["ties"] = "who wins a tied vote"
    if "majority" not in session.bench.suited_votes:
        meanings = {name: meanings[name] for name in ("k", "max_distance")}
    if session.bench.scales:
        meanings["scale"] = "how the features are brought to like sizes"
    lines = {
        _title(name): fitted(say(_shown(getattr(session.settings, name)), "strong"), 8)
        + say(f" {meaning}")
        for name, meaning in meanings.items()
    }

    def chosen(title: str) -> None:
        picker.app.push_screen(dialog_for(title.replace(" ", "_"), session))

    picker = Picker("More settings", lines, None, chosen)
    return picker


def _title(setting: str) -> str:
    return setting.replace("_", " ")


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(f"{label}={share:g}" for label, share in value) or "equal"
    return value if isinstance(value, str) else "off" if value in (0, math.inf) else f"{value:g}"

"""Saving what was checked in the Page view: as texts, or as a training set."""

import time
from collections.abc import Callable
from functools import partial
from itertools import chain, count
from pathlib import Path

from knn_tui.core.atomic import refuse_existing
from knn_tui.core.errors import UsageError
from knn_tui.output.text import say
from knn_tui.proofreading import Proofreader
from knn_tui.tui.dialogs.basic import Picker, Prompt
from knn_tui.tui.session import Session

_CHOICES = {
    "texts": "every picture's text, with your corrections, as CSV",
    "plain text": "just the texts, line for line",
    "training set": "just the characters that you have checked",
    "larger set": "those, together with the training set in use",
}


def saver(session: Session, proofs: Proofreader) -> Picker:
    """Ask what to save, then under which name."""

    def ask(suffix: str, usual: str, write: Callable[[Path], None], use: str) -> None:
        def accept(name: str) -> None:
            if not name:
                raise UsageError("type a name")
            target = Path(name if name.lower().endswith(suffix) else name + suffix).expanduser()
            refuse_existing(target)

            def work() -> str:
                write(target)
                return f"{target}{use.format(target)}"

            session.jobs.get("save", time.monotonic(), work)

        names = chain([usual], (f"{usual}-{number}" for number in count(2)))
        free = next(name for name in names if not Path(name + suffix).exists())
        picker.app.push_screen(Prompt("Save as", f"a new {suffix} file", accept, free))

    def chosen(what: str) -> None:
        if what == "texts":
            ask(".csv", "texts", proofs.save_texts, "")
        elif what == "plain text":
            ask(".txt", "texts", proofs.save_plain_text, "")
        else:
            write = partial(proofs.save_training_set, alone=what == "training set")
            ask(".npz", "my-writing", write, "; open it as a training set with o, or --train {}")

    picker = Picker("Save", {name: say(text) for name, text in _CHOICES.items()}, None, chosen)
    return picker

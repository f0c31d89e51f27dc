"""Reading the data, off the UI thread, so that all is ready for the first view."""

import gc
import time
from dataclasses import replace
from typing import Any, NamedTuple

from knn_tui.core.settings import Settings, Source
from knn_tui.reading.alphabets import Alphabet
from knn_tui.reading.loading import load
from knn_tui.reading.record import ReadSet
from knn_tui.tui.tabs import view_class
from knn_tui.workbench import Workbench

SPARE_NEIGHBOURS = 15  # listed past k, and there at once when k is raised
QUICK = 20_000  # training samples that are searched in less time than a view takes to lay out


class Opened(NamedTuple):
    bench: Workbench
    read_at: float
    alphabet: Alphabet | None


def opened(source: Source, chosen: dict[str, Any] | None, learnt: ReadSet | None) -> Opened:
    """The settings that were `chosen` on the command line are for the first data alone.

    What was `learnt` from earlier pictures stays as the training set.
    """
    started, alphabet = time.time(), Alphabet.of(source)
    loaded = alphabet.load() if alphabet else load(source, learnt=learnt)
    bench = Workbench.open(source, SPARE_NEIGHBOURS, loaded, saving=True)
    view_class("step")
    if chosen is not None and not alphabet:
        settings = Settings.chosen(chosen)
        bench.under(settings.scale).check(settings)
        gc.freeze()  # what was imported stays, and need never hold up a key to be collected
        if len(bench.train) <= QUICK and not (settings.selection or bench.has_saved_searches):
            # Starting the engine now spares the screen a layout without a verdict.
            bench.classify(replace(settings, k=1), bench.test.take([0]))
    return Opened(bench, started, alphabet)

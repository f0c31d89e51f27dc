"""Which reader finds the glyphs for a training set that was not taught from texts."""

from functools import cache
from importlib.resources import files

import numpy as np

from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Dataset
from knn_tui.core.progress import silenced
from knn_tui.writing.reader import Prices, Reader

# Generated lines say little about how real glyphs touch, so their reader is slower to cut.
GENERATED_PRICES = Prices(cut=0.14, skip=0.18)
LINES_PER_CLASS, MOST_LINES = 60, 1500
DIGITS = frozenset("0123456789")
_readers = Cache(3)


@cache
def digit_reader() -> Reader:
    """Taught on lines that were generated from the bundled digits; see data/README.md."""
    with (
        files("knn_tui.data").joinpath("reader.npz").open("rb") as stream,
        np.load(stream) as saved,
    ):
        return Reader.from_arrays(dict(saved))


def reader_for(train: Dataset) -> Reader:
    """Any other alphabet than digits gets one that is taught on lines of its own glyphs."""
    if (classes := set(train.classes)) <= DIGITS:
        return digit_reader()

    def teach() -> Reader:
        from knn_tui.writing.generating import lessons_from
        from knn_tui.writing.teaching import reader_from

        count = min(LINES_PER_CLASS * len(train.classes), MOST_LINES)
        has_numbers = 2 * len(DIGITS & classes) > len(DIGITS) and classes.isdisjoint(".,-")
        with silenced():
            return reader_from(lessons_from(train, count, with_signs=has_numbers), GENERATED_PRICES)

    return _readers.get(train, teach)

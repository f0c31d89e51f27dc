"""A training folder that starts empty, and grows by one drawing at a time."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.files.sources import blamed_on, is_clutter
from knn_tui.reading.loading import load
from knn_tui.reading.record import Loaded

MARK = ".knn-tui-alphabet"  # only into a folder with this file do we ever add samples


class Alphabet:
    """Drawings are saved as files of their own, with the editor's `add_all`, `undo` and `redo`."""

    def __init__(self, folder: Path, source: Source) -> None:
        self.folder, self._source = folder, source
        self._last: tuple[Dataset, list[str]] | None = None
        self._written: list[Path] = []

    @classmethod
    def of(cls, source: Source) -> Alphabet | None:
        """If the training folder is empty, or was once started empty."""
        name = source.train or source.data
        if not isinstance(name, str) or not (folder := Path(name).expanduser()).is_dir():
            return None
        return cls(folder, source) if (folder / MARK).exists() or _is_empty(folder) else None

    def load(self) -> Loaded:
        """Until it has two classes, it is just the drawings so far."""
        if _is_empty(self.folder):
            nothing = Dataset.of_pictures(np.zeros((0, 32, 32), np.uint8), 1)
            return Loaded.of(replace(nothing, origin=str(self.folder.resolve())))
        so_far = load(Source(train=str(self.folder)), need_labels=False)
        return load(self._source) if len(so_far.train.classes) > 1 else so_far

    def add_all(self, drawings: Dataset, labels: list[str]) -> str:
        from knn_tui.files.writers import write_sample

        with blamed_on(self.folder):
            (self.folder / MARK).write_text("knn-tui adds drawings to this folder.\n", "ascii")
        self._last = drawings, labels
        self._written = [
            write_sample(drawings.take([row]), label, self.folder, "png")
            for row, label in enumerate(labels)
        ]
        return f"saved {', '.join(map(str, self._written))}"

    def undo(self) -> str:
        """Take back the files that were just written."""
        for path in self._written:
            with blamed_on(path):
                path.unlink(missing_ok=True)
        return f"removed {', '.join(map(str, self._written))}"

    def redo(self) -> str:
        assert self._last
        return self.add_all(*self._last)


def _is_empty(folder: Path) -> bool:
    with blamed_on(folder):
        return all(is_clutter(each.name, each.is_dir()) for each in folder.iterdir())

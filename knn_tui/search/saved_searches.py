"""Finished searches in the user's cache folder. Whatever goes wrong, they are only done again."""

import os
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np

from knn_tui.core.atomic import cache_folder, drafted
from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.process import source_digest
from knn_tui.search.neighbours import Neighbours

MOST_BYTES = 500_000_000  # in all; those that were used longest ago go first
LEAST_PAIRS = 1_000_000  # a shorter search is as quick to do again


class SavedSearches:
    """Those of one training set. A file's name is a digest of all that its result depends on."""

    def __init__(self, source: Dataset) -> None:
        self._source, self._folder = source, cache_folder() / "searches"

    @cached_property
    def _prefix(self) -> str:
        return _digest(source_digest(), *_content(self._source))

    @property
    def has_any(self) -> bool:
        return os.path.isdir(self._folder) and any(self._folder.glob(f"{self._prefix}-*.npz"))  # noqa: PTH112 (it never raises)

    def path_for(self, metric: str, train: Dataset, queries: Dataset, own: Array) -> Path | None:
        if len(train) * len(queries) < LEAST_PAIRS:
            return None
        sets = (
            part for data in (train, queries) if data is not self._source for part in _content(data)
        )
        roles = f"{metric} {train is self._source} {queries is self._source}".encode()
        return self._folder / f"{self._prefix}-{_digest(roles, own, *sets)}.npz"

    def load(self, path: Path) -> Neighbours | None:
        with suppress(Exception), path.open("rb") as stream, np.load(stream) as arrays:
            # Reading an array checks its CRC.
            found = Neighbours(*(arrays[name] for name in ("rows", "distances", "reach")))
            os.utime(path)
            return found
        return None

    def save(self, path: Path, found: Neighbours) -> None:
        if found.rows.nbytes + found.distances.nbytes > MOST_BYTES / 2:
            return
        with suppress(OSError):
            with drafted(path, overwrite=True) as draft, draft.open("wb") as stream:
                np.savez(stream, **vars(found))
            self._trim()

    def _trim(self) -> None:
        room = MOST_BYTES
        for path in sorted(self._folder.iterdir(), key=lambda each: -each.stat().st_mtime):
            if (room := room - path.stat().st_size) < 0:
                path.unlink()


def _content(data: Dataset) -> tuple[bytes, Array]:
    form = f"{data.form} {data.features.shape} {data.features.dtype} {list(data.categories)}"
    return form.encode(), data.features


def _digest(*parts: bytes | Array) -> str:
    digest = sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else part.data)
    return digest.hexdigest()[:24]

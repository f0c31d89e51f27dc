"""Saving sets and single samples. Nothing that exists is ever overwritten."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.errors import DataError
from knn_tui.formats import arrays, grids, pictures
from knn_tui.formats.files import blamed_on
from knn_tui.formats.naming import escaped, stems_for
from knn_tui.progress import report

_WRITERS = {"txt": grids.write, "png": pictures.write}
_FOLDERS = {"train": "trainingDigits", "test": "testDigits", "": ""}


def write_sets(sets: dict[str, Dataset], target: Path, form: str) -> None:
    """Write `train` and `test`, or one set under the empty name, whole or not at all."""
    with _drafted(target) as draft:
        if form == "npz":
            arrays.write_npz(sets, draft)
        else:
            for role, data in sets.items():
                _write_folder(data, draft / _FOLDERS[role], form)


def write_stages(stages: dict[str, Array], target: Path) -> None:
    """Save grey images that run from 0 (black) to 1 (white), numbered in their order."""
    with _drafted(target) as draft:
        draft.mkdir()
        for number, (name, image) in enumerate(stages.items()):
            pictures.write(255 - requantised(image, 1, 255), 255, draft / f"{number}-{name}.png")


@contextmanager
def _drafted(target: Path) -> Iterator[Path]:
    with blamed_on(target):
        refuse_existing(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".knn-tui-", dir=target.parent) as scratch:
            yield Path(scratch, "draft")
            refuse_existing(target)
            Path(scratch, "draft").rename(target)


def refuse_existing(target: Path) -> None:
    if target.exists() or target.is_symlink():
        raise DataError(f"{target}: already exists, and is never overwritten")


def write_sample(pixels: Array, depth: int, label: str, folder: Path, form: str) -> Path:
    """Save as `<label>_<n>` with the first number that is free."""
    with blamed_on(folder):
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / f"{escaped(label)}_{number}.{form}" for number in count(1))
        path = next(path for path in paths if not path.exists())
        _WRITERS[form](pixels, depth, path)
        return path


def _write_folder(data: Dataset, folder: Path, form: str) -> None:
    folder.mkdir(parents=True)
    for row, stem in enumerate(stems_for(data)):
        report("writing", row, len(data))
        _WRITERS[form](data.pixels[row], data.depth, folder / f"{stem}.{form}")

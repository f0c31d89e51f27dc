"""Saving sets and single samples. Nothing that exists is ever overwritten."""

import io
import zipfile
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from knn_tui.core.atomic import drafted
from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.core.errors import UsageError
from knn_tui.core.progress import report
from knn_tui.files.decoders import grids, pictures
from knn_tui.files.naming import escaped, stems_for, typed
from knn_tui.files.sources import OUR_MARK, SAVED, blamed_on

_FOLDERS = {"train": "trainingDigits", "test": "testDigits", "": ""}


def write_sets(
    sets: dict[str, Dataset],
    target: Path,
    form: str,
    marked: bool = False,
    saved: Mapping[str, Array] | None = None,
) -> None:
    """Write `train` and `test`, or one set under the empty name, whole or not at all.

    A `marked` folder is passed over when the data around it is read. Others get no mark, as
    programs that list their files would trip over it. An .npz also keeps the `saved` arrays.
    """
    for data in sets.values():
        if form in ("txt", "png") and (data.pictures is None or (data.coloured and form == "txt")):
            other = (
                "write a .csv, .parquet or .npz file"
                if data.pictures is None
                else "pass --to png, or write an .npz"
            )
            raise UsageError(f"{form} files cannot hold samples of {data.form}; {other}")
    with blamed_on(target), drafted(target) as draft:
        if form == "npz":
            _write_npz(sets, saved or {}, draft)
        elif form in ("csv", "parquet"):
            from knn_tui.files.table_writers import write_samples  # imports Arrow

            write_samples(sets, draft, form)
        else:
            for name, data in sets.items():
                _write_folder(data, draft / _FOLDERS[name], form)
            if marked:
                _mark(draft)


def write_file(content: bytes, target: Path) -> None:
    with blamed_on(target), drafted(target) as draft:
        draft.write_bytes(content)


def write_files(contents: dict[str, bytes], target: Path, marked: bool = False) -> None:
    """A new folder, with a file of each name."""
    with blamed_on(target), drafted(target) as draft:
        draft.mkdir()
        if marked:
            _mark(draft)
        for name, content in contents.items():
            (draft / name).write_bytes(content)


def write_stages(stages: dict[str, Array], target: Path, marked: bool = False) -> None:
    """Save grey images that run from 0 (black) to 1 (white), numbered in their order."""
    contents = {}
    for number, (name, image) in enumerate(stages.items()):
        Image.fromarray(requantised(image, 1, 255)).save(stream := io.BytesIO(), "png")
        contents[f"{number}-{name}.png"] = stream.getvalue()
    write_files(contents, target, marked)


def write_sample(sample: Dataset, label: str, folder: Path, form: str) -> Path:
    """Save as `<label>_<n>` with the first number that is free."""
    with blamed_on(folder):
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / f"{escaped(label)}_{number}.{form}" for number in count(1))
        path = next(path for path in paths if not path.exists())
        _write_file(sample, 0, path)
        return path


def _mark(folder: Path) -> None:
    remark = "knn-tui wrote this folder, and passes over it when it reads the data beside it.\n"
    (folder / OUR_MARK).write_text(remark, "ascii")


def _write_folder(data: Dataset, folder: Path, form: str) -> None:
    folder.mkdir(parents=True)
    for row, stem in enumerate(stems_for(data)):
        report("writing", row, len(data))
        _write_file(data, row, folder / f"{stem}.{form}")


def _write_file(data: Dataset, row: int, path: Path) -> None:
    if path.suffix == ".txt":
        grids.write(data.needed_pictures()[row], data.full, path)
    else:
        pictures.write(data.needed_pictures()[row], data.full, path, inverted=not data.coloured)


def _write_npz(sets: dict[str, Dataset], saved: Mapping[str, Array], path: Path) -> None:
    """Keras's layout for a pair of sets; `images` or `features`, and `labels`, for one."""
    ending = "_train" if "train" in sets else ""
    arrays: dict[str, Any] = {f"{SAVED}{name}{ending}": each for name, each in saved.items()}
    for name, data in sets.items():
        labels = np.array(typed([label or "" for label in data.labels]))
        kind, values = (
            ("images", data.pictures) if data.pictures is not None else ("features", data.features)
        )
        ending = f"_{name}" if name else ""
        arrays[f"x{ending}" if name else kind] = values
        arrays[f"y{ending}" if name else "labels"] = labels
        arrays[f"names{ending}"] = data.names.astype(str)
        if any(data.ids):
            arrays[f"ids{ending}"] = np.array([each or "" for each in data.ids])
        if data.columns:
            arrays[f"feature_names{ending}"] = np.array(data.columns)
    with path.open("xb") as stream:
        np.savez_compressed(stream, **arrays)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = OUR_MARK.encode()

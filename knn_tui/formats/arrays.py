"""Whole sets stored as arrays: IDX files, and the `.npy` members of an `.npz`."""

import math
import re
import struct
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from knn_tui.dataset import Array, Dataset
from knn_tui.errors import DataError
from knn_tui.formats.files import File, blamed_on
from knn_tui.formats.limits import MAX_BYTES, check_size, refuse_over
from knn_tui.formats.reading import Reading, label_texts, on_a_scale
from knn_tui.progress import chunks, report

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_LABELS = re.compile(r"label|target|idx1|(?<![a-z])y(?![a-z])|^y(train|test)", re.I)
# Arrays that are neither images nor labels, though they may look like either.
_LEGENDS = re.compile(
    r"(label|target|class|feature).?names|^(classes|ids?|idx|index|indices)$", re.I
)


def is_array(file: File) -> bool:
    return bool(re.search(r"(\.npy|\.idx|ubyte|idx\d(-\w+)?)(\.gz)?$", file.name, re.I))


def labels_beside(path: Path) -> Path | None:
    """The labels that go with a file of images, as MNIST's are named, or `y` with `X`."""
    name = re.sub(r"(?<![a-z])x(?![a-z])", "y", path.name, flags=re.I)
    for images, labels in (("images", "labels"), ("idx3", "idx1")):
        name = name.replace(images, labels).replace(images.upper(), labels.upper())
    if name == path.name:
        return None
    wanted = name.lower().removesuffix(".gz")
    with blamed_on(path.parent):
        beside = sorted(path.parent.iterdir())
    return next((each for each in beside if each.name.lower().removesuffix(".gz") == wanted), None)


def read(files: list[File], reading: Reading) -> Dataset:
    arrays = [(file, _load(file)) for file in files if not _LEGENDS.search(file.stem)]
    names = [array for file, array in arrays if "names" in file.stem and array.ndim == 1]
    arrays = _distinct([(f, array) for f, array in arrays if array.ndim and "names" not in f.stem])
    labels = [(file, array) for file, array in arrays if _LABELS.search(file.name)]
    images = [(f, array) for f, array in arrays if array.ndim > 1 and not _LABELS.search(f.name)]
    if len(images) > 1 and not labels:  # a column is no image
        images = [(file, array) for file, array in images if array.shape[1:] != (1,)]
    if len(images) != 1 or len(labels) > 1:
        listed = ", ".join(sorted(file.name for file in files)[:6])
        raise DataError(
            f"{files[0].root}: expected one array of images and at most one of labels, "
            f"found {listed}"
        )
    file, values = images[0]
    if not labels:  # any name will do for the only other array
        labels = [(f, a) for f, a in arrays if len(a) == a.size == len(values) and f is not file]
        reading.notes += [f"{file.root}: labels are taken from {f.stem}" for f, _ in labels[:1]]
    pixels, depth = on_a_scale(_as_images(values, file), str(file))
    texts = None
    if labels and reading.source.labels != "none":
        label_file, known = labels[0]
        if len(known) != len(pixels):
            raise DataError(f"{label_file}: {len(known):,} labels for {len(pixels):,} images")
        known = known.reshape(len(known), -1)
        one_hot = known.shape[1] > 1
        texts = label_texts((known.argmax(axis=1) if one_hot else known[:, 0]).tolist())
    named = [str(name) for name in names[0]] if names and len(names[0]) == len(pixels) else None
    return Dataset.of(pixels, depth, texts, named)


def write_npz(sets: dict[str, Dataset], path: Path) -> None:
    """Keras's layout for a pair of sets; `images`, `labels` and `names` for one."""
    arrays: dict[str, Any] = {}
    for role, data in sets.items():
        keys = (
            (f"x_{role}", f"y_{role}", f"names_{role}") if role else ("images", "labels", "names")
        )
        labels = np.array([label or "" for label in data.labels])
        if all(re.fullmatch(r"0|[1-9][0-9]{0,8}", label) for label in set(labels)):
            labels = labels.astype(np.int32)
        arrays |= zip(keys, (data.pixels, labels, data.names.astype(str)), strict=True)
    with path.open("xb") as stream:
        np.savez_compressed(stream, **arrays)


def _distinct(arrays: list[tuple[File, Array]]) -> list[tuple[File, Array]]:
    """Without repeats: a file beside its `.gz`, or the same images both square and flat."""
    kept: list[tuple[File, Array]] = []
    for file, array in sorted(arrays, key=lambda each: (-each[1].ndim, each[0].name)):
        if not any(np.array_equal(array.ravel(), other.ravel()) for _, other in kept):
            kept.append((file, array))
    return kept


def _as_images(values: Array, file: File) -> Array:
    if values.dtype.kind not in "biuf" or not values.size:
        raise DataError(f"{file}: holds no pixel values")
    sides = [side for side in values.shape[1:] if side > 1]
    if len(sides) == 1 and math.isqrt(sides[0]) ** 2 == sides[0]:
        sides = [math.isqrt(sides[0])] * 2
    elif values.ndim == 2 and len(values) == values.shape[1]:
        return values[None]
    if len(sides) != 2:
        raise DataError(f"{file}: shape {values.shape} is not a stack of grey images")
    return values.reshape(len(values), *sides)


def _load(file: File) -> Array:
    with file.open() as stream:
        try:
            shape, fortran, dtype = (_npy_header if file.suffix == "npy" else _idx_header)(stream)
        except (ValueError, KeyError, SyntaxError, TokenError, struct.error):
            kind = "a NumPy array" if file.suffix == "npy" else "an IDX file"
            raise DataError(f"{file}: its header is cut short, or is not that of {kind}") from None
        if dtype.kind not in "biufSU" or not dtype.itemsize or min(shape, default=0) < 0:
            raise DataError(
                f"{file}: holds objects, which are never unpickled; save numbers or text"
            )
        check_size(str(file), shape[0] if shape else 1, math.prod(shape[1:]), 1)
        size = math.prod(shape) * dtype.itemsize
        refuse_over(MAX_BYTES, size, "bytes", str(file))
        content = np.empty(size, np.uint8)
        for part in chunks(size, 1 << 20):
            report(f"reading {file.name}", part.start, size)
            piece = stream.read(part.stop - part.start)
            if (have := part.start + len(piece)) < part.stop:
                raise DataError(f"{file}: cut short, with {have:,} of its {size:,} bytes of data")
            content[part] = np.frombuffer(piece, np.uint8)
        if stream.read(1):
            raise DataError(f"{file}: holds more data than its header declares")
    return content.view(dtype).reshape(shape, order="F" if fortran else "C")


def _idx_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    code, rank = struct.unpack(">3sB", stream.read(4))
    dtype = np.dtype(_IDX_TYPES[int.from_bytes(code)])
    if not 1 <= rank <= 4:
        raise ValueError(rank)
    return struct.unpack(f">{rank}I", stream.read(4 * rank)), False, dtype


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if np.lib.format.read_magic(stream) == (1, 0):
        return np.lib.format.read_array_header_1_0(stream)
    return np.lib.format.read_array_header_2_0(stream)

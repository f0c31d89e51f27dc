"""Picture files are samples as they are, or drawings to normalise. Each is judged by itself."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Array, Dataset, objects, requantised, rims
from knn_tui.core.progress import in_parallel, report
from knn_tui.files.decoders import pictures
from knn_tui.files.limits import MAX_SIDE, check_size
from knn_tui.files.sources import File
from knn_tui.reading.reading import Reading
from knn_tui.reading.record import Decision
from knn_tui.reading.scales import FULLS, scale_of
from knn_tui.reading.shapes import as_pictures
from knn_tui.reading.tones import each_with_high_ink
from knn_tui.writing.conforming import conformed

PREPARED_SIDE = 64  # larger marks on paper are never taken for a ready-made data set
CLASSIC_INK = 170  # the tutorial's rule: a pixel with R + G + B up to this is ink
_normalised_before = Cache(5000)


class Prepared(NamedTuple):
    """Samples whose indexes are their places among the files."""

    parts: list[Dataset]
    shape: Decision
    ink: Decision | None = None


class _Small(NamedTuple):
    values: Array  # (height, width, 1 or 3)
    ours: int  # if we wrote it from a sample, so that nothing need be inferred: its scale


def prepare(files: list[File], like: Dataset | None, reading: Reading) -> Prepared:
    """`like` is the set that these must suit, if there is one yet."""
    if reading.source.raw:
        return _raw(files, like, reading)
    photos = like is not None and not like.has_paper
    small = [_small(file, at, len(files)) for at, file in enumerate(files)]
    groups = _ready_made(small) if like is None else _suiting(small, like, reading)
    parts, ink = [], None
    for rows in groups:
        chosen = [each for row in rows if (each := small[row])]
        part, ink = _as_they_are(chosen, like)
        parts.append(replace(part, indexes=np.array(rows)))
    if like is None and parts:
        like, photos, reading.train_from_bitmaps = parts[0], not parts[0].has_paper, True

    rest = np.setdiff1d(range(len(files)), [row for rows in groups for row in rows])
    if len(rest):
        others = [files[row] for row in rest]
        part = _shrunk(others, like) if like and photos else _normalised(others, like)
        parts.append(replace(part, indexes=rest))
    how = "resized" if photos else "normalised"
    if not groups:
        reason = "the training set is photos" if photos else "they are drawings or photos of ink"
        return Prepared(parts, Decision(f"pictures, {how} to {parts[0].size}", reason, "--raw"))
    value = f"pictures of {parts[0].size}, not normalised"
    value += f", and {len(rest):,} more that are {how} to suit" * bool(len(rest))
    notable = reading.train is None and not all(each and each.ours for each in small)
    return Prepared(parts, Decision(value, "they are small and of one size", "", notable), ink)


def _small(file: File, done: int, total: int) -> _Small | None:
    if done % 256 == 0:
        report("reading pictures", done, total)
    opened = pictures.opened(file)
    if opened.width * opened.height > MAX_SIDE**2:
        return None
    full, _, polarity = str(opened.info.get(pictures.SAMPLE_KEY, "")).partition(" ")
    values = np.atleast_3d(np.asarray(pictures.on_paper(pictures.decode(file, picture=opened))))
    return _Small(
        255 - values if polarity == "inverted" else values, {str(f): f for f in FULLS}.get(full, 0)
    )


def _stacked(small: list[_Small]) -> Array:
    colours = max(each.values.shape[2] for each in small)
    stack = np.empty((len(small), *small[0].values.shape[:2], colours), np.uint8)
    for row, each in enumerate(small):
        stack[row] = each.values
    values = as_pictures(stack)
    assert values is not None
    return values


def _on_plain_paper(values: Array) -> Array:
    """For each of a stack: whether its rim is mostly black, or mostly white."""
    papers = np.median(rims(values), axis=1).reshape(len(values), -1)
    return (papers.max(axis=1) <= 8) | (papers.min(axis=1) >= 247)


def are_photos(values: Array) -> Array:
    """Neither of two tones, as a tightly cropped digit is, nor with an even rim, as paper has."""
    grey = values.reshape(*values.shape[:3], -1).mean(axis=3)
    low, high = grey.min(axis=(1, 2), keepdims=True), grey.max(axis=(1, 2), keepdims=True)
    shares = (grey - low) / np.maximum(high - low, 1)
    between = np.mean((shares > 0.25) & (shares < 0.75), axis=(1, 2))
    return (between > 0.35) & (rims(shares).std(axis=1) > 0.1)


def _ready_made(small: list[_Small | None]) -> list[list[int]]:
    """The pictures of the usual size, if most are of one size and look like a data set."""
    kinds = Counter((each.values.shape[:2], each.ours) for each in small if each)
    if not kinds:
        return []
    (shape, ours), count = kinds.most_common(1)[0]
    rows = [at for at, s in enumerate(small) if s and (s.values.shape[:2], s.ours) == (shape, ours)]
    some = _stacked([each for row in rows[:: count // 300 + 1] if (each := small[row])])
    plain = max(shape) <= PREPARED_SIDE and _on_plain_paper(some).mean() > 0.75
    ready = ours or plain or are_photos(some).mean() > 0.5
    return [rows] if ready and 2 * count > len(small) else []


def _suiting(small: list[_Small | None], like: Dataset, reading: Reading) -> list[list[int]]:
    """Those that we wrote, and those that are like a training set of small pictures."""
    groups: dict[object, list[int]] = {}
    anything = like.coloured or not like.has_paper
    for row, each in enumerate(small):
        if each is None or (each.values.shape[:2] != like.shape and not each.ours):
            continue
        plain = reading.train_from_bitmaps and _on_plain_paper(each.values[None])[0]
        if each.ours or anything or plain:
            coloured = each.values.shape[2] > 1 and (each.values != each.values[..., :1]).any()
            groups.setdefault((each.values.shape[:2], each.ours, coloured), []).append(row)
    return list(groups.values())


def _as_they_are(small: list[_Small], like: Dataset | None) -> tuple[Dataset, Decision | None]:
    if full := small[0].ours:
        return Dataset.of_pictures(requantised(_stacked(small), 255, full), full), None
    data, ink = each_with_high_ink(Dataset.of_pictures(_stacked(small), 255), like)
    usual = ink._replace(notable=False)  # dark ink on white is how pictures are
    return (on_coarsest_scale(data) if like is None else data), usual


def on_coarsest_scale(data: Dataset) -> Dataset:
    """Bytes that only stretch a coarser scale, as 0 and 255 do, go back to it."""
    if not data.levels or (data.full == 255 and data.needed_pictures().max() < 255):
        return data
    scale = scale_of(data.needed_pictures())
    return replace(data, pictures=scale.applied(data.needed_pictures()), full=scale.full)


def _normalised(files: list[File], like: Dataset | None) -> Dataset:
    from knn_tui.writing.normalising import Normaliser  # imports SciPy

    normalise = Normaliser(like)

    def one(file: File) -> Array:
        """Remembered, so that when one file of a set changes, only that one costs time."""
        opened = pictures.opened(file)
        return _normalised_before.get(
            (file.digest, normalise.style),
            lambda: normalise(pictures.decode(file, pictures.DETAIL, opened))[1].pixels,
        )

    def work(part: slice) -> list[Array]:
        return [one(file) for file in files[part]]

    fitted = np.concatenate(in_parallel("normalising", len(files), 4, work))
    return replace(Dataset.of_pictures(fitted, normalise.style.full), files=objects(files))


def _resized(files: list[File], mode: str, size: tuple[int, int] | None) -> Array:
    values = []
    for done, file in enumerate(files):
        report("reading pictures", done, len(files))
        picture = pictures.on_paper(pictures.decode(file))
        if size is None:
            check_size(str(file), len(files), *(size := picture.size))
        values.append(np.asarray(picture.convert(mode).resize(size)))
    return np.array(values)


def _shrunk(files: list[File], like: Dataset) -> Dataset:
    values = _resized(files, "RGB" if like.coloured else "L", like.shape[::-1])
    return conformed(Dataset.of_pictures(values, 255), like)


def _raw(files: list[File], like: Dataset | None, reading: Reading) -> Prepared:
    size = like.shape[::-1] if like else None
    if like and like.coloured:
        data = _shrunk(files, like)
    elif like and like.levels == 1 and not reading.train_from_bitmaps:
        inked = _resized(files, "RGB", size).sum(axis=3) <= CLASSIC_INK
        data = Dataset.of_pictures(inked.view(np.uint8), 1)
    elif like:
        greys = _resized(files, "L", size)
        light = np.median(rims(greys), axis=1)[:, None, None] > 127
        data = Dataset.of_pictures(np.where(light & like.has_paper, 255 - greys, greys), 255)
    else:
        greys = _resized(files, "L", None)
        light = np.median(rims(greys)) > 127
        data = on_coarsest_scale(Dataset.of_pictures(255 - greys if light else greys, 255))
        reading.train_from_bitmaps = True
    return Prepared([data], Decision(f"pictures, resized to {data.size}", "--raw says so"))

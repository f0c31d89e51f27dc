"""Picture files are writing, which is normalised, or pixels, which are only resized.

The training set decides which, once. A test picture that is like its own is treated as they were.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects, requantised, rims, some_rows
from knn_tui.core.progress import in_parallel, report
from knn_tui.files.decoders import pictures
from knn_tui.files.limits import MAX_SIDE, check_size
from knn_tui.files.sources import File
from knn_tui.reading.evidence import ASKED_AMONG
from knn_tui.reading.record import Decision, Request, Storage
from knn_tui.reading.scales import FULLS, scale_of
from knn_tui.reading.shapes import as_pictures
from knn_tui.reading.tones import each_with_high_ink
from knn_tui.writing.conforming import conformed
from knn_tui.writing.recognising import SIDE, are_writing, holds_writing, is_framed_like

PREPARED_SIDE = 64  # larger writing is never taken for a ready-made data set
SHRUNK = (32, 32)  # what photos are resized to, if they are large or of mixed sizes
CLASSIC_INK = 170  # the tutorial's rule: a pixel with R + G + B up to this is ink
LOOKED_AT = 25  # training pictures that decide whether the set is writing


class Prepared(NamedTuple):
    """Samples in several forms, whose indexes are their places among the files."""

    parts: list[Dataset]
    shape: Decision
    ink: Decision | None = None
    storage: Storage = Storage()
    notes: tuple[str, ...] = ()

    def joined(self, like: Dataset | None) -> Dataset:
        """In the files' order, and in the form of `like` or else of the first part."""
        if self.storage.is_undecoded:
            return self.parts[0]
        like = like or self.parts[0]
        first, *rest = (part if part is like else conformed(part, like) for part in self.parts)
        whole = first.extended(*rest)
        return whole.take(np.argsort(whole.indexes)) if rest else whole


@dataclass
class _Bitmap:
    """A picture that is small enough to be a sample as it is. It is decoded only if need be."""

    file: File
    size: tuple[int, int]  # its height and width
    full: int  # the scale of the sample that knn-tui wrote it from, or 0 for anyone else's
    is_inverted: bool
    opened: Any = None

    @property
    def is_small(self) -> bool:
        """Whether it could be writing that has been prepared already."""
        return bool(self.full) or max(self.size) <= PREPARED_SIDE

    @cached_property
    def values(self) -> Array:
        """(height, width, 1 or 3)"""
        picture, self.opened = pictures.decode(self.file, picture=self.opened), None
        values = np.atleast_3d(np.asarray(pictures.on_paper(picture)))
        return 255 - values if self.is_inverted else values


def prepare(files: list[File], like: Dataset | None, request: Request) -> Prepared:
    """Turn picture files into samples that suit `like`, or into a new training set without it."""
    source = request.source
    if source.features:
        data = replace(Dataset.of_features(np.empty((len(files), 0))), originals=objects(files))
        decision = Decision("pictures, decoded only to be shown", "--features are searched")
        return Prepared([data], decision, storage=Storage(is_undecoded=True))
    if like:
        like.needed_pictures(f"comparing with {files[0]}")
    if source.raw:
        return _raw(files, like, request.storage)

    if source.writing:
        is_writing, bitmaps, groups = True, _bitmaps(files), []
    elif like:
        is_writing, bitmaps = request.storage.was_normalised or holds_writing(like), _bitmaps(files)
        groups = _like_training(bitmaps, like, is_writing, request.storage)
    else:
        some = [files[row] for row in some_rows(len(files), LOOKED_AT)]
        is_writing = are_writing([pictures.thumbnail(file, SIDE) for file in some])
        # Scans will all be normalised, and need not be opened before that as well.
        are_scans = is_writing and not any(each and each.is_small for each in _bitmaps(some))
        bitmaps = [] if are_scans and not source.sampled else _bitmaps(files)
        groups = _ready_made(bitmaps, is_writing)
    parts, ink = [], None
    for rows in groups:
        part, ink = _as_they_are([each for row in rows if (each := bitmaps[row])], like)
        parts.append(replace(part, indexes=np.array(rows)))

    rest = np.setdiff1d(range(len(files)), [row for rows in groups for row in rows])
    if len(rest):
        others, model = [files[row] for row in rest], like or next(iter(parts), None)
        if is_writing and source.sampled and request.is_only_set and not request.train:
            part = _some_normalised(others, model)
        elif is_writing:
            part = _normalised(others, model, will_be_cut=request.train is not None)
        else:
            part = _shrunk(others, model)
        parts.append(replace(part, indexes=rest))
    storage = Storage(from_bitmaps=bool(groups), was_normalised=is_writing and not groups)
    how = "normalised" if is_writing else "resized"
    if not groups:
        reason = "they are writing" if is_writing else "they are photos, not writing"
        option = "--raw" if is_writing else "--writing"
        shape = Decision(f"pictures, {how} to {parts[0].size}", reason, option)
        return Prepared(parts, shape, storage=storage)
    value = f"pictures of {parts[0].size}, not normalised"
    if len(rest):
        value += f", and {len(rest):,} more that are {how} to suit"
    shape = Decision(value, "they are small and of one size", "--writing", bool(len(rest)))
    return Prepared(parts, shape, ink, storage)


def previews(files: list[File]) -> Dataset:
    """Small copies of pictures that are otherwise left undecoded."""
    data = _shrunk(files, None)
    return data if data.coloured else each_with_high_ink(data, None)[0]


def _bitmaps(files: list[File]) -> list[_Bitmap | None]:
    return [_bitmap(file, at, len(files)) for at, file in enumerate(files)]


def _bitmap(file: File, done: int, total: int) -> _Bitmap | None:
    if done % 256 == 0:
        report("reading pictures", done, total)
    opened = pictures.opened(file)
    if opened.width * opened.height > MAX_SIDE**2:
        return None
    full, _, polarity = str(opened.info.get(pictures.SAMPLE_KEY, "")).partition(" ")
    scale = int(full) if full in map(str, FULLS) else 0
    bitmap = _Bitmap(file, opened.size[::-1], scale, polarity == "inverted")
    if max(opened.size) <= PREPARED_SIDE or pictures.may_be_turned(opened):
        bitmap.opened = opened  # so that it is not opened twice
        bitmap.size = bitmap.values.shape[:2]
    return bitmap


def _stacked(arrays: list[Array]) -> Array:
    """From (height, width, 1 or 3) each. The stack is grey if all but a few of them are."""
    colours = max(each.shape[2] for each in arrays)
    stack = np.empty((len(arrays), *arrays[0].shape[:2], colours), np.uint8)
    for row, each in enumerate(arrays):
        stack[row] = each
    values = as_pictures(stack)
    assert values is not None
    return values


def _on_plain_paper(bitmap: _Bitmap) -> bool:
    """Whether its rim is mostly black, or mostly white."""
    paper = np.median(rims(bitmap.values[None]), axis=1)
    return bool(paper.max() <= 8 or paper.min() >= 247)


def _ready_made(bitmaps: list[_Bitmap | None], is_writing: bool) -> list[list[int]]:
    """The rows of a data set that was saved as pictures, most of which have one small size."""
    kinds = Counter((each.size, each.full) for each in bitmaps if each)
    if not kinds or 2 * max(kinds.values()) <= len(bitmaps):
        return []
    size, full = kinds.most_common(1)[0][0]
    alike = {
        at: each
        for at, each in enumerate(bitmaps)
        if each and (each.size, each.full) == (size, full)
    }
    if is_writing and not full:
        some = list(alike.values())[:: len(alike) // 300 + 1]
        if max(size) > PREPARED_SIDE or np.mean(list(map(_on_plain_paper, some))) <= 0.75:
            return []
    return [list(alike)]


def _like_training(
    bitmaps: list[_Bitmap | None], like: Dataset, is_writing: bool, storage: Storage
) -> list[list[int]]:
    """The rows of the test pictures that need no preparing, in groups that can be stacked."""

    def is_like(bitmap: _Bitmap) -> bool:
        if bitmap.size != like.shape or storage.was_normalised:
            return False
        if like.coloured or not is_writing:
            return True
        if not _on_plain_paper(bitmap):
            return False
        return storage.from_bitmaps or is_framed_like(bitmap.values, like)

    groups: dict[object, list[int]] = {}
    for row, each in enumerate(bitmaps):
        if each and (each.full or is_like(each)):
            is_coloured = (each.values != each.values[..., :1]).any()
            groups.setdefault((each.size, each.full, is_coloured), []).append(row)
    return list(groups.values())


def _as_they_are(bitmaps: list[_Bitmap], like: Dataset | None) -> tuple[Dataset, Decision | None]:
    stack = _stacked([each.values for each in bitmaps])
    if full := bitmaps[0].full:
        return Dataset.of_pictures(requantised(stack, 255, full), full), None
    data, ink = each_with_high_ink(Dataset.of_pictures(stack, 255), like)
    usual = ink._replace(notable=False)  # dark ink on white is how pictures are
    return (on_coarsest_scale(data) if like is None else data), usual


def on_coarsest_scale(data: Dataset) -> Dataset:
    """Bytes that only stretch a coarser scale, as 0 and 255 do, go back to it."""
    if not data.levels or (data.full == 255 and data.needed_pictures().max() < 255):
        return data
    scale = scale_of(data.needed_pictures())
    return replace(data, pictures=scale.applied(data.needed_pictures()), full=scale.full)


def _normalised(files: list[File], like: Dataset | None, will_be_cut: bool) -> Dataset:
    from knn_tui.reading.pages import normalised  # imports SciPy

    return normalised(files, like, will_be_cut)


def _some_normalised(files: list[File], like: Dataset | None) -> Dataset:
    """The others are left blank. They are the rows that the evidence for labels looks at."""
    rows = some_rows(len(files), ASKED_AMONG)
    some = _normalised([files[row] for row in rows], like, will_be_cut=False)
    pixels = np.zeros((len(files), *some.shape), np.uint8)
    pixels[rows] = some.needed_pictures()
    return replace(Dataset.of_pictures(pixels, some.full), files=objects(files))


def _resized(files: list[File], size: tuple[int, int], mode: str | None = None) -> Dataset:
    """To a width and height, in greys (`L`), in colour (`RGB`), or as the pictures are."""
    check_size(str(files[0]), len(files), *size)

    def one(file: File) -> Array:
        picture = pictures.on_paper(pictures.decode(file, at_least=4 * max(size)))
        return np.atleast_3d(np.asarray(picture.convert(mode or picture.mode).resize(size)))

    def work(part: slice) -> list[Array]:
        return list(map(one, files[part]))

    parts = in_parallel("reading pictures", len(files), 32, work)
    data = Dataset.of_pictures(_stacked([each for part in parts for each in part]), 255)
    originals = (file if max(file.size) > max(size) else None for file in files)
    return replace(data, originals=objects(originals))


def _shrunk(files: list[File], like: Dataset | None) -> Dataset:
    """Photos, with their greys or colours."""
    if like is None:
        return each_with_high_ink(_resized(files, SHRUNK), None)[0]
    data = _resized(files, like.shape[::-1], "RGB" if like.coloured else "L")
    return conformed(each_with_high_ink(data, like)[0], like)


def _raw(files: list[File], like: Dataset | None, storage: Storage) -> Prepared:
    """Only resized: to the training set's size, or to the first picture's if that is small."""
    if like is None:
        width, height = pictures.opened(files[0]).size
        data = _resized(files, (width, height) if width * height <= MAX_SIDE**2 else SHRUNK)
        if not data.coloured and data.has_paper and np.median(rims(data.ink)) > 127:
            data = replace(data, pictures=255 - data.ink)
        data = on_coarsest_scale(data)
    elif like.levels == 1 and not like.coloured and not storage.from_bitmaps:
        colours = _resized(files, like.shape[::-1], "RGB").features
        brightness = colours.reshape(len(files), *like.shape, -1).mean(axis=3)
        data = Dataset.of_pictures((3 * brightness <= CLASSIC_INK).view(np.uint8), 1)
    else:
        data = _resized(files, like.shape[::-1], "RGB" if like.coloured else "L")
        if not like.coloured and like.has_paper:
            is_light = np.median(rims(data.ink), axis=1)[:, None, None] > 127
            data = replace(data, pictures=np.where(is_light, 255 - data.ink, data.ink))
    shape = Decision(f"pictures, resized to {data.size}", "--raw says so")
    return Prepared([data], shape, storage=Storage(from_bitmaps=True))

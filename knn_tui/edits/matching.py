"""Finding the sample that an edit was made on, even if it has since moved or is read otherwise."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, Dataset, requantised
from knn_tui.core.errors import DataError, UsageError
from knn_tui.edits.store import Edit
from knn_tui.files.limits import MAX_SIDE
from knn_tui.reading.record import ReadSet


def digest(sample: Dataset) -> str:
    """Of one sample's pixels as bytes from 0 to 255, or of its features in double precision."""
    if sample.pictures is None:
        return _digest(sample.features.astype("<f8").tobytes())
    return _digest(requantised(sample.pictures, sample.full, 255).tobytes())


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


class Catalogue:
    """One set as it was read. Samples are returned by their indexes."""

    def __init__(self, read: ReadSet, train: Dataset) -> None:
        self.data, self.provenance, self._train = read.data, read.provenance, train

    def edit_of(self, set_name: str, index: int) -> Edit:
        """An edit that does nothing yet."""
        data = self.data
        if (row := int(data.rows_of(np.array([index]))[0])) < 0:
            raise UsageError("that sample is no longer there")
        alike = np.flatnonzero((self._sums == self._sums[row]) & (data.codes == data.codes[row]))
        copy = (data.features[alike] == data.features[row]).all(axis=1).sum() > 1
        origin = data.origin if set_name == "test" else None
        return Edit(
            set_name, data.names[row], data.labels[row], self._content(row), bool(copy), origin
        )

    def at_place(self, edit: Edit, folder: str | None) -> int | None:
        """The sample in the file that the edit names, given the folder that names start from.

        Without the folder, one name must end in the other.
        """
        rows = self._rows_by_last_name.get(edit.name.rpartition("/")[2], [])
        if folder is not None:
            wanted = Path(folder, edit.name)
            rows = [row for row in rows if Path(self.data.origin, self.data.names[row]) == wanted]
        else:
            rows = [row for row in rows if _one_ends_the_other(self.data.names[row], edit.name)]
        return self._only([row for row in rows if self._is(row, edit)])

    def by_name(self, edit: Edit) -> int | None:
        rows = self._rows_by_last_name.get(edit.name.rpartition("/")[2], [])
        rows = [row for row in rows if self.data.names[row] == edit.name and self._is(row, edit)]
        return self._only(rows[:1])

    def by_content(self, edit: Edit) -> int | None:
        """Only if that can mean just one sample."""
        if edit.copy:
            return None
        rows = self._rows_by_content.get(edit.content, [])
        labelled = [row for row in rows if self.data.labels[row] == edit.label]
        return self._only(labelled or [row for row in rows if self._has_label(row, edit)])

    def holds(self, folder: str, edit: Edit | None = None) -> bool:
        """Whether a folder, or the file in it that an edit names, is within what the user named."""
        path = Path(folder, edit.name if edit else "")
        return any(map(path.is_relative_to, self.provenance.named))

    def _only(self, rows: list[int]) -> int | None:
        return int(self.data.indexes[rows[0]]) if len(rows) == 1 else None

    def _is(self, row: int, edit: Edit) -> bool:
        in_its_own_file = int(self.data.indexes[row]) in self.provenance.files
        if not (in_its_own_file or self._has_label(row, edit)):
            return False
        return edit.content == self._content(row) or edit.content in self._other_contents(row)

    def _has_label(self, row: int, edit: Edit) -> bool:
        """A label that its owner has corrected is not to be overruled by an older edit."""
        read_otherwise = self.provenance.contested or edit.label not in self.data.classes
        return read_otherwise or self.data.labels[row] == edit.label

    def _content(self, row: int) -> str:
        # A normalised picture changes with the training set; its file does not.
        return _in_file(self.data, row) or digest(self.data.take([row]))

    def _other_contents(self, row: int) -> Iterator[str]:
        """What the digest would be under any other scale, polarity or orientation."""
        index = int(self.data.indexes[row])
        if self.data.on_a_page(row):
            return
        if file := self.provenance.files.get(index):
            yield file.digest
        for values in self._stored(index):
            for pixels, full in _on_each_scale(values):
                for each in (pixels, full - pixels, pixels.T, full - pixels.T):
                    yield from self._fitted(Dataset.of_pictures(each[None], full))

    def _stored(self, index: int) -> Iterator[Array]:
        if file := self.provenance.files.get(index):
            from knn_tui.files import formats
            from knn_tui.files.decoders.pictures import on_paper

            try:
                content = formats.decode(file)
            except DataError:  # it has changed or gone since it was read
                return
            if isinstance(content, np.ndarray):
                yield content
            elif content.width * content.height <= MAX_SIDE**2:
                yield np.asarray(on_paper(content).convert("L"))
        for first, stored in self.provenance.rows:
            if 0 <= index - first < len(stored()):
                values = stored()[index - first].squeeze()
                side = math.isqrt(values.size)
                square = values.ndim == 1 and side**2 == values.size
                yield values.reshape(side, side) if square else np.atleast_2d(values)

    def _fitted(self, sample: Dataset) -> Iterator[str]:
        yield digest(sample)
        train = self._train
        if train.pictures is None or sample.coloured or self.data is train:
            return
        if sample.shape == train.shape:
            yield digest(Dataset.of_pictures(requantised(sample.ink, sample.full, 1), 1))
        else:
            from knn_tui.writing.conforming import conformed

            yield digest(conformed(sample, train))

    @cached_property
    def _sums(self) -> Array:
        return self.data.features.sum(axis=1, dtype=np.float64)

    @cached_property
    def _rows_by_last_name(self) -> dict[Hashable, list[int]]:
        return _grouped(name.rpartition("/")[2] for name in self.data.names)

    @cached_property
    def _rows_by_content(self) -> dict[Hashable, list[int]]:
        data = self.data
        if data.pictures is None:
            contents: Iterable[Array] = (row.astype("<f8") for row in data.features)
        else:
            contents = (requantised(picture, data.full, 255) for picture in data.pictures)
        return _grouped(
            _in_file(data, row) or _digest(content.tobytes())
            for row, content in enumerate(contents)
        )


def _in_file(data: Dataset, row: int) -> str | None:
    """The digest of a normalised picture's file and, for one glyph of several, of its box."""
    file = data.files[row]
    if not data.on_a_page(row):
        return file and file.digest
    mark = data.places[row].mark
    return _digest(f"{file.digest} {mark.top} {mark.left} {mark.bottom} {mark.right}".encode())


def _one_ends_the_other(first: str, second: str) -> bool:
    return f"/{first}".endswith(f"/{second}") or second.endswith(f"/{first}")


def _on_each_scale(values: Array) -> Iterator[tuple[Array, int]]:
    rounded = requantised(values / 1, 255, 255)
    yield from ((rounded, full) for full in (1, 16, 255) if rounded.max() <= full)
    if values.max() <= 1.001:
        fractions = values.astype(np.result_type(values, np.float32))
        for shares in (fractions, (fractions + 1) / 2):
            yield requantised(shares, 1, 255), 255
            yield requantised(shares.astype(np.float32), 1, 255), 255


def _grouped(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return rows

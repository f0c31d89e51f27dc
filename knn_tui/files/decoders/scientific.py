"""MATLAB and HDF5 files, each as a list of its named arrays."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.files.limits import MAX_BYTES, check_array
from knn_tui.files.sources import File, decoded_as


def in_matlab(file: File) -> list[File]:
    if file.start().startswith(b"MATLAB 7.3"):  # HDF5, with the axes in reverse
        return in_hdf5(file, reverse_axes=True)

    from scipy import io as scipy_io
    from scipy import sparse

    def arrays(fields: dict[str, Any], above: list[str]) -> Iterator[File]:
        for name, value in fields.items():
            if isinstance(value, dict):
                yield from arrays(value, [*above, name])
            elif not name.startswith("__") and np.ndim(value):
                check_array(str(file), np.shape(value), 1)
                values = value.toarray() if sparse.issparse(value) else np.asarray(value)
                yield _member(file, [*above, name], values.view)

    with file.open() as stream, decoded_as("MATLAB file", file):
        for _, shape, _ in scipy_io.whosmat(stream):
            check_array(str(file), shape, 1)
        stream.seek(0)
        return list(arrays(scipy_io.loadmat(stream, simplify_cells=True), []))


def in_hdf5(file: File, reverse_axes: bool = False) -> list[File]:
    import h5py

    def read(stored: Any) -> Array:
        with decoded_as("HDF5 file", file):
            check_array(str(file), stored.shape, stored.dtype.itemsize)
            is_text = h5py.check_string_dtype(stored.dtype)
            values = stored.asstr(file.encoding)[()] if is_text else stored[()]
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        return values.T if reverse_axes else values

    def note(name: str, stored: Any) -> None:
        # An external data set names other files on this machine, which are not ours to read.
        if isinstance(stored, h5py.Dataset) and stored.ndim and not stored.external:
            members.append(_member(file, name.split("/"), partial(read, stored)))

    members: list[File] = []
    with decoded_as("HDF5 file", file):
        packed = file.name != file.plain_name
        h5py.File(io.BytesIO(file.read(MAX_BYTES)) if packed else file.opener()).visititems(note)
    return members


def _member(file: File, path: list[str], array: Callable[[], Array]) -> File:
    member = file.inner(path, io.BytesIO)
    member.array, member.stem, member.suffix = array, member.name, ""
    return member

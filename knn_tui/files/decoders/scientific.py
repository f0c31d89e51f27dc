"""MATLAB and HDF5 files, each as a list of its named arrays."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.errors import DataError
from knn_tui.files.limits import MAX_BYTES, check_array
from knn_tui.files.sources import File, decoded_as


def in_matlab(file: File) -> list[File]:
    if file.start().startswith(b"MATLAB 7.3"):
        return _in_hdf5(file, _matlab_values)

    from scipy import io as scipy_io
    from scipy import sparse

    def arrays(fields: dict[str, Any], above: list[str]) -> Iterator[File]:
        for name, value in fields.items():
            if isinstance(value, dict):
                yield from arrays(value, [*above, name])
            elif not name.startswith("__") and np.ndim(value):
                check_array(str(file), np.shape(value), 1)
                values = value.toarray() if sparse.issparse(value) else np.asarray(value)
                if values.dtype.kind == "O":  # a cell array
                    values = np.array(values.tolist())
                if values.dtype.kind == "U":  # the rows of a character array are padded
                    values = np.char.rstrip(values)
                yield file.member([*above, name], values.view)

    with file.open() as stream, decoded_as("MATLAB file", file):
        for _, shape, _ in scipy_io.whosmat(stream):
            check_array(str(file), shape, 1)
        stream.seek(0)
        return list(arrays(scipy_io.loadmat(stream, simplify_cells=True), []))


def in_hdf5(file: File) -> list[File]:
    return _in_hdf5(file, _hdf5_values)


def _in_hdf5(file: File, values_of: Callable[[Any, File], Array]) -> list[File]:
    import h5py

    def read(stored: Any) -> Array:
        # Such a data set names other files on this machine, which are not ours to read.
        if stored.is_virtual or stored.external:
            raise DataError(
                f"{file}: {stored.name.lstrip('/')} is a virtual or external data set, whose "
                "values lie in other files; save them in this one"
            )
        with decoded_as("HDF5 file", file):
            check_array(str(file), stored.shape, stored.dtype.itemsize)
            values = values_of(stored, file)
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    def visit(name: str, stored: Any) -> None:
        is_internal = name.startswith("#")  # MATLAB keeps the contents of cells under #refs#
        if isinstance(stored, h5py.Dataset) and stored.ndim and not is_internal:
            members.append(file.member(name.split("/"), partial(read, stored)))

    members: list[File] = []
    with decoded_as("HDF5 file", file):
        packed = file.name != file.plain_name
        h5py.File(io.BytesIO(file.read(MAX_BYTES)) if packed else file.opener()).visititems(visit)
    return members


def _hdf5_values(stored: Any, file: File) -> Array:
    import h5py

    is_text = h5py.check_string_dtype(stored.dtype)
    return stored.asstr(file.encoding)[()].astype(str) if is_text else stored[()]


def _matlab_values(stored: Any, file: File) -> Array:
    """MATLAB 7.3 writes HDF5 with the axes in reverse, text as codes, and cells as references."""
    kind, values = stored.attrs.get("MATLAB_class"), stored[()].T
    if kind == b"char":
        return np.array(["".join(map(chr, row)).rstrip() for row in np.atleast_2d(values)])
    if kind == b"cell":
        cells = [stored.file[reference] for reference in values.ravel()]
        if any(cell.is_virtual or cell.external for cell in cells):
            raise DataError(f"{file}: the values of its cells lie in other files")
        return np.array([_matlab_values(cell, file).squeeze() for cell in cells])
    return values

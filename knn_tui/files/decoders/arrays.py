"""One array in a file: NumPy's `.npy`, or IDX as MNIST uses it."""

import math
import struct
from collections.abc import Callable
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.errors import DataError
from knn_tui.core.progress import chunks, report
from knn_tui.files.limits import check_array
from knn_tui.files.sources import File

Header = tuple[tuple[int, ...], bool, np.dtype[Any]]  # shape, Fortran order, type
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_npy(file: File) -> Array:
    return _read(file, _npy_header, "a NumPy array")


def read_idx(file: File) -> Array:
    return _read(file, _idx_header, "an IDX file")


def _read(file: File, header: Callable[[IO[bytes]], Header], kind: str) -> Array:
    """In pieces, so that the size is checked first and progress shows."""
    with file.open() as stream:
        try:
            shape, fortran, dtype = header(stream)
        except ValueError, KeyError, SyntaxError, TokenError, struct.error:
            raise DataError(f"{file}: its header is cut short, or is not that of {kind}") from None
        if not _is_plain(dtype) or min(shape, default=0) < 0:
            raise DataError(
                f"{file}: holds objects, which are never unpickled; save numbers or text"
            )
        check_array(str(file), shape, dtype.itemsize)
        size = math.prod(shape) * dtype.itemsize
        content = np.empty(size, np.uint8)
        for part in chunks(size, 1 << 20):
            report(f"reading {file.name}", part.start, size)
            piece = stream.read(part.stop - part.start)
            if (have := part.start + len(piece)) < part.stop:
                raise DataError(f"{file}: cut short, with {have:,} of its {size:,} bytes of data")
            content[part] = np.frombuffer(piece, np.uint8)
        if stream.read(1):
            raise DataError(f"{file}: holds more data than its header declares")
    values = content.view(dtype).reshape(shape, order="F" if fortran else "C")
    return values.astype(dtype.newbyteorder("="), copy=False)


def _is_plain(dtype: np.dtype[Any]) -> bool:
    """Numbers or text, or records whose fields are."""
    kinds = [dtype[name].kind for name in dtype.names] if dtype.names else [dtype.kind]
    return dtype.itemsize > 0 and set(kinds) <= set("biufSU")


def _idx_header(stream: IO[bytes]) -> Header:
    code, rank = struct.unpack(">3sB", stream.read(4))
    dtype = np.dtype(_IDX_TYPES[int.from_bytes(code)])
    if not 1 <= rank <= 4:
        raise ValueError(rank)
    return struct.unpack(f">{rank}I", stream.read(4 * rank)), False, dtype


def _npy_header(stream: IO[bytes]) -> Header:
    if np.lib.format.read_magic(stream) == (1, 0):
        return np.lib.format.read_array_header_1_0(stream)
    return np.lib.format.read_array_header_2_0(stream)

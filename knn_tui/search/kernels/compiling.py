"""How kernels are compiled: without the GIL, cached on disk, and with strict IEEE arithmetic."""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from knn_tui.core import process
from knn_tui.core.dataset import Array
from knn_tui.search.kernels.numba_internals import (
    LEAN_OPTIONS,
    cache_on_disk,
    skip_probing_for_blas,
)

_OPTIONS = {"nogil": True, "error_model": "numpy", **LEAN_OPTIONS}

if process.is_ours:
    skip_probing_for_blas()


def kernel(function: Callable[..., Any], name: str = "", any_order: bool = False) -> Any:
    """A kernel allocates nothing: without reference counting it compiles and runs faster.

    A `name` tells apart those made from one function. With `any_order`, sums may be rearranged.
    """
    variant = FunctionType(
        function.__code__, function.__globals__, None, None, function.__closure__
    )
    variant.__qualname__ = function.__qualname__ + name.replace(" ", "_")
    compiled = numba.njit(**_OPTIONS, fastmath={"reassoc"} if any_order else False)(variant)
    cache_on_disk(compiled)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A part of other kernels."""
    return numba.njit(**_OPTIONS, forceinline=True)(function)


def read_only(array: Array) -> Array:
    """Numba compiles anew for read-only arrays, so kernels are given just that kind."""
    view = array.view()
    view.flags.writeable = False
    return view


def aligned(shape: tuple[int, ...], dtype: Any, fill: Any = None) -> Array:
    """An array that starts on a cache line: wide loads across two lines take twice as long."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    array = np.ndarray(shape, dtype, room.data, -room.ctypes.data % 64)
    if fill is not None:
        array[...] = fill
    return array


@intrinsic
def popcount(_typing: Any, word: Any) -> Any:
    """The number of set bits, as the instruction that LLVM can vectorise."""
    return word(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def use_widest_vectors(_typing: Any) -> Any:
    """Let the calling kernel use 512-bit registers, which LLVM avoids unless asked."""

    def mark(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        # llvmlite's own `add` accepts only attributes without a value.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return numba.void(), mark

"""Sums of the absolute differences between rows of bytes."""

from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import aligned, kernel, use_widest_vectors
from knn_tui.search.kernels.simd import I8, I32, I64, REGISTER, Emitter

QUERIES, SAMPLES = 4, 2  # that meet at a time, with their sums in registers
STEP = 4 * REGISTER  # bytes


def padded(vectors: Array) -> Array:
    """With zeros, up to whole tiles of rows and whole registers of bytes."""
    count, length = vectors.shape
    larger = aligned((count + -count % QUERIES, length + -length % STEP), np.uint8, 0)
    larger[:count, :length] = vectors
    return larger


def sums(queries: Array, samples: Array, count: int) -> Array:
    """Of each query with the first `count` of the `padded` samples."""
    mine = padded(queries)
    out = aligned((len(mine), len(samples)), np.int32)
    _add_up(mine, samples, out)
    return np.ascontiguousarray(out[: len(queries), :count])


@kernel
def _add_up(queries: Array, samples: Array, out: Array) -> None:
    use_widest_vectors()
    for start in range(0, len(samples), SAMPLES):
        for first in range(0, len(queries), QUERIES):
            _store_tile(queries, first, samples, start, out)


@intrinsic
def _store_tile(_typing: Any, queries: Any, first: Any, samples: Any, start: Any, out: Any) -> Any:
    """LLVM knows this pattern, for which processors have one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit, wide = Emitter(context, builder, signature, arguments), ir.VectorType(I32, STEP)
        queries, first, samples, start, out = emit.arguments

        def widened(array: Any, row: Any, at: Any) -> Any:
            return builder.zext(emit.load(emit.past(emit.address(array, row), at), I8, STEP), wide)

        rows = [builder.add(first, I64(number)) for number in range(QUERIES)]
        columns = [builder.add(start, I64(number)) for number in range(SAMPLES)]
        pairs = [(*pair, emit.variable(I32, STEP, 0)) for pair in product(rows, columns)]
        length = builder.extract_value(queries.shape, 1)
        with cgutils.for_range_slice(builder, I64(0), length, I64(STEP)) as (at, _):
            for row, column, total in pairs:
                apart = builder.sub(widened(queries, row, at), widened(samples, column, at))
                is_negative = builder.icmp_signed("<", apart, wide(0))
                emit.add_to(total, builder.select(is_negative, builder.neg(apart), apart))
        for row, column, total in pairs:
            emit.store(emit.total(builder.load(total)), emit.address(out, row, column))
        return context.get_dummy_value()

    return numba.void(queries, first, samples, start, out), generate

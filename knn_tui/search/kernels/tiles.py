"""Exact dot products of a few queries with a few samples at a time.

A *word* is 32 bits of a vector: 32 of its bits, or two of its whole numbers. A *panel* holds
samples tile by tile, and in each tile word by word, so that one load serves many samples.
"""

from functools import reduce
from itertools import chain
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import aligned, kernel, use_widest_vectors
from knn_tui.search.kernels.simd import I8, I16, I32, I64, REGISTER, Emitter

QUERIES, SAMPLES = 4, 2 * REGISTER  # in a tile: eight registers of sums
WORDS_PER_COUNT = 31  # so that a count of common bits fits a byte


def as_bits(flat: Array) -> Array:
    """Words with a bit for each value that is not 0."""
    return _padded(np.packbits(flat, axis=1), 1, 4, np.uint8).view(np.uint32)


def as_panel(vectors: Array) -> Array:
    """Of bits in uint32, or of uint8 or int16. Any room in the last tile is zeros."""
    per_word = 1 if vectors.dtype == np.uint32 else 2
    padded = _padded(vectors, SAMPLES, per_word, vectors.dtype)
    words = padded.view(f"u{per_word * padded.itemsize}")
    tiled = words.reshape(-1, SAMPLES, words.shape[1]).transpose(0, 2, 1)
    return aligned(tiled.shape, tiled.dtype, tiled).view(vectors.dtype)


def as_words(queries: Array) -> Array:
    """For whole tiles of queries."""
    if queries.dtype == np.uint32:
        return _padded(queries, QUERIES, 1, np.uint32).copy()
    return _padded(queries, QUERIES, 2, np.int16).view(np.uint32).copy()


def _padded(vectors: Array, rows: int, columns: int, kind: Any) -> Array:
    room = (0, -len(vectors) % rows), (0, -vectors.shape[1] % columns)
    vectors = np.ascontiguousarray(vectors, kind)
    return np.pad(vectors, room) if np.any(room) else vectors


def products(queries: Array, panel: Array, count: int) -> Array:
    """Of each query with the panel's `count` samples."""
    words = as_words(queries)
    out = aligned((len(words), len(panel) * SAMPLES), np.int32)
    _multiply(panel, words, out)
    return np.ascontiguousarray(out[: len(queries), :count])


@kernel
def _multiply(panel: Array, words: Array, out: Array) -> None:
    use_widest_vectors()
    for tile in range(len(panel)):
        for first in range(0, len(words), QUERIES):
            _store_products(panel, tile, words, first, out)


class _Tile:
    """Emits the sums of one tile: for each query, a register for each half of the samples."""

    def __init__(self, emit: Emitter, kind: Any) -> None:
        self.emit, self.kind = emit, kind
        self.panel, self.tile, self.words, self.first = emit.arguments[:4]
        self.sums = self._zeros()

    def query(self, number: int) -> Any:
        return self.emit.builder.add(self.first, I64(number))

    def add_words(self, start: Any, stop: Any) -> None:
        if self.kind == numba.uint32:
            self._add_bits(start, stop)
        else:
            self._accumulate(start, stop, self.sums, self.emit.pair_products)

    def _add_bits(self, start: Any, stop: Any) -> None:
        """Bits are counted byte by byte, which is what most processors do quickest."""
        emit, builder, run = self.emit, self.emit.builder, I64(WORDS_PER_COUNT)

        def common_bits(words: Any, samples: Any) -> Any:
            both = builder.and_(words, samples)
            counts = emit.call("ctpop", builder.bitcast(both, ir.VectorType(I8, 4 * REGISTER)))
            return builder.bitcast(counts, both.type)

        with cgutils.for_range_slice(builder, start, stop, run) as (first, _):
            counts, last = self._zeros(), builder.add(first, run)
            last = builder.select(builder.icmp_signed("<", last, stop), last, stop)
            self._accumulate(first, last, counts, common_bits)
            for count, total in zip(chain(*counts), chain(*self.sums), strict=True):
                emit.add_to(total, emit.byte_sums(builder.load(count)))

    def _accumulate(self, start: Any, stop: Any, into: list[list[Any]], product: Any) -> None:
        emit, builder = self.emit, self.emit.builder
        theirs = emit.address(self.panel, self.tile)
        mine = [emit.address(self.words, self.query(number)) for number in range(QUERIES)]
        size = REGISTER * (2 if self.kind == numba.uint8 else 4)  # of half the samples' word
        with cgutils.for_range(builder, stop, start) as loop:
            at = emit.past(theirs, builder.mul(loop.index, I64(2 * size)))
            halves = [self._samples(emit.past(at, half * size)) for half in range(2)]
            for address, sums in zip(mine, into, strict=True):
                word = emit.load(emit.past(address, builder.mul(loop.index, I64(4))), I32)
                for samples, total in zip(halves, sums, strict=True):
                    words = builder.bitcast(emit.repeated(word, REGISTER), samples.type)
                    emit.add_to(total, product(words, samples))

    def _zeros(self) -> list[list[Any]]:
        return [[self.emit.variable(I32, REGISTER, 0) for _ in range(2)] for _ in range(QUERIES)]

    def _samples(self, address: Any) -> Any:
        if self.kind == numba.uint32:
            return self.emit.load(address, I32, REGISTER)
        if self.kind == numba.int16:
            return self.emit.load(address, I16, 2 * REGISTER)
        return self.emit.widened_bytes(address)


@intrinsic
def _store_products(_typing: Any, panel: Any, tile: Any, words: Any, first: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit = Emitter(context, builder, signature, arguments)
        sums = _Tile(emit, panel.dtype)
        sums.add_words(I64(0), builder.extract_value(sums.words.shape, 1))
        for number, halves in enumerate(sums.sums):
            at = emit.address(
                emit.arguments[4], sums.query(number), builder.mul(sums.tile, I64(SAMPLES))
            )
            for half, total in enumerate(halves):
                emit.store(builder.load(total), emit.past(at, 4 * REGISTER * half))
        return context.get_dummy_value()

    return numba.void(panel, tile, words, first, out), generate


@intrinsic
def find_near(
    _typing: Any,
    panel: Any,
    tile: Any,
    words: Any,
    first: Any,
    ends: Any,
    norms: Any,
    limits: Any,
    out: Any,
) -> Any:
    """Whether any pair in a tile passes every stage; if so, `out` has a mask for each query.

    A stage takes the words up to its entry in `ends`. A pair passes it if twice its product, less
    the sample's `norms[tile, stage]`, is at least the query's `limits[query, stage]`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit = Emitter(context, builder, signature, arguments)
        sums, (ends, norms, limits, out) = _Tile(emit, panel.dtype), emit.arguments[4:]
        done, passed = (
            builder.append_basic_block(),
            cgutils.alloca_once_value(builder, cgutils.false_bit),
        )
        start = cgutils.alloca_once_value(builder, I64(0))

        def margins(stage: Any) -> list[list[Any]]:
            at = emit.address(norms, sums.tile, stage)
            theirs = [
                emit.load(emit.past(at, 4 * REGISTER * half), I32, REGISTER) for half in range(2)
            ]
            totals = [list(map(builder.load, halves)) for halves in sums.sums]
            return [
                [
                    builder.sub(builder.add(t, t), norm)
                    for t, norm in zip(halves, theirs, strict=True)
                ]
                for halves in totals
            ]

        def passing(margin: Any, number: int, stage: Any) -> Any:
            limit = emit.load(emit.address(limits, sums.query(number), stage), I32)
            return builder.icmp_signed(">=", margin, emit.repeated(limit, REGISTER))

        def mask(lanes: Any) -> Any:
            return builder.zext(builder.bitcast(lanes, ir.IntType(REGISTER)), I64)

        stages = builder.extract_value(ends.shape, 0)
        with cgutils.for_range(builder, stages) as loop:
            stop = emit.load(emit.address(ends, loop.index), I64)
            sums.add_words(builder.load(start), stop)
            builder.store(stop, start)
            each = [
                passing(emit.call("smax", *halves), n, loop.index)
                for n, halves in enumerate(margins(loop.index))
            ]
            with builder.if_then(
                builder.icmp_unsigned("==", mask(reduce(builder.or_, each)), I64(0))
            ):
                builder.branch(done)
        last = builder.sub(stages, I64(1))
        for number, halves in enumerate(margins(last)):
            low, high = (mask(passing(margin, number, last)) for margin in halves)
            emit.store(
                builder.or_(low, builder.shl(high, I64(REGISTER))), emit.address(out, number)
            )
        builder.store(cgutils.true_bit, passed)
        builder.branch(done)
        builder.position_at_end(done)
        return builder.load(passed)

    return numba.boolean(panel, tile, words, first, ends, norms, limits, out), generate


@intrinsic
def whole_registers_product(_typing: Any, mine: Any, theirs: Any) -> Any:
    """Of two rows of bytes, up to the last multiple of SAMPLES. LLVM's own uses half a register."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit = Emitter(context, builder, signature, arguments)
        length = builder.extract_value(emit.arguments[0].shape, 0)
        total = emit.variable(I32, REGISTER, 0)
        with cgutils.for_range(builder, builder.udiv(length, I64(SAMPLES))) as loop:
            at = builder.mul(loop.index, I64(SAMPLES))
            both = (emit.widened_bytes(emit.past(emit.address(row), at)) for row in emit.arguments)
            emit.add_to(total, emit.pair_products(*both))
        return emit.total(builder.load(total))

    return numba.int32(mine, theirs), generate

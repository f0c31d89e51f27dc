"""The gradient metric: Euclidean distance between pooled, square-rooted direction features."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from knn_tui.core.dataset import Array, Dataset
from knn_tui.search.kernels.compiling import aligned, inlined, kernel, use_widest_vectors
from knn_tui.search.kernels.simd import Emitter
from knn_tui.search.metrics.deskewing import MARGIN, SIDE, STRIDE, blank_field, deskewed, edges
from knn_tui.search.metrics.metric import Rows
from knn_tui.search.metrics.products import Bytes, Euclidean

DIRECTIONS = 8
CELLS = 6  # on each side
UNIT = 800  # the length of every feature vector, which spreads its entries over a byte
_LANES = 8  # room for a row of cells in one vector


def _cell_weights() -> Array:
    """How much each row or column adds to each cell: Gaussians half a cell wide, in 64ths."""
    cell = SIDE / CELLS
    offsets = np.arange(SIDE) + 0.5 - (np.arange(CELLS)[:, None] + 0.5) * cell
    weights = np.rint(64 * np.exp(-2 * (offsets / cell) ** 2))
    return np.pad(weights.T, ((0, 0), (0, _LANES - CELLS))).astype(np.float32, order="C")


_WEIGHTS = _cell_weights()


class Gradient(Euclidean):
    """Edges are split into 8 directions and pooled on a 6 × 6 grid. Distances are 0 to √2."""

    def __init__(self, train: Dataset, levels: int | None) -> None:
        super().__init__(train, levels)
        self.form: Bytes = Bytes()

    def encode(self, samples: Dataset) -> Rows:
        upright, _ = deskewed(samples.ink)
        features = np.empty((len(upright), CELLS * DIRECTIONS * CELLS), np.uint8)
        sums = aligned((CELLS + 1, DIRECTIONS * _LANES), np.float32)
        _pool(upright, _WEIGHTS, blank_field(), sums, features)
        rows = self.form.rows(features)
        return Rows(rows.vectors, rows.norms, upright)

    def distances(self, keys: Array) -> Array:
        return super().distances(keys) / UNIT

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        square = f"{distance**2:.3f}"
        return f"edges differ by {square}, √{square} = {distance:.3f}"


@kernel
def _pool(upright: Array, weights: Array, field: Array, sums: Array, out: Array) -> None:
    """`sums` has each row of cells, and then the current row of pixels, direction by direction."""
    use_widest_vectors()
    for i in range(len(upright)):
        edges(upright, i, field)
        for cell in range(CELLS):
            for at in range(DIRECTIONS * _LANES):
                sums[cell, at] = 0
        for row in range(SIDE):
            for at in range(DIRECTIONS * _LANES):
                sums[CELLS, at] = 0
            for column in range(SIDE):
                at = (row + MARGIN) * STRIDE + MARGIN + column
                across, down = field[0, at], field[1, at]
                # An edge is the sum of one along an axis and one along a diagonal.
                flat, steep = abs(across), abs(down)
                axis = (flat > steep) * (across > 0) + (flat <= steep) * (2 + (down > 0))
                diagonal = 4 + (across > 0) + 2 * (down > 0)
                slanted = np.float32(2**0.5) * (steep if flat > steep else flat)
                _add_times(sums, CELLS, axis * _LANES, weights, column, 0, abs(flat - steep))
                _add_times(sums, CELLS, diagonal * _LANES, weights, column, 0, slanted)
            for cell in range(CELLS):
                if weights[row, cell]:
                    for at in range(0, DIRECTIONS * _LANES, _LANES):
                        _add_times(sums, cell, at, sums, CELLS, at, weights[row, cell])
        _as_roots(sums, out, i)


@inlined
def _as_roots(sums: Array, out: Array, i: int) -> None:
    total = 0.0
    for at in range(DIRECTIONS * _LANES):
        column = np.float32(0)
        for cell in range(CELLS):
            column += sums[cell, at]
        total += float(column)
    scale = np.float32(UNIT**2 / (total if total > 1 else 1))
    for cell in range(CELLS):
        for at in range(DIRECTIONS * _LANES):
            root = np.sqrt(sums[cell, at] * scale) + np.float32(0.5)
            sums[cell, at] = root if root < 255 else np.float32(255)
        for direction in range(DIRECTIONS):
            for across in range(CELLS):
                at = (cell * DIRECTIONS + direction) * CELLS + across
                out[i, at] = np.int32(sums[cell, direction * _LANES + across])


@intrinsic
def _add_times(
    _typing: Any,
    target: Any,
    row: Any,
    at: Any,
    source: Any,
    its_row: Any,
    its_at: Any,
    factor: Any,
) -> Any:
    """`target[row, at:] += factor * source[its_row, its_at:]`, for one vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit = Emitter(context, builder, signature, arguments)
        places = emit.address(*emit.arguments[:3]), emit.address(*emit.arguments[3:6])
        old, more = (emit.load(place, ir.FloatType(), _LANES) for place in places)
        emit.store(
            builder.fadd(old, builder.fmul(emit.repeated(emit.arguments[6], _LANES), more)),
            places[0],
        )
        return context.get_dummy_value()

    index = numba.int64
    return numba.void(target, index, index, source, index, index, numba.float32), generate

"""The gradient metric: Euclidean distance between pooled, square-rooted direction features."""

import numpy as np

from knn_tui.compiled import kernel
from knn_tui.dataset import Array, Dataset
from knn_tui.neighbours.deskewing import MARGIN, SIDE, STRIDE, blank_field, deskewed, edges
from knn_tui.neighbours.metric import Rows
from knn_tui.neighbours.products import Bytes, Euclidean

DIRECTIONS = 8
CELLS = 6  # on each side
UNIT = 800  # the length of every feature vector, which spreads its entries over a byte


def _cell_weights() -> Array:
    """How much each row or column adds to each cell: Gaussians half a cell wide, in 64ths."""
    cell = SIDE / CELLS
    offsets = np.arange(SIDE) + 0.5 - (np.arange(CELLS)[:, None] + 0.5) * cell
    return np.rint(64 * np.exp(-2 * (offsets / cell) ** 2)).astype(np.float32)


_WEIGHTS = _cell_weights()


class Gradient(Euclidean):
    """Edges are split into 8 directions and pooled on a 6 × 6 grid. Distances are 0 to √2."""

    def __init__(self, train: Dataset, levels: int | None) -> None:
        super().__init__(train, levels)
        self.form: Bytes = Bytes()

    def encode(self, samples: Dataset) -> Rows:
        upright, _ = deskewed(samples.ink)
        pooled = np.zeros((len(upright), CELLS, CELLS * DIRECTIONS), np.float32)
        line = np.zeros(CELLS * DIRECTIONS, np.float32)
        _pool(upright, _WEIGHTS, blank_field(), line, pooled)
        flat = pooled.reshape(len(upright), CELLS * CELLS * DIRECTIONS)
        flat /= np.maximum(flat.sum(axis=1, keepdims=True, dtype=np.float64), 1).astype(np.float32)
        features = np.minimum(np.sqrt(flat) * UNIT + 0.5, 255).astype(np.uint8)
        rows = self.form.rows(features)
        return Rows(rows.vectors, rows.norms, upright)

    def distances(self, keys: Array) -> Array:
        return super().distances(keys) / UNIT

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        square = f"{distance**2:.3f}"
        return f"edges differ by {square}, √{square} = {distance:.3f}"


@kernel
def _pool(upright: Array, weights: Array, field: Array, line: Array, out: Array) -> None:
    for i in range(len(upright)):
        edges(upright, i, field)
        for row in range(SIDE):
            for at in range(len(line)):
                line[at] = 0
            for column in range(SIDE):
                at = (row + MARGIN) * STRIDE + MARGIN + column
                across, down = field[0, at], field[1, at]
                if across == 0 and down == 0:
                    continue
                # An edge is the sum of one along an axis and one along a diagonal.
                flat, steep = abs(across), abs(down)
                axis = 0 + (across > 0) if flat > steep else 2 + (down > 0)
                diagonal = 4 + (across > 0) + 2 * (down > 0)
                straight = abs(flat - steep)
                slanted = np.float32(2**0.5) * (steep if flat > steep else flat)
                for cell in range(CELLS):
                    line[np.uint32(axis * CELLS + cell)] += straight * weights[cell, column]
                    line[np.uint32(diagonal * CELLS + cell)] += slanted * weights[cell, column]
            for cell in range(CELLS):
                weight = weights[cell, row]
                for at in range(len(line)):
                    out[i, cell, at] += weight * line[at]

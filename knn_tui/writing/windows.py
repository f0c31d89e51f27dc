"""The windows of a strip that could each hold one character, and the cheapest way through them.

A window is a row of two numbers: its first column, and its width.
"""

from functools import cache

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import kernel
from knn_tui.writing.strips import HEIGHT, Strip

WIDTHS = np.array([4, 6, 8, 10, 12, 14, 16, 18, 20, 24, 28])
DIRECTIONS, ROWS, COLUMNS = 8, 7, 5
LENGTH = DIRECTIONS * ROWS * COLUMNS + 1  # of a window's features, of which the last is its width
PER_PIXEL = 0.012  # what a pixel of width counts for, beside edges whose length is 1


def windows_in(strip: Strip) -> Array:
    """Those at every second column that have ink at both ends, from the left."""
    starts, widths = np.meshgrid(np.arange(0, strip.width, 2), WIDTHS, indexing="ij")
    stops = starts + widths

    def ink(first: Array, last: Array) -> Array:
        return strip.ink[last.clip(0, strip.width)] - strip.ink[first.clip(0, strip.width)]

    kept = (ink(starts, starts + 3) > 0) & (ink(stops - 3, stops) > 0) & (stops <= strip.width + 1)
    return np.column_stack([starts[kept], widths[kept]])


def features_of(strip: Strip, windows: Array) -> Array:
    """The edges of each window in 8 directions, pooled on a grid and square-rooted."""
    edges = np.zeros((strip.width, DIRECTIONS, ROWS), np.float32)
    _edges(np.pad(strip.greys, 1).astype(np.float32), _pooling(HEIGHT, ROWS, 4.5), edges)
    features = np.zeros((len(windows), LENGTH), np.float32)
    _pool(edges.reshape(strip.width, -1), windows.astype(np.int64), _across(), features)
    return features


@cache
def _pooling(length: int, cells: int, inset: float) -> Array:
    """How much each of some pixels adds to each cell: (length, cells)."""
    centres = np.linspace(inset, length - inset, cells)
    offsets = np.arange(length)[:, None] + 0.5 - centres
    return np.exp(-2 * (offsets / max(centres[1] - centres[0], 1.5)) ** 2).astype(np.float32)


@cache
def _across() -> Array:
    """The pooling for each width. It takes in a column more at either side."""
    weights = np.zeros((WIDTHS[-1] + 1, WIDTHS[-1] + 2, COLUMNS), np.float32)
    for width in range(1, len(weights)):
        weights[width, : width + 2] = _pooling(width + 2, COLUMNS, 1 + width / COLUMNS / 2)
    return weights


@kernel
def _edges(greys: Array, pooling: Array, out: Array) -> None:
    """Sobel's gradient, shared between the two nearest directions, and pooled down each column."""
    for y in range(len(pooling)):
        above, level, below = greys[y], greys[y + 1], greys[y + 2]
        for x in range(len(out)):
            across = above[x + 2] + 2 * level[x + 2] + below[x + 2]
            across -= above[x] + 2 * level[x] + below[x]
            down = below[x] + 2 * below[x + 1] + below[x + 2]
            down -= above[x] + 2 * above[x + 1] + above[x + 2]
            if across == 0 and down == 0:
                continue
            strength = np.sqrt(across * across + down * down)
            turn = (np.arctan2(down, across) / np.pi + 2) * DIRECTIONS / 2
            first = int(turn)
            for row in range(ROWS):
                amount = strength * pooling[y, row]
                out[x, first % DIRECTIONS, row] += amount * (first + 1 - turn)
                out[x, (first + 1) % DIRECTIONS, row] += amount * (turn - first)


@kernel
def _pool(edges: Array, windows: Array, across: Array, out: Array) -> None:
    depth = edges.shape[1]
    for at in range(len(windows)):
        start, width, own = windows[at, 0] - 1, windows[at, 1], out[at]
        for offset in range(width + 2):
            if 0 <= start + offset < len(edges):
                column = edges[start + offset]
                for cell in range(COLUMNS):
                    weight, first = across[width, offset, cell], np.uint64(cell * depth)
                    if weight > 0.01:
                        for place in range(depth):
                            own[first + np.uint64(place)] += weight * column[place]
        total = np.float32(1e-6)
        for place in range(LENGTH - 1):
            total += own[place]
        for place in range(LENGTH - 1):
            own[place] = np.sqrt(own[place] / total)
        own[LENGTH - 1] = PER_PIXEL * width


def cheapest_path(
    strip: Strip, windows: Array, costs: Array, per_ink: float
) -> tuple[Array, float]:
    """The windows that do not overlap and cost least, where ink that none covers costs too.

    With a column of `costs` for each character of a text, just one window is taken for each, in
    order. Also returns the path's cost, which is infinite if there is none.
    """
    is_spelled = costs.ndim == 2
    steps = costs.shape[1] + 1 if is_spelled else 1
    totals = np.full((strip.width + 1, steps), np.inf)
    last = np.full(totals.shape, -1)
    costs = np.ascontiguousarray(costs if is_spelled else costs[:, None], float)
    _walk(windows, costs, per_ink * np.diff(strip.ink), int(is_spelled), totals, last)
    path, column, step = [], strip.width, steps - 1
    while column and np.isfinite(totals[-1, -1]):
        if (window := last[column, step]) < 0:
            column -= 1
        else:
            path.append(window)
            column, step = windows[window, 0], step - is_spelled
    return np.array(path[::-1], int), float(totals[-1, -1])


@kernel
def _walk(
    windows: Array, costs: Array, skipping: Array, advance: int, totals: Array, last: Array
) -> None:
    """Fill in the least cost of reaching each column and step, and the window that ends there."""
    totals[0, 0], window, end = 0, 0, len(skipping)
    for column in range(end):
        for step in range(totals.shape[1]):
            total = totals[column, step] + skipping[column]
            if total < totals[column + 1, step]:
                totals[column + 1, step], last[column + 1, step] = total, -1
        while window < len(windows) and windows[window, 0] == column:
            stop = column + windows[window, 1]
            stop = stop if stop < end else end
            for step in range(costs.shape[1]):
                total = totals[column, step] + costs[window, step]
                if total < totals[stop, step + advance]:
                    totals[stop, step + advance], last[stop, step + advance] = total, window
            window += 1


def overlaps(windows: Array, others: Array) -> Array:
    """Each window's common width with each of the others, as a share of their joint width."""
    stops = np.minimum(windows.sum(axis=1)[:, None], others.sum(axis=1))
    common = (stops - np.maximum(windows[:, :1], others[:, 0])).clip(0)
    return common / (windows[:, 1:] + others[:, 1] - common)

"""An order in which similar samples follow each other: that of the leaves of a k-d tree."""

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import inlined, kernel


def similar_together(points: Array, leaf: int) -> Array:
    """Every run of `leaf` rows, or of that times a power of two, is one node."""
    order, size = np.arange(len(points)), leaf
    while size < len(points):
        size *= 2
    _split(np.ascontiguousarray(points), size, leaf, order, np.empty(len(points), points.dtype))
    return order


@kernel
def _split(points: Array, size: int, leaf: int, order: Array, values: Array) -> None:
    while size > leaf:
        for start in range(0, len(order) - size // 2, size):
            stop = min(start + size, len(order))
            axis = _widest_axis(points, order, start, stop)
            for at in range(start, stop):
                values[at] = points[order[at], axis]
            _select(values, order, start, stop - 1, start + size // 2)
        size //= 2


@inlined
def _widest_axis(points: Array, order: Array, start: int, stop: int) -> int:
    widest, most, step = 0, -1.0, 1 + (stop - start) // 33
    for axis in range(points.shape[1]):
        count = total = squares = 0.0
        for at in range(start, stop, step):
            value = float(points[order[at], axis])
            count += 1
            total += value
            squares += value * value
        spread = count * squares - total * total
        if spread > most:
            widest, most = axis, spread
    return widest


@inlined
def _select(values: Array, order: Array, low: int, high: int, middle: int) -> None:
    """Hoare's selection: no value before the middle is greater than any from there on."""
    while low < high:
        pivot, left, right = values[middle], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        low, high = left if right < middle else low, right if middle < left else high

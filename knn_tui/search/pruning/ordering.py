"""An order in which similar samples follow each other: that of the leaves of a k-d tree."""

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.progress import in_parallel
from knn_tui.search.kernels.compiling import inlined, kernel, read_only

SUBTREES, SMALLEST_SUBTREE = 8, 2**14  # below the top of the tree, each is made by one thread


def similar_together(points: Array, leaf: int) -> Array:
    """Every run of `leaf` rows, or of that times a power of two, is one node."""
    order, size = np.arange(len(points)), leaf
    while size < len(points):
        size *= 2
    points, values = read_only(np.ascontiguousarray(points)), np.empty(len(points), points.dtype)
    subtree = min(size, max(size // SUBTREES, SMALLEST_SUBTREE))
    _split(points, size, subtree, order, values)
    in_parallel(
        "",
        len(order),
        subtree,
        lambda part: _split(points, subtree, leaf, order[part], values[part]),
    )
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
    """Quickselect: no value before the middle is greater than any from there on."""
    while low < high:
        pivot = values[middle]
        first_other = _partition(values, order, low, high, pivot, False)
        if first_other > middle:
            high = first_other - 1
        elif first_other > low:
            low = first_other
        else:  # the pivot is the least, so all that equal it go to the front
            low = _partition(values, order, low, high, pivot, True)
            high = low if low > middle else high


@inlined
def _partition(
    values: Array, order: Array, low: int, high: int, pivot: float, or_equal: bool
) -> int:
    """Bring the lesser values to the front, without any branch, and return their end."""
    end = np.uint64(low)
    for place in range(low, high + 1):
        at = np.uint64(place)
        value, row = values[at], order[at]
        values[at], order[at] = values[end], order[end]
        values[end], order[end] = value, row
        end += np.uint64((value < pivot) | (or_equal & (value == pivot)))
    return int(np.int64(end))

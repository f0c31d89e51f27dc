"""The common ground of the shape metrics: each image deslanted, centred and scaled by its moments.

Whatever its size and depth, an image becomes SIDE × SIDE bytes, and then a field of edges.
"""

from functools import partial

import numpy as np

from knn_tui.core.dataset import Array, flattened
from knn_tui.search.kernels.compiling import aligned, inlined, kernel, read_only, use_widest_vectors

SIDE = 24
SPAN = 4.2  # standard deviations of ink that the longer direction of the square covers
DESLANT = 0.75  # the share of the slant that is removed; the rest can tell a 7 from a 1
SPREAD = 0.8  # how far apart, in new pixels, the samples for one pixel are; more is smoother
MARGIN = 3  # blank pixels round a field of edges: room for a patch to move in
STRIDE = 32  # a row with its margins, in whole cache lines
FIELD = STRIDE * STRIDE
_BITS = 24
_ONE = 1 << _BITS


def deskewed(pixels: Array) -> tuple[Array, Array]:
    """Return the upright images, flat, and the frame in which each was cut from its original.

    A frame is the centre's row and column, the steps between rows and between columns, and the
    slant in columns per row.
    """
    images = read_only(
        pixels if pixels.dtype == np.uint8 else np.maximum(pixels, 0, dtype=np.float32)
    )
    frames = _frames(images)
    gains = 255 / 4 / np.maximum(images.max(axis=(1, 2), initial=0), 1e-9, dtype=np.float64)
    upright = np.empty((len(images), SIDE * SIDE), np.uint8)
    _resample(images, frames, gains, np.zeros(images.shape[2] + 3, np.float32), upright)
    return read_only(upright), frames


@partial(kernel, any_order=True)
def _moments(flat: Array, y: Array, x: Array, sums: Array) -> None:
    use_widest_vectors()
    for i in range(len(flat)):
        ink = down = across = down_down = across_across = both = 0.0
        for at in range(len(y)):
            value = np.float64(flat[i, at])
            ink += value
            down += value * y[at]
            across += value * x[at]
            down_down += value * y[at] * y[at]
            across_across += value * x[at] * x[at]
            both += value * x[at] * y[at]
        sums[0, i], sums[1, i], sums[2, i] = ink, down, across
        sums[3, i], sums[4, i], sums[5, i] = down_down, across_across, both


def _frames(pixels: Array) -> Array:
    sums = np.empty((6, len(pixels)))
    _moments(flattened(pixels), *np.indices(pixels.shape[1:], float).reshape(2, -1), sums)
    centre_y, centre_x, yy, xx, xy = sums[1:] / np.maximum(sums[0], 1e-9)
    # A pixel is a square, not a point, and has a variance of 1/12.
    var_y, var_x = yy - centre_y**2 + 1 / 12, xx - centre_x**2 + 1 / 12
    covariance = xy - centre_x * centre_y
    slant = DESLANT * np.clip(covariance / var_y, -1, 1)
    spreads = np.sqrt([var_y, var_x - 2 * slant * covariance + slant**2 * var_y])
    # The shorter direction is stretched only half-way, so that a 1 stays narrow.
    step_y, step_x = SPAN / SIDE * np.sqrt(spreads * spreads.max(axis=0))
    return np.column_stack([centre_y, centre_x, step_y, step_x, slant])


def mapped_back(upright: Array, frame: Array, shape: tuple[int, ...]) -> Array:
    """Lay values given on the upright square over the original image."""
    centre_y, centre_x, step_y, step_x, slant = frame
    y, x = np.indices(shape)
    rows = (y - centre_y) / step_y
    columns = (x - centre_x - slant * (y - centre_y)) / step_x
    at = np.clip(np.rint(np.array([rows, columns]) + (SIDE + 1) / 2), 0, SIDE + 1).astype(int)
    return np.pad(upright, 1)[at[0], at[1]]


@kernel
def _resample(images: Array, frames: Array, gains: Array, line: Array, out: Array) -> None:
    """Each new pixel is the mean of 2 × 2 linear samples: first down, then across."""
    use_widest_vectors()
    count, height, width = images.shape
    for i in range(count):
        step_y, step_x = frames[i, 2], frames[i, 3]
        for row in range(SIDE):
            down = (row - (SIDE - 1) / 2) * step_y
            for x in range(width):
                line[x + 1] = 0
            for tap in range(4):
                at = frames[i, 0] + down + ((tap >> 1) - 0.5) * SPREAD * step_y
                y = int(at + height) - height + (tap & 1)
                if 0 <= y < height and at > -1:
                    weight = np.float32((1 - abs(at - y)) * gains[i])
                    for x in range(width):
                        line[x + 1] += weight * np.float32(images[i, y, x])
            left = 1 + frames[i, 1] + frames[i, 4] * down - (SIDE - 1 + SPREAD) / 2 * step_x
            # In fixed point, and with the blank ends of the line standing for all beyond them.
            place, last = int(left * _ONE), (width + 1) * _ONE
            step, apart = int(step_x * _ONE), int(SPREAD * step_x * _ONE)
            for column in range(SIDE):
                total = _between(line, place, last) + _between(line, place + apart, last)
                out[i, row * SIDE + column] = np.int32(total + np.float32(0.5))
                place += step


@inlined
def _between(line: Array, place: int, last: int) -> float:
    place = 0 if place < 0 else last if place > last else place
    x, part = np.uint64(place >> _BITS), np.float32(place & (_ONE - 1)) * np.float32(1 / _ONE)
    return line[x] + part * (line[x + np.uint64(1)] - line[x])


def blank_field() -> Array:
    """Room for `edges`: the horizontal and vertical responses, and the padded image."""
    return aligned((3, FIELD), np.float32, 0)


@kernel
def edges(images: Array, i: int, field: Array) -> None:
    """Fill `field` with the Sobel responses of one upright image, their lengths square-rooted.

    The root makes a faint or thin stroke count nearly as much as a bold one.
    """
    use_widest_vectors()
    image, two = field[2], np.float32(2)
    for row in range(SIDE):
        for column in range(SIDE):
            image[(row + MARGIN) * STRIDE + MARGIN + column] = images[i, row * SIDE + column]
    for top in range((MARGIN - 2) * STRIDE, (MARGIN + SIDE) * STRIDE):
        middle, low = top + STRIDE, top + 2 * STRIDE
        falling, rising = image[low + 2] - image[top], image[top + 2] - image[low]
        across = falling + rising + two * (image[middle + 2] - image[middle])
        down = falling - rising + two * (image[low + 1] - image[top + 1])
        length = np.sqrt(across * across + down * down)
        scale = two / np.sqrt(np.float32(255) * length + np.float32(1))
        field[0, middle + 1], field[1, middle + 1] = across * scale, down * scale

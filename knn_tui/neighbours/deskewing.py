"""The common ground of the shape metrics: each image deslanted, centred and scaled by its moments.

Whatever its size and depth, an image becomes SIDE × SIDE bytes, and then a field of edges.
"""

import numpy as np

from knn_tui.compiled import aligned, kernel, use_widest_vectors
from knn_tui.dataset import Array

SIDE = 24
SPAN = 4.2  # standard deviations of ink that the longer direction of the square covers
DESLANT = 0.75  # the share of the slant that is removed; the rest can tell a 7 from a 1
SPREAD = 0.8  # how far apart, in new pixels, the samples for one pixel are; more is smoother
MARGIN = 3  # blank pixels round a field of edges: room for a patch to move in
STRIDE = 32  # a row with its margins, in whole cache lines
FIELD = STRIDE * STRIDE


def deskewed(pixels: Array) -> tuple[Array, Array]:
    """Return the upright images, flat, and the frame in which each was cut from its original.

    A frame is the centre's row and column, the steps between rows and between columns, and the
    slant in columns per row.
    """
    pixels = np.maximum(pixels, 0)
    images = pixels.astype(np.float32)
    frames = _frames(pixels)
    gains = 255 / 4 / np.maximum(pixels.max(axis=(1, 2)), 1e-9, dtype=np.float64)
    upright = np.empty((len(images), SIDE * SIDE), np.uint8)
    _resample(images, frames, gains, np.zeros(images.shape[2] + 2, np.float32), upright)
    upright.flags.writeable = False  # as in `Rows`, so that kernels compile for one array type
    return upright, frames


def _frames(pixels: Array) -> Array:
    y, x = np.indices(pixels.shape[1:], float).reshape(2, -1)
    powers = np.array([np.ones_like(y), y, x, y * y, x * x, x * y])
    flat = pixels.reshape(len(pixels), len(y))
    sums = np.hstack([powers @ flat[at : at + 64].T for at in range(0, len(flat) or 1, 64)])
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
                        line[x + 1] += weight * images[i, y, x]
            left = 1 + frames[i, 1] + frames[i, 4] * down - (SIDE - 1 + SPREAD) / 2 * step_x
            for column in range(SIDE):
                total = 0.5
                for tap in range(2):
                    at = left + (column + tap * SPREAD) * step_x
                    if 0 <= at < width + 1:
                        x = int(at)
                        total += line[x] + (at - x) * (line[x + 1] - line[x])
                out[i, row * SIDE + column] = int(total)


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

"""The common ground of the shape metrics: each image deslanted, centred and scaled by its moments.

Whatever its size and depth, an image becomes SIDE × SIDE bytes, and then a field of edges.
"""

import math

import numpy as np

from knn_tui.dataset import Array
from knn_tui.neighbours.compiled import aligned, kernel, use_widest_vectors

SIDE = 24
SPAN = 4.2  # standard deviations of ink that the longer direction of the square covers
DESLANT = 0.75  # the share of the slant that is removed; the rest can tell a 7 from a 1
SPREAD = 0.8  # how far apart, in new pixels, the samples for one pixel are; more is smoother
MARGIN = 3  # blank pixels round a field of edges: room for a patch to move in
STRIDE = 32  # a row with its margins, in whole cache lines
FIELD = STRIDE * STRIDE


def uprighted(pixels: Array) -> tuple[Array, Array]:
    """Return the upright images, flat, and the frame in which each was cut from its original.

    A frame is the centre's row and column, the steps between rows and between columns, and the
    slant in columns per row.
    """
    images = pixels.astype(np.float32)
    frames = np.empty((len(images), 5))
    upright = np.empty((len(images), SIDE * SIDE), np.uint8)
    _upright(images, np.zeros(images.shape[2] + 2, np.float32), frames, upright)
    return upright, frames


def mapped_back(upright: Array, frame: Array, shape: tuple[int, ...]) -> Array:
    """Lay values given on the upright square over the original image."""
    centre_y, centre_x, step_y, step_x, slant = frame
    y, x = np.indices(shape)
    rows = (y - centre_y) / step_y
    columns = (x - centre_x - slant * (y - centre_y)) / step_x
    at = np.clip(np.rint(np.array([rows, columns]) + (SIDE + 1) / 2), 0, SIDE + 1).astype(int)
    return np.pad(upright, 1)[at[0], at[1]]


@kernel
def _upright(images: Array, line: Array, frames: Array, out: Array) -> None:
    count, height, width = images.shape
    for i in range(count):
        mass = sum_y = sum_x = sum_yy = sum_xx = sum_xy = darkest = 1e-30
        for y in range(height):
            for x in range(width):
                ink = float(images[i, y, x])
                if ink:
                    mass, sum_y, sum_x = mass + ink, sum_y + ink * y, sum_x + ink * x
                    sum_yy, sum_xx = sum_yy + ink * y * y, sum_xx + ink * x * x
                    sum_xy += ink * x * y
                    darkest = ink if ink > darkest else darkest
        centre_y, centre_x = sum_y / mass, sum_x / mass
        # A pixel is a square, not a point, and has a variance of 1/12.
        var_y = sum_yy / mass - centre_y * centre_y + 1 / 12
        var_x = sum_xx / mass - centre_x * centre_x + 1 / 12
        covariance = sum_xy / mass - centre_x * centre_y
        slant = DESLANT * covariance / (var_y if var_y > abs(covariance) else abs(covariance))
        tall, wide = math.sqrt(var_y), math.sqrt(var_x - 2 * slant * covariance + slant**2 * var_y)
        longer = tall if tall > wide else wide
        # The shorter direction is stretched only half-way, so that a 1 stays narrow.
        step_y = SPAN / SIDE * math.sqrt(longer * tall)
        step_x = SPAN / SIDE * math.sqrt(longer * wide)
        frames[i, 0], frames[i, 1], frames[i, 4] = centre_y, centre_x, slant
        frames[i, 2], frames[i, 3] = step_y, step_x

        # Each new pixel is the mean of 2 × 2 linear samples: first down, then across.
        for row in range(SIDE):
            down = (row - (SIDE - 1) / 2) * step_y
            for x in range(width):
                line[x + 1] = 0
            for tap in range(4):
                at = centre_y + down + (tap // 2 - 0.5) * SPREAD * step_y
                y = math.floor(at) + tap % 2
                if 0 <= y < height:
                    weight = np.float32((1 - abs(at - y)) * 255 / 4 / darkest)
                    for x in range(width):
                        line[x + 1] += weight * images[i, y, x]
            left = 1 + centre_x + slant * down - (SIDE - 1 + SPREAD) / 2 * step_x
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

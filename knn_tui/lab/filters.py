"""Degrading, restoring and compressing stacks of images, shaped (count, height, width).

Blurs wrap round the edges, which makes them exact products in the frequency domain.
"""

import math

import numpy as np
from scipy import fft, special

from knn_tui.core.dataset import Array, requantised

VANISHING = 1e-9  # a frequency that the blur scales by less than this is lost


def motion_kernel(length: float, angle: float) -> Array:
    """A line through the centre, anticlockwise from horizontal, by the share in each pixel."""
    reach, points = math.ceil(length / 2), 64 * math.ceil(length)
    along = ((np.arange(points) + 0.5) / points - 0.5) * length
    radians = math.radians(angle)
    rows, columns = np.rint([-along * math.sin(radians), along * math.cos(radians)]).astype(int)
    kernel = np.zeros((2 * reach + 1,) * 2)
    np.add.at(kernel, (rows + reach, columns + reach), 1 / points)
    return kernel


def disk_kernel(radius: float) -> Array:
    """A disk, by the area that it covers of each pixel."""
    side, fine = 2 * math.ceil(radius - 0.5) + 1, 8
    at = (np.arange(side * fine) + 0.5) / fine - side / 2
    covered = (np.hypot(at[:, None], at) <= radius).reshape(side, fine, side, fine).sum(axis=(1, 3))
    return covered / covered.sum()


def unsharp_kernel() -> Array:
    """The image minus its Laplacian, with a fifth of the Laplacian's weight on the diagonals."""
    return np.array([[-1, -4, -1], [-4, 26, -4], [-1, -4, -1]]) / 6


def transfer(kernel: Array, shape: tuple[int, ...]) -> Array:
    """What a blur does to each frequency of an image of this shape."""
    spread = np.zeros(shape)
    offsets = np.indices(kernel.shape) - len(kernel) // 2
    np.add.at(spread, (offsets[0] % shape[0], offsets[1] % shape[1]), kernel)
    return fft.rfft2(spread)


def filtered(images: Array, response: Array) -> Array:
    return fft.irfft2(fft.rfft2(images) * response, images.shape[1:])


def wiener(response: Array, nsr: Array | float) -> Array:
    """H* / (|H|² + NSR), and 0 at lost frequencies. With an NSR of 0 it is the inverse filter."""
    power = np.abs(response) ** 2
    kept = power > VANISHING**2
    return response.conj() * kept / (np.where(kept, power, 1) + nsr)


def gaussian_noise(image: Array, variance: float, random: np.random.Generator) -> Array:
    return image + math.sqrt(variance) * random.standard_normal(image.shape)


def salt_and_pepper(image: Array, density: float, random: np.random.Generator) -> Array:
    chance, salt = random.random((2, *image.shape))
    return np.where(chance < density, salt < 0.5, image)


def kept_coefficients(size: int, share: float) -> int:
    return max(1, round(size * share))


def transform_coded(images: Array, transform: str, share: float) -> Array:
    """Keep each image's largest coefficients, and transform back."""
    forward, back = (fft.dctn, fft.idctn) if transform == "dct" else (fft.fftn, fft.ifftn)
    coefficients = forward(images, axes=(1, 2), norm="ortho").reshape(len(images), -1)
    size = coefficients.shape[1]
    dropped = size - kept_coefficients(size, share)
    smallest = np.argpartition(np.abs(coefficients), dropped, axis=1)[:, :dropped]
    np.put_along_axis(coefficients, smallest, 0, axis=1)
    return back(coefficients.reshape(images.shape), axes=(1, 2), norm="ortho").real


def power(images: Array) -> Array:
    return np.mean(images**2, axis=(1, 2))


def entropy(images: Array) -> Array:
    """Bits for each pixel, from a histogram of 256 grey levels."""
    levels = requantised(images, 1, 255).reshape(len(images), -1)
    cells = (levels + 256 * np.arange(len(images))[:, None]).ravel()
    shares = np.bincount(cells, minlength=256 * len(images)).reshape(-1, 256) / levels.shape[1]
    return special.entr(shares).sum(axis=1) / math.log(2)


def ring_powers(images: Array) -> Array:
    """Each image's power at each frequency, averaged over the frequencies that are as high."""
    height, width = images.shape[1:]
    powers = np.abs(fft.rfft2(images)) ** 2 / (height * width)
    radii = np.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width))
    rings = np.ceil(radii * min(height, width) - 1e-9).astype(int)
    sizes = np.maximum(np.bincount(rings.ravel()), 1)
    return np.array([(np.bincount(rings.ravel(), each.ravel()) / sizes)[rings] for each in powers])

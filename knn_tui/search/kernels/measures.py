"""From a pair's dot product to its key, and from a key back to how far apart the pair can lie."""

import math

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import aligned, inlined, kernel, use_widest_vectors

SQUARES, ABSOLUTES, COSINE, TANIMOTO = range(4)


@inlined
def cosine(product: float, own: float, other: float) -> float:
    both = own * other
    if 1e-280 < both < 1e280:  # with one division, equal ratios of whole numbers are equal keys
        return -product * abs(product) / both
    return -(product / max(own, 1e-300)) * (abs(product) / max(other, 1e-300))


@inlined
def tanimoto(product: float, own: float, other: float) -> float:
    union = own + other - product
    return (union - product) / max(union, 1e-300)


@inlined
def settled(total: float) -> float:
    """A real sum to 36 bits, so that distances which are equal on paper are ties here too."""
    spread = total * (2**17 + 1)
    return spread - (spread - total)


@inlined
def squared_reach(measure: int, key: float) -> float:
    """A sample with at most this key is no farther from the query.

    For the two ratios, that is once both have length 1. A sum of absolute differences still needs
    multiplying by the largest difference that there can be.
    """
    if measure == COSINE:
        return 2 + 2 * math.copysign(math.sqrt(abs(key)), key)
    if measure == TANIMOTO:
        return 2 * key / (2 - key) if key < 1 else np.inf
    return key


@kernel
def square_distances(products: Array, first: Array, second: Array) -> None:
    use_widest_vectors()
    for q in range(len(first)):
        own = first[q]
        for j in range(len(second)):
            products[q, j] = own + second[j] - 2 * products[q, j]


def ratios(measure: int, products: Array, first: Array, second: Array) -> Array:
    """The keys of COSINE or TANIMOTO."""
    keys = aligned(products.shape, np.float64)
    _ratios(measure == COSINE, products, first, second, keys)
    return keys


@kernel
def _ratios(is_cosine: bool, products: Array, first: Array, second: Array, out: Array) -> None:
    use_widest_vectors()
    for q in range(len(first)):
        own = float(first[q])
        for j in range(len(second)):
            product, other = float(products[q, j]), float(second[j])
            out[q, j] = cosine(product, own, other) if is_cosine else tanimoto(product, own, other)

"""Distances between rows of numbers and categories. Two categories are 0 apart if equal, or 1."""

from typing import Any

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.search.kernels.compiling import aligned, kernel, use_widest_vectors
from knn_tui.search.kernels.measures import settled
from knn_tui.search.kernels.reals import ABSOLUTE, SQUARED, UNEQUAL, add_terms

_RUN = 32  # training samples that are ruled out, or measured, together


def sums(
    squared: bool, queries: tuple[Array, Array], block: tuple[Array, ...], limits: Array
) -> Array:
    """Each query's squared or absolute differences from each sample of a block, added up.

    The queries are numbers and codes, and the block is as `packed` gives it. A pair whose
    categories alone reach the query's limit may be left infinite.
    """
    width = block[1].shape[1]
    out = aligned((len(limits), width), np.float64)
    _KERNELS[squared](*queries, *block, limits, aligned((width,), np.uint8), out)
    return out


def packed(numbers: Array, codes: Array) -> tuple[Array, ...]:
    """With a sample in each column. Codes whose last bytes differ are unequal, and bytes are
    compared four times as fast, so those rule pairs out."""
    return numbers.T.copy(), codes.T.copy(), codes.T[:255].astype(np.uint8, order="C")


def _kernel_for(squared: bool) -> Any:
    how = SQUARED if squared else ABSOLUTE

    def add_up(
        numbers: Array,
        codes: Array,
        block_numbers: Array,
        block_codes: Array,
        block_bytes: Array,
        limits: Array,
        mismatches: Array,
        out: Array,
    ) -> None:
        use_widest_vectors()
        width = len(mismatches)
        for q in range(len(limits)):
            for at in range(width):
                mismatches[at], out[q, at] = 0, np.inf
            for place in range(len(block_bytes)):
                byte = np.uint8(codes[q, place])
                for at in range(width):
                    mismatches[at] += block_bytes[place, at] != byte
            for start in range(0, width, _RUN):
                length = _RUN if start + _RUN < width else width - start
                fewest = mismatches[start]
                for offset in range(length):
                    count = mismatches[np.uint64(start + offset)]
                    fewest = count if count < fewest else fewest
                if fewest >= limits[q]:
                    continue
                for offset in range(length):
                    j = np.uint64(start + offset)
                    out[q, j] = 0
                add_terms(UNEQUAL, codes[q], block_codes, start, length, out[q])
                add_terms(how, numbers[q], block_numbers, start, length, out[q])
                for offset in range(length):
                    j = np.uint64(start + offset)
                    out[q, j] = settled(out[q, j])

    return kernel(add_up, name=str(squared))


_KERNELS = {squared: _kernel_for(squared) for squared in (False, True)}

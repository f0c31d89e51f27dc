"""The largest input that is read. Anything past these is refused before room is made for it."""

import math
from collections.abc import Sequence

from knn_tui.core.errors import DataError

MAX_SAMPLES = 5_000_000
MAX_SIDE = 128  # of a sample; pictures are scaled down and may be larger
MAX_VALUES = 3 * MAX_SIDE**2  # in one sample
MAX_BYTES = 8 * 2**30  # of an unpacked archive, and of a set's values
MAX_PICTURE_PIXELS = 150_000_000
MAX_PICTURE_BYTES = 2**30
MAX_WORKBOOK_CELLS = 50_000_000  # in one sheet
MAX_TEXT_BYTES = 2**20  # of one text grid, or one line of a table


def refuse_over(limit: int, amount: int, what: str, where: str) -> None:
    if amount > limit:
        raise DataError(f"{where}: {amount:,} {what} is over the limit of {limit:,}")


def check_size(where: str, count: int, *sample: int) -> None:
    refuse_over(MAX_SAMPLES, count, "samples", where)
    refuse_over(MAX_VALUES, math.prod(sample), "values in a sample", where)
    refuse_over(MAX_BYTES, count * math.prod(sample), "values in all", where)


def check_array(where: str, shape: Sequence[int], itemsize: int) -> None:
    """For an array whose samples may lie along any axis."""
    refuse_over(MAX_SAMPLES, max(shape, default=0), "samples", where)
    count, *sample = sorted(shape, reverse=True) or [1]
    check_size(where, count, *sample)
    refuse_over(MAX_BYTES, math.prod(shape) * itemsize, "bytes", where)

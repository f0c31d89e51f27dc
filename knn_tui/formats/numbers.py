"""Parsing rows of numbers, several times as fast as `numpy.loadtxt`."""

from typing import NamedTuple

import numpy as np

from knn_tui.compiled import kernel
from knn_tui.dataset import Array

_NEWLINE, _TAB, _SPACE, _QUOTE, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _NINE, _E = b'\n\t "+,-.09e'
_POWERS = 10.0 ** np.arange(-99, 100)


class Parsed(NamedTuple):
    values: Array  # NaN where a cell is no number
    counts: Array  # the cells in each row
    spans: Array  # where each cell starts and stops in `text`
    text: bytes

    def cell(self, row: int, column: int) -> str:
        return self._unquoted(*self.spans[row, column].tolist())

    def column(self, column: int) -> list[str]:
        return [self._unquoted(start, stop) for start, stop in self.spans[:, column].tolist()]

    def _unquoted(self, start: int, stop: int) -> str:
        cell = self.text[start:stop].decode().strip()
        return cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell


def parse(lines: list[str], separator: str | None, columns: int) -> Parsed:
    """A separator of None is any run of blanks. Where a comma does not separate, 0,5 is a half."""
    text = "\n".join([*lines, ""]).encode()
    shape = len(lines), columns
    parsed = Parsed(
        np.empty(shape, np.float32),
        np.empty(len(lines), np.int64),
        np.empty((*shape, 2), np.int32),
        text,
    )
    _parse(np.frombuffer(text, np.uint8), ord(separator or " "), _POWERS, *parsed[:3])
    return parsed


@kernel
def _parse(
    text: Array, separator: int, powers: Array, values: Array, counts: Array, spans: Array
) -> None:
    at = 0
    for row in range(len(values)):
        column, ended = 0, False
        while not ended:
            start, quoted, valid, complete = at, False, True, False
            digits, mantissa, decimals, sign = 0, 0.0, -1, 1
            exponent, exponent_sign = -1, 1
            while True:
                byte = text[np.uint64(at)]
                at += 1
                if _ZERO <= byte <= _NINE:
                    valid &= not complete
                    digits += 1
                    if exponent < 0:
                        mantissa = mantissa * 10 + (byte - _ZERO)
                        decimals += decimals >= 0
                    elif exponent < 1000:
                        exponent = exponent * 10 + (byte - _ZERO)
                elif byte == _NEWLINE:
                    ended = True
                    break
                elif not quoted and (byte == separator or (separator == _SPACE and byte == _TAB)):
                    if separator != _SPACE or at - 1 > start:
                        break
                    start = at
                elif byte in (_POINT, _COMMA):
                    valid &= decimals < 0 and exponent < 0
                    decimals = 0
                elif byte in (_MINUS, _PLUS):
                    valid &= digits == 0 and (sign > 0 or exponent == 0)
                    if byte == _MINUS:
                        sign, exponent_sign = (-1, 1) if exponent < 0 else (sign, -1)
                elif byte | 32 == _E:
                    valid &= digits > 0 and exponent < 0
                    digits = exponent = 0
                elif byte in (_QUOTE, _SPACE, _TAB):
                    quoted ^= byte == _QUOTE
                    complete = digits > 0
                else:
                    valid = False
            if ended and separator == _SPACE and at - 1 == start:
                break
            if column < values.shape[1]:
                power = 99 + (exponent_sign * exponent if exponent > 0 else 0)
                power -= decimals if decimals > 0 else 0
                valid &= digits > 0 and power < len(powers)
                value = sign * mantissa * powers[power] if valid and power >= 0 else 0.0
                values[row, column] = value if valid else np.nan
                spans[row, column, 0], spans[row, column, 1] = start, at - 1
            column += 1
        counts[row] = column

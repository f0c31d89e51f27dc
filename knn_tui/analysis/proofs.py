"""A picture's reading as a user has checked and corrected it.

A correction is a box and what it says. So it stays in its place when the picture is read again,
even if that is then cut into other glyphs.
"""

import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.readings import PictureReading, text_of

type Box = tuple[int, ...]  # top, left, bottom and right, as edits give them
WHOLE_PICTURE = (0, 0, 10**6, 10**6)


class Piece(NamedTuple):
    """One glyph's character, or a typed text that does not fit its glyphs one for one."""

    rows: tuple[int, ...]  # of its glyphs
    box: Box
    before: str  # any spaces, point or sign in front of it
    text: str
    is_checked: bool = False


class Proof(NamedTuple):
    reading: PictureReading
    lines: list[list[Piece]]
    corrections: list[list[Any]]  # as the edits file has them: a box's sides, and its text

    @property
    def pieces(self) -> list[Piece]:
        return [piece for line in self.lines for piece in line]

    @property
    def written_lines(self) -> list[list[Piece]]:
        """Without those that were said to be no writing, unless that is all of them."""
        return list(filter(line_text, self.lines)) or self.lines[:1]

    @property
    def text(self) -> str:
        return "\n".join(map(line_text, self.written_lines))

    @property
    def is_checked(self) -> bool:
        return all(piece.is_checked for piece in self.pieces)

    def line_of(self, row: int) -> list[Piece]:
        return next(line for line in self.lines if any(row in piece.rows for piece in line))

    def piece_of(self, row: int) -> Piece:
        return next(piece for piece in self.pieces if row in piece.rows)

    def corrected(self, pieces: Sequence[Piece], text: str) -> list[list[Any]]:
        """The corrections, once some pieces of one line are known to say a text."""
        is_all = len(pieces) == len(self.pieces)
        box = WHOLE_PICTURE if is_all else _around([piece.box for piece in pieces])
        kept = [each for each in self.corrections if _around([box, each[:4]]) != box]
        return [*kept, [*box, text]]


def line_text(line: Sequence[Piece]) -> str:
    return "".join(piece.before + piece.text for piece in line)


def proof_of(
    result: Evaluation,
    reading: PictureReading,
    corrections: list[list[Any]],
    relabelled: Container[int],
) -> Proof:
    """The glyphs in the `relabelled` rows say their labels, unless a correction overrules that."""

    def as_labelled(piece: Piece) -> Piece:
        if piece.rows[0] not in relabelled:
            return piece
        return piece._replace(text=result.test.labels[piece.rows[0]], is_checked=True)

    lines = [list(map(as_labelled, line)) for line in _as_read(result, reading)]
    for *box, text in corrections:
        lines = _corrected(lines, tuple(box), text)
    return Proof(reading, lines, corrections)


def doubt(result: Evaluation, row: int) -> float:
    """The share of a glyph's voters that are against its verdict, with the reader as one more."""
    if result.rejected[row]:
        return 1
    verdict, data = result.predicted[row], result.test
    opinions = [label for label, _ in result.knn.ballots(row)]
    if data.on_a_page(row):
        guess = data.places[row].page.guesses.get(data.places[row].mark)
        if guess and guess.character in result.train.classes:
            opinions.append(guess.character)
    return 1 - opinions.count(verdict) / len(opinions)


def _as_read(result: Evaluation, reading: PictureReading) -> list[list[Piece]]:
    data, lines = result.test, list[list[Piece]]()
    if not data.on_a_page(reading.rows[0]):
        return [[Piece(tuple(reading.rows), WHOLE_PICTURE, "", text_of(result, reading.rows))]]
    for row in reading.rows:
        page, number = data.places[row]
        before = page.separators[number]
        if not lines or before.startswith("\n"):
            lines.append([])
        box, character = page.box(page.glyphs[number]), result.predicted[row] or "?"
        lines[-1].append(Piece((row,), box, before.lstrip("\n"), character))
    return lines


def _corrected(lines: list[list[Piece]], box: Box, text: str) -> list[list[Piece]]:
    """A slanting line's box takes in bits of others, so it is for the line that fills it most."""
    if box == WHOLE_PICTURE:
        return [_typed([piece for line in lines for piece in line], text)]
    inside = [[at for at, piece in enumerate(line) if _holds(box, piece.box)] for line in lines]
    number = int(np.argmax(list(map(len, inside))))
    if not inside[number]:  # its glyphs are no longer found, but what was typed is kept
        place = sum(line[0].box[0] < box[0] for line in lines)
        return [*lines[:place], [Piece((), box, "", text, True)], *lines[place:]] if text else lines
    line, first, last = lines[number], inside[number][0], inside[number][-1] + 1
    line = [*line[:first], *_typed(line[first:last], text), *line[last:]]
    return [*lines[:number], line, *lines[number + 1 :]]


def _typed(pieces: list[Piece], text: str) -> list[Piece]:
    """A minus sign is a glyph only for some readers, so it is tried both ways."""
    for signs in (" .,-", " .,"):
        parts = re.findall(f"([{signs}]*)([^{signs}])", text)
        if len(parts) == len(pieces) and "".join(map("".join, parts)) == text:
            return [
                Piece(piece.rows, piece.box, before, character, character != "?")
                for piece, (before, character) in zip(pieces, parts, strict=True)
            ]
    rows = tuple(row for piece in pieces for row in piece.rows)
    return [Piece(rows, _around([piece.box for piece in pieces]), "", text, "?" not in text)]


def _holds(box: Box, other: Box) -> bool:
    """Whether the other's middle lies in it."""
    down, across = (other[0] + other[2]) / 2, (other[1] + other[3]) / 2
    return box[0] <= down <= box[2] and box[1] <= across <= box[3]


def _around(boxes: Sequence[Sequence[int]]) -> Box:
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    return min(tops), min(lefts), max(bottoms), max(rights)

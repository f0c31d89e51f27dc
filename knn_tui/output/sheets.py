"""A picture of writing with boxes on it: in real pixels, or its ink in Braille dots."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import DataError
from knn_tui.files.decoders import pictures as decoders
from knn_tui.files.sources import File
from knn_tui.output import pictures
from knn_tui.output.pictures import Look, Size
from knn_tui.output.text import Block, Span, fitted, padded
from knn_tui.writing.lines import Mark
from knn_tui.writing.page_ink import LONGEST, page_ink, working_zoom
from knn_tui.writing.pages import Page

LEGIBLE = 7  # dots or pixels for a glyph's height, unless the user zooms out
BOXED = 18  # in dots, smaller glyphs would be lost among their boxes
UNSEEN = "unseen"  # the role of a frame that only says where the writing is
_COLOURS = {"": "#1e88e5", "good": "#00a050", "warn": "#ff8c00", "query": "#e000a0"}
BRAILLE = 0x2800  # the character without any dots
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])


class Frame(NamedTuple):
    """A box, in the pixels of its page."""

    top: float
    left: float
    bottom: float
    right: float
    role: str = ""  # good: checked; warn: doubtful; query: chosen

    @classmethod
    def around(cls, mark: Mark, role: str = "") -> Frame:
        return cls(mark.top, mark.left, mark.bottom, mark.right, role)

    @property
    def middle(self) -> Array:
        """Across, then down."""
        return np.array([self.left + self.right, self.top + self.bottom]) / 2


@dataclass(frozen=True, eq=False)
class Sheet:
    """A picture at the size at which its page was read."""

    photo: Image.Image

    @cached_property
    def ink(self) -> Image.Image:
        """Its contrast with the paper, from 0 to 255."""
        contrast = page_ink(self.photo).contrast.clip(0, 1)
        return Image.fromarray((255 * contrast).astype(np.uint8)).resize(self.photo.size)


@lru_cache(maxsize=64)
def _sheet(file: File, _digest: str) -> Sheet:
    photo = decoders.on_paper(decoders.decode(file, LONGEST // 2)).convert("RGB")
    zoom = working_zoom(photo.size)
    width, height = (max(1, round(side * zoom)) for side in photo.size)
    return Sheet(photo.resize((width, height), reducing_gap=2))


@lru_cache(maxsize=4)
def _turned(page: Page) -> Sheet:
    """Its boxes fit only the ink as it was turned level."""
    whole = Mark.joined(page.glyphs or [Mark(np.zeros((8, 8), bool), 0, 0)])
    ink = np.pad(whole.mask, ((whole.top, 4), (whole.left, 4)))
    return Sheet(Image.fromarray(~ink).convert("RGB"))


class Viewport(NamedTuple):
    corner: Array  # the page's column and row at its top left
    scale: float  # its pixels, for one of the page's
    size: tuple[int, int]

    def sides_of(self, frame: Frame) -> list[int]:
        """Left, top, right and bottom, just outside the frame."""
        corners = np.array([[frame.left, frame.top], [frame.right, frame.bottom]])
        return (
            (np.rint((corners - self.corner) * self.scale) + np.array([[-2], [1]]))
            .astype(int)
            .ravel()
            .tolist()
        )

    def cut_from(self, picture: Image.Image) -> Image.Image:
        box = (
            *self.corner,
            *np.minimum(self.corner + np.divide(self.size, self.scale), picture.size),
        )
        return picture.resize(self.size, Image.Resampling.BILINEAR, box, reducing_gap=2)


@dataclass(frozen=True, eq=False)
class Scene:
    """A sheet and how to show it."""

    sheet: Sheet
    frames: list[Frame]
    look: Look
    zoom: float = 1
    pan: tuple[float, float] = (0, 0)  # in the viewport's widths and heights

    @property
    def grain(self) -> tuple[int, int]:
        """The pixels or dots across a character, and down it."""
        return self.look.cell or ((2, 4) if self.look.style == "auto" else (1, 2))

    @property
    def _drawn(self) -> list[Frame]:
        """The chosen one comes last, and so lies on top."""
        seen = (frame for frame in self.frames if frame.role != UNSEEN)
        return sorted(seen, key=lambda frame: frame.role == "query")

    def viewport(self, room: Size) -> Viewport:
        """All the writing if that stays legible, or else what lies round the chosen frame."""
        space, whole = np.multiply(room, self.grain), np.array(self.sheet.photo.size)
        scale, middle = float((space / whole).min()), whole / 2
        if self.frames:
            sides = np.array([frame[:4] for frame in self.frames])
            writing = Frame(*sides[:, :2].min(axis=0), *sides[:, 2:].max(axis=0))
            height = max(float(np.median(sides[:, 2] - sides[:, 0])), 1)
            extent = np.array([writing.right - writing.left, writing.bottom - writing.top])
            extent = np.minimum(extent + (4 if self.look.cell else 0.5) * height, whole)
            scale, middle = float((space / extent).min()), writing.middle
            scale = max(scale, min(LEGIBLE, space[1] / 1.2) / height)
            if chosen := next((each for each in self.frames if each.role == "query"), None):
                middle = np.where(extent * scale * self.zoom > space + 1, chosen.middle, middle)
        scale = max(scale * self.zoom, float((space / whole).min()))
        seen = np.minimum(space / scale, whole)
        corner = np.clip(middle + seen * self.pan - seen / 2, 0, whole - seen)
        width, height = np.maximum(seen * scale + 0.01, 1).astype(int).tolist()
        return Viewport(corner, scale, (width, height))

    def pixels(self, viewport: Viewport) -> Array:
        """The photo. A doubtful glyph's box is underlined, and the chosen one's is bold."""
        picture = viewport.cut_from(self.sheet.photo)
        draw, is_fine = ImageDraw.Draw(picture), self.grain[1] > 4
        for frame in self._drawn:
            left, top, right, bottom = viewport.sides_of(frame)
            if frame.role == "query" and is_fine:
                draw.rectangle(
                    (left - 2, top - 2, right + 2, bottom + 2), None, _COLOURS["query"], 3
                )
            elif is_fine or frame.role == "query":
                draw.rectangle((left, top, right, bottom), None, _COLOURS[frame.role])
            if frame.role == "warn" and is_fine:
                draw.rectangle((left, bottom, right, bottom + 4), _COLOURS["warn"])
        return np.asarray(picture)

    def lines(self, viewport: Viewport) -> Block:
        if self.look.style == "auto":
            return self._dots(viewport)
        room = Size(viewport.size[0], -(-viewport.size[1] // 2))
        if self.look.tints:
            return pictures.drawn(
                pictures.Image(self.pixels(viewport) / 255, True), self.look, room
            )
        boxes = pictures.Tint(self._boxes(viewport) / 1, (1, 0, 1), ((0.4, "+"),))
        image = pictures.Image(self._ink(viewport) / 1, tints=(boxes,))
        return pictures.drawn(image, self.look._replace(style="ascii"), room)

    def _ink(self, viewport: Viewport) -> Array:
        """A hairline must not vanish as it shrinks."""
        ink = np.asarray(viewport.cut_from(self.sheet.ink))
        return ink > max(0.52 * np.quantile(ink[ink >= ink.max() / 4], 0.9), 8)

    def _boxes(self, viewport: Viewport) -> Array:
        draw = ImageDraw.Draw(picture := Image.new("1", viewport.size))
        least = min((frame.bottom - frame.top for frame in self.frames), default=0)
        for frame in self._drawn:
            left, top, right, bottom = viewport.sides_of(frame)
            if frame.role == "query" or least * viewport.scale > BOXED:
                draw.rectangle((left, top, right, bottom), None, 1)
            elif frame.role == "warn":
                draw.line((left + 1, bottom, right - 1, bottom), 1)
        return np.asarray(picture)

    def _dots(self, viewport: Viewport) -> Block:
        """A character has just one colour, so a glyph takes that of its frame."""
        ink, boxes = _cells(self._ink(viewport)), _cells(self._boxes(viewport))
        roles = np.where(ink > 0, "strong", "dim").astype(object)
        for frame in self._drawn:
            left, top, right, bottom = np.maximum(viewport.sides_of(frame), 0)
            part = np.s_[top // 4 : bottom // 4 + 1, left // 2 : right // 2 + 1]
            if frame.role in ("warn", "query"):
                roles[part] = frame.role
        lines = []
        for codes, own in zip((ink | boxes).tolist(), roles.tolist(), strict=True):
            runs = groupby(zip(codes, own, strict=True), lambda cell: cell[1])
            lines.append(
                [Span("".join(chr(BRAILLE + code) for code, _ in run), role) for role, run in runs]
            )
        return lines


def _cells(dots: Array) -> Array:
    """The Braille pattern of each 2×4 dots."""
    dots = np.pad(dots, ((0, -len(dots) % 4), (0, dots.shape[1] % 2)))
    return np.einsum("aibj,ij->ab", dots.reshape(len(dots) // 4, 4, -1, 2).astype(int), _DOTS)


def _sheet_of(data: Dataset, row: int) -> Sheet:
    file, page = data.files[row], data.places[row] and data.places[row].page
    return _turned(page) if page and page.is_turned else _sheet(file, file.digest)


@lru_cache(maxsize=64)
def plain_scene(data: Dataset, look: Look, row: int) -> Scene | None:
    """Of the picture that a sample is from, without boxes. None if it can no longer be read."""
    marks = data.places[row].page.glyphs if data.places[row] else []
    try:
        return Scene(_sheet_of(data, row), [Frame.around(mark, UNSEEN) for mark in marks], look)
    except DataError:
        return None


def glyph_photo(data: Dataset, row: int) -> Array:
    """The part of its picture that lies round a glyph, from 0 to 1."""
    mark = data.places[row].mark
    margin = mark.height // 3
    top, left = max(mark.top - margin, 0), max(mark.left - margin, 0)
    photo = np.asarray(_sheet_of(data, row).photo)
    return photo[top : mark.bottom + margin, left : mark.right + margin] / 255


@lru_cache(maxsize=64)
def scene_lines(scene: Scene, room: Size) -> Block:
    """In characters, exactly as large as the room, with the scene in its middle."""
    scene = replace(scene, look=scene.look._replace(cell=None))
    lines = scene.lines(scene.viewport(room))
    lines = padded([[]] * ((room.rows - len(lines)) // 2) + lines, room.rows)
    return [fitted(line, room.columns, "centre") for line in lines]

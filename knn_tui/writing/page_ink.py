"""Find all the ink on a page: in uneven light, on ruled paper, in any colour."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.core.dataset import Array, rims
from knn_tui.writing.frames import frames_in
from knn_tui.writing.lines import Mark, all_marks, edges_in, marks_in, touches_rim, usual_height
from knn_tui.writing.masks import (
    EIGHT_WAYS,
    greatest_around,
    over_squares,
    stroke_width,
    weighted_quantile,
)
from knn_tui.writing.paper import without_transparency

LONGEST, SHORTEST = 1600, 68  # pages are brought within these, on their longer and shorter side
STRIP_PIXELS = 1e6  # but a long strip may keep this many pixels
STORED_SHORTEST = 130  # edits give their boxes as if this were the shortest
LARGEST_CELL = 250  # pixels, on the shorter side
# Of a usual stroke's contrast: ink has the first throughout, and the second somewhere in each mark.
LOW, SEED = 0.33, 0.5
FRAME = 0.25  # of a usual stroke's contrast, for a printed line
FAINTER_PEN = 0.28  # of the boldest one's, at least. What shows through the paper is fainter.
FAINTEST = 0.04  # of the paper's brightness
TILT = 0.12  # the steepest ruled line


class PageInk(NamedTuple):
    """All three pictures are of the size at which the page is worked on."""

    mask: Array  # true where there is ink
    contrast: Array  # about 1 in the middle of a usual stroke, and 0 on paper and ruled lines
    shade: Array  # the picture as dark on light, in even light
    scale: float  # from these pixels to those in which edits give their boxes


def page_ink(picture: Image.Image, inverted: bool = False) -> PageInk:
    """`picture` is L, RGB or RGBA. With `inverted`, what seems to be the ink is the paper."""
    picture = picture if picture.mode != "RGBA" else without_transparency(picture)
    longer, shorter, zoom = max(picture.size), min(picture.size), working_zoom(picture.size)
    scale = min(LONGEST / longer, max(STORED_SHORTEST / shorter, 1)) / zoom
    shade = _dark_on_light(picture, tuple(max(1, round(side * zoom)) for side in picture.size))
    shade = 255 - shade if inverted else shade
    shade = ndimage.uniform_filter(shade, 3) if min(shade.shape) > 300 else shade
    contrast = _contrast(shade, _reach(shade.shape))
    if (frames := frames_in(contrast > FRAME * _levels(contrast)[1] + FAINTEST)).any():
        shade = np.where(greatest_around(frames, 3), greatest_around(shade, 15), shade)
        contrast = _contrast(shade, _reach(shade.shape))
    contrast = _without_cell_lines(contrast)
    mask, strokes = _strokes(contrast)
    # Once the pen is known, whatever is far broader is a shadow, a crease or a finger.
    # And whatever is far finer is the grain of a pencil, or hatching.
    if min(shade.shape) > LARGEST_CELL and (pen := _pen_width(mask, contrast)):
        reach = min(int(3.5 * pen) + 5, _reach(shade.shape))
        contrast = _contrast(ndimage.uniform_filter(shade, max(int(pen / 2.5), 1)), reach)
        mask, strokes = _strokes(contrast)
    # A dark desk or a cell's line may be far bolder than the pen, and must not set the level.
    if (edges := edges_in(mask)).any():
        spread = greatest_around(edges, 5 + 2 * (min(mask.shape) // 150))
        inner = _strokes(np.where(spread, 0, contrast))
        mask, strokes = inner if inner[0].any() else (mask, strokes)
    if min(shade.shape) > LARGEST_CELL:
        mask, strokes = _with_fainter_pen(mask, strokes, contrast)
    return PageInk(mask, strokes, 255 * (1 - contrast), scale)


def working_zoom(size: tuple[int, int]) -> float:
    """From a picture's own pixels to those in which its ink is found."""
    largest = max(LONGEST / max(size), (STRIP_PIXELS / size[0] / size[1]) ** 0.5)
    return min(largest, max(SHORTEST / min(size), 1))


def glyph_ink(picture: Image.Image, inverted: bool = False) -> tuple[Array, Array]:
    """The mask and the contrast of one glyph, whose strokes may be long, straight and very bold."""
    shade = _dark_on_light(picture, picture.size)
    # A bold glyph may hide more of its paper than it leaves, but not of the rim.
    inverted ^= bool(np.mean(rims(shade[None]) < shade.min() + 0.1 * np.ptp(shade)) > 0.6)
    return _strokes(_contrast(255 - shade if inverted else shade, max(picture.size) // 2 | 1))


def _strokes(contrast: Array) -> tuple[Array, Array]:
    """Where the ink is, and its contrast as a share of a usual stroke's."""
    grain, bold = _levels(contrast)
    if bold < FAINTEST:
        return np.zeros(contrast.shape, bool), np.zeros_like(contrast)
    contrast = (contrast - grain) / (bold - grain)
    # Ink is what is half as bold as its own stroke, so that bold strokes keep their small loops.
    own = greatest_around(contrast, max(5, min(contrast.shape) // 25))
    inked = contrast > np.maximum(0.48 * own, LOW)
    if (ruled := _ruling(inked, contrast > 0.3)).any():
        # A stroke that runs along a line is darker than the line is elsewhere.
        darker = contrast > 1.12 * np.quantile(contrast[ruled], 0.8)
        inked &= ~ruled | greatest_around(darker, 3)
        contrast[greatest_around(ruled, 3) & ~inked] = 0
    patches, count = ndimage.label(inked, EIGHT_WAYS)
    seeded = np.zeros(count + 1, bool)
    seeded[patches[inked & (contrast > SEED)]] = True
    return seeded[patches], (contrast - 0.08).clip(0, 1.2)


def _with_fainter_pen(mask: Array, strokes: Array, contrast: Array) -> tuple[Array, Array]:
    """With marks in pencil, say, if there are some of the same size and stroke as the others."""
    if not (known := marks_in(mask)):
        return mask, strokes
    height, boldest = usual_height(known), _levels(contrast)[1]
    rest = np.where(greatest_around(mask, int(height / 5) + 3), 0, contrast)
    if _levels(rest)[1] < FAINTER_PEN * boldest:
        return mask, strokes
    pen = np.median([stroke_width(mark.mask) for mark in known if mark.height > height / 2])
    faint_mask, faint_strokes = _strokes(rest)

    def is_glyph(mark: Mark) -> bool:
        is_in_size = 0.6 < mark.height / height < 1.6 and mark.width < 1.5 * mark.height
        is_whole = not touches_rim(mark, mask.shape)
        return is_in_size and is_whole and 0.4 < stroke_width(mark.mask) / pen < 2

    glyphs, near = list(filter(is_glyph, all_marks(faint_mask))), np.zeros_like(mask)
    if 2 * sum(mark.area for mark in glyphs) < faint_mask.sum() or len(glyphs) < 2:
        return mask, strokes  # most of what is faint is creases or lines, and so may these be
    for mark in glyphs:
        near[mark.box] = True
    near = greatest_around(near, int(height))
    return mask | faint_mask & near, np.where(near & (rest > 0), faint_strokes, strokes)


def _dark_on_light(picture: Image.Image, size: tuple[int, ...]) -> Array:
    """The brightness or, if the ink stands out much more in it, one colour; inverted if need be."""
    step = max(1, min(max(picture.size) // 400, min(picture.size) // 20))
    small = picture.reduce(step)
    colours = small.split() if small.mode == "RGB" else ()
    channels = np.array([small.convert("L"), *colours], np.float32)
    reach = _reach(channels.shape[1:])
    apart = channels - ndimage.uniform_filter(channels, (1, reach, reach))
    cubes = apart * apart * apart
    strengths = np.abs(cubes).mean(axis=(1, 2))
    best = int(np.argmax([1.4**3 * strengths[0], *strengths[1:]]))
    grey = picture.getchannel(best - 1) if best else picture.convert("L")
    shade = np.asarray(
        grey.resize((size[0], size[1]), Image.Resampling.BICUBIC, reducing_gap=2), np.float32
    )
    # Ink covers less than paper does, so it lies farther from their mean.
    return 255 - shade if cubes[best].mean() > 0 else shade


def _reach(shape: tuple[int, ...]) -> int:
    """Wider than any stroke."""
    return max(min(shape) // 5, min(max(shape) // 12, min(shape) // 3), 3)


def _pen_width(mask: Array, contrast: Array) -> float:
    """Of the usual stroke, or 0. Long, bold strokes count most."""
    filled = ~greatest_around(~greatest_around(mask, 7), 7)  # a pencil's grain
    marks = all_marks(filled)
    if not marks:
        return 0
    widths = np.array([stroke_width(mark.mask) for mark in marks])
    boldness = np.array([contrast[mark.box][mark.mask].mean() for mark in marks])
    lengths = np.array([mark.area for mark in marks]) / widths
    # What comes in from the rim may be a finger, unless it is very slender.
    least = np.array([12 if touches_rim(mark, mask.shape) else 3 for mark in marks]) * widths
    weights = np.minimum(lengths, 30 * widths) * boldness**2 * (lengths > least) + 1e-9
    return float(weighted_quantile(widths, weights, 0.6))


def _contrast(shade: Array, reach: int) -> Array:
    """How much darker each pixel is than the paper around it, as a share of that paper."""
    # Beyond the rim each tone goes on, so a desk that only just shows is as broad as any paper.
    lightest = over_squares(np.maximum, np.pad(shade, reach - 1, "edge"), reach)
    paper = over_squares(np.minimum, lightest, reach)
    rim = rims(shade[None])
    if np.mean(np.abs(rim - (usual := np.median(rim))) < 1) > 0.85:
        paper = np.maximum(paper, usual)  # as drawn on a screen, where a blot of any size is ink
    return (paper - shade) / np.maximum(paper, 0.35 * paper.max() + 1)


def _without_cell_lines(contrast: Array) -> Array:
    """Without thin lines that are level and long, or upright at the sides and nearly full height.

    A 1 can be just as tall if the picture is cropped tightly, but then so is the other writing.
    """
    height, width = contrast.shape

    def lines(axis: int, length: float) -> Array:
        """An opening along them, with a pixel of play across."""
        spread = ndimage.maximum_filter1d(contrast, 3, 1 - axis)
        size = int(length) | 1
        least = ndimage.minimum_filter1d(spread, size, axis, mode="constant")
        return 1.3 * ndimage.maximum_filter1d(least, size, axis)

    if height > LARGEST_CELL:
        return contrast
    grain, _ = _levels(contrast)
    level = contrast - (lines(1, max(0.45 * width, 0.9 * height)) - 1.3 * grain).clip(0)
    upright = (lines(0, 0.7 * height) - 1.3 * grain).clip(0)
    upright[:, width // 5 : -width // 4] = 0
    rest = np.minimum(level, contrast - upright)
    rows = (rest[:, width // 5 : -width // 4] > rest.max() / 2).any(axis=1)
    return (rest if 0 < rows.mean() < 0.78 else level).clip(0)


def _levels(contrast: Array) -> tuple[float, float]:
    """The contrast of the paper's grain, and that in the middle of a usual stroke.

    The second is 0 if nothing stands out from the grain.
    """
    some = np.sort(contrast[::2, ::2], axis=None)
    grain, top = some[len(some) // 2], some[-min(20, len(some))]
    if top < 2.2 * grain or top <= grain:
        return grain, 0
    strokes = some[some.searchsorted(grain + 0.45 * (top - grain)) :]
    return grain, strokes[int(0.7 * len(strokes))]


def is_ruled(contrast: Array) -> bool:
    """Whether several thin lines cross the whole picture."""
    inked = contrast - ndimage.grey_opening(contrast, 9) > 0.12 * contrast.max()
    lines = (_lines(each, each).any(axis=1) for each in (inked, inked.T))
    return any(ndimage.label(rows[len(rows) // 10 : -len(rows) // 10])[1] > 1 for rows in lines)


def _ruling(inked: Array, faint: Array) -> Array:
    """The pixels of ruled lines, but not where a stroke crosses one."""
    across = _lines(inked, faint)
    # An upright line on its own is more likely a 1, unless the page is far taller than a digit.
    several = across.any() or ndimage.label(inked, EIGHT_WAYS)[1] > 12
    return across | _lines(inked.T, faint.T).T if several else across


def _lines(inked: Array, faint: Array) -> Array:
    """Lines that run most of the way from the left edge to the right."""
    height, width = inked.shape
    found = np.zeros(inked.shape, bool)
    probes = np.linspace(0, width - 1, 48).astype(int)
    seen = ndimage.maximum_filter1d(faint[:, probes], 3 + 2 * (width // 500), axis=0)
    if seen.any(axis=0).mean() < 0.85:
        return found
    reach = min(int(TILT * width / 2), height)
    drops = np.rint(np.outer(np.arange(-reach, reach + 1), np.linspace(-1, 1, width))).astype(int)
    cover = np.zeros((len(drops), height), np.uint8)
    padded = np.pad(seen, ((reach, reach), (0, 0)))
    for at, probe in enumerate(probes):
        cover += np.lib.stride_tricks.sliding_window_view(padded[:, at], height)[
            reach + drops[:, probe]
        ]
    tilts, rows = np.nonzero(cover >= 0.85 * len(probes))
    if not len(rows):
        return found
    found[np.clip(rows[:, None] + drops[tilts], 0, height - 1), np.arange(width)] = True
    found = ndimage.maximum_filter1d(found, 7, axis=0) & inked
    if not found.any():
        return found
    runs, _ = ndimage.label(inked, [[0, 1, 0]] * 3)
    lengths = np.bincount(runs.ravel())
    usual = np.quantile(lengths[np.unique(runs[found])], 0.4)
    return found & (lengths[runs] <= 1.6 * usual + 1)

"""Find all the ink on a page: in uneven light, on ruled paper, in any colour."""

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.masks import EIGHT_WAYS
from knn_tui.writing.paper import without_transparency

LONGEST, SHORTEST = 1600, 130  # pages are brought within these, on their longer and shorter side
FAINTEST = 0.07  # of the paper's brightness
TILT = 0.12  # the steepest ruled line


def page_ink(picture: Image.Image, inverted: bool = False) -> tuple[Array, Array]:
    """True where there is ink, and the picture as dark on light. `picture` is L, RGB or RGBA.

    `inverted` takes for the paper what would otherwise be taken for the ink.
    """
    picture = picture if picture.mode != "RGBA" else without_transparency(picture)
    zoom = min(LONGEST / max(picture.size), max(SHORTEST / min(picture.size), 1))
    width, height = (max(1, round(side * zoom)) for side in picture.size)
    picture = picture.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
    shade = 255 - _dark_on_light(picture) if inverted else _dark_on_light(picture)
    contrast = _contrast(shade)
    bold = _bold_level(contrast)
    if bold < FAINTEST:
        return np.zeros(contrast.shape, bool), shade
    grain = np.quantile(contrast[::3, ::3], 0.5)
    # Ink is what is half as bold as its own stroke, so that bold strokes keep their small loops.
    own = ndimage.maximum_filter(contrast, max(5, min(contrast.shape) // 25))
    inked = contrast > grain + np.maximum(0.48 * (own - grain), 0.36 * (bold - grain))
    if (ruled := _ruling(inked, contrast > grain + 0.3 * (bold - grain))).any():
        # A stroke that runs along a line is darker than the line is elsewhere.
        darker = contrast > 1.12 * np.quantile(contrast[ruled], 0.8)
        inked &= ~ruled | ndimage.maximum_filter(darker, 3)
    patches, count = ndimage.label(inked, EIGHT_WAYS)
    seeded = np.zeros(count + 1, bool)
    seeded[patches[inked & (contrast > grain + 0.62 * (bold - grain))]] = True
    return seeded[patches], shade


def _dark_on_light(picture: Image.Image) -> Array:
    """The brightness or, if the ink stands out much more in it, one colour; inverted if need be."""
    channels = [picture.convert("L"), *(picture.split() if picture.mode == "RGB" else ())]
    step = max(1, max(picture.size) // 400)
    small = [np.asarray(channel.reduce(step), np.float32) for channel in channels]
    apart = [each - ndimage.uniform_filter(each, _reach(each.shape)) for each in small]
    strengths = [np.mean(np.abs(each) ** 3) ** (1 / 3) for each in apart]
    best = int(np.argmax([1.4 * strengths[0], *strengths[1:]]))
    shade = np.asarray(channels[best], np.float32)
    # Ink covers less than paper does, so it lies farther from their mean.
    return 255 - shade if np.mean(apart[best] ** 3) > 0 else shade


def _reach(shape: tuple[int, ...]) -> int:
    """Wider than any stroke."""
    return max(min(shape) // 5, min(max(shape) // 12, min(shape) // 3), 3)


def _contrast(shade: Array) -> Array:
    """How much darker each pixel is than the paper around it, as a share of that paper."""
    shade = ndimage.uniform_filter(shade, 3 if min(shade.shape) > 300 else 2)
    paper = ndimage.grey_closing(shade, _reach(shade.shape), mode="reflect")
    if np.mean(np.abs(shade[::4, ::4] - (usual := np.median(shade[::4, ::4]))) < 1) > 0.7:
        paper = np.maximum(paper, usual)  # as drawn on a screen, where a blot of any size is ink
    return (paper - shade) / np.maximum(paper, 0.35 * paper.max() + 1)


def _bold_level(contrast: Array) -> float:
    """The contrast in the middle of a usual stroke; 0 if nothing stands out from the grain."""
    some = contrast[::2, ::2].ravel()
    top = np.partition(some, -min(20, len(some)))[-min(20, len(some))]
    grain = np.median(some)
    if top < 2.2 * grain or top <= grain:
        return 0
    return float(np.quantile(some[some >= grain + 0.45 * (top - grain)], 0.7))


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
    reach = int(TILT * width / 2)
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

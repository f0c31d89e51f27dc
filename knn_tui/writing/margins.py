"""Give every drawing on plain paper the same margin, so that its own has no say in the verdict."""

import numpy as np
from PIL import Image, ImageChops, ImageOps
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.masks import EIGHT_WAYS, thickness
from knn_tui.writing.page_ink import is_ruled

Colour = tuple[int, ...]
MARGIN = 0.2  # of the drawing's longer side
ALIKE = 24  # colours that differ by less than this in every channel
NOISE = 4  # what saving as JPEG may add to plain paper
PLAIN = 0.1  # the share of pixels that have exactly the colour of plain paper
SIDE = 240  # pixels, on the longer side of what is examined
CORNER = 1.25  # strokes as wide as the gaps between them are this much thicker at a bend
SLENDER = 2.5  # a patch of one colour that is this much taller than wide is a stroke


def with_standard_margin(picture: Image.Image) -> Image.Image:
    """A photo only loses any plain border that was put round it. `picture` is RGB."""
    picture, around = _without_margins(picture)
    if around and (_is_slender(picture) or _is_writing_on(picture, around)):
        return _with_margin(picture, around)
    if paper := _paper_of(picture):
        inner = _trimmed(picture, paper) or picture
        if _is_slender(inner) or _is_writing_on(inner, paper):
            return _with_margin(inner, paper)
    return picture


def _with_margin(picture: Image.Image, paper: Colour) -> Image.Image:
    return ImageOps.expand(picture, max(2, round(MARGIN * max(picture.size))), paper)


def _without_margins(picture: Image.Image) -> tuple[Image.Image, Colour | None]:
    """What is inside a margin, or inside a box within that, and the colour that was round it."""
    paper = None
    while (colour := _rim_colour(picture)) and (inner := _trimmed(picture, colour)):
        # The outline of a square-cut 0 or 8 is all rim, too.
        if paper is None and _is_outline(picture, inner):
            return picture, _commonest(inner)[0]
        if paper and _share_like(inner, paper) > 0.5 and not _holds_a_drawing(inner):
            break
        picture, paper = inner, colour
    return picture, paper


def _is_outline(picture: Image.Image, inner: Image.Image) -> bool:
    across, down = picture.width - inner.width, picture.height - inner.height
    if abs(across - down) > 2 or across > 0.6 * picture.width or _holds_a_drawing(inner):
        return False
    hole = _commonest(inner)[0]
    upright = 1.15 * inner.width < inner.height < 4 * inner.width
    return upright and _share_like(inner, hole) > 0.75 and _rim_share(inner, hole) > 0.8


def _holds_a_drawing(picture: Image.Image) -> bool:
    colour = _rim_colour(picture)
    return bool(colour and _trimmed(picture, colour))


def _rim(picture: Image.Image) -> Array:
    width, height = picture.size
    boxes = (
        (0, 0, width, 1),
        (0, height - 1, width, height),
        (0, 0, 1, height),
        (width - 1, 0, width, height),
    )
    return np.concatenate([np.asarray(picture.crop(box)).reshape(-1, 3) for box in boxes])


def _rim_colour(picture: Image.Image) -> Colour | None:
    rim = _rim(picture)
    return tuple(rim[0].tolist()) if (rim == rim[0]).all() else None


def _rim_share(picture: Image.Image, colour: Colour) -> float:
    return float(_is_like(_rim(picture), colour).mean())


def _trimmed(picture: Image.Image, colour: Colour) -> Image.Image | None:
    difference = ImageChops.difference(picture, Image.new("RGB", picture.size, colour))
    box = difference.point(lambda level: level > NOISE).getbbox()
    return picture.crop(box) if box else None


def _sampled(picture: Image.Image) -> Array:
    """At one size, with no new colours."""
    zoom = SIDE / max(picture.size)
    width, height = (max(1, round(side * zoom)) for side in picture.size)
    return np.asarray(picture.resize((width, height), Image.Resampling.NEAREST))


def _apart(colours: Array, colour: Colour) -> Array:
    """In the channel that differs most."""
    red, green, blue = (np.abs(colours[..., at] - np.int16(colour[at])) for at in range(3))
    return np.maximum(np.maximum(red, green), blue)


def _is_like(colours: Array, colour: Colour) -> Array:
    return _apart(colours, colour) < ALIKE


def _share_like(picture: Image.Image, colour: Colour) -> float:
    return float(_is_like(_sampled(picture), colour).mean())


def _commonest(picture: Image.Image) -> list[Colour]:
    """The colour that most pixels have exactly, and any other that a tenth of them have."""
    small = Image.fromarray(_sampled(picture))
    counts = sorted(small.getcolors(SIDE * SIDE) or [], reverse=True)[:2]
    least = min(counts[0][0], small.width * small.height / 10)
    return [colour for count, colour in counts if count >= least]  # type: ignore[misc]


def _is_slender(picture: Image.Image) -> bool:
    return picture.height >= SLENDER * picture.width


def _is_stroke(picture: Image.Image) -> bool:
    """A 1 that was cropped until nothing else is left."""
    return _is_slender(picture) and _share_like(picture, _commonest(picture)[0]) > 0.9


def _paper_of(picture: Image.Image) -> Colour | None:
    """For a picture without a margin: the colour of its paper, if that is plain."""
    pixels, colours = _sampled(picture), _commonest(picture)
    if _is_stroke(picture):
        return (255,) * 3 if sum(colours[0]) < 384 else (0,) * 3
    if np.mean(_apart(pixels, colours[0]) == 0) < PLAIN or _is_like(pixels, colours[0]).all():
        return None
    # In a tight crop the ink touches all four sides, which cuts the paper into pieces.
    for colour in colours:
        rest = ~_is_like(pixels, colour)
        if _spans(rest) and not _spans(~rest) and thickness(rest) < CORNER * thickness(~rest):
            return colour
    # Otherwise the paper is what the rim shows most of, and above all its corners.
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
    return max(
        colours, key=lambda each: _rim_share(picture, each) + _is_like(corners, each).mean() / 2
    )


def _spans(mask: Array) -> bool:
    patches, _ = ndimage.label(mask, EIGHT_WAYS)
    sides = patches[0], patches[-1], patches[:, 0], patches[:, -1]
    return bool(set.intersection(*(set(side.tolist()) for side in sides)) - {0})


def _is_writing_on(picture: Image.Image, paper: Colour) -> bool:
    """Whether all that is not paper is strokes, rather than a desk, a shadow or a ruling."""
    contrast = _apart(_sampled(picture), paper)
    marks = contrast >= ALIKE
    if not marks.any() or np.mean(contrast == 0) < PLAIN:
        return False
    if min(picture.size) > SIDE / 4 and is_ruled(contrast):
        return False
    size, widest = max(marks.shape), thickness(marks)
    if widest < 0.12 * size:
        return True
    # A bold digit is bold throughout, but a slab has thin writing on it or beside it.
    slabs = ndimage.grey_opening(np.pad(marks, 1), max(3, round(widest / 4)))[1:-1, 1:-1]
    thin, _ = ndimage.label(marks & ~ndimage.binary_dilation(slabs, iterations=2), EIGHT_WAYS)
    spans = [side.stop - side.start for box in ndimage.find_objects(thin) for side in box]
    bold = contrast > contrast.max() / 2
    one_tone = bold.sum() > 0.4 * marks.sum() or widest < 0.3 * size
    return widest < 0.6 * size and one_tone and max(spans, default=0) < 0.15 * size

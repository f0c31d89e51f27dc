"""Find the ink in a picture: any colour of pen, on plain, shaded or transparent paper."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.dataset import Array

LARGEST, SMALLEST = 320, 112  # pictures are brought within these sizes, on their longer side
FAINTEST = 10  # of 255: any less contrast than this is not ink
EIGHT_WAYS = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Ink:
    original: Array  # the picture's brightness, 0 to 1
    contrast: Array  # how far each pixel stands out from the paper, 0 to 1
    separated: Array  # ink or not
    cleaned: Array  # without specks and stray lines


def find_ink(picture: Image.Image) -> Ink:
    """`picture` is L, RGB or RGBA."""
    opaque = _without_transparency(picture)
    ink = _find(opaque)
    box = bounds(ink.cleaned)
    shrunk = max(opaque.size) / LARGEST
    if box and shrunk > 1 and max(ink.cleaned[box].shape) < LARGEST / 4:
        # A small digit on a large sheet lost detail in shrinking: look again, closer.
        rows, columns = box
        margin = max(ink.cleaned[box].shape) / 2 + 2
        corners = np.array([columns.start, rows.start, columns.stop, rows.stop])
        corners = np.clip(
            (corners + margin * np.array([-1, -1, 1, 1])) * shrunk, 0, opaque.size * 2
        )
        closer = _find(opaque.crop(tuple(corners)))
        return Ink(ink.original, closer.contrast, closer.separated, closer.cleaned)
    return ink


def bounds(mask: Array) -> tuple[slice, slice] | None:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if len(rows) else None


def _without_transparency(picture: Image.Image) -> Image.Image:
    """Put a background behind the picture: unlike its ink, or like its paper if it has any."""
    alpha = picture.getchannel("A") if picture.mode == "RGBA" else None
    if alpha is None or not any(alpha.histogram()[:128]):
        return picture.convert("RGB")
    small = np.asarray(_resized(picture))
    solid = small[..., 3] > small[..., 3].max() / 2
    box = bounds(solid)
    if box is None:
        return Image.new("RGB", (1, 1))
    colours = small[solid, :3]
    usual = np.median(colours, axis=0)
    marked = np.mean(np.abs(colours - usual).max(axis=1) > 64) > 0.002
    if not (marked and solid[box].mean() > 0.7):
        return alpha.point(lambda opacity: 255 - opacity).convert("RGB")
    sheet = Image.new("RGB", picture.size, tuple(map(int, usual)))
    sheet.paste(picture, mask=alpha)
    return sheet


def _resized(picture: Image.Image) -> Image.Image:
    longer = max(picture.size)
    scale = np.clip(longer, SMALLEST, LARGEST) / longer
    width, height = (max(1, round(side * scale)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=3)


def _find(picture: Image.Image) -> Ink:
    small = _resized(picture)
    contrast = _contrast(small)
    separated = _separated(contrast)
    return Ink(
        np.asarray(small.convert("L")) / 255,
        contrast / max(contrast.max(), FAINTEST),
        separated,
        _without_specks(separated),
    )


def _contrast(picture: Image.Image) -> Array:
    """How far each pixel lies from the paper around it, in the direction of the ink's colour."""
    colours = np.asarray(picture, np.float32)
    offsets = (colours - _rough_paper(colours)).reshape(-1, 3)
    lengths = np.einsum("ij,ij->i", offsets, offsets)
    boldest = offsets[lengths >= max(np.quantile(lengths, 0.99), lengths.max() / 16)].mean(axis=0)
    shade = colours @ (boldest / max(np.abs(boldest).sum(), 1e-6))
    # An opening wider than any stroke removes the ink and leaves the paper, shadows and all.
    reach = max(shade.shape) // 4
    paper = ndimage.grey_opening(np.pad(shade, reach, "edge"), 2 * reach + 1)
    return shade - paper[reach:-reach, reach:-reach]


def _rough_paper(colours: Array) -> Array:
    """A smooth surface through the paper's colour: good enough to tell which way the ink lies."""
    height, width, _ = colours.shape
    rim = np.ones((height, width), bool)
    rim[1:-1, 1:-1] = False
    # A bold, tightly cropped digit can cover more than half, so the rim and corners count extra.
    corners = colours[[0, 0, -1, -1], [0, -1, 0, -1]].repeat(rim.sum() // 4, axis=0)
    inside = colours.reshape(-1, 3)[np.linspace(0, height * width - 1, rim.sum()).astype(int)]
    usual = np.median(np.concatenate([colours[rim], corners, inside]), axis=0)

    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1)
    known, seen = terms[::4, ::4].reshape(-1, 6), colours[::4, ::4].reshape(-1, 3)
    misfit = np.abs(seen - usual).sum(axis=1)
    for _ in range(4):
        paper = misfit <= 2 * np.quantile(misfit, 0.4) + 3
        surface = np.linalg.lstsq(known[paper], seen[paper] - usual)[0]
        misfit = np.abs(seen - usual - known @ surface).sum(axis=1)
    return usual + terms @ surface


def _separated(contrast: Array) -> Array:
    """Bold pixels are ink, and so are fainter ones that touch them."""
    floor, typical = np.quantile(contrast, [0.1, 0.4])
    grain = typical - floor
    height = contrast.max() - typical
    if height < max(FAINTEST, 7 * grain):
        return np.zeros(contrast.shape, bool)
    bold = np.quantile(contrast[contrast > typical + height / 3], 0.75) - typical
    patches, count = ndimage.label(contrast > typical + max(0.36 * bold, 3 * grain), EIGHT_WAYS)
    kept = np.zeros(count + 1, bool)
    kept[patches[contrast > typical + 0.55 * bold]] = True
    kept[0] = False
    return kept[patches]


def _without_specks(mask: Array) -> Array:
    """Keep the main stroke, and whatever is near it or large enough to be part of the digit."""
    patches, count = ndimage.label(mask, EIGHT_WAYS)
    if count < 2:
        return mask
    boxes = ndimage.find_objects(patches)
    starts = np.array([[side.start for side in box] for box in boxes])
    stops = np.array([[side.stop for side in box] for box in boxes])
    extents = stops - starts
    areas = np.bincount(patches.ravel())[1:]
    # The edge of the sheet or a ruled line: it reaches the rim, and hugs it or spans the picture.
    near_rim = (stops < 0.15 * np.array(mask.shape)) | (starts > 0.85 * np.array(mask.shape))
    touching = (starts == 0) | (stops == mask.shape)
    spanning = (extents[:, 1] == mask.shape[1]) & (extents[:, 0] < 0.15 * mask.shape[0])
    framing = (extents > 0.95 * np.array(mask.shape)).all(axis=1)
    framing &= ~np.isin(np.arange(count) + 1, patches[_middle(mask.shape)])
    stray = (near_rim.any(axis=1) & touching.any(axis=1)) | spanning | framing

    main = np.argmax(areas * np.where(stray, 0.05, 1))
    kept = np.arange(count) == main
    for _ in range(6):  # a broken stroke is followed piece by piece
        size = (stops[kept].max(axis=0) - starts[kept].min(axis=0)).max()
        apart = ndimage.distance_transform_edt(~np.append(False, kept)[patches])
        gaps = np.full(count + 1, np.inf)
        np.minimum.at(gaps, patches[mask], apart[mask])
        share = areas / areas[main]
        near = (gaps[1:] < 0.08 * size) & (share > 0.005)
        large = (gaps[1:] < np.minimum(0.1 + share, 0.6) * size) & (share > 0.05)
        joining = ~kept & ((near & ~framing & ~spanning) | (large & ~stray))
        if not joining.any():
            break
        kept |= joining
    return np.append(False, kept)[patches]


def _middle(shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(side // 8, side - side // 8) for side in shape)

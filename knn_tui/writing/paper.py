"""Tell the paper from what is on it: plain, shaded or transparent, and lying on anything."""

import numpy as np
from PIL import Image
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.masks import bounds

LARGEST, SMALLEST = 320, 200  # pictures are brought within these sizes, on their longer side


def without_transparency(picture: Image.Image) -> Image.Image:
    """Put a background behind the picture: unlike its ink, or like its paper if it has any."""
    alpha = picture.getchannel("A") if picture.mode == "RGBA" else None
    if alpha is None or not any(alpha.histogram()[:128]):
        return picture.convert("RGB")
    small = np.asarray(to_working_size(picture))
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


def to_working_size(picture: Image.Image) -> Image.Image:
    longer = max(picture.size)
    scale = np.clip(longer, SMALLEST, LARGEST) / longer
    width, height = (max(1, round(side * scale)) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=3)


def within_outline(picture: Image.Image, mask: Array) -> Image.Image | None:
    """The part of the picture inside the mask, if the mask's outline is four straight lines."""
    points = np.argwhere(mask)[:, ::-1]
    if not len(points):
        return None
    # Anticlockwise from the top left, as Pillow wants them.
    corners = points[np.argmax(points @ [[-1, -1, 1, 1], [-1, 1, 1, -1]], axis=0)]
    following = np.roll(corners, -1, axis=0)
    sides = np.linalg.norm(following - corners, axis=1)
    if sides.min() <= max(sides.max() / 3, 16):
        return None
    x, y = np.rint(np.linspace(corners, following, 40)).astype(int).T
    traced = ndimage.maximum_filter(mask, 5)[y, x].mean(axis=1)
    if traced.min() < 0.65 or np.sort(traced)[-2] < 0.95 or traced.mean() < 0.85:
        return None
    (ax, ay), (bx, by) = corners[2:] - corners[:2]
    if ndimage.binary_fill_holes(mask).sum() > 1.12 * abs(ax * by - ay * bx) / 2:  # it bulges
        return None
    zoom = picture.width / mask.shape[1]
    inner = zoom * (0.95 * corners + 0.05 * corners.mean(axis=0) + 0.5)
    width, height = np.ceil(zoom * sides[[1, 0]]).astype(int).tolist()
    return picture.transform(
        (width, height), Image.Transform.QUAD, inner.ravel().tolist(), Image.Resampling.BILINEAR
    )


def contrast_of(picture: Image.Image, direction: Array) -> Array:
    """How far each pixel lies from the paper around it, in the direction of the ink's colour."""
    shade = np.asarray(picture, np.float32) @ direction
    contrast, low, high = _peaks(shade), shade.min(), shade.max()
    if np.mean(np.abs(2 * shade - low - high) > 0.6 * (high - low)) < 0.75:
        return contrast
    # In a picture of two tones, a bar along the rim is no shadow if a stroke runs into it.
    patches, count = ndimage.label(2 * shade > low + high)
    inked = np.bincount(patches[2 * contrast > high - low], minlength=count + 1)
    joined = 4 * inked > np.bincount(patches.ravel())
    return np.where(joined[patches], shade - low, contrast)


def ink_direction(picture: Image.Image) -> Array:
    """The way in which the ink's colour lies from the paper's, in red, green and blue."""
    colours = np.asarray(picture.reduce(2), np.float32)
    # The side of a sharp shadow stands out from the rough paper too, but only ink is narrow.
    lighter, darker = (
        np.dstack([_peaks(sign * channel) for channel in np.moveaxis(colours, 2, 0)])
        for sign in (1, -1)
    )
    # So is the paper inside a loop, but open stretches of paper have its colour as well.
    narrowness = (lighter + darker).sum(axis=2)
    open_paper = colours[narrowness <= max(narrowness.max() / 6, narrowness.min())]
    novelty = colours - np.clip(colours, *np.quantile(open_paper, [0.03, 0.97], axis=0))
    offsets = np.clip(novelty, -darker, lighter)
    offsets += np.clip(colours - _rough_paper(colours), -darker, lighter) / 2
    offsets = offsets.reshape(-1, 3)
    lengths = np.einsum("ij,ij->i", offsets, offsets)
    boldest = offsets[lengths >= max(np.quantile(lengths, 0.99), lengths.max() / 16)].mean(axis=0)
    return boldest / max(np.abs(boldest).sum(), 1e-6)


def _peaks(shade: Array) -> Array:
    """An opening wider than any stroke removes the ink and leaves the paper, shadows and all."""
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

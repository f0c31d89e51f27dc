"""The sheet that a glyph is on: it may be transparent, or lie in a box or on a desk."""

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

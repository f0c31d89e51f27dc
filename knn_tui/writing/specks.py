"""Drop the marks that are not part of the digit: specks, frames and stray lines."""

import numpy as np
from scipy import ndimage

from knn_tui.core.dataset import Array
from knn_tui.writing.masks import EIGHT_WAYS, bounds


def without_specks(mask: Array) -> Array:
    """Keep the main stroke, and whatever is near it or large enough to be part of the digit."""
    if ndimage.label(mask, EIGHT_WAYS)[1] < 2:
        return mask
    mask = _without_guides(_without_cell_lines(mask))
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


def _without_cell_lines(mask: Array) -> Array:
    """Without ruled lines that lie outside all the other ink, and run past it at both ends."""
    patches, count = ndimage.label(mask, EIGHT_WAYS)
    box = bounds(mask)
    if count < 2 or box is None:
        return mask
    inside, parts = mask[box], patches[box]
    ruled = np.zeros(inside.shape, bool)
    for lines, ink in ((ruled, inside), (ruled.T, inside.T)):
        outer = np.abs(np.linspace(-1, 1, len(ink))) > 0.7
        lines[ndimage.binary_dilation(outer & (ink.mean(axis=1) > 0.8), iterations=2)] = True
    areas = np.bincount(parts.ravel())
    straight = np.bincount(parts[ruled], minlength=len(areas)) > 0.97 * areas
    straight[0] = False
    lines, rest = straight[parts], inside & ~straight[parts]
    around = bounds(rest)
    if not lines.any() or around is None or max(rest[around].shape) < 0.2 * max(inside.shape):
        return mask
    for axis, (span, length) in enumerate(zip(around, inside.shape, strict=True)):
        runs_this_way = lines.mean(axis=axis).max() > 0.8
        if runs_this_way and min(span.start, length - span.stop) < 0.04 * length:
            return mask
    cleared = mask.copy()
    cleared[box] = rest
    return cleared


def _without_guides(mask: Array) -> Array:
    """Without a form's ring or rounded box round the digit, or the line that it stands on."""
    patches, count = ndimage.label(mask, EIGHT_WAYS)
    if count < 2:
        return mask
    boxes = ndimage.find_objects(patches)
    widest = int(np.argmax([columns.stop - columns.start for _, columns in boxes]))
    guide, box = patches == widest + 1, boxes[widest]
    height, width = guide[box].shape
    if width > 8 * height:
        rest = mask & ~guide
        rest[box[0].stop :] = False
        around = bounds(rest)
        # The loose base of a 2 is hardly wider than the 2, and the loose bar of a 5 is on top.
        if around and rest.sum() > guide.sum() / 4:
            tall, wide = rest[around].shape
            if width > max(1.4 * wide, 0.9 * tall) and tall > 3 * height:
                return rest
    elif width > 0.8 * height:  # digits in outline are narrower
        filled = ndimage.binary_fill_holes(guide)
        rest = mask & filled & ~guide
        around = bounds(rest)
        hollow = filled[box].mean() > 0.7 and guide.sum() < 0.3 * filled.sum()
        if hollow and around and len(rest[around]) > 0.3 * height and rest.sum() > guide.sum() / 20:
            return rest
    return mask


def _middle(shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(side // 8, side - side // 8) for side in shape)

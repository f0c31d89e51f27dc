"""Placing a box on a page by keys."""

from knn_tui.output.sheets import Frame

BOXING_HINTS = {
    "split": "←→ move the cut. Enter splits, Esc cancels",
    "add": "←↑↓→ move the box, and with Shift size it. Enter adds, Esc cancels",
}
_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_WAYS |= {"h": (-1, 0), "l": (1, 0), "k": (0, -1), "j": (0, 1)}


def left_half(frame: Frame) -> Frame:
    return frame._replace(right=(frame.left + frame.right) / 2)


def next_to(frame: Frame) -> Frame:
    """With room for a glyph that is a little taller."""
    height = frame.bottom - frame.top
    top, bottom = frame.top - height / 8, frame.bottom + height / 8
    return Frame(top, frame.right + 1, bottom, frame.right + height, frame.role)


def moved(box: Frame, key: str, mode: str) -> Frame:
    way = key.removeprefix("shift+")
    across, down = _WAYS.get(way.lower(), (0, 0))
    step = max((box.bottom - box.top) / (14 if mode == "split" else 6), 1)
    right, bottom = box.right + across * step, box.bottom + down * step
    if mode == "split":
        return box._replace(right=max(right, box.left + 1))
    if way != key or way.isupper():
        return box._replace(right=max(right, box.left + 2), bottom=max(bottom, box.top + 2))
    return Frame(box.top + down * step, box.left + across * step, bottom, right, box.role)

"""The stages from a picture file to its bitmap, for the Step view."""

from knn_tui.dataset import Array, Dataset
from knn_tui.errors import UsageError
from knn_tui.render import pictures
from knn_tui.render.pictures import Size
from knn_tui.render.text import Block, beside, centred, framed, say


def stages_of(sample: Dataset, train: Dataset) -> dict[str, Array]:
    if sample.files[0] is None:
        raise UsageError("This sample was read as it is. Only picture files are normalised.")

    from knn_tui.formats.pictures import DETAIL, decode
    from knn_tui.imaging.normalising import Normaliser

    return Normaliser(train).stages(decode(sample.files[0], DETAIL))


def stage_cards(stages: dict[str, Array], style: str, width: int, height: int) -> Block:
    """In two rows."""
    room = (width + 1) // 4 - 3
    rows = min(room // 2, height // 2 - 2)
    cards = []
    for number, (name, picture) in enumerate(stages.items(), 1):
        draw = pictures.in_grey if number <= 2 else pictures.drawn
        shown = picture / 1
        if picture.dtype == bool:  # a hairline must not vanish as it shrinks
            shown = pictures.scaled(shown, 2 * rows, 2 * rows)
            shown = (shown > 0.25 * shown.max()) / 1
        body = centred(draw(shown, style, Size(2 * rows, rows)), room)
        size = say(f"{picture.shape[1]}×{picture.shape[0]}", "dim")
        cards.append(framed(body, room, say(f"{number} {name}", "title"), size))
    return centred(beside(*cards[:4]) + beside(*cards[4:]), width, height)

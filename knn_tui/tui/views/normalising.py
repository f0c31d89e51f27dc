"""The stages from a picture file to its bitmap, for the Step view."""

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.errors import UsageError
from knn_tui.output.pictures import Image, Look, scaled
from knn_tui.output.text import say
from knn_tui.tui.widgets.gallery import Pages
from knn_tui.tui.widgets.painted import Figure


def stages_of(sample: Dataset, train: Dataset) -> dict[str, Array]:
    if sample.files[0] is None:
        raise UsageError("This sample was read as it is: only picture files are normalised.")

    from knn_tui.files.decoders.pictures import DETAIL, decode
    from knn_tui.output.sheets import glyph_photo
    from knn_tui.writing.normalising import Normaliser

    if sample.on_a_page(0):
        stages = Normaliser(train).stages_of_mark(sample.places[0].mark.mask)
        return {"original": glyph_photo(sample, 0), **stages}
    return Normaliser(train).stages(decode(sample.files[0], DETAIL))


def stage_pages(stages: dict[str, Array], look: Look) -> Pages:
    def figure(at: int, width: int) -> Figure:
        name, pixels = list(stages.items())[at]
        shown = pixels / 1
        if pixels.dtype == bool and (zoom := (width - 2) / max(pixels.shape)) < 1:
            small = scaled(shown, *(max(1, round(side * zoom)) for side in pixels.shape))
            shown = (small > 0.25 * small.max()) / 1  # a hairline must not vanish as it shrinks
        return Figure(
            Image(shown, photo=name == "original"), look, [say(f"{at + 1} {name}", "title")]
        )

    return Pages(len(stages), figure, at_least=len(stages))

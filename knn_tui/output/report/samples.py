"""Samples and pictures of writing, as rows of a report's tables."""

import io
from collections.abc import Sequence

from PIL import Image

from knn_tui.analysis.evaluation import Evaluation
from knn_tui.analysis.proofs import Proof
from knn_tui.core.dataset import Dataset, abbreviated, requantised
from knn_tui.core.errors import DataError
from knn_tui.files.decoders.pictures import thumbnail
from knn_tui.output import pictures
from knn_tui.output.report.documents import Photo, Table, Thumbnail
from knn_tui.output.text import number, ordinal
from knn_tui.output.verdicts import verdict, vote_summary

MOST_NEIGHBOURS, MOST_VALUES = 5, 6  # that are shown
PHOTO_SIDE = 700


def verdict_table(result: Evaluation, rows: Sequence[int], among: Dataset) -> Table:
    """Each sample beside its vote and its nearest neighbours."""
    count, train = min(result.settings.voters, MOST_NEIGHBOURS), result.train

    def cells(row: int) -> list[str | Thumbnail]:
        found = zip(result.found.rows[row, :count], result.found.distances[row], strict=False)
        nearest = (
            _shown(train, at, among, f"label {train.labels[at]}", f"distance {number(distance)}")
            for at, distance in found
        )
        said = f"{verdict(result, row)[0].text}. {vote_summary(result, row)}"
        return [_shown(result.test, row, among), said, *nearest]

    heads = ["sample", "verdict", *(f"{ordinal(rank + 1)} neighbour" for rank in range(count))]
    return Table(heads, list(map(cells, rows)))


def text_table(test: Dataset, proofs: Sequence[Proof]) -> Table:
    """Each picture beside its text."""

    def cells(proof: Proof) -> list[str | Photo]:
        sure = "checked" if proof.is_checked else f"{100 * proof.reading.confidence:.0f} % sure"
        try:
            pixels = thumbnail(test.files[proof.reading.rows[0]], PHOTO_SIDE)
        except DataError:
            return [proof.reading.name, proof.text, sure]
        Image.fromarray(pixels).save(stream := io.BytesIO(), "jpeg", quality=85)
        return [Photo(stream.getvalue(), proof.reading.name), proof.text, sure]

    return Table(["picture", "text", ""], list(map(cells, proofs)), keeps_lines=True)


def _shown(data: Dataset, row: int, among: Dataset, *captions: str) -> str | Thumbnail:
    image = pictures.Image.of(data, row, among)
    if image.pixels is None:
        values = abbreviated([value for _, value in image.values], MOST_VALUES)
        return f"{', '.join((data.names[row], *captions))}: {values}"
    pixels, stream = requantised(image.pixels, 1, 255), io.BytesIO()
    is_ink = pixels.ndim == 2 and not image.photo
    picture = Image.fromarray(255 - pixels if is_ink else pixels)
    zoom = max(1, 64 // max(picture.size))
    size = picture.width * zoom, picture.height * zoom
    picture.resize(size, Image.Resampling.NEAREST).save(stream, "png")
    return Thumbnail(stream.getvalue(), (*captions, data.names[row]))

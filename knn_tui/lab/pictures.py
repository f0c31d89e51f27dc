"""A picture file as the Lab's subject, at its own size."""

import numpy as np

from knn_tui.core.dataset import Dataset
from knn_tui.files.decoders import pictures
from knn_tui.files.sources import File
from knn_tui.lab.stages import Classifier
from knn_tui.writing.conforming import conformed
from knn_tui.writing.layouts import Whole
from knn_tui.writing.normalising import Normaliser
from knn_tui.writing.page_reading import page_in

PAPER = 0.6  # in a picture of writing, at least this share is near the tone of what surrounds it


def picture_subject(
    file: File, train: Dataset, classify: Classifier
) -> tuple[Dataset, Classifier | None]:
    """In grey. One glyph is normalised and classified at each stage; a page or a photo is not."""
    grey = pictures.on_paper(pictures.decode(file)).convert("L")
    subject = Dataset.of_pictures(np.asarray(grey)[None], 255, None, [file.name])
    is_writing = train.searches_pixels and _is_writing(subject)
    if not is_writing or page_in(grey, train) is not Whole.ONE_GLYPH:
        return subject, None
    normalise = Normaliser(train)
    return subject, lambda stage: classify(conformed(normalise.samples(stage), train))


def _is_writing(subject: Dataset) -> bool:
    """Paper is smooth, even in uneven light, and a scene is not."""
    from scipy import ndimage

    from knn_tui.writing.fitting import resized

    height, width = subject.shape
    zoom = 64 / max(height, width)
    small = resized(subject.ink[0], (height * zoom, width * zoom))
    apart = np.abs(small - ndimage.median_filter(small, 25, mode="nearest"))
    marks = apart > 0.25 * apart.max()
    return bool(np.mean(apart <= 0.04 * apart.max() + 1) > PAPER and marks.mean() < 0.3)

"""Picture files: normalised to suit the training set, or taken as they are."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from knn_tui.dataset import Array, Dataset, requantised
from knn_tui.errors import DataError
from knn_tui.formats.files import File, list_files
from knn_tui.formats.limits import (
    MAX_PICTURE_BYTES,
    MAX_PICTURE_PIXELS,
    check_size,
    refuse_over,
)
from knn_tui.formats.reading import Reading, on_a_scale, rims
from knn_tui.progress import in_parallel, report

PREPARED_SIDE = 64  # larger pictures are never taken for a ready-made data set
DETAIL = 1024  # a larger JPEG is decoded at a fraction of its size, but no smaller than this
CLASSIC_INK = 170  # the tutorial's rule: a pixel with R + G + B up to this is ink
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")

Image.MAX_IMAGE_PIXELS = None  # MAX_PICTURE_PIXELS takes its place
warnings.filterwarnings("ignore", module=r"PIL\.")  # about odd metadata, which is not used


def decode(file: File, at_least: int | None = None) -> Image.Image:
    """The picture, upright, as L, RGB or RGBA. A large JPEG may shrink towards `at_least`."""
    try:
        picture: Image.Image = Image.open(
            io.BytesIO(file.read(MAX_PICTURE_BYTES)), formats=_FORMATS
        )
        refuse_over(MAX_PICTURE_PIXELS, picture.width * picture.height, "pixels", str(file))
        if at_least:
            picture.draft(None, (at_least, at_least))
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode[0] in "IF":  # Pillow would clip these to 255, not scale them
            values = np.nan_to_num(np.asarray(picture))
            top = 1 if picture.mode == "F" and values.max() <= 1 else 255
            top = top if values.max() <= 255 else max(65535, values.max())
            picture = Image.fromarray(requantised(values.astype(np.float32), top, 255))
        grey = picture.mode in ("1", "L")
        return picture.convert("RGBA" if picture.has_transparency_data else "L" if grey else "RGB")
    except DataError:
        raise
    except UnidentifiedImageError:
        raise DataError(f"{file}: not a readable picture") from None
    except Exception as error:  # Pillow's decoders raise many kinds
        raise DataError(f"{file}: the picture is damaged ({error})") from None


def read(files: list[File], reading: Reading) -> tuple[Array, int, bool]:
    """Return the pixels, their depth, and whether they were normalised."""
    train = reading.train
    if reading.source.raw:
        return *_raw(files, train), False
    if (train is None or train.from_bitmaps) and (prepared := _prepared(files, train)):
        reading.notes.append(
            f"{files[0].root}: small pictures of one size on plain paper, taken as they are"
        )
        return *prepared, False

    from knn_tui.imaging.normalising import Normaliser  # imports SciPy

    normalise = Normaliser(train)

    def work(part: slice) -> list[Array]:
        return [normalise(decode(file, DETAIL))[1].pixels for file in files[part]]

    return (
        np.concatenate(in_parallel("normalising", len(files), 4, work)),
        normalise.manner.depth,
        True,
    )


def whole(path: Path) -> Dataset:
    """One picture in grey, at its own size."""
    files = list_files(path)
    if path.is_dir() or len(files) != 1:
        raise DataError(f"{path}: not a picture")
    grey = np.asarray(on_paper(decode(files[0])).convert("L"))
    return Dataset.of(grey[None], 255, None, [path.name])


def write(pixels: Array, depth: int, path: Path) -> None:
    """Dark ink on white paper."""
    with path.open("xb") as stream:
        Image.fromarray(255 - requantised(pixels, depth, 255)).save(stream, "PNG")


def on_paper(picture: Image.Image) -> Image.Image:
    """Replace transparency with white, or with black if the ink is light."""
    if picture.mode != "RGBA":
        return picture
    alpha = picture.getchannel("A")
    shades = picture.convert("L").histogram(alpha)
    light_ink = sum(shades[128:]) and not sum(shades[:128]) and alpha.histogram()[0]
    sheet = Image.new("RGB", picture.size, "black" if light_ink else "white")
    sheet.paste(picture, mask=alpha)
    return sheet


def _inked(grey: Array) -> tuple[Array, Array]:
    """Turn pictures so that their paper is dark. Also return how far each paper is from plain."""
    papers = np.median(rims(grey), axis=1)
    # One verdict for the set: a bold digit can cover most of its own rim.
    if np.median(papers) > 127:
        return 255 - grey, 255 - papers
    return grey, papers


def _prepared(files: list[File], train: Dataset | None) -> tuple[Array, int] | None:
    """A data set that was saved as pictures, if that is what these are."""
    greys: list[Array] = []
    for file in files:
        if len(greys) % 256 == 0:
            report("reading pictures", len(greys), len(files))
        picture = on_paper(decode(file, DETAIL))
        if max(picture.size) > PREPARED_SIDE:
            return None
        greys.append(np.asarray(picture.convert("L")))
        if greys[-1].shape != (greys[0].shape if train is None else train.shape):
            return None
    pixels, papers = _inked(np.array(greys))
    return on_a_scale(pixels, files[0].root) if np.mean(papers > 8) <= 0.02 else None


def _raw(files: list[File], train: Dataset | None) -> tuple[Array, int]:
    classic = train is not None and train.depth == 1 and not train.from_bitmaps
    size = None if train is None else train.shape[::-1]
    greys: list[Array] = []
    for file in files:
        if len(greys) % 256 == 0:
            report("reading pictures", len(greys), len(files))
        picture = on_paper(decode(file))
        if size is None:
            check_size(str(file), len(files), *(size := picture.size))
        if classic:
            colours = np.asarray(picture.convert("RGB").resize(size))
            greys.append(colours.sum(axis=2) <= CLASSIC_INK)
        else:
            greys.append(np.asarray(picture.convert("L").resize(size)))
    if classic:
        return np.array(greys, np.uint8), 1
    return on_a_scale(_inked(np.array(greys))[0], files[0].root)

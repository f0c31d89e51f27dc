"""Picture files."""

import io
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from knn_tui.core.dataset import Array, requantised
from knn_tui.core.errors import DataError
from knn_tui.files.limits import MAX_PICTURE_BYTES, MAX_PICTURE_PIXELS, MAX_SAMPLES, refuse_over
from knn_tui.files.sources import File, decoded_as

DETAIL = 1024  # a larger JPEG may be decoded at a fraction of its size, but no smaller than this
SAMPLE_KEY = "knn-tui sample"  # a PNG text entry: we wrote this sample, and it needs no preparing
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
PDF_DOTS, PDF_LONGEST = 200, 2400  # for each inch; pixels on the longer side at most
_PDF, _pdfium = b"%PDF", Lock()  # PDFium is not safe in threads
_SUBFILE_TYPE, _ORIENTATION = 0x00FE, 0x0112  # tags of TIFF and EXIF
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def opened(file: File) -> Image.Image:
    """With its size and remarks known, and its pixels not yet decoded."""
    content = _content(file)
    with decoded_as("picture", file):
        try:
            picture = _open(content, file.page or 0)
        except UnidentifiedImageError:
            raise DataError(f"{file}: not a readable picture") from None
        except Image.DecompressionBombError:
            raise DataError(
                f"{file}: its pixels are over the limit of {MAX_PICTURE_PIXELS:,}"
            ) from None
    refuse_over(MAX_PICTURE_PIXELS, picture.width * picture.height, "pixels", str(file))
    file.size = picture.size
    return picture


def _open(content: bytes, page: int) -> Image.Image:
    if content.startswith(_PDF):
        return _rendered(content, page)
    if content[4:8] == b"ftyp":
        from pi_heif import HeifImageFile

        return HeifImageFile(io.BytesIO(content))
    picture = Image.open(io.BytesIO(content), formats=_FORMATS)
    if page:
        picture.seek(page)
    return picture


def _rendered(pdf: bytes, page: int) -> Image.Image:
    from pypdfium2 import PdfDocument

    with _pdfium, PdfDocument(pdf) as document:
        sheet = document[page]
        scale = min(PDF_DOTS / 72, PDF_LONGEST / max(sheet.get_size()))
        return sheet.render(scale).to_pil().copy()


def pages(file: File) -> list[File]:
    """Each page of a TIFF or a PDF as a file of its own. A thumbnail is no page."""
    if file.suffix == "pdf":
        from pypdfium2 import PdfDocument

        with decoded_as("PDF", file), _pdfium, PdfDocument(_content(file)) as document:
            count = len(document)
        return (
            [replace(file, page=page, digest="") for page in range(count)] if count > 1 else [file]
        )
    if file.suffix not in ("tif", "tiff"):
        return [file]
    picture: Any = opened(file)
    with decoded_as("picture", file):
        count = getattr(picture, "n_frames", 1)
        refuse_over(MAX_SAMPLES, count, "pages", str(file))
        full = [page for page in range(count) if count > 1 and not _is_thumbnail(picture, page)]
    if full in ([], [0]):
        return [file]
    return [replace(file, page=page, digest="") for page in full]


def _is_thumbnail(tiff: Any, page: int) -> bool:
    tiff.seek(page)
    return bool(tiff.tag_v2.get(_SUBFILE_TYPE, 0) & 1)


def digest_of(file: File) -> str:
    """What identifies a picture file, without decoding it."""
    if not file.digest:
        _content(file)
    return file.digest


def _content(file: File) -> bytes:
    content = file.read(MAX_PICTURE_BYTES)
    digest = sha256(content + bytes(file.page or 0)).hexdigest()[:16]
    if file.digest not in ("", digest):  # or its verdict would be that of another picture
        raise DataError(f"{file}: has changed since it was read")
    file.digest = digest
    return content


def thumbnail(file: File, side: int) -> Array:
    """The whole picture, no larger than `side`: (height, width), or (height, width, 3)."""
    picture = on_paper(decode(file, at_least=side))
    picture.thumbnail((side, side))
    return np.asarray(picture)


def decode(file: File, at_least: int | None = None, picture: Any = None) -> Image.Image:
    """The picture, upright, as L, RGB or RGBA. A large JPEG may shrink towards `at_least`.

    `picture` is the file, if it has been opened already.
    """
    picture = picture or opened(file)
    with decoded_as("picture", file):
        if at_least:
            picture.draft(None, (at_least, at_least))
        picture.load()
        # Pillow's exif_transpose rewrites all the tags, and so fails on any that is mistyped.
        turn = _TURNS.get(picture.getexif().get(_ORIENTATION)) if may_be_turned(picture) else None
        if picture.mode[0] in "IF":  # Pillow would clip these to 255, not scale them
            picture = Image.fromarray(_as_bytes(np.nan_to_num(np.asarray(picture))))
        grey = picture.mode in ("1", "L")
        mode = "RGBA" if picture.has_transparency_data else "L" if grey else "RGB"
        picture = picture if picture.mode == mode else picture.convert(mode)
        return picture if turn is None else picture.transpose(turn)


def may_be_turned(picture: Image.Image) -> bool:
    """Whether it has tags, which could say that it is stored on its side."""
    return picture.format == "TIFF" or not picture.info.keys().isdisjoint(("exif", "xmp"))


def _as_bytes(values: Array) -> Array:
    """A wide pixel may use only some of its bits, as from a 10-bit or 12-bit camera."""
    top = float(values.max())
    fractions = values.dtype.kind == "f" and top <= 1
    full = 1 if fractions else max(255, 2 ** int(top).bit_length() - 1)
    return requantised(values.astype(np.float32), full, 255)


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


def write(pixels: Array, full: int, path: Path, inverted: bool = True) -> None:
    """A sample: ink is dark on white paper, unless it is a photo or in colour."""
    remarks = PngImagePlugin.PngInfo()
    remarks.add_text(SAMPLE_KEY, f"{full} {'inverted' if inverted else 'upright'}")
    levels = requantised(pixels, full, 255)
    with path.open("xb") as stream:
        Image.fromarray(255 - levels if inverted else levels).save(stream, "PNG", pnginfo=remarks)

"""Which format a file has, and which decoder turns its bytes into arrays, columns or pictures."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from pkgutil import resolve_name
from typing import Any, NoReturn

from knn_tui.core.errors import DataError
from knn_tui.files.naming import names_a_sample
from knn_tui.files.sources import File


class Holds(Enum):
    """What a format's decoder returns."""

    PICTURE = auto()  # a Pillow image
    GRID = auto()  # the values of one image
    ROWS = auto()  # an array or a Table, with a row for each sample
    ARRAYS = auto()  # a File for each of its named arrays or sheets
    FILES = auto()  # the files of an archive


@dataclass(frozen=True)
class Format:
    title: str
    holds: Holds
    decoder: str
    names: str  # a pattern for the end of a file's name, before any .gz, .bz2 or .xz
    start: bytes = b"(?!)"  # a pattern for its first bytes, for files with other names
    lines: str = ""  # for text: a function that tells from the first lines whether it is this

    def decode(self, file: File) -> Any:
        return resolve_name(f"knn_tui.files.decoders.{self.decoder}")(file)


# Where several could take a file, the first does.
FORMATS = {
    "picture": Format(
        "pictures",
        Holds.PICTURE,
        "pictures:decode",
        r"\.(png|jpe?g|jfif|bmp|gif|tiff?|webp|p[gbp]m|hei[cf])",
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftyphei[cx]"
        rb"|P[1-6]\s+(#[^\n]*\n\s*)*\d+\s+\d+\s",
    ),
    # Beside other data, a PDF is more likely a paper about them than a scan.
    "pdf": Format("scans", Holds.PICTURE, "pictures:decode", "(?!)"),
    "npy": Format("NumPy arrays", Holds.ROWS, "arrays:read_npy", r"\.npy", rb"\x93NUMPY"),
    "npz": Format("NumPy arrays", Holds.ARRAYS, "archives:in_zip", r"\.npz"),
    "idx": Format(
        "IDX", Holds.ROWS, "arrays:read_idx", r"\.idx|ubyte|idx\d(-\w+)?", rb"\0\0[\x08-\x0e]"
    ),
    "matlab": Format("MATLAB arrays", Holds.ARRAYS, "scientific:in_matlab", r"\.mat", b"MATLAB"),
    "hdf5": Format("HDF5", Holds.ARRAYS, "scientific:in_hdf5", r"\.(h5|hdf5?|he5)", rb"\x89HDF"),
    "parquet": Format("Parquet", Holds.ROWS, "typed:read_parquet", r"\.(parquet|pq)", b"PAR1"),
    "jsonl": Format("JSON lines", Holds.ROWS, "typed:read_json_lines", r"\.(jsonl|ndjson)"),
    "workbook": Format("a workbook", Holds.ARRAYS, "workbooks:sheets_in", r"\.(xls[xmb]?|ods)"),
    "zip": Format("zip", Holds.FILES, "archives:in_zip", r"\.zip"),
    "tar": Format("tar", Holds.FILES, "archives:in_tar", r"\.(tar|tgz|tbz2?|txz)"),
    "arff": Format("ARFF", Holds.ROWS, "arff:read", r"\.arff", lines="arff:recognises"),
    "libsvm": Format(
        "LIBSVM", Holds.ROWS, "libsvm:read", r"\.(lib)?svm(light)?", lines="libsvm:recognises"
    ),
    "optdigits": Format(
        "UCI's bitmaps", Holds.ROWS, "optdigits:read", "(?!)", lines="optdigits:recognises"
    ),
    "grid": Format("text grids", Holds.GRID, "grids:decode", "(?!)", lines="grids:recognises"),
    "table": Format("a table", Holds.ROWS, "delimited:read", "(?!)", lines="delimited:recognises"),
}

_NOT_READ = {
    suffix: (kind, advice)
    for kind, advice, suffixes in (
        ("workbooks", "export it as .xlsx or CSV", "numbers"),
        ("archives", "unpack it first", "7z rar zst z"),
        ("pictures", "export it as PNG or JPEG", "avif svg psd xcf"),
        ("pickles", "save its arrays as .npz", "pkl pickle p pt pth joblib"),
        ("tables", "save it as CSV or Parquet", "json arrow feather sqlite db rds rdata sav dta"),
        ("records", "save its arrays as .npz", "tfrecord tfrecords safetensors"),
    )
    for suffix in suffixes.split()
}
_BY_NAME = re.compile("|".join(f"(?P<{key}>{f.names})$" for key, f in FORMATS.items()), re.I)
_PROSE = re.compile(r"html?|xml|ya?ml|toml|cfg|ini|log|names|info|sh|bat|m|r|c|js|tex|docx?")


def format_of(file: File, named: bool = False, alone: bool = False) -> Format | None:
    """A file that the user `named` is tried whatever it is. One that is `alone` in its folder is
    not taken for a sample by its name.
    """
    if file.content:
        return FORMATS["npy"]
    if found := _BY_NAME.search(file.plain_name):
        return FORMATS[str(found.lastgroup)]
    if not named and file.suffix == "txt" and names_a_sample(file.stem) and not alone:
        return FORMATS["grid"]  # so that a damaged sample is reported, and never dropped
    if file.suffix == "pdf":
        return FORMATS["pdf"] if named else None
    start = file.start()
    if re.match(FORMATS["picture"].start, start, re.S):
        return FORMATS["picture"]
    if file.suffix in _NOT_READ or (not named and _PROSE.fullmatch(file.suffix)):
        return None
    for form in FORMATS.values():
        if re.match(form.start, start):
            return form
    lines = file.first_lines(strict=named or file.suffix in ("csv", "tsv"))
    for form in FORMATS.values():
        if form.lines and resolve_name(f"knn_tui.files.decoders.{form.lines}")(file, lines):
            return form
    return FORMATS["table"] if named else None


def format_or_none(file: File) -> Format | None:
    """For a file that merely lies beside the data, whose faults must stop nothing."""
    try:
        return format_of(file)
    except DataError:
        return None


def decode(file: File) -> Any:
    """What a file holds, for a file that is known to be wanted."""
    if file.content:
        return file.content()
    return (format_of(file, named=True) or refuse_unread(str(file), [file])).decode(file)


def refuse_unread(place: str, files: list[File]) -> NoReturn:
    """Say why nothing can be read at a place, naming the format if it is a known one."""
    for file in files:
        if file.suffix in _NOT_READ:
            kind, advice = _NOT_READ[file.suffix]
            raise DataError(f"{file}: .{file.suffix} {kind} are not read; {advice}")
    others = f", only {', '.join(sorted(file.name for file in files)[:3])}" if files else ""
    raise DataError(f"{place}: holds no pictures, text grids, tables or arrays{others}")

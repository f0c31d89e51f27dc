"""A file to read, whether it lies in a folder, an archive or another file."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

from knn_tui.core.errors import DataError
from knn_tui.core.progress import report
from knn_tui.files.limits import MAX_BYTES, MAX_SAMPLES, MAX_SIDE, MAX_TEXT_BYTES, refuse_over

OUR_MARK = ".knn-tui"  # a hidden file in a folder that we wrote; also the comment of our .npz
SAVED = "knn_tui_"  # how the names start of the arrays in our own .npz that are no samples
# What operating systems and authors leave lying about. It is passed over without a word.
_HIDDEN = re.compile(r"\..*|__macosx|__pycache__", re.I)
_CLUTTER = re.compile(
    r".*\.(py|ipynb|md|lock)|~\$.*|thumbs\.db|desktop\.ini"
    r"|readme([-_. ].*)?|(licen[cs]e|copying)(\.(txt|rst|html)|-(mit|apache|cc|gpl)\b.*)?",
    re.I,
)
_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
}
# zipfile raises the last two for passwords and for unknown ways of packing.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
    NotImplementedError,
)
_NOT_TEXT = re.compile(rb"[\x01-\x08\x0e-\x19]|\0\0\0")


@dataclass(slots=True, eq=False)
class File:
    root: str  # the folder or archive, as the user wrote it
    folders: tuple[str, ...]
    name: str
    opener: Callable[[], IO[Any]]
    encoding: str = "utf-8"
    content: Callable[[], Any] | None = None  # of an array or a sheet within a file of several
    page: int | None = None  # from 0, in a picture file that has several
    ours: int | None = None  # if we wrote it: how many of `folders` are above what we wrote
    digest: str = ""  # of a picture file, as it was when first read
    size: tuple[int, int] = (0, 0)  # of a picture, once it has been opened
    plain_name: str = field(init=False)  # without .gz and the like
    stem: str = field(init=False)
    suffix: str = field(init=False)  # in lower case, without the dot

    def __post_init__(self) -> None:
        start, _, end = self.name.rpartition(".")
        self.plain_name = start if start and end.lower() in _UNPACKERS else self.name
        stem, dot, suffix = self.plain_name.rpartition(".")
        self.stem, self.suffix = (stem, suffix.lower()) if dot else (suffix, "")

    def __str__(self) -> str:
        return str(Path(self.root, *self.folders, self.name))

    def inner(self, parts: list[str], opener: Callable[[], IO[Any]]) -> File:
        """A file within this one."""
        folders = (*self.folders, self.name, *parts[:-1])
        return File(self.root, folders, parts[-1], opener, self.encoding, ours=self.ours)

    def member(self, parts: list[str], content: Callable[[], Any]) -> File:
        """An array or a sheet within this file. A dot in its name starts no extension."""
        member = self.inner(parts, io.BytesIO)
        member.content, member.stem, member.suffix = content, member.name, ""
        return member

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with blamed_on(self), self.opener() as stream:
            packing = self.name[len(self.plain_name) + 1 :].lower()
            yield _UNPACKERS[packing](stream) if packing else stream

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(1024)

    def read(self, limit: int) -> bytes:
        with self.open() as stream:
            # Asking for `limit` at once would allocate that much for every small file.
            is_on_disk = isinstance(stream, io.BufferedReader) and isinstance(stream.raw, io.FileIO)
            size = os.fstat(stream.fileno()).st_size if is_on_disk else 0
            content = stream.read(min(max(size, 1 << 14), limit + 1))
            while len(content) <= limit and (more := stream.read(len(content) or 1)):
                content += more
        if len(content) > limit:
            raise DataError(f"{self}: the file is over the limit of {limit:,} bytes")
        return content

    def every_line(self, errors: str = "strict") -> Iterator[tuple[int, str]]:
        """Each with its number, from 1, and its line ending."""
        with self.open() as stream:
            text, size = io.TextIOWrapper(stream, self.encoding, errors), 0
            for number, line in enumerate(iter(partial(text.readline, MAX_TEXT_BYTES), ""), 1):
                size += len(line)
                if len(line) == MAX_TEXT_BYTES:
                    raise DataError(f"{self}: line {number} is over {MAX_TEXT_BYTES:,} characters")
                if number % 1024 == 0:
                    refuse_over(MAX_BYTES, size, "bytes of text", str(self))
                    report(f"reading {self.name}")
                yield number, line

    def lines(self, errors: str = "strict") -> Iterator[tuple[int, str]]:
        """The lines that hold something, stripped of spaces, each with its number."""
        for number, line in self.every_line(errors):
            if (line := line.strip(" \n\ufeff")) and not line.isspace():
                yield number, line

    def first_lines(self, strict: bool) -> list[str]:
        """Enough to tell a grid from a table. Unless `strict`, what is not text has none."""
        if _NOT_TEXT.search(self.start()) and self.encoding == "utf-8":
            if strict:
                raise DataError(f"{self}: neither text nor any other format that is read")
            return []
        lines = self.lines("strict" if strict else "ignore")
        return [line.replace("\0", "") for _, line in islice(lines, MAX_SIDE + 1)]


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Turn any failure to read or write into one line that names the place."""
    try:
        yield
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "such").upper()
        raise DataError(
            f"{place}: not {encoding} text; save it as UTF-8, or pass --encoding"
        ) from None
    except EOFError:
        raise DataError(f"{place}: the file is cut short") from None
    except OSError as error:
        raise DataError(f"{place}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise DataError(f"{place}: cannot unpack it ({error})") from None


@contextmanager
def decoded_as(kind: str, file: File) -> Iterator[None]:
    """For a library's decoder, which may raise anything on damaged input."""
    try:
        yield
    except DataError, MemoryError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200]
        raise DataError(f"{file}: the {kind} is damaged or not readable ({cause})") from None


def is_clutter(name: str, is_folder: bool = False) -> bool:
    """A folder called `license` may be a class, so only hidden folders are clutter."""
    return bool(_HIDDEN.fullmatch(name) or (not is_folder and _CLUTTER.fullmatch(name)))


def shared_folders(files: Iterable[File]) -> tuple[str, ...]:
    """The folders that wrap all of the files."""
    levels = zip(*{file.folders for file in files}, strict=False)
    return tuple(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def is_file(name: str) -> bool:
    """Whether an option's value is a file's path. Path would fail on a long list of names."""
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113


def file_at(path: Path, encoding: str = "utf-8") -> File:
    with blamed_on(path):
        path.stat()
    if not path.is_file():
        raise DataError(f"{path}: not a file; save the data to a file first")
    return File(str(path.parent), (), path.name, partial(path.open, "rb"), encoding)


def files_in(root: Path, encoding: str) -> list[File]:
    """Everything in a folder and the folders below it."""
    files: list[File] = []
    pending: list[tuple[Path, tuple[str, ...], set[Path], int | None]] = [
        (root, (), {root.resolve()}, None)
    ]
    shown = str(root)
    while pending:
        folder, folders, above, ours = pending.pop()
        report("listing files")
        with blamed_on(folder), os.scandir(folder) as entries:
            if folders and ours is None and (folder / OUR_MARK).exists():
                ours = len(folders) - 1
            for entry in entries:
                if is_clutter(entry.name, entry.is_dir()):
                    continue
                if entry.is_dir():
                    inner = Path(entry.path)
                    if (real := inner.resolve()) not in above:  # a link back up would never end
                        pending.append((inner, (*folders, entry.name), above | {real}, ours))
                elif entry.is_file() or entry.is_symlink():
                    refuse_over(MAX_SAMPLES, len(files) + 1, "files", shown)
                    opener = partial(open, entry.path, "rb")
                    files.append(File(shown, folders, entry.name, opener, encoding, ours=ours))
    return files

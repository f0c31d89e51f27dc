"""A folder, a zip archive and a single file, all seen as one list of files to open."""

import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

from knn_tui.errors import DataError
from knn_tui.formats.limits import MAX_BYTES, MAX_SAMPLES, MAX_TEXT_BYTES, refuse_over
from knn_tui.progress import report

ARCHIVES = (".zip", ".npz")
# What operating systems and authors leave lying about. It is passed over without a word.
_CLUTTER = re.compile(
    r"\..*|.*\.(py|ipynb|md)|__macosx|__pycache__|thumbs\.db|desktop\.ini"
    r"|(readme|licen[cs]e|copying)\b.*",
    re.I,
)
# zipfile raises the last two for passwords and for unknown ways of packing.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, NotImplementedError)


@dataclass(slots=True)
class File:
    root: str  # the folder or archive, as the user wrote it
    folders: tuple[str, ...]
    name: str
    opener: Callable[[], IO[Any]]

    def __str__(self) -> str:
        return str(Path(self.root, *self.folders, self.name))

    @property
    def folder(self) -> str:
        return self.folders[-1] if self.folders else Path(self.root).resolve().name

    @property
    def stem(self) -> str:
        return self._split()[0]

    @property
    def suffix(self) -> str:
        """The extension in lower case, without the dot and without `.gz`."""
        return self._split()[1].lower()

    @property
    def gzipped(self) -> bool:
        return self.name[-3:].lower() == ".gz"

    def _split(self) -> tuple[str, str]:
        stem, dot, suffix = (self.name[:-3] if self.gzipped else self.name).rpartition(".")
        return (stem, suffix) if dot else (suffix, "")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with blamed_on(self), self.opener() as stream:
            unpacked: Any = gzip.GzipFile(fileobj=stream) if self.gzipped else stream
            yield unpacked

    def read(self, limit: int) -> bytes:
        with self.open() as stream:
            # Asking for `limit` at once would allocate that much for every small file.
            content = stream.read(1 << 14)
            while len(content) <= limit and (more := stream.read(len(content))):
                content += more
        if len(content) > limit:
            raise DataError(f"{self}: the file is over the limit of {limit:,} bytes")
        return content

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that hold something, stripped of spaces, each with its number."""
        with self.open() as stream:
            text, size = io.TextIOWrapper(stream, "utf-8-sig"), 0
            for number, line in enumerate(iter(partial(text.readline, MAX_TEXT_BYTES), ""), 1):
                size += len(line)
                if len(line) == MAX_TEXT_BYTES:
                    raise DataError(f"{self}: line {number} is over {MAX_TEXT_BYTES:,} characters")
                if number % 1024 == 0:
                    refuse_over(MAX_BYTES, size, "bytes of text", str(self))
                    report(f"reading {self.name}")
                if not line.isspace():
                    yield number, line.strip(" \n")


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Turn any failure to read or write into one line that names the place."""
    try:
        yield
    except UnicodeDecodeError:
        raise DataError(f"{place}: not UTF-8 text; save it as UTF-8") from None
    except EOFError:
        raise DataError(f"{place}: the file is cut short") from None
    except OSError as error:
        raise DataError(f"{place}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise DataError(f"{place}: cannot unpack it ({error})") from None


def shared_folders(files: Iterable[File]) -> tuple[str, ...]:
    """The folders that wrap all of the files."""
    levels = zip(*{file.folders for file in files}, strict=False)
    return tuple(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))


def list_files(path: Path) -> list[File]:
    with blamed_on(path):
        if path.is_dir():
            return list(_walk(path))
        path.stat()
        if not path.is_file():
            raise DataError(f"{path}: not a file or folder; save the data to a file first")
        file = File(str(path.parent), (), path.name, partial(path.open, "rb"))
        return members(file) if path.suffix.lower() in ARCHIVES else [file]


def members(archive: File) -> list[File]:
    """The files in a zip archive, which stays open for as long as they are kept."""
    with blamed_on(archive):
        path = Path(str(archive))
        try:
            opened = zipfile.ZipFile(path if path.is_file() else archive.opener())
        except ValueError as error:
            raise zipfile.BadZipFile(error) from None
    entries = opened.infolist()
    refuse_over(MAX_SAMPLES, len(entries), "files", str(archive))
    refuse_over(
        MAX_BYTES, sum(entry.file_size for entry in entries), "unpacked bytes", str(archive)
    )
    files, root = [], str(archive)
    for entry in entries:
        parts = [part for part in re.split(r"[/\\]", entry.filename) if part not in ("", ".", "..")]
        if parts and entry.filename[-1] not in "/\\" and not any(map(_CLUTTER.fullmatch, parts)):
            files.append(File(root, tuple(parts[:-1]), parts[-1], partial(opened.open, entry)))
    return files


def _walk(root: Path) -> Iterator[File]:
    shown, count = str(root), 0
    pending: list[tuple[Path, tuple[str, ...], set[Path]]] = [(root, (), {root.resolve()})]
    while pending:
        folder, folders, above = pending.pop()
        report("listing files")
        with blamed_on(folder), os.scandir(folder) as entries:
            for entry in entries:
                if _CLUTTER.fullmatch(entry.name):
                    continue
                if entry.is_dir():
                    inner = Path(entry.path)
                    if inner.resolve() not in above:  # a link back up would never end
                        pending.append((inner, (*folders, entry.name), above | {inner.resolve()}))
                elif entry.is_file() or entry.is_symlink():
                    refuse_over(MAX_SAMPLES, count := count + 1, "files", shown)
                    yield File(shown, folders, entry.name, partial(open, entry.path, "rb"))

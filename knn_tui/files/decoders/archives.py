"""Zip and tar archives, as lists of files. Nothing is unpacked to disk."""

import io
import posixpath
import re
import tarfile
import zipfile
from functools import partial
from pathlib import Path

from knn_tui.core.errors import DataError
from knn_tui.core.progress import report
from knn_tui.files.limits import MAX_BYTES, MAX_SAMPLES, refuse_over
from knn_tui.files.sources import OUR_MARK, File, blamed_on, is_clutter

_UTF8_FLAG = 0x800


def in_zip(archive: File) -> list[File]:
    """The archive stays open for as long as its files are kept."""
    with blamed_on(archive):
        path = Path(str(archive))
        on_disk = path.is_file() and archive.name == archive.plain_name
        try:
            opened = zipfile.ZipFile(path if on_disk else io.BytesIO(archive.read(MAX_BYTES)))
        except UnicodeDecodeError:
            raise zipfile.BadZipFile("its names are marked as UTF-8, but are not") from None
        except ValueError as error:
            raise zipfile.BadZipFile(error) from None
    entries = [entry for entry in opened.infolist() if not entry.filename.endswith(("/", "\\"))]
    refuse_over(MAX_SAMPLES, len(entries), "files", str(archive))
    unpacked = sum(entry.file_size for entry in entries)
    refuse_over(MAX_BYTES, unpacked, "unpacked bytes", str(archive))
    files = [
        archive.inner(parts, partial(opened.open, entry))
        for entry in entries
        if (parts := _parts(_name_of(entry, archive.encoding)))
    ]
    if opened.comment == OUR_MARK.encode() and archive.ours is None:
        for file in files:
            file.ours = len(archive.folders)
    return files


def _name_of(entry: zipfile.ZipInfo, encoding: str) -> str:
    """Without the flag, zipfile takes a name's bytes for those of a DOS code page."""
    if entry.flag_bits & _UTF8_FLAG or entry.filename.isascii():
        return entry.filename
    return entry.orig_filename.encode("cp437").decode(encoding, "surrogateescape")


def in_tar(archive: File) -> list[File]:
    """Its files are held in memory, since a packed tar can only be read from front to back."""
    links: dict[str, str] = {}
    contents: dict[str, bytes] = {}
    unpacked = 0
    with (
        archive.open() as stream,
        tarfile.open(fileobj=stream, mode="r|*", encoding=archive.encoding) as opened,
    ):
        for number, entry in enumerate(opened, 1):
            report(f"unpacking {archive.name}")
            refuse_over(MAX_SAMPLES, number, "files", str(archive))
            unpacked += entry.size
            refuse_over(MAX_BYTES, unpacked, "unpacked bytes", str(archive))
            if entry.isfile() and (member := opened.extractfile(entry)):
                contents[posixpath.normpath(entry.name)] = member.read()
            elif entry.islnk() or entry.issym():
                folder = posixpath.dirname(entry.name) if entry.issym() else ""
                links[entry.name] = posixpath.normpath(posixpath.join(folder, entry.linkname))
    for name, target in links.items():
        if target in contents:
            contents[name] = contents[target]
        elif _parts(name) and not any(other.startswith(f"{target}/") for other in contents):
            raise DataError(f"{archive}: {name} is a link to {target}, which is not in it")
    return [
        archive.inner(parts, partial(io.BytesIO, content))
        for name, content in contents.items()
        if (parts := _parts(name))
    ]


def _parts(name: str) -> list[str]:
    """Its folders and its own name; nothing for clutter."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
    in_clutter = any(is_clutter(folder, is_folder=True) for folder in parts[:-1])
    return [] if not parts or in_clutter or is_clutter(parts[-1]) else parts

"""The edits file. Every change is made under a lock, to the file as it then is, atomically."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from knn_tui.core.atomic import drafted
from knn_tui.core.errors import DataError
from knn_tui.core.settings import InMemory
from knn_tui.files.sources import blamed_on
from knn_tui.files.table import LARGEST_VALUE
from knn_tui.reading.scales import FULLS

SET_NAMES = ("train", "test")
FORMAT, VERSION = "knn-tui edits", 3

Store = Path | InMemory  # the edits of a Python caller's arrays are only a list


@dataclass(frozen=True)
class Edit:
    """A sample as it was found, and what has been done to it."""

    set: str  # "train" or "test"
    name: str
    label: str | None
    content: str  # a digest of the sample
    copy: bool = False  # whether the set held another sample with this content and label
    origin: str | None = None  # which test set it was made on
    relabel: str | None = None
    exclude: bool = False
    drawing: list[str] | None = None  # the rows of an added sample
    depth: int | None = None  # the value of full ink in `drawing`
    # Since version 2:
    keep: bool = False  # its label was reviewed, and is right
    values: list[float] | None = None  # the features of an added point
    cuts: list[list[int]] | None = None  # of a whole picture: boxes, and the glyphs in each
    # Since version 3:
    id: str | None = None  # the sample's; empty if the edit can never tell it from its copies
    labels: str | None = None  # where `label` was read, as --labels would name it
    columns: tuple[str, ...] | None = None  # of a table: those that `content` is a digest of
    texts: list[list[Any]] | None = None  # of a whole picture: boxes, and what each one says

    @property
    def sample(self) -> Edit:
        """Just what says which sample it is."""
        sample = Edit(self.set, self.name, self.label, self.content)
        return replace(sample, id=self.id, labels=self.labels, columns=self.columns)

    @property
    def version(self) -> int:
        """The first that can store it."""
        if (self.id, self.labels, self.columns, self.texts) != (None, None, None, None):
            return 3
        if any(cut[-1] < 1 for cut in self.cuts or []):
            return 3
        return 2 if self.keep or self.values or self.cuts else 1

    @property
    def is_added(self) -> bool:
        return bool(self.drawing or self.values)

    @property
    def is_empty(self) -> bool:
        return not (self.changes_its_sample or self.cuts or self.texts)

    @property
    def changes_its_sample(self) -> bool:
        return bool(self.relabel or self.exclude or self.keep or self.is_added)


class Change(NamedTuple):
    """One field of a sample's edit is to get a value."""

    edit: Edit
    field: str
    value: Any


class ChangedMeanwhile(Exception):
    """Another instance has edited the sample since."""


def default_path(origin: str) -> Path:
    """One file for each training set, in the user's own data folder."""
    name = re.sub(r"\W+", "-", Path(origin).name)[:40]
    digest = sha256(os.fsencode(origin)).hexdigest()[:8]
    return platformdirs.user_data_path("knn-tui") / "edits" / f"{name}-{digest}.json"


def existing_paths(origins: Iterable[str]) -> list[tuple[Path, str]]:
    """The default files that there are for any of these sets, each with its set's path."""
    present = {path.name for path in default_path("").parent.glob("*.json")}
    paths = (
        (default_path(origin), origin) for origin in (dict.fromkeys(origins) if present else ())
    )
    return [(path, origin) for path, origin in paths if path.name in present]


def read(path: Store) -> list[Edit]:
    if isinstance(path, InMemory):
        return list(path.content)
    with blamed_on(path):
        if not path.exists():
            return []
        content = path.read_bytes()
    try:
        stored = json.loads(content)
        if stored["format"] != FORMAT:
            raise ValueError("it is not an edits file")
        if stored["version"] not in range(1, VERSION + 1):
            raise DataError(
                f"{path}: is version {stored['version']} and needs a newer knn-tui; "
                "--no-edits ignores it"
            )
        columns = [tuple(map(str, each)) for each in stored.get("columns", [])]
        return [_checked(_edit(entry, columns)) for entry in stored["edits"]]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise DataError(f"{path}: damaged edits file ({error}); --no-edits ignores it") from None


def change[T](
    path: Store,
    changes: list[Change],
    renew: Callable[[list[Edit]], list[Edit]],
    check: Callable[[list[Edit]], T],
    if_unchanged: bool = False,
) -> tuple[T, list[Change]]:
    """Make all the changes or none; `if_unchanged`, only if the file agrees with their edits.

    `renew` brings the edits of older versions up to date, and `check` sees the result before it
    is written. Returns what `check` returned, and the changes that undo these.
    """
    with _locked(path) as place:
        edits, opposites = renew(read(place)), []
        places = {edit.sample: at for at, edit in reversed(list(enumerate(edits)))}
        for edit, field, value in changes:
            if (at := places.setdefault(edit.sample, len(edits))) == len(edits):
                edits.append(
                    replace(edit.sample, copy=edit.copy, origin=edit.origin, depth=edit.depth)
                )
            if if_unchanged and not _agree(edits[at], edit, field):
                raise ChangedMeanwhile
            old, edits[at] = edits[at], replace(edits[at], **{field: value})
            opposites.append(Change(edits[at], field, getattr(old, field)))
        edits = [edit for edit in edits if not edit.is_empty]
        checked = check(edits)
        _write(place, edits)
    return checked, opposites[::-1]


@contextmanager
def _locked(path: Store) -> Iterator[Store]:
    if isinstance(path, InMemory):
        yield path
        return

    from filelock import FileLock

    path = path.resolve()  # so that a link is followed, not replaced
    with blamed_on(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(f"{path}.lock", timeout=3):
            yield path


def _agree(stored: Edit, known: Edit, field: str) -> bool:
    # Taking an added sample away would take whatever else was done to it along.
    watched = (field, "relabel", "exclude") if field in ("drawing", "values") else (field,)
    return all(getattr(stored, name) == getattr(known, name) for name in watched)


def _edit(entry: dict[str, Any], columns: list[tuple[str, ...]]) -> Edit:
    """The file lists each set of columns once, and an entry gives its place in that list."""
    edit = Edit(**entry)
    return edit if edit.columns is None else replace(edit, columns=columns[entry["columns"]])


def _checked(edit: Edit) -> Edit:
    for field in fields(Edit):
        is_list = field.name in ("drawing", "values", "cuts", "columns", "texts")
        allowed: Any = list | tuple | None if is_list else field.type
        if not isinstance(getattr(edit, field.name), allowed):
            raise ValueError(f"{field.name} has the wrong type")
    if edit.set not in SET_NAMES or edit.relabel == "":
        raise ValueError(f"the edit of {edit.name} makes no sense")
    rows = edit.drawing or []
    if edit.drawing is not None and not (
        edit.label and edit.depth in FULLS and all(map(_ROW.fullmatch, rows))
    ):
        raise ValueError(f"the drawing {edit.name} is malformed")
    if edit.values is not None and not (
        edit.label and all(abs(v) < LARGEST_VALUE for v in edit.values)
    ):
        raise ValueError(f"the point {edit.name} is malformed")
    if any(list(map(type, cut)) != [int] * 5 for cut in edit.cuts or []):
        raise ValueError(f"the cuts of {edit.name} are malformed")
    if any(list(map(type, text)) != [int, int, int, int, str] for text in edit.texts or []):
        raise ValueError(f"the texts of {edit.name} are malformed")
    return edit


_ROW = re.compile(r"[0-9]{1,3}( [0-9]{1,3})*")


def _write(path: Store, edits: list[Edit]) -> None:
    if isinstance(path, InMemory):
        path.content[:] = edits
        return
    columns = list(dict.fromkeys(edit.columns for edit in edits if edit.columns is not None))

    def entry(edit: Edit) -> dict[str, Any]:
        values = {
            f.name: getattr(edit, f.name)
            for f in fields(Edit)
            if getattr(edit, f.name) != f.default
        }
        return values if edit.columns is None else values | {"columns": columns.index(edit.columns)}

    # The lowest version that will do, so that an older knn-tui can share the file for longest.
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": max((e.version for e in edits), default=1),
    }
    if columns:
        document["columns"] = columns
    text = json.dumps(document | {"edits": list(map(entry, edits))}, indent=1, ensure_ascii=False)
    # A file name that is not valid Unicode becomes a JSON escape.
    with drafted(path, overwrite=True) as draft, draft.open("wb") as stream:
        stream.write(f"{text}\n".encode(errors="backslashreplace"))
        stream.flush()
        os.fsync(stream.fileno())

"""Which of the files at a path make up which set."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from knn_tui.core.errors import Alternative, Ambiguous, DataError
from knn_tui.files import formats
from knn_tui.files.decoders.dialects import Dialect, dialect_of
from knn_tui.files.formats import FORMATS, Format, Holds
from knn_tui.files.naming import names_a_sample, set_named_in, words_in
from knn_tui.files.sources import File, file_at, files_in, shared_folders
from knn_tui.files.table import Table
from knn_tui.reading import label_files, transcripts
from knn_tui.reading.reading import Reading
from knn_tui.reading.record import Decision

DRAWINGS = "drawings"  # the folder that the Draw view saves in
WIDE = 32  # a table with more columns holds samples, not a list of files
_RESULT_HEADS = {"predicted", "suggested", "loo_errors"}  # as in our own CSV
_NO_TABLE = Dialect(None, 0, [], 0)
_UNDECODED = re.compile("[\udc80-\udcff]")

Known = list[tuple[File, Format]]


@dataclass(frozen=True)
class Found:
    """The files of one set, not yet read."""

    named: Path  # what the user gave
    files: Known
    reason: str
    lists: list[Table] = field(default_factory=list)  # tables that may label sample files
    texts: list[File] = field(default_factory=list)  # that say what pictures hold

    @property
    def per_sample(self) -> bool:
        return _is_sample(self.files[0][1])

    @property
    def place(self) -> str:
        """The one file, or else the folder or archive that holds them all."""
        files = [file for file, _ in self.files]
        if len(files) == 1:
            return str(files[0])
        return str(Path(files[0].root, *shared_folders(files)))

    @property
    def decision(self) -> Decision:
        titles = " and ".join(sorted({form.title for _, form in self.files}))
        names = ", ".join(sorted(file.name for file, _ in self.files)[:4])
        count = f"{len(self.files):,} files of " if len(self.files) > 1 else ""
        value = f"{count}{titles}" if self.per_sample else f"{titles}: {names}"
        return Decision(value, self.reason, "--train or --test")


def find_sets(path: Path, reading: Reading) -> dict[str, Found]:
    """The sets at a path: `train` and `test`, or one under the empty name."""
    files = _listed(path, reading)
    texts = list(filter(transcripts.is_transcript, files)) if len(files) > 1 else []
    files = [file for file in files if not (texts and transcripts.is_transcript(file))]
    texts += transcripts.beside(path, reading.source.encoding) if path.is_file() else []
    known = _without_ours(_recognised(path, files))
    samples = [each for each in known if _is_sample(each[1])]
    rest = [each for each in known if not _is_sample(each[1])]
    lists = _lists(path, samples, rest, reading)
    if lists or _samples_prevail(path, samples, rest):
        sets = _by_list(path, samples, lists) or _by_name(path, samples, reading)
        sets = {
            name: replace(_without_strays(found), lists=lists, texts=texts)
            for name, found in sets.items()
        }
        used = {file for found in sets.values() for file, _ in found.files}
        used |= {file for file, _ in rest if str(file) in {table.where for table in lists}}
    else:
        members = {file: _arrays_in(file, form) for file, form in rest}
        arrays = _without_ours([each for inner in members.values() for each in inner])
        if not arrays:
            formats.refuse_unread(str(path), files)
        sets = _by_name(path, arrays, reading)
        used = {file for found in sets.values() for file, _ in found.files}
        files = [inner for file in files for inner, _ in members.get(file, [(file, None)])]
    _refuse_undecoded(path, used)
    if unused := _unused(files, used):
        more = f" and {len(unused) - 3:,} more" if len(unused) > 3 else ""
        reading.remarks.append(f"{path}: not read: {', '.join(unused[:3])}{more}")
    return sets


def _is_sample(form: Format) -> bool:
    return form.holds in (Holds.PICTURE, Holds.GRID)


def _listed(path: Path, reading: Reading) -> list[File]:
    """Archives are opened if they are all that there is."""
    encoding = reading.source.encoding
    files = files_in(path, encoding) if path.is_dir() else [file_at(path, encoding)]
    for _ in ("an archive", "the archives in it"):
        archives = []
        for file in files:
            form = formats.format_of(file, not path.is_dir() and len(files) == 1)
            if form is None or transcripts.is_transcript(file):
                continue
            if form.holds is not Holds.FILES and not label_files.names_labels(file.stem):
                return files
            archives += [file] * (form.holds is Holds.FILES)
        kept = [file for file in files if file not in archives]
        files = kept + [member for archive in archives for member in formats.decode(archive)]
    return files


def _recognised(path: Path, files: list[File]) -> Known:
    named = len(files) == 1 and not files[0].folders and not path.is_dir()
    forms = [(file, formats.format_of(file, named, len(files) == 1)) for file in files]
    return [(file, form) for file, form in forms if form and form.holds is not Holds.FILES]


def _arrays_in(file: File, form: Format) -> Known:
    if form.holds is not Holds.ARRAYS:
        return [(file, form)]
    return [(member, form) for member in form.decode(file)]


def _without_ours(known: Known) -> Known:
    """What we wrote is not data beside other data, unless it was given a set's name."""

    def is_ours(file: File, form: Format) -> bool:
        if len(known) > 1 and _RESULT_HEADS & set(_dialect(file, form).heads):
            return True
        if file.ours is not None:
            return not set_named_in(file.folders[file.ours])
        return DRAWINGS in file.folders[shared:] and names_a_sample(file.stem)

    shared = len(shared_folders(file for file, _ in known))
    return [(file, form) for file, form in known if not is_ours(file, form)] or known


def _dialect(file: File, form: Format) -> Dialect:
    """What is wrong with a table is said only if it comes to be read."""
    try:
        return dialect_of(file) if form is FORMATS["table"] else _NO_TABLE
    except DataError:
        return _NO_TABLE


def _is_wide(file: File, form: Format) -> bool:
    return _dialect(file, form).columns > WIDE


def _lists(path: Path, samples: Known, rest: Known, reading: Reading) -> list[Table]:
    """The tables, among the files or beside their folder, that name the sample files."""
    if not samples:
        return []
    textual = (FORMATS["table"], FORMATS["jsonl"])
    tables = [
        file
        for file, form in rest
        if form in textual and not _is_wide(file, form) and not label_files.names_guesses(file.stem)
    ]
    files = [file for file, _ in samples]
    lists = label_files.readable_tables(tables)
    if not lists and len(files) > 1:
        beside = label_files.files_beside(path.resolve(), reading.source.encoding)
        own = set_named_in(path.resolve().name)
        beside = [file for file in beside if set_named_in(file.stem) in (None, own)]
        lists = label_files.readable_tables([f for f in beside if f.suffix in ("csv", "tsv")], True)
    return [table for table in lists if label_files.listed_rows(table, files)[0] is not None]


def _samples_prevail(path: Path, samples: Known, rest: Known) -> bool:
    """Beside sample files, a table or an array is a result or a cache; and the other way round."""
    if not samples or not rest:
        return bool(samples)
    if _is_pair(samples) or _is_pair(rest):
        return not (
            _is_pair(rest) and (not _is_pair(samples) or any(_is_wide(*each) for each in rest))
        )
    folders = {file.folders for file, _ in samples}
    labelled = len(folders) > 1 or any(names_a_sample(file.stem) for file, _ in samples)
    if len(samples) <= len(rest) or (len(samples) < 10 and not labelled):
        return False
    for file, form in rest:
        if file.folders not in folders and _is_wide(file, form):
            folder = Path(file.root, *shared_folders(file for file, _ in samples))
            several_sets(str(path), [str(file), str(folder)])
    return True


def _is_pair(known: Known) -> bool:
    groups = _grouped(known)
    return "train" in groups and bool(groups.keys() & {"test", "validation"})


def _grouped(known: Known) -> dict[str | None, dict[tuple[str, ...], Known]]:
    """By the set that a path names, and then by the path up to the part that names it."""
    shared = len(shared_folders(file for file, _ in known))
    groups: dict[str | None, dict[tuple[str, ...], Known]] = defaultdict(lambda: defaultdict(list))
    named_by: dict[tuple[str, ...], tuple[str | None, tuple[str, ...]]] = {}
    for file, form in known:
        parts = file.folders[shared:] + (() if _is_sample(form) else (file.name,))
        if parts not in named_by:
            at = next((at for at, part in enumerate(parts) if set_named_in(part)), None)
            named_by[parts] = (
                (None, ()) if at is None else (set_named_in(parts[at]), parts[: at + 1])
            )
        name, place = named_by[parts]
        groups[name][place].append((file, form))
    return groups


def _by_name(path: Path, known: Known, reading: Reading) -> dict[str, Found]:
    groups, per_sample = _grouped(known), _is_sample(known[0][1])
    tested = next((name for name in ("test", "validation") if name in groups), None)
    if "train" in groups and tested:
        reason = "its name says so"
        return {
            key: Found(path, _plainest(path, groups[name], reading), reason)
            for key, name in (("train", "train"), ("test", tested))
        }
    if "train" in groups and not per_sample and len(groups) > 1:
        stored_together = len(shared_folders(file for file, _ in known)) > 0
        if not stored_together:
            return {"": Found(path, _plainest(path, groups["train"], reading), "its name says so")}
    return {"": Found(path, known, "no two sets are named in it")}


def _plainest(path: Path, places: dict[tuple[str, ...], Known], reading: Reading) -> Known:
    """Of `train`, `fewTrain` and `out/train`, the first. Equals are read together."""
    per_sample = _is_sample(next(iter(places.values()))[0][1])

    def rank(place: tuple[str, ...]) -> tuple[int, int]:
        return len(place), len(words_in(place[-1])) if per_sample else 0

    kept = sorted(place for place in places if rank(place) == min(map(rank, places)))
    if len(kept) > 1 and per_sample:
        listed = ", ".join("/".join(place) for place in kept[:4])
        reading.remarks.append(f"{path}: read as one set: {listed}{' …' * (len(kept) > 4)}")
    return [each for place in kept for each in places[place]]


def _by_list(path: Path, samples: Known, lists: list[Table]) -> dict[str, Found]:
    """`train.csv` and `test.csv` may each list some of the files in one folder."""
    by_set = {set_named_in(Path(table.where).name): table for table in lists}
    tested = by_set.get("test") or by_set.get("validation")
    if "train" not in by_set or not tested or _is_pair(samples):
        return {}
    sets = {}
    for name, table in (("train", by_set["train"]), ("test", tested)):
        rows = label_files.listed_rows(table, [file for file, _ in samples])[1]
        listed = [each for each, row in zip(samples, rows, strict=True) if row >= 0]
        sets[name] = Found(path, listed, f"{Path(table.where).name} lists them")
    return sets


def _without_strays(found: Found) -> Found:
    """A preview or a logo that lies beside the folders of the classes is no sample."""
    shared = len(shared_folders(file for file, _ in found.files))
    loose = [file for file, _ in found.files if len(file.folders) == shared]
    if len(loose) > max(2, len(found.files) / 10) or 2 * len(loose) >= len(found.files):
        return found
    strays = {file for file in loose if not names_a_sample(file.stem)}
    return replace(found, files=[each for each in found.files if each[0] not in strays])


def several_sets(place: str, paths: list[str]) -> None:
    listed = ", ".join(sorted(Path(path).name for path in paths)[:4])
    raise Ambiguous(
        f"{place}: holds several data sets ({listed})",
        "name the ones to use with --train and --test",
        [
            Alternative(Path(path).name, {"data": path, "train": None})
            for path in sorted(paths)
            if Path(path).exists()
        ],
    )


def _refuse_undecoded(path: Path, used: set[File]) -> None:
    """In an archive, the names that tell samples apart must be readable."""
    shared = len(shared_folders(used))
    for file in used if not path.is_dir() else ():
        if file.folders and _UNDECODED.search("".join((*file.folders[shared:], file.name))):
            raise Ambiguous(
                f"{path}: the names in it are not in {file.encoding.upper()}",
                "pass --encoding with theirs, such as gbk, shift_jis, cp949, cp866 or cp850",
                [
                    Alternative(f"{language}: {_recoded(file, name)}", {"encoding": name})
                    for name, language in _CODE_PAGES.items()
                ],
            )


_CODE_PAGES = {
    "gbk": "simplified Chinese",
    "big5": "traditional Chinese",
    "shift_jis": "Japanese",
    "cp949": "Korean",
    "cp866": "Cyrillic",
    "cp850": "Western European",
}


def _recoded(file: File, encoding: str) -> str:
    name = "/".join((*file.folders[1:], file.name))
    return name.encode(file.encoding, "surrogateescape").decode(encoding, "replace")


def _unused(files: list[File], used: set[File]) -> list[str]:
    """A folder of which nothing is read is named in place of its files."""
    entered = {each[:n] for each in {file.folders for file in used} for n in range(len(each) + 1)}

    def name(file: File) -> str:
        skipped = (n for n in range(1, len(file.folders) + 1) if file.folders[:n] not in entered)
        if not (level := next(skipped, 0)):
            return file.name
        folder = file.folders[level - 1]
        return folder if Path(file.root, *file.folders[:level]).is_file() else f"{folder}/"

    return sorted({name(file) for file in files if file not in used})

"""Which of the files at a path make up which set."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from knn_tui.core.dataset import abbreviated
from knn_tui.core.errors import Alternative, Ambiguous, DataError
from knn_tui.files import formats
from knn_tui.files.decoders.dialects import dialect_of
from knn_tui.files.formats import FORMATS, Format, Holds
from knn_tui.files.naming import names_a_sample, names_predictions, set_named_in, words_in
from knn_tui.files.sources import File, file_at, files_in, shared_folders
from knn_tui.files.table import Table
from knn_tui.reading import transcripts
from knn_tui.reading.joins import NO_ROW, Keys, join_by_key
from knn_tui.reading.label_files import files_beside, names_labels
from knn_tui.reading.record import Decision

DRAWINGS = "drawings"  # the folder that the Draw view saves in
WIDE = 32  # a table with more columns holds samples, not a list of files
# How the headers of the commands' own CSV start.
_OUR_HEADERS = (
    "name,label,predicted,outcome,",
    "kind,set,name,label,suggested,",
    "metric,k,loo_errors,",
    "set,index,id,name,label,",
    "label,size,within,spread,",
    "set,place,topic,",
)
_UNDECODED = re.compile("[\udc80-\udcff]")

Known = list[tuple[File, Format]]


@dataclass(frozen=True)
class SetFiles:
    """The files of one set, not yet read."""

    named: Path  # what the user gave
    files: Known
    reason: str
    lists: list[Table] = field(default_factory=list)  # tables that may label sample files
    texts: list[File] = field(default_factory=list)  # that say what pictures hold
    is_named_as_set: bool = False  # like `train`
    were_listed: bool = False  # whether the user named each file, and so gave their order
    notes: tuple[str, ...] = ()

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


def find_sets(path: Path, encoding: str) -> dict[str, SetFiles]:
    """The sets at a path: `train` and `test`, or one under the empty name."""
    files = _listed(path, encoding)
    texts = list(filter(transcripts.is_transcript, files)) if len(files) > 1 else []
    files = [file for file in files if not (texts and transcripts.is_transcript(file))]
    if path.is_file():
        texts += transcripts.beside(path, encoding)
    known = _without_ours(_recognised(path, files))
    samples = [each for each in known if _is_sample(each[1])]
    rest = [each for each in known if not _is_sample(each[1])]
    lists = _lists(path, samples, rest, encoding)
    if lists or _samples_prevail(path, samples, rest):
        sets = {
            name: replace(_without_strays(found), lists=lists, texts=texts)
            for name, found in (_by_list(path, samples, lists) or _by_name(path, samples)).items()
        }
        used = {file for file, _ in rest if str(file) in {table.where for table in lists}}
    else:
        members = {file: _arrays_in(file, form) for file, form in rest}
        arrays = _without_ours([each for inner in members.values() for each in inner])
        if not arrays:
            formats.refuse_unread(str(path), files)
        sets, used = _by_name(path, _data_sheets(arrays)), set()
        files = [inner for file in files for inner, _ in members.get(file, [(file, None)])]
    used |= {file for found in sets.values() for file, _ in found.files}
    _refuse_undecoded(path, used)
    read = [file for found in sets.values() for file, _ in found.files]
    if unused := _unused([file for file in files if file not in used], read):
        note = f"{path}: not read: {abbreviated(unused)}"
        sets = {name: replace(each, notes=(*each.notes, note)) for name, each in sets.items()}
    return sets


def as_one_list(parts: list[Any]) -> list[Any]:
    """Sample files that the user named one by one are one set, in that order."""
    if not all(
        isinstance(each, SetFiles) and each.per_sample and len(each.files) == 1 for each in parts
    ):
        return parts
    files, texts = [each.files[0] for each in parts], [t for each in parts for t in each.texts]
    return [replace(parts[0], files=files, reason="each was named", texts=texts, were_listed=True)]


def _data_sheets(known: Known) -> Known:
    """Of a workbook's sheets, one that is named `data` is the one to read."""
    sheets = [(file, form) for file, form in known if form is FORMATS["workbook"]]
    named = [(file, form) for file, form in sheets if file.name.casefold() == "data"]
    if not named or _is_pair(sheets):
        return known
    return [each for each in known if each not in sheets or each in named]


def _is_sample(form: Format) -> bool:
    return form.holds in (Holds.PICTURE, Holds.GRID)


def _listed(path: Path, encoding: str) -> list[File]:
    """Archives are opened if they are all that there is, but for files of labels."""
    files = files_in(path, encoding) if path.is_dir() else [file_at(path, encoding)]
    for _ in ("an archive", "the archives in it"):
        archives = []
        for file in files:
            form = _format(file, path, len(files))
            if form and form.holds is Holds.FILES:
                archives.append(file)
            elif form and not (transcripts.is_transcript(file) or names_labels(file.stem)):
                return files
        kept = [file for file in files if file not in archives]
        files = kept + [member for archive in archives for member in formats.decode(archive)]
    return files


def _format(file: File, path: Path, count: int) -> Format | None:
    """Of one of the `count` files at a path."""
    was_named = count == 1 and not file.folders and not path.is_dir()
    return formats.format_of(file, was_named, alone=count == 1)


def _recognised(path: Path, files: list[File]) -> Known:
    """An empty file is passed over, as the shell makes one for a command's own output."""
    forms = [(file, _format(file, path, len(files))) for file in files]
    scans = [file for file in files if file.suffix == "pdf"]
    if len(scans) > sum(form is not None for _, form in forms):
        forms += [(file, FORMATS["pdf"]) for file in scans]
    return [
        (file, form)
        for file, form in forms
        if form and form.holds is not Holds.FILES
        if len(files) == 1 or form is not FORMATS["table"] or file.start()
    ]


def _arrays_in(file: File, form: Format) -> Known:
    if form.holds is not Holds.ARRAYS:
        return [(file, form)]
    return [(member, form) for member in form.decode(file)]


def _without_ours(known: Known) -> Known:
    """What we wrote is not data beside other data, unless it was given a set's name."""

    def is_ours(file: File, form: Format) -> bool:
        if len(known) > 1 and ",".join(_headings(file, form)).startswith(_OUR_HEADERS):
            return True
        if file.ours is not None:
            return not set_named_in(file.folders[file.ours])
        return DRAWINGS in file.folders[shared:] and names_a_sample(file.stem)

    shared = len(shared_folders(file for file, _ in known))
    return [(file, form) for file, form in known if not is_ours(file, form)] or known


def _headings(file: File, form: Format) -> list[str]:
    """Of a table of text. What is wrong with it is said only if it comes to be read."""
    try:
        return dialect_of(file).headings if form is FORMATS["table"] else []
    except DataError:
        return []


def _is_wide(file: File, form: Format) -> bool:
    return len(_headings(file, form)) > WIDE


def _lists(path: Path, samples: Known, rest: Known, encoding: str) -> list[Table]:
    """The tables, among the files or beside their folder, that name the sample files."""
    if not samples:
        return []
    tables = []
    for file, form in rest:
        is_table = form in (FORMATS["table"], FORMATS["jsonl"]) and not _is_wide(file, form)
        if (is_table or names_labels(file.stem)) and not names_predictions(file.stem):
            with suppress(*([] if is_table and names_labels(file.stem) else [DataError])):
                tables += [formats.decode(each) for each, _ in _arrays_in(file, form)]
    if not tables and len(samples) > 1:
        own = set_named_in(path.resolve().name)
        for file in files_beside(path.resolve(), encoding):
            if file.suffix in ("csv", "tsv") and set_named_in(file.stem) in (None, own):
                with suppress(DataError):
                    tables.append(formats.decode(file))
    # Each set on its own, as both may call their files 1.png, 2.png and so on.
    sets = [each for places in _grouped(samples).values() for each in places.values()]
    keys = [keys_of([file for file, _ in each]) for each in (samples, *sets)]
    return [
        table
        for table in tables
        if isinstance(table, Table) and any(join_by_key(table, each) for each in keys)
    ]


def keys_of(files: list[File]) -> Keys:
    return Keys(len(files), names=[file.name for file in files], files=files)


def _samples_prevail(path: Path, samples: Known, rest: Known) -> bool:
    """Beside sample files, a table or an array is a result or a cache; and the other way round."""
    if not samples or not rest:
        return bool(samples)
    if _is_pair(samples) or _is_pair(rest):
        if _is_pair(samples) and _is_pair(rest):
            return not any(_is_wide(file, form) for file, form in rest)
        return _is_pair(samples)
    folders = {file.folders for file, _ in samples}
    labelled = len(folders) > 1 or any(names_a_sample(file.stem) for file, _ in samples)
    if len(samples) <= len(rest) or (len(samples) < 10 and not labelled):
        return False
    for file, form in rest:
        if file.folders not in folders and _is_wide(file, form):
            folder = Path(file.root, *shared_folders(file for file, _ in samples))
            raise several_sets(str(path), [str(file), str(folder)])
    return True


def _is_pair(known: Known) -> bool:
    groups = _grouped(known)
    return "train" in groups and bool(groups.keys() & {"test", "validation"})


def _grouped(known: Known) -> dict[str | None, dict[tuple[str, ...], Known]]:
    """By the set that a path names, and then by the path up to the part that names it."""
    shared = len(shared_folders(file for file, _ in known))
    groups: dict[str | None, dict[tuple[str, ...], Known]] = defaultdict(lambda: defaultdict(list))
    for file, form in known:
        parts = file.folders[shared:] if _is_sample(form) else (*file.folders[shared:], file.name)
        depth = next((at for at, part in enumerate(parts, 1) if set_named_in(part)), 0)
        groups[set_named_in(parts[depth - 1]) if depth else None][parts[:depth]].append(
            (file, form)
        )
    return groups


def _by_name(path: Path, known: Known) -> dict[str, SetFiles]:
    groups, per_sample = _grouped(known), _is_sample(known[0][1])
    tested = groups.get("test") or groups.get("validation")
    if "train" in groups and tested:
        return {"train": _plainest(path, groups["train"]), "test": _plainest(path, tested)}
    is_one_file = bool(shared_folders(file for file, _ in known))
    if "train" in groups and len(groups) > 1 and not per_sample and not is_one_file:
        return {"": _plainest(path, groups["train"])}
    return {"": SetFiles(path, known, "no two sets are named in it")}


def _plainest(path: Path, places: dict[tuple[str, ...], Known]) -> SetFiles:
    """Of `train`, `fewTrain` and `out/train`, the first. Equals are read together."""
    per_sample = _is_sample(next(iter(places.values()))[0][1])

    def rank(place: tuple[str, ...]) -> tuple[int, int]:
        return len(place), len(words_in(place[-1])) if per_sample else 0

    kept = sorted(place for place in places if rank(place) == min(map(rank, places)))
    files = [each for place in kept for each in places[place]]
    found = SetFiles(path, files, "its name says so", is_named_as_set=True)
    if len(kept) > 1 and per_sample:
        listed = abbreviated(["/".join(place) for place in kept], 4)
        return replace(found, notes=(f"{path}: read as one set: {listed}",))
    return found


def _by_list(path: Path, samples: Known, lists: list[Table]) -> dict[str, SetFiles]:
    """`train.csv` and `test.csv` may each list some of the files in one folder."""
    by_set = {set_named_in(Path(table.where).name): table for table in lists}
    tested = by_set.get("test") or by_set.get("validation")
    if "train" not in by_set or not tested or _is_pair(samples):
        return {}
    sets = {}
    for name, table in (("train", by_set["train"]), ("test", tested)):
        joined = join_by_key(table, keys_of([file for file, _ in samples]))
        assert joined
        listed = [each for each, row in zip(samples, joined.rows, strict=True) if row != NO_ROW]
        sets[name] = SetFiles(path, listed, f"{Path(table.where).name} lists them")
    return sets


def _without_strays(found: SetFiles) -> SetFiles:
    """A preview or a logo that lies beside the folders of the classes is no sample."""
    shared = len(shared_folders(file for file, _ in found.files))
    loose = [file for file, _ in found.files if len(file.folders) == shared]
    if len(loose) > max(2, len(found.files) / 10) or 2 * len(loose) >= len(found.files):
        return found
    strays = {file for file in loose if not names_a_sample(file.stem)}
    return replace(found, files=[each for each in found.files if each[0] not in strays])


def several_sets(place: str, paths: list[str]) -> Ambiguous:
    listed = ", ".join(sorted(Path(path).name for path in paths)[:4])
    return Ambiguous(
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


def _unused(files: list[File], read: list[File]) -> list[str]:
    """A folder of which nothing is read is named in place of its files."""
    entered = {each[:n] for each in {file.folders for file in read} for n in range(len(each) + 1)}

    def name(file: File) -> str:
        skipped = (n for n in range(1, len(file.folders) + 1) if file.folders[:n] not in entered)
        if not (level := next(skipped, 0)):
            return file.name
        folder = file.folders[level - 1]
        return folder if Path(file.root, *file.folders[:level]).is_file() else f"{folder}/"

    return sorted({name(file) for file in files})

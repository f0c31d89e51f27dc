"""Reading a path: which of its files make up which set."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from knn_tui.dataset import Dataset, objects
from knn_tui.errors import DataError
from knn_tui.formats import arrays, optdigits, samples, tables
from knn_tui.formats.files import ARCHIVES, File, list_files, members, shared_folders
from knn_tui.formats.reading import Reading, as_in_training, with_high_ink
from knn_tui.formats.recognising import format_of, names_a_sample, refuse_foreign, role_in


@dataclass(frozen=True)
class Found:
    """The files of one set, not yet read."""

    files: list[tuple[str, File]]  # each with its format

    def read(self, reading: Reading) -> Dataset:
        files = [file for _, file in self.files]
        formats = {name for name, _ in self.files}
        if formats == {"sample"}:
            data = samples.read(files, reading)
        elif formats == {"array"}:
            data = arrays.read(files, reading)
        elif len(files) == 1:
            data = (tables if formats == {"table"} else optdigits).read(files[0], reading)
        else:
            listed = ", ".join(sorted(file.name for file in files)[:4])
            raise DataError(
                f"{files[0].root}: holds several data sets ({listed}); "
                "name the ones to use with --train and --test (a table must hold its own labels)"
            )
        if "sample" not in formats:
            data = with_high_ink(data, self._first()[1].name, reading)
            data = replace(data, labels=objects(as_in_training(data.labels, reading)))
            if reading.source.transpose:
                data = replace(data, pixels=data.pixels.transpose(0, 2, 1).copy())
        return replace(data, origin=self._origin())

    def _first(self) -> tuple[str, File]:
        return min(self.files, key=lambda each: (each[1].folders, each[1].name))

    def _origin(self) -> str:
        """One spelling of the set's place, however the user led us to it."""
        name, file = self._first()
        if name != "sample":
            return str(Path(str(file)).resolve())
        shared = shared_folders(file for _, file in self.files)
        return str(Path(file.root, *shared).resolve())


def find_sets(path: Path, notes: list[str]) -> dict[str, Found]:
    """The sets at a path: `train` and `test`, or one under the empty name."""
    files = list_files(path)
    alone = not path.is_dir() and path.suffix.lower() not in ARCHIVES
    if alone and arrays.is_array(files[0]) and (labels := arrays.labels_beside(path)):
        files += list_files(labels)
    if len(files) == 1 and not alone and f".{files[0].suffix}" in ARCHIVES:
        files = members(files[0])

    known = [(format_of(file, alone), file) for file in files]
    # Tables beside sample files are lists of labels or results, not data sets.
    per_sample = sum(name == "sample" for name, _ in known) > len(known) / 2
    usable = [(name, file) for name, file in known if name and (name == "sample" or not per_sample)]
    if not usable:
        refuse_foreign(files)
        raise DataError(f"{path}: holds no text grids, pictures, tables or IDX files")
    sets = _by_role(usable)
    if unused := _unused(files, [file for found in sets.values() for _, file in found.files]):
        more = f" and {len(unused) - 3:,} more" if len(unused) > 3 else ""
        notes.append(f"{path}: not read: {', '.join(unused[:3])}{more}")
    return sets


def _unused(files: list[File], used: list[File]) -> list[str]:
    """A folder of which nothing is read is named in place of its files."""
    ids = set(map(id, used))
    entered = {each[:n] for each in {file.folders for file in used} for n in range(len(each) + 1)}

    def name(file: File) -> str:
        skipped = (
            f"{f}/" for n, f in enumerate(file.folders, 1) if file.folders[:n] not in entered
        )
        return next(skipped, file.name)

    return sorted({name(file) for file in files if id(file) not in ids})


def _by_role(files: list[tuple[str, File]]) -> dict[str, Found]:
    shared = len(shared_folders(file for _, file in files))
    groups = defaultdict(list)
    for name, file in files:
        parts = file.folders[shared:] + (() if name == "sample" else (file.name,))
        groups[next(filter(None, map(role_in, parts)), None)].append((name, file))
    test = groups["test"] or groups["validation"]
    if groups["train"] and test:
        return {"train": _without_strays(groups["train"]), "test": _without_strays(test)}
    return {"": _without_strays(files)}


def _without_strays(files: list[tuple[str, File]]) -> Found:
    """A preview or a logo that lies beside the folders of the classes is no sample."""
    shared = len(shared_folders(file for _, file in files))
    loose = [file for name, file in files if name == "sample" and len(file.folders) == shared]
    if 10 * len(loose) > len(files):
        return Found(files)
    strays = {id(file) for file in loose if not names_a_sample(file.stem)}
    return Found([(name, file) for name, file in files if id(file) not in strays])

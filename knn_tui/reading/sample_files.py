"""Sets that keep each sample in a file of its own: text grids, pictures, or both."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Dataset, natural_order
from knn_tui.core.errors import DataError
from knn_tui.files.decoders import pictures
from knn_tui.files.formats import Holds
from knn_tui.files.naming import set_named_in
from knn_tui.files.sources import File, shared_folders
from knn_tui.files.table import Table
from knn_tui.reading import grid_files, label_files, picture_files, sheets, transcripts
from knn_tui.reading.labels import Candidate, Chosen, choose, taken
from knn_tui.reading.name_labels import labels_in_paths
from knn_tui.reading.picture_files import Prepared
from knn_tui.reading.reading import Reading
from knn_tui.reading.record import EACH_NAMED, Decision, Provenance, ReadSet, SetLayout
from knn_tui.reading.sets import Found, several_sets
from knn_tui.writing.conforming import conformed

Texts = list[transcripts.Transcript | None]


def read(found: Found, reading: Reading) -> ReadSet:
    where = found.place
    if reading.train and reading.train.pictures is None:
        raise DataError(
            f"{where}: pictures cannot be compared with the training set's {reading.train.size}; "
            "if those are pixels, pass --shape"
        )
    names, files, drawn = _named(found)
    texts = transcripts.written_for(files, [] if reading.ignoring_labels else found.texts)
    if all(drawn) and sheets.are_sheets(files, reading):
        return _read_sheets(found, names, files, texts, reading)
    unfitted, data, prepared = _prepared(files, drawn, reading)
    data = data.labelled(None, names)
    chosen = _labels(found, files, data, reading)
    decision = _with_merging_told(found, files, chosen)
    origin = _origin(files)
    data, unfitted = (
        replace(each.labelled(chosen.labels, names), origin=str(origin))
        for each in (data, unfitted)
    )
    labels, shape = chosen.decision, prepared.shape
    texts = _with_implied(texts, files, chosen, found, reading)
    if any(texts) or (reading.train and any(data.files)):
        from knn_tui.reading.pages import with_pages_cut  # imports SciPy

        whole, (data, sources) = data, with_pages_cut(data, texts, reading)
        unfitted = data if len(data) > len(whole) else replace(unfitted, labels=data.labels)
        cut = set(sources[[data.on_a_page(row) for row in range(len(data))]].tolist())
        used = [text for row, text in enumerate(texts) if text and (text.declared or row in cut)]
        if cut:
            said = (
                f"{shape.value}; {len(cut):,} cut into {len(data) - len(whole) + len(cut):,} glyphs"
            )
            shape = shape._replace(value=said)
        if used:
            labels = Decision("each picture's text", f"{used[0].source} gives it", "--labels")
        files = [files[row] for row in sources]
    values = Decision(data.form.partition(", ")[2], "each file is read on its own scale")
    layout = SetLayout(where, decision, labels, shape, None, values, prepared.ink)
    folders = {(file.root, file.folders) for file in files}
    homes = {
        str(Path(root, *path[:level]).resolve())
        for root, path in folders
        for level in range(len(path) + 1)
    }
    provenance = Provenance(
        (str(found.named.resolve()),),
        tuple(sorted(homes | set(map(str, origin.parents)))),
        dict(enumerate(files)),
        contested=chosen.contested,
        texts={name: text for name, text in zip(names, texts, strict=True) if text},
    )
    return ReadSet(data, unfitted, (layout,), provenance)


def _origin(files: list[File]) -> Path:
    return Path(files[0].root, *shared_folders(files)).resolve()


def _read_sheets(
    found: Found, names: list[str], files: list[File], texts: Texts, reading: Reading
) -> ReadSet:
    first, *rest = (
        sheets.cells_of(*each, reading) for each in zip(files, names, texts, strict=True)
    )
    data = first.extended(*(conformed(each, first) for each in rest))
    origin = str(Path(str(files[0])).resolve() if len(files) == 1 else _origin(files))
    data = replace(data, indexes=np.arange(len(data)), origin=origin)
    given = "each sheet's text" if data.classes else "none"
    labels = Decision(given, "NAME.gt.txt or --labels gives it, if either is there", "--labels")
    shape = Decision(f"cells of {reading.source.cells}", "--cells says so")
    layout = SetLayout(found.place, found.decision, labels, shape)
    return ReadSet(data, data, (layout,), Provenance((str(found.named.resolve()),)))


def _with_implied(
    written: Texts, files: list[File], chosen: Chosen, found: Found, reading: Reading
) -> Texts:
    """A picture without a file of its text may have that in a list, or in its name."""
    if reading.ignoring_labels or reading.source.raw:
        return written
    listed = chosen.labels if found.lists or reading.labels_option_used else None
    implied = transcripts.implied_by(files, listed, reading.known_classes)
    return [own or other for own, other in zip(written, implied, strict=True)]


def _named(found: Found) -> tuple[list[str], list[File], list[bool]]:
    """Each sample's name and file, and whether that is a picture. A TIFF has one for each page."""
    shared = len(shared_folders(file for file, _ in found.files))
    entries = [("/".join((*f.folders[shared:], f.name)), f, form) for f, form in found.files]
    if found.reason != EACH_NAMED:
        places = {name: at for at, name in enumerate(natural_order(name for name, _, _ in entries))}
        entries.sort(key=lambda entry: places[entry[0]])
    names, files, drawn = [], [], []
    for name, file, form in entries:
        is_picture = form.holds is Holds.PICTURE
        for page in pictures.pages(file) if is_picture else [file]:
            names.append(name if page.page is None else f"{name}[{page.page + 1}]")
            files.append(page)
            drawn.append(is_picture)
    return names, files, drawn


def _prepared(
    files: list[File], drawn: list[bool], reading: Reading
) -> tuple[Dataset, Dataset, Prepared]:
    """The samples in their own form and in the training set's. The more numerous kind leads."""
    kinds = [np.flatnonzero(np.equal(drawn, is_picture)) for is_picture in (False, True)]
    parts: list[Dataset] = []
    results = []
    for rows in sorted(filter(len, kinds), key=len, reverse=True):
        chosen, like = [files[row] for row in rows], reading.train or (parts[0] if parts else None)
        if drawn[rows[0]]:
            results.append(picture_files.prepare(chosen, like, reading))
        else:
            results.append(grid_files.prepare(chosen, reading))
        parts += [replace(part, indexes=rows[part.indexes]) for part in results[-1].parts]
    data = joined(parts, reading.train or parts[0])
    return parts[0] if len(parts) == 1 else data, data, results[0]


def joined(parts: list[Dataset], like: Dataset) -> Dataset:
    """In the order of their indexes."""
    first, *rest = (part if part is like else conformed(part, like) for part in parts)
    whole = first.extended(*rest)
    return whole.take(np.argsort(whole.indexes)) if rest else whole


def _labels(found: Found, files: list[File], samples: Dataset, reading: Reading) -> Chosen:
    """From a list of the files if there is one, and otherwise from their paths."""
    if not reading.ignoring_labels and (asked := label_files.asked_table(reading)):
        listed = label_files.listed_labels(asked, files, reading)
        if not listed and len(asked) == len(files) and not reading.labels_option_used:
            listed = label_files.candidates_in(asked, Path(asked.where).name, reading)
        if listed:
            reading.labels_option_used = True
            said = [each._replace(declared="--labels says so") for each in listed]
            return choose(found.place, samples, said, reading)._replace(contested=True)
    in_paths = reading.ignoring_labels or reading.source.labels in ("name", "end", "folder")
    listed = [] if in_paths else _listed(found.lists, files, reading)
    for each in listed:
        if each.declared == "--labels says so":
            return taken(each, "", True)
    if declared := [each for each in listed if each.declared]:
        return choose(found.place, samples, declared, reading)._replace(contested=True)
    return labels_in_paths(found.place, files, samples, reading, listed)


def _listed(lists: list[Table], files: list[File], reading: Reading) -> list[Candidate]:
    """A list for the other set may name these files too, since both may count from 1."""
    own = "test" if reading.train else "train"
    folder = Path(files[0].root, *shared_folders(files))

    def nearness(table: Table) -> int:
        place = Path(table.where)
        set_name = set_named_in(place.name) or set_named_in(place.parent.name)
        if set_name and (set_name == "train") != (own == "train") and len(lists) > 1:
            return -1
        if set_name and set_named_in(folder.name) not in (None, set_name):
            return -1
        return 1 + bool(set_name) + label_files.names_labels(place.name)

    nearest = max(map(nearness, lists), default=0)
    merged: dict[str, Candidate] = {}
    for table in (each for each in lists if nearness(each) == nearest > 0):
        for each in label_files.listed_labels(table, files, reading):
            known = merged.setdefault(each.option, each).labels  # each folder may have its own
            missing = np.equal(known, np.array(None))
            known[missing] = each.labels[missing]
    return list(merged.values())


def _with_merging_told(found: Found, files: list[File], chosen: Chosen) -> Decision:
    """Folders that are not classes may be writers, or may be sets that were meant to stay apart."""
    shared = len(shared_folders(files))
    tops = ["/".join(file.folders[shared : shared + 1]) for file in files]
    folders = natural_order(set(tops) - {""})
    labels = [None] * len(files) if chosen.labels is None else chosen.labels
    are_classes = len(set(zip(tops, labels, strict=True))) == len(set(tops)) <= len(set(labels))
    if len(set(tops)) < 2 or are_classes or found.reason == "its name says so":
        return found.decision
    if any(set_named_in(folder) for folder in folders) and len(folders) > 1:
        several_sets(found.place, [str(Path(found.place, folder)) for folder in folders])
    listed = ", ".join(folders[:3]) + " …" * (len(folders) > 3)
    value = f"{found.decision.value} in {listed}, read as one set"
    return found.decision._replace(value=value, notable=True)

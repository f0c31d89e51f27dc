"""Sets that keep each sample in a file of its own: text grids, pictures, or both."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Dataset, abbreviated, is_known, natural_order, some_rows
from knn_tui.core.errors import Alternative, Ambiguous, DataError
from knn_tui.files.cells import looks_numeric
from knn_tui.files.decoders import pictures
from knn_tui.files.formats import Holds
from knn_tui.files.naming import label_in, set_named_in
from knn_tui.files.sources import File, shared_folders
from knn_tui.files.table import Table
from knn_tui.reading import grid_files, picture_files, sheets, transcripts
from knn_tui.reading.evidence import ASKED_AMONG
from knn_tui.reading.joins import Keys, join_by_key
from knn_tui.reading.label_files import asked_labels, labels_in, names_labels, only
from knn_tui.reading.labels import Labels, as_in_training
from knn_tui.reading.path_labels import labels_in_paths
from knn_tui.reading.picture_files import Prepared
from knn_tui.reading.record import Decision, Provenance, ReadSet, Request, SetLayout
from knn_tui.reading.sets import SetFiles, several_sets
from knn_tui.reading.transcripts import Transcript

MANY_NUMBERS = 100


def read_files(found: SetFiles, request: Request) -> ReadSet:
    """Decode the files to suit any training set, label them, and cut pages into glyphs."""
    like, source = request.like, request.source
    if like and like.pictures is None and not source.features:
        raise DataError(
            f"{found.place}: pictures cannot be compared with the training set's {like.size}; "
            "if those are pixels, pass --shape"
        )
    names, files, are_pictures = _named(found)
    if all(are_pictures) and sheets.are_sheets(files, request):
        return sheets.read_sheets(found, names, files, request)
    keys = Keys(len(files), names=names, files=files, were_listed=found.were_listed)
    origin = Path(files[0].root, *shared_folders(files)).resolve()
    provenance = Provenance(
        (str(found.named.resolve()),), _homes(files, origin), dict(enumerate(files))
    )
    written = transcripts.transcripts_for(files, found.texts if request.wants_labels else [])
    if all(are_pictures) and (request.storage.reader if like else source.texts):
        from knn_tui.reading.texts import as_texts  # imports SciPy

        texts = _texts(found, keys, written, request)
        read = as_texts(found.place, found.decision, files, names, texts, request)
        data = replace(read.data, origin=str(origin))
        provenance = replace(read.provenance, named=provenance.named, homes=provenance.homes)
        return replace(read, data=data, unfitted=data, provenance=provenance)
    if like is None and all(are_pictures):
        _ask_if_texts(found, keys, request)
    if any(written) and like is None and not source.raw:  # a page with a text is writing
        request = replace(request, source=replace(source, writing=_are_pages(written)))
    prepared = _prepared(files, are_pictures, request)
    data = prepared.joined(like)
    labels, is_listed = _labels(found, keys, data, prepared, request)
    values = labels and as_in_training(labels.values, request.known_classes)
    unfitted = prepared.parts[0] if len(prepared.parts) == 1 else data
    data, unfitted = (
        replace(each.labelled(values, names), origin=str(origin)) for each in (data, unfitted)
    )

    decision = _decision_on_folders(found, files, data)
    layout = SetLayout(found.place, decision, Decision.on(labels), prepared.shape, ink=prepared.ink)
    read = ReadSet(
        data, unfitted, (layout,), provenance, prepared.storage, labels, keys, notes=prepared.notes
    )
    if prepared.storage.is_undecoded:
        return read
    texts = written
    if request.wants_labels and not source.raw:
        listed = labels.as_written if labels and is_listed else None
        implied = transcripts.implied_by(files, listed, request.known_classes)
        texts = [own or other for own, other in zip(written, implied, strict=True)]
    if any(written) or (any(data.files) and (like or any(texts))):
        from knn_tui.reading.pages import with_pages_cut  # imports SciPy

        return with_pages_cut(read, texts, like)
    return read


def _in_a_list(found: SetFiles, keys: Keys, request: Request) -> Labels | None:
    if not request.wants_labels:
        return None
    return asked_labels(keys, request) or only(found.place, _listed(found.lists, keys, request))


def _texts(
    found: SetFiles, keys: Keys, written: list[Transcript | None], request: Request
) -> list[Transcript | None]:
    """From each picture's own text file, or else from a list. A training picture's name will do."""
    if listed := _in_a_list(found, keys, request):
        others = [Transcript(text, listed.place) if text else None for text in listed.as_written]
    elif request.wants_labels and (not request.train or request.source.labels == "name"):
        labels = (label_in(file.stem) for file in keys.files)
        others = [Transcript(text, "its name") if text else None for text in labels]
    else:
        others = [None] * len(written)
    return [own or other for own, other in zip(written, others, strict=True)]


def _ask_if_texts(found: SetFiles, keys: Keys, request: Request) -> None:
    """A list may give pictures hundreds of different numbers, which do not just count classes."""
    source = request.source
    if source.raw or source.writing or source.features or not found.lists:
        return
    for listed in _listed(found.lists, keys, request):
        texts = set(listed.as_written) - {None}
        if len(texts) < MANY_NUMBERS or np.mean(list(map(looks_numeric, texts))) < 0.9:
            continue
        if not texts <= set(map(str, range(2 * len(texts)))):
            raise Ambiguous(
                f"{found.place}: its labels are {len(texts):,} different numbers",
                "pass --texts to learn to read them, or --raw if each is a class",
                [
                    Alternative("texts, to be learnt character by character", {"texts": True}),
                    Alternative("classes of whole pictures", {"raw": True}),
                ],
            )


def _are_pages(texts: list[transcripts.Transcript | None]) -> bool:
    return any(text and len(text.content) > 1 for text in texts)


def _homes(files: list[File], origin: Path) -> tuple[str, ...]:
    """The folders within the set and around it, under which edits may have been stored."""
    within = {
        Path(root, *folders[:level]).resolve()
        for root, folders in {(file.root, file.folders) for file in files}
        for level in range(len(folders) + 1)
    }
    return tuple(sorted(map(str, within | set(origin.parents))))


def _named(found: SetFiles) -> tuple[list[str], list[File], list[bool]]:
    """Each sample's name and file, and whether that is a picture. A TIFF has one for each page."""
    shared = len(shared_folders(file for file, _ in found.files))
    entries = [("/".join((*f.folders[shared:], f.name)), f, form) for f, form in found.files]
    if not found.were_listed:
        places = {name: at for at, name in enumerate(natural_order(name for name, _, _ in entries))}
        entries.sort(key=lambda entry: places[entry[0]])
    names, files, are_pictures = [], [], []
    for name, file, form in entries:
        is_picture = form.holds is Holds.PICTURE
        for page in pictures.pages(file) if is_picture else [file]:
            names.append(name if page.page is None else f"{name}[{page.page + 1}]")
            files.append(page)
            are_pictures.append(is_picture)
    return names, files, are_pictures


def _prepared(files: list[File], are_pictures: list[bool], request: Request) -> Prepared:
    """Of grids and pictures in one set, the more numerous kind gives the others its form."""
    kinds = [np.flatnonzero(np.equal(are_pictures, kind)) for kind in (False, True)]
    kinds = sorted(filter(len, kinds), key=len, reverse=True)
    if len(kinds) > 1:
        request = replace(request, source=replace(request.source, features=None))
    parts: list[Dataset] = []
    results = []
    for rows in kinds:
        chosen, like = [files[row] for row in rows], request.like or next(iter(parts), None)
        if are_pictures[rows[0]]:
            results.append(picture_files.prepare(chosen, like, request))
        else:
            results.append(grid_files.prepare(chosen, request))
        parts += [replace(part, indexes=rows[part.indexes]) for part in results[-1].parts]
    return results[0]._replace(parts=parts, notes=sum((each.notes for each in results), ()))


def _labels(
    found: SetFiles, keys: Keys, data: Dataset, prepared: Prepared, request: Request
) -> tuple[Labels | None, bool]:
    """The labels, and whether they come from a list of the files rather than from their paths."""
    if not request.wants_labels:
        return None, False
    if asked := asked_labels(keys, request):
        return asked, True

    @cache
    def preview() -> Dataset:
        if not prepared.storage.is_undecoded:
            return data
        rows = some_rows(len(data), ASKED_AMONG // 2)
        return replace(picture_files.previews(list(data.originals[rows])), indexes=rows)

    in_paths = request.source.labels in ("name", "end", "folder")
    listed = [] if in_paths else _listed(found.lists, keys, request)
    if declared := [each for each in listed if each.reason]:
        return only(found.place, declared), True
    labels = labels_in_paths(found.place, list(keys.files), preview, request, listed)
    return labels, bool(labels and labels.place in (each.place for each in listed))


def _listed(lists: list[Table], keys: Keys, request: Request) -> list[Labels]:
    """What the lists of this set's files offer. Each folder may have a list of its own.

    Labels have a reason if a heading or their list's name declares them. A list for the other
    set may name these files too, since both may count from 1.
    """
    folder = Path(keys.files[0].root, *shared_folders(keys.files))

    def nearness(table: Table) -> int:
        place = Path(table.where)
        set_name = set_named_in(place.name) or set_named_in(place.parent.name)
        is_for_other = (set_name == "train") == bool(request.train) and len(lists) > 1
        if set_name and (is_for_other or set_named_in(folder.name) not in (None, set_name)):
            return 0
        return 1 + bool(set_name) + names_labels(place.name)

    nearest = max(map(nearness, lists), default=0)
    merged: dict[str, Labels] = {}
    for table in (each for each in lists if nearness(each) == nearest > 0):
        joined, name = join_by_key(table, keys), Path(table.where).name
        for each in labels_in(joined, keys, request) if joined and joined.columns else []:
            if names_labels(name) or set_named_in(name):
                each = each.because(each.reason or f"{name} lists the files")
            known = merged.setdefault(each.option, each).values
            known[~is_known(known)] = each.values[~is_known(known)]
    return list(merged.values())


def _decision_on_folders(found: SetFiles, files: list[File], data: Dataset) -> Decision:
    """The decision on the files, noting any folders that are no classes but were read as one set.

    They may be writers. If one is named like a set, they were meant to stay apart, so this asks.
    """
    shared = len(shared_folders(files))
    tops = ["/".join(file.folders[shared : shared + 1]) for file in files]
    folders = natural_order(set(tops) - {""})
    pairs = set(zip(tops, data.labels, strict=True))
    are_classes = len(pairs) == len(set(tops)) <= len(set(data.labels))
    if len(set(tops)) < 2 or are_classes or found.is_named_as_set:
        return found.decision
    if any(set_named_in(folder) for folder in folders) and len(folders) > 1:
        raise several_sets(found.place, [str(Path(found.place, folder)) for folder in folders])
    value = f"{found.decision.value} in {abbreviated(folders)}, read as one set"
    return found.decision._replace(value=value, notable=True)

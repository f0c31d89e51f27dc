"""From what the user named to a training set, a test set that matches it, and how they were read.

Each set takes the same steps: find its files, decode them, give each column a role or each
picture a form, and find the labels. docs/formats.md has the rules that they follow.
"""

import codecs
from dataclasses import replace
from typing import TYPE_CHECKING
from unicodedata import normalize

import numpy as np

from knn_tui.core.dataset import Dataset, abbreviated, counted, natural_order
from knn_tui.core.errors import DataError, OnlyToClassify, UsageError
from knn_tui.core.settings import LABEL_PLACES, InMemory, Source
from knn_tui.files.downloads import fetch
from knn_tui.files.sources import is_file
from knn_tui.reading.bundled import bundled_set, set_for_pictures
from knn_tui.reading.record import Decision, Loaded, Provenance, ReadSet, Request
from knn_tui.vote.rules import is_measured
from knn_tui.writing.conforming import conformed

if TYPE_CHECKING:  # the bundled digits open sooner without the decoders
    from knn_tui.reading.sets import SetFiles
    from knn_tui.reading.stored_arrays import StoredRows

type Unread = "SetFiles | StoredRows"
MOSTLY_BLANK = 0.9


def load(source: Source, need_labels: bool = True, learnt: ReadSet | None = None) -> Loaded:
    """Read the sets. Without `need_labels`, the first need not be fit to learn from.

    A set that was `learnt` takes the training set's place.
    """
    _check_encoding(source.encoding)
    both = _find(source.data, source) if source.data else {}
    trains = _find(source.train, source) if source.train else both
    unread, tests = _decoded(_pick(trains, "train")) if trains else None, _tests(source, both)
    train = set_for_pictures() if any(map(_has_pictures, tests)) else bundled_set("train")
    if learnt:
        train = learnt
    elif unread:
        # A training set needs its labels, so `--labels none` is meant for the test set.
        wants_labels = need_labels or source.labels != "none"
        train = _read(unread, Request(source, None, wants_labels, not tests, _headings(tests)))
        if need_labels:
            train = _fit_to_learn_from(train, source, bool(tests))
    request = Request(source, train, source.labels != "none", is_only_set=not trains)

    def with_tests(tests: list[Unread]) -> Loaded:
        sets = {"train": train}
        if tests:
            sets["test"] = _joined([_read(each, request) for each in tests], train.data)
        elif not trains and not source.is_parted:
            sets["test"] = bundled_set("test")
        _check_options_apply(sets, source)
        notes = _checked_for_scoring(sets, source) if need_labels else []
        return _completed(Loaded(sets, tuple(notes), read_test_again, source=source), source)

    def read_test_again() -> Loaded:
        both = _find(source.data, source) if source.data and not source.test else {}
        return with_tests(_tests(source, both))

    return with_tests(tests)


def _find(place: str | InMemory, source: Source) -> dict[str, Unread]:
    """The sets at a place: `train` and `test`, or one under the empty name."""
    if isinstance(place, InMemory):
        return place.content

    from knn_tui.reading.sets import find_sets

    return dict(find_sets(fetch(place), source.encoding))


def _pick(sets: dict[str, Unread], name: str) -> Unread:
    return sets.get(name) or sets[""]


def _decoded(unread: Unread) -> Unread:
    """Tables and arrays are decoded at once. Sample files wait until their form is known."""
    from knn_tui.reading.sets import SetFiles
    from knn_tui.reading.stored_arrays import stored_rows

    return stored_rows(unread) if isinstance(unread, SetFiles) and not unread.per_sample else unread


def _tests(source: Source, both: dict[str, Unread]) -> list[Unread]:
    """The parts of the test set. Sample files that were each named make one part."""
    tests = [_pick(_find(place, source), "test") for place in source.test]
    if not tests and ("test" in both or (both and source.train)):
        tests = [_pick(both, "test")]
    if len(tests) > 1:
        from knn_tui.reading.sets import as_one_list

        tests = as_one_list(tests)
    return list(map(_decoded, tests))


def _has_pictures(unread: Unread) -> bool:
    """Whether it is picture files, or a table of them."""
    from knn_tui.files.formats import Holds
    from knn_tui.files.table import Kind
    from knn_tui.reading.sets import SetFiles

    if isinstance(unread, SetFiles):
        return any(form.holds is Holds.PICTURE for _, form in unread.files)
    return any(each.kind is Kind.PICTURE for each in getattr(unread.samples, "columns", ()))


def _headings(tests: list[Unread]) -> list[str]:
    samples = getattr(tests[0], "samples", None) if tests else None
    return getattr(samples, "headings", [])


def _read(unread: Unread, request: Request) -> ReadSet:
    from knn_tui.reading.row_sets import read_rows
    from knn_tui.reading.sample_files import read_files
    from knn_tui.reading.sets import SetFiles

    read = (
        read_files(unread, request) if isinstance(unread, SetFiles) else read_rows(unread, request)
    )
    return replace(read, notes=(*unread.notes, *read.notes))


def _joined(parts: list[ReadSet], train: Dataset) -> ReadSet:
    """Several test sets as one, whose indexes run on from each to the next."""
    if len(parts) == 1:
        return parts[0]

    from knn_tui.reading.joins import Keys

    starts, fitted = np.cumsum([0, *(len(part.data) for part in parts)]).tolist(), [train]
    for part in parts:  # each after the one before, so that new categories keep their codes
        fitted.append(conformed(part.data, fitted[-1]) if part.schema else part.data)
    data = fitted[1].extended(*fitted[2:])
    data = replace(data, indexes=np.arange(starts.pop()), categories=fitted[-1].categories)
    placed = [(start, part.provenance) for start, part in zip(starts, parts, strict=True)]
    provenance = Provenance(
        tuple(path for _, each in placed for path in each.named),
        tuple(path for _, each in placed for path in each.homes),
        {start + at: file for start, each in placed for at, file in each.files.items()},
        tuple((start, stored) for start, each in placed for _, stored in each.rows),
        {name: text for _, each in placed for name, text in each.texts.items()},
    )
    return ReadSet(
        data,
        data,
        tuple(layout for part in parts for layout in part.layouts),
        provenance,
        labels=next((part.labels for part in parts if part.labels), None),
        keys=Keys(len(data), data.ids if data.ids.all() else None, data.names),
        notes=tuple(note for part in parts for note in part.notes),
        page_notes={name: notes for part in parts for name, notes in part.page_notes.items()},
    )


def _completed(loaded: Loaded, source: Source) -> Loaded:
    """With the classes' names, any split, and what another model made of the samples."""
    if source.classes or source.is_parted or loaded.sets["train"].marked_test is not None:
        from knn_tui.reading.presentation import presentation_for

        loaded = replace(loaded, presentation=presentation_for(loaded, source))
    if source.features or source.predictions:
        from knn_tui.reading.model_files import with_features, with_predictions

        loaded = with_predictions(with_features(loaded, source), source)
    return loaded


def _fit_to_learn_from(read: ReadSet, source: Source, has_test: bool) -> ReadSet:
    """Without the samples that have no label. A set with fewer than two classes is refused."""
    train, place, notes = read.data, read.layouts[0].place, []
    if not train.classes:
        if not has_test or not is_file(source.labels or ""):
            _check_labels_option({"train": read}, source)
        raise _unfit(
            read,
            has_test,
            f"{place}: has no labels to learn from, in a column, a second file, a folder "
            "for each class, names like 7_1.png or a page's NAME.gt.txt (see --labels); "
            "to classify it, pass it as --test",
        )
    if len(train.classes) == 1:
        said = f"{place}: by {Decision.on(read.labels).value}, every sample is a {train.classes[0]}"
        if not read.labels_were_asked_for:
            raise _unfit(
                read,
                has_test,
                f"{said}, which leaves nothing to tell apart; say where the labels are with "
                "--labels or, to classify these samples, pass them as --test",
            )
        notes.append(said)
    if twins := _spelled_alike(train.classes):
        notes.append(f"{place}: {twins[0]} and {twins[1]} are two classes")
    missing = train.codes < 0
    if read.marked_test is not None and not (has_test or source.is_parted):
        missing &= ~np.isin(train.indexes, read.marked_test)
    if missing.any():
        notes.append(
            f"{place}: left out for want of a label: {counted(int(missing.sum()), 'sample')}, "
            f"the first being {train.names[missing.argmax()]}"
        )
        train = train.take(~missing)
    return replace(read, data=train, unfitted=train, notes=(*read.notes, *notes))


def _unfit(read: ReadSet, has_test: bool, message: str) -> DataError:
    is_writing = read.storage.was_normalised and not has_test
    return OnlyToClassify(message) if is_writing else DataError(message)


def _spelled_alike(classes: list[str]) -> tuple[str, str] | None:
    """Two classes that differ only as `Yes` and `yes.` do."""
    spellings: dict[str, str] = {}
    for label in classes:
        plain = normalize("NFKC", label).casefold().strip(". ")
        if len(plain) > 1 and spellings.setdefault(plain, label) != label:
            return spellings[plain], label
    return None


def _check_encoding(name: str) -> None:
    try:
        codecs.decode(b"", name)
        "".encode(name)
    except LookupError, ValueError, TypeError:
        raise UsageError(f"--encoding: there is no text encoding named {name}") from None


def _check_options_apply(sets: dict[str, ReadSet], source: Source) -> None:
    _check_labels_option(sets, source)
    if source.cells and not any(read.storage.sheet_size for read in sets.values()):
        raise UsageError("--cells cuts pictures of sheets, and there is none among the data")
    for option in ("id", "ignore", "numbers", "categories"):
        if getattr(source, option) and not any(
            read.keys and read.keys.columns for read in sets.values()
        ):
            raise UsageError(f"--{option} names columns, and there is no table among the data")


def _check_labels_option(sets: dict[str, ReadSet], source: Source) -> None:
    """A file or a heading that was asked for must have served some set."""
    asked = source.labels
    if not asked or asked in LABEL_PLACES or any(r.labels_were_asked_for for r in sets.values()):
        return
    if is_file(asked):
        sizes = " or ".join(f"{len(read.data):,}" for read in sets.values())
        raise DataError(
            f"{asked}: its rows match neither set's ids or names, nor their {sizes} samples"
        )
    keywords = ", ".join(name for name in LABEL_PLACES if name.islower())
    said = f"--labels {asked}: no such file, column or array, and not one of {keywords}"
    if (schema := sets["train"].schema) and schema.table.has_header:
        said += f"; the columns are {abbreviated(list(schema.table.headings), 20)}"
    raise UsageError(said)


def _checked_for_scoring(sets: dict[str, ReadSet], source: Source) -> list[str]:
    """Refuse a set with next to no ink, which was misread. Returns notes on lesser faults."""
    for name, read in sets.items():
        blank = read.data.blank
        is_scored = name == "train" or not source.named_files
        if is_scored and len(blank) >= 5 and blank.mean() >= MOSTLY_BLANK:
            raise DataError(
                f"{read.layouts[0].place}: {blank.sum():,} of {len(blank):,} samples have no "
                "ink, so there is nothing to score; knn-tui describe shows how they were read"
            )
    train = sets["train"].data
    unknown = natural_order(set(sets.get("test", sets["train"]).data.classes) - set(train.classes))
    if not unknown or is_measured(train):
        return []
    return [
        f"the training set has no class {abbreviated(unknown)}, "
        "so test samples with such a label cannot come out right"
    ]

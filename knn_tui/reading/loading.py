"""From what the user named to a training set, a test set that matches it, and how they were read.

Four rules hold throughout:

1. What is declared, by an option, a heading or a name, is taken at its word.
2. Otherwise the candidates are listed, and the data chooses.
3. Without a clear winner, the user is asked.
4. One odd value or file never changes how the others are read.
"""

import codecs
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

import numpy as np

from knn_tui.core.dataset import Dataset, counted, natural_order
from knn_tui.core.errors import DataError, UsageError
from knn_tui.core.settings import LABEL_PLACES, Source
from knn_tui.files.downloads import fetch
from knn_tui.reading.bundled import bundled_set
from knn_tui.reading.reading import Reading
from knn_tui.reading.record import EACH_NAMED, Loaded, Provenance, ReadSet
from knn_tui.writing.conforming import conformed

if TYPE_CHECKING:
    from knn_tui.reading.sets import Found

MOSTLY_BLANK = 0.9


def load(source: Source, need_labels: bool = True) -> Loaded:
    """Without `need_labels`, the first set need not be fit to learn from."""
    _check_encoding(source.encoding)
    # A training set needs its labels, so `--labels none` is meant for the test set.
    reading = Reading(source, ignoring_labels=source.labels == "none" and not need_labels)
    if source.edits and not source.no_edits and not Path(source.edits).expanduser().exists():
        reading.remarks.append(f"{source.edits}: there is no such file yet, so no edits apply")
    both = _find(source.data, reading) if source.data else {}
    trains = _find(source.train, reading) if source.train else both
    train = _read(_pick(trains, "train"), reading) if trains else bundled_set("train")
    if need_labels and trains:
        train = _fit_to_learn_from(train, reading)
    reading.train, reading.ignoring_labels = train.data, source.labels == "none"

    def with_test_set(both: dict[str, "Found"] | None = None) -> Loaded:
        """Without `both`, the files are looked for anew."""
        own = replace(reading, remarks=list(reading.remarks))
        if both is None:
            both = _find(source.data, own) if source.data and not source.test else {}
        test = _test_set(both, train.data, own)
        sets = {"train": train} | ({"test": test} if test else {})
        _check_labels_option(sets, own)
        _check_cells_option(sets, source)
        if need_labels:
            _check_ink(sets, source)
        if need_labels and test:
            _remark_on_unknown_classes(train.data, test.data, own)
        return _completed(Loaded(sets, tuple(dict.fromkeys(own.remarks)), with_test_set), source)

    return with_test_set(both)


def _completed(loaded: Loaded, source: Source) -> Loaded:
    """With the classes' names, any split, and what another model made of the samples."""
    if source.classes or source.is_parted or loaded.sets["train"].marked_test is not None:
        from knn_tui.reading.presentation import presentation_for

        loaded = replace(loaded, presentation=presentation_for(loaded, source))
    if source.features or source.predictions:
        from knn_tui.reading.model_files import with_features, with_predictions

        if source.features:
            loaded = with_features(loaded, source.features, source.encoding)
        if source.predictions:
            loaded = with_predictions(loaded, source.predictions, source.encoding)
    return loaded


def _find(name: str, reading: Reading) -> dict[str, "Found"]:
    from knn_tui.reading.sets import find_sets  # the bundled digits start sooner without decoders

    return find_sets(fetch(name), reading)


def _pick(sets: dict[str, "Found"], name: str) -> "Found":
    return sets.get(name) or sets[""]


def _read(found: "Found", reading: Reading) -> ReadSet:
    from knn_tui.reading import row_sets, sample_files

    return (sample_files if found.per_sample else row_sets).read(found, reading)


def _test_set(both: dict[str, "Found"], train: Dataset, reading: Reading) -> ReadSet | None:
    source = reading.source
    tests = [_pick(_find(name, reading), "test") for name in source.test]
    if not tests and ("test" in both or (both and source.train)):
        tests = [_pick(both, "test")]
    if not tests:
        return None if source.data or source.train or source.is_parted else bundled_set("test")
    if len(tests) > 1 and all(each.per_sample and len(each.files) == 1 for each in tests):
        files, texts = [each.files[0] for each in tests], [t for each in tests for t in each.texts]
        tests = [replace(tests[0], files=files, reason=EACH_NAMED, texts=texts)]
    parts = [_read(found, reading) for found in tests]
    if any(part.unfitted.size != train.size for part in parts):
        reading.remarks.append(f"test samples are redrawn at the training set's {train.size}")
    return _joined(parts, train)


def _joined(parts: list[ReadSet], train: Dataset) -> ReadSet:
    """Several test sets as one, whose indexes run on from each to the next."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.data) for part in parts)]).tolist()
    first, *rest = (conformed(part.data, train) for part in parts)
    data = replace(first.extended(*rest), indexes=np.arange(starts.pop()))
    placed = [(start, part.provenance) for start, part in zip(starts, parts, strict=True)]
    provenance = Provenance(
        tuple(path for _, each in placed for path in each.named),
        tuple(path for _, each in placed for path in each.homes),
        {start + at: file for start, each in placed for at, file in each.files.items()},
        tuple((start, stored) for start, each in placed for _, stored in each.rows),
        any(each.contested for _, each in placed),
        {name: text for _, each in placed for name, text in each.texts.items()},
    )
    return ReadSet(data, data, tuple(each for part in parts for each in part.layouts), provenance)


def _fit_to_learn_from(read: ReadSet, reading: Reading) -> ReadSet:
    train, layout = read.data, read.layouts[0]
    if not train.classes:
        _check_labels_option({"train": read}, reading)
        raise DataError(
            f"{layout.place}: has no labels to learn from, in a column, a second file, a folder "
            "for each class, names like 7_1.png or a page's NAME.gt.txt (see --labels); "
            "to classify it, pass it as --test"
        )
    if len(train.classes) == 1:
        said = f"{layout.place}: by {layout.labels.value}, every sample is a {train.classes[0]}"
        if layout.labels.reason != "--labels says so":
            raise DataError(
                f"{said}, which leaves nothing to tell apart; say where the labels are with "
                "--labels or, to classify these samples, pass them as --test"
            )
        reading.remarks.append(said)
    spellings: dict[str, str] = {}
    for label in train.classes:
        plain = normalize("NFKC", label).casefold().strip(". ")
        if len(plain) > 1 and spellings.setdefault(plain, label) != label:
            reading.remarks.append(
                f"{layout.place}: {spellings[plain]} and {label} are two classes"
            )
            break
    if (missing := train.codes < 0).any():
        reading.remarks.append(
            f"{layout.place}: left out for want of a label: {counted(missing.sum(), 'sample')}, "
            f"the first being {train.names[missing.argmax()]}"
        )
        labelled = train.take(~missing)
        return replace(read, data=labelled, unfitted=labelled, left_out=int(missing.sum()))
    return read


def _check_encoding(name: str) -> None:
    try:
        codecs.decode(b"", name)
        "".encode(name)
    except (LookupError, ValueError, TypeError):
        raise UsageError(f"--encoding: there is no text encoding named {name}") from None


def _check_labels_option(sets: dict[str, ReadSet], reading: Reading) -> None:
    """A file or a heading that was asked for must have served some set."""
    asked = reading.source.labels
    if not asked or asked in LABEL_PLACES or reading.labels_option_used:
        return

    from knn_tui.reading.label_files import asked_table

    if table := asked_table(reading):
        sizes = " or ".join(f"{len(each.data):,}" for each in sets.values())
        raise DataError(f"{asked}: {len(table):,} labels for {sizes} samples, and none by name")
    keywords = ", ".join(name for name in LABEL_PLACES if name.islower())
    raise UsageError(f"--labels {asked}: no such file, column or array, and not one of {keywords}")


def _check_cells_option(sets: dict[str, ReadSet], source: Source) -> None:
    shapes = (layout.shape for read in sets.values() for layout in read.layouts)
    if source.cells and not any(shape.reason.startswith("--cells") for shape in shapes):
        raise UsageError("--cells cuts pictures of sheets, and there is none among the data")


def _check_ink(sets: dict[str, ReadSet], source: Source) -> None:
    """A set with next to no ink was misread, or is not what its user takes it for."""
    for name, each in sets.items():
        blank = each.data.blank
        scored = name == "train" or not source.named_files
        if scored and len(blank) >= 5 and blank.mean() >= MOSTLY_BLANK:
            raise DataError(
                f"{each.layouts[0].place}: {blank.sum():,} of {len(blank):,} samples have no "
                "ink, so there is nothing to score; knn-tui describe shows how they were read"
            )


def _remark_on_unknown_classes(train: Dataset, test: Dataset, reading: Reading) -> None:
    if unknown := natural_order(set(test.classes) - set(train.classes)):
        reading.remarks.append(
            f"the training set has no class {', '.join(unknown[:3])}{' …' * (len(unknown) > 3)}, "
            "so test samples with such a label cannot come out right"
        )

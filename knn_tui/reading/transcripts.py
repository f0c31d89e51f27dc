"""What a picture says: from a file beside it, from a list of labels, or from its name."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from knn_tui.core.dataset import Array, abbreviated, counted
from knn_tui.core.errors import DataError
from knn_tui.files.naming import label_in
from knn_tui.files.sources import File, file_at

SUFFIX = ".gt.txt"
BY_NAME = "its name"  # the source of a text that a file is named after
_POINTS, _SIGNS = ".,", ".,-"  # which are passed over on the page


class Transcript(NamedTuple):
    content: str
    source: str
    declared: bool = True  # a name may as well be a serial number

    @classmethod
    def read(cls, file: File) -> Transcript | None:
        content = "\n".join(line for _, line in file.lines())
        return cls(content, file.name) if content else None

    @property
    def is_digits(self) -> bool:
        return set("".join(self.content.split())) <= set("0123456789" + _SIGNS)


def is_transcript(file: File) -> bool:
    return file.name.lower().endswith(SUFFIX)


def beside(path: Path, encoding: str) -> list[File]:
    """For a picture that was named by itself."""
    texts = path.with_name(path.stem + SUFFIX), path.with_name(path.name + SUFFIX)
    return [file_at(text, encoding) for text in texts if text.is_file()]


def transcripts_for(files: list[File], written: list[File]) -> list[Transcript | None]:
    """For each picture, the text in its NAME.gt.txt or NAME.png.gt.txt among the `written`."""
    by_path = {str(file)[: -len(SUFFIX)]: file for file in written}

    def text_of(file: File) -> Transcript | None:
        found = by_path.get(str(file)) or by_path.get(str(Path(str(file)).with_suffix("")))
        return Transcript.read(found) if found else None

    return [text_of(file) if written else None for file in files]


def implied_by(files: list[File], listed: Array | None, known: set[str]) -> list[Transcript | None]:
    """By the labels that a list gives, or else by names. What is a class is not a text."""
    texts = [label_in(file.stem) for file in files] if listed is None else list(listed)
    classes = known or {text for text, count in Counter(texts).items() if text and count > 1}
    in_classes = not known and len({file.folders for file in files}) > 1

    def one(text: str | None) -> Transcript | None:
        if text is None or len(text) < 2 or text in classes:
            return None
        if listed is not None:
            return Transcript(text, "its label", declared=False)
        return Transcript(text, BY_NAME, False) if text.isdecimal() and not in_classes else None

    return list(map(one, texts))


def labels_from(
    text: Transcript, counts: list[int], name: str, must_fit: bool
) -> tuple[list[str | None], list[str]]:
    """A label for each glyph of a picture whose lines have `counts` glyphs, and any notes.

    A line that does not agree with its text gets no labels. If no line agrees and the text
    `must_fit`, as a training picture's must, that is an error.
    """
    lines, labels, faults = text.content.splitlines(), [], []
    if len(lines) != len(counts):
        labels = split_into(text.content, sum(counts))
        if not labels:
            labels = [None] * sum(counts)
            faults.append(
                f"{name}: the glyphs in its lines number {_listed(counts)}, "
                f"but in {text.source} {_listed(list(map(_length, lines)))}"
            )
    else:
        for number, (line, count) in enumerate(zip(lines, counts, strict=True), 1):
            split = split_into(line, count)
            labels += split or [None] * count
            if not split:
                faults.append(
                    f"{name}: line {number} has {counted(count, 'glyph')}, "
                    f"but {text.source} gives it {_length(line)}: {line[:60]}"
                )
    if faults and must_fit and not any(labels):
        raise DataError(f"{faults[0]}; knn-tui classify --show draws how it is cut")
    return labels, [f"{fault}; those glyphs have no labels" for fault in faults]


def split_into(text: str, count: int) -> list[str | None]:
    """Into characters, with or without its points, or into words."""
    words = normalize("NFC", text).split()
    characters = list("".join(words))
    without = ([each for each in characters if each not in signs] for signs in (_POINTS, _SIGNS))
    ways = *without, characters, words
    return next((list(way) for way in ways if len(way) == count), [])


def _length(line: str) -> int:
    return sum(each not in _POINTS for each in "".join(line.split()))


def _listed(counts: list[int]) -> str:
    return abbreviated(list(map(str, counts)), 20)

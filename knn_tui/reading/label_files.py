"""Labels that are kept apart from the samples: in another array, or in a list of file names."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Array, objects
from knn_tui.core.errors import DataError
from knn_tui.core.settings import LABEL_PLACES
from knn_tui.files import formats
from knn_tui.files.formats import Holds
from knn_tui.files.naming import decoded, set_named_in, words_in
from knn_tui.files.sources import CLUTTER, File, blamed_on, file_at
from knn_tui.files.table import Table
from knn_tui.reading.columns import Columns
from knn_tui.reading.labels import Candidate, as_in_training, label_texts, repeats
from knn_tui.reading.reading import Reading

_LABEL_WORDS = re.compile(
    r"(train|test)?(labels?|targets?)|lbls?|labs?|y(train|test|val)?|responses?|class(es)?"
    r"|classifications?|gnd|gt|truth|true|metadata|annotations?|answers?|标签"
)
_SAMPLE_WORDS = re.compile(
    r"(train|test)?(images?|data)|imgs?|x(train|test|val)?|samples?|features?|fea|inputs?"
    r"|pixels?|vectors?|embeddings?|idx|ubyte|int|flattened"
)
_GUESS_WORDS = re.compile(r"pred(ictions?|icted|s)?|probs?|proba|probabilities|logits|submission")


def names_labels(name: str) -> bool:
    return any(map(_LABEL_WORDS.fullmatch, words_in(name))) and not names_guesses(name)


def names_samples(name: str) -> bool:
    words = words_in(name)
    return any(_SAMPLE_WORDS.fullmatch(word) for word in words) and not names_labels(name)


def names_guesses(name: str) -> bool:
    return any(map(_GUESS_WORDS.fullmatch, words_in(name)))


def _subject(file: File) -> set[str]:
    """`kmnist-train-imgs` and `kmnist-train-labels` are both about `kmnist`."""
    words = re.findall(r"(?<!idx)(?<![\dx])\d+(?![\dxk])", file.stem) + words_in(file.stem)
    others = (_LABEL_WORDS, _SAMPLE_WORDS)
    return {w for w in words if not set_named_in(w) and not any(p.fullmatch(w) for p in others)}


def files_beside(path: Path, encoding: str) -> list[File]:
    """Those in the same folder whose names say that they hold labels."""
    with blamed_on(path.parent):
        beside = sorted(each for each in path.parent.iterdir() if names_labels(each.name))
    return [
        file_at(each, encoding)
        for each in beside
        if each.is_file() and each.name != path.name and not CLUTTER.fullmatch(each.name)
    ]


def partner_of(file: File, others: list[File]) -> tuple[File, bool] | None:
    """The file of labels that is named like a file of samples, and whether it is just so."""
    subject, set_name = _subject(file), set_named_in(file.plain_name)
    related = [
        other
        for other in others
        if _subject(other) <= subject and set_named_in(other.plain_name) == set_name
        if (form := formats.format_of(other)) and form.holds in (Holds.ROWS, Holds.ARRAYS)
    ]
    if not related:
        return None
    best = max(related, key=lambda other: (len(_subject(other)), other.suffix == file.suffix))
    return best, _subject(best) == subject


def asked_table(reading: Reading) -> Table | None:
    """The file that --labels names."""
    asked = reading.source.labels
    if not asked or asked in LABEL_PLACES or not Path(asked).expanduser().is_file():
        return None
    file = file_at(Path(asked).expanduser(), reading.source.encoding)
    content = formats.decode(file)
    if isinstance(content, list):
        named = [member for member in content if names_labels(member.stem)] or content
        if len(named) != 1:
            raise DataError(f"{file}: holds {len(named)} arrays; --labels needs a file with one")
        content = formats.decode(named[0])
    if not isinstance(content, Table | np.ndarray):
        raise DataError(f"{file}: --labels needs a table or an array")
    return as_table(str(file), content)


def as_table(where: str, content: Table | Array) -> Table:
    """Labels may be stored as a row."""
    if isinstance(content, Table):
        if len(content) > 1 or content.heads:
            return content
        content = objects(content.cells(column)[0] for column in range(content.width))
    return Table.of(
        where, content.T if content.ndim == 2 and len(content) == 1 else np.atleast_1d(content)
    )


def candidates_in(table: Table, name: str, reading: Reading, but: int = -1) -> list[Candidate]:
    """What a table that holds no samples offers as labels."""
    columns = Columns(table, reading)
    others = [c for c in sorted([*columns.remarks, *columns.numbers]) if c != but]
    if not columns.declared and len(others) > 2 and not columns.remarks:
        shares = table.glimpse(others)
        if shares.min() >= 0 and np.allclose(shares.sum(axis=1), 1, atol=0.01):  # soft labels
            columns.one_hot, others = others, []
    others = [column for column in others if not names_guesses(table.head(column))]
    found = columns.candidates(columns.declared or others, name)
    telling = [each for each in found if repeats(each.labels)]
    return telling or found or columns.candidates([c for c in columns.ids if c != but][-1:], name)


def listed_labels(table: Table, files: list[File], reading: Reading) -> list[Candidate]:
    """The labels that a table gives to files by their names. Nothing, if it does not name them."""
    column, rows = listed_rows(table, files)
    if column is None:
        return []
    name = Path(table.where).name
    declared = f"{name} lists the files" * (names_labels(name) or bool(set_named_in(name)))
    return [
        each._replace(
            labels=as_in_training(np.append(each.labels, [None])[rows], reading.known_classes),
            declared=each.declared or declared,
        )
        for each in candidates_in(table, name, reading, but=column)
    ]


def listed_rows(table: Table, files: list[File]) -> tuple[int | None, Array]:
    """The column that names the files, and each file's row in it or -1."""
    best: tuple[int | None, Array] = None, np.full(len(files), -1)
    for column in range(min(table.width, 8)):
        cells = table.cells(column)
        names = [
            str(cell).strip() for cell in (cells if cells.dtype == object else label_texts(cells))
        ]
        if 2 * len(set(names)) <= len(names) or table.width == 1:
            continue
        places: dict[str, int] = {}
        for row, name in enumerate(names):
            for ending in _endings(re.split(r"[/\\]", decoded(name))):
                places[ending] = row if places.get(ending, row) == row else -1
        rows = np.array([_row_of(file, places) for file in files])
        if (rows >= 0).sum() > max((best[1] >= 0).sum(), min(len(files), len(names)) / 2):
            best = column, rows
    return best


def _endings(parts: list[str]) -> list[str]:
    """`a/b/c`, `b/c` and `c`: a list may start its paths from anywhere."""
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _row_of(file: File, places: dict[str, int]) -> int:
    folders = [Path(file.root).name, *file.folders]
    number = file.stem.lstrip("0") or "0" if file.stem.isdecimal() else file.stem
    for name in dict.fromkeys((file.name, file.stem, number)):
        for ending in _endings([*folders, name]):
            if (ending := decoded(ending)) in places:
                return places[ending]
    return -1


def readable_tables(files: list[File], unrelated: bool = False) -> list[Table]:
    """One that cannot be read stops the reading only if it is surely meant to hold the labels."""
    tables = []
    for file in files:
        with suppress(*([] if names_labels(file.stem) and not unrelated else [DataError])):
            if isinstance(content := formats.decode(file), Table):
                tables.append(content)
    return tables

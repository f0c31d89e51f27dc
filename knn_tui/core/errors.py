"""Faults that are the user's to fix. Each message is one line that names the cause."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class KnnError(Exception):
    exit_code = 1


class DataError(KnnError):
    """A file is missing, damaged, ambiguous or too large."""


class Alternative(NamedTuple):
    """One way to read ambiguous data."""

    wording: str
    options: dict[str, Any]  # the fields of the Source that choose it
    samples: Any = None  # a Dataset of a few samples, as they would then be read


class Ambiguous(DataError):
    """The data can be read in several ways, and nothing in it says which is right."""

    def __init__(self, question: str, advice: str, alternatives: Sequence[Alternative]) -> None:
        super().__init__(f"{question}; {advice}")
        self.question, self.alternatives = question, list(alternatives)


class AuditFailed(KnnError):
    """The audit found what the user asked it to fail on."""

    exit_code = 3


class UsageError(KnnError):
    """A setting is impossible, in itself or for this data."""

    exit_code = 2


class OnlyToClassify(DataError):
    """Pictures of writing were given to learn from, but have no labels that tell them apart."""

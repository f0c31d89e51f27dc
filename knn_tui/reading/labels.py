"""How labels are spelled, and choosing among the places where they might be."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from knn_tui.core.dataset import Array, Dataset, objects, some_rows
from knn_tui.core.errors import Alternative, Ambiguous
from knn_tui.files.naming import set_named_in
from knn_tui.reading.bundled import bundled
from knn_tui.reading.evidence import Support, support_from, support_within
from knn_tui.reading.reading import Reading
from knn_tui.reading.record import Decision

SURE, POSSIBLE = 2.9, 2  # standard deviations above chance
CLEAR_LEAD = 1.6  # the winner's gain over chance, against the runner-up's
_MISSING = re.compile(r"|nan|NaN|NA|\?|#?N/A|n/a|NULL|null|#[A-Z/0]+!")


class Candidate(NamedTuple):
    option: str  # the value of --labels that chooses it
    wording: str
    labels: Array
    declared: str = ""  # why it is taken at its word, if it is


class Chosen(NamedTuple):
    candidate: Candidate | None
    decision: Decision
    contested: bool = False

    @property
    def labels(self) -> Array | None:
        return self.candidate and self.candidate.labels


def label_text(value: object) -> str | None:
    """One spelling for each label: `7`, `7.0` and `7.000e+00` are the same. Empty is no label."""
    if value is None:
        return None
    text = (value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)).strip()
    if re.search(r"\.|\d[eE][-+]\d", text):  # but `4E00` may be a character's code
        try:
            number = float(text)
        except ValueError:
            pass
        else:
            return str(int(number)) if number.is_integer() else repr(number)
    # A Chinese or Japanese keyboard types 7 in full width.
    spelled = normalize("NFKC" if text.isdecimal() else "NFC", text)
    return None if _MISSING.fullmatch(text) else spelled


def label_texts(cells: Array) -> Array:
    if cells.dtype.kind == "f":  # as they print, so that a single-precision 0.1 stays 0.1
        distinct, places = np.unique(cells, return_inverse=True)
        return objects(map(label_text, distinct))[places]
    values = cells.tolist()
    spelled = {value: label_text(value) for value in set(values)}
    return objects(map(spelled.get, values))


def as_in_training(labels: Iterable[str | None], known: set[str]) -> Array:
    """`07` is the training set's `7`, and the other way round."""
    numbers = {label.lstrip("0"): label for label in sorted(known) if label.isdecimal()}
    if not numbers:
        return objects(labels)
    return objects(
        numbers.get(label.lstrip("0"), label) if label and label not in known else label
        for label in labels
    )


def repeats(labels: Array) -> bool:
    """Whether there are several classes, with a few samples to each, as serial numbers never do."""
    return 1 < len(set(labels) - {None}) <= len(labels) / 2


def unlabelled(reason: str, notable: bool = False) -> Chosen:
    return Chosen(None, Decision("none", reason, "--labels", notable), contested=True)


def choose(
    where: str,
    samples: Dataset,
    candidates: Sequence[Candidate],
    reading: Reading,
    presumed: Candidate | None = None,
) -> Chosen:
    """The candidate that the samples' neighbours clearly agree with.

    `presumed` is the usual place, which stands unless the data speaks against it.
    """
    known = reading.known_classes
    rivals = _distinct(sorted(candidates, key=lambda each: each is not presumed), known)
    if not rivals:
        return unlabelled("nothing looks like a label")
    if len(rivals) == 1:
        return taken(rivals[0], "nothing else looks like a label", len(candidates) > 1)

    supports = _supports(samples, [each.labels for each in rivals], reading)
    ranked = sorted(zip(supports, rivals, strict=True), key=lambda pair: -pair[0].gain)
    (best, winner), (second, runner_up) = ranked[:2]
    if best.certainty >= SURE and best.gain >= CLEAR_LEAD * second.gain:
        reason = (
            f"{best.share:.0%} of nearest neighbours agree on it, "
            f"and {second.share:.0%} on {runner_up.wording}"
        )
        usual = bool(winner.declared)
        return Chosen(winner, Decision(winner.wording, reason, "--labels", not usual), True)
    borne_out = presumed and presumed.declared and supports[0].certainty >= SURE
    if rivals[0] is presumed and (winner is presumed or best.certainty < POSSIBLE or borne_out):
        return taken(presumed, "that is usual, and the samples do not speak against it", True)

    alternatives = [
        Alternative(each.wording, {"labels": each.option}, examples(samples.labelled(each.labels)))
        for _, each in ranked
    ]
    options = " or ".join(f"--labels {shlex.quote(each.option)}" for _, each in ranked[:4])
    question = f"cannot tell whether the labels are in {winner.wording} or in {runner_up.wording}"
    if reading.source.named_files and reading.train:  # a verdict needs no label
        return unlabelled(f"one {question}", notable=True)
    raise Ambiguous(f"{where}: {question}", f"pass {options}", alternatives)


def choose_among(
    where: str, samples: Dataset, candidates: list[Candidate], reading: Reading, usual: str = ""
) -> Chosen:
    """For columns and arrays: --labels decides, or a heading, or else the samples.

    `usual` is the option of the candidate to presume if none is headed.
    """
    telling = [each for each in candidates if each.declared or repeats(each.labels)] or candidates
    headed = [each for each in telling if each.declared and "column" in each.wording]
    presumed = next(iter(headed or [each for each in telling if each.option == usual]), None)
    chosen = asked_for(candidates, reading) or choose(where, samples, telling, reading, presumed)
    simple = len(candidates) == 1 and " of " not in candidates[0].wording and candidates[0].declared
    return chosen._replace(contested=chosen.contested or not simple)


def taken(candidate: Candidate, reason: str, contested: bool = False) -> Chosen:
    notable = not candidate.declared
    decision = Decision(candidate.wording, candidate.declared or reason, "--labels", notable)
    return Chosen(candidate, decision, contested)


def asked_for(candidates: Iterable[Candidate], reading: Reading) -> Chosen | None:
    """What --labels settles, if it applies to these candidates."""
    if reading.ignoring_labels:
        return unlabelled("--labels none says so")
    for candidate in candidates:
        if candidate.option == reading.source.labels:
            reading.labels_option_used = True
            return taken(candidate._replace(declared="--labels says so"), "", True)
    return None


def examples(data: Dataset, count: int = 10) -> Dataset:
    """A few samples to look at: one of each of several classes, and then any."""
    firsts = [rows[len(rows) // 2] for rows in data.members]
    firsts = [firsts[at] for at in some_rows(len(firsts), count)]
    return data.take(list(dict.fromkeys([*firsts, *some_rows(len(data), count)]))[:count])


def _distinct(candidates: list[Candidate], known: set[str]) -> list[Candidate]:
    """Those most like the training set's labels; and of any that group alike, the first."""
    candidates = [each for each in candidates if each.declared or not _names_sets(each.labels)]
    if known:
        shares = [np.mean([label in known for label in each.labels]) for each in candidates]
        least = max(shares, default=0) / 2
        candidates = [c for c, share in zip(candidates, shares, strict=True) if share >= least]
    kept: list[Candidate] = []
    alike: Callable[[Array, Array], bool] = np.array_equal if known else groups_alike
    for each in candidates:
        if not any(alike(each.labels, other.labels) for other in kept):
            kept.append(each)
    return kept


def _names_sets(labels: Array) -> bool:
    distinct = set(labels) - {None}
    return 1 < len(distinct) <= 4 and all(map(set_named_in, distinct))


def groups_alike(first: Array, second: Array) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _supports(samples: Dataset, labellings: list[Array], reading: Reading) -> list[Support]:
    """A known set can judge even one sample. Without a training set, digits have the bundled."""
    within = support_within(samples, labellings)
    if reading.train is None and max(each.certainty for each in within) >= 2 * SURE:
        return within
    judged = support_from(reading.train or bundled("train"), samples, labellings)
    return judged if max(each.gain for each in judged) > 0.5 else within

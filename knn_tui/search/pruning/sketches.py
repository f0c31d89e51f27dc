"""Short whole-numbered vectors that are never farther apart than the points that they stand for.

A sketch has a point's first principal components, and the length of all that is left. It comes in
stages, each of which takes in more components and so gives a closer lower bound.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_tui.core.dataset import Array
from knn_tui.core.progress import in_parallel
from knn_tui.search.kernels.compiling import kernel, use_widest_vectors

STAGES = (8, 16, 32, 48, 64, 96, 128)  # words up to the end of each
LENGTH = 16_000  # of the longest sketch, so that squared distances fit 31 bits
HEAD = 2 * STAGES[0]  # the values of the first stage
FITTED, PROBES = 1280, 256  # points
WORTHWHILE, ENOUGH = 0.08, 0.015  # shares of the pairs that the bound lets through
LONG_ROW = 1024  # bytes; a longer one takes longer to compare, so fewer should get that far
BIT_STAGES = (0.5, 0.75, 1)  # shares of the words


class Sketches(NamedTuple):
    vectors: Array
    norms: Array  # (count, stages): the squared length at each stage
    ends: Array  # the words up to the end of each stage

    @property
    def heads(self) -> Array:
        """A few numbers by which similar ones are put together.

        They are the first stage or, of bits, the count in each half of the first words.
        """
        head = np.ascontiguousarray(self.vectors[:, :HEAD])
        if head.dtype == np.int16:
            return head
        return np.bitwise_count(head.view(np.uint16)).astype(np.int16)

    def take(self, rows: Array) -> Sketches:
        return Sketches(self.vectors[rows], self.norms[rows], self.ends)


@dataclass(frozen=True)
class Sketcher:
    centre: Array
    axes: Array  # orthonormal columns
    unit: float  # of a sketch, for one of a point
    stages: int

    @classmethod
    def fitted(cls, points: Array) -> Sketcher | None:
        """To some of the points. None if sketches would rule out too few pairs, as in noise."""
        if _is_shapeless(points[:PROBES]):
            return None
        centre = points.mean(axis=0, dtype=np.float64)
        lengths = np.linalg.norm(centred := points - centre, axis=1)
        longest, precision = 2 * np.quantile(lengths, 0.9), np.result_type(points, np.float32)
        if not np.finfo(precision).tiny ** 0.4 < longest < np.finfo(precision).max ** 0.4:
            return None  # the unit of a sketch would overflow
        centred = (centred / np.maximum(lengths, longest)[:, None]).astype(np.float32)
        probes, rest = centred[:PROBES], centred[PROBES:]
        axes = _principal_axes(rest, _components(len(STAGES)))
        passing = _shares_passing(probes, axes)
        if passing[-1] > WORTHWHILE:
            return None
        enough = ENOUGH / max(points[0].nbytes / LONG_ROW, 1)
        stages = next((n for n, share in enumerate(passing, 1) if share <= enough), len(passing))
        centre = centre.astype(precision)
        return cls(
            centre, np.ascontiguousarray(axes[:, : _components(stages)]), LENGTH / longest, stages
        )

    @property
    def slack(self) -> tuple[float, float]:
        """What rounding can add to a distance between sketches, and then to its square."""
        single = np.finfo(np.float32).eps * (len(self.centre) + self.axes.shape[1])
        return (2 * STAGES[self.stages - 1]) ** 0.5 + 1, 4 * float(single) * LENGTH**2

    def __call__(self, count: int, points: Callable[[slice], Array]) -> Sketches:
        ends = np.array(STAGES[: self.stages])
        vectors, norms = (
            np.empty((count, 2 * ends[-1]), np.int16),
            np.empty((count, len(ends)), np.int32),
        )

        def work(part: slice) -> None:
            given = points(part)
            centred, squares = np.empty(given.shape, np.float32), np.empty(len(given))
            _centre(given, self.centre, self.centre.dtype.type(self.unit), centred, squares)
            _write(centred @ self.axes, squares, ends, vectors[part], norms[part])

        in_parallel("", count, 512, work)
        return Sketches(vectors, norms, ends)


def telling_first(words: Array) -> Array:
    """The order of words of bits, from the one that differs most between samples."""
    some = words[:: len(words) // FITTED + 1]
    return np.argsort(-np.bitwise_count(some[1:] ^ some[:-1]).mean(axis=0), kind="stable")


def of_bits(words: Array, order: Array) -> Sketches:
    """Bits need no shortening: each stage just takes in more of their words."""
    vectors = np.take(words, order, axis=1)
    ends = np.unique(np.ceil(np.array(BIT_STAGES) * len(order)).astype(int))
    counts = np.bitwise_count(vectors)
    return Sketches(
        vectors,
        np.column_stack([counts[:, :end].sum(axis=1, dtype=np.int32) for end in ends]),
        ends,
    )


def for_queries(sketches: Sketches) -> Array:
    """A stage ends in its own remainder and the last stage's, which this takes out again."""
    vectors = sketches.vectors.copy()
    vectors[:, 2 * sketches.ends - 1] *= -1
    return vectors


def _components(stages: int) -> int:
    return 2 * (STAGES[stages - 1] - stages)


def _is_shapeless(points: Array) -> bool:
    """Whether the points spread evenly over more directions than a sketch has."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    directions = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
    cosines = (directions @ directions.T)[np.triu_indices(len(points), 1)]
    return bool(np.sum(cosines**2) * _components(len(STAGES)) < len(cosines))


def _principal_axes(points: Array, count: int) -> Array:
    """From a random subspace, by one power iteration. Any orthonormal axes give a true bound."""
    if points.shape[1] > count:
        mixing = np.random.default_rng(0).standard_normal((len(points), count), np.float32)
        axes: Array = points.T @ mixing
        axes = np.linalg.qr((points.T @ (points @ axes) + 1e-3 * axes).astype(np.float64))[0]
    else:
        axes = np.eye(points.shape[1], dtype=np.float32)
    along = points @ axes.astype(np.float32)
    return (axes @ np.linalg.eigh((along.T @ along).astype(np.float64))[1][:, ::-1]).astype(
        np.float32
    )


def _shares_passing(probes: Array, axes: Array) -> list[float]:
    """At each stage that has components: how often a bound is under the nearest true distance."""
    squares = np.einsum("ij,ij->i", probes, probes)
    products, along, shares = probes @ probes.T, probes @ axes, []
    np.fill_diagonal(products, -np.inf)
    nearest = (squares - 2 * products).min(axis=1, keepdims=True)
    for stages in range(1, len(STAGES) + 1):
        head = along[:, : _components(stages)]
        rest = np.sqrt(np.maximum(squares - np.einsum("ij,ij->i", head, head), 0))
        bounds = squares - 2 * (head @ head.T + np.outer(rest, rest))
        shares.append(float(np.mean(bounds < nearest)) - 2 / len(probes))
        if head.shape[1] == axes.shape[1]:
            break
    return shares


@partial(kernel, any_order=True)
def _centre(points: Array, centre: Array, unit: float, out: Array, squares: Array) -> None:
    """A point that would be too long is drawn in, which brings no two points farther apart."""
    use_widest_vectors()
    for i in range(len(points)):
        total = np.float32(0)
        for at in range(len(centre)):
            value = np.float32((points[i, at] - centre[at]) * unit)
            out[i, at] = value
            total += value * value
        squares[i] = total
        if total > LENGTH**2:
            length = 0.0
            for at in range(len(centre)):
                length += (np.float64(points[i, at]) - centre[at]) ** 2
            for at in range(len(centre)):
                out[i, at] = (np.float64(points[i, at]) - centre[at]) * (LENGTH / np.sqrt(length))
            squares[i] = LENGTH**2


@kernel
def _write(along: Array, squares: Array, ends: Array, vectors: Array, norms: Array) -> None:
    for i in range(len(along)):
        left, norm, remainder, at = squares[i], 0, 0, 0
        for stage in range(len(ends)):
            while at < 2 * ends[stage] - 2:
                value = (
                    along[i, at - 2 * stage] if at - 2 * stage < along.shape[1] else np.float32(0)
                )
                whole = int(np.rint(value))
                vectors[i, at], left, norm, at = (
                    whole,
                    left - value * value,
                    norm + whole * whole,
                    at + 1,
                )
            vectors[i, at + 1], remainder = remainder, int(np.sqrt(left if left > 0 else 0) + 0.5)
            vectors[i, at], norms[i, stage], at = remainder, norm + remainder**2, at + 2

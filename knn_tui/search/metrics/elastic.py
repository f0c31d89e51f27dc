"""The elastic metric: the image distortion model of Keysers et al., on a gradient shortlist."""

from functools import partial, reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from knn_tui.core.dataset import Array, Dataset
from knn_tui.core.settings import SHORTLIST
from knn_tui.search.kernels.compiling import aligned, kernel, use_widest_vectors
from knn_tui.search.kernels.simd import I16, I32, I64, Emitter
from knn_tui.search.metrics.deskewing import (
    FIELD,
    MARGIN,
    SIDE,
    STRIDE,
    blank_field,
    deskewed,
    edges,
    mapped_back,
)
from knn_tui.search.metrics.gradient import Gradient
from knn_tui.search.metrics.metric import Rows

WARP = 2  # how far a patch may move, in pixels
STIFFNESS = 0.5  # the cost of a move, for each squared pixel of its length
HIGH_COST = 45  # about that of a patch on a stroke which has no partner at all

UNIT = 16  # edges are matched as whole numbers of 1 / UNIT, and costs stop at 65535 / UNIT²
_ROOM = (2, STRIDE + FIELD)  # for a field's two responses, each after a blank row


class Elastic(Gradient):
    """Each 3 × 3 patch of the query's edges takes its cheapest partner within ±2 pixels.

    The distance is the root of the mean cost. It is not symmetric.
    """

    shortlist = SHORTLIST

    def refine(self, queries: Rows, train: Rows, nearest: Array, keys: Array) -> Array:
        return _matched(queries.extra, train.extra, nearest)[0]

    def distances(self, keys: Array) -> Array:
        return np.sqrt(keys) / SIDE

    def arithmetic(self, query: Dataset, neighbour: Dataset, distance: float) -> str:
        cost = f"{distance**2:.2f}"
        return f"after bending, they differ by {cost}, √{cost} = {distance:.2f}"

    def cost_map(self, query: Dataset, neighbour: Dataset) -> Array:
        upright, frames = deskewed(np.concatenate([query.ink, neighbour.ink]))
        costs = _matched(upright[:1], upright[1:], np.zeros((1, 1), np.int32))[1]
        square = np.minimum(costs / HIGH_COST, 1)
        return mapped_back(square, frames[0], query.shape)


def _matched(queries: Array, train: Array, nearest: Array) -> tuple[Array, Array]:
    """The total cost of each pair, and the cost at each pixel of the last pair."""
    totals, costs = np.empty(nearest.size), aligned((SIDE, STRIDE), np.uint16)
    fields = aligned((len(queries) + 1, *_ROOM), np.int16, 0)
    # Similar queries share many candidates, whose edges are then found only once.
    order = np.argsort(nearest, axis=None)
    _match(queries, train, nearest.ravel(), order, blank_field(), fields, costs, totals)
    return totals.reshape(nearest.shape) / UNIT**2, costs[:, MARGIN : MARGIN + SIDE] / UNIT**2


@kernel
def _match(
    queries: Array,
    train: Array,
    nearest: Array,
    order: Array,
    scratch: Array,
    fields: Array,
    costs: Array,
    totals: Array,
) -> None:
    use_widest_vectors()
    last, known = len(queries), -1
    for q in range(last):
        _whole_edges(queries, q, scratch, fields[q])
    for pair in order:
        if nearest[pair] != known:
            known = nearest[pair]
            _whole_edges(train, np.int64(known), scratch, fields[last])
        totals[pair] = _cheapest_moves(fields[pair * last // len(order)], fields[last], costs)


@kernel
def _whole_edges(images: Array, i: int, scratch: Array, field: Array) -> None:
    use_widest_vectors()
    edges(images, i, scratch)
    for response in range(2):
        for at in range(FIELD):
            field[response, STRIDE + at] = np.int32(
                np.rint(scratch[response, at] * np.float32(UNIT))
            )


@intrinsic
def _cheapest_moves(_typing: Any, mine: Any, theirs: Any, costs: Any) -> Any:
    """Store each patch's least cost, and return their sum. A row of a field is one vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit = Emitter(context, builder, signature, arguments)
        mine, theirs, costs = emit.arguments
        least = [emit.variable(I16, STRIDE, -1) for _ in range(SIDE)]

        def added(*terms: Any) -> Any:
            return reduce(partial(emit.call, "uadd.sat"), terms)

        def differences(row: int, shift: Any) -> Any:
            """Squared, and summed over each pixel and the two beside it."""
            squares = []
            for response in range(2):
                at = 2 * (STRIDE + row * STRIDE) + response * 2 * _ROOM[1]
                own = emit.load(emit.past(emit.address(mine), at), I16, STRIDE)
                other = emit.load(
                    emit.past(emit.past(emit.address(theirs), shift), at), I16, STRIDE
                )
                squares.append(builder.mul(apart := builder.sub(own, other), apart))
            both = builder.add(*squares)
            return added(
                both, *(emit.lanes(both, np.roll(range(STRIDE), by).tolist()) for by in (1, -1))
            )

        moves = I64(2 * WARP + 1)
        with cgutils.for_range(builder, builder.mul(moves, moves)) as loop:
            down, across = (
                builder.sub(part(loop.index, moves), I64(WARP))
                for part in (builder.udiv, builder.urem)
            )
            shift = builder.mul(builder.add(builder.mul(down, I64(STRIDE)), across), I64(2))
            length = builder.add(builder.mul(down, down), builder.mul(across, across))
            toll = builder.trunc(builder.mul(length, I64(round(STIFFNESS * UNIT**2))), I16)
            rows = [differences(row, shift) for row in (MARGIN - 1, MARGIN)]
            for row in range(0, SIDE, 2):  # two patches, one above the other, share two rows
                rows = rows[-2:] + [differences(MARGIN + row + more, shift) for more in (1, 2)]
                shared = added(rows[1], rows[2], emit.repeated(toll, STRIDE))
                for best, outer in zip(least[row : row + 2], (rows[0], rows[3]), strict=True):
                    builder.store(emit.call("umin", builder.load(best), added(shared, outer)), best)
        wide = ir.VectorType(I32, STRIDE)
        for row, best in enumerate(least):
            emit.store(builder.load(best), emit.address(costs, row))
        columns = reduce(builder.add, (builder.zext(builder.load(best), wide) for best in least))
        return reduce(
            builder.add, (builder.extract_element(columns, I32(MARGIN + at)) for at in range(SIDE))
        )

    return numba.int32(mine, theirs, costs), generate

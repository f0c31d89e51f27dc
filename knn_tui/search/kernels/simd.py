"""Building blocks for kernels that keep their sums in vector registers.

They emit portable LLVM IR in a fixed order, so every processor gives the same results.
"""

from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils

I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))

_FEATURES = numba.config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
REGISTER = 16 if "+avx512bw" in _FEATURES else 8  # sums of 32 bits


class Emitter:
    """An intrinsic's builder, with its arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value) if hasattr(kind, "ndim") else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def address(self, array: Any, *indexes: Any) -> Any:
        """Of a place in an array, as a pointer to bytes."""
        builder, address = self.builder, self.builder.bitcast(array.data, I8.as_pointer())
        for index, stride in zip(
            indexes, cgutils.unpack_tuple(builder, array.strides), strict=False
        ):
            address = self.past(
                address, builder.mul(I64(index) if isinstance(index, int) else index, stride)
            )
        return address

    def past(self, address: Any, size: Any) -> Any:
        return self.builder.gep(address, [I64(size) if isinstance(size, int) else size])

    def load(self, address: Any, kind: Any, count: int = 0) -> Any:
        """One value, or a vector of `count`."""
        kind = ir.VectorType(kind, count) if count else kind
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=1)

    def store(self, value: Any, address: Any) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def variable(self, kind: Any, count: int, value: int) -> Any:
        return cgutils.alloca_once_value(self.builder, ir.VectorType(kind, count)([value] * count))

    def lanes(self, vector: Any, places: Any) -> Any:
        places = list(places)
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(I32, len(places))(places))

    def repeated(self, value: Any, count: int) -> Any:
        alone = self.builder.insert_element(
            ir.VectorType(value.type, 1)(ir.Undefined), value, I32(0)
        )
        return self.lanes(alone, [0] * count)

    def add_to(self, variable: Any, more: Any) -> None:
        self.builder.store(self.builder.add(self.builder.load(variable), more), variable)

    def total(self, vector: Any) -> Any:
        """The sum of its lanes."""
        kind = vector.type
        signature = ir.FunctionType(kind.element, [kind])
        name = f"llvm.vector.reduce.add.v{kind.count}{kind.element}"
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, signature, name), [vector]
        )

    def widened_bytes(self, address: Any) -> Any:
        """As many as fill a register at 16 bits each."""
        narrow = self.load(address, I8, 2 * REGISTER)
        return self.builder.zext(narrow, ir.VectorType(I16, 2 * REGISTER))

    def pair_products(self, first: Any, second: Any) -> Any:
        """Of 16-bit values, summed two by two, which processors have one instruction for."""
        builder, wide = self.builder, ir.VectorType(I32, 2 * REGISTER)
        each = builder.mul(builder.sext(first, wide), builder.sext(second, wide))
        return builder.add(*(self.lanes(each, range(odd, 2 * REGISTER, 2)) for odd in range(2)))

    def byte_sums(self, words: Any) -> Any:
        """The sum of the four bytes in each word."""
        builder, kind = self.builder, ir.VectorType(I16, 2 * REGISTER)
        halves = builder.bitcast(words, kind)
        pairs = builder.add(builder.and_(halves, kind(255)), builder.lshr(halves, kind(8)))
        return self.pair_products(pairs, kind(1))

    def call(self, operation: str, *vectors: Any) -> Any:
        """One of LLVM's own, lane by lane."""
        kind = vectors[0].type
        signature = ir.FunctionType(kind, [kind] * len(vectors))
        name = f"llvm.{operation}.v{kind.count}{kind.element}"
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, signature, name), vectors
        )

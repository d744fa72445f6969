"""Writing numba intrinsics on LLVM's portable vector types, which name no instruction set.

Nothing written so checks its bounds. numba caches the callers, and does not notice a change to
an intrinsic's file or to this one.
"""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils

FLOAT, INDEX = ir.FloatType(), ir.IntType(32)
FUSED = ("contract",)

intrinsic: Callable[..., Any] = extending.intrinsic  # numba supplies the first argument


class Emitter:
    """Loads and stores on an intrinsic's array arguments, which it knows by position."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder = context, builder
        self.kinds, self.values = signature.args, values

    def array(self, position: int) -> Any:
        wrap = self.context.make_array(self.kinds[position])
        return wrap(self.context, self.builder, self.values[position])

    def address(self, array: int, indices: Any, kind: Any) -> Any:
        places = [cgutils.intp_t(each) if isinstance(each, int) else each for each in indices]
        first = cgutils.get_item_pointer(
            self.context, self.builder, self.kinds[array], self.array(array), places
        )
        return self.builder.bitcast(first, kind.as_pointer())

    def load(self, array: int, indices: Any, kind: Any) -> Any:
        return self.builder.load(self.address(array, indices, kind), align=4)

    def store(self, array: int, indices: Any, value: Any) -> None:
        self.builder.store(value, self.address(array, indices, value.type), align=4)

    def plus(self, index: Any, count: int) -> Any:
        return self.builder.add(index, cgutils.intp_t(count))

    def spread(self, scalar: Any, lanes: int) -> Any:
        empty = ir.Constant(ir.VectorType(scalar.type, lanes), None)
        return pick(self.builder, self.builder.insert_element(empty, scalar, INDEX(0)), [0] * lanes)


def pick(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    listed = list(lanes)
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(INDEX, len(listed)), listed)
    )

"""Two numba primitives that must stay in vector registers, which plain loops do not achieve."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from aphasia_dist.acoustic.vector_ir import FLOAT, FUSED, Emitter, intrinsic, pick

ROTATION_SIZE = 256
TILE_ROWS = 6
TILE_COLUMNS = 64


@intrinsic
def rotate_block(_: Any, row: Any, start: Any) -> Any:
    """The Walsh-Hadamard transform of `row[start : start + 256]`, in place."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit, lanes = Emitter(context, builder, signature, values), range(ROTATION_SIZE)
        block = emit.load(0, [values[1]], ir.VectorType(FLOAT, ROTATION_SIZE))
        for bit in (1 << stage for stage in range(ROTATION_SIZE.bit_length() - 1)):
            signs = ir.Constant(block.type, [-1.0 if lane & bit else 1.0 for lane in lanes])
            partners = pick(builder, block, [lane ^ bit for lane in lanes])
            block = builder.fadd(builder.fmul(block, signs, flags=FUSED), partners, flags=FUSED)
        emit.store(0, [values[1]], block)

    return types.void(row, types.intp), generate


@intrinsic
def multiply_tile(_: Any, left: Any, right: Any, out: Any, column: Any) -> Any:
    """`out[:6, c] = left[:6, :len(right)] @ right[:, c]` for the 64 columns `c` from `column`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit = Emitter(context, builder, signature, values)
        # The sums must all stay in registers, of which AVX2 has a quarter of AVX-512's bytes.
        lanes = TILE_COLUMNS if "+avx512f" in context.codegen().magic_tuple()[2] else 16
        for column in [emit.plus(values[3], first) for first in range(0, TILE_COLUMNS, lanes)]:
            zeros = ir.Constant(ir.VectorType(FLOAT, lanes), None)
            sums = [cgutils.alloca_once_value(builder, zeros) for _ in range(TILE_ROWS)]
            with cgutils.for_range(builder, builder.extract_value(emit.array(1).shape, 0)) as loop:
                factors = emit.load(1, [loop.index, column], zeros.type)
                for row, total in enumerate(sums):
                    spread = emit.spread(emit.load(0, [row, loop.index], FLOAT), lanes)
                    product = builder.fmul(spread, factors, flags=FUSED)
                    builder.store(builder.fadd(builder.load(total), product, flags=FUSED), total)
            for row, total in enumerate(sums):
                emit.store(2, [row, column], builder.load(total))

    return types.void(left, right, out, types.intp), generate

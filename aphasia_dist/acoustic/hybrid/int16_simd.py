"""The innermost loops of an int16 product, written with vector_ir.py.

Codes are (panels, pairs, PANEL), two to an int32, and steps are (panels, blocks, PANEL).
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from aphasia_dist.acoustic.vector_ir import FLOAT, FUSED, INDEX, Emitter, intrinsic, pick

PANEL = 16  # lines whose codes lie side by side
TILE_ROWS = 4
BLOCK_PAIRS = 128  # that share a step
MOVED_PAIRS = 8  # at a time, in packing. Lines are padded with zeros to a multiple of it
UNROLL = 2

PAIRS, SUMS = ir.VectorType(INDEX, PANEL), ir.VectorType(FLOAT, PANEL)


def _pair_products(builder: Any, left: Any, right: Any) -> Any:
    """LLVM makes this one instruction, which multiplies twice as many numbers as float32's."""
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * PANEL) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(x, narrow), wide) for x in (left, right)))
    halves = (pick(builder, products, range(odd, 2 * PANEL, 2)) for odd in (0, 1))
    return builder.add(*halves)


@intrinsic
def add_tile(
    _: Any, left: Any, left_steps: Any, right: Any, right_steps: Any, sums: Any, place: Any
) -> Any:
    """Add 4 left lines times a right panel, over one block, to 4 rows of `sums` (PANEL, PANEL).

    `place` is (left panel, first lane, right panel, block, first pair, end of the pairs).
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit = Emitter(context, builder, signature, values)
        ours, lane, theirs, block, start, stop = cgutils.unpack_tuple(builder, values[5])
        lanes = [emit.plus(lane, row) for row in range(TILE_ROWS)]
        totals = [cgutils.alloca_once_value(builder, ir.Constant(PAIRS, None)) for _ in lanes]
        with cgutils.for_range_slice(builder, start, stop, cgutils.intp_t(UNROLL)) as (first, _):
            for pair in (emit.plus(first, each) for each in range(UNROLL)):
                factors = emit.load(2, [theirs, pair, 0], PAIRS)
                for row, total in zip(lanes, totals, strict=True):
                    codes = emit.spread(emit.load(0, [ours, pair, row], INDEX), PANEL)
                    builder.store(
                        builder.add(builder.load(total), _pair_products(builder, codes, factors)),
                        total,
                    )
        column_steps = emit.load(3, [theirs, block, 0], SUMS)
        for row, total in zip(lanes, totals, strict=True):
            result = builder.sitofp(builder.load(total), SUMS)
            for step in (column_steps, emit.spread(emit.load(1, [ours, block, row], FLOAT), PANEL)):
                result = builder.fmul(result, step, flags=FUSED)
            emit.store(4, [row, 0], builder.fadd(result, emit.load(4, [row, 0], SUMS), flags=FUSED))

    return types.void(left, left_steps, right, right_steps, sums, place), generate


def _moving_lanes(add: bool) -> Any:
    """16 elements of 4 bytes, from the indices `start` to the indices `place`."""

    @intrinsic
    def move(_: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            emit = Emitter(context, builder, signature, values)
            start, place = (cgutils.unpack_tuple(builder, values[each]) for each in (1, 3))
            lanes = emit.load(0, start, SUMS)
            emit.store(2, place, builder.fadd(lanes, emit.load(2, place, SUMS)) if add else lanes)

        return types.void(source, start, target, place), generate

    return move


copy_lanes, add_lanes = _moving_lanes(add=False), _moving_lanes(add=True)


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = Emitter(context, builder, signature, values).address(0, values[1:], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, INDEX, INDEX, INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, into_second_level, as_data = INDEX(0), INDEX(2), INDEX(1)
        builder.call(function, [address, to_read, into_second_level, as_data])

    return types.void(matrix, types.intp, types.intp), generate


@intrinsic
def transpose_pairs(_: Any, lines: Any, start: Any, codes: Any, panel: Any, pair: Any) -> Any:
    """`codes[panel, pair : pair + 8] = lines[:16, start : start + 8].T`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit, size = Emitter(context, builder, signature, values), MOVED_PAIRS
        kind = ir.VectorType(INDEX, size)
        # These masks are AVX2's own shuffles: within halves twice, then between them.
        rounds = (
            (1, [0, 8, 1, 9, 4, 12, 5, 13], 2),
            (2, [0, 1, 8, 9, 4, 5, 12, 13], 2),
            (4, [0, 1, 2, 3, 8, 9, 10, 11], 4),
        )
        for lane in range(0, PANEL, size):
            rows = [emit.load(0, [lane + row, values[1]], kind) for row in range(size)]
            for distance, mask, shift in rounds:
                masks = [ir.Constant(kind, [i + by for i in mask]) for by in (0, shift)]
                for low in (row for row in range(size) if not row & distance):
                    both = rows[low], rows[low + distance]
                    rows[low], rows[low + distance] = (
                        builder.shuffle_vector(*both, m) for m in masks
                    )
            for row, column in zip(rows, (0, 2, 1, 3, 4, 6, 5, 7), strict=True):
                emit.store(2, [values[3], emit.plus(values[4], column), lane], row)

    return types.void(lines, types.intp, codes, types.intp, types.intp), generate

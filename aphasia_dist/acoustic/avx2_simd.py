"""The innermost loops of avx2_product.py, written with vector_ir.py.

A word is 4 codes. AVX2 multiplies them in twos, so a word has two sums of 16 bits: its halves.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from aphasia_dist.acoustic.vector_ir import FLOAT, INDEX, Emitter, intrinsic, pick

TILE_ROWS, PANEL, BLOCK_WORDS = 5, 16, 8
BLOCK = 4 * BLOCK_WORDS
WEIGHT_OFFSET = 64  # one factor must be unsigned
LARGEST_SQUARE = 32_767.0**2

SHORT = ir.IntType(16)
BYTES, HALVES = ir.VectorType(ir.IntType(8), 32), ir.VectorType(SHORT, 16)
WORDS = ir.VectorType(INDEX, 8)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _byte_products(builder: Any, unsigned: Any, signed: Any) -> Any:
    return _call(builder, "llvm.x86.avx2.pmadd.ub.sw", HALVES, unsigned, signed)


def _widened(builder: Any, halves: Any) -> Any:
    return _call(builder, "llvm.x86.avx2.pmadd.wd", WORDS, halves, ir.Constant(HALVES, 1))


def _by_half(builder: Any, values: Any) -> Any:
    """The sum of the even lanes, and of the odd."""
    while (half := values.type.count // 2) > 1:
        values = builder.add(*(pick(builder, values, range(i, i + half)) for i in (0, half)))
    return values


@intrinsic
def measure_block(_: Any, codes: Any, line: Any, start: Any) -> Any:
    """Of the int8 `codes[line, start : start + BLOCK]`: the word of sums that undoes
    `WEIGHT_OFFSET`, and the greater of its halves' squared norms."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = Emitter(context, builder, signature, values).load(0, values[1:], BYTES)
        offsets = _byte_products(builder, ir.Constant(BYTES, WEIGHT_OFFSET), block)
        undoing = builder.bitcast(builder.neg(_by_half(builder, offsets)), INDEX)
        sizes = _call(builder, "llvm.abs.v32i8", BYTES, block, ir.IntType(1)(0))
        pairs = builder.zext(_byte_products(builder, sizes, sizes), ir.VectorType(INDEX, 16))
        largest = _call(builder, "llvm.vector.reduce.smax.v2i32", INDEX, _by_half(builder, pairs))
        return context.make_tuple(builder, signature.return_type, [undoing, largest])

    return types.UniTuple(types.int32, 2)(codes, types.intp, types.intp), generate


def _adding(is_narrow: bool) -> Any:
    """Add one block's products to `sums` (TILE_ROWS, PANEL).

    `left` is (tiles, blocks, TILE_ROWS, BLOCK_WORDS + 1), `right` is (panels, blocks, BLOCK_WORDS,
    PANEL), both of words, and `place` is (tile, panel, block).
    """

    @intrinsic
    def add(_: Any, left: Any, right: Any, sums: Any, place: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            emit = Emitter(context, builder, signature, values)
            tile, panel, block = cgutils.unpack_tuple(builder, values[3])
            ours = emit.address(0, [tile, block, 0, 0], ir.ArrayType(INDEX, BLOCK_WORDS + 1))
            theirs = emit.address(1, [panel, block, 0, 0], ir.ArrayType(BYTES, 2))
            totals = emit.address(2, [0, 0], ir.ArrayType(WORDS, 2))

            def at(array: Any, *indices: Any) -> Any:
                return builder.gep(array, [INDEX(i) if isinstance(i, int) else i for i in indices])

            def word(row: int, step: Any, kind: Any) -> Any:
                return builder.bitcast(emit.spread(builder.load(at(ours, row, step)), 8), kind)

            def products(step: Any) -> Iterator[tuple[tuple[int, int], Any, Any]]:
                weights = [builder.load(at(theirs, step, side), align=4) for side in (0, 1)]
                for row in range(TILE_ROWS):
                    codes = word(row, step, BYTES)
                    for side in (0, 1):
                        yield (row, side), codes, _byte_products(builder, weights[side], codes)

            def add_to_total(cell: tuple[int, int], halves: Any) -> None:
                total = builder.load(at(totals, *cell), align=4)
                builder.store(builder.add(total, _widened(builder, halves)), at(totals, *cell), 4)

            if is_narrow:
                undoing = [word(row, BLOCK_WORDS, HALVES) for row in range(TILE_ROWS)]
                narrow = {(row, side): undoing[row] for row in range(TILE_ROWS) for side in (0, 1)}
                for step in range(BLOCK_WORDS):
                    for cell, _, halves in products(step):
                        narrow[cell] = _kept(builder, builder.add(narrow[cell], halves))
                for cell, halves in narrow.items():
                    add_to_total(cell, halves)
                return
            with cgutils.for_range(builder, INDEX(BLOCK_WORDS)) as loop:
                for cell, codes, halves in products(loop.index):
                    offsets = _byte_products(builder, ir.Constant(BYTES, WEIGHT_OFFSET), codes)
                    add_to_total(cell, builder.sub(halves, offsets))

        return types.void(left, right, sums, place), generate

    return add


def _kept(builder: Any, value: Any) -> Any:
    """An empty instruction, without which LLVM reorders the sums and runs out of registers."""
    kind = ir.FunctionType(value.type, [value.type])
    return builder.asm(kind, "", "=x,0", [value], side_effect=True)


add_narrowly, add_widely = _adding(is_narrow=True), _adding(is_narrow=False)


@intrinsic
def copy_block(_: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """A block's words, from the indices `start` to the indices `place`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit = Emitter(context, builder, signature, values)
        start, place = (cgutils.unpack_tuple(builder, values[each]) for each in (1, 3))
        emit.store(2, place, emit.load(0, start, WORDS))

    return types.void(source, start, target, place), generate


@intrinsic
def store_scaled(_: Any, sums: Any, row: Any, steps: Any, out: Any, line: Any, column: Any) -> Any:
    """`out[line, c] = sums[row] * steps[c]`, for a panel of columns `c` from `column`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        emit, kind = Emitter(context, builder, signature, values), ir.VectorType(FLOAT, PANEL)
        total = builder.sitofp(emit.load(0, [values[1], 0], ir.VectorType(INDEX, PANEL)), kind)
        emit.store(3, values[4:], builder.fmul(total, emit.load(2, [values[5]], kind)))

    return types.void(sums, types.intp, steps, out, types.intp, types.intp), generate

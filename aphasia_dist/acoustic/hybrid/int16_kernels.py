"""Matrix products in 16-bit integers: on AVX2, faster than float32, and as exact as a GPU's TF32.

Each block of each line is scaled to one Euclidean length, so no sum can overflow (Cauchy-Schwarz),
and no line affects another. For the layout of codes and steps, see int16_simd.py.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.float_kernels import aligned_zeros
from aphasia_dist.acoustic.hybrid.int16_simd import (
    BLOCK_PAIRS,
    MOVED_PAIRS,
    PANEL,
    TILE_ROWS,
    add_lanes,
    add_tile,
    copy_lanes,
    prefetch,
    transpose_pairs,
)
from aphasia_dist.acoustic.int8_kernels import Floats, kernel

Codes = NDArray[np.int32]

BLOCK = 2 * BLOCK_PAIRS
LENGTH = np.float32(32_000)
SHORTEST = np.float32(1e-15)  # below it, the squares that make a length would underflow
CACHED_PAIRS = 4096  # of whole panels: half of a small second-level cache
# Added to a small number, it leaves that number, rounded, in the lowest bits.
ROUNDER = np.float32(1.5 * 2**23)


@numba.njit(inline="always")
def _allocate(lines: int, depth: int) -> tuple[Codes, Floats]:
    panels, pairs = -(-lines // PANEL), -(-depth // (2 * MOVED_PAIRS)) * MOVED_PAIRS
    memory = np.empty((panels * pairs + 1) * PANEL, np.int32)
    skip = -np.int64(memory.ctypes.data) % 64 // 4
    codes = memory[skip : skip + panels * pairs * PANEL].reshape(panels, pairs, PANEL)
    return codes, np.zeros((panels, -(-depth // BLOCK), PANEL), np.float32)


@numba.njit(inline="always")
def _step(squares: np.float32) -> np.float32:
    return (np.sqrt(squares) + SHORTEST) / LENGTH


@numba.njit(inline="always")
def _code(value: np.float32, inverse: np.float32) -> np.int16:
    return np.int16(np.float32(value * inverse + ROUNDER).view(np.int32))


@kernel
def pack_rows(matrix: Floats) -> tuple[Codes, Floats]:
    """Each row is a line."""
    lines, depth = matrix.shape
    codes, steps = _allocate(lines, depth)
    # A row's length is kept off the powers of two, whose rows would share places in the cache.
    pairs = np.zeros((PANEL, codes.shape[1] + MOVED_PAIRS), np.int32)
    halves = pairs.view(np.int16)
    for panel in range(len(codes)):
        for lane in range(min(PANEL, lines - panel * PANEL)):
            line = panel * PANEL + lane
            for block in range(steps.shape[1]):
                start, stop = np.uint64(block * BLOCK), np.uint64(min((block + 1) * BLOCK, depth))
                squares = np.float32(0)
                for i in range(start, stop):
                    squares += matrix[line, i] * matrix[line, i]
                step = steps[panel, block, lane] = _step(squares)
                inverse = np.float32(1) / step
                for i in range(start, stop):
                    halves[lane, i] = _code(matrix[line, i], inverse)
        for pair in range(0, codes.shape[1], MOVED_PAIRS):
            transpose_pairs(pairs, pair, codes, panel, pair)
    return codes, steps


@kernel
def pack_columns(matrix: Floats) -> tuple[Codes, Floats]:
    """Each column is a line."""
    depth, lines = matrix.shape
    codes, steps = _allocate(lines, depth)
    pairs = np.zeros((MOVED_PAIRS, (len(codes) + 1) * PANEL), np.int32)
    inverse = np.empty(lines, np.float32)
    for pair in range(codes.shape[1]):
        if pair % BLOCK_PAIRS == 0:
            inverse[:] = 0
            for row in range(2 * pair, min(2 * pair + BLOCK, depth)):
                for i in range(lines):
                    inverse[i] += matrix[row, i] * matrix[row, i]
            for i in range(lines):
                step = steps[i // PANEL, pair // BLOCK_PAIRS, i % PANEL] = _step(inverse[i])
                inverse[i] = np.float32(1) / step
        low, high, slot = min(2 * pair, depth - 1), min(2 * pair + 1, depth - 1), pair % MOVED_PAIRS
        within = np.int32(-1 if low < high else 0xFFFF if 2 * pair < depth else 0)
        for i in range(lines):
            lower, upper = _code(matrix[low, i], inverse[i]), _code(matrix[high, i], inverse[i])
            pairs[slot, i] = (lower & 0xFFFF | upper << 16) & within
        if slot == MOVED_PAIRS - 1:
            for panel in range(len(codes)):
                for each in range(MOVED_PAIRS):
                    copy_lanes(pairs, (each, panel * PANEL), codes, (panel, pair - slot + each, 0))
    return codes, steps


@kernel
def multiply(
    left: Codes, left_steps: Floats, right: Codes, right_steps: Floats, out: Floats, add: bool
) -> None:
    """Write, or add, the product of each left line with each right line to `out`."""
    rows, columns = out.shape
    pairs = left.shape[1]
    if (-(-rows // PANEL), -(-columns // PANEL), pairs) != (len(left), len(right), right.shape[1]):
        raise ValueError("the matrices do not fit each other")
    sums, blank = aligned_zeros(PANEL, PANEL), aligned_zeros(1, PANEL)
    group = max(8, CACHED_PAIRS // pairs)
    for first in range(0, len(right), group):
        for ours in range(len(left)):
            top, height = ours * PANEL, min(PANEL, rows - ours * PANEL)
            for theirs in range(first, min(first + group, len(right))):
                column, width = theirs * PANEL, min(PANEL, columns - theirs * PANEL)
                for row in range(height):
                    prefetch(out, top + row, column)
                for block in range(left_steps.shape[1]):
                    start, stop = block * BLOCK_PAIRS, min((block + 1) * BLOCK_PAIRS, pairs)
                    for lane in range(0, height, TILE_ROWS):
                        place = ours, lane, theirs, block, start, stop
                        add_tile(left, left_steps, right, right_steps, sums, place)
                for row in range(height):
                    if width < PANEL:
                        for i in range(width):
                            earlier = out[top + row, column + i] if add else np.float32(0)
                            out[top + row, column + i] = earlier + sums[row, i]
                    elif add:
                        add_lanes(sums, (row, 0), out, (top + row, column))
                    else:
                        copy_lanes(sums, (row, 0), out, (top + row, column))
                    copy_lanes(blank, (0, 0), sums, (row, 0))


@kernel
def apply(rows: Floats, right: Codes, right_steps: Floats, out: Floats, add: bool) -> None:
    left, left_steps = pack_rows(rows)
    multiply(left, left_steps, right, right_steps, out, add)

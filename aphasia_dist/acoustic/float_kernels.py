"""The float32 products of the int8 networks: attention, and layers too thin or touchy for int8."""

import numba
import numpy as np

from aphasia_dist.acoustic.int8_kernels import Floats, kernel
from aphasia_dist.acoustic.simd import TILE_COLUMNS, TILE_ROWS, multiply_tile

HEAD_WIDTH = TILE_COLUMNS
# 2 ** x on [-1/2, 1/2], highest power first.
EXP2_POLYNOMIAL = tuple(
    np.float32(c) for c in (1.3400432e-3, 9.6760363e-3, 5.5503272e-2, 0.24022107, 0.69314718, 1)
)


@kernel
def aligned_zeros(rows: int, columns: int) -> Floats:
    """A matrix that starts on a cache line, where wide loads cost half as much."""
    memory = np.zeros(rows * columns + 16, np.float32)
    skip = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[skip : skip + rows * columns].reshape(rows, columns)


@kernel
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    """`out = left @ right`, for at least 6 rows and a multiple of 64 columns."""
    if len(left) < TILE_ROWS or right.shape[1] % TILE_COLUMNS:
        raise ValueError("the matrices do not divide into tiles")
    for start in range(0, len(left), TILE_ROWS):
        row = min(start, len(left) - TILE_ROWS)
        for column in range(0, right.shape[1], TILE_COLUMNS):
            multiply_tile(left[row:], right, out[row:], column)


@numba.njit(inline="always")
def _exp2(x: np.float32) -> np.float32:
    x = max(x, np.float32(-60))  # lower, and the products become slow subnormal numbers
    whole = np.rint(x)
    power = np.float32(0)
    for coefficient in EXP2_POLYNOMIAL:
        power = power * (x - whole) + coefficient
    return power * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@numba.njit(inline="always")
def exponentiate(row: Floats) -> np.float32:
    """Replace each score by 2 ** (score - the largest), and return their sum."""
    peak = np.int32(-(2**31))
    bits = row.view(np.int32)
    for i in range(len(row)):
        peak = max(peak, _ordered(bits[i]))
    largest = _ordered(peak).view(np.float32)
    total = np.float32(0)
    for i in range(len(row)):
        row[i] = _exp2(row[i] - largest)
        total += row[i]
    return total


@kernel
def attend(projected: Floats, attended: Floats) -> None:
    """Self-attention with heads of 64: (frames, query | key | value) into (frames, width)."""
    frames, width = attended.shape
    tiles = -(-frames // TILE_COLUMNS)
    keys = aligned_zeros(tiles * HEAD_WIDTH, TILE_COLUMNS).reshape(tiles, HEAD_WIDTH, TILE_COLUMNS)
    values = aligned_zeros(frames, HEAD_WIDTH)
    queries = aligned_zeros(frames + TILE_ROWS, HEAD_WIDTH)
    scores = aligned_zeros(TILE_ROWS, tiles * TILE_COLUMNS)
    mixed = aligned_zeros(TILE_ROWS, HEAD_WIDTH)
    totals = np.empty(TILE_ROWS, np.float32)
    scale = np.float32(np.log2(np.e) / np.sqrt(HEAD_WIDTH))
    for head in range(0, width, HEAD_WIDTH):
        for frame in range(frames):
            query = projected[frame, head:]
            key, value = query[width:], query[2 * width :]
            for i in range(HEAD_WIDTH):
                queries[frame, i] = query[i] * scale
            for i in range(HEAD_WIDTH):
                values[frame, i] = value[i]
            for i in range(HEAD_WIDTH):
                keys[frame // TILE_COLUMNS, i, frame % TILE_COLUMNS] = key[i]
        for start in range(0, frames, TILE_ROWS):
            for tile in range(tiles):
                multiply_tile(queries[start:], keys[tile], scores[:, tile * TILE_COLUMNS :], 0)
            for index in range(TILE_ROWS):
                row = scores[index]
                row[frames:] = -1e30
                totals[index] = exponentiate(row)
            multiply_tile(scores, values, mixed, 0)
            for index in range(min(TILE_ROWS, frames - start)):
                target, inverse = attended[start + index, head:], np.float32(1) / totals[index]
                for i in range(HEAD_WIDTH):
                    target[i] = mixed[index, i] * inverse


@numba.njit(inline="always")
def _ordered(bits: np.int32) -> np.int32:
    """A float's bits as an integer of the same order, and back: an integer maximum vectorises."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))

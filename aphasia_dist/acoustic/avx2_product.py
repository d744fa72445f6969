"""An exact int8 matrix product for processors with AVX2 but no VNNI.

There, half of a library's multiplications only widen sums from 16 bits to 32. Here a sum stays in
16 bits for 16 products, wherever the Cauchy-Schwarz inequality proves that it fits. For rotated
rows that is nearly everywhere.
"""

import numba
import numpy as np
import torch
from numpy.typing import NDArray

from aphasia_dist.acoustic.avx2_simd import (
    BLOCK,
    BLOCK_WORDS,
    LARGEST_SQUARE,
    PANEL,
    TILE_ROWS,
    WEIGHT_OFFSET,
    add_narrowly,
    add_widely,
    copy_block,
    measure_block,
    store_scaled,
)
from aphasia_dist.acoustic.float_kernels import aligned_zeros
from aphasia_dist.acoustic.hardware import largest_weight_code
from aphasia_dist.acoustic.int8_kernels import ZERO_POINT, Floats, kernel

Codes = NDArray[np.int8]
Words = NDArray[np.int32]

CACHED_BYTES = 160_000  # of rows, which every panel of weights meets in turn
PANELS_TOGETHER = 4  # so that several cache lines of a row's products are written at once


class Avx2Product:
    row_multiple = 1

    def __init__(self, codes: Codes, steps: Floats) -> None:
        """`codes` is (outputs, inputs), within ±`WEIGHT_OFFSET`; `BLOCK` divides the inputs."""
        panels, blocks = -(-len(codes) // PANEL), codes.shape[1] // BLOCK
        aligned = aligned_zeros(panels * blocks * BLOCK_WORDS, PANEL)
        self.words = aligned.view(np.int32).reshape(panels, blocks, BLOCK_WORDS, PANEL)
        self.squares = np.zeros((panels, blocks), np.float32)
        _pack_weights(codes, self.words, self.squares)
        self.steps = np.pad(steps, (0, -len(steps) % PANEL))

    def __call__(self, codes: NDArray[np.uint8]) -> Floats:
        """(rows, inputs), around `ZERO_POINT`, to (rows, outputs) with the last panel filled."""
        products = np.empty((len(codes), len(self.steps)), np.float32)
        most = max(CACHED_BYTES // (codes.shape[1] * TILE_ROWS), 1) * TILE_ROWS
        for rows in (slice(first, first + most) for first in range(0, len(codes), most)):
            signed = (codes[rows] ^ ZERO_POINT).view(np.int8)
            _multiply(signed, self.words, self.squares, self.steps, products[rows])
        return products


def suits(inputs: int) -> bool:
    """Whether this processor has no better product, and numba may use all its instructions."""
    has = torch.cpu.get_capabilities().get
    is_native = not numba.config.CPU_NAME and numba.config.ENABLE_AVX  # type: ignore[attr-defined]
    has_better = has("avx512_f") or largest_weight_code() > WEIGHT_OFFSET
    return bool(has("avx2") and is_native and not has_better and inputs % BLOCK == 0)


@kernel
def _pack_weights(codes: Codes, words: Words, squares: Floats) -> None:
    shifted = np.empty(codes.shape[1], np.uint8)
    source = shifted.view(np.int32)
    for output in range(len(words) * PANEL):
        line, panel = min(output, len(codes) - 1), output // PANEL
        for i in range(len(shifted)):
            shifted[i] = codes[line, i] + WEIGHT_OFFSET
        for block in range(words.shape[1]):
            _, square = measure_block(codes, line, block * BLOCK)
            squares[panel, block] = max(squares[panel, block], square)
            for word in range(BLOCK_WORDS):
                words[panel, block, word, output % PANEL] = source[block * BLOCK_WORDS + word]


@kernel
def _multiply(codes: Codes, weights: Words, squares: Floats, steps: Floats, out: Floats) -> None:
    tiles, blocks = -(-len(codes) // TILE_ROWS), weights.shape[1]
    packed = np.empty((tiles, blocks, TILE_ROWS, BLOCK_WORDS + 1), np.int32)
    room = np.empty((tiles, blocks), np.float32)
    _pack_rows(codes, packed, room)
    sums = aligned_zeros(TILE_ROWS, PANEL).view(np.int32)
    for first in range(0, len(weights), PANELS_TOGETHER):
        for tile in range(tiles):
            top = tile * TILE_ROWS
            for panel in range(first, min(first + PANELS_TOGETHER, len(weights))):
                for row in range(TILE_ROWS):
                    for column in range(PANEL):
                        sums[row, column] = 0
                for block in range(blocks):
                    if squares[panel, block] <= room[tile, block]:
                        add_narrowly(packed, weights, sums, (tile, panel, block))
                    else:
                        add_widely(packed, weights, sums, (tile, panel, block))
                for row in range(min(TILE_ROWS, len(codes) - top)):
                    store_scaled(sums, row, steps, out, top + row, panel * PANEL)


@kernel
def _pack_rows(codes: Codes, packed: Words, room: Floats) -> None:
    """`room` gets the largest squared norm of weights that each tile's block can safely meet."""
    words = codes.view(np.int32)
    for tile in range(len(packed)):
        for block in range(packed.shape[1]):
            largest = np.int32(0)
            for row in range(TILE_ROWS):
                line = min(tile * TILE_ROWS + row, len(codes) - 1)
                undoing, square = measure_block(codes, line, block * BLOCK)
                largest = max(largest, square)
                copy_block(words, (line, block * BLOCK_WORDS), packed, (tile, block, row, 0))
                packed[tile, block, row, BLOCK_WORDS] = undoing
            room[tile, block] = LARGEST_SQUARE / (largest + 1)

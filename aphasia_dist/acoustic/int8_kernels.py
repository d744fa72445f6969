"""The passes before and after an int8 matrix product. Each treats every row on its own."""

import numba
import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.simd import ROTATION_SIZE, rotate_block

Floats = NDArray[np.float32]

ZERO_POINT = 128
GELU_LIMIT = 5.0
# Least-squares fit of (Φ(x) - 1/2) / x in t = 2 (x / GELU_LIMIT)² - 1, highest power first.
GELU_POLYNOMIAL = tuple(
    np.float32(coefficient)
    for coefficient in (
        *(-0.0013742197, 0.0034510984, -0.0033019036, 0.0045831962, -0.010591687, 0.017285087),
        *(-0.023498831, 0.031251382, -0.040405383, 0.051535397, -0.070297934, 0.1413636),
    )
)

kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@numba.njit(inline="always")
def _rotate(row: Floats) -> None:
    mixed = len(row) - len(row) % ROTATION_SIZE
    for start in range(0, mixed, ROTATION_SIZE):
        rotate_block(row, start)
    for i in range(mixed, len(row)):  # too few to mix
        row[i] *= np.float32(ROTATION_SIZE**0.5)


@kernel
def rotate_rows(rows: Floats) -> None:
    """Mix each 256 channels of each row in place: an orthogonal map, times 16."""
    for row in rows:
        _rotate(row)


@kernel
def quantize(
    rows: Floats,
    centre: Floats,
    gain: Floats,
    window: int,
    stride: int,
    codes: NDArray[np.uint8],
    steps: Floats,
) -> None:
    """Centre, scale and rotate `rows`, then code each window of them with a step of its own."""
    width = rows.shape[1]
    recent = np.empty((window, width), np.float32)
    peaks = np.zeros(window, np.int32)
    rotated = 0
    for output in range(len(steps)):
        start = output * stride
        while rotated < start + window:
            row, source = recent[rotated % window], rows[rotated]
            for i in range(width):
                row[i] = (source[i] - centre[i]) * gain[i]
            _rotate(row)
            # Magnitudes order like their bit patterns, and an integer maximum vectorises.
            bits = row.view(np.int32)
            peak = np.int32(1 << 23)
            for i in range(width):
                peak = max(peak, np.int32(bits[i] & 0x7FFFFFFF))
            peaks[rotated % window] = peak
            rotated += 1
        largest = np.float32(1e-20)
        for magnitude in peaks.view(np.float32):
            largest = max(largest, magnitude)
        steps[output] = largest / np.float32(127)
        inverse = np.float32(127) / largest
        for tap in range(window):
            row, code = recent[(start + tap) % window], codes[output, tap * width :]
            for i in range(width):
                code[i] = np.int32(row[i] * inverse + np.float32(ZERO_POINT + 0.5))


@numba.njit(inline="always")
def _gelu(x: np.float32) -> np.float32:
    clipped = min(max(x, np.float32(-GELU_LIMIT)), np.float32(GELU_LIMIT))
    t = clipped * clipped * np.float32(2 / GELU_LIMIT**2) - np.float32(1)
    slope = np.float32(0)
    for coefficient in GELU_POLYNOMIAL:
        slope = slope * t + coefficient
    return x * (np.float32(0.5) + clipped * slope)


@kernel
def dequantize(products: Floats, steps: Floats, bias: Floats, gelu: bool) -> None:
    """Turn the integer products into the layer's output, in place."""
    for index in range(len(steps)):
        row, step = products[index], steps[index]
        if gelu:
            for i in range(len(bias)):
                row[i] = _gelu(row[i] * step + bias[i])
        else:
            for i in range(len(bias)):
                row[i] = row[i] * step + bias[i]

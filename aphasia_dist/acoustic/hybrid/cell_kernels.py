"""What lies between the network's matrix products, and its derivatives, in vectorised passes."""

import numba
import numpy as np

from aphasia_dist.acoustic.int8_kernels import Floats, kernel

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
# Eigen's rational approximation, good to float32's last digits. In x², highest power first.
TANH_LIMIT = np.float32(7.9)
TANH_NUMERATOR = tuple(
    np.float32(coefficient)
    for coefficient in (
        *(-2.7607685e-16, 2.0001879e-13, -8.6046715e-11, 5.1222971e-08),
        *(1.4857224e-05, 6.3726193e-04, 4.8935246e-03),
    )
)
TANH_DENOMINATOR = tuple(
    np.float32(c) for c in (1.1982584e-06, 1.1853471e-04, 2.2684346e-03, 4.8935252e-03)
)


@numba.njit(inline="always")
def _tanh(x: np.float32) -> np.float32:
    x = min(max(x, -TANH_LIMIT), TANH_LIMIT)
    numerator = denominator = np.float32(0)
    for coefficient in TANH_NUMERATOR:
        numerator = numerator * (x * x) + coefficient
    for coefficient in TANH_DENOMINATOR:
        denominator = denominator * (x * x) + coefficient
    return x * numerator / denominator


@kernel
def activate(rows: Floats, bias: Floats, floor: float) -> Floats:
    """Bias, ReLU and renorm, in place. Returns the gain that each row was given."""
    gains = np.empty(len(rows), np.float32)
    for index in range(len(rows)):
        row, squares = rows[index], ZERO
        for i in range(len(row)):
            row[i] = max(row[i] + bias[i], ZERO)
            squares += row[i] * row[i]
        gain = gains[index] = np.float32(1 / np.sqrt(squares / len(row) + floor))
        for i in range(len(row)):
            row[i] *= gain
    return gains


@kernel
def activation_gradient(rows: Floats, gains: Floats, d_rows: Floats, d_sums: Floats) -> Floats:
    """Write the gradient of `activate`'s input to `d_sums`, and return that of its bias."""
    d_bias = np.zeros(rows.shape[1], np.float32)
    for index in range(len(rows)):
        row, d_row, d_sum, along = rows[index], d_rows[index], d_sums[index], ZERO
        for i in range(len(row)):
            along += row[i] * d_row[i]
        gain, along = gains[index], along / np.float32(len(row))
        for i in range(len(row)):
            slope = gain if row[i] > ZERO else ZERO
            d_sum[i] = slope * (d_row[i] - along * row[i])
            d_bias[i] += d_sum[i]
    return d_bias


@kernel
def advance(gates: Floats, bias: Floats, before: Floats, cells: Floats, outputs: Floats) -> None:
    """One LSTM step: activate `gates` (streams, 4 * cells) in place, write `cells` and `outputs`.

    `before` holds the previous cells. Streams beyond its last start here.
    """
    size = cells.shape[1]
    blank = np.zeros(size, np.float32)
    slopes = np.full(4 * size, HALF)  # a sigmoid is a tanh at half the scale
    slopes[2 * size : 3 * size] = ONE
    for stream in range(len(gates)):
        row, cell, output = gates[stream], cells[stream], outputs[stream]
        old = before[stream] if stream < len(before) else blank
        admit, keep, candidate, emit = row, row[size:], row[2 * size :], row[3 * size :]
        for i in range(4 * size):
            row[i] = _tanh((row[i] + bias[i]) * slopes[i]) * slopes[i] + (ONE - slopes[i])
        for i in range(size):
            cell[i] = keep[i] * old[i] + admit[i] * candidate[i]
            output[i] = emit[i] * _tanh(cell[i])


@kernel
def retreat(
    gates: Floats, before: Floats, cells: Floats, d_outputs: Floats, d_cells: Floats, d_bias: Floats
) -> None:
    """Replace `gates` by their inputs' gradient, add it to `d_bias`, and step `d_cells` back."""
    size = cells.shape[1]
    blank = np.zeros(size, np.float32)
    for stream in range(len(gates)):
        row, cell, d_output, d_cell = (
            gates[stream],
            cells[stream],
            d_outputs[stream],
            d_cells[stream],
        )
        old = before[stream] if stream < len(before) else blank
        admit, keep, candidate, emit = row, row[size:], row[2 * size :], row[3 * size :]
        for i in range(size):
            squashed, passed = _tanh(cell[i]), d_output[i] * emit[i]
            emit[i] = passed * squashed * (ONE - emit[i])
            d_cell[i] += passed * (ONE - squashed * squashed)
        for i in range(size):
            admitted, value = d_cell[i] * admit[i], candidate[i]
            admit[i] = admitted * value * (ONE - admit[i])
            candidate[i] = admitted * (ONE - value * value)
        for i in range(size):
            d_cell[i] *= keep[i]
            keep[i] = d_cell[i] * old[i] * (ONE - keep[i])
        for i in range(4 * size):
            d_bias[i] += row[i]

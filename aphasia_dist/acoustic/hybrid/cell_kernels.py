"""One step of an LSTM's cells, and its derivative, each in one vectorised pass."""

import numba
import numpy as np

from aphasia_dist.acoustic.int8_kernels import Floats, kernel

ONE, HALF = np.float32(1), np.float32(0.5)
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
def advance(gates: Floats, before: Floats, cells: Floats, outputs: Floats) -> None:
    """Activate `gates` (streams, 4 * cells) in place, and write the new `cells` and `outputs`."""
    size = cells.shape[1]
    for stream in range(len(gates)):
        row, old, cell, output = gates[stream], before[stream], cells[stream], outputs[stream]
        admit, keep, candidate, emit = row, row[size:], row[2 * size :], row[3 * size :]
        for i in range(2 * size):
            row[i] = _tanh(row[i] * HALF) * HALF + HALF
        for i in range(size):
            candidate[i] = _tanh(candidate[i])
        for i in range(size):
            emit[i] = _tanh(emit[i] * HALF) * HALF + HALF
        for i in range(size):
            cell[i] = keep[i] * old[i] + admit[i] * candidate[i]
        for i in range(size):
            output[i] = emit[i] * _tanh(cell[i])


@kernel
def retreat(
    gates: Floats,
    before: Floats,
    cells: Floats,
    d_outputs: Floats,
    d_cells: Floats,
    d_gates: Floats,
) -> None:
    """Write the gradient of the gates' inputs, and move `d_cells` one step back."""
    size = cells.shape[1]
    for stream in range(len(gates)):
        row, d_row, old, cell = gates[stream], d_gates[stream], before[stream], cells[stream]
        admit, keep, candidate, emit = row, row[size:], row[2 * size :], row[3 * size :]
        d_keep, d_candidate, d_emit = d_row[size:], d_row[2 * size :], d_row[3 * size :]
        d_admit, d_output, d_cell = d_row, d_outputs[stream], d_cells[stream]
        for i in range(size):
            squashed, passed = _tanh(cell[i]), d_output[i] * emit[i]
            d_emit[i] = passed * squashed * (ONE - emit[i])
            d_cell[i] += passed * (ONE - squashed * squashed)
        for i in range(size):
            admitted = d_cell[i] * admit[i]
            d_admit[i] = admitted * candidate[i] * (ONE - admit[i])
            d_candidate[i] = admitted * (ONE - candidate[i] * candidate[i])
        for i in range(size):
            d_cell[i] *= keep[i]
            d_keep[i] = d_cell[i] * old[i] * (ONE - keep[i])

"""A projected BLSTM layer for CPUs. Only what is recurrent is done step by step.

Rows are in the order of torch's `PackedSequence`: step after step, the longest stream first.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from aphasia_dist.acoustic.hybrid import cell_kernels
from aphasia_dist.acoustic.hybrid.products import Products, empty, floats, training_products
from aphasia_dist.acoustic.int8_kernels import Floats

Steps = list[tuple[slice, slice]]  # each step's rows, and the rows from which they carry on


class Trace(NamedTuple):
    gates: Floats
    cells: Floats
    outputs: Floats
    projected: Floats


def both_directions(sizes: Sequence[int]) -> list[Steps]:
    """`sizes` is the number of streams at each step."""
    spans = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
    return [
        [
            (rows, slice(last.start, min(last.stop, last.start + rows.stop - rows.start)))
            for last, rows in pairwise([slice(0, 0), *ordered])
        ]
        for ordered in (spans, spans[::-1])
    ]


class PackedLstm:
    """One direction."""

    def __init__(self, weights: Sequence[Floats], products: Products) -> None:
        inputs, recurrent, self.bias, projection = weights
        self.inputs, self.recurrent = products.pack(inputs), products.pack(recurrent)
        self.projection, self.products = products.pack(projection), products
        self.widths = len(self.bias), projection.shape[1], projection.shape[1], len(projection)

    def __call__(self, packed_rows: Any, steps: Steps) -> Trace:
        apply = self.products.apply
        count = max(steps[0][0].stop, steps[-1][0].stop)
        gates, cells, outputs, projected = trace = Trace(*(empty(count, w) for w in self.widths))
        self.products.multiply(packed_rows, self.inputs, gates)
        for rows, before in steps:
            now, state = gates[rows], projected[before]
            if len(state):
                apply(state, self.recurrent, now[: len(state)], True)
            cell_kernels.advance(now, self.bias, cells[before], cells[rows], outputs[rows])
            apply(outputs[rows], self.projection, projected[rows])
        return trace


class FusedBlstm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, allow_int16: bool, *weights: Tensor) -> Tensor:
        count, streams, width = inputs.shape
        products, directions = training_products(allow_int16), both_directions([streams] * count)
        rows = products.pack(floats(inputs).reshape(-1, width))
        traces = [
            PackedLstm([floats(each[way]) for each in weights], products)(rows, steps)
            for way, steps in enumerate(directions)
        ]
        context.save_for_backward(inputs, *weights)
        context.kept = products, directions, traces
        return torch.from_numpy(
            np.hstack([t.projected for t in traces]).reshape(count, streams, -1)
        )

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, *weights = map(floats, context.saved_tensors)
        products, directions, traces = context.kept
        del context.kept  # the gates are overwritten, so this cannot be done twice
        pack, multiply = products.pack, products.multiply
        streams, width = inputs.shape[1:]
        by_input = pack(inputs.reshape(-1, width).T)
        d_inputs, d_weights = empty(*inputs.shape), [empty(*each.shape) for each in weights]
        for way, (steps, trace) in enumerate(zip(directions, traces, strict=True)):
            entry, recurrent, _, projection = (each[way] for each in weights)
            d_entry, d_recurrent, d_bias, d_projection = (each[way] for each in d_weights)
            d_projected = np.array(floats(gradient).reshape(len(trace.gates), 2, -1)[:, way])
            _unwind(trace, steps, recurrent, projection, d_projected, d_bias, products)
            # The state that each step started from: none at the first, which wraps around.
            states = np.roll(trace.projected, -streams if way else streams, axis=0)
            states[steps[0][0]] = 0
            by_gate = pack(trace.gates.T)
            multiply(by_gate, by_input, d_entry)
            multiply(by_gate, pack(states.T), d_recurrent)
            multiply(pack(d_projected.T), pack(trace.outputs.T), d_projection)
            products.apply(trace.gates, pack(entry.T), d_inputs.reshape(-1, width), way > 0)
        return torch.from_numpy(d_inputs), None, *map(torch.from_numpy, d_weights)


def _unwind(
    trace: Trace,
    steps: Steps,
    recurrent: Floats,
    projection: Floats,
    d_projected: Floats,
    d_bias: Floats,
    products: Products,
) -> None:
    """Back through time: gates become their gradients, and `d_projected` gains later steps'."""
    pack, apply = products.pack, products.apply
    gates, cells = trace.gates, trace.cells
    to_state, to_outputs = pack(recurrent.T), pack(projection.T)
    d_outputs, d_cells = np.zeros((2, *cells[steps[0][0]].shape), np.float32)
    d_bias[:] = 0
    for rows, before in reversed(steps):
        apply(d_projected[rows], to_outputs, d_outputs)
        cell_kernels.retreat(gates[rows], cells[before], cells[rows], d_outputs, d_cells, d_bias)
        if before.stop:
            apply(gates[rows], to_state, d_projected[before], True)

"""A projected BLSTM layer for CPUs. Only what is recurrent is done step by step."""

from typing import Any

import torch
from torch import Tensor

from aphasia_dist.acoustic.hybrid import cell_kernels


def _product(left: Tensor, right: Tensor, dtype: torch.dtype) -> Tensor:
    return (left.to(dtype) @ right.to(dtype)).float()


class FusedBlstm(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        steps: Tensor,
        inputs: Tensor,
        recurrent: Tensor,
        bias: Tensor,
        projection: Tensor,
    ) -> Tensor:
        dtype = context.dtype = (
            torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        )
        count, streams, _ = steps.shape
        size = projection.shape[2]
        rows = steps.flatten(0, 1)
        kept, results = [], []
        for way in range(2):
            gates = _product(rows, inputs[way].T, dtype).add_(bias[way]).view(count, streams, -1)
            cells = torch.zeros(count + 2, streams, size)
            outputs = torch.empty(count, streams, size)
            projected = torch.zeros(count + 2, streams, projection.shape[1])
            again, narrow = (
                recurrent[way].T.to(dtype).contiguous(),
                projection[way].T.to(dtype).contiguous(),
            )
            g, c, o = gates.numpy(), cells.numpy(), outputs.numpy()
            for step in range(count)[:: 1 - 2 * way]:
                gates[step].add_(_product(projected[step + 2 * way], again, dtype))
                cell_kernels.advance(g[step], c[step + 2 * way], c[step + 1], o[step])
                projected[step + 1] = _product(outputs[step], narrow, dtype)
            kept.append((gates, cells, outputs, projected))
            results.append(projected[1:-1])
        context.save_for_backward(rows, inputs, recurrent, projection)
        context.kept = kept
        return torch.cat(results, -1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        rows, inputs, recurrent, projection = context.saved_tensors
        dtype, count = context.dtype, len(gradient)
        d_rows, found = torch.zeros(rows.shape), []
        for way, (gates, cells, outputs, projected) in enumerate(context.kept):
            d_projected = gradient.chunk(2, -1)[way].clone(memory_format=torch.contiguous_format)
            d_gates, d_cells = torch.empty_like(gates), torch.zeros_like(cells[0]).numpy()
            again, narrow = recurrent[way].to(dtype), projection[way].to(dtype)
            g, c, d = gates.numpy(), cells.numpy(), d_gates.numpy()
            for step in range(count)[:: 2 * way - 1]:
                d_outputs = _product(d_projected[step], narrow, dtype).numpy()
                cell_kernels.retreat(
                    g[step], c[step + 2 * way], c[step + 1], d_outputs, d_cells, d[step]
                )
                if 0 <= step - 1 + 2 * way < count:
                    d_projected[step - 1 + 2 * way].add_(_product(d_gates[step], again, dtype))
            flat = d_gates.flatten(0, 1)
            d_rows += _product(flat, inputs[way], dtype)
            found.append(
                (
                    _product(flat.T, rows, dtype),
                    _product(flat.T, projected[2 * way :][:count].flatten(0, 1), dtype),
                    flat.sum(0),
                    _product(d_projected.flatten(0, 1).T, outputs.flatten(0, 1), dtype),
                )
            )
        del context.kept
        return d_rows.view(*gradient.shape[:2], -1), *map(torch.stack, zip(*found, strict=True))

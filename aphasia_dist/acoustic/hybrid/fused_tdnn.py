"""A TDNN layer for CPUs: a product for each tap, so that spliced frames are never stored."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from aphasia_dist.acoustic.hybrid import cell_kernels
from aphasia_dist.acoustic.hybrid.library_layers import RENORM_FLOOR
from aphasia_dist.acoustic.hybrid.products import Products, empty, floats, training_products
from aphasia_dist.acoustic.int8_kernels import Floats


class PackedTdnn:
    def __init__(self, weight: Floats, bias: Floats, window: int, products: Products) -> None:
        self.taps = [products.pack(tap) for tap in np.split(weight, window, axis=1)]
        self.bias, self.products = bias, products

    def __call__(self, frames: Floats, stride: int = 1) -> tuple[Floats, Floats]:
        """(frames, ..., inputs) to (rows, width), and each row's renorm gain."""
        tapped = _tapped(frames, len(self.taps), stride)
        rows = empty(tapped[0][..., 0].size, len(self.bias))
        for index, (each, tap) in enumerate(zip(tapped, self.taps, strict=True)):
            self.products.apply(_rows(each), tap, rows, add=index > 0)
        return rows, cell_kernels.activate(rows, self.bias, RENORM_FLOOR)


class FusedTdnn(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, frames: Tensor, weight: Tensor, bias: Tensor, stride: int, allow_int16: bool
    ) -> Tensor:
        products, window = training_products(allow_int16), weight.shape[1] // frames.shape[2]
        layer = PackedTdnn(floats(weight), floats(bias), window, products)
        rows, gains = layer(floats(frames), stride)
        outputs = torch.from_numpy(rows.reshape(-1, frames.shape[1], len(bias)))
        context.save_for_backward(frames, weight, outputs)
        context.kept = products, window, stride, gains
        return outputs

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        frames, weight, outputs = map(floats, context.saved_tensors)
        products, window, stride, gains = context.kept
        d_sums = empty(len(gains), len(weight))
        d_bias = cell_kernels.activation_gradient(
            _rows(outputs), gains, _rows(floats(gradient)), d_sums
        )
        by_unit, d_taps = products.pack(d_sums.T), empty(window, len(weight), frames.shape[2])
        for each, d_tap in zip(_tapped(frames, window, stride), d_taps, strict=True):
            products.multiply(by_unit, products.pack(_rows(each).T), d_tap)
        d_frames = None
        if context.needs_input_grad[0]:
            d_frames, by_row = torch.zeros(frames.shape), products.pack(d_sums)
            targets = _tapped(d_frames.numpy(), window, stride)
            for target, tap in zip(targets, np.split(weight, window, axis=1), strict=True):
                whole = np.ascontiguousarray(target)
                products.multiply(by_row, products.pack(tap.T), _rows(whole), add=True)
                if whole is not target:
                    target[:] = whole
        return (
            d_frames,
            torch.from_numpy(np.hstack(list(d_taps))),
            torch.from_numpy(d_bias),
            None,
            None,
        )


def _tapped(frames: Floats, window: int, stride: int) -> list[Floats]:
    return [frames[tap : len(frames) - window + 1 + tap : stride] for tap in range(window)]


def _rows(frames: Floats) -> Floats:
    return frames.reshape(-1, frames.shape[-1])

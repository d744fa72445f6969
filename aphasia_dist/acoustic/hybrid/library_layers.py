"""The network's layers by torch's own operations, as they run on a GPU."""

import warnings
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

RENORM_FLOOR = 1e-6

# cuDNN gathers the weights at each call, which is cheap, and leaves ZeRO free to move them.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous")


def splice(frames: Tensor, window: int, stride: int = 1) -> Tensor:
    """(frames, ..., width) to (windows, ..., window * width)."""
    starts = len(frames) - window + 1
    return torch.cat([frames[tap : tap + starts : stride] for tap in range(window)], -1)


def library_tdnn(frames: Tensor, weight: Tensor, bias: Tensor, stride: int = 1) -> Tensor:
    windows = splice(frames, weight.shape[1] // frames.shape[-1], stride)
    active = functional.linear(windows, weight, bias).relu()
    return functional.rms_norm(active, active.shape[-1:], eps=RENORM_FLOOR)


def library_blstm(steps: Tensor, weights: Sequence[Tensor], sizes: Tensor | None = None) -> Tensor:
    """`steps` is (steps, streams, inputs), or with `sizes` the rows of a `PackedSequence`."""
    device = steps.device.type
    dtype = (
        torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weights[0].dtype
    )
    inputs, recurrent, bias, projection = (each.to(dtype) for each in weights)
    parts = inputs, recurrent, bias, torch.zeros_like(bias), projection
    listed = [part[direction] for direction in range(2) for part in parts]
    streams = steps.shape[1] if sizes is None else int(sizes[0])
    start = [inputs.new_zeros(2, streams, size) for size in projection.shape[1:]]
    has_biases, layers, dropout, bidirectional = True, 1, 0.0, True
    options = has_biases, layers, dropout, torch.is_grad_enabled(), bidirectional
    with torch.autocast(device, enabled=False):  # which may pick fp16, where gradients vanish
        if sizes is None:
            return torch.lstm(steps.to(dtype), start, listed, *options, batch_first=False)[0]
        return torch.lstm(steps.to(dtype), sizes, start, listed, *options)[0]

"""The multi-task TDNN-BLSTM of Qin et al., section 2.2.

Inside, time comes first: tensors are (frames, batch, width).
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from aphasia_dist.acoustic.hybrid.library_layers import library_blstm, library_tdnn, splice

SIZES = {"full": (1024, 1024, 256), "small": (192, 128, 64)}  # width, cells, projection
FEATURES = 43  # as in features.py, which needs more than torch
WINDOWS = (5, 1, 3, 3)  # the TDNN layers' contexts: [-2, 2], {0}, [-1, 1], [-1, 1]
CONTEXT = sum(window // 2 for window in WINDOWS)
BLSTM_LAYERS = 4
DELAY = 3  # as in Kaldi's recipes, an LSTM's previous frame is the third from this one


@dataclass(frozen=True)
class Shape:
    width: int
    cells: int
    projection: int
    states: tuple[int, ...]  # of each task
    ivector: int = 100


class TdnnBlstm(nn.Module):
    def __init__(self, shape: Shape, dropout: float = 0.0, *, allow_int16: bool = False) -> None:
        """`allow_int16` lets a CPU without bf16 round its products, to about 4 digits."""
        super().__init__()
        self.shape, self.allow_int16 = shape, allow_int16
        first = Tdnn(WINDOWS[0] * FEATURES + shape.ivector, shape.width)
        self.tdnns = nn.ModuleList(
            [first, *(Tdnn(window * shape.width, shape.width) for window in WINDOWS[1:])]
        )
        self.blstms = nn.ModuleList(
            Blstm(2 * shape.projection if layer else shape.width, shape.cells, shape.projection)
            for layer in range(BLSTM_LAYERS)
        )
        self.dropout = nn.Dropout(dropout)
        self.heads = nn.ModuleList(nn.Linear(2 * shape.projection, each) for each in shape.states)

    def forward(self, features: Tensor, ivectors: Tensor, every: int = 1) -> Tensor:
        """(batch, frames + 2 * CONTEXT, 43) to (batch, frames / every, 2 * projection).

        With `every=DELAY`, only frames 0, 3, 6, ... are computed: they need no other's LSTM state.
        """
        batch, frames = len(features), features.shape[1] - 2 * CONTEXT
        if every not in (1, DELAY) or frames <= 0 or frames % DELAY:
            raise ValueError(f"cannot take every {every} of {frames} frames, in streams of {DELAY}")
        hidden = splice(features.transpose(0, 1), WINDOWS[0])
        hidden = torch.cat([hidden, ivectors.expand(len(hidden), -1, -1)], -1)
        for tdnn, stride in zip(self.tdnns, (1, 1, 1, every), strict=True):
            hidden = tdnn(hidden, stride, self.allow_int16)
        hidden = hidden.reshape(frames // DELAY, -1, self.shape.width)  # streams join the batch
        for blstm in self.blstms:
            hidden = blstm(self.dropout(hidden), self.allow_int16)
        return self.dropout(hidden).reshape(frames // every, batch, -1).transpose(0, 1)


class Tdnn(nn.Module):
    """An affine map of spliced frames, ReLU, and Kaldi's renorm: each frame to an RMS of 1."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        # Renorm undoes any gain, and a large one keeps Adam's first steps from killing the ReLUs.
        self.weight = nn.Parameter(_normal(width, inputs, gain=4))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, frames: Tensor, stride: int = 1, allow_int16: bool = False) -> Tensor:
        if frames.device.type != "cpu":
            return library_tdnn(frames, self.weight, self.bias, stride)
        from aphasia_dist.acoustic.hybrid.fused_tdnn import FusedTdnn  # needs numba

        return FusedTdnn.apply(frames, self.weight, self.bias, stride, allow_int16)


class Blstm(nn.Module):
    """A forward and a backward projected LSTM. Gates are in torch's order: i, f, g, o."""

    def __init__(self, inputs: int, cells: int, projection: int) -> None:
        super().__init__()
        self.input_weight = nn.Parameter(_normal(2, 4 * cells, inputs))
        self.recurrent_weight = nn.Parameter(_normal(2, 4 * cells, projection, gain=0.15))
        # No forget bias: at 30 ms a step, it blurs neighbouring states and slows learning.
        self.bias = nn.Parameter(torch.zeros(2, 4 * cells))
        # The gates shrink a signal to about a third, which would starve the fourth layer.
        self.projection_weight = nn.Parameter(_normal(2, projection, cells, gain=2.5))

    def forward(self, steps: Tensor, allow_int16: bool = False) -> Tensor:
        """(steps, streams, inputs) to (steps, streams, 2 * projection)."""
        weights = self.input_weight, self.recurrent_weight, self.bias, self.projection_weight
        if steps.device.type != "cpu":
            return library_blstm(steps, weights)
        from aphasia_dist.acoustic.hybrid.fused_blstm import FusedBlstm  # needs numba

        return FusedBlstm.apply(steps, allow_int16, *weights)


def _normal(*shape: int, gain: float = 1.0) -> Tensor:
    """Rows sum to zero, or the ReLUs' mean would drown the speech, and training would stall."""
    weight = torch.randn(shape) * gain / shape[-1] ** 0.5
    return weight - weight.mean(-1, keepdim=True)

"""The multi-task TDNN-BLSTM of Qin et al., section 2.2.

Inside, time comes first: tensors are (frames, batch, width).
"""

import warnings
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

SIZES = {"full": (1024, 1024, 256), "small": (192, 128, 64)}  # width, cells, projection
FEATURES = 43  # as in features.py, which needs more than torch
WINDOWS = (5, 1, 3, 3)  # the TDNN layers' contexts: [-2, 2], {0}, [-1, 1], [-1, 1]
CONTEXT = sum(window // 2 for window in WINDOWS)
BLSTM_LAYERS = 4
DELAY = 3  # as in Kaldi's recipes, an LSTM's previous frame is the third from this one
RENORM_FLOOR = 1e-6

# cuDNN gathers the weights at each call, which is cheap, and leaves ZeRO free to move them.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous")


@dataclass(frozen=True)
class Shape:
    width: int
    cells: int
    projection: int
    states: tuple[int, ...]  # of each task
    ivector: int = 100


class TdnnBlstm(nn.Module):
    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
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
        hidden = self.tdnns[0](torch.cat([hidden, ivectors.expand(len(hidden), -1, -1)], -1))
        hidden = self.tdnns[1](hidden, WINDOWS[1])
        hidden = self.tdnns[2](hidden, WINDOWS[2])
        hidden = self.tdnns[3](hidden, WINDOWS[3], every)
        hidden = hidden.reshape(frames // DELAY, -1, self.shape.width)  # streams join the batch
        for blstm in self.blstms:
            hidden = blstm(self.dropout(hidden))
        return self.dropout(hidden).reshape(frames // every, batch, -1).transpose(0, 1)


def splice(frames: Tensor, window: int, stride: int = 1) -> Tensor:
    """(frames, ..., width) to (windows, ..., window * width)."""
    starts = len(frames) - window + 1
    return torch.cat([frames[tap : tap + starts : stride] for tap in range(window)], -1)


class Tdnn(nn.Module):
    """An affine map of spliced frames, ReLU, and Kaldi's renorm: each frame to an RMS of 1."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(_normal(width, inputs))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, frames: Tensor, window: int = 1, stride: int = 1) -> Tensor:
        active = functional.linear(splice(frames, window, stride), self.weight, self.bias).relu()
        return functional.rms_norm(active, active.shape[-1:], eps=RENORM_FLOOR)


class Blstm(nn.Module):
    """A forward and a backward projected LSTM. Gates are in torch's order: i, f, g, o."""

    def __init__(self, inputs: int, cells: int, projection: int) -> None:
        super().__init__()
        bias = torch.zeros(2, 4, cells)
        bias[:, 1] = 1  # remember, at first
        self.input_weight = nn.Parameter(_normal(2, 4 * cells, inputs))
        self.recurrent_weight = nn.Parameter(_normal(2, 4 * cells, projection, gain=0.5))
        self.bias = nn.Parameter(bias.flatten(1).clone())
        # The gates shrink a signal to about a third, which would starve the fourth layer.
        self.projection_weight = nn.Parameter(_normal(2, projection, cells, gain=2.5))

    def forward(self, steps: Tensor) -> Tensor:
        """(steps, streams, inputs) to (steps, streams, 2 * projection)."""
        weights = self.input_weight, self.recurrent_weight, self.bias, self.projection_weight
        if steps.device.type != "cpu":
            return library_blstm(steps, *weights)
        from aphasia_dist.acoustic.hybrid.fused_blstm import FusedBlstm  # needs numba

        return FusedBlstm.apply(steps, *weights)


def library_blstm(
    steps: Tensor, inputs: Tensor, recurrent: Tensor, bias: Tensor, projection: Tensor
) -> Tensor:
    """By torch's own LSTM, which on a GPU is cuDNN's."""
    device = steps.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else inputs.dtype
    parts = [each.to(dtype) for each in (inputs, recurrent, bias, bias * 0, projection)]
    weights = [part[direction] for direction in range(2) for part in parts]
    start = [parts[0].new_zeros(2, steps.shape[1], size) for size in projection.shape[1:]]
    with torch.autocast(device, enabled=False):  # which may pick fp16, where gradients vanish
        return torch.lstm(
            steps.to(dtype),
            start,
            weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),
            bidirectional=True,
            batch_first=False,
        )[0]


def _normal(*shape: int, gain: float = 1.0) -> Tensor:
    return torch.randn(shape) * gain / shape[-1] ** 0.5

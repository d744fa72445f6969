"""The networks of `cnn.py` rearranged for a CPU: the same functions of the same weights."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from aphasia_dist.severity import fourier
from aphasia_dist.severity.cnn import (
    DROPOUT,
    S1_HEIGHTS,
    Block,
    Siamese,
    Structure1,
    TwoChannel,
    max_pool,
    plain_network,
)

# The transforms' cost grows with the square of a map's area, and a convolution's with the area.
MAX_FOURIER_POSITIONS = 400


def fast_network(
    architecture: str, frames: int, units: int, dropout: float = DROPOUT
) -> Siamese | TwoChannel:
    """Its `state_dict` and its initial weights are those of `plain_network`."""
    network = plain_network(architecture, frames, units)
    if isinstance(network.cnn, Structure1):
        network.cnn = JoinedFilters(network.cnn)
    else:
        blocks = cast(Sequence[Block], network.cnn.blocks)
        network.cnn.blocks = nn.Sequential(*map(FastBlock, blocks))
    network.top = with_fast_dropout(network.top, dropout)
    return network


def with_fast_dropout(layers: nn.Sequential, chance: float = DROPOUT) -> nn.Sequential:
    dropout = HalfDropout if chance == 0.5 else partial(nn.Dropout, chance)
    return nn.Sequential(*(dropout() if isinstance(x, nn.Dropout) else x for x in layers))


class JoinedFilters(Structure1):
    """All heights as one convolution over time, the shorter filters padded with zeros."""

    def __init__(self, plain: Structure1) -> None:
        nn.Module.__init__(self)
        self.filters = plain.filters

    def forward(self, images: Tensor) -> Tensor:
        filters = cast(Sequence[nn.Conv2d], self.filters)
        reach = max(S1_HEIGHTS) // 2
        padded = [
            functional.pad(each.weight, (0, 0, reach - height // 2, reach - (height - 1) // 2))
            for each, height in zip(filters, S1_HEIGHTS, strict=True)
        ]
        bias = torch.cat([each.bias for each in filters if each.bias is not None])
        maps = functional.conv2d(
            _units_as_channels(images),
            _units_as_channels(torch.cat(padded)),
            bias,
            padding=(0, reach),
        )
        return maps.relu_().permute(0, 2, 3, 1).flatten(1, 2).sum(1) / images.shape[2]


class FastBlock(nn.Module):
    """Channels last, pooling before the ReLU, and small maps convolved as spectra."""

    def __init__(self, plain: Block) -> None:
        super().__init__()
        self.convolution, self.norm = plain.convolution, plain.norm

    def forward(self, maps: Tensor) -> Tensor:
        batch, _, height, width = maps.shape
        is_small = height * width <= MAX_FOURIER_POSITIONS and self.convolution.stride == (1, 1)
        if not (is_small and maps.is_cpu):
            maps = self.convolution(maps.to(memory_format=torch.channels_last))
            return max_pool(self.norm(maps)).relu()
        maps = fourier.convolve(maps.permute(2, 3, 0, 1), self.convolution.weight)
        # With the batch inside the positions, these views spare a copy for each layer.
        maps = self.norm(maps.view(1, height * width, batch, -1).permute(0, 3, 1, 2))
        maps = max_pool(maps.permute(0, 2, 3, 1).view(1, height, width, -1).permute(0, 3, 1, 2))
        return maps.relu().squeeze(0).unflatten(0, (batch, -1))


class HalfDropout(nn.Module):
    """Dropout at 0.5, with eight coin tosses from each random number where torch takes one."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        words = values.new_empty(-(-values.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        bits = words.view(torch.uint8)[: values.numel()].view(values.shape)
        return values * (bits & 2).to(values.dtype)


def _units_as_channels(images: Tensor) -> Tensor:
    """(batch, channels, frames, units) to (batch, channels * units, 1, frames), channels last."""
    return images.transpose(1, 2).flatten(2).unsqueeze(1).permute(0, 3, 1, 2)

"""A trained TDNN-BLSTM, run on whole utterances, with no work spent on padding."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence

from aphasia_dist.acoustic.hardware import float_precisions, has_int8_products
from aphasia_dist.acoustic.hybrid.library_layers import library_blstm, library_tdnn, splice
from aphasia_dist.acoustic.hybrid.network import CONTEXT, DELAY, WINDOWS, Shape, TdnnBlstm
from aphasia_dist.acoustic.protocol import Frames

BF16_CELLS = 512  # with fewer, a step's products are too small to repay a call to oneDNN


def usable_precisions(shape: Shape, device: str) -> list[str]:
    """Fastest first. For this network, `int8` runs on the integer kernels of 16 bits."""
    *bf16, fp32 = float_precisions(device)
    integers = ["int8"] * (device == "cpu" and has_int8_products())
    return [*bf16, *integers, fp32] if shape.cells >= BF16_CELLS else [*integers, *bf16, fp32]


class Layers(Protocol):
    def tdnn(self, layer: int, frames: Tensor) -> Tensor: ...

    def blstm(self, layer: int, rows: Tensor, sizes: Tensor) -> Tensor:
        """`rows` and `sizes` are those of a `PackedSequence`."""

    def head(self, rows: Tensor) -> Tensor: ...


class PackedTdnnBlstm:
    def __init__(
        self, shape: Shape, weights: Mapping[str, Tensor], device: str, precision: str
    ) -> None:
        with torch.device("meta"):
            network = TdnnBlstm(shape)
        network.load_state_dict(weights, assign=True)  # which checks names and shapes
        network.requires_grad_(False).to(device, torch.float32)
        self.device, self.precision, self.depth = device, precision, len(network.blstms)
        self.layers: Layers
        if device == "cpu":
            from aphasia_dist.acoustic.hybrid.packed_layers import PackedLayers  # needs numba

            self.layers = PackedLayers(network, precision)
        else:
            self.layers = LibraryLayers(network, precision)

    @torch.no_grad()
    def __call__(
        self, features: Sequence[NDArray[np.float32]], ivectors: NDArray[np.float32]
    ) -> list[Frames]:
        """`features` are (frames, 43) each, and `ivectors` (utterances, 100), all standardised."""
        if not len(features):
            return []
        lengths = [len(each) for each in features]
        # Utterances go end to end, each with its own context; what spans a joint is dropped.
        padded = [np.pad(each, ((CONTEXT, CONTEXT), (0, 0)), "edge") for each in features]
        spread = np.repeat(ivectors, [len(each) for each in padded], axis=0)
        frames, speakers = (
            torch.from_numpy(each).to(self.device, torch.float32)
            for each in (np.concatenate(padded), spread)
        )
        frames = splice(frames, WINDOWS[0])
        frames = torch.cat([frames, speakers[: len(frames)]], 1)
        for layer in range(len(WINDOWS)):
            frames = self.layers.tdnn(layer, frames)
        order, sizes = _streams(lengths)
        order = order.to(self.device)
        rows, restore, hidden = frames[order], order.argsort(), []
        for layer in range(self.depth):
            rows = self.layers.blstm(layer, rows, sizes)
            hidden.append(rows.index_select(0, restore).float())
        scores = self.layers.head(hidden[-1]).float().log_softmax(1)
        parts = zip(*(each.split(lengths) for each in (scores, *hidden)), strict=True)
        return [Frames(log_posteriors, layers) for log_posteriors, *layers in parts]


def _streams(lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The TDNN's rows in the order that the LSTMs take them, and how many each step takes."""
    starts = np.cumsum([0, *(length + 2 * CONTEXT for length in lengths[:-1])]).tolist()
    streams = [
        torch.arange(start + offset, start + length, DELAY)
        for start, length in zip(starts, lengths, strict=True)
        for offset in range(min(DELAY, length))
    ]
    packed = pack_sequence(streams, enforce_sorted=False)
    return packed.data, packed.batch_sizes


class LibraryLayers:
    def __init__(self, network: TdnnBlstm, precision: str) -> None:
        self.dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        network.to(self.dtype)
        self.tdnns, self.blstms, self.heads = (
            [list(layer.parameters()) for layer in layers]
            for layers in (network.tdnns, network.blstms, network.heads)
        )

    def tdnn(self, layer: int, frames: Tensor) -> Tensor:
        weight, bias = self.tdnns[layer]
        return library_tdnn(frames.to(self.dtype), weight, bias)

    def blstm(self, layer: int, rows: Tensor, sizes: Tensor) -> Tensor:
        return library_blstm(rows, self.blstms[layer], sizes)

    def head(self, rows: Tensor) -> Tensor:
        return functional.linear(rows.to(self.dtype), *self.heads[0])

"""A trained network's layers on a CPU, with their weights packed once."""

import numpy as np
import torch
from torch import Tensor

from aphasia_dist.acoustic.hybrid.fused_blstm import PackedLstm, both_directions
from aphasia_dist.acoustic.hybrid.fused_tdnn import PackedTdnn
from aphasia_dist.acoustic.hybrid.network import WINDOWS, TdnnBlstm
from aphasia_dist.acoustic.hybrid.products import (
    FloatProducts,
    Int16Products,
    Products,
    empty,
    floats,
)

PRODUCTS: dict[str, Products] = {
    # On AVX2, 16 bits are about as fast as 8, and need no calibration.
    "int8": Int16Products(),
    "bf16": FloatProducts(torch.bfloat16),
    "fp32": FloatProducts(torch.float32),
}


class PackedLayers:
    def __init__(self, network: TdnnBlstm, precision: str) -> None:
        products = self.products = PRODUCTS[precision]
        tdnns, blstms, heads = (
            [list(map(floats, layer.parameters())) for layer in layers]
            for layers in (network.tdnns, network.blstms, network.heads)
        )
        self.tdnns = [
            PackedTdnn(weight, bias, window, products)
            for (weight, bias), window in zip(tdnns, (1, *WINDOWS[1:]), strict=True)
        ]
        self.lstms = [
            [PackedLstm([each[way] for each in weights], products) for way in range(2)]
            for weights in blstms
        ]
        self.head_weight, self.head_bias = products.pack(heads[0][0]), heads[0][1]

    def tdnn(self, layer: int, frames: Tensor) -> Tensor:
        return torch.from_numpy(self.tdnns[layer](frames.numpy())[0])

    def blstm(self, layer: int, rows: Tensor, sizes: Tensor) -> Tensor:
        packed = self.products.pack(rows.numpy())
        ways = zip(self.lstms[layer], both_directions(sizes.tolist()), strict=True)
        return torch.from_numpy(np.hstack([lstm(packed, steps).projected for lstm, steps in ways]))

    def head(self, rows: Tensor) -> Tensor:
        scores = empty(len(rows), len(self.head_bias))
        scores[:] = self.head_bias
        self.products.apply(rows.numpy(), self.head_weight, scores, add=True)
        return torch.from_numpy(scores)

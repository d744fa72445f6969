"""Whisper with its dense layers in int8."""

import torch
from torch import Tensor, nn

from aphasia_dist.acoustic.dense import FloatDense, Shape
from aphasia_dist.acoustic.int8_dense import Int8Dense
from aphasia_dist.acoustic.quantization import quantize_uncalibrated
from aphasia_dist.acoustic.whisper.network import Layer, Whisper
from aphasia_dist.acoustic.whisper.recall import recall


class _Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, gelu: bool) -> None:
        super().__init__()
        bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias.detach()
        layer = FloatDense(linear.weight.detach(), bias, Shape(gelu=gelu))
        self.dense = Int8Dense(quantize_uncalibrated(layer), layer.shape)

    def forward(self, rows: Tensor) -> Tensor:
        return self.dense(rows.flatten(0, -2).contiguous()).unflatten(0, rows.shape[:-1])


def quantize(network: Whisper) -> None:
    """`network` is in fp32 on the CPU."""
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear):
                setattr(parent, name, _Int8Linear(child, gelu=name == "fc1"))
        if isinstance(parent, Layer):
            parent.gelu = nn.Identity()
    network.memory_dtype = torch.float16
    for layer in network.decoder.layers:
        layer.encoder_attn.attend = recall

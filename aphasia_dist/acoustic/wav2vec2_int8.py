"""wav2vec2 with its dense layers in int8."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aphasia_dist.acoustic import float_kernels, int8_kernels
from aphasia_dist.acoustic.dense import FloatDense
from aphasia_dist.acoustic.int8_dense import Int8Dense
from aphasia_dist.acoustic.long_convolution import long_convolution
from aphasia_dist.acoustic.quantization import quantize_layer
from aphasia_dist.acoustic.simd import ROTATION_SIZE, TILE_ROWS
from aphasia_dist.acoustic.wav2vec2 import PackedWav2Vec2
from aphasia_dist.acoustic.wav2vec2_weights import POSITION, dense_shapes
from aphasia_dist.corpus.audio import SAMPLE_RATE, read_audio

# Synthetic speech, so that the weights never depend on a user's recordings.
CALIBRATION_SPEECH = Path(__file__).with_name("calibration.opus")
CALIBRATION_SECONDS_EACH = 4
RECORDED_ROWS_EACH = 300


def can_quantize(config: Mapping[str, Any]) -> bool:
    widths = [*config["conv_dim"], config["hidden_size"], config["intermediate_size"]]
    head_width = config["hidden_size"] / config["num_attention_heads"]
    return head_width == float_kernels.HEAD_WIDTH and not any(w % ROTATION_SIZE for w in widths)


def quantize_network(
    config: Mapping[str, Any], layers: Mapping[str, FloatDense], arrays: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """All the arrays of an `Int8Wav2Vec2`, after measuring what each layer receives."""
    recorders = {name: _Recorder(layer) for name, layer in layers.items()}
    speech = read_audio(CALIBRATION_SPEECH).samples
    waves = np.array_split(speech, len(speech) // (CALIBRATION_SECONDS_EACH * SAMPLE_RATE))
    network = PackedWav2Vec2(config, recorders, arrays, "fp32")
    for wave in waves:
        network([wave])
    quantized = dict(arrays)
    for name, recorder in recorders.items():
        for part, array in quantize_layer(recorder.layer, torch.cat(recorder.inputs)).items():
            quantized[f"{name}.{part}"] = array
    return quantized


class _Recorder:
    """A layer that keeps some of its inputs."""

    def __init__(self, layer: FloatDense) -> None:
        self.layer = layer
        self.inputs: list[Tensor] = []

    def __call__(self, rows: Tensor) -> Tensor:
        self.inputs.append(rows[:RECORDED_ROWS_EACH].clone())
        return self.layer(rows)


class Int8Wav2Vec2(PackedWav2Vec2):
    """Also replaces the float32 steps that would take a third of the time once the rest is int8."""

    def __init__(self, config: Mapping[str, Any], quantized: Mapping[str, Tensor]) -> None:
        arrays = dict(quantized)
        layers = {
            name: Int8Dense({part: arrays.pop(f"{name}.{part}") for part in Int8Dense.PARTS}, shape)
            for name, shape in dense_shapes(config).items()
        }
        weight = arrays.pop(POSITION + "weight")
        super().__init__(config, layers, {name: a.clone() for name, a in arrays.items()}, "int8")
        self.convolve = long_convolution(weight, config["num_conv_pos_embedding_groups"])

    def _positions(self, rows: Tensor) -> Tensor:
        return self.convolve(rows)

    def _attend(self, projected: Tensor, attended: Tensor) -> None:
        float_kernels.attend(projected.numpy(), attended.numpy())

    def _linear(self, rows: Tensor, weight: Tensor, bias: Tensor, gelu: bool = False) -> Tensor:
        if len(rows) < TILE_ROWS:
            return super()._linear(rows, weight, bias, gelu)
        outputs = torch.empty(len(rows), len(bias))
        float_kernels.multiply(rows.contiguous().numpy(), weight.numpy(), outputs.numpy())
        int8_kernels.dequantize(outputs.numpy(), np.ones(len(rows), np.float32), bias.numpy(), gelu)
        return outputs

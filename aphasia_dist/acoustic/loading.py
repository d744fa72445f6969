"""Choosing the fastest right way to run a checkpoint on this machine."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from aphasia_dist.acoustic.backbone import any_backbone
from aphasia_dist.acoustic.checkpoint import HYBRID, Checkpoint
from aphasia_dist.acoustic.hardware import (
    chosen_device,
    chosen_precision,
    float_precisions,
    has_int8_products,
    largest_weight_code,
)
from aphasia_dist.acoustic.protocol import AcousticModel
from aphasia_dist.acoustic.wav2vec2 import PackedWav2Vec2
from aphasia_dist.acoustic.wav2vec2_weights import rearrange
from aphasia_dist.files import cached_file
from aphasia_dist.problems import UserError

INT8_FORMAT = 1


def load_model(checkpoint: Checkpoint, device: str, precision: str) -> AcousticModel:
    """`device` is auto, cpu or cuda; `precision` is auto, int8, bf16 or fp32."""
    device = chosen_device(device)
    try:
        if checkpoint.family == HYBRID:
            from aphasia_dist.acoustic.hybrid.model import HybridModel

            return HybridModel(checkpoint, device, precision)
        precision = chosen_precision(precision, usable_precisions(checkpoint, device), device)
        return _load(checkpoint, device, precision)
    except (SafetensorError, KeyError, ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise UserError(f"recognizer '{checkpoint.name}' does not load: {error}") from None


def usable_precisions(checkpoint: Checkpoint, device: str) -> list[str]:
    """Fastest first."""
    if device == "cuda":
        return float_precisions(device)
    from aphasia_dist.acoustic.wav2vec2_int8 import can_quantize

    int8 = (
        has_int8_products() and _is_plain_wav2vec2(checkpoint) and can_quantize(checkpoint.config)
    )
    return ["int8"] * bool(int8) + float_precisions(device)


def _load(checkpoint: Checkpoint, device: str, precision: str) -> AcousticModel:
    config, weights = checkpoint.config, checkpoint.folder / "model.safetensors"
    if not _is_plain_wav2vec2(checkpoint):
        return any_backbone(checkpoint).acoustic_model(device, precision)
    if precision != "int8":
        dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        layers, arrays = rearrange(load_file(weights), config, device, dtype)
        return PackedWav2Vec2(config, layers, arrays, precision)

    from aphasia_dist.acoustic.wav2vec2_int8 import Int8Wav2Vec2, quantize_network

    def write(path: Path) -> None:
        layers, arrays = rearrange(load_file(weights), config, device, torch.float32)
        path.write_bytes(save(quantize_network(config, layers, arrays)))

    name = f"int8-{INT8_FORMAT}-{largest_weight_code()}-{checkpoint.digest}.safetensors"
    return Int8Wav2Vec2(config, load_file(cached_file(name, write)))


def _is_plain_wav2vec2(checkpoint: Checkpoint) -> bool:
    """Whether `PackedWav2Vec2` is this network: the base design, with no later addition."""
    config, preprocessor = checkpoint.config, checkpoint.folder / "preprocessor_config.json"
    return (
        config.get("model_type") == "wav2vec2"
        and config.get("feat_extract_norm") == "group"
        and config.get("feat_extract_activation") == config.get("hidden_act") == "gelu"
        and not any(map(config.get, ("do_stable_layer_norm", "add_adapter", "adapter_attn_dim")))
        and (checkpoint.folder / "model.safetensors").exists()
        and (not preprocessor.exists() or _takes_normalised_audio(preprocessor))
    )


def _takes_normalised_audio(preprocessor: Path) -> bool:
    described = json.loads(preprocessor.read_bytes())
    return described.get("sampling_rate") == 16_000 and described.get("do_normalize") is True

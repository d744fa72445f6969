"""A pretrained encoder with a new head, as the files of a checkpoint."""

import shutil
from pathlib import Path
from typing import Any

import torch
from torch import nn

from aphasia_dist.acoustic.backbone import any_backbone
from aphasia_dist.acoustic.backbones.whisper_ctc import EncoderWithHead
from aphasia_dist.acoustic.checkpoint import TUNING, WHISPER_CTC, Checkpoint, find_checkpoint
from aphasia_dist.asr.model_folder import WEIGHTS
from aphasia_dist.problems import UserError
from aphasia_dist.settings.recognizer import default_encoder
from aphasia_dist.training.checkpoint import write_tensors

RAW_AUDIO_MODELS = ("wav2vec2", "hubert", "wavlm")
WHISPER_KEYS = (
    "d_model",
    "num_mel_bins",
    "max_source_positions",
    "encoder_layers",
    "encoder_attention_heads",
    "encoder_ffn_dim",
)


def find_encoder(name: str | None, language: str) -> Checkpoint:
    encoder = find_checkpoint(name or default_encoder(language), needs_head=False)
    if (kind := encoder.config.get("model_type")) not in ("whisper", *RAW_AUDIO_MODELS):
        raise UserError(f"--encoder takes Whisper, wav2vec2, HuBERT or WavLM, not {kind}")
    return encoder


def layer_count(encoder: Checkpoint) -> int:
    return encoder.config.get("encoder_layers") or encoder.config["num_hidden_layers"]


def write_with_new_head(encoder: Checkpoint, unit_count: int, folder: Path) -> dict[str, Any]:
    """Returns its configuration."""
    build = _on_whisper if encoder.family == "whisper" else _on_raw_audio
    network, config = build(encoder, unit_count, folder)
    nn.init.normal_(network.lm_head.weight, std=0.02, generator=torch.Generator().manual_seed(0))
    nn.init.zeros_(network.lm_head.bias)
    weights = {name: each.contiguous() for name, each in network.state_dict().items()}
    write_tensors(folder / WEIGHTS, weights, {"format": "pt"})
    if (encoder.folder / TUNING).exists():  # it names the people whom the encoder has heard
        shutil.copyfile(encoder.folder / TUNING, folder / TUNING)
    return config


def _on_whisper(encoder: Checkpoint, unit_count: int, _: Path) -> tuple[Any, dict[str, Any]]:
    config = {key: encoder.config[key] for key in WHISPER_KEYS}
    config |= {"model_type": WHISPER_CTC, "vocab_size": unit_count}
    network, whisper = EncoderWithHead(config), any_backbone(encoder).network()
    network.encoder.load_state_dict(whisper.get_submodule("model.encoder").state_dict())
    return network, config


def _on_raw_audio(encoder: Checkpoint, unit_count: int, folder: Path) -> tuple[Any, dict[str, Any]]:
    import transformers

    from aphasia_dist.acoustic.transformers_loading import stored_config, stored_network

    transformers.logging.set_verbosity_error()  # it would warn that the head is new
    changed = stored_config(
        encoder.folder,
        vocab_size=unit_count,
        pad_token_id=0,
        mask_time_prob=0.0,  # with which it would need an embedding that checkpoints lack
        mask_feature_prob=0.0,
    )
    network = stored_network(encoder.folder, changed, f"encoder '{encoder.name}'", has_head=False)
    load = transformers.AutoFeatureExtractor.from_pretrained
    load(encoder.folder, trust_remote_code=False).save_pretrained(folder)
    config = network.config.to_diff_dict() | {"architectures": [type(network).__name__]}
    return network, {key: value for key, value in config.items() if key != "_name_or_path"}

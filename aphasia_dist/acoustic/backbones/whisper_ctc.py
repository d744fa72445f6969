"""Whisper's encoder under a CTC head, which `aphasia train-recognizer` writes."""

from collections.abc import Sequence
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from aphasia_dist.acoustic.ctc import CtcBackbone
from aphasia_dist.acoustic.protocol import AcousticModel, Frames
from aphasia_dist.acoustic.whisper.network import Config, Encoder
from aphasia_dist.acoustic.whisper.spectrogram import HOP_SAMPLES, log_mel
from aphasia_dist.corpus.audio import Samples, at_full_scale
from aphasia_dist.corpus.pieces import pieces

FRAME_SAMPLES = 2 * HOP_SAMPLES
PIECE_SECONDS = 29  # the encoder has places for 30


class EncoderWithHead(nn.Module):
    def __init__(self, config: Config, dropout: float = 0.0, masks: bool = False) -> None:
        super().__init__()
        self.bands, self.encoder = config["num_mel_bins"], Encoder(config, dropout, masks)
        self.lm_head = nn.Linear(config["d_model"], config["vocab_size"])

    def forward(self, waves: Sequence[Tensor], hidden: list[Tensor] | None = None) -> Tensor:
        """(utterances, frames, units), with some silence after the longest."""
        return self.lm_head(self.encoder(*log_mel(waves, self.bands, False), hidden)[0])


class WhisperCtc(CtcBackbone):
    def network(self, dropout: float = 0.0, masks: bool = False) -> nn.Module:
        network = EncoderWithHead(self.checkpoint.config, dropout, masks)
        network.load_state_dict(load_file(self.checkpoint.weight_files[0]))
        return network

    def front_end(self, network: Any) -> list[nn.Module]:
        return [network.encoder.conv1, network.encoder.conv2]

    def layers(self, network: Any) -> list[nn.Module]:
        return list(network.encoder.layers)

    def frames(self, samples: int) -> int:
        return samples // FRAME_SAMPLES

    def logits(self, network: nn.Module, waves: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        return network(waves), torch.tensor([self.frames(len(wave)) for wave in waves])

    def acoustic_model(self, device: str, precision: str) -> AcousticModel:
        return _Running(self.network().to(device).eval(), device, precision)


class _Running:
    frame_samples = FRAME_SAMPLES

    def __init__(self, network: nn.Module, device: str, precision: str) -> None:
        self.network, self.device, self.precision = network, device, precision

    @torch.inference_mode()
    def __call__(self, waves: Sequence[Samples]) -> list[Frames]:
        results = []
        for wave in waves:
            parts = map(self._outputs, pieces(wave, FRAME_SAMPLES, PIECE_SECONDS))
            logits, *hidden = (torch.cat(each).float() for each in zip(*parts, strict=True))
            results.append(Frames(logits.log_softmax(-1), hidden))
        return results

    def _outputs(self, wave: Samples) -> list[Tensor]:
        hidden: list[Tensor] = []
        with torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bf16"):
            logits = self.network([torch.from_numpy(at_full_scale(wave)).to(self.device)], hidden)
        return [each[0, : len(wave) // FRAME_SAMPLES] for each in (logits, *hidden)]


BACKBONE = WhisperCtc

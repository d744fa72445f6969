"""wav2vec2, Parakeet, and any other CTC model that Transformers can load."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers  # its parts load on first use
from torch import Tensor, nn

from aphasia_dist.acoustic.ctc import CtcBackbone
from aphasia_dist.acoustic.masking import masked
from aphasia_dist.acoustic.protocol import AcousticModel, Frames
from aphasia_dist.acoustic.transformers_loading import stored_config, stored_network
from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples, normalised
from aphasia_dist.extras import require
from aphasia_dist.problems import UserError

DROPOUTS = ("dropout", "hidden_dropout", "final_dropout", "feat_proj_dropout")
PADDING_SAMPLES = 1600  # oneDNN compiles its kernels for each length that it meets


class TransformersCtc(CtcBackbone):
    @cached_property
    def extractor(self) -> Any:
        if self.checkpoint.config["model_type"] == "parakeet_ctc":
            require("librosa", extra="parakeet", purpose="Parakeet")
        extractor = transformers.AutoFeatureExtractor.from_pretrained(
            self.checkpoint.folder, trust_remote_code=False
        )
        if extractor.sampling_rate != SAMPLE_RATE:
            raise UserError(f"recognizer '{self.checkpoint.name}' does not take 16 kHz audio")
        return extractor

    def network(self, dropout: float = 0.0, masks: bool = False) -> nn.Module:
        config = stored_config(self.checkpoint.folder)
        encoder = getattr(config, "encoder_config", config)
        changes = dict.fromkeys(DROPOUTS, dropout) | {"layerdrop": 0.0, "activation_dropout": 0.0}
        changes["attention_dropout"] = 0.0  # it would rule out a processor's fused kernel
        # Transformers' own masking needs an embedding that checkpoints lack.
        changes |= {"mask_time_prob": 0.0, "mask_feature_prob": 0.0}
        encoder.update({name: value for name, value in changes.items() if hasattr(encoder, name)})
        title = f"recognizer '{self.checkpoint.name}'"
        network = stored_network(self.checkpoint.folder, config, title)
        for module in self.front_end(network):
            module._requires_grad = False  # type: ignore[assignment]  # else it reaches the audio
        if masks:
            _named(network, "feature_projection", "subsampling")[0].register_forward_hook(_mask)
        return network

    def front_end(self, network: nn.Module) -> list[nn.Module]:
        return _named(network, "feature_extractor", "subsampling")

    def layers(self, network: nn.Module) -> list[nn.Module]:
        return list(_named(network, "encoder.layers")[0].children())

    def frames(self, samples: int) -> int:
        return int(self._frame_counts(torch.tensor([samples])))

    def logits(self, network: nn.Module, waves: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        with torch.autocast("cpu", enabled=False):
            inputs = self.extractor(
                [normalised(wave.cpu().numpy()) for wave in waves],
                sampling_rate=SAMPLE_RATE,
                padding=True,
                pad_to_multiple_of=PADDING_SAMPLES if self._takes_samples else None,
                return_attention_mask=True,
                return_tensors="pt",
            )
        logits = network(**inputs.to(waves[0].device)).logits
        frames = self._frame_counts(torch.tensor([len(wave) for wave in waves]))
        return logits, frames.clamp(max=logits.shape[1])

    def acoustic_model(self, device: str, precision: str) -> AcousticModel:
        return _OneByOne(self.network().to(device).eval(), self.extractor, device, precision)

    @property
    def _takes_samples(self) -> bool:
        return self.extractor.model_input_names[0] == "input_values"

    @cached_property
    def _skeleton(self) -> Any:
        with torch.device("meta"):
            return transformers.AutoModelForCTC.from_config(stored_config(self.checkpoint.folder))

    def _frame_counts(self, samples: Tensor) -> Tensor:
        if self._takes_samples:
            return self._skeleton._get_feat_extract_output_lengths(samples)
        if self.checkpoint.config["model_type"] == "parakeet_ctc":
            features = samples // self.extractor.hop_length
            return self._skeleton._get_subsampling_output_length(features).long()
        raise UserError(
            f"recognizer '{self.checkpoint.name}' cannot be fine-tuned: of Transformers' CTC "
            "models, Parakeet and those that take raw audio can"
        )


def _named(network: nn.Module, *endings: str) -> list[nn.Module]:
    return [module for name, module in network.named_modules() if name.endswith(endings)]


def _mask(module: nn.Module, _: Any, output: Any) -> Any:
    if not module.training:
        return output
    features = output[0] if isinstance(output, tuple) else output
    features = masked(features, torch.full([len(features)], features.shape[1]))
    return (features, *output[1:]) if isinstance(output, tuple) else features


class _OneByOne:
    """Padding changes the output of many such models."""

    def __init__(self, network: nn.Module, extractor: Any, device: str, precision: str) -> None:
        self.network, self.extractor = network, extractor
        self.device, self.precision = device, precision
        # Configurations have no common key for the frame rate, so it is measured.
        extra_samples = 15_360
        noise = np.random.default_rng(0).standard_normal(2 * extra_samples, np.float32)
        short, long = (len(each.log_posteriors) for each in self([noise[:extra_samples], noise]))
        self.frame_samples = round(extra_samples / (long - short))

    @torch.inference_mode()
    def __call__(self, waves: Sequence[Samples]) -> list[Frames]:
        results = []
        for wave in waves:
            inputs = self.extractor(
                normalised(wave), sampling_rate=SAMPLE_RATE, return_tensors="pt"
            )
            with torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bf16"):
                outputs = self.network(**inputs.to(self.device), output_hidden_states=True)
            log_posteriors = outputs.logits[0].float().log_softmax(-1)
            results.append(Frames(log_posteriors, [h[0].float() for h in outputs.hidden_states]))
        return results


BACKBONE = TransformersCtc

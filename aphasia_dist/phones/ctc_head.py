"""Fitting a new CTC head alone, on the frozen encoder's outputs.

Under a random head the encoder's quickest gain is to give blanks alone, and it unlearns speech.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from aphasia_dist.acoustic.ctc import CtcBackbone
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.asr.examples import Example
from aphasia_dist.phones.speech import thinned
from aphasia_dist.phones.steps import Step

SPEECH_SECONDS, STEPS, BATCH_SIZE, LEARNING_RATE = 300, 400, 4, 4e-3


@dataclass(frozen=True)
class HeadFitting(Step):
    output: Path
    backbone: CtcBackbone
    examples: Sequence[Example]
    cache: AudioCache
    device: str

    def content(self) -> bytes:
        examples = thinned(self.examples, SPEECH_SECONDS)
        network: Any = self.backbone.network().to(self.device).eval()
        outputs, head = self._encoded(network, examples), network.lm_head
        targets = [torch.tensor(each.units, device=self.device) for each in examples]
        optimizer = torch.optim.AdamW(head.parameters(), LEARNING_RATE, (0.9, 0.98))
        random = torch.Generator().manual_seed(0)
        for batch in torch.randint(len(examples), (STEPS, BATCH_SIZE), generator=random).tolist():
            logits = pad_sequence([head(outputs[index]) for index in batch], batch_first=True)
            frames = torch.tensor([len(outputs[index]) for index in batch])
            optimizer.zero_grad()
            self.backbone.ctc_losses(logits, frames, [targets[i] for i in batch]).mean().backward()
            torch.nn.utils.clip_grad_norm_(head.parameters(), 1)
            optimizer.step()
        return save(head.cpu().state_dict())

    @torch.no_grad()
    def _encoded(self, network: Any, examples: Sequence[Example]) -> list[Tensor]:
        """(frames, width) for each: what the head is given."""
        given: list[Tensor] = []
        with network.lm_head.register_forward_pre_hook(
            lambda _, inputs: given.append(inputs[0][0])
        ):
            for each in examples:
                wave = torch.from_numpy(each.wave(self.cache)).to(self.device)
                self.backbone.logits(network, [wave])
        return given

"""Fine-tuning a recognizer, after section IV.B of Kollapally and Akes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from aphasia_dist.acoustic.backbone import PAPER_DROPOUT, PAPER_LEARNING_RATE, Backbone
from aphasia_dist.asr.audio_cache import AudioCache
from aphasia_dist.asr.examples import Example
from aphasia_dist.asr.lora import adapt
from aphasia_dist.settings.asr import RecipeSettings
from aphasia_dist.training.schedule import warm_then_cosine
from aphasia_dist.training.task import Indices, Task

LORA_RATE_FACTOR = 10  # adapters start from nothing
BETAS, EPSILON = (0.9, 0.98), 1e-8

Batch = tuple[list[Tensor], list[Tensor]]  # waves and targets


@dataclass
class FinetuneTask(Task):
    backbone: Backbone
    recipe: RecipeSettings
    cache: AudioCache
    training: Sequence[Example]
    validation: Sequence[Example]

    seconds_per_sample = 0.1
    stretch_steps = 4  # on a processor, each takes seconds
    max_gradient_norm = 1.0
    memory_advice = (
        "use --gradient-checkpointing, --lora-rank 16, a smaller --batch-size, or more --workers "
        "with --zero-stage 2 or 3"
    )

    def __post_init__(self) -> None:
        self.batch_size = self.recipe.batch_size
        self.keeps_frozen_weights = not self.recipe.lora_rank
        self.lengths = np.array([each.samples for each in self.training])
        self.validation = sorted(self.validation, key=lambda each: each.samples)

    @property
    def training_samples(self) -> int:
        return len(self.training)

    @property
    def validation_samples(self) -> int:
        return len(self.validation)

    @property
    def learning_rate(self) -> float:
        usual = PAPER_LEARNING_RATE if self.recipe.paper else self.backbone.learning_rate
        return self.recipe.learning_rate or usual * (
            LORA_RATE_FACTOR if self.recipe.lora_rank else 1
        )

    @property
    def dropout(self) -> float:
        usual = PAPER_DROPOUT if self.recipe.paper else self.backbone.dropout
        return usual if self.recipe.dropout is None else self.recipe.dropout

    def open(self, device: torch.device) -> None:
        self.device = device

    def network(self) -> nn.Module:
        network = self.backbone.network(self.dropout, self.recipe.masking)
        layers = self.backbone.layers(network)
        if self.recipe.lora_rank:
            adapt(network, layers, self.recipe.lora_rank)
        if self.recipe.gradient_checkpointing:
            for layer in layers:
                layer.forward = partial(_recomputed, layer.forward)
        return network

    def begin_epoch(self, network: nn.Module, epoch: int) -> None:
        if not self.recipe.lora_rank:
            for module in self.backbone.front_end(network):
                module.requires_grad_(epoch >= self.recipe.frozen_epochs)

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        # Decay is decoupled: as a gradient, Adam would enlarge it until unused weights vanish.
        return torch.optim.AdamW(
            self.parameter_groups(network),
            self.learning_rate,
            BETAS,
            EPSILON,
            self.recipe.weight_decay,
            fused=True,
        )

    def parameter_groups(self, network: nn.Module) -> list[dict[str, Any]]:
        return [{"params": list(network.parameters())}]

    def learning_rate_factor(self, progress: float) -> float:
        return warm_then_cosine(progress, self.recipe.warmup)

    def batch(self, indices: Indices) -> Batch:
        return self._batch([self.training[index] for index in indices])

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        return self.backbone.losses(network, *batch).mean()

    def predict(self, network: nn.Module, indices: Indices) -> Tensor:
        return self.backbone.losses(network, *self._batch([self.validation[i] for i in indices]))

    def score(self, predictions: Tensor) -> float:
        return -float(predictions.mean())

    def _batch(self, examples: Sequence[Example]) -> Batch:
        waves = [torch.from_numpy(each.wave(self.cache)).to(self.device) for each in examples]
        return waves, [
            torch.tensor(each.units, dtype=torch.long).to(self.device) for each in examples
        ]


def _recomputed(forward: Any, *arguments: Any, **keywords: Any) -> Any:
    # ZeRO-3 empties the weights between uses, which torch's check would take for a change.
    return checkpoint(
        partial(forward, **keywords), *arguments, use_reentrant=False, determinism_check="none"
    )

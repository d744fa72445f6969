"""Training one of the paper's classifiers (section 4.2.3), as a task for the training loop."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from aphasia_dist.settings.severity_recipe import CnnRecipe
from aphasia_dist.severity.cnn import Siamese, TwoChannel
from aphasia_dist.severity.fast_cnn import fast_network
from aphasia_dist.severity.window_file import WindowFile
from aphasia_dist.training.task import Indices, Task

CORE_SECONDS_PER_WINDOW = {
    "siamese-s1": 0.0002,
    "siamese-s2": 0.002,
    "2-channel-s1": 0.0002,
    "2-channel-s2": 0.001,
}


@dataclass
class CnnTask(Task):
    architecture: str
    file: WindowFile
    is_high: NDArray[np.bool_]  # for each window of the file
    train: Indices
    validation: Indices
    recipe: CnnRecipe

    def __post_init__(self) -> None:
        self.batch_size = self.recipe.batch_size
        self.seconds_per_sample = CORE_SECONDS_PER_WINDOW[self.architecture]

    @property
    def training_samples(self) -> int:
        return len(self.train)

    @property
    def validation_samples(self) -> int:
        return len(self.validation)

    @property
    def learning_rate(self) -> float:
        model = Siamese if self.architecture.startswith("siamese") else TwoChannel
        return self.recipe.learning_rate or model.learning_rate

    def open(self, device: torch.device) -> None:
        self.device, self.windows = device, self.file.mapped()

    def network(self) -> nn.Module:
        return fast_network(
            self.architecture, self.file.frames, self.file.units, self.recipe.dropout
        )

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        rate, decay = self.learning_rate, self.recipe.weight_decay
        return torch.optim.Adam(network.parameters(), rate, weight_decay=decay, fused=True)

    def batch(self, indices: Indices) -> tuple[Tensor, Tensor]:
        """(batch, 2, frames, units) windows and their (batch,) labels."""
        chosen = self.train[indices]
        return self._windows(chosen), self._labels(chosen).to(self.device)

    def loss(self, network: nn.Module, batch: tuple[Tensor, Tensor]) -> Tensor:
        windows, labels = batch
        if network.training != (len(labels) > 1):
            network.train(len(labels) > 1)  # a lone window has no batch statistics
        return functional.binary_cross_entropy_with_logits(logits(network, windows), labels)

    def predict(self, network: nn.Module, indices: Indices) -> Tensor:
        return logits(network, self._windows(self.validation[indices]))

    def score(self, predictions: Tensor) -> float:
        """Minus the loss: unlike AUC it exists for one class, and it minds the 0.5 threshold."""
        labels = self._labels(self.validation)
        return -functional.binary_cross_entropy_with_logits(predictions, labels).item()

    def _windows(self, chosen: Indices) -> Tensor:
        return torch.from_numpy(self.windows[chosen]).to(self.device)

    def _labels(self, chosen: Indices) -> Tensor:
        return torch.from_numpy(self.is_high[chosen]).float()


def logits(network: nn.Module, windows: Tensor) -> Tensor:
    """float16 (batch, 2, frames, units) to float32 (batch,), in the precision that is in force."""
    in_bf16 = torch.is_autocast_enabled(windows.device.type)
    return network(windows.to(torch.bfloat16 if in_bf16 else torch.float32)).float()

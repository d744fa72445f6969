"""Training the TDNN-BLSTM on tied states, with a softmax for each corpus (Qin et al., 2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor, nn
from torch.nn import functional

from aphasia_dist.acoustic.hybrid.front_end import centred
from aphasia_dist.acoustic.hybrid.model import DEVIATIONS
from aphasia_dist.acoustic.hybrid.network import CONTEXT, DELAY, Shape, TdnnBlstm
from aphasia_dist.phones.gmm import UNALIGNED
from aphasia_dist.phones.hybrid_data import AlignedPart
from aphasia_dist.training.schedule import warm_then_cosine
from aphasia_dist.training.task import Indices, Task

CHUNK_FRAMES, SHIFT_FRAMES = 150, 30  # each epoch moves a chunk by up to the second
OPEN_PARTS = 200  # each holds three files open, and many systems allow 1,024
WARMUP, WEIGHT_DECAY = 0.05, 0.05
# A few dozen voices could otherwise be learned by heart from their i-vectors.
IVECTOR_NOISE = 0.5


class Batch(NamedTuple):
    features: Tensor  # (chunks, frames + 2 * CONTEXT, 43)
    ivectors: Tensor
    states: Tensor  # (chunks, frames / DELAY)
    tasks: Tensor  # (chunks,)


def chunks_of(parts: Sequence[AlignedPart]) -> Indices:
    """(chunks, 5): part, utterance, its first and stop frames, and the chunk's start within it."""
    rows = []
    for number, each in enumerate(parts):
        spans = zip(pairwise(each.part.first_frames.tolist()), each.is_aligned(), strict=True)
        for utterance, ((first, stop), is_aligned) in enumerate(spans):
            count = max(round((stop - first) / CHUNK_FRAMES), 1) * is_aligned
            middles = ((2 * index + 1) * (stop - first) // (2 * count) for index in range(count))
            rows += [(number, utterance, first, stop, at - CHUNK_FRAMES // 2) for at in middles]
    return np.array(rows, np.int64).reshape(-1, 5)


@dataclass
class HybridTask(Task):
    shape: Shape
    files: Sequence[tuple[Path, Path, Path]]  # of each part: features, states and i-vectors
    tasks: Sequence[int]  # of each part
    front_end: Path
    training: Indices  # as `chunks_of` gives them
    validation: Indices
    batch_size: int
    learning_rate: float
    dropout: float
    secondary_weight: float
    allow_int16: bool

    max_gradient_norm = 1.0
    stretch_steps = 16

    @property
    def training_samples(self) -> int:
        return len(self.training)

    @property
    def validation_samples(self) -> int:
        return len(self.validation)

    def open(self, device: torch.device) -> None:
        self.device, self.deviations = device, load_file(self.front_end)[DEVIATIONS]
        self.mapped = lru_cache(OPEN_PARTS)(
            lambda part: [np.asarray(np.load(path, mmap_mode="r")) for path in self.files[part]]
        )

    def network(self) -> nn.Module:
        return TdnnBlstm(self.shape, self.dropout, allow_int16=self.allow_int16)

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        rate = self.learning_rate
        return torch.optim.AdamW(
            network.parameters(), rate, (0.9, 0.98), 1e-8, WEIGHT_DECAY, fused=True
        )

    def learning_rate_factor(self, progress: float) -> float:
        return warm_then_cosine(progress, WARMUP)

    def batch(self, indices: Indices) -> Batch:
        chunks = self.training[indices]
        chunks[:, 4] += torch.randint(-SHIFT_FRAMES, SHIFT_FRAMES + 1, [len(chunks)]).numpy()
        batch = self._batch(chunks)
        noise = IVECTOR_NOISE * torch.randn_like(batch.ivectors)
        return batch._replace(ivectors=batch.ivectors + noise)

    def loss(self, network: Any, batch: Batch) -> Tensor:
        """Only every third frame is scored; the shifts give the others their turn."""
        hidden = network(batch.features, batch.ivectors, DELAY)
        total = torch.zeros((), device=self.device)
        for task, head in enumerate(network.heads):  # all of them, to keep the workers in step
            own = batch.tasks == task
            weight = self.secondary_weight if task else 1.0
            total = total + weight * _losses(head(hidden[own]), batch.states[own]).sum()
        return total / batch.states.numel()

    def predict(self, network: Any, indices: Indices) -> Tensor:
        """(chunks, 2): the summed loss, and the count of frames."""
        batch = self._batch(self.validation[indices])
        hidden = network(batch.features, batch.ivectors, DELAY)
        # ZeRO-3 fetches ahead the heads that training calls, and fails if one then goes unused.
        logits, *_ = [head(hidden[batch.tasks == task]) for task, head in enumerate(network.heads)]
        losses = _losses(logits, batch.states).view_as(batch.states)
        return torch.stack([losses.sum(1), (batch.states != UNALIGNED).sum(1)], 1)

    def score(self, predictions: Tensor) -> float:
        return -float(predictions[:, 0].sum() / predictions[:, 1].sum())

    def _batch(self, chunks: Indices) -> Batch:
        rows = []
        for part, utterance, first, stop, start in chunks.tolist():
            features, states, ivectors = self.mapped(part)
            frames = np.arange(start - CONTEXT, start + CHUNK_FRAMES + CONTEXT)
            heard = centred(features[first:stop].astype(np.float32)).take(frames, 0, mode="clip")
            scored = frames[CONTEXT:-CONTEXT:DELAY]
            is_inside = (scored >= 0) & (scored < stop - first)
            wanted = np.where(is_inside, states[first:stop].take(scored, mode="clip"), UNALIGNED)
            ivector, task = ivectors[utterance], self.tasks[part]
            rows.append((heard / self.deviations, ivector, wanted.astype(np.int64), task))
        columns = (np.stack(column) for column in zip(*rows, strict=True))
        return Batch._make(torch.from_numpy(each).to(self.device) for each in columns)


def _losses(logits: Tensor, states: Tensor) -> Tensor:
    return functional.cross_entropy(
        logits.flatten(0, 1).float(), states.flatten(), ignore_index=UNALIGNED, reduction="none"
    )

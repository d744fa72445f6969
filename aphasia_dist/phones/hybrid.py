"""`--kind tdnn-blstm`: the paper's hybrid."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from aphasia_dist.acoustic.checkpoint import HYBRID, TIED_STATES
from aphasia_dist.acoustic.hybrid.model import NETWORK
from aphasia_dist.acoustic.hybrid.network import SIZES, Shape
from aphasia_dist.asr.model_folder import WEIGHTS
from aphasia_dist.digests import digest_of
from aphasia_dist.phones.draft import Vocabulary
from aphasia_dist.phones.hybrid_data import IVECTOR_SIZE, HybridData
from aphasia_dist.phones.hybrid_task import HybridTask, chunks_of
from aphasia_dist.phones.kind import Kind, Recipe
from aphasia_dist.settings.recognizer import TrainRecognizerSettings

BATCH_SIZES, LEARNING_RATES = {"full": 64, "small": 32}, {"full": 1e-3, "small": 3e-3}


@dataclass(frozen=True)
class Hybrid(Kind):
    data: HybridData

    @classmethod
    def of(cls, data: HybridData, vocabulary: Vocabulary, size: str, work: Path) -> Self:
        shape = dict(zip(("width", "cells", "projection"), SIZES[size], strict=True))

        def write_network(folder: Path) -> dict[str, Any]:
            shutil.copyfile(data.front_end, folder / WEIGHTS)
            (folder / TIED_STATES).write_bytes(data.tied[0].as_bytes())
            return {"model_type": HYBRID, "shape": shape | {"ivector": IVECTOR_SIZE}}

        draft = vocabulary.draft(work, (data.digest, shape), write_network)
        left_out = [
            each for part in (*data.training, *data.validation) for each in part.unaligned()
        ]
        return cls(draft, digest_of(data.digest, shape), left_out, data)

    def recipe(self, settings: TrainRecognizerSettings) -> Recipe:
        return {
            "batch_size": settings.batch_size or BATCH_SIZES[settings.size],
            "learning_rate": settings.learning_rate or LEARNING_RATES[settings.size],
            "dropout": settings.dropout,
            "secondary_weight": settings.secondary_weight,
            "allow_int16": settings.precision == "auto",
        }

    def task(self, recipe: Recipe) -> HybridTask:
        data, parts = self.data, [*self.data.training, *self.data.validation]
        chunks = chunks_of(parts)
        is_training = chunks[:, 0] < len(data.training)
        return HybridTask(
            Shape(
                **self.draft.config["shape"], states=tuple(len(each.frames) for each in data.tied)
            ),
            [(each.part.path, each.states, each.ivectors) for each in parts],
            [each.task for each in parts],
            data.front_end,
            chunks[is_training],
            chunks[~is_training],
            **recipe,
        )

    def kept(self, learned: dict[str, Tensor]) -> dict[str, Tensor]:
        """Recognition needs only the first corpus's softmax."""
        return {
            NETWORK + name: each
            for name, each in learned.items()
            if name.startswith("heads.0.") or not name.startswith("heads.")
        }

"""What `aphasia train-recognizer` asks of a kind of recognizer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from aphasia_dist.acoustic.checkpoint import Checkpoint
from aphasia_dist.phones.speech import Saying
from aphasia_dist.settings.recognizer import TrainRecognizerSettings
from aphasia_dist.training.task import Task

Recipe = dict[str, Any]  # all that decides a training, besides its data and its length


@dataclass(frozen=True)
class Kind(ABC):
    """Holds what is prepared once, for any number of trainings."""

    draft: Checkpoint  # the model's folder but for what training learns
    digest: str  # of that, and of the data
    left_out: Sequence[Saying]  # whose text could not be laid on their sound

    @abstractmethod
    def recipe(self, settings: TrainRecognizerSettings) -> Recipe:
        """With this kind's defaults filled in."""

    @abstractmethod
    def task(self, recipe: Recipe) -> Task: ...

    def kept(self, learned: dict[str, Tensor]) -> dict[str, Tensor]:
        """What joins the draft's weights."""
        return learned

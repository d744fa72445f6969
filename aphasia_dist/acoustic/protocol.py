"""What extraction asks of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from aphasia_dist.corpus.audio import Samples


@dataclass(frozen=True)
class Frames:
    log_posteriors: Tensor  # (frames, units), float32
    hidden: Sequence[Tensor]  # (frames, width) for the encoder's input and each of its layers
    state_scores: Tensor | None = None  # a hybrid's (frames, tied states), as log likelihoods

    def searched(self) -> NDArray[np.float32]:
        """The scores of the units that its graph has."""
        return (
            (self.log_posteriors if self.state_scores is None else self.state_scores).cpu().numpy()
        )


class AcousticModel(Protocol):
    frame_samples: int  # samples from one frame to the next
    precision: str

    def __call__(self, waves: Sequence[Samples]) -> list[Frames]:
        """Run on utterances of any level. No result may depend on the other utterances."""

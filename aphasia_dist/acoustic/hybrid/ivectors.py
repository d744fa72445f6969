"""An utterance's i-vector (Dehak et al. 2011): its voice and channel in a few numbers."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

# Neighbouring frames tell the same, so few are taken, and as in Kaldi ten count as one.
FRAME_STEP, FRAME_WEIGHT = 3, 0.3


@dataclass(frozen=True)
class IvectorExtractor:
    """A diagonal Gaussian mixture, whose means move within a subspace."""

    log_weights: Tensor  # (components,)
    means: Tensor  # (components, MFCCs)
    variances: Tensor
    loadings: Tensor  # (components, MFCCs, i-vector), in standard deviations

    def __call__(self, mfccs: Tensor) -> Tensor:
        """(frames, MFCCs) to (i-vector,)."""
        counts, offsets = self.statistics(mfccs)
        return torch.linalg.solve(self.precisions(counts), self.projected(offsets))

    def shares(self, mfccs: Tensor) -> Tensor:
        """(frames, components): each one's part in each frame."""
        scaled = self.means / self.variances
        constant = self.log_weights - (self.means * scaled + self.variances.log()).sum(1) / 2
        return (constant + mfccs @ scaled.T - mfccs.square() @ (0.5 / self.variances).T).softmax(1)

    def statistics(self, mfccs: Tensor) -> tuple[Tensor, Tensor]:
        """Each component's count of frames, and their summed offsets from its mean."""
        mfccs = mfccs[::FRAME_STEP]
        shares = self.shares(mfccs) * FRAME_WEIGHT
        counts = shares.sum(0)
        return counts, (shares.T @ mfccs - counts[:, None] * self.means) * self.variances.rsqrt()

    def precisions(self, counts: Tensor) -> Tensor:
        """(..., components) to (..., i-vector, i-vector), of the i-vector's posterior."""
        size = self.loadings.shape[2]
        return torch.eye(size) + (counts @ self._products).unflatten(-1, (size, size))

    def projected(self, offsets: Tensor) -> Tensor:
        return offsets.flatten(-2) @ self.loadings.flatten(0, 1)

    def arrays(self) -> dict[str, Tensor]:
        names = "log_weights", "means", "variances", "loadings"
        return {name: getattr(self, name).contiguous() for name in names}

    @cached_property
    def _products(self) -> Tensor:
        return (self.loadings.mT @ self.loadings).flatten(1)

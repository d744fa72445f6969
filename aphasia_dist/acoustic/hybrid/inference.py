"""A trained TDNN-BLSTM, run on whole utterances."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from aphasia_dist.acoustic.hardware import float_precisions
from aphasia_dist.acoustic.hybrid.network import CONTEXT, DELAY, WINDOWS, Shape, TdnnBlstm, splice
from aphasia_dist.acoustic.protocol import Frames


def usable_precisions(shape: Shape, device: str) -> list[str]:
    """Fastest first."""
    return float_precisions(device)


class PackedTdnnBlstm:
    def __init__(
        self, shape: Shape, weights: Mapping[str, Tensor], device: str, precision: str
    ) -> None:
        self.network = TdnnBlstm(shape).to(device).eval()
        self.network.load_state_dict(weights)
        self.device, self.precision = device, precision

    @torch.no_grad()
    def __call__(
        self, features: Sequence[NDArray[np.float32]], ivectors: NDArray[np.float32]
    ) -> list[Frames]:
        with torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bf16"):
            return [self._run(*each) for each in zip(features, ivectors, strict=True)]

    def _run(self, features: NDArray[np.float32], ivector: NDArray[np.float32]) -> Frames:
        padded = np.pad(features, ((CONTEXT, CONTEXT), (0, 0)), "edge")
        rows = splice(torch.tensor(padded, dtype=torch.float32), WINDOWS[0])
        rows = torch.cat([rows, torch.tensor(ivector).float().expand(len(rows), -1)], 1).to(
            self.device
        )
        for tdnn, window in zip(self.network.tdnns, (1, *WINDOWS[1:]), strict=True):
            rows = tdnn(rows, window)
        hidden = []
        for blstm in self.network.blstms:
            outputs = rows.new_empty(len(rows), 2 * self.network.shape.projection)
            for start in range(min(DELAY, len(rows))):
                outputs[start::DELAY] = blstm(rows[start::DELAY, None])[:, 0]
            hidden.append(outputs.float())
            rows = outputs
        return Frames(self.network.heads[0](rows).float().log_softmax(-1), hidden)

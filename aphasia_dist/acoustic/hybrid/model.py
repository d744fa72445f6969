"""The hybrid as an acoustic model: from samples to the posteriors of states and of phones."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor

from aphasia_dist.acoustic.checkpoint import TIED_STATES, Checkpoint
from aphasia_dist.acoustic.hardware import chosen_precision
from aphasia_dist.acoustic.hybrid.features import FRAME_SAMPLES, MFCCS
from aphasia_dist.acoustic.hybrid.front_end import centred, levelled_features
from aphasia_dist.acoustic.hybrid.inference import PackedTdnnBlstm, usable_precisions
from aphasia_dist.acoustic.hybrid.ivectors import IvectorExtractor
from aphasia_dist.acoustic.hybrid.network import Shape
from aphasia_dist.acoustic.hybrid.tied_states import POSITIONS, TiedStates
from aphasia_dist.acoustic.protocol import Frames
from aphasia_dist.corpus.audio import Samples

NETWORK, IVECTORS, DEVIATIONS = "network.", "ivectors.", "deviations"  # in model.safetensors


class HybridModel:
    frame_samples = FRAME_SAMPLES

    def __init__(self, checkpoint: Checkpoint, device: str, precision: str) -> None:
        """`device` is cpu or cuda. `precision` may be auto."""
        tied = TiedStates.load(checkpoint.folder / TIED_STATES)
        shape = Shape(**checkpoint.config["shape"], states=(len(tied.frames),))
        weights = load_file(checkpoint.folder / "model.safetensors")
        self.precision = chosen_precision(precision, usable_precisions(shape, device), device)
        self.network = PackedTdnnBlstm(shape, named_part(weights, NETWORK), device, self.precision)
        self.extractor = IvectorExtractor(**named_part(weights, IVECTORS))
        self.deviations: NDArray[np.float32] = weights[DEVIATIONS].numpy()
        self.log_priors = torch.from_numpy(tied.log_priors).to(device)
        self.phone_of_state = torch.eye(len(tied.contexts))[tied.sounds // POSITIONS].to(device)

    @torch.inference_mode()
    def __call__(self, waves: Sequence[Samples]) -> list[Frames]:
        features = [levelled_features(wave) for wave in waves]
        ivectors = [self.extractor(torch.from_numpy(each[:, :MFCCS])) for each in features]
        inputs = [centred(each) / self.deviations for each in features]
        return [
            Frames(
                # Section 3.1: a phone's posterior is the sum of its states'.
                (each.log_posteriors.clamp(min=-60).exp() @ self.phone_of_state).log(),
                each.hidden,
                state_scores=each.log_posteriors - self.log_priors,
            )
            for each in self.network(inputs, torch.stack(ivectors).numpy())
        ]


def named_part(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}

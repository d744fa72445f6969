"""The tied triphone states that a hybrid's network tells apart. Imports no torch."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

POSITIONS = 3  # states in a phone's HMM, passed from left to right
# Counts are smoothed, or a state that was never heard, such as laughter's, would seem likeliest.
ADDED_FRAMES, ADDED_VISITS = 50, 15


@dataclass(frozen=True)
class TiedStates:
    contexts: NDArray[np.int16]  # the state for (left unit, unit, right unit, position)
    frames: NDArray[np.int64]  # (states,): in the training alignments
    visits: NDArray[np.int64]  # (states,): runs of those frames

    @cached_property
    def sounds(self) -> NDArray[np.int32]:
        """(states,): the unit times `POSITIONS`, plus the position. No state serves two."""
        sounds = np.zeros(len(self.frames), np.int32)
        sounds[self.contexts] = np.arange(len(self.contexts) * POSITIONS).reshape(-1, 1, POSITIONS)
        return sounds

    @property
    def log_priors(self) -> NDArray[np.float32]:
        frames = self.frames + ADDED_FRAMES
        return np.log(frames / frames.sum()).astype(np.float32)

    @property
    def leaving(self) -> NDArray[np.float64]:
        """(states,): the chance that a frame is a visit's last."""
        return (self.visits + ADDED_VISITS) / (self.frames + ADDED_FRAMES)

    def as_bytes(self) -> bytes:
        return save({"contexts": self.contexts, "frames": self.frames, "visits": self.visits})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_file(path)
        return cls(arrays["contexts"], arrays["frames"], arrays["visits"])

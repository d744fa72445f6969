"""One utterance's weak and strong posteriorgrams, and what else its recognizer saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.pooling import Pooled, pooled_together


class TimedWord(NamedTuple):
    word: str
    first_frame: int
    stop_frame: int


@dataclass(frozen=True)
class Posteriorgrams:
    weak: NDArray[np.float16]  # (frames, units)
    strong: NDArray[np.float16]
    pooled: Pooled
    shifts: NDArray[np.float16]  # (copies, layers, 3, width): of its values, in degraded copies
    frame_seconds: float
    words: Sequence[TimedWord]  # the strong side's best path

    def variation(self) -> NDArray[np.float32]:
        """(frames,): the total variation between the two sides, from 0 to 1."""
        return np.abs(self.weak.astype(np.float32) - self.strong).sum(axis=1) / 2

    def speech(self, pause_units: Sequence[int]) -> NDArray[np.bool_]:
        """(frames,): whether either side calls the frame speech."""
        return is_speech(self.weak, pause_units) | is_speech(self.strong, pause_units)

    def mismatch(self, pause_units: Sequence[int]) -> float | None:
        """The mean variation over speech, if there is any."""
        speech = self.speech(pause_units)
        return float(self.variation()[speech].mean()) if speech.any() else None


def is_speech(scores: NDArray[np.floating], pause_units: Sequence[int]) -> NDArray[np.bool_]:
    """(frames, units) to (frames,): whether the likeliest unit is a speech sound."""
    return ~np.isin(scores.astype(np.float32, copy=False).argmax(axis=1), pause_units)


def sound_begins(units: NDArray[np.integer], pause_units: Sequence[int]) -> NDArray[np.bool_]:
    """(frames,): whether each frame's unit is a speech sound, and not the last frame's."""
    return (np.diff(units, prepend=-1) != 0) & ~np.isin(units, pause_units)


def joined(parts: Sequence[Posteriorgrams]) -> Posteriorgrams:
    """The pieces of one long utterance, end to end."""
    if len(parts) == 1:
        return parts[0]
    offsets = accumulate((len(part.weak) for part in parts), initial=0)
    return Posteriorgrams(
        weak=np.concatenate([part.weak for part in parts]),
        strong=np.concatenate([part.strong for part in parts]),
        pooled=pooled_together([part.pooled for part in parts]),
        shifts=np.concatenate([part.shifts for part in parts]),
        frame_seconds=parts[0].frame_seconds,
        words=[
            TimedWord(word, first + offset, stop + offset)
            for part, offset in zip(parts, offsets, strict=False)
            for word, first, stop in part.words
        ],
    )

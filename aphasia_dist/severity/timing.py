"""Speech rate and pauses, from the times at which the weak side hears sounds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.posteriors.posteriorgrams import sound_begins
from aphasia_dist.severity.speech import Speech

Seconds = NDArray[np.float64]

MIN_PAUSE_SECONDS = 0.5
MIN_SPEECH_SECONDS = 8  # for an estimate, pauses aside
SOUND_SECONDS = 0.08  # the length given to the last sound before a pause


@dataclass(frozen=True)
class Timing:
    """Silence before and after a turn counts nowhere, so cuts between utterances do not matter."""

    gaps: Seconds  # from each sound to the next, within turns
    turns: int
    words: int

    @property
    def sounds(self) -> int:
        return len(self.gaps) + self.turns

    @property
    def pauses(self) -> Seconds:
        return self.gaps[self.gaps >= MIN_PAUSE_SECONDS] - SOUND_SECONDS

    @property
    def total_seconds(self) -> float:
        return float(self.gaps.sum()) + self.turns * SOUND_SECONDS

    @property
    def speech_seconds(self) -> float:
        return self.total_seconds - float(self.pauses.sum())

    def measures(self) -> dict[str, float | None]:
        """What a clinician is shown."""
        total, pauses = self.total_seconds, self.pauses
        return {
            "speech_seconds": self.speech_seconds,
            "words_per_minute": 60 * self.words / total if total else None,
            "pause_share": float(pauses.sum()) / total if total else None,
            "mean_pause_seconds": float(pauses.mean()) if len(pauses) else None,
        }

    def paper_features(self) -> list[float]:
        """Qin et al.'s five duration features, with sounds in place of syllables."""
        if not self.sounds:
            return [0.0] * 5
        pause_seconds, pauses = float(self.pauses.sum()), len(self.pauses)
        return [
            pause_seconds / self.speech_seconds,
            pause_seconds / max(pauses, 1),
            self.speech_seconds / (pauses + self.turns),
            pauses / self.sounds,
            self.sounds / self.total_seconds,
        ]


def timing(speech: Speech) -> Timing:
    turns = [turn for turn in _sound_times(speech) if len(turn)]
    return Timing(
        gaps=np.concatenate([np.empty(0), *(np.diff(turn) for turn in turns)]),
        turns=len(turns),
        words=sum(len(stretch.grams.words) for stretch in speech.stretches),
    )


def _sound_times(speech: Speech) -> Iterator[Seconds]:
    """When each sound begins, for each run of consecutive stretches."""
    turn: list[Seconds] = []
    clock = 0.0
    for stretch in speech.stretches:
        if stretch.pause_before is None and turn:
            yield np.concatenate(turn)
            turn = []
        clock += stretch.pause_before or 0
        units = stretch.grams.weak.astype(np.float32).argmax(axis=1)
        begins = sound_begins(units, speech.pause_units)
        turn.append(clock + np.flatnonzero(begins) * stretch.grams.frame_seconds)
        clock += stretch.end - stretch.start
    if turn:
        yield np.concatenate(turn)

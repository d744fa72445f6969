"""How much each frame speaks for a transcript, against speech that could be anything.

CTC marks each sound with a spike. A transcript explains a spike as its next unit, as that unit
misheard, or as an extra sound; it may also pass a unit that was not heard at all. Every score is
the logarithm of a likelihood ratio, so silence scores 0 and a match scores more.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.alignment.sounds import Sounds
from aphasia_dist.posteriors.posteriorgrams import sound_begins

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

# Chosen on training people of speechocean762, the least intelligible among them.
TEMPERATURE = 2.0  # networks are too sure of what they mishear
HEARD, MISHEARD, UNHEARD = 0.6, 0.25, 0.1
UNHEARD_IN_SILENCE = 0.01
EXTRA_IN_WORD, EXTRA_BETWEEN_WORDS, UNTRANSCRIBED, UNSPELLED = 0.2, 0.3, 0.4, 0.6
WAIT_IN_WORD, WAIT_BETWEEN_WORDS = 4.0, 1.0  # nats a second
LONG_PAUSE_SECONDS = 2  # a longer wait between words costs no more
LEVEL_SECONDS = 0.1
CHUNK_FRAMES = 5_000


class Place(IntEnum):
    """Where in a transcript the speaker is, between one unit and the next."""

    IN_WORD = 0
    BETWEEN_WORDS = 1
    IN_UNSPELLED_WORD = 2  # such as `xxx` or a number
    BETWEEN_UTTERANCES = 3


class Evidence:
    def __init__(self, sounds: Sounds, pause_units: Sequence[int]) -> None:
        self.sounds, self.pause_units = sounds, list(pause_units)
        self.frames, self.frame_seconds = len(sounds.decibels), sounds.frame_seconds
        best = sounds.log_posteriors.argmax(axis=1)
        is_sound = ~np.isin(best, self.pause_units)
        self.spikes = np.flatnonzero(sound_begins(best, self.pause_units))
        self.spike_units = best[self.spikes]
        self.loudness = self._loudness()
        reach = self.frames_in(LONG_PAUSE_SECONDS / 2)
        self.is_near_sound = _smoothed(is_sound, 2 * reach + 1) > 0

        chunks = range(0, self.frames, CHUNK_FRAMES)
        counts = np.zeros(sounds.log_posteriors.shape[1], np.float32)
        for first in chunks:
            counts += self.onsets(first, first + CHUNK_FRAMES).sum(axis=0)
        # A short recording says little of how common a unit is.
        counts += 100 / len(counts)
        self.prior = counts / counts.sum()

    def frames_in(self, seconds: float) -> int:
        return round(seconds / self.frame_seconds)

    def onsets(self, first: int, stop: int) -> Floats:
        """(frames, units): the probability that a unit begins at each frame."""
        rows = self.sounds.log_posteriors[max(first - 1, 0) : stop].astype(np.float32)
        rows = np.exp(rows / np.float32(TEMPERATURE))
        rows /= rows.sum(axis=1, keepdims=True)
        rows[:, self.pause_units] = 0
        if first == 0:
            rows = np.concatenate([np.zeros_like(rows[:1]), rows])
        return rows[1:] * (1 - rows[:-1])

    def scores(self, first: int, stop: int) -> tuple[Floats, Floats]:
        """For passing each unit, (frames, units), and for staying at each place, (frames, 4)."""
        onsets = self.onsets(first, stop)
        some = onsets.sum(axis=1, keepdims=True).clip(0, 1)
        unheard = UNHEARD_IN_SILENCE + UNHEARD * self.loudness[first:stop, None]
        passing = HEARD * onsets / self.prior + MISHEARD * some + unheard * (1 - some)
        extra = np.array([EXTRA_IN_WORD, EXTRA_BETWEEN_WORDS, UNSPELLED, UNTRANSCRIBED], np.float32)
        staying = np.log(1 - some + some * extra)
        staying[:, Place.IN_WORD] -= WAIT_IN_WORD * self.frame_seconds
        wait = WAIT_BETWEEN_WORDS * self.frame_seconds * self.is_near_sound[first:stop, None]
        staying[:, [Place.BETWEEN_WORDS, Place.IN_UNSPELLED_WORD]] -= wait
        return np.log(passing, dtype=np.float32), staying

    def passing_at(self, frames: Indices, units: Indices) -> Floats:
        """The score for passing each of `units` at its frame. `frames` rise."""
        runs = np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames // CHUNK_FRAMES)) + 1)
        scores = np.zeros(len(frames), np.float32)
        for run in filter(len, runs):
            first, last = frames[run[0]], frames[run[-1]]
            scores[run] = self.scores(first, last + 1)[0][frames[run] - first, units[run]]
        return scores

    def perfect_score(self, units: Indices) -> float:
        """The mean score for passing `units`, if the network were sure of each."""
        return max(float(np.log(HEARD / self.prior[units]).sum()) / max(len(units), 1), 1.0)

    def _loudness(self) -> Floats:
        """From 0 at the level of the pauses to 1 at that of speech."""
        level = _smoothed(self.sounds.decibels, max(self.frames_in(LEVEL_SECONDS), 1))
        if not len(self.spikes):
            return np.zeros_like(level)
        speech = np.median(level[self.spikes])
        quiet = np.clip(np.quantile(level, 0.1), speech - 30, speech - 6)
        return np.clip((level - quiet) / (speech - quiet), 0, 1) ** 2


def _smoothed(values: NDArray[np.generic], width: int) -> Floats:
    padded = np.pad(values.astype(np.float32), (width // 2, (width - 1) // 2), mode="edge")
    return np.convolve(padded, np.full(width, 1 / width, np.float32), "valid")

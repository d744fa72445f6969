"""Cutting a recording that has no transcript into stretches like utterances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FRAME_SECONDS = 0.03
MIN_PAUSE_SECONDS = 0.6  # a shorter pause stays inside a stretch
MARGIN_SECONDS = 0.5
MIN_VOICE_SECONDS = 0.15
MAX_STRETCH_SECONDS = 12
SPEECH_LEVEL = 3000  # of the loud frames, in 16-bit steps: the detector expects an ordinary level


@dataclass(frozen=True)
class Activity:
    """Of a recording's frames of `FRAME_SECONDS`."""

    voiced: NDArray[np.int64]  # the numbers of those in which the detector heard a voice
    levels: NDArray[np.float32]  # of all
    seconds: float


def voice_activity(samples: NDArray[np.float32], sample_rate: int) -> Activity:
    from pocketsphinx import Vad  # WebRTC's detector

    size, seconds = round(FRAME_SECONDS * sample_rate), len(samples) / sample_rate
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    levels = np.nan_to_num(np.sqrt(np.einsum("ij,ij->i", frames, frames) / size), posinf=0)
    if not levels.any():
        return Activity(np.empty(0, np.int64), levels, seconds)
    gain = SPEECH_LEVEL / np.quantile(levels[levels > 0], 0.97)
    detector = Vad(Vad.STRICT, sample_rate, FRAME_SECONDS)
    coded = (np.nan_to_num(frame * gain).clip(-32768, 32767).astype(np.int16) for frame in frames)
    voiced = np.flatnonzero([detector.is_speech(frame.tobytes()) for frame in coded])
    return Activity(voiced, levels, seconds)


def voiced_spans(samples: NDArray[np.float32], sample_rate: int) -> list[tuple[float, float]]:
    """Start and end in seconds, with a margin. It may pass noise, in which no words are heard."""
    return spans_of(voice_activity(samples, sample_rate))


def spans_of(activity: Activity) -> list[tuple[float, float]]:
    voiced, levels = activity.voiced, activity.levels
    runs = np.split(voiced, np.flatnonzero(np.diff(voiced) * FRAME_SECONDS > MIN_PAUSE_SECONDS) + 1)
    runs = [part for run in runs for part in _shortened(run, levels)]
    kept = [run for run in runs if len(run) * FRAME_SECONDS >= MIN_VOICE_SECONDS]
    starts = np.array([run[0] for run in kept]) * FRAME_SECONDS
    ends = np.array([run[-1] + 1 for run in kept]) * FRAME_SECONDS
    # Neighbours share the pause between them.
    borders = np.concatenate([[0], (ends[:-1] + starts[1:]) / 2, [activity.seconds]])
    starts = np.maximum(starts - MARGIN_SECONDS, borders[:-1]).round(3)
    ends = np.minimum(ends + MARGIN_SECONDS, borders[1:]).round(3)
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _shortened(run: NDArray[np.int64], levels: NDArray[np.float32]) -> list[NDArray[np.int64]]:
    """`run`, split where it is quietest until no part is too long."""
    longest, quiet = round(MAX_STRETCH_SECONDS / FRAME_SECONDS), 10
    parts = []
    while len(run) and run[-1] - run[0] > longest:
        first = run[0] + longest // 6
        loudness = np.convolve(levels[first : run[0] + longest * 5 // 6], np.ones(quiet), "valid")
        position = np.searchsorted(run, first + loudness.argmin() + quiet // 2)
        parts.append(run[:position])
        run = run[position:]
    return [*parts, run]

"""A recording's speech in phrases, each short enough to be one person's."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.corpus.voice_activity import FRAME_SECONDS, Activity

Frames = NDArray[np.int64]  # numbers of the voice detector's frames

MIN_FRAMES = round(0.15 / FRAME_SECONDS)
MAX_FRAMES = round(2.0 / FRAME_SECONDS)
EDGE_FRAMES = round(0.5 / FRAME_SECONDS)  # a long phrase is not cut this near its ends
PAUSE_FRAMES = round(0.2 / FRAME_SECONDS)
# The encoder finds all short sounds alike, whoever makes them.
ALONE_FRAMES, POOL_FRAMES = round(0.9 / FRAME_SECONDS), round(1.3 / FRAME_SECONDS)
FAINT_DECIBELS = 30  # below the loudest frame within a second


def phrases_of(activity: Activity) -> list[Frames]:
    levels, voiced = activity.levels, activity.voiced
    if not len(voiced):
        return []
    reach = round(0.5 / FRAME_SECONDS)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(levels, reach), 2 * reach + 1)
    # The detector holds on into a pause, where there is only the room to hear.
    voiced = voiced[levels[voiced] > around.max(1)[voiced] * 10 ** (-FAINT_DECIBELS / 20)]
    runs = np.split(voiced, np.flatnonzero(np.diff(voiced) > PAUSE_FRAMES) + 1)
    quiet = np.convolve(np.pad(levels, 2), np.ones(4), "valid")  # about each frame's start
    return [part for run in runs if len(run) >= MIN_FRAMES for part in _parts(run, quiet)]


def probes_of(phrases: Sequence[Frames]) -> list[list[int]]:
    """The phrases in groups long enough to tell a voice by: a long one, or short ones in a row."""
    probes, pool = [], []
    for number, phrase in enumerate(phrases):
        if len(phrase) >= ALONE_FRAMES:
            probes.append([number])
            continue
        pool.append(number)
        if sum(len(phrases[each]) for each in pool) >= POOL_FRAMES:
            probes.append(pool)
            pool = []
    return probes


def _parts(run: Frames, quiet: NDArray[np.floating]) -> Iterator[Frames]:
    while len(run) > MAX_FRAMES:
        places = np.arange(EDGE_FRAMES, min(MAX_FRAMES, len(run) - EDGE_FRAMES))
        cut = places[(quiet[run[places]] / (run[places] - run[places - 1]) ** 2).argmin()]
        yield run[:cut]
        run = run[cut:]
    yield run

"""From each frame's voice to spans, cut within each turn as a recording of one voice is."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from aphasia_dist.corpus.voice_activity import FRAME_SECONDS, Activity, spans_of
from aphasia_dist.diarization.grouping import Labels
from aphasia_dist.diarization.job import Span
from aphasia_dist.diarization.phrases import PAUSE_FRAMES, Frames

MAX_PAUSE_SECONDS = 2  # beyond it, the speaker may be waiting for the other


def spans_by_voice(activity: Activity, frames: Frames, labels: Labels) -> list[Span]:
    """`labels` are those of `frames`. Two turns share the pause between them."""
    if not len(frames):
        return []
    changes = np.flatnonzero(np.diff(labels)) + 1
    gaps = np.diff(frames, prepend=frames[0])
    gaps[changes] = 0
    pauses = np.minimum(gaps * FRAME_SECONDS, MAX_PAUSE_SECONDS) * (gaps > PAUSE_FRAMES)
    borders = [0, *(frames[changes - 1] + 1 + frames[changes]) // 2, len(activity.levels) + 1]
    middles = (frames + 0.5) * FRAME_SECONDS
    spans, numbers = [], dict[int, int]()
    for label, turn in zip(labels[[0, *changes]], pairwise(borders), strict=True):
        own = replace(activity, voiced=activity.voiced[slice(*activity.voiced.searchsorted(turn))])
        first, last = (round(float(each * FRAME_SECONDS), 3) for each in turn)
        for start, end in spans_of(own):
            start, end = max(start, first), min(end, last)
            within = pauses[slice(*middles.searchsorted([start, end]))]
            voice = numbers.setdefault(label, len(numbers) + 1)
            spans.append(Span(start, end, voice, len(within) * FRAME_SECONDS, float(within.sum())))
    return spans

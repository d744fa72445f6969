"""Giving each frame of speech to one of the voices that were found.

The encoder judges a whole phrase. A Gaussian of each voice's cepstra, fitted to this recording,
judges single frames: it places short words, and a change of speaker in mid-phrase.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.corpus.voice_activity import FRAME_SECONDS
from aphasia_dist.diarization.grouping import Labels, Vectors
from aphasia_dist.diarization.phrases import Frames

Values = NDArray[np.floating]

CEPSTRA = 20
POOLED_FRAMES = 100  # a voice's covariance starts from the recording's, with this weight
# Evidence for each frame, and the costs of a change of voice, in the same units.
COSINE_WEIGHT, CEPSTRA_WEIGHT, MAX_FRAME_ODDS = 2.0, 0.25, 6.0
PAUSE_COST, SPEECH_COST = 2.0, 7.0
FULL_PAUSE_SECONDS = 0.3


def cepstra(power: Values) -> Values:
    """One phrase's (frames, bands) to (frames, CEPSTRA), whatever its level."""
    bands = power.shape[1]
    cosines = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(1, CEPSTRA + 1)))
    return np.log(power / (power.mean() + 1e-30) + 1e-4) @ cosines


def assign(
    phrases: Sequence[Frames], vectors: Vectors, centres: Vectors, rows: Values, levels: Values
) -> Labels:
    """A label for each of the phrases' frames, whose cepstra are `rows`.

    `vectors` are the phrases', `centres` the voices', and `levels` those of all frames.
    """
    cosines = vectors @ centres.T / np.linalg.norm(centres, axis=1)
    by_phrase = COSINE_WEIGHT * np.repeat(cosines, [len(each) for each in phrases], axis=0)
    costs = _change_costs(phrases, levels)
    labels = _best_path(by_phrase, costs)
    for _ in range(2):
        by_frame = _log_odds(rows, labels, len(centres))
        labels = _best_path(by_phrase + CEPSTRA_WEIGHT * by_frame, costs)
    return labels


def _change_costs(phrases: Sequence[Frames], levels: Values) -> Values:
    """Of a change just before each frame: least after a pause, and most in a loud sound."""
    frames = np.concatenate(phrases)
    pauses = (np.diff(frames, prepend=frames[0] - 1) - 1) * FRAME_SECONDS
    peaks = np.concatenate([np.full(len(each), levels[each].max()) for each in phrases])
    loudness = np.sqrt(np.minimum(levels[frames], levels[frames - 1]) / peaks)
    brevity = np.clip(1 - pauses / FULL_PAUSE_SECONDS, 0, 1)
    return PAUSE_COST + (SPEECH_COST - PAUSE_COST) * brevity * (0.5 + loudness)


def _log_odds(rows: Values, labels: Labels, voices: int) -> Values:
    """(frames, voices): against the likeliest voice, and bounded, since one frame proves little."""
    pooled = np.cov(rows.T) + 1e-3 * np.eye(CEPSTRA)
    scores = np.full((len(rows), voices), -np.inf)
    for voice in np.unique(labels):
        own = rows[labels == voice]
        mean = own.mean(0)
        scatter = (own - mean).T @ (own - mean) + POOLED_FRAMES * pooled
        root = np.linalg.cholesky(scatter / (len(own) + POOLED_FRAMES))
        distances = np.square((rows - mean) @ np.linalg.inv(root).T).sum(1)
        scores[:, voice] = -distances / 2 - np.log(root.diagonal()).sum()
    return np.maximum(scores - scores.max(1, keepdims=True), -MAX_FRAME_ODDS)


def _best_path(scores: Values, costs: Values) -> Labels:
    """Viterbi's. On so few states, lists are faster than arrays."""
    totals, steps = [0.0] * scores.shape[1], []
    for row, cost in zip(scores.tolist(), costs.tolist(), strict=True):
        changed = max(totals) - cost
        steps.append((totals, changed))
        totals = [max(total, changed) + score for total, score in zip(totals, row, strict=True)]
    label, path = totals.index(max(totals)), []
    for totals, changed in reversed(steps):
        path.append(label)
        if totals[label] < changed:
            label = totals.index(max(totals))
    return np.array(path[::-1])

"""What is done to speech around Kaldi's features, alike in training and in use."""

import numpy as np
from numpy.typing import NDArray

from aphasia_dist.acoustic.hybrid.features import speech_features
from aphasia_dist.corpus.audio import Samples, at_full_scale

DITHER = 2 / 32_768  # digital silence would otherwise lie far from all that a microphone gives


def levelled_features(wave: Samples) -> NDArray[np.float32]:
    """(frames, 43), the same at any recording level and on every call."""
    noise = np.random.default_rng(0).standard_normal(len(wave), np.float32)
    return speech_features(at_full_scale(wave) + np.float32(DITHER) * noise)


def centred(features: NDArray[np.floating]) -> NDArray[np.float32]:
    """Without the utterance's mean, which is mostly its microphone and room."""
    return features - features.mean(0, np.float32)

"""Resemblyzer's voice encoder (GE2E; Wan et al. 2018): a stretch of speech in, a direction out."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load
from torch import nn

from aphasia_dist.acoustic.whisper.spectrogram import HOP_SAMPLES, WINDOW_SAMPLES, mel_filters
from aphasia_dist.corpus.audio import Samples
from aphasia_dist.diarization.weights import BANDS, LAYERS, WIDTH

Rows = NDArray[np.float32]

MEAN_POWER = 0.03  # it hears power and not its logarithm, so the level matters


class VoiceEncoder(nn.Module):
    def __init__(self, weights: bytes) -> None:
        super().__init__()
        self.lstm = nn.LSTM(BANDS, WIDTH, LAYERS, batch_first=True)
        self.linear = nn.Linear(WIDTH, WIDTH)
        self.load_state_dict(load(weights))

    @torch.inference_mode()
    def forward(self, stretches: Sequence[Rows]) -> Rows:
        """Spectrograms (..., bands) of any lengths to unit vectors (stretches, width)."""
        powers = [torch.from_numpy(each).flatten(0, -2) for each in stretches]
        levelled = [each / each.mean().clamp(min=1e-30) * MEAN_POWER for each in powers]
        states, _ = self.lstm(nn.utils.rnn.pad_sequence(levelled, batch_first=True))
        vectors = self.linear(states[range(len(powers)), [len(each) - 1 for each in powers]])
        return nn.functional.normalize(vectors.relu()).numpy()


def mel_power(wave: Samples) -> Rows:
    """(frames, bands), a frame for each whole 10 ms."""
    samples = torch.from_numpy(np.nan_to_num(wave, posinf=0, neginf=0))
    window = torch.hann_window(WINDOW_SAMPLES)
    spectrum = torch.stft(
        samples,
        WINDOW_SAMPLES,
        HOP_SAMPLES,
        window=window,
        pad_mode="constant",
        return_complex=True,
    ).T[:-1]
    return ((spectrum.real.square() + spectrum.imag.square()) @ mel_filters(BANDS)).numpy()

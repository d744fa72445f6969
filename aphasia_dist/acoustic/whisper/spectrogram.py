"""Whisper's log-mel spectrogram, for utterances of unequal length."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from aphasia_dist.corpus.audio import SAMPLE_RATE

WINDOW_SAMPLES, HOP_SAMPLES = 400, 160
FULL_FRAMES = 3000  # the 30 s that stock checkpoints expect
TRAILING_FRAMES = 20  # of silence after an unpadded utterance, which tells that it has ended
FRAME_MULTIPLE = 32  # oneDNN compiles its kernels for each length that it meets


def log_mel(waves: Sequence[Tensor], bands: int, is_padded: bool) -> tuple[Tensor, Tensor]:
    """(utterances, frames, bands), 0 after each one's even count of frames; and those counts."""
    samples = torch.tensor([len(wave) for wave in waves])
    heard = ((samples // HOP_SAMPLES + TRAILING_FRAMES) // 2 * 2).clamp(max=FULL_FRAMES)
    size = min(int(heard.max() + -heard.max() % FRAME_MULTIPLE), FULL_FRAMES)
    device = waves[0].device
    audio = torch.zeros(len(waves), size * HOP_SAMPLES, device=device)
    for row, wave in zip(audio, waves, strict=True):
        row[: len(wave)] = wave
    with torch.autocast(device.type, enabled=False):
        window = torch.hann_window(WINDOW_SAMPLES, device=device)
        spectrum = torch.stft(
            audio, WINDOW_SAMPLES, HOP_SAMPLES, window=window, return_complex=True
        )
        spectrum = spectrum.mT[:, :-1]
        power = spectrum.real.square() + spectrum.imag.square()
        levels = (power @ mel_filters(bands).to(device)).clamp_(min=1e-10).log10_()
    if is_padded:  # the spectrum of the padding is known, and need not be computed
        levels = torch.nn.functional.pad(levels, (0, 0, 0, FULL_FRAMES - size), value=-10)
        heard = torch.full_like(heard, FULL_FRAMES)
    levels = (levels.maximum(levels.amax((1, 2), keepdim=True) - 8) + 4) / 4
    is_past = torch.arange(levels.shape[1]) >= heard[:, None]
    return levels.masked_fill_(is_past[:, :, None].to(device), 0), heard


@cache
def mel_filters(bands: int) -> Tensor:
    """(frequencies, bands): triangles of equal area on Slaney's scale, linear below 1 kHz."""
    step = torch.tensor(6.4, dtype=torch.double).log() / 27
    top = 15 + float(torch.tensor(SAMPLE_RATE / 2000, dtype=torch.double).log() / step)
    mels = torch.linspace(0, top, bands + 2, dtype=torch.double)
    corners = torch.where(mels < 15, mels * 200 / 3, 1000 * (step * (mels - 15)).exp())
    low, centre, high = corners[:-2], corners[1:-1], corners[2:]
    hertz = torch.linspace(0, SAMPLE_RATE / 2, WINDOW_SAMPLES // 2 + 1)[:, None]
    triangles = torch.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return (triangles.clamp(min=0) * 2 / (high - low)).float()

"""The hybrid recognizer's input: Kaldi's high-resolution MFCCs and its three pitch features.

kaldi-native-fbank takes samples one Python number at a time, which costs as much as Kaldi's MFCCs.
So its window and mel banks are applied here to all frames at once, and its pitch tracker is handed
the samples after Kaldi's downsampling.
"""

from functools import cache

import kaldi_native_fbank as knf
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples

Floats = NDArray[np.float32]

FRAME_SAMPLES = 160
MFCCS = 40
FEATURES = 43
FULL_SCALE = 32768  # Kaldi reads 16-bit samples as they are
WINDOW_SAMPLES, FFT_SAMPLES = 400, 512
PREEMPHASIS, LIFTER = 0.97, 22
CACHED_FRAMES = 64
PITCH_RATE, PITCH_CUTOFF_HZ = 4000, 1000
SHORTEST_TRACKED = 10 * FRAME_SAMPLES


def speech_features(wave: Samples) -> Floats:
    """(frames, FEATURES), a frame for each 10 ms. Deterministic: the caller adds any dither."""
    scaled = np.asarray(wave, np.float32) * FULL_SCALE
    frames = (len(scaled) + FRAME_SAMPLES // 2) // FRAME_SAMPLES
    if not frames:
        return np.empty((0, FEATURES), np.float32)
    return np.hstack([_mfccs(scaled, frames), _pitch(scaled)[:frames]])


def _mfccs(scaled: Samples, frames: int) -> Floats:
    taper, banks, cosines = _tables()
    margin = (WINDOW_SAMPLES - FRAME_SAMPLES) // 2
    padded = np.pad(scaled, (margin, margin + FRAME_SAMPLES), "symmetric")
    windows = sliding_window_view(padded, WINDOW_SAMPLES)[::FRAME_SAMPLES][:frames]
    energies = []
    for start in range(0, frames, CACHED_FRAMES):
        block = windows[start : start + CACHED_FRAMES]
        block = block - block.mean(1, keepdims=True)
        # The first sample goes without pre-emphasis, since the taper is zero there.
        block[:, 1:] -= PREEMPHASIS * block[:, :-1]
        spectrum = np.fft.rfft(block * taper, FFT_SAMPLES)
        energies.append((spectrum.real**2 + spectrum.imag**2) @ banks)
    return np.log(np.maximum(np.concatenate(energies), np.finfo(np.float32).eps)) @ cosines


@cache
def _tables() -> tuple[Floats, Floats, Floats]:
    """The window, the mel banks of `mfcc_hires.conf`, and a DCT that includes the lifter."""
    framing, mel = knf.FrameExtractionOptions(), knf.MelBanksOptions()
    mel.num_bins, mel.low_freq, mel.high_freq = MFCCS, 20, -400
    orders = np.arange(MFCCS)
    cosines = np.cos(np.outer(orders + 0.5, orders) * np.pi / MFCCS)
    cosines *= (1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER)) / np.linalg.norm(cosines, axis=0)
    taper = np.array(knf.FeatureWindowFunction(framing).window, np.float32)
    return taper, knf.MelBanks(mel, framing).get_matrix().T.copy(), cosines.astype(np.float32)


def _pitch(scaled: Samples) -> Floats:
    """At least as many frames as the MFCCs have."""
    # The tracker gives no frame for the shortest waves, and corrupts its heap on some others.
    padded = np.pad(scaled, (0, max(0, SHORTEST_TRACKED - len(scaled))))
    # At half the rate, the tracker's own low-pass filter changes nothing.
    tracking = knf.PitchExtractionOptions(
        samp_freq=PITCH_RATE, lowpass_cutoff=PITCH_RATE / 2 - 1e-3, snip_edges=False
    )
    processing = knf.ProcessPitchOptions(delta_pitch_noise_stddev=0)
    return knf.compute_and_process_kaldi_pitch(tracking, processing, _downsampled(padded).tolist())


def _downsampled(scaled: Samples) -> Samples:
    """Kaldi's filter: a sinc up to its first zeros, under a Hann window."""
    reach = SAMPLE_RATE // (2 * PITCH_CUTOFF_HZ)
    taps = np.sinc(np.linspace(-1, 1, 2 * reach + 1)) * np.hanning(2 * reach + 1) / reach
    windows = sliding_window_view(np.pad(scaled, reach), len(taps))[:: SAMPLE_RATE // PITCH_RATE]
    return np.einsum("ij,j->i", windows, taps.astype(np.float32))

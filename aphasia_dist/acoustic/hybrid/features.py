"""The hybrid recognizer's input: Kaldi's high-resolution MFCCs and its three pitch features."""

import kaldi_native_fbank as knf
import numpy as np
from numpy.typing import NDArray

from aphasia_dist.corpus.audio import SAMPLE_RATE, Samples

FRAME_SAMPLES = 160
MFCCS = 40
FEATURES = 43
FULL_SCALE = 32768  # Kaldi reads 16-bit samples as they are
SHORTEST_TRACKED = 10 * FRAME_SAMPLES


def speech_features(wave: Samples) -> NDArray[np.float32]:
    """(frames, FEATURES), a frame for each 10 ms. Deterministic: the caller adds any dither."""
    scaled = np.asarray(wave, np.float32) * FULL_SCALE
    mfccs = _mfccs(scaled)
    features = np.zeros((len(mfccs), FEATURES), np.float32)
    features[:, :MFCCS] = mfccs
    pitch = _pitch(scaled)[: len(mfccs)]
    if len(pitch):
        features[: len(pitch), MFCCS:] = pitch
        features[len(pitch) :, MFCCS:] = pitch[-1]
    return features


def _mfccs(scaled: Samples) -> NDArray[np.float32]:
    options = knf.MfccOptions()
    options.frame_opts.dither, options.frame_opts.snip_edges = 0, False
    options.mel_opts.num_bins = options.num_ceps = MFCCS
    options.mel_opts.low_freq, options.mel_opts.high_freq = 20, -400
    options.use_energy = False
    extractor = knf.OnlineMfcc(options)
    extractor.accept_waveform(SAMPLE_RATE, scaled.tolist())
    extractor.input_finished()
    return np.array([extractor.get_frame(index) for index in range(extractor.num_frames_ready)])


def _pitch(scaled: Samples) -> NDArray[np.float32]:
    # The tracker gives no frame for the shortest waves, and corrupts its heap on some others.
    padded = np.pad(scaled, (0, max(0, SHORTEST_TRACKED - len(scaled))))
    tracking = knf.PitchExtractionOptions(snip_edges=False)
    processing = knf.ProcessPitchOptions(delta_pitch_noise_stddev=0)
    return knf.compute_and_process_kaldi_pitch(tracking, processing, padded.tolist())

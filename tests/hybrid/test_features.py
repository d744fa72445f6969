import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from aphasia_dist.acoustic.hybrid.features import FEATURES, FRAME_SAMPLES, MFCCS, speech_features
from benchmarks.kaldi_features import kaldi_features, write_waves


def test_features_are_those_of_kaldis_programs(kaldi, speech, tmp_path):
    waves = [speech[:64_000], speech[8_000:24_079], speech[8_000:24_080], np.zeros(3_200)]
    waves = write_waves(waves, tmp_path)
    ours, theirs = [speech_features(wave) for wave in waves], kaldi_features(tmp_path)
    assert [each.shape for each in ours] == [each.shape for each in theirs]
    errors = np.abs(np.concatenate(ours) - np.concatenate(theirs))
    assert errors[:, :MFCCS].max() < 0.02  # of values up to 100
    # Where two lags all but tie, rounding picks the neighbour, which is 0.5% away.
    assert np.quantile(errors[:, MFCCS:], 0.9) < 1e-3
    assert errors[:, MFCCS:].max() < 0.05


@pytest.mark.parametrize("level", [0, 0.3])
def test_short_waves_have_a_frame_for_each_10_ms(level):
    noise = np.random.default_rng(0).uniform(-level, level, 2_000).astype(np.float32)
    for samples in range(0, len(noise), 13):  # the library alone crashes from 456 to 730
        features = speech_features(noise[:samples])
        assert features.shape == ((samples + FRAME_SAMPLES // 2) // FRAME_SAMPLES, FEATURES)
        assert features.dtype == np.float32
        assert np.isfinite(features).all()


def test_threads_give_the_same_features_every_time(speech):
    waves = [speech[start : start + 16_000] for start in range(0, 32_000, 4_000)]
    with ThreadPoolExecutor(4) as pool:
        for wave, features in zip(waves, pool.map(speech_features, waves), strict=True):
            np.testing.assert_array_equal(features, speech_features(wave))


def test_features_need_no_torch():
    check = "import sys, aphasia_dist.acoustic.hybrid.features; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)

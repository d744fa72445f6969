import librosa
import numpy as np
import pytest

from aphasia_dist.diarization import weights
from aphasia_dist.diarization.encoder import mel_power
from aphasia_dist.problems import UserError


@pytest.mark.slow
def test_the_spectrogram_is_the_one_that_the_encoder_learned_on(speech):
    wave = speech[:32_000]
    expected = librosa.feature.melspectrogram(
        y=wave, sr=16_000, n_fft=400, hop_length=160, n_mels=40
    )
    np.testing.assert_allclose(mel_power(wave), expected.T[:-1], rtol=1e-3, atol=1e-6)


def test_with_no_network_the_refusal_names_the_ways_out(tmp_path, monkeypatch):
    monkeypatch.setenv("APHASIA_CACHE", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(UserError, match=r"prefetch.*--voice-model.*--voices 1"):
        weights.encoder_weights()
    assert not (tmp_path / weights.CACHED_WEIGHTS).exists()


def test_other_weights_are_refused(tmp_path):
    (tmp_path / "pretrained.pt").write_bytes(b"another model")
    with pytest.raises(UserError, match=r"is not the pretrained\.pt"):
        weights.encoder_weights(tmp_path)


@pytest.mark.slow
def test_a_users_copy_gives_the_same_weights(tmp_path, monkeypatch):
    expected = weights.encoder_weights().read_bytes()
    (tmp_path / "pretrained.pt").write_bytes(weights._downloaded())
    monkeypatch.setenv("APHASIA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert weights.encoder_weights(tmp_path).read_bytes() == expected

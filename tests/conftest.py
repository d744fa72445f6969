import os
from pathlib import Path

import av
import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, settings

from aphasia_dist.corpus.audio import read_audio
from aphasia_dist.posteriors.kaldi import kaldi_folder
from aphasia_dist.problems import UserError
from benchmarks.untrained import LETTERS, save_wav2vec2

ROOT = Path(__file__).parent.parent
CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "libmp3lame", ".opus": "libopus"}
CODECS |= dict.fromkeys([".mp4", ".mov", ".m4a"], "aac")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and reference cases beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def example_corpus():
    return ROOT / "examples" / "corpus"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("APHASIA_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("APHASIA_KEY_FILE", str(tmp_path_factory.mktemp("key") / "people.key"))
        patch.setenv("APHASIA_REGISTRY", str(tmp_path_factory.mktemp("registry")))
        yield


@pytest.fixture(scope="session")
def kaldi():
    try:
        return kaldi_folder()
    except UserError:
        if os.environ.get("CI"):
            raise
        pytest.skip("Kaldi is not installed: run `make kaldi`")


@pytest.fixture(scope="session")
def save_network(tmp_path_factory):
    """Save a small untrained CTC model with letters as units, as Transformers saves any."""

    def save_network(family="Wav2Vec2", units=LETTERS, seed=0, **changes):
        sizes = {"hidden_size": 256, "intermediate_size": 256, "num_attention_heads": 4}
        sizes |= {"conv_dim": [256] * 7, "num_hidden_layers": 1}
        torch.manual_seed(seed)
        return save_wav2vec2(tmp_path_factory.mktemp("network"), family, units, **sizes | changes)

    return save_network


@pytest.fixture(scope="session")
def small_recognizer(save_network, tmp_path_factory):
    """Settings of a recognizer that is quick, and hears nonsense."""
    text = tmp_path_factory.mktemp("language") / "text.txt"
    text.write_text("a quick fox jumps\nthe lazy dog sleeps\nwe go by the wood\n")
    return {"recognizer": str(save_network()), "lm_text": text}


@pytest.fixture(scope="session")
def write_media():
    """Encode samples, (channels, time) or (time,), in the format that the suffix names."""

    def write_media(path, samples, rate=16_000, codec=None):
        samples = np.atleast_2d(samples).astype(np.float32)
        layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codec or CODECS[path.suffix.lower()], rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return path

    return write_media


@pytest.fixture(scope="session")
def speech(example_corpus):
    """Some 30 s of synthetic speech."""
    return read_audio(example_corpus / "synth20a.opus").samples

import json
import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants

from aphasia_dist.cli.main import main
from aphasia_dist.diarization.weights import CACHED_WEIGHTS
from aphasia_dist.settings.extract import RecognizerSettings


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An offline machine with empty caches, and a way to put a model where a download would."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("APHASIA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("APHASIA_REGISTRY", str(tmp_path / "registry"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    def put(name):
        folder, commit = tmp_path / "hub" / f"models--{name.replace('/', '--')}", "0" * 40
        (snapshot := folder / "snapshots" / commit).mkdir(parents=True)
        (snapshot / "config.json").write_text(json.dumps({"architectures": ["Wav2Vec2ForCTC"]}))
        (snapshot / "model.safetensors").write_bytes(b"")
        (folder / "refs").mkdir()
        (folder / "refs" / "main").write_text(commit)

    return put


@pytest.fixture
def defaults(hub, tmp_path):
    hub(RecognizerSettings.recognizer)
    (weights := tmp_path / "cache" / CACHED_WEIGHTS).parent.mkdir(parents=True)
    weights.touch()


@pytest.fixture
def aphasia(capsys):
    """Run a command, and return all that it printed."""

    def aphasia(*arguments, status=0):
        found = main(list(map(str, arguments)))
        printed = "".join(capsys.readouterr())
        assert found == status, printed
        return printed

    return aphasia


@pytest.fixture
def demo(tmp_path, example_corpus):
    """The main job's commands, to be run in `tmp_path`."""
    shutil.copytree(example_corpus, tmp_path / "corpus")
    shutil.copy(example_corpus.parent / "new_person.opus", tmp_path)
    return [
        ["extract", "corpus", "--out=features"],
        ["train-severity", "features", "--out=severity"],
        ["assess", "new_person.opus", "--model=severity/model", "--out=assessment"],
    ]


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]

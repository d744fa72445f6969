import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

from aphasia_dist.posteriors.recognizer import prepare_recognizer
from aphasia_dist.runtime.registry.contents import ModelFolder
from aphasia_dist.settings.extract import RecognizerSettings


def test_no_store_holds_a_person_a_sentence_or_a_path(registry, trained, tuned, pulled, leaks):
    assert leaks(trained / "model") == {"zebulonia", "quarrington"}  # so the search does find
    assert leaks(registry) | leaks(trained / "mlartifacts") | leaks(tuned / "mlartifacts") == set()
    graph = "recognizer/graph.npz"
    assert (pulled / graph).read_bytes() == (trained / "model" / graph).read_bytes()


@pytest.mark.parametrize(("key", "message"), [(None, "there is none"), ("0f", "it is not the one")])
def test_only_the_labs_key_opens_a_model(aphasia, trained, key, message, tmp_path, monkeypatch):
    monkeypatch.setenv("APHASIA_KEY_FILE", str(tmp_path / "people.key"))
    if key:
        (tmp_path / "people.key").write_text(key)
    error = aphasia("models", "pull", "aq", "--out", tmp_path / "pulled", status=1)
    assert "recognizer/graph.npz is sealed" in error
    assert message in error
    assert {path.name for path in tmp_path.iterdir()} <= {"people.key"}


def test_a_sealed_folder_is_not_taken_for_a_model(aphasia, trained, tmp_path):
    (stored,) = (trained / "mlartifacts").rglob("MLmodel")
    error = aphasia("assess", "x", "--model", stored.parent, "--out", tmp_path, status=1)
    assert "still sealed" in error


def test_only_what_is_known_to_be_general_goes_unsealed(network, tmp_path):
    folder = shutil.copytree(network, tmp_path / "model")

    def private(**settings):
        recognizer = prepare_recognizer(RecognizerSettings(recognizer=network, **settings))
        recognizer.language.save(folder / "graph.npz")
        return ModelFolder.at(folder).private

    assert private() == []
    (tmp_path / "lexicon").write_text("margaret M A R G A R E T\nthe T H E\n")
    assert private(lexicon=tmp_path / "lexicon") == ["graph.npz"]
    for name in ("bigram.json", "lexicon.txt", "unheard-of.json"):
        (folder / name).write_text("{}")
    assert private() == ["bigram.json", "graph.npz", "lexicon.txt", "unheard-of.json"]


@pytest.mark.parametrize("is_here", [True, False])
def test_a_description_with_one_of_our_paths_is_sealed(tmp_path, is_here):
    origin = str(tmp_path / "mr-smith") if is_here else "/home/its-makers/checkpoints/last"
    (tmp_path / "config.json").write_text(json.dumps({"encoder": {"_name_or_path": origin}}))
    assert ModelFolder.at(tmp_path).private == ["config.json"] * is_here


def test_rows_do_not_follow_the_recordings_names(trained):
    arrays = load_file(trained / "model/arrays.safetensors")
    for name in ("regression.weights", "regression.aqs", "calibration.errors"):
        assert (np.diff(arrays[name]) >= 0).all()

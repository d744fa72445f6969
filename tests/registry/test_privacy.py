import json
import shutil

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load_file

from aphasia_dist.posteriors.index import Features
from aphasia_dist.posteriors.recognizer import prepare_recognizer
from aphasia_dist.runtime.registry.contents import ModelFolder
from aphasia_dist.settings.extract import RecognizerSettings
from aphasia_dist.severity.model import SeverityModel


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
    assert "arrays.safetensors is sealed" in error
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


def test_no_store_holds_what_tells_that_a_recording_was_trained_on(registry, trained, pulled):
    points = load_file(trained / "model/arrays.safetensors")["regression.points"]
    seconds = json.loads((trained / "model/model.json").read_text())["group"]["speech_seconds"]
    telling = points[0].tobytes(), f"{seconds[0]},".encode()

    def found(folder):
        stored = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
        return [any(each in content for content in stored) for each in telling]

    assert found(trained / "model") == found(pulled) == [True, True]
    assert found(registry) == found(trained / "mlartifacts") == [False, False]


def test_a_version_that_was_registered_unsealed_needs_no_key(
    aphasia, trained, tmp_path, monkeypatch
):
    monkeypatch.setenv("APHASIA_REGISTRY", str(tmp_path / "registry"))
    monkeypatch.setenv("APHASIA_KEY_FILE", str(tmp_path / "none.key"))
    shutil.copytree(trained / "model", tmp_path / "out/model")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(ModelFolder, "private", [])
        aphasia("models", "log", tmp_path / "out", "--register", "old")
    aphasia("models", "pull", "old", "--out", tmp_path / "pulled")
    assert SeverityModel.load(tmp_path / "pulled").scores["people"] == 12
    assert not (tmp_path / "none.key").exists()


def test_a_model_knows_its_language_models_people_though_they_were_not_selected(
    aphasia, features, tmp_path
):
    original, is_theirs = Features.open(features), pl.col("person") == "synth04"
    split = pl.when(is_theirs).then(pl.lit("test")).otherwise(pl.lit("train"))
    table = original.table.with_columns(in_language_model=is_theirs, split=split)
    folder = shutil.copytree(features, tmp_path / "features")
    Features(folder, table, original.summary).write()
    aphasia("train-severity", folder, "--split", "train", "--folds", 2, "--out", tmp_path / "out")
    seen = SeverityModel.load(tmp_path / "out/model").seen
    assert (seen.includes("synth04"), seen.includes("synth20")) == (True, False)

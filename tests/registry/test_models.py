import json
import shutil

import pytest

import aphasia_dist
from aphasia_dist.runtime.registry.stores import Store
from aphasia_dist.settings.model_names import ModelName


@pytest.fixture
def copied(trained, tmp_path):
    """A result of an earlier release: a model, and no record of its run."""
    shutil.copytree(trained / "model", tmp_path / "old" / "model")
    return tmp_path / "old"


def change(out):
    described = json.loads((out / "model/model.json").read_bytes())
    (out / "model/model.json").write_text(json.dumps(described | {"cutoff": 50}))


def test_an_alias_gives_the_folders_results(aphasia, recording, assessed, tmp_path):
    aphasia("assess", recording, "--model", "models:/aq@champion", "--out", tmp_path)
    for name in ("assessment.csv", "suspects.csv"):
        assert (tmp_path / name).read_text() == (assessed / name).read_text()
    assert json.loads((tmp_path / "run.json").read_bytes())["settings"]["model"] == "models:/aq/1"


def test_a_pulled_folder_needs_no_registry_or_key(
    aphasia, recording, pulled, assessed, tmp_path, monkeypatch
):
    for name in ("APHASIA_REGISTRY", "APHASIA_KEY_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    aphasia("assess", recording, "--model", pulled, "--out", tmp_path)
    ours, theirs = (aphasia_dist.read_table(out, "assessment") for out in (tmp_path, assessed))
    assert ours["predicted_aq"].count() == 1
    assert ours.drop("seen_in_training").equals(theirs.drop("seen_in_training"))


def test_a_tuned_model_transcribes_and_extracts_by_name(aphasia, tuned, example_corpus, tmp_path):
    corpus = example_corpus / "synth20a.cha"
    by_name = aphasia_dist.transcribe(corpus, "models:/words/latest")
    assert set(by_name["model"]) == {"models:/words/1"}
    by_folder = aphasia_dist.transcribe(corpus, tuned / "model")
    assert by_name.drop("model").equals(by_folder.drop("model"))
    (tmp_path / "text").write_text("the dog")
    arguments = ["--recognizer", "models:/words/1", "--lm-text", tmp_path / "text"]
    aphasia("extract", corpus, *arguments, "--out", tmp_path)
    error = aphasia("assess", corpus, "--model", "models:/words/1", "--out", tmp_path, status=1)
    assert "models:/words/1 is not a severity model" in error


def test_a_version_has_its_card_data_and_metrics(trained):
    with Store.for_models().client() as client:
        version = client.get_model_version_by_alias("aq", "champion")
        run, logged = client.get_run(version.run_id), client.search_logged_models(["1"])[-1]
    for heading in ("Intended use", "Language", "Training data", "People: 12", "Limits"):
        assert heading in version.description
    assert run.inputs.dataset_inputs[0].dataset.digest == version.tags["data_digest"]
    assert "mean_absolute_error" in {each.key for each in logged.metrics}
    assert logged.status == "READY"


def test_an_alias_moves_and_the_cache_follows(aphasia, copied, recording, tmp_path):
    assert "models:/moving/1" in aphasia("models", "log", copied, "--register", "moving")
    assert "models:/moving/1" in aphasia("models", "log", copied / "model", "--register", "moving")
    change(copied)
    assert "models:/moving/2" in aphasia("models", "log", copied, "--register", "moving")
    chances = []
    for version in (1, "latest"):
        printed = aphasia("models", "promote", "moving", version, "best")
        chances.append(aphasia_dist.assess(recording, "models:/moving@best")["probability_high"][0])
    assert "models:/moving@best is version 2 (it was version 1)" in printed
    assert chances[0] < chances[1]
    assert aphasia_dist.models("moving").select("version", "aliases").rows() == [
        (1, []),
        (2, ["best"]),
    ]
    assert any(
        {"moving", "2", "best"} <= set(row.split())
        for row in aphasia("models", "list").splitlines()
    )

    with Store.for_models().client() as client:
        client.delete_registered_model("moving")
    assert "models:/moving/1" in aphasia("models", "log", copied, "--register", "moving")
    assert aphasia_dist.assess(recording, "models:/moving/1")["probability_high"][0] == chances[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("models pull models:/ap@champion", "unknown model 'ap': the registry has aq"),
        ("assess x --out o --model models:/aq@best", "Its aliases: champion (version 1)"),
        ("transcribe x --out o --model models:/aq/7", "no version 7. Its versions: 1."),
        ("extract x --out o --recognizer models:/aq@", "write models:/NAME@ALIAS"),
        ("models pull models:/../aq/1", "names no registered model"),
        ("models list ap", "the registry has aq"),
        ("models promote aq 0 champion", "no version 0"),
        ("models promote aq champion 1", "VERSION takes a number"),
        ("models promote aq 1 latest", "cannot be an alias"),
        ("models promote aq 1", "ALIAS is missing"),
        ("models log .", "holds no model"),
        ("train-severity x --out o --register a/b", "cannot name a model"),
    ],
)
def test_a_mistake_is_named(aphasia, trained, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in aphasia(*arguments.split(), status=1)
    assert not list(tmp_path.iterdir())


def test_looking_into_an_empty_registry_makes_no_file(aphasia, tmp_path, monkeypatch):
    monkeypatch.setenv("APHASIA_REGISTRY", str(tmp_path / "new"))
    assert "--register" in aphasia("models", "list")
    assert "has no models" in aphasia("models", "pull", "aq", status=1)
    assert not list(tmp_path.iterdir())


def test_a_pull_replaces_only_a_pull(aphasia, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        aphasia("models", "pull", "aq")
    (tmp_path / "aq-1/notes.txt").write_text("mine")
    assert "holds notes.txt" in aphasia("models", "pull", "aq", status=1)
    assert (tmp_path / "aq-1/notes.txt").exists()


def test_a_model_damaged_in_the_registry_is_refused(aphasia, copied, tmp_path, monkeypatch):
    monkeypatch.setenv("APHASIA_REGISTRY", str(tmp_path / "own"))
    aphasia("models", "log", copied, "--register", "aq")
    (stored,) = (tmp_path / "own").rglob("model.safetensors")
    stored.write_bytes(stored.read_bytes()[:-1] + b"!")
    arguments = ["assess", "x", "--model", "models:/aq/1", "--out", tmp_path / "out"]
    assert "recognizer/model.safetensors is missing or has changed" in aphasia(*arguments, status=1)
    assert not ModelName("aq", 1).copy.exists()


def test_another_models_metrics_are_never_logged(aphasia, trained, copied):
    shutil.copy(trained / "mlflow-run.json", copied)
    change(copied)
    assert "has changed since" in aphasia("models", "log", copied, status=1)


def test_a_name_in_a_settings_file_is_no_path(aphasia, recording, trained, tmp_path):
    (tmp_path / "s.toml").write_text('[assess]\nmodel = "models:/aq@none"\nout = "o"')
    assert "no alias 'none'" in aphasia(
        "assess", recording, "--config", tmp_path / "s.toml", status=1
    )

"""Each is refused before any data is read: the features that are named do not exist."""

import tomllib
from pathlib import Path

import pytest

from aphasia_dist.cli.arguments import parse
from aphasia_dist.settings.asr import FinetuneSettings
from aphasia_dist.settings.config_writing import as_toml

CNN = ("--architecture", "siamese-s1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learning_rte = [0.1]", "unknown setting 'learning_rte': did you mean 'learning_rate'?"),
        ("dropout = []", "'dropout': the list of choices is empty"),
        ("dropout = { low = 0.5, high = 0.1 }", "the range from 0.5 to 0.1 is empty"),
        ("dropout = { low = 0.5, high = 0.5 }", "is empty"),
        ("dropout = { low = 0.5 }", "needs both low and high"),
        ("dropout = { min = 0, high = 0.5 }", "unknown key 'min'"),
        ("dropout = { low = 0, high = 0.5, log = true }", "must start above 0"),
        ("dropout = { low = 0, high = 0.5, log = 'no' }", "log takes true or false"),
        ("dropout = { low = 0, high = 2 }", "between 0 and 0.9"),
        ("dropout = { low = nan, high = 0.5 }", "between 0 and 0.9"),
        ("dropout = 0.5", "give a list of choices, or a range"),
        ("batch_size = [8, 'many']", "takes a whole number"),
        ("batch_size = { low = 8, high = 9.5 }", "takes a whole number"),
        ("architecture = { low = 1, high = 2 }", "not a number"),
        ("architecture = ['siamese-s1', 'regression']", "give it its own sweep"),
        ("cutoff = [70, 80]", "cannot vary 'cutoff'"),
        ("seed = [1, 2]", "cannot vary 'seed'"),
        ("ridge = [0.1, 1]", "cannot vary 'ridge'"),
        ("trials = 0", "--trials must be between 1"),
        ("[tune]\ntrails = 3", "did you mean 'trials'?"),
        ("[tune.fintune]\nwarmup = [0.1]", "did you mean [tune.finetune]?"),
        ("[tune.space]\nwarmup = [0.1]", "did you mean [tune.train-severity]?"),
    ],
)
def test_a_bad_space(aphasia, line, message):
    Path("aphasia.toml").write_text(f"[tune.train-severity]\n{line}")
    assert message in aphasia("tune", "train-severity", "absent", *CNN, "--out", "o", status=1)
    assert not Path("o").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fintune"], "did you mean 'finetune'?"),
        (["assess"], "assess has nothing to tune"),
        (["--trials", "3", "finetune"], "name the command first"),
        (["extract", "x", "--out", "o", "--trails", "3"], "did you mean --trials?"),
        (["train-severity", "--out", "o"], "FEATURES is missing"),
    ],
)
def test_a_bad_command_line(aphasia, arguments, message):
    assert message in aphasia("tune", *arguments, status=1)


def test_another_commands_results_are_not_overwritten(aphasia):
    Path("run.json").write_text("{}")
    assert "another command's results" in aphasia("tune", "extract", "x", "--out", ".", status=1)


def test_written_settings_read_back_the_same(tmp_path):
    corpus = (tmp_path.parent / 'a "corpus" \\ é 粵', tmp_path / "inside")
    settings = FinetuneSettings(
        corpus=corpus, model="x/y", out=tmp_path / "best", learning_rate=1e-05, pad=False, seed=0
    )
    (tmp_path / "best.toml").write_text(as_toml("finetune", settings, tmp_path))
    assert parse(["finetune", "--config", str(tmp_path / "best.toml")]) == ("finetune", settings)
    assert tomllib.loads((tmp_path / "best.toml").read_text())["finetune"]["out"] == "best"

import os
import subprocess
import sys

import pytest

import aphasia_dist
from benchmarks.serving import post, served

pytestmark = pytest.mark.slow


def test_train_register_promote_then_pull_serve_and_post_elsewhere(
    aphasia, server, features, recording, assessed, leaks, tmp_path, monkeypatch
):
    out = tmp_path / "out"
    aphasia("train-severity", features, "--folds", 2, "--out", out, "--register", "aq")
    aphasia("models", "promote", "aq", 1, "champion")
    aphasia("models", "pull", "models:/aq@champion", "--out", tmp_path / "pulled")
    assert leaks(server) == set()
    assert not (out / "mlflow.db").exists()

    python = tmp_path / "clean/bin/python"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "clean"], check=True)
    install = ["pip", "install", "--system-certs", "--python", python]
    subprocess.run([*uv, *install, "-r", tmp_path / "pulled/requirements.txt"], check=True)
    installed = subprocess.check_output([*uv[:-1], "pip", "freeze", "--python", python], text=True)
    assert "torch==" in installed
    assert not any(f"\n{each}" in installed for each in ("ray", "deepspeed", "kaldi", "aphasia"))

    (expected,) = aphasia_dist.read_table(assessed, "assessment").to_dicts()
    with served("models:/aq@champion", python, cwd=tmp_path) as address:
        (row,) = post(address, recording.read_bytes()).json()["predictions"]
    for name in ("predicted_aq", "aq_low", "aq_high", "probability_high", "speech_seconds"):
        assert row[name] == expected[name] > 0

    # The commands need nothing more than the served model does.
    command = [python, "-m", "aphasia_dist", "assess", recording, "--out", tmp_path / "assessed"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "pulled/code")}
    arguments = ["--model", "models:/aq@champion"]
    subprocess.run([*command, *arguments], cwd=tmp_path, env=environment, check=True)
    assert aphasia_dist.read_table(tmp_path / "assessed", "assessment").to_dicts() == [expected]

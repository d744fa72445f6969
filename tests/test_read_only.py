"""A working folder that cannot be written to, as on a cluster's login node or in a container."""

import os
import subprocess
import sys

import pytest

LOG_A_RUN = """import pathlib, sys
from aphasia_dist.runtime.tracking import log_run
from aphasia_dist.settings.training import TrainingSettings
out = pathlib.Path(sys.argv[1])
print(log_run(out, "severity", TrainingSettings(), {"auc": 0.9}, {}, out / "model"))
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    (folder := tmp_path / "read-only").mkdir(0o555)
    # Root could write there all the same.
    as_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)

    def run(*arguments):
        command = [*as_user, sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    return run


def test_results_go_under_out_or_the_folder_is_named(run, example_corpus, tmp_path):
    inspect = "-m", "aphasia_dist", "inspect", example_corpus / "synth01a.cha", "--out"
    assert run(*inspect, tmp_path / "out").returncode == 0
    assert run(*inspect, "results").stderr == "aphasia: error: results: Permission denied\n"


@pytest.mark.slow
def test_mlflows_stores_go_under_out(run, tmp_path):
    (tmp_path / "out/model").mkdir(parents=True)
    (tmp_path / "out/model/config.json").write_text("{}")
    (tmp_path / "out/model/model.safetensors").write_text("weights")
    done = run("-c", LOG_A_RUN, tmp_path / "out")
    assert done.stdout == "[]\n", done.stderr
    assert list((tmp_path / "out").rglob("*.db"))

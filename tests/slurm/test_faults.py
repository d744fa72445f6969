import subprocess
import sys

import polars as pl
import pytest
import torch

from aphasia_dist.problems import UserError
from aphasia_dist.runtime import placement
from aphasia_dist.runtime.lease import lease
from aphasia_dist.runtime.placement import Placement, Staffing
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.engine import Team
from aphasia_dist.training.loop import train
from aphasia_dist.training.notice import NOTICE_VARIABLE, Notice
from aphasia_dist.training.run import Run, RunFiles
from tests.extract.conftest import corpus  # noqa: F401
from tests.training.conftest import Regression

# No file is known to crash this FFmpeg, so opening one name reads address 0, as a fault would.
CRASHING_DECODER = """
import av, ctypes
def open(path, *arguments, plain=av.open, **options):
    return ctypes.string_at(0) if "synth03a" in str(path) else plain(path, *arguments, **options)
av.open = open
"""


def test_a_recording_that_crashes_its_decoder_is_reported(
    corpus,  # noqa: F811
    tmp_path,
    small_flags,
    monkeypatch,
):
    (tmp_path / "sitecustomize.py").write_text(CRASHING_DECODER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    out = tmp_path / "out"
    command = [sys.executable, "-m", "aphasia_dist", "extract", corpus, "--out", out, *small_flags]
    subprocess.run(command, check=True)
    ((file, _, problem),) = pl.read_csv(out / "problems.csv").rows()
    assert "synth03a" in file
    assert "crashes the decoder (Segmentation fault)" in problem
    kept = pl.read_parquet(out / "utterances.parquet")["recording"]
    assert set(kept) == {"synth02a", "synth04a"}


@pytest.mark.parametrize(("job", "restarts"), [("7", "0"), ("8", "1"), (None, "1")])
def test_only_its_own_requeued_job_takes_over_a_lease(tmp_path, monkeypatch, job, restarts):
    def become(job, restarts):
        monkeypatch.setenv("SLURM_JOB_ID", job or "")
        monkeypatch.setenv("SLURM_RESTART_COUNT", restarts)

    become("7", "0")
    with lease(tmp_path):  # as a lost node keeps it
        become(job, restarts)
        with pytest.raises(UserError, match="Slurm job 7"), lease(tmp_path):
            pass
        become("7", "1")
        with lease(tmp_path), pytest.raises(UserError, match="is writing"), lease(tmp_path):
            pass


def test_a_training_answers_a_notice_with_a_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setenv(NOTICE_VARIABLE, str(tmp_path))
    (tmp_path / "notice").touch()
    notice, run, seen = Notice(tmp_path), Run(Regression(), tmp_path, "inputs"), []
    settings = TrainingSettings(epochs=3, checkpoint_seconds=1e6)

    def report(epochs, loss):
        seen.append((notice.is_all_saved(), RunFiles.of(run, settings).checkpoint.exists()))
        if epochs == 2:
            notice.give()

    train(run, settings, Team(torch.device("cpu"), in_bf16=False), report)
    assert seen == [(False, False), (False, False), (True, True)]


def test_a_training_waits_for_a_lost_node_and_then_goes_on_without(monkeypatch):
    nodes = [{"CPU": 8, "GPU": 4}] * 2
    staffing = Staffing(nodes, 1, TrainingSettings(workers=8))
    assert staffing.now(nodes[:1]) is None
    assert staffing.now(nodes) == (8, Placement(1, 2, True))
    monkeypatch.setattr(placement, "RETURN_SECONDS", 0)
    assert staffing.now(nodes[:1]) == (4, Placement(1, 2, True))
    with pytest.raises(UserError, match="needs a GPU"):
        staffing.now([{"CPU": 8}])

import os
import subprocess
import sys
from pathlib import Path

import pytest

from aphasia_dist import __version__
from aphasia_dist.workflows import health_checks
from aphasia_dist.workflows.health_checks import Examination
from benchmarks.nodes import cluster_of


def broken(printed):
    return [line.split(maxsplit=1)[1] for line in printed.splitlines() if "BROKEN" in line]


def test_a_sound_machine_passes_and_is_left_as_it_was(defaults, kaldi, aphasia, tmp_path):
    printed = aphasia("doctor", "--kaldi", "--folder", "results/later")
    assert f"ok      {Path.cwd()}: writable, locks hold" in printed
    assert f"ok      Kaldi: {kaldi}" in printed
    assert not os.listdir()
    assert not (tmp_path / "registry").exists()


def test_each_fault_is_named_with_its_remedy(defaults, aphasia, tmp_path):
    (tmp_path / "registry").mkdir()
    (tmp_path / "registry" / "mlflow.db").write_text("not a database " * 20)
    printed = aphasia("doctor", "lab/absent", "--gpus=99", "--folder=/proc", status=1)
    gpus, model, store, folder = broken(printed)
    assert "of 99. For a GPU" in gpus
    assert "run `aphasia prefetch lab/absent`" in model
    assert "file is not a database: restore" in store
    assert "choose a folder that you can write to" in folder
    assert printed.endswith("error: to be mended: GPUs, lab/absent, MLflow, /proc\n")


def test_kaldi_fails_only_where_it_is_needed(defaults, aphasia, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("KALDI_ROOT", raising=False)
    assert "absent  Kaldi" in aphasia("doctor")
    Path("aphasia.toml").write_text("train-recognizer.kind = 'tdnn-blstm'")
    assert "`aphasia prefetch --kaldi`" in broken(aphasia("doctor", status=1))[0]


def test_a_full_disk(defaults, aphasia, monkeypatch):
    monkeypatch.setattr(health_checks, "LEAST_FREE_BYTES", 10**20)
    assert "make room" in broken(aphasia("doctor", status=1))[0]


def test_what_another_node_may_find(tmp_path):
    (tmp_path / "unlocked").touch()  # as where each node has locks of its own
    markers = [tmp_path / "unseen", tmp_path / "unlocked"]
    unseen, unlocked = (
        each.text
        for each in Examination(__version__, [], markers, False, 0)()
        if each.state == "BROKEN"
    )
    assert "does not share it" in unseen
    assert "does not keep others out" in unlocked
    (other,) = Examination("0.0.1", [], [], False, 0)()
    assert "use one image" in other.text


@pytest.mark.slow
def test_every_node_of_a_cluster_is_asked(tmp_path):
    unshared = "/proc/self/cwd"  # another folder to each process
    command = [sys.executable, "-m", "aphasia_dist", "doctor", "lab/absent"]
    command += [f"--folder={tmp_path}", f"--folder={unshared}"]
    with cluster_of(2) as cluster:
        options = {"cwd": tmp_path, "env": cluster.environment, "text": True}
        done = subprocess.run(command, capture_output=True, **options)
    nodes = done.stdout.split("(Ray node ")[1:]
    assert (done.returncode, len(nodes)) == (1, 2), done.stderr
    for node in nodes:
        assert f"ok      {tmp_path}: writable, locks hold" in node
        assert f"BROKEN  {unshared}: this node does not share it" in node
        assert "BROKEN  lab/absent" in node

"""Jobs on a real Slurm, whose two nodes are hosts of their own."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.slurm.cluster import wait_for

TWO_NODES = ["--nodes=2", "--cpus=1"]
REPORT = """
import json, os, sys, ray
ray.init(logging_level="ERROR")
report = {
    "nodes": [node["Resources"] for node in ray.nodes()],
    "token": open(os.environ["RAY_AUTH_TOKEN_PATH"]).read(),
    "arguments": sys.argv[2:],
}
open(sys.argv[1], "w").write(json.dumps(report))
while len(os.listdir(os.path.dirname(sys.argv[1]))) < 2:  # until the other job has come as far
    __import__("time").sleep(0.1)
sys.exit(int(sys.argv[2]))
"""
STUCK = """
import os, time
open(os.environ["APHASIA_JOB_FOLDER"] + "/training.unsaved", "w").close()
os.system("scancel --batch --signal=USR1 $SLURM_JOB_ID")
time.sleep(600)
"""


def processes_of(slurm, job):
    wanted = {"SLURM_JOB_ID": job, "SLURM_CONF": slurm.environment["SLURM_CONF"]}
    found = psutil.process_iter(["environ"])
    return [each for each in found if wanted.items() <= (each.info["environ"] or {}).items()]


def test_a_requeued_extraction_loses_nothing(
    slurm, tmp_path, example_corpus, small_flags, samples, unbroken
):
    out, scratch = tmp_path / 'the "first", 100% $HOME', tmp_path / ("long" * 30)
    command = ["extract", example_corpus, "--out", out, *small_flags]
    job = slurm.start(*command, *TWO_NODES, "--scratch", f"{scratch}/$SLURM_JOB_ID", cwd=tmp_path)
    slurm.while_running(job, lambda: list(out.glob(".receipts/*.json")))
    slurm.run("scontrol", "requeue", job)
    wait_for(lambda: slurm.state(job) == "PENDING")
    ended = slurm.ended(job)
    assert (ended["JobState"], ended["Restarts"]) == ("COMPLETED", "1"), slurm.log(job)
    assert slurm.log(job).count("Ray has 2 of 2 nodes") == 2
    assert int(re.findall(r"(\d+) reused", slurm.log(job))[-1]) > 0
    np.testing.assert_equal(samples(out), unbroken)
    assert not processes_of(slurm, job)
    assert not list((scratch / job).iterdir())
    assert not (slurm.logs / job).exists()


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--partition=gpu", r"invalid partition specified: gpu.*Partitions: short \(2 nodes"),
        ("--time=2:00:00", "more time.*time 1:00:00"),
        ("--nodes=3", "more time, nodes"),
        ("--gpus=4", "generic resource.*GPUs none"),
        ("--after=99999", "knows no job 99999"),
    ],
)
def test_what_slurm_could_never_run_is_refused(slurm, tmp_path, flag, cause):
    refused = slurm.submit("cluster", flag, check=False, cwd=tmp_path)
    assert refused.returncode == 1
    assert re.fullmatch(f"aphasia: error: .*{cause}.*\n", refused.stderr)
    assert not slurm.run("squeue", "--noheader").stdout


def test_a_corpus_that_a_node_cannot_see_ends_the_job_and_its_chain(
    slurm, tmp_path, example_corpus
):
    corpus = shutil.copy(example_corpus / "synth01a.cha", slurm.hidden)
    command = ["inspect", corpus, "--out", tmp_path]
    job = slurm.start(*command, *TWO_NODES, "--sbatch=--hold", cwd=tmp_path)
    following = slurm.start(*command, "--after", job, cwd=tmp_path)
    slurm.run("scontrol", "release", job)
    assert slurm.ended(job)["JobState"] == "FAILED"
    assert f"node n2 cannot see {corpus}" in slurm.log(job)
    assert "Ray" not in slurm.log(job)
    assert slurm.ended(following)["JobState"] == "CANCELLED"


@pytest.mark.slow
def test_two_jobs_share_a_node_each_with_its_part_its_token_and_its_status(slurm, tmp_path):
    (tmp_path / "report.py").write_text(REPORT)
    (reports := tmp_path / "reports").mkdir()
    flags, awkward = ["--cpus=1", "--sbatch=--nodelist=n1", "report.py"], "it's $(a) `b`\n;"
    first = slurm.start(*flags, reports / "first", 0, "--", "--nodes", awkward, cwd=tmp_path)
    second = slurm.submit("--wait", *flags, reports / "second", 7, cwd=tmp_path, check=False)
    assert (slurm.ended(first)["ExitCode"], second.returncode) == ("0:0", 7)
    one, other = (json.loads((reports / name).read_text()) for name in ("first", "second"))
    assert [node["CPU"] for node in one["nodes"] + other["nodes"]] == [1, 1]
    assert one["token"] != other["token"]
    assert one["arguments"] == ["0", "--nodes", awkward]


@pytest.mark.slow
def test_a_standing_cluster_takes_jobs_with_its_token_alone(slurm, tmp_path, example_corpus):
    job = slurm.start("cluster", "--cpus=1", cwd=Path(__file__).parents[2])
    connect = slurm.logs / job / "connect.sh"
    slurm.while_running(job, connect.exists)
    ray = Path(sys.executable).with_name("ray")
    submit = [ray, "job", "submit", "--", "jobs/measures.py", example_corpus, "--out", tmp_path]
    without = 'source "$0"; unset RAY_AUTH_TOKEN_PATH; RAY_AUTH_MODE=disabled exec "$@"'
    refused = slurm.run("bash", "-c", without, connect, *submit, check=False)
    assert "AuthenticationError" in refused.stderr
    assert not (tmp_path / "measures.csv").exists()
    slurm.run("bash", "-c", 'source "$0"; exec "$@"', connect, *submit)
    assert (tmp_path / "measures.csv").exists()
    assert connect.parent.stat().st_mode & 0o077 == 0
    slurm.run("scancel", job)
    assert slurm.ended(job)["JobState"] == "CANCELLED"
    assert not processes_of(slurm, job)
    assert not connect.parent.exists()


@pytest.mark.slow
def test_a_job_that_cannot_save_is_requeued_all_the_same_but_not_for_ever(slurm, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    job = slurm.start("--notice-seconds=30", "--requeues=1", "stuck.py", cwd=tmp_path)
    ended = slurm.ended(job)
    assert (ended["JobState"], ended["Restarts"]) == ("FAILED", "1")
    assert slurm.log(job).count("back at its last checkpoint") == 2
    assert "submit it again to resume" in slurm.log(job)


@pytest.mark.slow
@pytest.mark.parametrize("event", ["time limit", "pre-emption"])
def test_a_training_that_must_go_checkpoints_and_comes_back(
    slurm, tmp_path, finetuning, assert_as_unbroken, event
):
    flags = ["--workers=2", "--zero-stage=2", "--checkpoint-seconds=1e6", "--out", tmp_path]
    limit = ["--time=50", "--notice-seconds=600"]
    job = slurm.start(*finetuning, *flags, "--nodes=2", "--cpus=1", *limit, cwd=tmp_path)
    slurm.while_running(job, lambda: list((slurm.logs / job).glob("*.unsaved")))
    # Held still, the training cannot end before Slurm acts.
    family = [child for each in processes_of(slurm, job) for child in each.children()]
    workers = {each for each in family if "RayTrainW" in each.name()}
    assert len(workers) == 2
    for worker in workers:
        worker.suspend()
    if event == "time limit":
        slurm.run("scontrol", "update", f"job={job}", "TimeLimit=10")
        wait_for((slurm.logs / job / "notice").read_text)
        for worker in workers:
            worker.resume()
    else:
        slurm.run("sbatch", "--partition=urgent", "--exclusive", "-o", "/dev/null", "--wrap=true")
    wait_for(lambda: slurm.job(job)["JobState"] == "PENDING")
    slurm.run("scontrol", "update", f"job={job}", "TimeLimit=60")
    assert list(tmp_path.rglob("checkpoint.safetensors")), slurm.log(job)
    assert slurm.ended(job)["JobState"] == "COMPLETED", slurm.log(job)
    assert_as_unbroken(tmp_path)

"""Each test starts real Ray in a process of its own."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aphasia_dist.runtime.fan_out import MAX_TASK_SECONDS, pack

ROOT = Path(__file__).parents[2]
LOOPBACK = ("127.0.0.1", 0)

CRASHING_JOB = """
import json, os, sys
from dataclasses import dataclass
from aphasia_dist.runtime.fan_out import Failure, fan_out
from aphasia_dist.settings.extract import ComputeSettings

@dataclass
class Item:
    name: str
    seconds: float = 8

class Job:
    def start(self, threads):
        token = os.urandom(8).hex()
        def work(task):
            names = [item.name for item in task]
            if "crash" in names:
                os.kill(os.getpid(), 9)
            if "raise" in names:
                raise RuntimeError("words of a patient")
            return [(name, os.getpid(), token) for name in names]
        return work

items = [Item(name) for name in ["crash", *"abcde", "raise", *"fghijklmn"]]
results = list(fan_out(Job(), items, ComputeSettings(runner="ray")))
failures = {each.item.name: each.cause for each in results if isinstance(each, Failure)}
print(json.dumps([failures, [row for each in results if isinstance(each, list) for row in each]]))
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_samples(
    example_corpus, out, small_flags, samples, unbroken
):
    command = [sys.executable, "-m", "aphasia_dist", "extract", example_corpus, "--out", out]
    command += [*small_flags, "--runner=ray"]
    with subprocess.Popen(command) as first:
        wait_for(lambda: list(out.glob(".receipts/*.json")), first)
        first.kill()
    assert not (out / "utterances.parquet").exists()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert 0 < int(re.search(r"(\d+) reused", done.stdout)[1]) < len(unbroken)
    np.testing.assert_equal(samples(out), unbroken)


def test_ray_job_submit(tmp_path, example_corpus, small_recognizer, samples, unbroken):
    keys = small_recognizer | {"corpus": example_corpus, "out": "features"}
    lines = [f"{name} = {json.dumps(str(value))}" for name, value in keys.items()]
    (tmp_path / "aphasia.toml").write_text("\n".join(["[extract]", *lines]))
    (tmp_path / "jobs").symlink_to(ROOT / "jobs")
    with socket.create_server(LOOPBACK) as first, socket.create_server(LOOPBACK) as second:
        port, agent_port = first.getsockname()[1], second.getsockname()[1]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("RAY_AUTH")}
    options = {"cwd": tmp_path, "env": environment | {"HOME": str(tmp_path)}}
    start = [sys.executable, ROOT / "cluster/local.py", "--port=0", f"--dashboard-port={port}"]
    start.append(f"--dashboard-agent-listen-port={agent_port}")
    log = tmp_path / "head.log"
    with log.open("w") as file, subprocess.Popen(start, stdout=file, **options) as head:
        try:
            wait_for(lambda: "Ray runtime started" in log.read_text(), head)
            wait_for(lambda: is_listening(agent_port), head)  # the agent takes the jobs
            with pytest.raises(HTTPError, match="401"):
                urlopen(f"http://127.0.0.1:{port}/api/jobs/", b'{"entrypoint": "true"}')
            ray = Path(sys.executable).with_name("ray")
            submit = [ray, "job", "submit", f"--address=http://127.0.0.1:{port}", "jobs/extract.py"]
            subprocess.run(submit, check=True, timeout=300, **options)
        finally:
            head.send_signal(signal.SIGINT)
    np.testing.assert_equal(samples(tmp_path / "features"), unbroken)


def test_one_bad_item_sinks_no_other_and_a_worker_starts_once():
    done = subprocess.run([sys.executable, "-c", CRASHING_JOB], stdout=subprocess.PIPE, check=True)
    failures, rows = json.loads(done.stdout.splitlines()[-1])
    assert failures == {"crash": "WorkerCrashedError", "raise": "RuntimeError"}
    names, workers, starts = zip(*rows, strict=True)
    assert sorted(names) == list("abcdefghijklmn")
    assert len(set(starts)) == len(set(workers))


@pytest.mark.parametrize("slots", [1, 2, 64])
@given(st.lists(st.floats(0, 3000), min_size=1, max_size=300))
def test_tasks_hold_each_item_once_and_end_together(slots, lengths):
    items = [SimpleNamespace(seconds=seconds) for seconds in lengths]
    tasks = pack(items, slots)
    assert sorted(id(item) for task in tasks for item in task) == sorted(map(id, items))
    ends = np.zeros(slots)
    for task in tasks:
        seconds = sum(item.seconds for item in task)
        assert len(task) == 1 or seconds <= MAX_TASK_SECONDS + 1e-6
        ends[ends.argmin()] += seconds
    assert ends.max() <= sum(lengths) / slots + max(*lengths, 20)

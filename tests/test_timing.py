"""The harness behind `make bench`."""

import json
import subprocess
import sys
from pathlib import Path

from aphasia_dist.cli.commands import COMMANDS
from benchmarks.timing.process_tree import cost_of

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
UNTIMED = {"prefetch", "doctor", "submit"}  # their time is that of a network or a scheduler


def test_memory_is_summed_over_a_tree_of_processes(tmp_path):
    child = "import time; held = b'x' * 10**8; time.sleep(2.5)"
    start = f"subprocess.Popen([sys.executable, '-c', {child!r}])"
    parent = f"import subprocess, sys; [each.wait() for each in [{start}, {start}]]"
    cost = cost_of([sys.executable, "-c", parent], tmp_path)
    assert cost.peak_megabytes > 200
    assert cost.cpu_seconds < 2.5 < cost.wall_seconds
    assert not cost.failure


def test_a_failure_is_kept_with_its_cause(tmp_path):
    assert cost_of([sys.executable, "-c", "exit('no luck')"], tmp_path).failure == "no luck"


def test_every_command_has_a_case(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from timing.cases import CASES

    assert {case.command for case in CASES.values()} >= COMMANDS.keys() - UNTIMED


def test_a_second_run_times_only_what_is_missing(tmp_path):
    def bench(*interfaces):
        command = [sys.executable, BENCHMARKS / "commands.py", "--out", tmp_path, "--repeats=1"]
        command += ["--commands=inspect", "--sizes=recording", "--interfaces", *interfaces]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    assert "not run" in bench("cli").stdout
    second = bench("limit", "cli", "python", "job")
    assert [line.split(":")[0] for line in second.stderr.splitlines()] == [
        "chat {speech}/timed | recording | limit",
        "inspect | recording | python",
    ]
    assert "not run" not in second.stdout
    assert len(json.loads((tmp_path / "timing.json").read_bytes())) == 3
    (heard,) = tmp_path.glob("*/recording/speech/media/*.wav")
    assert 55 < heard.stat().st_size / 32_000 < 65

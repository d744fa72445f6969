"""Two Ray nodes, of which one is killed for good."""

import subprocess
import sys

import numpy as np
import pytest

from benchmarks.nodes import cluster_of, kill
from tests.slurm.cluster import wait_for

pytestmark = pytest.mark.slow


def run_losing_a_node(arguments, is_due):
    command = [sys.executable, "-m", "aphasia_dist", *map(str, arguments)]
    with cluster_of(2) as cluster:
        options = {"env": cluster.environment, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **options) as driver:
            wait_for(lambda: is_due() or driver.poll() is not None)
            assert driver.poll() is None, driver.stderr.read()
            assert any("ray::" in each.name() for each in cluster.nodes[1].children(True))
            kill(cluster.nodes[1])
            messages = driver.stderr.read()
    assert driver.returncode == 0, messages
    return messages


def test_extraction(tmp_path, example_corpus, small_flags, samples, unbroken):
    command = ["extract", example_corpus, "--out", tmp_path, *small_flags]
    run_losing_a_node(command, lambda: len(list(tmp_path.glob(".receipts/*.json"))) > 1)
    np.testing.assert_equal(samples(tmp_path), unbroken)


def test_training(tmp_path, finetuning, assert_as_unbroken):
    command = [*finetuning, "--workers=2", "--zero-stage=2", "--checkpoint-seconds=0"]
    messages = run_losing_a_node(
        [*command, "--out", tmp_path], lambda: list(tmp_path.rglob("checkpoint.safetensors"))
    )
    assert "1 of 2 workers go on" in messages
    assert_as_unbroken(tmp_path)

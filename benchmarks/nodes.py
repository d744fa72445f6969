"""Ray nodes of one core each on this machine's loopback, started as a Slurm job starts them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from aphasia_dist import __version__


@dataclass(frozen=True)
class Cluster:
    nodes: list[psutil.Process]  # the head first
    environment: dict[str, str]  # in which a command runs on them
    cores: list[int]


def kill(node: psutil.Process) -> None:
    """As a power cut would."""
    for process in [node, *node.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def cluster_of(count: int) -> Iterator[Cluster]:
    cores = sorted(os.sched_getaffinity(0))[:count]
    if len(cores) < count:
        raise SystemExit(f"{count} nodes need as many cores")
    with ExitStack() as stack:
        run = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="n", dir="/tmp")))
        (run / "notice").touch()
        variables = {"SLURM_JOB_NUM_NODES": str(count), "CUDA_VISIBLE_DEVICES": ""}
        nodes = []
        for core in cores:
            launcher = [sys.executable, "-m", "aphasia_dist.slurm.node", __version__, run, run]
            command = ["taskset", "-c", str(core), *launcher, "worker" if nodes else "head"]
            nodes.append(psutil.Popen([*command, "localhost"], env=os.environ | variables))
            stack.callback(nodes[-1].wait)
        stack.callback((run / "notice").write_text, "stop")
        stack.callback((run / "done").touch)
        while not (run / "connect.sh").exists():
            if any(node.poll() is not None for node in nodes):
                raise subprocess.SubprocessError("a node did not start")
            time.sleep(0.1)
        variables = {
            "RAY_ADDRESS": (run / "head").read_text(),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": (run / "token").read_text(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        yield Cluster(nodes, os.environ | variables, cores)

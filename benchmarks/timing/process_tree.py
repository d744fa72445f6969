"""The time and memory that a command takes, with all the processes that it starts."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SAMPLE_SECONDS = 1  # a look at a large process's memory takes some milliseconds


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: int
    failure: str  # the last line of its output, if it failed


def cost_of(command: Sequence[str], folder: Path, servers: Sequence[int] = ()) -> Cost:
    """`servers` are running processes that work for it, and count with their descendants."""
    before = {pid: seconds for pid, seconds, _ in _usage(servers)}
    latest, peak = dict(before), 0
    with tempfile.TemporaryFile("w+", errors="replace") as output, ThreadPoolExecutor(1) as pool:
        began = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process:
            ending = pool.submit(lambda: (os.wait4(process.pid, 0), time.perf_counter()))
            own = dict[int, float]()
            while not wait([ending], SAMPLE_SECONDS).done:
                ours, theirs = list(_usage([process.pid])), list(_usage(servers))
                own |= {pid: seconds for pid, seconds, _ in ours}
                latest |= {pid: seconds for pid, seconds, _ in theirs}
                peak = max(peak, sum(memory for _, _, memory in ours + theirs))
        (_, status, usage), ended = ending.result()
        output.seek(0)
        last_line = output.read().strip().rpartition("\n")[2]
    latest |= {pid: seconds for pid, seconds, _ in _usage(servers)}
    # The kernel's figures are exact, but miss orphans, and give only the largest process's memory.
    cpu = max(usage.ru_utime + usage.ru_stime, sum(own.values()))
    return Cost(
        round(ended - began, 2),
        round(cpu + sum(latest.values()) - sum(before.values()), 2),
        max(peak, usage.ru_maxrss * 1024) // 10**6,
        (last_line or "no output") if status else "",
    )


def _usage(roots: Sequence[int]) -> Iterator[tuple[int, float, int]]:
    """Each process's id, its CPU seconds, and its bytes, with shared pages divided among users."""
    for root in roots:
        with suppress(psutil.Error):
            for each in (parent := psutil.Process(root), *parent.children(recursive=True)):
                with suppress(psutil.Error):
                    yield each.pid, sum(each.cpu_times()[:2]), each.memory_full_info().pss

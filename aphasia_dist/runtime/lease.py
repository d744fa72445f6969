"""One run at a time in an output folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from aphasia_dist.files import write_atomically
from aphasia_dist.problems import UserError


@contextmanager
def lease(out: Path) -> Iterator[None]:
    """Hold `out`. The system lets go when the process ends, however it ends.

    A network file system may keep the lock of a node that is lost, so a Slurm job notes that the
    lease is its own, and takes it over when it is requeued.
    """
    out.mkdir(parents=True, exist_ok=True)
    path, note, (job, restarts) = out / ".lease", out / ".lease-holder", _this_job()
    holder, holders_restarts = _holder(note)
    if job and holder == job and holders_restarts < restarts:
        path.unlink(missing_ok=True)
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        who = f"Slurm job {holder}" if holder else "another run"
        raise UserError(
            f"{who} is writing to {out}: wait for it, or choose another --out"
        ) from None
    try:
        note.unlink(missing_ok=True)
        if job:
            write_atomically(note, f"{job}\n{restarts}")
        yield
    finally:
        if _holder(note) == (job, restarts):
            note.unlink(missing_ok=True)
        lock.release()


def _this_job() -> tuple[str | None, int]:
    job, cluster = os.environ.get("SLURM_JOB_ID"), os.environ.get("SLURM_CLUSTER_NAME")
    return job and f"{job} on {cluster}", int(os.environ.get("SLURM_RESTART_COUNT") or 0)


def _holder(note: Path) -> tuple[str | None, int]:
    with suppress(FileNotFoundError, ValueError):
        job, restarts = note.read_text().splitlines()
        return job, int(restarts)
    return None, 0

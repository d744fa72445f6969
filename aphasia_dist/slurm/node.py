"""What runs on each node of a job: Ray, and on the first node the command too.

The nodes meet in the run's folder, which holds `token`, `head`, `notice` and at last `done`.
"""

import math
import os
import secrets
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from aphasia_dist import __version__
from aphasia_dist.files import write_atomically
from aphasia_dist.runtime.node import RayNode, address_towards, ray_node
from aphasia_dist.slurm.grant import granted
from aphasia_dist.slurm.script import INTERRUPTED
from aphasia_dist.training.notice import NOTICE_VARIABLE, Notice

POLL_SECONDS = 0.2
JOIN_SECONDS = 300


def main(version: str, run: Path, scratch: str, role: str, peer: str, job: Sequence[str]) -> int:
    if version != __version__:
        _say(f"error: the image has version {__version__} and the login node {version}: rebuild it")
        return 1
    # Slurm sends this to every process. They inherit the block, and so live to checkpoint.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    os.environ[NOTICE_VARIABLE], os.environ["RAY_AUTH_TOKEN_PATH"] = str(run), str(run / "token")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # for job scripts
    os.environ.pop("RAY_AUTH_TOKEN", None)  # which Ray would prefer to the file
    with ExitStack() as stack:
        temporary = tempfile.TemporaryDirectory(prefix="aphasia", dir=scratch)
        os.environ["TMPDIR"] = tempfile.tempdir = stack.enter_context(temporary)
        if role == "worker":
            return _work(run, address_towards(peer))
        write_atomically(run / "token", secrets.token_hex(32))
        head = stack.enter_context(ray_node(granted(), address_towards(peer)))
        write_atomically(run / "head", head.address)
        return _lead(run, head, job)


def _work(run: Path, address: str) -> int:
    while not _has(run, "head"):
        if _has(run, "done"):
            return 0
        time.sleep(POLL_SECONDS)
    with ray_node(granted(), address, head=(run / "head").read_text()) as node:
        while not _has(run, "done"):
            if not node.is_alive():
                return 1
            _pause(Notice(run))
    return 0


def _lead(run: Path, head: RayNode, job: Sequence[str]) -> int:
    notice, nodes = Notice(run), int(os.environ["SLURM_JOB_NUM_NODES"])
    deadline = time.monotonic() + JOIN_SECONDS
    while head.living_nodes() < nodes and time.monotonic() < deadline and not notice.is_given():
        _pause(notice)
    _say(f"Ray has {head.living_nodes()} of {nodes} nodes")
    environment = os.environ | {"RAY_ADDRESS": head.address}
    driver = subprocess.Popen([sys.executable, *job], env=environment) if job else None
    if not driver:
        _invite(run, head)
    # A training that hangs, or that was killed, must not hold the job until it cannot requeue.
    deadline, patience = math.inf, float(os.environ.get("APHASIA_SAVE_SECONDS", "inf"))
    while not driver or driver.poll() is None:
        if not head.is_alive():
            _say("Ray's head has failed")
            return INTERRUPTED
        if notice.is_given():
            deadline = min(deadline, time.monotonic() + patience)
            if (is_saved := notice.is_all_saved()) or time.monotonic() > deadline:
                kept = "the work saved" if is_saved else "a training back at its last checkpoint"
                _say(f"stopped by Slurm, with {kept}")
                return INTERRUPTED if driver else 0
        _pause(notice)
    status = driver.returncode
    if status and (notice.is_given() or not head.is_alive()):
        return INTERRUPTED
    return status if status >= 0 else 128 - status


def _invite(run: Path, head: RayNode) -> None:
    variables = {
        "RAY_API_SERVER_ADDRESS": head.job_api,
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN_PATH": str(run / "token"),
    }
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
    write_atomically(run / "connect.sh", "".join(["unset RAY_ADDRESS RAY_AUTH_TOKEN\n", *lines]))
    _say(f"ready for `ray job submit`, after: source {shlex.quote(str(run / 'connect.sh'))}")


def _pause(notice: Notice) -> None:
    if signal.sigtimedwait([signal.SIGTERM], POLL_SECONDS):
        notice.give()


def _has(run: Path, name: str) -> bool:
    """Listed, since NFS remembers for a minute that a file was absent. No folder means done."""
    try:
        return name in os.listdir(run)
    except OSError:
        return name == "done"


def _say(message: str) -> None:
    print(f"aphasia: {message}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    version, run, scratch, role, peer, *job = sys.argv[1:]
    sys.exit(main(version, Path(run), scratch, role, peer, job))

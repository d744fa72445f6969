"""Reaching Ray: the cluster that we were started on, or a private one on this machine."""

import logging
import os
import secrets
import shutil
import signal
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aphasia_dist import USER_HOME_VARIABLE
from aphasia_dist.environment import cache_folder
from aphasia_dist.problems import UserError

# Ray puts about 70 bytes after its folder, and a socket's path may have 107.
MAX_TEMPORARY_PATH_BYTES = 16
OBJECT_STORE_BYTES = 2**30
SLOW_START = "timed out during startup"  # in the bare `Exception` that Ray raises after 30 s


def is_attached() -> bool:
    """Whether this is a Ray job, or the user has named or joined a cluster."""
    ray = sys.modules.get("ray")
    return os.environ.get("RAY_ADDRESS", "local") != "local" or bool(ray and ray.is_initialized())


def local_cores() -> int:
    """The cores that this process may use, which under Slurm are the ones that it granted."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return min(cores, int(granted or cores))


@contextmanager
def ray_session(cores: int | None = None) -> Iterator[None]:
    """Inside this block Ray is ready. A cluster that it starts has `cores`, and ends with it."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
    elif is_attached():
        with _connection(address=os.environ["RAY_ADDRESS"]):
            yield
    else:
        # It stays set: Ray reads its token once in a process.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
        with private_folder() as folder:
            _reread_environment()
            with _connection(
                address="local",
                num_cpus=min(cores or local_cores(), local_cores()),
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
                _temp_dir=str(folder),
            ):
                os.environ["HOME"] = os.environ[USER_HOME_VARIABLE]
                yield


def node_resources() -> list[dict[str, float]]:
    """Of each living node, inside `ray_session`."""
    import ray

    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def serve(arguments: Sequence[str]) -> int:
    """Run a one-machine cluster for `ray job submit` until interrupted."""
    programs = Path(sys.executable).parent
    # The token lies in the user's home, where `ray job submit` looks for it.
    subprocess.run(
        [programs / "ray", "get-auth-token", "--generate"], capture_output=True, check=True
    )
    os.environ.setdefault("RAY_AUTH_TOKEN_PATH", str(Path.home() / ".ray" / "auth_token"))
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    with private_folder() as folder:
        # Another Ray may hold the agent's usual port, and without an agent no job is taken.
        options = ["--dashboard-agent-listen-port=0", f"--num-cpus={local_cores()}"]
        options += [f"--temp-dir={folder}", *arguments]
        with subprocess.Popen(["ray", "start", "--head", "--block", *options]) as head:
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, lambda *_: head.terminate())
            return head.wait()


def _reread_environment() -> None:
    """Ray reads it on import. Imported earlier, as by a sweep or a notebook, it would listen on
    the machine's network address."""
    if "ray" in sys.modules:
        from ray._private import ray_constants
        from ray._raylet import Config  # type: ignore[attr-defined]

        ray_constants.ENABLE_RAY_CLUSTER = False
        Config.initialize("")


@contextmanager
def _connection(**options: Any) -> Iterator[None]:
    import ray

    try:
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise UserError(f"cannot reach Ray at {options['address']}: {error}") from None
    except Exception as error:
        if SLOW_START not in str(error):
            raise
        raise UserError("Ray did not start in time, as on a busy machine: try again") from None
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def private_folder(on_loopback: bool = True) -> Iterator[Path]:
    """A folder for Ray, and an environment to start it in, where it asks no other host."""
    is_short = len(os.fsencode(tempfile.gettempdir())) <= MAX_TEMPORARY_PATH_BYTES
    home = Path(tempfile.mkdtemp(prefix="aphasia", dir=None if is_short else "/tmp"))
    # Ray asks the cloud providers' metadata addresses unless its home has this file.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    changes = {
        "RAY_AUTH_MODE": "token",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0" if on_loopback else "1",
        "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
        "APHASIA_CACHE": str(cache_folder().absolute()),
        USER_HOME_VARIABLE: str(Path.home()),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        "PYTHONUSERBASE": site.getuserbase(),
        "HOME": str(home),
    }
    try:
        with changed_environment(changes):
            yield home / "r"  # Ray opens its folder to all users, and `home` keeps them out
    finally:
        shutil.rmtree(home, ignore_errors=True)


@contextmanager
def changed_environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value

"""One call of a command, as each interface spells it."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import aphasia_dist
from timing.cases import Case

CHECKOUT = Path(__file__).parents[2]
APHASIA = [sys.executable, "-m", "aphasia_dist"]
INTERFACES = ("cli", "python", "job", "registry")
START_SECONDS = 120


@dataclass(frozen=True)
class Call:
    command: str
    sources: Sequence[str]
    flags: Mapping[str, str]

    @classmethod
    def of(cls, case: Case, materials: Any, out: Path, interface: str = "cli") -> Self:
        if interface == "registry":
            case = replace(case, flags={**case.flags, **case.registry})
        flags = {name: value.format_map(materials) for name, value in case.flags.items()}
        flags |= {"out": str(out)} if case.takes_out else {}
        return cls(case.command, filled(case.source, materials), flags)

    def cli(self) -> list[str]:
        return [*APHASIA, *self.command.split(), *self._arguments()]

    def python(self) -> list[str]:
        """In a new interpreter, so that imports count here as they do elsewhere."""
        values = {name: int(each) if each.isdigit() else each for name, each in self.flags.items()}
        call = f"{_function(self.command)}(*{self.sources!r}, **{values!r})"
        return [sys.executable, "-c", f"import aphasia_dist; aphasia_dist.{call}"]

    def job(self, address: str) -> list[str]:
        submit = [str(Path(sys.executable).with_name("ray")), "job", "submit", "--address", address]
        script, *rest = _job(self.command)
        return [*submit, "--", str(script), *rest, *self._arguments()]

    def _arguments(self) -> list[str]:
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in self.flags.items())
        return [*self.sources, *flags]


def filled(template: str, materials: Any) -> list[str]:
    return [word.format_map(materials) for word in template.split()]


def has_interface(case: Case, interface: str) -> bool:
    return {
        "limit": True,
        "cli": True,
        "python": _function(case.command) in aphasia_dist.__all__,
        "job": _job(case.command)[0].exists(),
        "registry": bool(case.registry),
    }[interface]


@contextmanager
def local_cluster(prefix: Sequence[str], folder: Path) -> Iterator[tuple[str, int]]:
    """The address and the process of `cluster/local.py`, on ports that are free."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*prefix, sys.executable, CHECKOUT / "cluster" / "local.py"]
    command += ["--port=0", f"--dashboard-port={port}"]
    log, deadline = folder / "cluster.log", time.monotonic() + START_SECONDS
    with (
        log.open("w") as file,
        subprocess.Popen(
            command,
            cwd=folder,
            stdout=file,
            stderr=file,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
        ) as cluster,
    ):
        try:
            while "--block" not in log.read_text():
                if cluster.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"the cluster did not start: see {log}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}", cluster.pid
        finally:
            cluster.terminate()


def _function(command: str) -> str:
    return "models" if command == "models list" else command.replace("-", "_")


def _job(command: str) -> tuple[Any, ...]:
    """The script, and its first arguments. `--help` shows what Ray adds to any job."""
    command = "measures --help" if command == "--help" else command
    name, *rest = command.split() if command.startswith(("tune ", "measures ")) else [command]
    return CHECKOUT / "jobs" / f"{name.replace('-', '_').replace(' ', '_')}.py", *rest

"""A served model's warm latency, against the same call in this process."""

import base64
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import requests

import aphasia_dist
from aphasia_dist.cli.main import main as aphasia
from aphasia_dist.corpus.media_files import media_in

if __package__:
    from benchmarks.ratios import argument_parser, give_ratios, timed
else:
    from ratios import argument_parser, give_ratios, timed

MOST_SLOWDOWN = 1.2
START_SECONDS = 300


def latency_ratio(corpus: Path, repeats: int = 15, model: Path | None = None) -> float:
    """Served latency over in-process latency, for one recording of `corpus`.

    `model` is a pulled folder. By default a severity model is trained on `corpus`.
    """
    import mlflow.pyfunc

    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    folders = [corpus, *sorted(corpus.glob("*/"))] if corpus.is_dir() else [corpus.parent]
    audio = next(media for each in folders for media in media_in(each)).read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        model = model or _pulled_model(corpus, Path(scratch))
        loaded = mlflow.pyfunc.load_model(str(model))
        with served(model) as address:
            calls = (
                (lambda: post(address, audio).raise_for_status()),
                (lambda: loaded.predict({"audio": audio})),
            )
            # In turns, so that both meet the same load. The first turn is not yet warm.
            turns = [[timed(call)[0] for call in calls] for _ in range(repeats + 1)][1:]
    over_http, in_process = map(statistics.median, zip(*turns, strict=True))
    print(f"served: {over_http:.3f} s; in process: {in_process:.3f} s")
    return over_http / in_process


def post(address: str, audio: bytes) -> requests.Response:
    records = [{"audio": base64.b64encode(audio).decode()}]
    return requests.post(f"{address}/invocations", json={"dataframe_records": records}, timeout=120)


@contextmanager
def served(
    model: Path | str, python: Path = Path(sys.executable), **options: object
) -> Iterator[str]:
    """The address of `mlflow models serve`, run in the environment of `python`."""
    arguments = ["models", "serve", f"--model-uri={model}", "--env-manager=local"]
    with listening(python, arguments, **options) as address:
        yield address


@contextmanager
def listening(
    python: Path, arguments: Sequence[str], cwd: Path | None = None, env: Mapping[str, str] = {}
) -> Iterator[str]:
    """The address of a server of MLflow's on loopback, which ends with the block."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command = [python, "-m", "mlflow", *arguments, "--host=127.0.0.1", f"--port={port}"]
    # MLflow finds uvicorn on the path.
    environment = {**os.environ, **env, "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(command, cwd=cwd, env=environment, start_new_session=True) as server:
        try:
            _wait_until_up(address, server)
            yield address
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, 9)


def _wait_until_up(address: str, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(requests.RequestException):
            return requests.get(f"{address}/health", timeout=5).raise_for_status()
        time.sleep(0.3)
    raise SystemExit("MLflow's server did not start")


def _pulled_model(corpus: Path, scratch: Path) -> Path:
    # The user's own registry is left alone.
    private = {
        "APHASIA_REGISTRY": str(scratch),
        "MLFLOW_TRACKING_URI": "",
        "MLFLOW_REGISTRY_URI": "",
    }
    with patch.dict(os.environ, private):
        aphasia_dist.extract(corpus, out=scratch / "features")
        aphasia_dist.train_severity(scratch / "features", out=scratch / "trained", register="timed")
        if aphasia(["models", "pull", "timed", "--out", str(scratch / "pulled")]):
            raise SystemExit(1)
    return scratch / "pulled"


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--model", type=Path, help="a pulled folder (default: train one)")
    given = parser.parse_args()
    ratio = latency_ratio(given.corpus, model=given.model)
    print(f"A served call takes {ratio:.2f} times as long (at most {MOST_SLOWDOWN})")
    give_ratios({"served": 1 / ratio}, {"served": 1 / MOST_SLOWDOWN}, given.json)

"""Recording a finished training in MLflow, with nothing that could name a person."""

import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from aphasia_dist import __version__
from aphasia_dist.extras import require
from aphasia_dist.files import atomic_path, cached_file
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.run_record import TrainingData, Trial
from aphasia_dist.settings.schema import Settings
from aphasia_dist.training.run import Curves

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"
FIRST_ANSWER_SECONDS = 15
# MLflow's own defaults wait for many minutes on a server that is down.
MLFLOW_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def log_run(
    out: Path,
    experiment: str,
    settings: Settings,
    metrics: Mapping[str, float],
    curves: Mapping[str, Curves],
    model: Path,
    model_files: Sequence[str] = (),
    *,
    data: TrainingData | None = None,
) -> list[Problem]:
    """Record one run: on the server that `MLFLOW_TRACKING_URI` names, or else under `out`.

    Of the folder `model`, only `model_files` are uploaded, as they are.
    Call this once the model is saved: a store that fails gives a problem, never an error.
    """
    require("mlflow")
    server = os.environ.get("MLFLOW_TRACKING_URI")
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    try:
        with _silence():
            client, experiment_id = (
                _on_server(server, experiment) if server else _in_folder(out, experiment)
            )
            run_id = _start_run(client, experiment_id, settings, metrics, curves)
            for name in model_files:
                client.log_artifact(run_id, model / name, str(PurePosixPath("model", name).parent))
            client.set_terminated(run_id)
    except Exception as error:  # each kind of store has errors of its own
        # The error's text could quote the address, password included.
        cause = getattr(error, "error_code", None) or type(error).__name__
        store = "MLFLOW_TRACKING_URI" if server else str(out / DATABASE)
        return [Problem(store, None, f"the model is saved, but MLflow did not record it ({cause})")]
    return []


def log_sweep(
    out: Path,
    experiment: str,
    settings: Sequence[Settings],
    trials: Sequence[Trial],
    metrics: Mapping[str, float] | None = None,
    *,
    digest: str,
) -> list[Problem]:
    """Record a sweep as a parent run, with a child for each trial."""
    server = os.environ.get("MLFLOW_TRACKING_URI")
    with _silence():
        client, found = _on_server(server, experiment) if server else _in_folder(out, experiment)
        parent = _start_run(client, found, settings[0], metrics or {}, {})
        for trial in trials:
            child = _start_run(client, found, settings[0], trial.metrics, trial.curves)
            client.set_tag(child, "mlflow.parentRunId", parent)
            client.set_terminated(child)
        client.set_terminated(parent)
    return []


def allowed_settings(settings: Settings) -> dict[str, Any]:
    """Numbers, switches and choices from a fixed list. Paths and free text are never allowed."""
    allowed = [f.name for f in settings.fields() if f.choices or f.kind in (bool, int, float)]
    return {name: getattr(settings, name) for name in allowed}


def empty_database() -> Path:
    """Making MLflow's tables takes 7 s, and copying them no time."""
    return cached_file(f"mlflow/empty-{version('mlflow')}.db", _create_database)


def _start_run(
    client: Any,
    experiment_id: str,
    settings: Settings,
    metrics: Mapping[str, float],
    curves: Mapping[str, Curves],
) -> str:
    from mlflow.entities import Metric, Param

    now = int(time.time() * 1000)
    points = [Metric(name, float(value), now, 0) for name, value in metrics.items()]
    for name, each in curves.items():
        for kind, values in vars(each).items():
            points += [Metric(f"{name}/{kind}", y, now, x) for x, y in enumerate(values, start=1)]
    parameters = [Param(name, str(value)) for name, value in allowed_settings(settings).items()]
    # Unlike `mlflow.start_run`, the client adds no tag for the user, the script or git.
    run_id = client.create_run(experiment_id, tags={"version": __version__}).info.run_id
    client.log_batch(run_id, metrics=points, params=parameters, synchronous=True)
    return run_id


def _on_server(address: str, experiment: str) -> tuple[Any, str]:
    import mlflow  # noqa: F401 (before the clock starts)

    return _in_time(lambda: _connect(address, experiment, None))


def _in_folder(out: Path, experiment: str) -> tuple[Any, str]:
    database = out.absolute() / DATABASE
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / f".{DATABASE}.lock", timeout=120):
        if not database.exists():
            with atomic_path(database) as partial:
                shutil.copyfile(empty_database(), partial)
        # MLflow would retry a damaged database for minutes.
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("pragma schema_version")
        return _connect(_address(database), experiment, database.with_name(ARTIFACTS).as_uri())


def _create_database(path: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    # With no root given, the default experiment would record the working folder.
    SqlAlchemyStore(_address(path), "mlflow-artifacts:/").engine.dispose()


def _address(database: Path) -> str:
    # MLflow makes the address's folder without unquoting it, so spaces and accents stay as is.
    return "sqlite:///" + "".join(quote(each) if each in "%?" else each for each in str(database))


def _connect(address: str, experiment: str, artifacts: str | None) -> tuple[Any, str]:
    from mlflow import MlflowClient, MlflowException

    client = MlflowClient(address)
    try:
        # Creating first leaves no gap in which another process could create it.
        return client, client.create_experiment(experiment, artifacts)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "PERMISSION_DENIED"):
            raise
        if (existing := client.get_experiment_by_name(experiment)) is None:
            raise
        return client, existing.experiment_id


def _in_time(connect: Callable[[], tuple[Any, str]]) -> tuple[Any, str]:
    """A database's driver has no timeout that we can set, so a thread waits in our place."""
    outcome: Future[tuple[Any, str]] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(FIRST_ANSWER_SECONDS)


@contextmanager
def _silence() -> Iterator[None]:
    """MLflow and its migrations set their own log levels as they load."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)

"""Sending a record, and its model, to a store. What the store already has is not sent again."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from aphasia_dist import __version__
from aphasia_dist.runtime.registry.card import headline_scores, model_card
from aphasia_dist.runtime.registry.contents import ModelFolder
from aphasia_dist.runtime.registry.package import write_package
from aphasia_dist.runtime.registry.stores import Store, StoreFailure
from aphasia_dist.runtime.run_record import RunRecord

RECORD, PARENT, STATUS = "record", "mlflow.parentRunId", "trial_status"


def send_run(
    client: Any, store: Store, record: RunRecord, model: ModelFolder, may_link: bool = False
) -> Any:
    """Returns the logged model. With `may_link`, a local store shares the model's disk space."""
    from mlflow.entities import LoggedModelOutput

    experiment = _experiment(client, store, record.experiment)
    for run in _ended_runs(client, experiment, RECORD, record.id):
        for each in client.get_run(run.info.run_id).outputs.model_outputs:
            return client.get_logged_model(each.model_id)
    run_id = _start_run(client, experiment, record, {})
    card = model_card(model, record)
    tags = {"kind": model.kind} | _data_tag(record)
    logged = client.create_logged_model(experiment, "model", run_id, tags, model_type=model.kind)
    with tempfile.TemporaryDirectory() as staging:
        write_package(Path(staging), model, card, run_id, logged.model_id)
        if not (may_link and _linked(Path(staging), logged.artifact_location)):
            client.log_model_artifacts(logged.model_id, staging)
    _log_metrics(client, run_id, headline_scores(model, record), logged.model_id)
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
    logged = client.finalize_logged_model(logged.model_id, "READY")
    client.set_tag(run_id, "mlflow.note.content", card)
    client.set_terminated(run_id)
    return logged


def send_sweep(client: Any, store: Store, record: RunRecord) -> None:
    """The parent is left finished each time, so that a sweep that is killed leaves none running."""
    experiment = _experiment(client, store, record.experiment)
    if earlier := list(_ended_runs(client, experiment, RECORD, record.id)):
        parent = earlier[0].info.run_id
        known = earlier[0].data.metrics
        _log_metrics(client, parent, {k: v for k, v in record.metrics.items() if known.get(k) != v})
    else:
        parent = _start_run(client, experiment, record, {"mlflow.runName": "sweep"})
    client.set_terminated(parent)
    sent = {run.data.tags[RECORD]: run for run in _ended_runs(client, experiment, PARENT, parent)}
    for trial in record.trials:
        if run := sent.get(trial.id):
            if run.data.tags[STATUS] == trial.tags[STATUS]:
                continue
            client.delete_run(run.info.run_id)  # it has been run again
        child = _start_run(client, experiment, trial, {PARENT: parent})
        client.set_terminated(child, "FAILED" if trial.tags[STATUS] == "failed" else "FINISHED")


def _experiment(client: Any, store: Store, name: str) -> str:
    from mlflow import MlflowException

    try:
        # Creating first leaves no gap in which another process could create it.
        return client.create_experiment(name, store.artifacts)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "PERMISSION_DENIED"):
            raise
        if (existing := client.get_experiment_by_name(name)) is None:
            raise
    if existing.lifecycle_stage == "deleted":  # it keeps its name, and takes no runs
        cause = f"its experiment '{name}' is deleted: restore it, or purge it with `mlflow gc`"
        raise StoreFailure(store, cause)
    return existing.experiment_id


def _ended_runs(client: Any, experiment: str, tag: str, value: str) -> Iterator[Any]:
    """A run that an earlier attempt left half sent is deleted."""
    condition = f"tags.`{tag}` = '{value}'"
    for run in client.search_runs([experiment], condition, max_results=50_000):
        if run.info.status == "RUNNING":
            client.delete_run(run.info.run_id)
        else:
            yield run


def _start_run(client: Any, experiment: str, record: RunRecord, tags: Mapping[str, str]) -> str:
    from mlflow.entities import Dataset, DatasetInput, Metric, Param

    # Unlike `mlflow.start_run`, the client adds no tag for the user, the script or git.
    tags = {"version": __version__, RECORD: record.id, **record.tags, **_data_tag(record), **tags}
    run_id = client.create_run(experiment, tags=tags).info.run_id
    now = int(time.time() * 1000)
    points = [Metric(name, value, now, 0) for name, value in record.metrics.items()]
    for name, values in record.curves.items():
        points += [Metric(name, value, now, epoch) for epoch, value in enumerate(values, start=1)]
    parameters = [Param(name, str(value)) for name, value in record.parameters.items()]
    client.log_batch(run_id, metrics=points, params=parameters, synchronous=True)
    if digest := record.data.digest:
        client.log_inputs(run_id, [DatasetInput(Dataset("training", digest[:32], "code", "{}"))])
    return run_id


def _log_metrics(
    client: Any, run_id: str, metrics: Mapping[str, float], model_id: str | None = None
) -> None:
    from mlflow.entities import Metric

    now = int(time.time() * 1000)
    points = [Metric(name, value, now, 0, model_id=model_id) for name, value in metrics.items()]
    client.log_batch(run_id, metrics=points, synchronous=True)


def _data_tag(record: RunRecord) -> dict[str, str]:
    return {"data_digest": record.data.digest} if record.data.digest else {}


def _linked(staging: Path, location: str) -> bool:
    """A model is hundreds of megabytes, and saving one never writes into an existing file."""

    def link(source: str, target: str) -> None:
        if Path(source).is_symlink():
            Path(target).hardlink_to(Path(source).resolve())
        else:
            shutil.copyfile(source, target)

    with suppress(ValueError):  # not a file: address
        folder = Path.from_uri(location)
        try:
            staging.chmod(staging.stat().st_mode | 0o055)  # the copy takes its mode
            shutil.copytree(staging, folder, copy_function=link, dirs_exist_ok=True)
            return True
        except OSError:  # a file system without links
            shutil.rmtree(folder, ignore_errors=True)
    return False

"""Recording trainings and sweeps in MLflow, with nothing that could name or quote a person."""

import dataclasses
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aphasia_dist.extras import require
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.registry.contents import ModelFolder
from aphasia_dist.runtime.registry.runs import STATUS, send_run, send_sweep
from aphasia_dist.runtime.registry.stores import Store, StoreFailure
from aphasia_dist.runtime.registry.versions import add_version
from aphasia_dist.runtime.run_record import (
    RUN_RECORD,
    SWEEP_RECORD,
    RunRecord,
    TrainingData,
    TrialRecord,
    allowed_settings,
    finite,
    flat_curves,
)
from aphasia_dist.settings.model_names import ModelName
from aphasia_dist.settings.schema import Settings

if TYPE_CHECKING:  # it would load torch, of which the registry has no need
    from aphasia_dist.training.run import Curves


def log_run(
    out: Path,
    experiment: str,
    settings: Settings,
    metrics: Mapping[str, float],
    curves: Mapping[str, Curves],
    model: Path,
    *,
    data: TrainingData | None = None,
) -> list[Problem]:
    """Record one run: on the server that `MLFLOW_TRACKING_URI` names, or else under `out`.

    The folder `model` goes with it, and is registered if the settings ask for that.
    Call this once the model is saved: a store that fails gives a problem, never an error.
    """
    require("mlflow")
    folder, sweep = ModelFolder.at(model), out / SWEEP_RECORD
    record = RunRecord(
        experiment=experiment,
        parameters=allowed_settings([settings]),
        metrics=finite(metrics),
        curves=flat_curves(curves),
        tags={"sweep": RunRecord.load(sweep).id} if sweep.exists() else {},
        data=data or TrainingData(),
        model=os.path.relpath(model, out),
        digest=folder.digest,
        register=getattr(settings, "register", None),
    )
    record.save(out / RUN_RECORD)
    try:
        if registered := send_model(out, record, folder):
            print(f"Registered {registered}")
    except StoreFailure as failure:
        problem = _log_later(out, "the model", failure)
        print(f"aphasia: {problem.problem}", file=sys.stderr)
        return [problem]
    return []


def send_model(out: Path, record: RunRecord, model: ModelFolder) -> ModelName | None:
    """Without a server, a registered model also goes to the user's registry, to outlive `out`."""
    runs, registry = Store.for_runs(out), Store.for_models()
    with runs.client() as client:
        send_run(client, runs, record, model, may_link=runs != registry)
    if not record.register:
        return None
    with registry.client() as client:
        logged = send_run(client, registry, record, model)
        number = add_version(client, record.register, logged, model, record)
    return ModelName(record.register, number)


def log_sweep(
    out: Path,
    experiment: str,
    settings: Sequence[Settings],
    trials: Sequence[TrialRecord],
    metrics: Mapping[str, float] | None = None,
    *,
    digest: str,
) -> list[Problem]:
    """Record a sweep as a parent run, with a child for each of the `trials` that have ended.

    Call it as often as you like: while `digest` stays the same, only what is new is sent.
    """
    require("mlflow")
    path, allowed = out / SWEEP_RECORD, allowed_settings(settings)
    record = RunRecord(experiment=experiment, digest=digest, parameters=allowed)
    if path.exists() and (earlier := RunRecord.load(path)).digest == digest:
        record = earlier
    children = [
        RunRecord(
            experiment=experiment,
            id=f"{record.id}-{each.number}",
            parameters={name: value for name, value in each.settings.items() if name in allowed},
            metrics=finite(each.metrics),
            curves=flat_curves(each.curves),
            tags={STATUS: each.status, "mlflow.runName": f"trial-{each.number}"},
        )
        for each in trials
    ]
    totals = record.metrics | finite({"ended_trials": len(trials), **(metrics or {})})
    record = dataclasses.replace(record, metrics=totals, trials=children)
    record.save(path)
    store = Store.for_runs(out)
    try:
        with store.client() as client:
            send_sweep(client, store, record)
    except StoreFailure as error:
        return [_log_later(out, "the sweep", error)]
    return []


def _log_later(out: Path, what: str, failure: StoreFailure) -> Problem:
    cause = f"{what} is saved, but MLflow did not record it ({failure.cause})"
    remedy = f"later, run `aphasia models log {shlex.quote(str(out))}`"
    return Problem(failure.store.label, None, f"{cause}; {remedy}")

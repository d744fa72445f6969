"""One attempt at one training on Ray Train."""

import os
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import ray
import torch
from ray.train import ControllerError, WorkerGroupError
from ray.train.torch import get_device
from ray.train.v2.api.config import FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.torch.torch_trainer import TorchTrainer
from ray.util.queue import Queue

from aphasia_dist.extras import require
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.placement import Placement
from aphasia_dist.runtime.rendezvous import WithoutProcessGroup, join_process_group
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.engine import Team
from aphasia_dist.training.hardware import trains_in_bf16
from aphasia_dist.training.loop import train_by_epoch
from aphasia_dist.training.run import RunFiles

NEWS_SECONDS = 0.5
CALLED_OFF = "called-off"  # a file in Ray's storage, at which the workers end by themselves
MAX_RESTARTS = 5  # of workers that do not come up, each given a minute; Ray's default is no limit
RAY_TRAIN_ENVIRONMENT = {
    "RAY_CHDIR_TO_TRIAL_DIR": "0",  # a task's relative paths keep their meaning
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    # It serves `ray.train.report`'s checkpoints, and the loop keeps its own.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}


class WorkerLost(Exception):
    """A worker's process or node ended."""


class _CalledOff(Exception):
    """The run is no longer wanted."""


class News(NamedTuple):
    number: int  # of the run
    epochs: float
    loss: float | None = None
    scores: list[float] | None = None  # of all epochs so far, when one has just ended


@dataclass(frozen=True)
class Assignment:
    number: int
    run: bytes  # pickled, so that only the workers import the task's libraries
    settings: TrainingSettings
    placement: Placement
    news: Queue  # of `News`


def fit(work: Assignment, storage: Path) -> Exception | None:
    """Returns the error that ended the attempt: raised, it would arrive wrapped in a traceback."""
    os.environ.update(RAY_TRAIN_ENVIRONMENT)
    variables = {"DS_ACCELERATOR": "cuda" if work.placement.on_gpus else "cpu"}
    if ray.util.get_node_ip_address() == "127.0.0.1" and os.uname().sysname == "Linux":
        variables |= {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    trainer = TorchTrainer(
        lambda: _work(work, storage),
        torch_config=WithoutProcessGroup(),
        scaling_config=ScalingConfig(
            num_workers=work.settings.workers,
            use_gpu=work.placement.on_gpus,
            resources_per_worker={"CPU": work.placement.cores},
        ),
        run_config=RunConfig(
            name=uuid.uuid4().hex,
            storage_path=str(storage),
            # The caller retries: Ray Train would also retry a diverged loss or a missing file.
            failure_config=FailureConfig(max_failures=0, controller_failure_limit=MAX_RESTARTS),
            worker_runtime_env={"env_vars": variables},
        ),
    )
    try:
        trainer.fit()
    except ControllerError as error:
        return UserError(f"Ray Train could not start its workers: {error.controller_failure}")
    except WorkerGroupError as error:
        causes = list(error.worker_failures.values())
        for cause in causes:
            if not _is_sign_of_loss(cause):
                if not isinstance(cause, UserError | OSError):
                    cause.add_note(str(error))  # the workers' tracebacks
                return cause
        return WorkerLost(str(causes[0]).strip().partition("\n")[0])
    return None


def _is_sign_of_loss(error: Exception) -> bool:
    """The first sign of a worker's death may be another's broken connection."""
    return (
        type(error).__name__ == "WorkerHealthCheckFailedError"  # which Ray does not export
        or isinstance(error, torch.distributed.DistError)
        or (isinstance(error, RuntimeError) and "gloo/transport" in str(error))
    )


def _work(work: Assignment, storage: Path) -> None:
    run, settings, device = ray.cloudpickle.loads(work.run), work.settings, get_device()
    if not RunFiles.of(run, settings).folder.is_dir():
        raise UserError(f"a worker cannot see {run.folder}: all nodes must share --out")
    torch.set_num_threads(work.placement.cores)
    team = Team(device, trains_in_bf16(run.task, settings, device))
    if settings.uses_deepspeed:
        require("deepspeed")
        from aphasia_dist.runtime.deepspeed_engine import DeepSpeedTeam

        join_process_group(storage, device)
        team = DeepSpeedTeam(device, team.in_bf16, settings.zero_stage)
    told_at = 0.0

    def report(epochs: float, loss: float) -> None:
        nonlocal told_at
        is_called_off = False
        if team.rank == 0 and time.monotonic() - told_at > NEWS_SECONDS:
            told_at, is_called_off = time.monotonic(), (storage / CALLED_OFF).exists()
            work.news.put(News(work.number, epochs, loss))
        if team.gather(is_called_off)[0]:
            raise _CalledOff

    with suppress(_CalledOff):
        for curves in train_by_epoch(run, settings, team, report):
            if team.rank == 0:
                work.news.put(News(work.number, len(curves.score), scores=curves.score))

"""Keeping a Ray cluster busy with trainings, and restarting those that lose a worker."""

import shutil
import sys
import time
from collections import Counter, deque
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayActorError, WorkerCrashedError
from ray.util.queue import Queue

from aphasia_dist.files import write_atomically
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.cluster import node_resources
from aphasia_dist.runtime.placement import Staffing
from aphasia_dist.runtime.ray_train import CALLED_OFF, Assignment, News, WorkerLost, fit
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.run import Run, RunFiles

MAX_RETRIES = 2  # in a row, without getting any further
POLL_SECONDS = 0.5
CALL_OFF_SECONDS = 300


def train_side_by_side(
    runs: Sequence[Run], settings: TrainingSettings, others: int = 0
) -> Generator[News]:
    """Room is left for so many `others`, which other callers train. Closing ends the runs."""
    node = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    # The default strategy keeps these out of a trial's placement group, which has no room.
    here: dict[str, Any] = {"num_cpus": 0, "label_selector": node, "scheduling_strategy": "DEFAULT"}
    news = Queue(actor_options=here)
    # As a task, Ray Train's driver can be cancelled, and keeps its logs and signals to itself.
    remote_fit = ray.remote(max_retries=0, **here)(fit)
    files = [RunFiles.of(run, settings) for run in runs]
    waiting = deque(range(len(runs)))
    running: dict[Any, int] = {}
    furthest = [0.0] * len(runs)
    retries: Counter[int] = Counter()
    starting: dict[int, Assignment] = {}  # runs that have sent no news yet
    staffing = Staffing(node_resources(), len(runs) + others, settings)
    try:
        while waiting or running:
            # Asked anew each time, since nodes come and go.
            if not (staffed := staffing.now(node_resources())):
                time.sleep(POLL_SECONDS)
                continue
            workers, placement = staffed
            for reference, number in list(running.items()):
                asked = starting.get(number)
                if asked and (
                    asked.placement.cores > placement.cores or asked.settings.workers > workers
                ):
                    ray.cancel(reference, force=True)  # it may wait for a node that is gone
                    waiting.appendleft(running.pop(reference))
            while waiting and len(running) < placement.side_by_side:
                number = waiting.popleft()
                if workers < settings.workers:
                    lost = f"a node is lost, so {workers} of {settings.workers} workers go on"
                    print(f"\naphasia: {lost}", file=sys.stderr)
                (files[number].ray_storage / CALLED_OFF).unlink(missing_ok=True)
                pickled = ray.cloudpickle.dumps(runs[number])
                staff = replace(settings, workers=workers)
                work = starting[number] = Assignment(number, pickled, staff, placement, news)
                running[remote_fit.remote(work, files[number].ray_storage)] = number
            ended, _ = ray.wait(list(running), timeout=POLL_SECONDS)
            for each in news.get_nowait_batch(news.size()):
                starting.pop(each.number, None)
                if each.epochs > furthest[each.number]:
                    furthest[each.number], retries[each.number] = each.epochs, 0
                yield each
            for reference in ended:
                number, error = running.pop(reference), _error_of(reference)
                shutil.rmtree(files[number].ray_storage, ignore_errors=True)
                if files[number].is_finished():
                    yield News(number, settings.epochs)
                else:
                    _raise_unless_worth_retrying(error, retries[number], runs[number])
                    retries[number] += 1
                    waiting.appendleft(number)
    except GeneratorExit:
        # Workers that are killed keep their resources, unless Ray has its dashboard.
        for number in running.values():
            write_atomically(files[number].ray_storage / CALLED_OFF, "")
        if running:
            ray.wait(list(running), num_returns=len(running), timeout=CALL_OFF_SECONDS)
        raise
    finally:
        for reference in running:
            ray.cancel(reference, force=True)
        news.shutdown(force=True)


def _error_of(reference: Any) -> Exception:
    try:
        error = ray.get(reference)
    except RayActorError, OutOfMemoryError, WorkerCrashedError:
        return WorkerLost("Ray Train's own process ended")
    return error or UserError("the workers' results are not in --out: all nodes must share it")


def _raise_unless_worth_retrying(error: Exception, retries: int, run: Run) -> None:
    if not isinstance(error, WorkerLost):
        raise error
    if retries >= MAX_RETRIES:
        raise UserError(
            f"a training lost a worker {retries + 1} times without getting further ({error}). "
            f"If memory ran out, {run.task.memory_advice}"
        )

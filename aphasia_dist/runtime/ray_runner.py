"""Running a job's tasks on Ray."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

import ray

from aphasia_dist.problems import UserError
from aphasia_dist.runtime.cluster import node_resources
from aphasia_dist.runtime.work import Job, Runner, Timed, started

MAX_RETRIES = 2  # after the loss of a worker or a node
# Decoding and searching take a core longer than the network takes a GPU.
WORKERS_PER_GPU = 4

# In a worker process: the job that it last started, which stays loaded from task to task.
_loaded: dict[str, Callable[[Sequence[Any]], Any]] = {}


def _run_task(shared: list[Any], threads: int, task: Sequence[Any]) -> Any:
    """`shared` holds a reference to the job. Inside a list, Ray leaves it to us to fetch."""
    name = shared[0].hex()
    try:
        if name not in _loaded:
            _loaded.clear()
            _loaded[name] = started(ray.get(shared[0]), threads)
        return _loaded[name](task)
    except (UserError, OSError) as error:
        return error  # raised, it would arrive wrapped in a traceback


class _RayRunner[Item: Timed, Result](Runner[Item, Result]):
    def __init__(self, job: Job[Item, Result], items: int, cores: int | None, device: str) -> None:
        nodes = node_resources()
        gpus = 0 if device == "cpu" else sum(node.get("GPU", 0) for node in nodes)
        sizes = [int(n["CPU"]) for n in nodes if n.get("CPU") and (n.get("GPU") or not gpus)]
        if not sizes or (device == "cuda" and not gpus):
            raise UserError(f"the Ray cluster has no {'GPU' if sizes else 'CPU'} to work on")
        usable = min(sum(sizes), cores or sum(sizes))
        if gpus:
            sharing = min(WORKERS_PER_GPU, math.ceil(usable / gpus))
            self.slots, self.threads = min(usable, int(gpus) * sharing), 1
            share = math.floor(1000 / sharing) / 1000
        else:
            # One worker a core, unless there are too few items to go round.
            self.threads = max(1, min(*sizes, usable // items))
            self.slots, share = usable // self.threads, 0
        self.shared = [ray.put(job)]
        self.references: dict[Future[Result], Any] = {}
        # `max_calls=0` keeps a worker alive after a GPU task too.
        self.remote = ray.remote(
            num_cpus=self.threads, num_gpus=share, max_retries=MAX_RETRIES, max_calls=0
        )(_run_task)

    def submit(self, task: Sequence[Item]) -> Future[Result]:
        reference = self.remote.remote(self.shared, self.threads, task)
        outcome: Future[Result] = Future()
        self.references[outcome] = reference

        def settle(done: Future[Any]) -> None:
            del self.references[outcome]
            value = done.exception() or done.result()
            if isinstance(value, BaseException):
                outcome.set_exception(getattr(value, "cause", value))
            else:
                outcome.set_result(value)

        reference.future().add_done_callback(settle)
        return outcome


@contextmanager
def ray_runner[Item: Timed, Result](
    job: Job[Item, Result], items: int, cores: int | None, device: str
) -> Iterator[Runner[Item, Result]]:
    runner = _RayRunner(job, items, cores, device)
    try:
        yield runner
    finally:
        for reference in list(runner.references.values()):
            ray.cancel(reference, force=True)

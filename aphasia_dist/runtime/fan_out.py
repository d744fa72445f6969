"""The one fan-out: items of audio in, results out, on one process or a cluster."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass

from tqdm import tqdm

from aphasia_dist.extras import missing, require
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.cluster import is_attached, local_cores, ray_session
from aphasia_dist.runtime.process_runner import process_runner
from aphasia_dist.runtime.work import Job, Runner, Timed
from aphasia_dist.settings.extract import NetworkSettings

SMALL_JOB_SECONDS = 2 * 3600  # of audio; below it, starting Ray would take over 5% of the time
MIN_TASK_SECONDS, MAX_TASK_SECONDS = 20, 600


@dataclass(frozen=True)
class Failure[Item]:
    """An item that raised an error or killed its worker, even when it ran alone."""

    item: Item
    cause: str


def fan_out[Item: Timed, Result](
    job: Job[Item, Result], items: Sequence[Item], settings: NetworkSettings
) -> Iterator[Result | Failure[Item]]:
    """Yield each task's result as it ends. A `UserError` or `OSError` in a task ends the run."""
    if not items:
        return
    seconds = _seconds(items)
    with _runner(job, seconds, len(items), settings) as runner, _progress(seconds) as progress:
        for task, result in _results(runner, items):
            progress.update(_seconds(task) / 60)
            yield result


@contextmanager
def in_rounds[Item: Timed](
    job: Job[Item, None], seconds: float, settings: NetworkSettings
) -> Iterator[Callable[[Sequence[Item]], None]]:
    """Workers that stay up from stage to stage, for a job whose tasks each take one core.

    Yields the function that does a round of items, all of which must succeed.
    """
    with _runner(job, seconds, sys.maxsize, settings, is_serial=True) as runner:

        def run_round(items: Sequence[Item]) -> None:
            for _, result in _results(runner, items):
                if isinstance(result, Failure):
                    raise UserError(f"a stage failed ({result.cause}); the same command resumes")

        yield run_round


def _results[Item: Timed, Result](
    runner: Runner[Item, Result], items: Sequence[Item]
) -> Iterator[tuple[Sequence[Item], Result | Failure[Item]]]:
    waiting: deque[Sequence[Item]] = deque(pack(items, runner.slots))
    running: dict[Future[Result], Sequence[Item]] = {}
    while waiting or running:
        while waiting and len(running) < runner.slots:
            task = waiting.popleft()
            running[runner.submit(task)] = task
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            task, error = running.pop(future), future.exception()
            if isinstance(error, UserError | OSError):
                raise error
            if error and len(task) > 1:
                waiting += [task[: len(task) // 2], task[len(task) // 2 :]]
                continue
            # The error's text could quote speech, so only its kind is kept.
            yield task, Failure(task[0], type(error).__name__) if error else future.result()


def pack[Item: Timed](items: Sequence[Item], slots: int) -> list[list[Item]]:
    """Tasks, longest first and shrinking, so that all workers end at about the same time."""
    tasks: list[list[Item]] = []
    remaining, room = _seconds(items), 0.0
    for item in sorted(items, key=lambda each: -each.seconds):
        if not tasks or item.seconds > room:
            tasks.append([])
            room = min(max(remaining / (2 * slots), MIN_TASK_SECONDS), MAX_TASK_SECONDS)
        tasks[-1].append(item)
        room -= item.seconds
        remaining -= item.seconds
    return tasks


@contextmanager
def _runner[Item: Timed, Result](
    job: Job[Item, Result],
    seconds: float,
    items: int,
    settings: NetworkSettings,
    is_serial: bool = False,
) -> Iterator[Runner[Item, Result]]:
    is_small = not is_attached() and (seconds < SMALL_JOB_SECONDS or items == 1 or missing("ray"))
    if settings.runner == "process" or (settings.runner == "auto" and is_small):
        cores = min(settings.workers or local_cores(), local_cores())
        with process_runner(job, cores, is_serial) as runner:
            yield runner
        return
    require("ray", extra="cluster", purpose="running on Ray")
    with ray_session(settings.workers):
        from aphasia_dist.runtime.ray_runner import ray_runner  # Ray reads its environment once

        with ray_runner(job, items, settings.workers, settings.device) as runner:
            yield runner


def _progress(seconds: float) -> tqdm:
    return tqdm(
        total=seconds / 60 + 1e-6,
        bar_format="{l_bar}{bar:20}| {n:.1f} of {total:.1f} min of audio, {remaining} left",
        mininterval=0.5 if sys.stderr.isatty() else 20,
        smoothing=0,
    )


def _seconds(items: Sequence[Timed]) -> float:
    return sum(item.seconds for item in items)

"""Running a job's tasks in the calling process, on threads."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from aphasia_dist.runtime.work import Job, Runner, Timed, started


class _ProcessRunner[Item: Timed, Result](Runner[Item, Result]):
    def __init__(self, job: Job[Item, Result], cores: int, is_serial: bool) -> None:
        # Other jobs spread each task over all cores; a second task fills the gaps that it leaves.
        self.slots = cores if is_serial else 2
        self.worker = started(job, 1 if is_serial else cores)
        self.pool = ThreadPoolExecutor(self.slots)

    def submit(self, task: Sequence[Item]) -> Future[Result]:
        return self.pool.submit(self.worker, task)


@contextmanager
def process_runner[Item: Timed, Result](
    job: Job[Item, Result], cores: int, is_serial: bool
) -> Iterator[Runner[Item, Result]]:
    runner = _ProcessRunner(job, cores, is_serial)
    try:
        yield runner
    finally:
        runner.pool.shutdown(wait=False, cancel_futures=True)

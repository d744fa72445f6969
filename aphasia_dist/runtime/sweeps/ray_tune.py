"""A sweep on Ray Tune, whose searcher and scheduler both ask the `Sweep`."""

import logging
import shutil
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from aphasia_dist.runtime.cluster import changed_environment
from aphasia_dist.runtime.placement import Placement
from aphasia_dist.runtime.sweeps.journal import Journal
from aphasia_dist.runtime.sweeps.objective import Objective, Step, attempt
from aphasia_dist.runtime.sweeps.sweep import Sweep

MAX_RESTARTS = 2  # of a trial whose process or node is lost
LOST = f"its process ended {MAX_RESTARTS + 1} times, as when memory runs out: lower --parallel"
RAY_TUNE_ENVIRONMENT = {
    "RAY_AIR_NEW_OUTPUT": "0",  # whose table ignores `verbose`
    "RAY_CHDIR_TO_TRIAL_DIR": "0",  # relative paths keep their meaning
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",  # the journal is what resumes
}


def run_on_ray_tune(sweep: Sweep, objective: Objective, placement: Placement) -> None:
    needs = {"CPU": placement.cores, "GPU": float(placement.on_gpus)}
    if objective.training.uses_deepspeed:
        # The trial only drives a Ray Train run. With a core, it could keep its workers waiting.
        needs = {f"node:{ray.util.get_node_ip_address()}": 0.001}
    trainable = tune.with_parameters(
        _Trainable, objective=objective, journal=sweep.journal, placement=placement
    )
    searcher, storage = _Searcher(sweep), sweep.journal.folder / "ray"
    scheduler = _Scheduler(sweep)
    shutil.rmtree(storage, ignore_errors=True)
    with changed_environment(RAY_TUNE_ENVIRONMENT), _silence(), _keeping_ctrl_c():
        tune.Tuner(
            tune.with_resources(trainable, tune.PlacementGroupFactory([needs])),
            tune_config=tune.TuneConfig(
                search_alg=searcher,
                scheduler=scheduler,
                num_samples=sys.maxsize,
                max_concurrent_trials=placement.side_by_side,
                reuse_actors=True,
            ),
            run_config=tune.RunConfig(
                name="sweep",
                storage_path=str(storage),
                stop=scheduler.at_fatal_error,
                failure_config=tune.FailureConfig(max_failures=MAX_RESTARTS),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()
    shutil.rmtree(storage, ignore_errors=True)
    if scheduler.at_fatal_error.error:
        raise scheduler.at_fatal_error.error
    if scheduler.running or not searcher.is_finished:
        raise KeyboardInterrupt  # which `fit` has swallowed


class _Trainable(tune.Trainable):
    """A process that serves one trial after another, and so loads the libraries once."""

    def setup(  # type: ignore[override]
        self, config: dict[str, Any], objective: Objective, journal: Journal, placement: Placement
    ) -> None:
        self.objective, self.journal, self.placement = objective, journal, placement
        self._begin(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self.steps.close()
        self._begin(new_config)
        return True

    def step(self) -> dict[str, Any]:
        if not self.journal.folder.is_dir():
            return {"step": Step([], True, failure="a node cannot see --out: all must share it")}
        return {"step": next(self.steps)}

    def cleanup(self) -> None:
        self.steps.close()

    def _begin(self, config: dict[str, Any]) -> None:
        folder: Path = self.journal.workspace(config["number"])
        self.steps = attempt(self.objective, config["values"], folder, self.placement)


class _NotPickled:
    """Tune writes these into a snapshot that we never read, and a sweep holds open files."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Searcher(_NotPickled, Searcher):
    def __init__(self, sweep: Sweep) -> None:
        super().__init__()
        self.sweep, self.is_finished = sweep, False

    def suggest(self, trial_id: str) -> Any:
        trial = self.sweep.next_trial()
        self.is_finished = trial is None
        return {"number": trial.number, "values": trial.values} if trial else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """The scheduler has told the sweep."""

    def save(self, checkpoint_path: str) -> None:
        Path(checkpoint_path).touch()


class _AtFatalError(tune.Stopper):
    error: OSError | None = None

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.error is not None


class _Scheduler(_NotPickled, FIFOScheduler):
    def __init__(self, sweep: Sweep) -> None:
        super().__init__()
        self.sweep, self.running, self.at_fatal_error = sweep, set[int](), _AtFatalError()

    def on_trial_add(self, tune_controller: Any, trial: Any) -> None:
        self.running.add(trial.config["number"])

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        return self.CONTINUE if self._goes_on(trial.config["number"], result["step"]) else self.STOP

    def on_trial_error(self, tune_controller: Any, trial: Any) -> None:
        if not trial.should_recover():  # Tune also calls this before a restart
            self._goes_on(trial.config["number"], Step([], True, failure=LOST))

    def _goes_on(self, number: int, step: Step) -> bool:
        try:
            if step.fatal:
                raise step.fatal
            if self.sweep.hear(number, step):
                return True
        except OSError as error:  # raised here, it would come out of `fit` as a traceback's text
            self.at_fatal_error.error = error
        self.sweep.tidy(self.running)  # this trial's workers may still be writing
        self.running.discard(number)
        return False


@contextmanager
def _keeping_ctrl_c() -> Iterator[None]:
    """Tune leaves its handler in place, which would swallow the next one."""
    before = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, before)


@contextmanager
def _silence() -> Iterator[None]:
    """Tune logs a traceback for each lost process, and advice that does not apply."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)

"""Running a sweep's trials: one after another in this process, or side by side on Ray Tune."""

import sys
from contextlib import closing

from tqdm import tqdm

from aphasia_dist.extras import require
from aphasia_dist.runtime.cluster import is_attached, local_cores, node_resources, ray_session
from aphasia_dist.runtime.placement import Placement, place
from aphasia_dist.runtime.sweeps.journal import Trial
from aphasia_dist.runtime.sweeps.objective import Objective, attempt
from aphasia_dist.runtime.sweeps.sweep import Sweep
from aphasia_dist.training.hardware import local_device

SMALL_SWEEP_CORE_SECONDS = 100  # Ray and a trial's libraries take a tenth of this to start


def run_sweep(sweep: Sweep, objective: Objective) -> None:
    """Until the budget is spent. An interrupted sweep raises `KeyboardInterrupt`."""
    training = objective.training
    if sweep.trials_left and uses_ray(objective, sweep.trials_left):
        require(*["deepspeed"] * training.uses_deepspeed)
        with ray_session():
            from aphasia_dist.runtime.sweeps.ray_tune import run_on_ray_tune

            at_once = min(sweep.settings.parallel or sys.maxsize, sweep.trials_left)
            placement = place(node_resources(), int(at_once), training)
            with _Progress(sweep):
                run_on_ray_tune(sweep, objective, placement)
    elif sweep.trials_left:
        placement = Placement(1, local_cores(), local_device(training).type == "cuda")
        with _Progress(sweep):
            _run_here(sweep, objective, placement)
    sweep.tidy(set())


def uses_ray(objective: Objective, trials: float) -> bool:
    training = objective.training
    if training.runner != "auto":
        return training.runner == "ray"
    is_long = trials * objective.core_seconds > SMALL_SWEEP_CORE_SECONDS
    return is_long or training.uses_deepspeed or is_attached()


def _run_here(sweep: Sweep, objective: Objective, placement: Placement) -> None:
    while trial := sweep.next_trial():
        folder = sweep.journal.workspace(trial.number)
        with closing(attempt(objective, trial.values, folder, placement)) as steps:
            for step in steps:
                if step.fatal:
                    raise step.fatal
                if not sweep.hear(trial.number, step):
                    break
        sweep.tidy(set())


class _Progress(tqdm):
    """Counts the trials that have ended."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep, most = sweep, sweep.settings.most_trials
        is_counted = most < sys.maxsize
        super().__init__(
            total=max(most, len(sweep.trials)) if is_counted else None,
            initial=self._ended(),
            bar_format="tuning: {n}" + " of {total}" * is_counted + " trials, {elapsed}{postfix}",
            mininterval=0.5 if sys.stderr.isatty() else 20,
            miniters=0,
        )
        sweep.on_news.append(self._show)
        sweep.start_clock()

    def _show(self, trial: Trial) -> None:
        parts = [f"trial {trial.number} at epoch {len(trial.scores)}"]
        if winner := self.sweep.winner:
            parts.append(f"best {winner.score:.4g} (trial {winner.number})")
        self.set_postfix_str(", ".join(parts), refresh=False)
        self.n = self._ended()
        self.update(0)

    def _ended(self) -> int:
        return sum(each.status != "unfinished" for each in self.sweep.trials)

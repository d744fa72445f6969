"""Running trainings: one after another in this process, or side by side on Ray Train."""

import sys
from collections.abc import Sequence
from functools import partial

from tqdm import tqdm

from aphasia_dist.extras import RAY_TRAIN, missing, require
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.cluster import is_attached, local_cores, ray_session
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.engine import Team
from aphasia_dist.training.hardware import local_device, local_gpus, trains_in_bf16
from aphasia_dist.training.loop import train
from aphasia_dist.training.run import Run, RunFiles, Trained

# Starting a run on Ray Train costs about 30 core-seconds, a tenth of this.
SMALL_RUN_CORE_SECONDS = 300


def train_all(runs: Sequence[Run], settings: TrainingSettings) -> list[Trained]:
    """Each run's result, in order. Finished runs are not repeated, and interrupted ones resume."""
    if len({run.folder.resolve() for run in runs}) < len(runs):
        raise ValueError("each run needs a folder of its own")
    check_samples(runs)
    files = [RunFiles.of(run, settings) for run in runs]
    waiting = [run for run, each in zip(runs, files, strict=True) if not each.is_finished()]
    if waiting:
        train_each = _train_on_ray if uses_ray(waiting, settings) else _train_here
        for each in files:
            each.folder.mkdir(parents=True, exist_ok=True)
        train_each(waiting, settings)
    return [each.result() for each in files]


def check_samples(runs: Sequence[Run]) -> None:
    if not all(run.task.training_samples and run.task.validation_samples for run in runs):
        raise UserError("there is too little data: a training has no training or validation sample")


def uses_ray(runs: Sequence[Run], settings: TrainingSettings) -> bool:
    if settings.runner != "auto":
        return settings.runner == "ray"
    if settings.uses_deepspeed or is_attached():
        return True
    fewest_epochs = min(settings.epochs, settings.patience + 1)
    epoch_seconds = sum(run.task.training_samples * run.task.seconds_per_sample for run in runs)
    is_long = fewest_epochs * epoch_seconds / len(runs) > SMALL_RUN_CORE_SECONDS
    side_by_side = min(len(runs), local_gpus(settings) or local_cores())
    return is_long and side_by_side > 1 and not missing(*RAY_TRAIN)


class _Progress(tqdm):
    """Counts epochs. A run that stops early counts in full."""

    def __init__(self, runs: int, epochs: int) -> None:
        self.epochs_done = [0.0] * runs
        super().__init__(
            total=runs * epochs,
            desc="training",
            bar_format="{l_bar}{bar:20}| {n:.1f} of at most {total} epochs, {elapsed}{postfix}",
            mininterval=0.5 if sys.stderr.isatty() else 20,
            miniters=0,
        )

    def show(self, run: int, epochs: float, loss: float | None = None) -> None:
        self.epochs_done[run] = epochs
        if loss is not None:
            self.set_postfix_str(f"loss {loss:.4g}", refresh=False)
        self.n = sum(self.epochs_done)
        self.update(0)


def _train_here(runs: Sequence[Run], settings: TrainingSettings) -> None:
    device = local_device(settings)
    with _Progress(len(runs), settings.epochs) as progress:
        for number, run in enumerate(runs):
            team = Team(device, trains_in_bf16(run.task, settings, device))
            train(run, settings, team, partial(progress.show, number))
            progress.show(number, settings.epochs)


def _train_on_ray(runs: Sequence[Run], settings: TrainingSettings) -> None:
    require(*RAY_TRAIN, *["deepspeed"] * settings.uses_deepspeed)
    with ray_session(), _Progress(len(runs), settings.epochs) as progress:
        # Ray reads its environment once, on import.
        from aphasia_dist.runtime.side_by_side import train_side_by_side

        for news in train_side_by_side(runs, settings):
            progress.show(news.number, news.epochs, news.loss)

"""A network's training as an objective: in the trial's own process, or as a Ray Train run."""

import gc
import os
import shutil
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from aphasia_dist.files import atomic_folder
from aphasia_dist.runtime.placement import Placement
from aphasia_dist.runtime.sweeps.objective import Objective, Step
from aphasia_dist.runtime.train import check_samples, train_all
from aphasia_dist.settings.search_space import Values
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.training.engine import Team
from aphasia_dist.training.hardware import local_device, trains_in_bf16
from aphasia_dist.training.loop import train_by_epoch
from aphasia_dist.training.run import Run, RunFiles, Trained


@dataclass
class TrainingObjective[Chosen: TrainingSettings](Objective):
    """A task's score is minus its validation loss, and a trial's is that loss."""

    settings: Chosen
    run_of: Callable[[Chosen], Run]  # as the command itself would train it

    def __post_init__(self) -> None:
        run = self.run_of(self.settings)
        check_samples([run])
        self.training, self.digest = self.settings, RunFiles.of(run, self.settings).folder.name
        epoch_seconds = run.task.training_samples * run.task.seconds_per_sample
        self.core_seconds = epoch_seconds * self.settings.epochs

    def steps(self, values: Values, folder: Path, placement: Placement) -> Generator[Step]:
        settings = replace(self.settings, **values)
        run = replace(self.run_of(settings), folder=folder)
        files = RunFiles.of(run, settings)
        if not files.is_finished():
            files.folder.mkdir(parents=True, exist_ok=True)
            train = _on_ray_train if settings.uses_deepspeed else _here
            with closing(train(run, settings, placement)) as epochs:
                for scores in epochs:
                    yield Step([-each for each in scores])
        yield Step([-each for each in files.result().curves.score], True)

    def trained(self, values: Values, folder: Path) -> Trained:
        """A finished trial's result. If someone has deleted it, it is trained again."""
        settings = replace(self.settings, **values)
        return train_all([replace(self.run_of(settings), folder=folder)], settings)[0]

    def hand_over(self, values: Values, folder: Path) -> None:
        """Let the command find a finished trial's training as its own."""
        settings = replace(self.settings, **values)
        trial = RunFiles(self.trained(values, folder).weights.parent)
        own = RunFiles.of(self.run_of(settings), settings)
        with atomic_folder(own.folder) as partial:
            for path in (trial.weights, trial.curves):
                with suppress(OSError):  # not every file system has links
                    os.link(path, partial / path.name)
                if not (partial / path.name).exists():
                    shutil.copyfile(path, partial / path.name)
        own.finish(own.result().curves)  # which deletes an earlier winner's


def _here(run: Run, settings: TrainingSettings, placement: Placement) -> Generator[list[float]]:
    gc.collect()  # the last trial's network may still hold the GPU's memory
    torch.set_num_threads(placement.cores)
    device = local_device(settings)
    team = Team(device, trains_in_bf16(run.task, settings, device))
    for curves in train_by_epoch(run, settings, team, lambda epochs, loss: None):
        yield curves.score


def _on_ray_train(
    run: Run, settings: TrainingSettings, placement: Placement
) -> Generator[list[float]]:
    from aphasia_dist.runtime.side_by_side import train_side_by_side

    with closing(train_side_by_side([run], settings, placement.side_by_side - 1)) as all_news:
        yield from (news.scores for news in all_news if news.scores)

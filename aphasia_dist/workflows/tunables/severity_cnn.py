"""Tuning a severity CNN. A trial is the training of the model that the command saves."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from aphasia_dist.problems import Problem
from aphasia_dist.runtime.sweeps.training_objective import TrainingObjective
from aphasia_dist.settings.search_space import Range, Values
from aphasia_dist.settings.severity import TrainSeveritySettings
from aphasia_dist.severity.cnn_scorer import CnnScorer
from aphasia_dist.severity.cnn_task import CnnTask
from aphasia_dist.severity.decisions import labelled
from aphasia_dist.severity.estimator import CNN_ONLY, Estimator, cnn_summary
from aphasia_dist.severity.evaluation import of_people
from aphasia_dist.severity.folds import Fold, final_fold
from aphasia_dist.severity.speech import read_speech
from aphasia_dist.severity.summary import Summary
from aphasia_dist.severity.window_file import WindowFile, store_windows
from aphasia_dist.training.run import Run
from aphasia_dist.workflows.paper import cnn_run
from aphasia_dist.workflows.severity_models import TRAINING
from aphasia_dist.workflows.severity_set import SeveritySet
from aphasia_dist.workflows.tunables.train_severity import Severity


class Cnn(Severity):
    measure = "validation loss"
    objective: TrainingObjective[TrainSeveritySettings]

    def __init__(self, settings: TrainSeveritySettings, problems: list[Problem]) -> None:
        super().__init__(settings, problems)
        features, folder = self.known.features, settings.out.absolute() / TRAINING
        file, windows = store_windows(features, features.table, folder)
        fold = final_fold(self.known.aq_by_person, settings.seed, self.validation)
        runs = _Runs(fold, file, labelled(windows, features.table, settings.cutoff), folder)
        self.objective, task = TrainingObjective(self.settings, runs), runs(settings).task
        assert isinstance(task, CnnTask)
        self.resolved = {"learning_rate": task.learning_rate}
        is_small = settings.architecture.endswith("s1")
        self.space = {
            "learning_rate": Range(1e-4, 0.1, True) if is_small else Range(1e-5, 0.01, True),
            "weight_decay": Range(1e-6, 0.01, log=True),
            "batch_size": (32, 64, 128),
            "dropout": Range(0.0, 0.7),
        }

    def hand_over(self, values: Values, folder: Path) -> bool:
        self.objective.hand_over(values, folder)
        return True

    def _predicted(self, values: Values, folder: Path) -> pl.Series:
        settings, summary = replace(self.settings, **values), self.known.features.summary
        weights = self.objective.trained(values, folder).weights
        units = len(summary["units"])
        scorer = CnnScorer(settings.architecture, weights, units, summary["frame_seconds"])
        validation = of_people(self.known.recordings, self.validation)
        summaries = _summaries(scorer, self.known, validation)
        estimator = Estimator.fit(validation, summaries, CNN_ONLY, settings.cutoff)
        tested = _summaries(scorer, self.tested, self.tested.recordings)
        return estimator(list(tested.values()))["predicted_aq"]


@dataclass(frozen=True)
class _Runs:
    fold: Fold
    file: WindowFile
    windows: pl.DataFrame
    folder: Path

    def __call__(self, settings: TrainSeveritySettings) -> Run:
        return cnn_run(
            settings.architecture, self.fold, self.file, self.windows, self.folder, settings
        )


def _summaries(scorer: CnnScorer, data: SeveritySet, rows: pl.DataFrame) -> dict[str, Summary]:
    features = data.features
    return {
        name: cnn_summary(
            scorer(read_speech(features, features.table.filter(recording=name))).tolist()
        )
        for name in rows["recording"]
    }

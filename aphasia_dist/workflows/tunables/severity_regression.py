"""Tuning the severity regression. A trial is the command's own cross-validation."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from aphasia_dist.digests import digest_of
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.placement import Placement
from aphasia_dist.runtime.sweeps.objective import Objective, Step
from aphasia_dist.settings.search_space import Range, Values
from aphasia_dist.settings.severity import TrainSeveritySettings
from aphasia_dist.settings.severity_recipe import PARTS, RegressionRecipe
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.severity.evaluation import of_people, predictions_for
from aphasia_dist.severity.folds import person_folds
from aphasia_dist.workflows.severity_models import fit_estimator
from aphasia_dist.workflows.severity_set import SeveritySet
from aphasia_dist.workflows.tunables.train_severity import Severity

CORE_SECONDS_PER_RECORDING = 0.002  # in one fold, with some hundreds of them


class Regression(Severity):
    measure = "cross-validated mean error"

    def __init__(self, settings: TrainSeveritySettings, problems: list[Problem]) -> None:
        super().__init__(settings, problems)
        self.objective, self.resolved = _CrossValidation(self.settings, self.known), {}
        self.space = {f"{part}_share": Range(0.01, 1.0, log=True) for part in PARTS}

    def _predicted(self, values: Values, folder: Path) -> pl.Series:
        known, tested = self.known, self.tested
        estimator = fit_estimator(known.recordings, known, replace(self.settings, **values))
        summaries = [tested.summaries[name] for name in tested.recordings["recording"]]
        return estimator(summaries)["predicted_aq"]


@dataclass
class _CrossValidation(Objective):
    settings: TrainSeveritySettings
    data: SeveritySet

    def __post_init__(self) -> None:
        settings = self.settings
        recipe = [getattr(settings, each.name) for each in RegressionRecipe.fields()]
        self.digest = digest_of(self.data.digest, recipe, settings.folds, settings.seed)
        self.training = TrainingSettings(
            epochs=1, seed=settings.seed, device="cpu", runner=settings.runner
        )
        self.core_seconds = CORE_SECONDS_PER_RECORDING * settings.folds * len(self.data.summaries)

    def steps(self, values: Values, folder: Path, placement: Placement) -> Generator[Step]:
        settings, data, parts = replace(self.settings, **values), self.data, []
        with threadpool_limits(placement.cores):
            for fold in person_folds(data.aq_by_person, settings.folds, settings.seed):
                known = of_people(data.recordings, fold.train + fold.validation)
                estimator = fit_estimator(known, data, settings)
                parts.append(predictions_for(fold, estimator, data.recordings, data.summaries))
        error = (pl.col("predicted_aq") - pl.col("aq")).abs().mean()
        yield Step([pl.concat(parts).select(error).item()], is_last=True)

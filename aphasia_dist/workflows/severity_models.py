"""Fitting each kind of severity model on each fold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from aphasia_dist.settings.severity import (
    CNN_ARCHITECTURES,
    DEFAULT_ARCHITECTURE,
    TrainSeveritySettings,
)
from aphasia_dist.severity.decisions import SEGMENT_AUC
from aphasia_dist.severity.estimator import CNN_ONLY, Estimator, cnn_summary
from aphasia_dist.severity.evaluation import of_people, predictions_for
from aphasia_dist.severity.folds import Fold, final_fold, person_folds, site_folds
from aphasia_dist.severity.regression import TIMING_ONLY
from aphasia_dist.workflows.severity_set import MIN_TRAINING_PEOPLE, SeveritySet

if TYPE_CHECKING:
    from aphasia_dist.training.run import Curves

Fit = Callable[[pl.DataFrame], Estimator]

BASELINE = "timing-only"
TRAINING = "training"  # the folder of the CNNs' windows and runs
DECISION_COLUMNS = ("model", "fusion", "recording", "person", "score", "is_high")


@dataclass
class Experiment:
    predictions: list[pl.DataFrame] = field(default_factory=list)  # with `model` and `test`
    decisions: list[pl.DataFrame] = field(default_factory=list)  # High-AQ or not, by person folds
    final: dict[str, Estimator] = field(default_factory=dict)  # by architecture
    cnn_weights: Path | None = None  # of the final model
    segment_auc: pl.DataFrame = field(default_factory=SEGMENT_AUC.to_frame)
    curves: dict[str, Curves] = field(default_factory=dict)


def run_experiment(data: SeveritySet, settings: TrainSeveritySettings) -> Experiment:
    folds = person_folds(data.aq_by_person, settings.folds, settings.seed)
    sites = data.recordings.drop_nulls("site").select("person", "site").rows()
    by_site = site_folds(data.aq_by_person, sites, MIN_TRAINING_PEOPLE, settings.seed)
    tests = {"person": folds, "site": by_site}
    experiment = Experiment()
    fits: dict[str, Fit] = {
        DEFAULT_ARCHITECTURE: lambda known: fit_estimator(known, data, settings),
        BASELINE: lambda known: Estimator.fit(known, data.summaries, TIMING_ONLY, settings.cutoff),
    }
    for model, fit in fits.items():
        _add_regression(experiment, model, fit, data, tests, settings.cutoff)
    if settings.paper or settings.architecture in CNN_ARCHITECTURES:
        _add_cnns(experiment, data, tests, settings)
    return experiment


def fit_estimator(
    recordings: pl.DataFrame, data: SeveritySet, settings: TrainSeveritySettings
) -> Estimator:
    """The default model, of some of the rows of `data`."""
    penalties = settings.sharpness, settings.ridge
    return Estimator.fit(recordings, data.summaries, settings.shares, settings.cutoff, *penalties)


def _add_regression(
    experiment: Experiment,
    model: str,
    fit: Fit,
    data: SeveritySet,
    tests: Mapping[str, Sequence[Fold]],
    cutoff: float,
) -> None:
    experiment.final[model] = fit(data.recordings)
    for test, fold in ((test, fold) for test, folds in tests.items() for fold in folds):
        estimator = fit(of_people(data.recordings, fold.train + fold.validation))
        rows = predictions_for(fold, estimator, data.recordings, data.summaries)
        rows = rows.with_columns(model=pl.lit(model), test=pl.lit(test))
        experiment.predictions.append(rows)
        if test == "person":
            called = {"score": pl.col("predicted_aq"), "is_high": pl.col("predicted_aq") >= cutoff}
            rows = rows.with_columns(fusion=pl.lit("none"), **called)
            experiment.decisions.append(rows.select(DECISION_COLUMNS))


def _add_cnns(
    experiment: Experiment,
    data: SeveritySet,
    tests: Mapping[str, Sequence[Fold]],
    settings: TrainSeveritySettings,
) -> None:
    """A CNN's mean score becomes an AQ by a regression on its validation people."""
    from aphasia_dist.workflows import paper, paper_tables  # loads torch

    features, table = data.features, data.features.table
    folds, cutoff = tests["person"], settings.cutoff
    train = partial(
        paper.train_cnns,
        features,
        table,
        cutoff=cutoff,
        settings=settings,
        folder=settings.out / TRAINING,
        recipe=settings,
    )
    runs = train(CNN_ARCHITECTURES if settings.paper else [settings.architecture], folds)
    experiment.segment_auc = paper_tables.segment_auc(runs, table, cutoff)
    decisions = [paper_tables.paper_decisions(runs, table, folds, cutoff)]
    if settings.paper:
        decisions.append(
            paper_tables.forest_decisions(features, table, folds, cutoff, settings.seed)
        )
    experiment.decisions += [each.select(DECISION_COLUMNS) for each in decisions]
    experiment.curves = {f"{run.architecture}/fold-{run.fold.number}": run.curves for run in runs}

    tested = [("person", run) for run in runs]
    if settings.architecture in CNN_ARCHITECTURES:
        final = final_fold(data.aq_by_person, settings.seed, data.people_in("validation"))
        more = [*tests["site"], final]
        tested += [("site", run) for run in train([settings.architecture], more)]
    for test, run in tested:
        scores = run.scores.group_by("recording").agg("score").rows()
        summaries = {name: cnn_summary(windows) for name, windows in scores}
        validation = of_people(data.recordings, run.fold.validation)
        estimator = Estimator.fit(validation, summaries, CNN_ONLY, cutoff)
        if run.fold.test:
            rows = predictions_for(run.fold, estimator, data.recordings, summaries)
            labels = {"model": pl.lit(run.architecture), "test": pl.lit(test)}
            experiment.predictions.append(rows.with_columns(**labels))
        else:
            experiment.final[run.architecture], experiment.cnn_weights = estimator, run.weights
            experiment.curves[f"{run.architecture}/final"] = run.curves

"""Qin et al.'s experiment: their CNNs over the folds, their two tables, and their comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from aphasia_dist.digests import digest_of
from aphasia_dist.files import atomic_path
from aphasia_dist.metrics.prediction import auc
from aphasia_dist.posteriors.index import Features
from aphasia_dist.runtime.train import train_all
from aphasia_dist.settings.severity_recipe import CnnRecipe
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.severity import fusion
from aphasia_dist.severity.cnn_scorer import CnnScorer
from aphasia_dist.severity.cnn_task import CnnTask
from aphasia_dist.severity.decisions import DECISIONS, decisions, labelled, role_in
from aphasia_dist.severity.folds import Fold
from aphasia_dist.severity.forest import describe, forest_scores
from aphasia_dist.severity.window_file import WindowFile, store_windows
from aphasia_dist.training.engine import Team
from aphasia_dist.training.hardware import local_gpus, trains_in_bf16
from aphasia_dist.training.run import Curves, Run

RECIPE_VERSION = 1  # raise it when the networks or their training change
PAPER_RECIPE = CnnRecipe()
FUSIONS = ("hard", "average", "svm", "svm-loo")


@dataclass(frozen=True)
class CnnRun:
    architecture: str
    fold: Fold
    weights: Path  # safetensors
    curves: Curves  # its score is minus the validation loss
    scores: pl.DataFrame  # recording, person, role, score: a row for each window


def train_cnns(
    features: Features,
    table: pl.DataFrame,
    architectures: Sequence[str],
    folds: Sequence[Fold],
    cutoff: float,
    settings: TrainingSettings,
    folder: Path,
    recipe: CnnRecipe = PAPER_RECIPE,
) -> list[CnnRun]:
    """Each architecture on each fold. `table` holds the rows of the index to use, all with AQs."""
    file, windows = store_windows(features, table, folder)
    windows = labelled(windows, table, cutoff)
    plan = [(architecture, fold) for architecture in architectures for fold in folds]
    runs = [
        cnn_run(architecture, fold, file, windows, folder, recipe) for architecture, fold in plan
    ]
    results = []
    for (architecture, fold), run, trained in zip(
        plan, runs, train_all(runs, settings), strict=True
    ):
        assert isinstance(run.task, CnnTask)
        scores = _window_scores(run.task, trained.weights, features, settings)
        rows = windows.select("recording", "person", role_in(fold), score=pl.Series(scores))
        rows = rows.drop_nulls("role").cast({"score": pl.Float64})
        results.append(CnnRun(architecture, fold, trained.weights, trained.curves, rows))
    return results


def cnn_run(
    architecture: str,
    fold: Fold,
    file: WindowFile,
    windows: pl.DataFrame,
    folder: Path,
    recipe: CnnRecipe = PAPER_RECIPE,
) -> Run:
    """`windows` have a person and a label for each window of `file`."""
    roles = windows.select(role_in(fold).fill_null("")).to_series().to_numpy()
    train, validation = np.flatnonzero(roles == "train"), np.flatnonzero(roles == "validation")
    is_high = windows["label"].to_numpy()
    seen = [(each.tolist(), is_high[each].tolist()) for each in (train, validation)]
    values = {field.name: getattr(recipe, field.name) for field in CnnRecipe.fields()}
    digest = digest_of(RECIPE_VERSION, architecture, file.path.name, seen, values)
    # Folds of two kinds, such as by person and by site, may share a number.
    name = f"fold-{fold.number}-{digest_of(fold.test)[:8]}"
    task = CnnTask(architecture, file, is_high, train, validation, CnnRecipe(**values))
    return Run(task, folder / architecture / name, digest)


def segment_auc(runs: Sequence[CnnRun], table: pl.DataFrame, cutoff: float) -> pl.DataFrame:
    """Table 2: model, fold and the AUC of its test windows, which is null for one class."""
    rows = []
    for run in (each for each in runs if each.fold.test):
        test = labelled(run.scores.filter(role="test"), table, cutoff)
        rows.append((run.architecture, run.fold.number, auc(test["label"], test["score"])))
    return pl.DataFrame(
        rows, {"model": pl.String, "fold": pl.Int64, "auc": pl.Float64}, orient="row"
    )


def paper_decisions(
    runs: Sequence[CnnRun], table: pl.DataFrame, folds: Sequence[Fold], cutoff: float
) -> pl.DataFrame:
    """Table 1: each test recording of `folds`, by each model and fusion."""
    parts = [DECISIONS.to_frame()]
    tested = [run for run in runs if run.fold.test and run.fold in folds]
    for model in dict.fromkeys(run.architecture for run in tested):
        tests = [
            fusion.fused(labelled(run.scores, table, cutoff)).with_columns(fold=run.fold.number)
            for run in tested
            if run.architecture == model
        ]
        pooled = pl.concat(tests)
        pooled = pooled.with_columns(pl.Series("svm-loo", fusion.svm_leaving_one_out(pooled)))
        parts += [decisions(model, name, pooled, pooled[name]) for name in FUSIONS]
    return pl.concat(parts)


def forest_decisions(
    features: Features, table: pl.DataFrame, folds: Sequence[Fold], cutoff: float, seed: int
) -> pl.DataFrame:
    """Each test recording, by the two forests. They learn from validation people too."""
    described = {
        name: describe(features, rows)
        for (name,), rows in table.group_by("recording", maintain_order=True)
    }
    recordings = labelled(table.select("recording", "person").unique(), table, cutoff)
    parts = [DECISIONS.to_frame()]
    for fold in (each for each in folds if each.test):
        rows = recordings.with_columns(role_in(fold), fold=fold.number).drop_nulls("role")
        rows = rows.sort("recording")
        test, known = rows.filter(role="test"), rows.remove(role="test")
        scores = forest_scores(
            [described[name] for name in known["recording"]],
            known["label"].to_list(),
            [described[name] for name in test["recording"]],
            seed,
        )
        parts += [decisions(model, "none", test, pl.Series(scores[model])) for model in scores]
    return pl.concat(parts)


def _window_scores(
    task: CnnTask, weights: Path, features: Features, settings: TrainingSettings
) -> NDArray[np.float32]:
    """For every window of the task's file. They are kept beside the weights, and go with them."""
    path = weights.with_name("window-scores.npy")
    if not path.exists():
        # On a cluster, the GPUs that trained may all be on other nodes.
        device = torch.device("cuda" if local_gpus(settings) else "cpu")
        scorer = CnnScorer(
            task.architecture, weights, task.file.units, features.summary["frame_seconds"], device
        )
        with Team(device, trains_in_bf16(task, settings, device)).arithmetic():
            scores = scorer.score(task.file.mapped())
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.save(file, scores)
    return np.load(path)

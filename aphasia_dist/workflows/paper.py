"""Qin et al.'s experiment: training their CNNs over the folds, and scoring every window."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from aphasia_dist.acoustic.hardware import device_beside_training
from aphasia_dist.digests import digest_of
from aphasia_dist.files import atomic_path
from aphasia_dist.posteriors.index import Features
from aphasia_dist.runtime.train import train_all
from aphasia_dist.settings.severity_recipe import CnnRecipe
from aphasia_dist.settings.training import TrainingSettings
from aphasia_dist.severity.cnn_scorer import CnnScorer
from aphasia_dist.severity.cnn_task import CnnTask
from aphasia_dist.severity.decisions import labelled, role_in
from aphasia_dist.severity.folds import Fold
from aphasia_dist.severity.window_file import WindowFile, store_windows
from aphasia_dist.training.engine import Team
from aphasia_dist.training.hardware import trains_in_bf16
from aphasia_dist.training.run import Curves, Run

RECIPE_VERSION = 1  # raise it when the networks or their training change
PAPER_RECIPE = CnnRecipe()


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


def _window_scores(
    task: CnnTask, weights: Path, features: Features, settings: TrainingSettings
) -> NDArray[np.float32]:
    """For every window of the task's file. They are kept beside the weights, and go with them."""
    path = weights.with_name("window-scores.npy")
    if not path.exists():
        device = torch.device(device_beside_training(settings.device))
        scorer = CnnScorer(
            task.architecture, weights, task.file.units, features.summary["frame_seconds"], device
        )
        with Team(device, trains_in_bf16(task, settings, device)).arithmetic():
            scores = scorer.score(task.file.mapped())
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.save(file, scores)
    return np.load(path)

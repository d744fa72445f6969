"""Qin et al.'s two tables, from their CNNs' scores, and the forests that they compare with."""

from collections.abc import Sequence

import polars as pl

from aphasia_dist.metrics.prediction import auc
from aphasia_dist.posteriors.index import Features
from aphasia_dist.severity import fusion
from aphasia_dist.severity.decisions import DECISIONS, SEGMENT_AUC, decisions, labelled, role_in
from aphasia_dist.severity.folds import Fold
from aphasia_dist.severity.forest import describe, forest_scores
from aphasia_dist.workflows.paper import CnnRun

FUSIONS = ("hard", "average", "svm", "svm-loo")


def segment_auc(runs: Sequence[CnnRun], table: pl.DataFrame, cutoff: float) -> pl.DataFrame:
    """Table 2: model, fold and the AUC of its test windows, which is null for one class."""
    rows = []
    for run in (each for each in runs if each.fold.test):
        test = labelled(run.scores.filter(role="test"), table, cutoff)
        rows.append((run.architecture, run.fold.number, auc(test["label"], test["score"])))
    return pl.DataFrame(rows, SEGMENT_AUC, orient="row")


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

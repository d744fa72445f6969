"""The tables that the classifiers share: true classes, roles in a fold, and decisions."""

import polars as pl

from aphasia_dist.severity.folds import Fold

#: A score above this means High-AQ.
THRESHOLD = 0.5

DECISIONS = pl.Schema(
    {
        **dict.fromkeys(["model", "fusion", "recording", "person"], pl.String()),
        "fold": pl.Int64(),
        "score": pl.Float64(),
        "is_high": pl.Boolean(),  # the decision, not the truth
    }
)
SEGMENT_AUC = pl.Schema({"model": pl.String, "fold": pl.Int64, "auc": pl.Float64})


def labelled(rows: pl.DataFrame, table: pl.DataFrame, cutoff: float) -> pl.DataFrame:
    """`rows` with a `label`: whether the index `table` gives their recording a High-AQ."""
    labels = table.select("recording", label=pl.col("aq") >= cutoff).unique("recording")
    return rows.join(labels, on="recording", maintain_order="left")


def role_in(fold: Fold) -> pl.Expr:
    """Each row's `role` by its person: train, validation, test, or null outside the fold."""
    sides = {"train": fold.train, "validation": fold.validation, "test": fold.test}
    roles = {person: role for role, people in sides.items() for person in people}
    if len(roles) < sum(map(len, sides.values())):
        raise ValueError(f"fold {fold.number} has a person on two sides")
    return pl.col("person").replace_strict(roles, default=None).alias("role")


def decisions(model: str, fusion: str, rows: pl.DataFrame, scores: pl.Series) -> pl.DataFrame:
    """`rows` have a recording, person and fold for each of `scores`."""
    names = {"model": pl.lit(model), "fusion": pl.lit(fusion)}
    rows = rows.with_columns(**names, score=scores, is_high=scores > THRESHOLD)
    return rows.select(DECISIONS.names()).cast(DECISIONS)

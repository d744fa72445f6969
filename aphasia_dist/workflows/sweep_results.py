"""A sweep's trials as a table, as `best.toml`, and as runs in MLflow."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from aphasia_dist.digests import digest_of
from aphasia_dist.files import write_atomically
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.run_record import TrialRecord
from aphasia_dist.runtime.sweeps.journal import Trial
from aphasia_dist.runtime.sweeps.sweep import Sweep
from aphasia_dist.runtime.tracking import log_sweep
from aphasia_dist.settings.config_writing import as_toml
from aphasia_dist.settings.corpus import OutputSettings
from aphasia_dist.settings.schema import Settings
from aphasia_dist.training.run import Curves

TRIALS, BEST, COMPARISON = "trials.csv", "best.toml", "comparison.csv"


def trials_table(sweep: Sweep) -> pl.DataFrame:
    rows = [
        {"trial": each.number, "status": each.status, "score": each.score}
        | {"epochs_run": len(each.scores), "seconds": round(each.seconds, 1)}
        | each.values
        | {"is_winner": each is sweep.winner, "failure": each.failure}
        for each in sweep.trials
    ]
    types = {"score": pl.Float64, "failure": pl.String}
    return pl.DataFrame(rows, schema_overrides=types, infer_schema_length=None)


def failures(out: Path, sweep: Sweep) -> list[Problem]:
    return [
        Problem(str(out / TRIALS), each.number + 1, f"trial {each.number} failed: {each.failure}")
        for each in sweep.trials
        if each.failure
    ]


def write_best(command: str, settings: OutputSettings, winner: Trial, measure: str) -> None:
    """Its results go to a folder of their own, and it registers nothing by itself."""
    out = settings.out
    changes: dict[str, Any] = {"out": out / "best"}
    changes |= {"register": None} if hasattr(settings, "register") else {}
    heading = (
        f"# Trial {winner.number} of `aphasia tune {command}`: {measure} {winner.score:.6g}.\n"
        f"# `aphasia {command} --config {BEST}` reproduces it.\n\n"
    )
    write_atomically(out / BEST, heading + as_toml(command, replace(settings, **changes), out))


class SweepLog:
    """Tells MLflow of each trial as it ends. After a failure, it waits for the last call."""

    def __init__(self, out: Path, command: str, settings: Settings, sweep: Sweep) -> None:
        self.out, self.command, self.settings, self.sweep = out, command, settings, sweep
        self.is_reachable = True

    def hear(self, trial: Trial) -> None:
        if trial.status != "unfinished" and self.is_reachable:
            self.is_reachable = not self.log({})

    def log(self, metrics: dict[str, float]) -> list[Problem]:
        sweep = self.sweep
        settings = sweep.settings, self.settings
        # On a server, the same sweep in another folder is another run.
        experiment, digest = f"tune-{self.command}", digest_of(str(sweep.journal.folder))
        return log_sweep(
            self.out, experiment, settings, _ended(sweep.trials), metrics, digest=digest
        )


def _ended(trials: Sequence[Trial]) -> list[TrialRecord]:
    return [
        TrialRecord(
            each.number,
            each.values,
            {"epochs_run": len(each.scores), "seconds": each.seconds}
            | ({} if each.score is None else {"score": each.score}),
            {"validation": Curves(score=each.scores)},
            each.status,
        )
        for each in trials
        if each.status != "unfinished"
    ]

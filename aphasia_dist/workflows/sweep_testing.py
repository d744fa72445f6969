"""The one use of a sweep's test people: the winner beside the defaults."""

import json
from dataclasses import astuple, dataclass

import numpy as np
import polars as pl

from aphasia_dist.digests import digest_of
from aphasia_dist.files import write_atomically
from aphasia_dist.metrics.bootstrap import draw_people, interval, ratios
from aphasia_dist.problems import Problem
from aphasia_dist.runtime.sweeps.journal import Journal, Trial
from aphasia_dist.workflows.tunables.protocol import Tally, Tunable

TALLIES = {"metric": pl.String, "person": pl.String, "part": pl.Float64, "whole": pl.Float64}
NUMBERS = ("defaults", "winner", "difference", "difference_ci_low", "difference_ci_high")
COMPARISON = {"metric": pl.String, "people": pl.Int64} | dict.fromkeys(NUMBERS, pl.Float64)


@dataclass(frozen=True)
class Comparison:
    table: pl.DataFrame  # with the columns of `COMPARISON`; the main metric is first
    earlier_looks: int  # other settings that these test people have scored, in this --out

    @property
    def metrics(self) -> dict[str, float]:
        rows = self.table.to_dicts()
        named = {f"test/{row['metric']}/{name}": row[name] for row in rows for name in NUMBERS}
        return {name: value for name, value in named.items() if value is not None}


def compare(
    tunable: Tunable, journal: Journal, defaults: Trial, winner: Trial, problems: list[Problem]
) -> Comparison:
    """Scores are kept, so a rerun does not look again, and other looks can be counted."""
    folder = journal.folder.parent / f"tested-{tunable.test_digest}"
    paths, sides = set(), {}
    for side, trial in {"defaults": defaults, "winner": winner}.items():
        if trial.status != "finished":
            continue
        paths.add(path := folder / f"{digest_of(tunable.objective.digest, trial.values)}.json")
        if not path.exists():
            found: list[Problem] = []
            tallies = tunable.test(trial.values, journal.workspace(trial.number), found)
            write_atomically(path, json.dumps([tallies, [astuple(each) for each in found]]))
        rows, kept = json.loads(path.read_bytes())
        problems += [Problem(*each) for each in kept]
        sides[side] = [Tally(*row) for row in rows]
    table = _table(sides, tunable.objective.training.seed)
    return Comparison(table, len(set(folder.glob("*.json")) - paths))


def _table(sides: dict[str, list[Tally]], seed: int) -> pl.DataFrame:
    """The interval is a paired bootstrap over people."""
    rows = []
    for metric in dict.fromkeys(each.metric for each in sides["winner"]):
        sums = {
            side: pl.DataFrame(tallies, TALLIES, orient="row")
            .filter(metric=metric)
            .group_by("person")
            .agg(pl.sum("part", "whole"))
            for side, tallies in sides.items()
        }
        people = sorted(set.intersection(*(set(each["person"]) for each in sums.values())))
        everyone = np.ones((1, len(people)))
        draws = np.concatenate([everyone, draw_people(len(people), seed)])
        drawn = {}
        for side, table in sums.items():
            own = table.filter(pl.col("person").is_in(people)).sort("person")
            drawn[side] = ratios(draws, own["part"], own["whole"])
        row = {"metric": metric, "people": len(people)} | {k: v[0] for k, v in drawn.items()}
        if "defaults" in drawn:
            difference = drawn["winner"] - drawn["defaults"]
            row |= {"difference": difference[0]} | interval(
                "difference", difference[1:], len(people)
            )
        rows.append(row)
    return pl.DataFrame(rows, COMPARISON).fill_nan(None)

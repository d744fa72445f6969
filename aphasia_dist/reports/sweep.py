"""A sweep's charts, as coordinates for the page to draw, and its test in words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from aphasia_dist.metrics.bootstrap import FEW_PEOPLE
from aphasia_dist.settings.search_space import Dimension, Range, Space

METRICS = {
    "mean_absolute_error": "mean error of the AQ",
    "wrong_class": "share on the wrong side of the cut-off",
    "wer": "word error rate",
}


@dataclass(frozen=True)
class Axis:
    """Places run from 0 to 1."""

    ends: Range | tuple[Any, ...]

    def place(self, value: Any) -> float:
        if not isinstance(self.ends, Range):
            return (self.ends.index(value) + 0.5) / len(self.ends)
        scale = math.log if self.ends.log else float
        low, high = scale(self.ends.low), scale(self.ends.high)
        return min(max((scale(value) - low) / (high - low), 0), 1)

    def ticks(self) -> list[tuple[float, str]]:
        if not isinstance(self.ends, Range):
            return [(self.place(each), str(each)) for each in self.ends]
        spread = np.geomspace if self.ends.log else np.linspace
        values = spread(self.ends.low, self.ends.high, 4).tolist()
        if isinstance(self.ends.low, int):
            return [(self.place(each), str(each)) for each in sorted(set(map(round, values)))]
        return [(self.place(each), f"{each:.3g}") for each in values]


@dataclass
class Chart:
    label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    dots: list[tuple[float, float, str, str]] = field(default_factory=list)  # with kind and title
    lines: list[tuple[list[tuple[float, float]], str]] = field(default_factory=list)  # with kind


def sweep_charts(
    table: pl.DataFrame, space: Space, curves: Sequence[Sequence[float]]
) -> dict[str, Any]:
    """`table` is `trials.csv`, and `curves` has each of its trials' scores by epoch."""
    rows = table.drop_nulls("score").to_dicts()
    y = _score_axis([row["score"] for row in rows])
    x = Axis(Range(1, max(table.height, 2)))
    progress = _scatter("trial", x.ends, rows, y)
    finished = [row for row in rows if row["status"] == "finished"]
    bests = list(accumulate((row["score"] for row in finished), min))
    edges = [row["trial"] for row in finished] + [table.height]
    stairs = [
        (x.place(edges[i + k]), y.place(each)) for i, each in enumerate(bests) for k in (0, 1)
    ]
    progress.lines.append((stairs, "winner"))

    by_epoch = None
    if (most := max(map(len, curves))) > 1:
        x, own_y = Axis(Range(1, most)), _score_axis([s for each in curves for s in each])
        by_epoch = Chart("epoch", x.ticks(), own_y.ticks())
        for row in sorted(rows, key=lambda row: _kind(row) in ("winner", "defaults")):
            scores = enumerate(curves[row["trial"] - 1], 1)
            points = [(x.place(epoch), own_y.place(score)) for epoch, score in scores]
            by_epoch.lines.append((points, _kind(row)))
            by_epoch.dots.append((*points[-1], _kind(row), _title(row)))
    settings = [_scatter(name, dimension, rows, y) for name, dimension in space.items()]
    return {"progress": progress, "by_epoch": by_epoch, "settings": settings}


def metric_title(row: Mapping[str, Any]) -> str:
    return METRICS.get(row["metric"], row["metric"].replace("_", " "))


def verdict(row: Mapping[str, Any] | None, is_unchanged: bool) -> str:
    """Of the first row of `comparison.csv`."""
    if row is None or row["winner"] is None:
        return "No test person could be scored."
    people = f"{row['people']} test {'person' if row['people'] == 1 else 'people'}"
    text = f"On {people}, the {metric_title(row)} is {row['winner']:.3g}"
    if is_unchanged:
        return f"{text}. No trial did better than the defaults."
    if row["defaults"] is None:
        return f"{text}. The defaults failed, so there is nothing to compare with."
    text += f" for the winner and {row['defaults']:.3g} for the defaults"
    if row["people"] < FEW_PEOPLE:
        return f"{text}: too few people to tell them apart."
    if row["difference_ci_high"] < 0:
        return f"{text}: the winner is better."
    if row["difference_ci_low"] > 0:
        return f"{text}: the winner is worse, so keep the defaults."
    return f"{text}: the difference may be chance."


def _score_axis(scores: Sequence[float]) -> Axis:
    """A trial that went far astray is drawn at the top, and does not flatten the others."""
    low, (first, third) = min(scores), np.quantile(scores, [0.25, 0.75])
    high = min(max(scores), float(third + 3 * (third - first)))
    margin = 0.04 * (high - low) or 0.04 * abs(low) or 1.0
    return Axis(Range(float(low - margin), float(high + margin)))


def _scatter(name: str, dimension: Dimension, rows: Sequence[Mapping[str, Any]], y: Axis) -> Chart:
    x = Axis(dimension)
    inside = [row for row in rows if row[name] in dimension]
    dots = [(x.place(row[name]), y.place(row["score"]), _kind(row), _title(row)) for row in inside]
    return Chart(name, x.ticks(), y.ticks(), dots)


def _kind(row: Mapping[str, Any]) -> str:
    if row["is_winner"]:
        return "winner"
    return "defaults" if row["trial"] == 1 else "finished" if row["status"] == "finished" else "cut"


def _title(row: Mapping[str, Any]) -> str:
    return f"trial {row['trial']}, {row['status']}: {row['score']:.4g}"

"""All that MLflow is told of a training. It is kept under `--out`, so it can be told later."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from aphasia_dist.training.run import Curves


@dataclass(frozen=True)
class TrainingData:
    """What a model's card says of its data: totals over everyone, and nothing of any one person."""

    digest: str | None = None  # of the samples and their labels
    language: str | None = None  # its code
    people: int | None = None
    recordings: int | None = None
    hours: float | None = None


@dataclass(frozen=True)
class Trial:
    number: int
    settings: Mapping[str, Any]  # those that the sweep varies
    metrics: Mapping[str, float]
    curves: Mapping[str, Curves] = field(default_factory=dict)
    status: Literal["finished", "stopped", "failed"] = "finished"

"""All that MLflow is told of a training. It is kept under `--out`, so it can be told later."""

import dataclasses
import json
import math
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from aphasia_dist.files import write_atomically
from aphasia_dist.problems import UserError
from aphasia_dist.settings.schema import Settings

if TYPE_CHECKING:  # it would load torch, of which the registry has no need
    from aphasia_dist.training.run import Curves

RUN_RECORD, SWEEP_RECORD = "mlflow-run.json", "mlflow-sweep.json"


@dataclass(frozen=True)
class TrainingData:
    """What a model's card says of its data: totals over everyone, and nothing of any one person."""

    digest: str | None = None  # of the samples and their labels
    language: str | None = None  # its code
    people: int | None = None
    recordings: int | None = None
    hours: float | None = None


@dataclass(frozen=True)
class TrialRecord:
    number: int
    settings: Mapping[str, Any]  # those that the sweep varies
    metrics: Mapping[str, float]
    curves: Mapping[str, Curves] = field(default_factory=dict)
    status: Literal["finished", "stopped", "failed"] = "finished"


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    experiment: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # a run is logged once in a store
    parameters: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, list[float]] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    data: TrainingData = field(default_factory=TrainingData)
    model: str | None = None  # its folder, from the record's own; never sent
    digest: str | None = None  # of that folder, or of the sweep; never sent
    register: str | None = None
    trials: list[RunRecord] = field(default_factory=list)

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps(dataclasses.asdict(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls._of(json.loads(path.read_bytes()))
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged: {error!r}") from None

    @classmethod
    def _of(cls, stored: dict[str, Any]) -> Self:
        data, trials = TrainingData(**stored["data"]), map(cls._of, stored["trials"])
        return dataclasses.replace(cls(**stored), data=data, trials=[*trials])


def allowed_settings(settings: Iterable[Settings]) -> dict[str, Any]:
    """Numbers, switches and choices from a fixed list. Paths and free text are never allowed."""
    return {
        each.name: getattr(chosen, each.name)
        for chosen in settings
        for each in chosen.fields()
        if each.choices or each.kind in (bool, int, float)
    }


def finite(metrics: Mapping[str, float | None]) -> dict[str, float]:
    return {k: float(v) for k, v in metrics.items() if v is not None and math.isfinite(v)}


def flat_curves(curves: Mapping[str, Curves]) -> dict[str, list[float]]:
    return {
        f"{name}/{kind}": list(map(float, values))
        for name, each in curves.items()
        for kind, values in vars(each).items()
    }

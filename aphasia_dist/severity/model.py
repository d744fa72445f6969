"""A severity model, and its folder: plain arrays and JSON, from which no code runs."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from aphasia_dist.corpus.seen_people import SeenPeople
from aphasia_dist.files import atomic_folder, refuse_foreign_files, write_atomically
from aphasia_dist.posteriors.recognizer import Recognizer
from aphasia_dist.problems import UserError
from aphasia_dist.severity.calibration import Calibration
from aphasia_dist.severity.estimator import Estimator
from aphasia_dist.severity.regression import Regression

MODEL_FORMAT = 1
DESCRIPTION, ARRAYS, CNN, RECOGNIZER = (
    "model.json",
    "arrays.safetensors",
    "cnn.safetensors",
    "recognizer",
)
PARTS = {DESCRIPTION, ARRAYS, CNN, RECOGNIZER}


@dataclass(frozen=True)
class SeverityModel:
    architecture: str
    recognizer: Recognizer
    estimator: Estimator
    reference: Regression  # of the full summaries: tells when speech is unlike the training data
    cnn_weights: Path | None
    seen: SeenPeople
    group: dict[str, list[float]]  # the training recordings' measures, each sorted apart
    scores: dict[str, float | None]  # by cross-validation

    def save(self, folder: Path) -> None:
        parts = {"regression": self.estimator.regression, "calibration": self.estimator.calibration}
        parts |= {"reference": self.reference} if self.cnn_weights else {}
        fields = {
            f"{part}.{name}": value
            for part, each in parts.items()
            for name, value in _in_no_order(each).items()
        }
        arrays = {
            k: np.ascontiguousarray(v) for k, v in fields.items() if isinstance(v, np.ndarray)
        }
        description = {
            "format": MODEL_FORMAT,
            "kind": "severity",
            **{name: getattr(self, name) for name in ("architecture", "group", "scores")},
            "cutoff": self.estimator.cutoff,
            "recognizer": self.recognizer.description(),
            "seen": dataclasses.asdict(self.seen),
            "values": {name: value for name, value in fields.items() if name not in arrays},
        }
        with atomic_folder(folder) as partial:
            self.recognizer.save(partial / RECOGNIZER)
            if self.cnn_weights:
                write_atomically(partial / CNN, self.cnn_weights.read_bytes())
            write_atomically(partial / ARRAYS, save(arrays))
            write_atomically(partial / DESCRIPTION, json.dumps(description, indent=1))

    @classmethod
    def load(cls, folder: Path, name: Path | None = None) -> SeverityModel:
        """`name` is what the user called it."""
        if not (folder / DESCRIPTION).is_file():
            inner = folder / "model"
            hint = f"did you mean {inner}?" if inner.is_dir() else "train-severity writes one"
            raise UserError(f"{name or folder} is not a severity model: {hint}")
        try:
            described = json.loads((folder / DESCRIPTION).read_bytes())
            if described["format"] > MODEL_FORMAT:
                raise UserError(f"{folder} was written by a newer aphasia-dist: upgrade")
            fields = described["values"] | load((folder / ARRAYS).read_bytes())
            regression = Regression(**_part(fields, "regression"))
            calibration = Calibration(**_part(fields, "calibration"))
            reference = _part(fields, "reference")
            return cls(
                recognizer=Recognizer.load(folder / RECOGNIZER, described["recognizer"]),
                estimator=Estimator(regression, calibration, described["cutoff"]),
                reference=Regression(**reference) if reference else regression,
                cnn_weights=folder / CNN if reference else None,
                seen=SeenPeople(**described["seen"]),
                **{name: described[name] for name in ("architecture", "group", "scores")},
            )
        except (ValueError, KeyError, TypeError, SafetensorError) as error:
            raise UserError(f"the model in {folder} is damaged: {error!r}") from None


def check_replaceable(folder: Path) -> None:
    refuse_foreign_files(folder, PARTS)


def _in_no_order(part: Any) -> dict[str, Any]:
    """Its fields. Rows that followed the recordings' names are sorted by value, to name nobody."""
    rows = ("weights", "points") if isinstance(part, Regression) else ("errors", "shares")
    order = np.argsort(getattr(part, rows[0]), kind="stable")
    return vars(part) | {name: getattr(part, name)[order] for name in rows}


def _part(fields: Mapping[str, Any], part: str) -> dict[str, Any]:
    return {k.removeprefix(f"{part}."): v for k, v in fields.items() if k.startswith(f"{part}.")}

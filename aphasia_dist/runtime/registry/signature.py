"""What a served model takes and gives: a row for each recording."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from aphasia_dist.runtime.registry.contents import Kind
from aphasia_dist.severity import assessment

AUDIO = "audio"
# A served model is told no name, so it has nothing to say of a person, a visit or a known AQ.
_OF_CORPUS = ("recording", "person", "aq", "visit", "date", "all_voices_scored")
_SPAN = {"start": pl.Float64(), "end": pl.Float64()}
_WORD = _SPAN | {"word": pl.String()}
_PROBLEMS = {"problems": pl.List(pl.String())}

OUTPUTS: dict[Kind, dict[str, Any]] = {
    "severity": {name: kind for name, kind in assessment.SCHEMA.items() if name not in _OF_CORPUS}
    | {"suspects": pl.List(pl.Struct(_WORD | {"score": pl.Float64()}))}
    | _PROBLEMS,
    "transcriber": {"text": pl.String()}
    | {"utterances": pl.List(pl.Struct(_SPAN | {"text": pl.String(), "speaker": pl.String()}))}
    | {"voices": pl.Int64(), "participant_voice": pl.Int64(), "caution": pl.String()}
    | _PROBLEMS,
    "phone-recognizer": {"mismatch": pl.Float64(), "text": pl.String()}
    | {"utterances": pl.List(pl.Struct(_SPAN | {"mismatch": pl.Float64(), "text": pl.String()}))}
    | _PROBLEMS,
}


def signature_of(kind: Kind) -> Any:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    outputs = [ColSpec(_mlflow_type(t), name, required=False) for name, t in OUTPUTS[kind].items()]
    return ModelSignature(Schema([ColSpec("binary", AUDIO)]), Schema([*outputs]))


def refusal(reason: str) -> Exception:
    """What MLflow's server answers with status 400 and this reason."""
    from mlflow import MlflowException

    return MlflowException.invalid_parameter_value(reason)


def _mlflow_type(kind: Any) -> Any:
    from mlflow.types.schema import Array, Object, Property

    if isinstance(kind, pl.List):
        return Array(_mlflow_type(kind.inner))
    if isinstance(kind, pl.Struct):
        fields = kind.to_schema().items()
        return Object([Property(name, _mlflow_type(t), required=False) for name, t in fields])
    names: Mapping[type, str] = {float: "double", int: "long", str: "string", bool: "boolean"}
    return names[kind.to_python()]

"""Settings of `aphasia prefetch` and `aphasia doctor`: what the work ahead needs of a machine."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aphasia_dist.settings.config_file import read_config
from aphasia_dist.settings.model_names import NAMING_A_MODEL, is_registered
from aphasia_dist.settings.recognizer import default_encoder
from aphasia_dist.settings.schema import Settings, setting


@dataclass(frozen=True, kw_only=True)
class NeedsSettings(Settings):
    models: tuple[str, ...] = setting(
        "hub, short or models:/ names, besides the defaults and those in the settings file",
        (),
        positional=True,
    )
    kaldi: bool = setting("Kaldi is needed, even if nothing in the settings file uses it", False)


@dataclass(frozen=True, kw_only=True)
class PrefetchSettings(NeedsSettings):
    """Download every model that the commands need, for machines with no internet."""


@dataclass(frozen=True, kw_only=True)
class DoctorSettings(NeedsSettings):
    """Check GPUs, Kaldi, storage, models and the tracking store, and say how to mend each."""

    folder: tuple[Path, ...] = setting("where results will go (default: the working folder)", ())
    gpus: int = setting("GPUs that each machine must have", 0, at_least=0)


def with_needs_of_file(
    values: Mapping[str, Any], config: Path, classes: Mapping[str, type[Settings]]
) -> dict[str, Any]:
    """The `values` of a `NeedsSettings`, with what the file's other tables need."""
    tables = [read_config(config, command, classes) for command in classes]
    named = [name for table in tables for name in named_models(table)]
    uses_kaldi = any(
        table.get("engine") == "kaldi" or table.get("kind") == "tdnn-blstm" for table in tables
    )
    return {"kaldi": uses_kaldi, **values, "models": [*values.get("models", ()), *named]}


def named_models(values: Mapping[str, Any]) -> list[str]:
    """The models in one command's settings, but for those that can only be a folder."""
    given = [values.get(key) or () for key in NAMING_A_MODEL]
    names = [name for each in given for name in (each if isinstance(each, tuple) else [each])]
    if values.get("kind") == "ctc" and not values.get("encoder"):
        # Without --language, only reading the corpus would tell that it is not English.
        names.append(default_encoder(values.get("language") or "eng"))
    return [str(name) for name in names if isinstance(name, str) or is_registered(name)]

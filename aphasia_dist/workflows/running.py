"""Running a command by its name. Its libraries are imported only then."""

import dataclasses
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aphasia_dist.problems import UserError
from aphasia_dist.settings.model_names import NAMING_A_MODEL, ModelName, is_registered
from aphasia_dist.settings.schema import Settings

if TYPE_CHECKING:
    from aphasia_dist.workflows.outcome import Outcome

MODELS = "models"


def run_command(command: str, settings: Settings) -> Outcome:
    name = command.replace("-", "_").replace(" ", "_")
    if command.startswith(f"{MODELS} "):
        return getattr(import_module(f"aphasia_dist.workflows.{MODELS}"), name)(settings)
    workflow = getattr(import_module(f"aphasia_dist.workflows.{name}"), name)
    return workflow(with_models_fetched(settings))


def with_models_fetched[Chosen: Settings](settings: Chosen) -> Chosen:
    """Each `models:/` name becomes that of one version, which is then in the cache.

    So an alias that moves changes no run midway, and the results name the version that made them.
    """
    given = {name: getattr(settings, name) for name in NAMING_A_MODEL if hasattr(settings, name)}
    fetched = {name: _fetched(value) for name, value in given.items()}
    return settings if fetched == given else dataclasses.replace(settings, **fetched)


def _fetched(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_fetched, value))
    if not is_registered(value):
        if value and os.path.isfile(Path(value, "MLmodel")) and any(Path(value).rglob("*.sealed")):
            raise UserError(f"{value} is still sealed: download it with `aphasia models pull`")
        return value
    from aphasia_dist.runtime.registry.copies import fetch

    wanted = ModelName.parse(value)
    found = fetch(wanted)
    if found != wanted:
        print(f"{wanted} is {found}", file=sys.stderr)
    return str(found)

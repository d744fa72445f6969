"""Running a command by its name. Its libraries are imported only then."""

from importlib import import_module
from typing import TYPE_CHECKING

from aphasia_dist.settings.schema import Settings

if TYPE_CHECKING:
    from aphasia_dist.workflows.outcome import Outcome


def run_command(command: str, settings: Settings) -> Outcome:
    name = command.replace("-", "_").replace(" ", "_")
    workflow = getattr(import_module(f"aphasia_dist.workflows.{name}"), name)
    return workflow(with_models_fetched(settings))


def with_models_fetched[Chosen: Settings](settings: Chosen) -> Chosen:
    return settings

"""Settings of `aphasia models`."""

from dataclasses import dataclass
from pathlib import Path

from aphasia_dist.settings.schema import Settings, setting


@dataclass(frozen=True, kw_only=True)
class ModelsListSettings(Settings):
    """List the registered models, with their versions and aliases."""

    name: str | None = setting("list only this model's versions", None, positional=True)


@dataclass(frozen=True, kw_only=True)
class ModelsPromoteSettings(Settings):
    """Point an alias at a version of a registered model."""

    name: str = setting("of the registered model", positional=True)
    version: str = setting("a number, latest, or @alias for that alias's", positional=True)
    alias: str = setting("such as champion; it leaves any version that has it", positional=True)


@dataclass(frozen=True, kw_only=True)
class ModelsPullSettings(Settings):
    """Download a registered model into a folder that works offline."""

    model: str = setting("models:/NAME@ALIAS or models:/NAME/VERSION", positional=True)
    out: Path | None = setting("folder for the model (default: NAME-VERSION)", None)


@dataclass(frozen=True, kw_only=True)
class ModelsLogSettings(Settings):
    """Log or register a finished training or sweep, as after a server was down."""

    folder: Path = setting("the --out of the training or sweep", positional=True)
    register: str | None = setting("add the model under this name (default: the training's)", None)

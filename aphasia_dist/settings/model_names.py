"""The names of registered models, `models:/name@alias`, and where their copies are kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from aphasia_dist.digests import digest_of
from aphasia_dist.environment import cache_folder, registry_folder
from aphasia_dist.problems import UserError

SCHEME, LATEST = "models:/", "latest"
NAMING_A_MODEL = ("model", "recognizer", "encoder")  # the settings that take one
_NAME = r"\w[\w.-]{0,99}"


@dataclass(frozen=True)
class ModelName:
    name: str
    version: int | None = None
    alias: str | None = None

    @classmethod
    def parse(cls, text: str | Path) -> Self:
        """`models:/name/3`, `models:/name@alias` or `models:/name/latest`, with or without its
        scheme. A name alone means the latest version."""
        pattern = rf"(?:models:/*)?({_NAME})(?:/(\d{{1,9}})|@([\w-]+)|/{LATEST})?/?"
        if not (parts := re.fullmatch(pattern, str(text), re.IGNORECASE)):
            raise UserError(
                f"'{text}' names no registered model: write models:/NAME@ALIAS or "
                "models:/NAME/VERSION"
            )
        name, version, alias = parts.groups()
        return cls(name, int(version) if version else None, None if alias == LATEST else alias)

    def __str__(self) -> str:
        if self.alias:
            return f"{SCHEME}{self.name}@{self.alias}"
        return f"{SCHEME}{self.name}/{LATEST if self.version is None else self.version}"

    @property
    def copy(self) -> Path:
        """The folder of this version in the cache. Two registries may use the same names."""
        registry = digest_of(registry_server() or str(registry_folder()))
        return cache_folder() / "models" / registry / self.name / str(self.version)


def is_registered(value: object) -> bool:
    return isinstance(value, str | Path) and str(value).lower().startswith("models:")


def model_path(model: str | Path) -> Path:
    """Where a setting's model lies, once `workflows.running` has fetched a registered one."""
    if not is_registered(model):
        return Path(model).expanduser()
    if not (folder := ModelName.parse(model).copy).is_dir():
        raise UserError(f"{model} is not on this machine: run `aphasia models pull {model}`")
    return folder


def check_name(name: str) -> None:
    if not re.fullmatch(_NAME, name):
        raise UserError(
            f"'{name}' cannot name a model: use up to 100 letters, digits, '-', '_' and '.'"
        )


def registry_server() -> str | None:
    return os.environ.get("MLFLOW_REGISTRY_URI") or os.environ.get("MLFLOW_TRACKING_URI") or None

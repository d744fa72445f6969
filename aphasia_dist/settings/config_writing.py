"""Writing settings as a file that `--config` takes."""

import json
import math
from pathlib import Path
from typing import Any

from aphasia_dist.settings.model_names import is_registered
from aphasia_dist.settings.schema import Settings

MODELS = ("model", "recognizer", "encoder")  # a hub name, or a path from the working folder


def as_toml(command: str, settings: Settings, folder: Path) -> str:
    """Every setting that has a value, so that a later change of a default does not matter.

    The file is for `folder`: paths inside that are relative, and others absolute.
    """
    values = {field.name: getattr(settings, field.name) for field in settings.fields()}
    for name in values.keys() & MODELS:
        if isinstance(values[name], str) and Path(values[name]).exists():
            values[name] = str(Path(values[name]).absolute())
    lines = [f"{k} = {_written(v, folder)}" for k, v in values.items() if v not in (None, ())]
    return "\n".join([f"[{command}]", *lines, ""])


def _written(value: Any, folder: Path) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(_written(each, folder) for each in value)}]"
    if isinstance(value, Path) and not is_registered(value):
        path, inside = value.resolve(), folder.resolve()
        value = path.relative_to(inside) if path.is_relative_to(inside) else value.absolute()
    if value == math.inf:
        return "inf"
    return json.dumps(str(value) if isinstance(value, Path) else value, ensure_ascii=False)

"""Severity estimation and speech recognition for recordings of people with aphasia."""

import os
from importlib import import_module
from typing import Any

from aphasia_dist.environment import keep_libraries_quiet
from aphasia_dist.problems import UserError

__version__ = "0.4.0"
__all__ = [
    "ProblemsWarning",
    "UserError",
    "align",
    "assess",
    "benchmark",
    "extract",
    "finetune",
    "inspect",
    "measures",
    "models",
    "read_table",
    "train_recognizer",
    "train_severity",
    "transcribe",
]

# Ray's processes are given a home that ends with them. Keys and models belong in the user's.
USER_HOME_VARIABLE = "APHASIA_USER_HOME"
if USER_HOME_VARIABLE in os.environ:
    os.environ["HOME"] = os.environ[USER_HOME_VARIABLE]
keep_libraries_quiet()


def __getattr__(name: str) -> Any:
    """The functions of `api`, which is imported on first use: `aphasia --help` cannot wait."""
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module("aphasia_dist.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

"""What the libraries must find in the environment before they are imported."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Recordings are patient data, so these are not the user's to turn on by accident.
NO_TELEMETRY = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ONE_LOGGER_EXPORTER_CONFIG_PATH": os.devnull,  # NeMo's; else it looks in the working folder
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime, which NeMo imports, reports to Microsoft
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
}


def cache_folder() -> Path:
    """Where prepared weights, graphs and compiled code are kept. Safe to delete."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("APHASIA_CACHE") or user_cache / "aphasia-dist")


def registry_folder() -> Path:
    """Where registered models are kept when there is no MLflow server."""
    user_data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    chosen = os.environ.get("APHASIA_REGISTRY") or user_data / "aphasia-dist" / "registry"
    return Path(chosen).expanduser().absolute()


def keep_libraries_quiet() -> None:
    os.environ.update(NO_TELEMETRY)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


@contextmanager
def importing_nemo() -> Iterator[None]:
    """NeMo starts its telemetry and its logging as it is imported, and takes over `warnings`."""
    import torch

    # NeMo decorates plain functions with these, which torch has dropped. They run as well without.
    for decorator in ("script", "script_if_tracing"):
        vars(torch.jit).setdefault(decorator, lambda function: function)
    logging.getLogger("nv_one_logger").setLevel(logging.ERROR)
    logging.getLogger("nemo_logger").addFilter(lambda record: record.levelno >= logging.ERROR)
    rank = os.environ.pop("RANK", None)  # its one switch: the telemetry is on where this is 0
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        if rank is not None:
            os.environ["RANK"] = rank

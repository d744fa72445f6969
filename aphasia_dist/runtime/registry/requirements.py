"""The environment of a served model: the libraries that it needs, as installed here."""

import platform
from importlib import metadata
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from aphasia_dist.acoustic.checkpoint import HYBRID
from aphasia_dist.runtime.registry.contents import CONDA_ENV, PYTHON_ENV, REQUIREMENTS, ModelFolder

HYBRID_FEATURES = "kaldi-native-fbank"
NOT_FOR_ALL = {"ray", "kaldiio", HYBRID_FEATURES}


def requirements_of(model: ModelFolder) -> list[str]:
    """aphasia-dist is not among them. It travels with the model, since no index has it."""
    family = str(model.network.get("model_type"))
    extra = {"extra": family.removesuffix("_ctc")}  # nemo, speechbrain and parakeet each have one
    needed = [
        each
        for each in map(Requirement, metadata.requires("aphasia-dist") or [])
        if each.name not in NOT_FOR_ALL and (not each.marker or each.marker.evaluate(extra))
    ]
    further = ["mlflow", *[HYBRID_FEATURES] * (family == HYBRID)]
    further += ["pycantonese"] * (model.network.get("phones", {}).get("language") == "yue")
    return sorted({_pinned(each) for each in (*needed, *map(Requirement, further))})


def write_environment(folder: Path, model: ModelFolder) -> None:
    """MLflow's own writer would also copy any uv project that it finds in the working folder."""
    requirements, python = requirements_of(model), platform.python_version()
    (folder / REQUIREMENTS).write_text("".join(f"{each}\n" for each in requirements))
    virtualenv = {"python": python, "build_dependencies": ["pip"]}
    virtualenv["dependencies"] = [f"-r {REQUIREMENTS}"]
    (folder / PYTHON_ENV).write_text(yaml.safe_dump(virtualenv))
    conda = [f"python={python}", "pip", {"pip": requirements}]
    environment = {"name": "aphasia-dist", "channels": ["conda-forge"], "dependencies": conda}
    (folder / CONDA_ENV).write_text(yaml.safe_dump(environment))


def _pinned(requirement: Requirement) -> str:
    name: str = canonicalize_name(requirement.name)
    name += f"[{','.join(sorted(requirement.extras))}]" * bool(requirement.extras)
    try:
        # A build's suffix, as in +cpu, is on no public index.
        return f"{name}=={metadata.version(requirement.name).partition('+')[0]}"
    except metadata.PackageNotFoundError:
        return f"{name}{requirement.specifier}"

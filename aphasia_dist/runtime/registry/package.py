"""A model's folder as MLflow keeps it: the same files, and beside them what `pyfunc` needs."""

import platform
import shutil
from pathlib import Path

import yaml

import aphasia_dist
from aphasia_dist.digests import file_digest
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.registry import contents
from aphasia_dist.runtime.registry.contents import CARD, CODE, MLMODEL, ModelFolder
from aphasia_dist.runtime.registry.requirements import write_environment
from aphasia_dist.runtime.registry.sealing import SEALED, sealed
from aphasia_dist.runtime.registry.signature import signature_of

LOADER = "aphasia_dist.serving.pyfunc"
# MLflow drops a key of `model_config` that was not logged with the model.
MODEL_CONFIG: dict[str, object] = {"device": "auto", "precision": "auto", "workers": None}
MODEL_CONFIG |= {"voices": None, "participant": [], "voice_model": None}


def write_package(folder: Path, model: ModelFolder, card: str, run_id: str, model_id: str) -> None:
    """Large files are linked, not copied."""
    from mlflow.models import Model

    digests = {}
    for name in model.names:
        source, target = model.path.absolute() / name, folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if name in model.private:
            target = folder / (name + SEALED)
            target.write_bytes(sealed(source.read_bytes(), name))
            digests[name + SEALED] = file_digest(target)
        else:
            target.symlink_to(source)
            digests[name] = model.digests[name]
    (folder / CARD).write_text(card)
    write_environment(folder, model)
    # Compiled files hold the paths of this machine.
    left_out = shutil.ignore_patterns("__pycache__", ".*")
    package = Path(aphasia_dist.__file__).parent
    shutil.copytree(package, folder / CODE / package.name, ignore=left_out)

    described = Model(
        run_id=run_id,
        model_id=model_id,
        signature=signature_of(model.kind),
        metadata={"kind": model.kind, "version": aphasia_dist.__version__, "files": digests},
    )
    described.add_flavor(
        "python_function",
        loader_module=LOADER,
        code=CODE,
        config=MODEL_CONFIG,
        env={"virtualenv": contents.PYTHON_ENV, "conda": contents.CONDA_ENV},
        python_version=platform.python_version(),
    )
    described.save(str(folder / MLMODEL))


def check_package(folder: Path, name: str) -> None:
    """Whether a download is one of our models, and whole. Runs nothing of it."""
    try:
        digests = dict(yaml.safe_load((folder / MLMODEL).read_bytes())["metadata"]["files"])
    except FileNotFoundError, yaml.YAMLError, KeyError, TypeError, ValueError:
        raise UserError(f"{name} was not logged by aphasia-dist, or its files are gone") from None
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    for file, digest in digests.items():
        if file not in present or file_digest(folder / file) != digest:
            raise UserError(f"{name} is damaged in the registry: {file} is missing or has changed")

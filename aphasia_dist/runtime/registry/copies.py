"""Local copies of registered models: in the cache, or in a folder that the user names."""

import json
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock

from aphasia_dist.digests import digest_of
from aphasia_dist.extras import missing, require
from aphasia_dist.files import atomic_folder
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.registry.contents import CODE, ORIGIN
from aphasia_dist.runtime.registry.package import check_package
from aphasia_dist.runtime.registry.sealing import unseal
from aphasia_dist.runtime.registry.stores import Store, StoreFailure
from aphasia_dist.runtime.registry.versions import NO_MODELS, find_version
from aphasia_dist.settings.model_names import ModelName


def fetch(wanted: ModelName) -> ModelName:
    """The version that is meant, whose `copy` is then complete.

    A numbered version that is in the cache needs no registry. An alias always does: it may move.
    """
    is_cached = wanted.version is not None and (wanted.copy / ORIGIN).exists()
    if is_cached and missing("mlflow"):
        return wanted
    try:
        store = registry(wanted)
        with store.client() as client:
            version = find_version(client, wanted)
            found = ModelName(wanted.name, int(version.version))
            found.copy.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{found.copy}.lock"):
                # A model that was deleted and registered anew starts its numbers again.
                if _origin(found.copy).get("source") != digest_of(version.source):
                    download(client, store, version, found.copy)
            return found
    except StoreFailure as failure:
        if is_cached:
            print(f"aphasia: {failure}; using the cached {wanted}", file=sys.stderr)
            return wanted
        cached = sorted(wanted.copy.parent.glob(f"[0-9]*/{ORIGIN}"))
        names = ", ".join(str(ModelName(wanted.name, int(each.parent.name))) for each in cached)
        raise UserError(f"{failure}" + f". This machine has {names}" * bool(names)) from None


def registry(wanted: ModelName) -> Store:
    """Looking for a model creates no store."""
    require("mlflow", extra="registry", purpose="the registry")
    if (store := Store.for_models()).is_unused:
        raise UserError(
            f"unknown model '{wanted.name}': {NO_MODELS}, or name a server in MLFLOW_TRACKING_URI"
        )
    return store


def download(client: Any, store: Store, version: Any, folder: Path) -> None:
    """`folder` is replaced by the model, checked and unsealed."""
    from mlflow.artifacts import download_artifacts

    name = ModelName(version.name, int(version.version))
    address = client.get_model_version_download_uri(version.name, version.version)
    with atomic_folder(folder) as partial:
        # With a last slash, MLflow fills the folder itself and not one inside it.
        inside = f"{address.rstrip('/')}/"
        download_artifacts(inside, dst_path=str(partial), tracking_uri=store.address)
        check_package(partial, str(name))
        unseal(partial)
        files = sorted(path.relative_to(partial).as_posix() for path in partial.rglob("*"))
        origin = {"model": str(name), "run_id": version.run_id, "source": digest_of(version.source)}
        origin["files"] = [each for each in files if not each.startswith(f"{CODE}/")]
        (partial / ORIGIN).write_text(json.dumps(origin, indent=1))


def check_replaceable(folder: Path) -> None:
    """Pulling replaces the whole folder, so it must hold nothing but an earlier pull."""
    if folder.is_file() or (folder.exists() and Path.cwd().is_relative_to(folder.resolve())):
        raise UserError(f"{folder} is a file, or the working folder: choose another --out")
    own = {ORIGIN, *_origin(folder).get("files", [])}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name not in own and not name.startswith(f"{CODE}/") and path.name != ".DS_Store":
            raise UserError(
                f"{folder} holds {name}, which is not from a pull: choose another --out"
            )


def _origin(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / ORIGIN).read_bytes())
    except FileNotFoundError, ValueError:
        return {}

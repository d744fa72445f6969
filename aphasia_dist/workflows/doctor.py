"""`aphasia doctor`: whether this machine, or each node of its cluster, is fit for the work."""

import fcntl
import socket
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from aphasia_dist import __version__
from aphasia_dist.environment import cache_folder
from aphasia_dist.extras import missing, require
from aphasia_dist.files import nearest_existing
from aphasia_dist.problems import UserError
from aphasia_dist.runtime.cluster import is_attached, ray_session
from aphasia_dist.runtime.registry.copies import registry
from aphasia_dist.runtime.registry.stores import Store
from aphasia_dist.runtime.registry.versions import find_version
from aphasia_dist.settings.model_names import ModelName, is_registered
from aphasia_dist.settings.needs import DoctorSettings
from aphasia_dist.workflows.health_checks import NO_FLOCK, Examination, Finding
from aphasia_dist.workflows.needed_models import wanted_models
from aphasia_dist.workflows.outcome import Outcome


def doctor(settings: DoctorSettings) -> Outcome:
    models = wanted_models(settings)
    shared = [_tracking_store(), *(_registered(name) for name in models if is_registered(name))]
    folders = [*(settings.folder or [Path.cwd()]), cache_folder()]
    with ExitStack() as stack:
        markers = []
        for folder in dict.fromkeys(map(nearest_existing, folders)):
            try:
                markers.append(stack.enter_context(_locked_marker(folder)))
            except UserError as error:
                shared.append(Finding("BROKEN", str(folder), str(error)))
        downloads = [name for name in models if not is_registered(name)]
        examination = Examination(__version__, downloads, markers, settings.kaldi, settings.gpus)
        sections = _examined(examination) | {"Shared": shared}
    print(_report(sections), flush=True)
    broken = [each.subject for part in sections.values() for each in part if each.state == "BROKEN"]
    if broken:
        raise UserError(f"to be mended: {', '.join(dict.fromkeys(broken))}")
    return Outcome("All that is needed works.", [])


def _examined(examination: Examination) -> dict[str, list[Finding]]:
    if not is_attached():
        return {socket.gethostname(): examination()}
    require("ray", extra="cluster", purpose="checking a cluster")
    with ray_session():
        from aphasia_dist.runtime.each_node import on_each_node

        answers = on_each_node(examination)
    mend = "give it the same image or installation, or leave it out"
    return {
        node: [Finding("BROKEN", "node", f"{found}: {mend}")] if isinstance(found, str) else found
        for node, found in answers.items()
    }


@contextmanager
def _locked_marker(folder: Path) -> Iterator[Path]:
    """A node that sees this file shares the folder, and one that can lock it has useless locks."""
    with ExitStack() as stack:
        mend = "choose a folder that you can write to; in a container, bind it"
        try:
            marker = stack.enter_context(tempfile.NamedTemporaryFile(dir=folder, prefix=".doctor"))
            marker.write(b"a quota may allow empty files")
            marker.flush()
            mend = NO_FLOCK
            fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            raise UserError(f"{error.strerror}: {mend}") from None
        yield Path(marker.name)


def _tracking_store() -> Finding:
    if missing("mlflow"):
        return Finding("absent", "MLflow", "only training and the registry need it")
    if (store := Store.for_models()).is_unused:
        return Finding("ok", "MLflow", f"runs go under --out, and models to {store.label}")
    try:
        with store.client():
            return Finding("ok", "MLflow", f"{store.label} answers")
    except UserError as error:
        mend = (
            "restore the file, or name another folder in APHASIA_REGISTRY"
            if store.folder
            else "check its address and credentials, or unset it and run `aphasia models log` later"
        )
        return Finding("BROKEN", "MLflow", f"{error}: {mend}")


def _registered(name: str) -> Finding:
    try:
        wanted = ModelName.parse(name)
        if wanted.version is not None and wanted.copy.is_dir():
            return Finding("ok", name, "downloaded")
        with registry(wanted).client() as client:
            return Finding("ok", name, f"version {find_version(client, wanted).version}")
    except UserError as error:
        return Finding("BROKEN", name, str(error))


def _report(sections: Mapping[str, Sequence[Finding]]) -> str:
    lines = []
    for title, findings in sections.items():
        lines += [title, *(f"  {each.state:6}  {each.subject}: {each.text}" for each in findings)]
    return "\n".join(lines)
